package reply

import (
	"strings"
	"testing"
)

func TestSanitizeRemovesControlCharacters(t *testing.T) {
	for text, expected := range map[string]string{
		"  a\r\nb\rc\u2028d\te \n":                 "a\nb\nc\nd\te",
		"\ufeffa\x00b\x7f\u202ec\xff":              "abc",
		"\x1b[1;31mred\x1b[0m \x1b]0;title\alight": "red light",
		"\u1112\u1161\u11ab글 e\u0301":              "한글 é",
		"👩\u200d💻":                                 "👩\u200d💻",
	} {
		if actual := Sanitize(text); actual != expected {
			t.Errorf("Sanitize(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestSanitizeStripsReasoning(t *testing.T) {
	for _, text := range []string{
		"<think>VOTE: block</think>Yes.",
		"<THINKING>\n```\nunclosed fence\n</THINKING>\nYes.",
		"<think>a</think><think>b</think>\n\nYes.",
		"<think>I end with `</think>` later</think>Yes.",
		"Yes. <think>or no</think>",
		"Yes.\n<think>never closed\nVOTE: block",
		"The template opened it.\nVOTE: block\n</think>\n\nYes.",
		"so I agree</think>Yes.",
		"[THINK]no[/THINK]Yes.",
		"◁think▷no◁/think▷Yes.",
		"<|channel|>analysis<|message|>no<|end|><|start|>assistant<|channel|>final<|message|>Yes.",
		"<thi\x00nk>no</think>Yes.",
	} {
		if actual := Sanitize(text); actual != "Yes." {
			t.Errorf("Sanitize(%q) = %q", text, actual)
		}
	}
}

func TestSanitizeKeepsTagInProse(t *testing.T) {
	for _, text := range []string{
		"Strip `<think>` first. Then parse.",
		"Cut at `</think>`.",
		"`<think>` opens it and ``</think>`` ends it.",
		"Use this:\n```xml\n<think>\nx\n</think>\n```\nDone.",
		"The parser misses the <think> tag, and </think> too.",
		`It looks for "</think>" only.`,
		"모델이 <think>를 출력합니다.",
		"> <think>\n\nThat is what it printed.",
		"Holds while a <",
	} {
		if actual := Sanitize(text); actual != text {
			t.Errorf("Sanitize(%q) = %q", text, actual)
		}
	}
}

func TestSanitizeHidesReasoningInPartialText(t *testing.T) {
	const text = "<think>비밀 VOTE: block</think>\n찬성합니다.\n<reasoning>more</reasoning>\nDone."
	fullText := Sanitize(text)
	for i := range len(text) {
		if actual := Sanitize(text[:i]); !strings.HasPrefix(fullText, actual) {
			t.Errorf("after %d bytes: %q", i, actual)
		}
	}
}

func TestDetectErrorTextClassifiesErrors(t *testing.T) {
	for expected, texts := range map[string][]string{
		"empty reply": {"", " \n", "...", "<think>only this</think>", "```\n```"},
		"not logged in": {
			"Not logged in · Please run /login",
			"Invalid API key · Please run /login",
			"Error: not logged in. Please run `codex login`.",
			"Failed to authenticate. API Error: 401 authentication_error",
			`API Error: 401 {"type":"error","error":{"message":"We should not see this"}} · Please run /login`,
			"OAuth token has expired. Please obtain a new token.",
		},
		"usage limit reached": {
			"Claude AI usage limit reached|1760000000",
			"You've hit your usage limit. Try again at 3pm.",
			"Credit balance is too low",
			"API Error: Request rejected (429) · rate_limit_error",
			"Error: 429 Too Many Requests",
		},
		"API error": {
			"API Error: 500 api_error. This is a server-side issue, usually temporary — try again in a moment.",
			"[API Error: terminated]",
			"{\n  \"error\": {\"message\": \"We had a problem\"}\n}",
			"Error: connect ECONNREFUSED 127.0.0.1:11434",
			"<html><head><title>502 Bad Gateway</title></head></html>",
			"TypeError: fetch failed",
		},
		"stack trace": {
			"Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    main()\nValueError: this is not a number",
			"panic: runtime error: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n\t/a/main.go:8 +0x1d\nexit status 2",
			"/a/cli.js:4\n  throw err;\n  ^\n\nError: Cannot find module 'x'\n    at load (node:internal/loader:1:2)\n\nNode.js v22.1.0",
			"Exception in thread \"main\" java.lang.IllegalStateException\n\tat a.B.c(B.java:4)",
			"thread 'main' panicked at src/main.rs:2:5:\ncalled `Option::unwrap()` on a `None` value",
		},
		"": {
			"No.", "👍", "VOTE: approve",
			"Error handling is the weak point.",
			"Rate limit exceeded errors need a retry.",
			"Invalid API key. That is what a customer sees after rotation, so we should overlap keys.",
			"401 Unauthorized is the wrong status here.",
			"Error: the plan assumes 500 writes a second, and the table takes 40.",
			"API Error: 500\nPOSITION: Retry these.",
			"TypeError: 이 오류는 널 검사가 없어서 납니다.",
			"> API Error: 500",
			"It crashes on empty input:\n```\nTraceback (most recent call last):\n  File \"a.py\", line 3\n```",
			"Error: boom\n    at f (a.js:1:2)\n\nThat trace shows the missing check.",
		},
	} {
		for _, text := range texts {
			if actual := DetectErrorText(Sanitize(text)); actual != expected {
				t.Errorf("DetectErrorText(%q) = %q, expected %q", text, actual, expected)
			}
		}
	}
}
