package render

import (
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// FormatEnum returns name with spaces for underscores.
func FormatEnum[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

func capitalize(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// joinWithDots joins the non-empty parts with " · " and truncates the result to MaxFooterChars.
func joinWithDots(parts ...string) string {
	return reply.Truncate(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · "), card.MaxFooterChars)
}

func selectStringIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// JoinNames returns the names of people as "a, b and c".
func JoinNames(people []rt.Person) string {
	names := make([]string, len(people))
	for i, p := range people {
		names[i] = p.Name
	}
	return rt.JoinWithAnd(names)
}

// FormatInt formats n with thousands separators.
func FormatInt(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func formatReasonSuffix(reason string) card.Markdown {
	if reason == "" {
		return ""
	}
	return card.Markdownf(": %s", reason)
}
