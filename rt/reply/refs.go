package reply

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	// particlePattern matches Korean name suffixes: particles, honorifics and titles.
	particlePattern = regexp.MustCompile(`^(?:님|씨|께|에게|한테|처럼|보다|부터|까지|패널|박사|교수|선생|위원|` +
		`(?:이?(?:[은는이가을를의와과도만에로랑나]|으로|라는|라면)){1,2}(?:\P{Hangul}|$))`)
	claimRefPattern = regexp.MustCompile(`\bC(\d{1,6})\b`)
)

// FindMentionedNames returns the elements of names that occur in sanitized outside fenced code, preserving order.
func FindMentionedNames(sanitized string, names []string) []string {
	var text strings.Builder
	var fence codeFence
	for line := range strings.Lines(sanitized) {
		if !fence.consumeLine(line) {
			text.WriteString(strings.ToLower(line))
		}
	}
	var mentioned []string
	for _, name := range names {
		if name != "" && containsName(text.String(), strings.ToLower(norm.NFC.String(name))) {
			mentioned = append(mentioned, name)
		}
	}
	return mentioned
}

func containsName(text, name string) bool {
	for from := 0; ; from += len(name) {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return false
		}
		from += i
		if isWordStart(text[:from], name) && isWordEnd(name, text[from+len(name):]) {
			return true
		}
	}
}

// wordJoiners are the characters that make gpt-5, ann.go and ann_test single words.
const wordJoiners = "-._"

func isWordStart(before, name string) bool {
	last := decodeLastRune(before)
	if strings.ContainsRune(wordJoiners, last) {
		return last == '.' && isCJK(decodeFirstRune(name)) || !isWordRune(decodeLastRune(before[:len(before)-1]))
	}
	return !isWordRune(last) && (!unicode.Is(unicode.Hangul, last) || !isCJK(decodeFirstRune(name)))
}

func isWordEnd(name, after string) bool {
	next := decodeFirstRune(after)
	switch {
	case strings.ContainsRune(wordJoiners, next):
		return !isWordRune(decodeFirstRune(after[1:]))
	case unicode.Is(unicode.Hangul, next) && isCJK(decodeLastRune(name)):
		return particlePattern.MatchString(after)
	}
	return !isWordRune(next)
}

// ParseClaimRefs returns the distinct claim IDs, written as C7, outside quoted and fenced lines.
func ParseClaimRefs(sanitized string) []int {
	var ids []int
	for line := range iterateUnquotedLines(sanitized) {
		for _, submatches := range claimRefPattern.FindAllStringSubmatch(line, -1) {
			ids = append(ids, parseValidatedInt(submatches[1]))
		}
	}
	return deduplicate(ids)
}
