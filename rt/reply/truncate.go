package reply

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// maxWordBacktrack is the number of characters that Truncate may drop to end at a word boundary.
const maxWordBacktrack = 20

// Truncate shortens text to at most maxChars characters, including the trailing "…". It prefers a word boundary and never splits
// a grapheme.
func Truncate(text string, maxChars int) string {
	if maxChars <= 0 {
		return ""
	}
	candidate := truncateToRunes(text, min(maxChars, len(text))+1)
	if utf8.RuneCountInString(candidate) <= maxChars {
		return text
	}
	end, wordEnd, used := 0, 0, 0
	for g := graphemes.FromString(candidate); g.Next(); {
		if unicode.IsSpace(decodeFirstRune(g.Value())) && maxChars-used <= min(maxWordBacktrack, maxChars/2+1) {
			wordEnd = end
		}
		if used += utf8.RuneCountInString(g.Value()); used >= maxChars {
			break
		}
		end = g.End()
	}
	if wordEnd > 0 {
		end = len(strings.TrimRight(text[:wordEnd], ".,;:"))
	}
	return strings.TrimRightFunc(text[:end], unicode.IsSpace) + "…"
}

// truncateToRunes returns the first chars characters of text.
func truncateToRunes(text string, chars int) string {
	if len(text) <= chars {
		return text
	}
	for i := range text {
		if chars--; chars < 0 {
			return text[:i]
		}
	}
	return text
}
