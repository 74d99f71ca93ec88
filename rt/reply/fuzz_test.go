package reply

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"roundtable/internal/testutil/corpus"

	"golang.org/x/text/unicode/norm"
)

var fuzzSeeds = []string{
	promptTemplate,
	"<think>a</think>**VOTE:** Block\r\nREASON: no plan\n```\nx",
	"## Claims\n1. A has 1,200 rows, a.go:1-2 \"x\".\n\nPOSITION: 민수는 반대합니다。VERDICT: fail",
	"| C3 | REFUTE | 40% |\nC7, C8: support. `b/c#L4`: `y`",
	"API Error: 401 {}\n    at f (a.js:1:2) 👩\u200d💻",
}

// checkInvariants runs every parser on text and checks the properties that hold for any input.
func checkInvariants(t *testing.T, text string) {
	t.Helper()
	sanitized := Sanitize(text)
	isDisallowedControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if !utf8.ValidString(sanitized) || !norm.NFC.IsNormalString(sanitized) || strings.ContainsFunc(sanitized, isDisallowedControl) {
		t.Errorf("Sanitize returned %q", sanitized)
	}
	if sanitized == "" && DetectErrorText(sanitized) == "" {
		t.Error("DetectErrorText accepted an empty reply")
	}
	markers := ParseMarkers(sanitized)
	for _, s := range append(markers.Claims, markers.Proposals...) {
		if s == "" || strings.Contains(s+markers.Position, "\n") {
			t.Errorf("ParseMarkers returned %+v", markers)
		}
	}
	if b, err := ParseBallot(sanitized, 1); err == nil && (!slices.Contains(Choices, b.Choice) || b.Choice.NeedsReason() && !hasWords(b.Reason)) {
		t.Errorf("ParseBallot returned %+v", b)
	}
	checks, unparsedIDs := ParseChecks(sanitized, []int{3, 7})
	if len(checks)+len(unparsedIDs) != 2 || slices.ContainsFunc(checks, func(c Check) bool { return c.Stance == Refute && !hasWords(c.Reason) }) {
		t.Errorf("ParseChecks returned %+v, %v", checks, unparsedIDs)
	}
	if e := ExtractExcerpt(sanitized); utf8.RuneCountInString(e) > maxExcerptChars || !utf8.ValidString(e) || strings.Contains(e, "\n") {
		t.Errorf("ExtractExcerpt returned %q", e)
	}
	for _, c := range ParseCitations(sanitized) {
		if c.Path == "" || !strings.Contains(sanitized, c.Path) {
			t.Errorf("ParseCitations returned %+v", c)
		}
	}
	for _, quantity := range ParseQuantities(sanitized) {
		if quantity == "" || strings.Trim(quantity, "0123456789.%") != "" {
			t.Errorf("ParseQuantities returned %q", quantity)
		}
	}
	if names := FindMentionedNames("ann\n"+sanitized, []string{"ann", "a", "민수"}); len(names) == 0 || names[0] != "ann" {
		t.Errorf("FindMentionedNames returned %q", names)
	}
}

func FuzzParserInvariants(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add(seed)
	}
	f.Fuzz(checkInvariants)
}

func FuzzQuotedTextYieldsNoMarkers(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = Sanitize(text)
		ticks := strings.Repeat("`", strings.Count(text, "`")+3)
		for _, quotedText := range []string{"> " + strings.ReplaceAll(text, "\n", "\n> "), ticks + "\n" + text + "\n" + ticks} {
			sanitized := quotedText + "\nVOTE: abstain"
			ballot, err := ParseBallot(sanitized, 1)
			checks, _ := ParseChecks(sanitized, []int{3, 7})
			if err != nil || ballot != (Ballot{Choice: Abstain}) || checks != nil ||
				!reflect.DeepEqual(parseMarkersWithoutProblem(sanitized), Markers{}) || ParseCitations(sanitized) != nil || ParseClaimRefs(sanitized) != nil {
				t.Errorf("parsed a value from quoted text %q", quotedText)
			}
		}
	})
}

func FuzzTruncateReturnsPrefixWithinLimit(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add(seed, uint8(20))
	}
	f.Fuzz(func(t *testing.T, text string, chars uint8) {
		actual := Truncate(text, int(chars))
		if utf8.RuneCountInString(actual) > int(chars) || actual != text && !strings.HasPrefix(text, strings.TrimSuffix(actual, "…")) {
			t.Errorf("Truncate(%q, %d) = %q", text, chars, actual)
		}
	})
}

func TestCorpusRepliesAreValidAndHaveExcerpt(t *testing.T) {
	for _, name := range []string{corpus.DebatesFile, corpus.AnswersFile} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, text := range corpus.LoadReplies(t, name) {
				checkInvariants(t, text)
				if sanitized := Sanitize(text); DetectErrorText(sanitized) != "" || ExtractExcerpt(sanitized) == "" && !strings.HasPrefix(sanitized, "```") {
					t.Errorf("error text %q, excerpt %q, for %q", DetectErrorText(sanitized), ExtractExcerpt(sanitized), Truncate(text, 200))
				}
			}
		})
	}
}
