package rt

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"roundtable/rt/ranking"
)

// JoinWithAnd joins words in the form "a, b and c".
func JoinWithAnd(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// CollapseWhitespace replaces each run of whitespace, including line breaks, with one space.
func CollapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

// Pluralize returns n followed by noun, with the suffix "s" unless n is 1.
func Pluralize(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// IsBlank reports whether text contains only whitespace and invisible characters.
func IsBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsGraphic(r) && !unicode.In(r, unicode.Z, unicode.Other_Default_Ignorable_Code_Point)
	})
}

// hasSameTokens compares a and b, ignoring case, punctuation and markup.
func hasSameTokens(a, b string) bool { return slices.Equal(ranking.Tokenize(a), ranking.Tokenize(b)) }
