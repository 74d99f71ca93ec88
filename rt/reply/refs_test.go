package reply

import (
	"slices"
	"strings"
	"testing"
)

func TestParseCitationsIncludesQuotes(t *testing.T) {
	for text, expected := range map[string][]Citation{
		"See db/orders.go:12.":                        {{"db/orders.go", 12, 12, ""}},
		"(`a.go:10-20`, `b.go#L1-L2`) **c.go:3:14**":  {{"a.go", 10, 20, ""}, {"b.go", 1, 2, ""}, {"c.go", 3, 3, ""}},
		"[the loop](a.go#L5) [b.go:6](/x/b.go#L6)":    {{"a.go", 5, 5, ""}, {"b.go", 6, 6, ""}},
		"Makefile:3, .env:1, bin/run:2":               {{"Makefile", 3, 3, ""}, {".env", 1, 1, ""}, {"bin/run", 2, 2, ""}},
		"../../etc/passwd:1 /etc/shadow:2":            {{"../../etc/passwd", 1, 1, ""}, {"/etc/shadow", 2, 2, ""}},
		"app/(shop)/[id]/page.tsx:4":                  {{"app/(shop)/[id]/page.tsx", 4, 4, ""}},
		"见main.go:3，문서/설계.md:4에서":                     {{"main.go", 3, 3, ""}, {"문서/설계.md", 4, 4, ""}},
		"a.go:1\na.go:1 \"x := 1\"\na.go:1 “x := 1”":  {{"a.go", 1, 1, "x := 1"}},
		"`a.go:1`: `x := 1`":                          {{"a.go", 1, 1, "x := 1"}},
		`a.go:1 "log("hi", "b.go:2")" is "wrong"`:     {{"a.go", 1, 1, `log("hi", "b.go:2")`}},
		`a.go:1 says "log(\"hi\")".`:                  {{"a.go", 1, 1, `log("hi")`}},
		`It has "no retry" (a.go:1).`:                 {{"a.go", 1, 1, "no retry"}},
		`a.go:1 is hardly "safe", nor b.go:2 "cut of`: {{"a.go", 1, 1, ""}, {"b.go", 2, 2, ""}},
		"`a.go:1` `b.go:2`, `Open`":                   {{"a.go", 1, 1, ""}, {"b.go", 2, 2, ""}},
		`(see a.go:1), "safe" is too strong`:          {{"a.go", 1, 1, ""}},

		"At 10:30, 3:1, 1.5:1, C7:2, localhost:80, 10.0.0.1:5432, db.internal:5432, me@example.com:22": nil,
		"https://example.com/a.go:12 https://example.com/a.go#L3 2026/01/02:10":                        nil,
		"postgres:16 bitnami/redis:7.2 ghcr.io/a/b:1 path:line a.go:12345678901":                       nil,
		"> a.go:1\n```\nb.go:2\n```": nil,
	} {
		if actual := ParseCitations(text); !slices.Equal(actual, expected) {
			t.Errorf("ParseCitations(%q) = %+v, expected %+v", text, actual, expected)
		}
	}
}

func TestParseQuantitiesNormalizesNumbers(t *testing.T) {
	for text, expected := range map[string]string{
		"1,200 rows, or 1200, or 1.2k.":                 "1200",
		"Up 40% (40 percent), from 0.50 to 010":         "40% 0.5 10",
		"200ms, 3x, $5, 16GB, a 30-day trial":           "200 3 5 16 30",
		"10-20 of 3/4, 2 million, 2M":                   "10 20 3 4 2000000",
		"Seven callers, and one two-phase commit":       "7",
		"주문 1,200건, 3만 명, 2023년":                        "1200 30000",
		"a.go:12-14 \"limit = 50\" shows 8 retries":     "50 8",
		"It finishes in 2000 ms, as it did in 2023.":    "2000",
		"v1.2 1.2.3 utf8 UTF-8 S3 C7 p99 HTTP/2 2FA #4": "",
		"1. On line 12, Go 1.26, port 80, RFC 9110":     "",
		"2026-02-13 at 10:30, https://x.io/?id=5, 0x1F": "",
	} {
		if actual := strings.Join(ParseQuantities(text), " "); actual != expected {
			t.Errorf("ParseQuantities(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestFindMentionedNamesMatchesWholeWords(t *testing.T) {
	names := []string{"ann", "gpt", "gpt-5", "\u1106\u1175\u11ab수", "田中", ""}
	for text, expected := range map[string][]string{
		"GPT-5 is right, unlike @Ann's plan.":     {"ann", "gpt-5"},
		"_ann_, and gpt.":                         {"ann", "gpt"},
		"Ann은 민수님의 말과 田中さん을":                      {"ann", names[3], "田中"},
		"민수와는 다릅니다":                               {names[3]},
		"We cannot announce ann.go or ann_test.":  nil,
		"국민수가 늘고 민수용 장비와 민수가격\n```\nann = 1\n```": nil,
	} {
		if actual := FindMentionedNames(text, names); !slices.Equal(actual, expected) {
			t.Errorf("FindMentionedNames(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestParseClaimRefsReturnsDistinctIDs(t *testing.T) {
	actual := ParseClaimRefs("C7 and (C12), C3은 틀립니다. C7 again; not EC2, C4H, c5.large.\n> C9")
	if expected := []int{7, 12, 3}; !slices.Equal(actual, expected) {
		t.Errorf("actual %v, expected %v", actual, expected)
	}
}
