package reply

import (
	"strings"
	"testing"
)

func TestExtractExcerptReturnsFirstTwoContentSentences(t *testing.T) {
	long := strings.Repeat("very ", 40) + "slow."
	for text, expected := range map[string]string{
		"See main.go v1.2. It fails. Fix it.":                                       "See main.go v1.2. It fails.",
		"1. First, index it\n2. Then wait\n3. Shard":                                "First, index it. Then wait.",
		"# Review\n**Date**: 2026-02-13\n\n**Summary**\n---\nShard? No! Never.":     "Shard? No!",
		"Title\n=====\nIt is\nfine.":                                                "It is fine.",
		"Hi all! Great question. Here is my analysis:\n\nWait. It is small. Truly.": "Wait. It is small.",
		"I'll start by reading the code. Thanks to the index, it is fast.":          "Thanks to the index, it is fast.",
		"Let me be clear: no. Use a queue, e.g. Kafka, vs. Redis. More.":            "Let me be clear: no. Use a queue, e.g. Kafka, vs. Redis.",
		"> Shard.\n```\ncode.\n```\n| a | b |\n**No**, *see* [this](https://x.io).": "No, see this.",
		"Keep `a_b * c` and my_var_name. 2*3*4 is _fine_.":                          "Keep a_b * c and my_var_name. 2*3*4 is fine.",
		`Ann says "Shard. Now." and errs. I object. More.`:                          `Ann says "Shard. Now." and errs. I object.`,
		"It fails. `main.go` has no test. More.":                                    "It fails. main.go has no test.",
		"CLAIM 1: It is full.\nCLAIM 2: It is slow.":                                "It is full. It is slow.",
		"안녕하세요. 저는 반대합니다.“왜 지금인가?”라고 묻고 싶습니다. 끝.":                                   "저는 반대합니다. “왜 지금인가?”라고 묻고 싶습니다.",
		"こんにちは。分割には反対です。まだ小さいからです。以上。":                                              "分割には反対です。まだ小さいからです。",
		"好的。我反对分片！表还很小":                                                             "我反对分片！表还很小。",
		"It is " + long + " So " + long:                                             "It is " + long,
		"> > Shard it.\n>\n> POSITION: It is full.":                                 "Shard it. It is full.",
		"ANN: <1 sentence>\nBOB: <1 claim>\nWait.":                                  "Wait.",
		"## Position:\n# Claim 1:\n> It is full.":                                   "It is full.",
		"## Shard it":  "Shard it",
		promptTemplate: "",
		"":             "",
	} {
		if actual := ExtractExcerpt(text); actual != expected {
			t.Errorf("ExtractExcerpt(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestTruncateEndsAtWordOrGraphemeBoundary(t *testing.T) {
	for _, c := range []struct {
		text     string
		chars    int
		expected string
	}{
		{"shard it", 8, "shard it"},
		{"shard it now", 9, "shard it…"},
		{"shard the orders", 13, "shard the…"},
		{"a " + strings.Repeat("x", 50), 10, "a xxxxxxx…"},
		{"주문 테이블을 나눕니다", 10, "주문 테이블을…"},
		{"分片还太早了", 4, "分片还…"},
		{"ab👩\u200d💻cd", 5, "ab…"},
		{"🇰🇷🇯🇵🇺🇸", 4, "🇰🇷…"},
		{"ab", 1, "…"},
		{"ab", 0, ""},
	} {
		if actual := Truncate(c.text, c.chars); actual != c.expected {
			t.Errorf("Truncate(%q, %d) = %q, expected %q", c.text, c.chars, actual, c.expected)
		}
	}
}
