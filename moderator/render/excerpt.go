package render

import (
	"cmp"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// sizeLimit is the maximum word count and character count of a rendered text.
type sizeLimit struct{ words, chars int }

func (l sizeLimit) allows(text string) bool {
	return countWords(text) <= l.words && utf8.RuneCountInString(text) <= l.chars
}

// countWords counts list markers and icons as words too, so that it is an upper bound on every platform.
func countWords(text string) int { return len(strings.Fields(text)) }

// detailLevel bounds the elements of each list, and the words of each excerpt.
type detailLevel struct{ listLength, excerptWords int }

// fullDetail omits and truncates nothing.
var fullDetail = detailLevel{listLength: 1 << 20, excerptWords: 1 << 20}

const (
	maxListLength   = 3
	maxExcerptWords = 40
	// minReadableWords is the excerpt length below which fitToLimit shortens the lists instead.
	minReadableWords = 12
	// minFragmentWords is the excerpt length below which a summary omits whole sections instead.
	minFragmentWords = 8
	// maxCharsPerWord bounds an excerpt of a script that has no spaces.
	maxCharsPerWord = 10
)

// fitToLimit returns the output of write at the highest detailLevel that limit allows, or else at the lowest level.
func fitToLimit(limit sizeLimit, write func(*card.Builder, detailLevel)) card.Markdown {
	fits := func(listLength, excerptWords int) bool {
		return limit.allows(renderAtDetailLevel(write, detailLevel{listLength, excerptWords}))
	}
	if text := renderAtDetailLevel(write, detailLevel{maxListLength, maxExcerptWords}); limit.allows(text) {
		return card.Markdown(text)
	}
	listLength := maxListLength
	for listLength > 1 && !fits(listLength, minReadableWords) {
		listLength--
	}
	excess := sort.Search(maxExcerptWords-1, func(excess int) bool { return fits(listLength, maxExcerptWords-excess) })
	return card.Markdown(renderAtDetailLevel(write, detailLevel{listLength, maxExcerptWords - excess}))
}

func renderAtDetailLevel(write func(*card.Builder, detailLevel), d detailLevel) string {
	var body card.Builder
	write(&body, d)
	return body.String()
}

// truncateWords returns at most maxWords words of text, with a trailing "…" if it is shortened.
func truncateWords(text string, maxWords int) string {
	words := strings.Fields(text)
	if text = strings.Join(words, " "); len(words) > maxWords {
		text = strings.TrimRight(strings.Join(words[:maxWords], " "), ".,;:") + "…"
	}
	return reply.Truncate(text, maxWords*maxCharsPerWord)
}

const citationSyntax = `[\w./-]+\.\w+:\d+(?:-\d+)?`

var (
	// quotedCitationPattern matches a citation with its quote, which may contain string literals, and captures the citation.
	quotedCitationPattern = regexp.MustCompile(`(` + citationSyntax + `) "[^"]*(?:"\w[^"]*"[^"]*)*"`)
	// citationListPattern matches citations that are no part of a sentence: in parentheses, or after a colon at the end.
	citationListPattern = regexp.MustCompile(`\s*\((?:` + citationSyntax + `[,; ]*)+\)|: (?:` + citationSyntax + `[,;. ]*)+$`)
)

// formatExcerpt returns a prefix of text without parenthesized or trailing citations. If d is fullDetail it returns text
// unchanged.
func (d detailLevel) formatExcerpt(text string) string {
	if d == fullDetail {
		return text
	}
	prose := citationListPattern.ReplaceAllString(quotedCitationPattern.ReplaceAllString(text, "$1"), "")
	return truncateWords(cmp.Or(prose, text), d.excerptWords)
}

// formatList formats the first d.listLength values. The last list item counts the rest.
func formatList[T any](d detailLevel, values []T, format func(T) card.Markdown) (listItems []card.Markdown) {
	for _, value := range values[:min(len(values), d.listLength)] {
		listItems = append(listItems, format(value))
	}
	if omittedCount := len(values) - len(listItems); omittedCount > 0 {
		listItems = append(listItems, card.Markdownf("and %d more", omittedCount))
	}
	return listItems
}

// formatName truncates name, of a participant or a person, to 3 words.
func formatName(name string) string { return truncateWords(name, 3) }

// formatNames returns "a, b and c", or "a, b and 5 more" if there are more than maxNames.
func formatNames(names []string, maxNames int) string {
	shown := sliceutil.Map(names, formatName)
	if len(shown) > maxNames {
		shown = append(shown[:maxNames-1], fmt.Sprintf("%d more", len(names)-maxNames+1))
	}
	return rt.JoinWithAnd(shown)
}
