package reply

import (
	"regexp"
	"strings"
)

// keywordMatcher parses one of a fixed set of keywords, such as the ballot choices.
type keywordMatcher[T ~string] struct {
	keywords           []T            // keywords[0] is the permissive one: approve, pass or support
	prefixPattern      *regexp.Regexp // a keyword at the start; group i+1 is keywords[i]
	alternativePattern *regexp.Regexp // an answer that is offered after another
	optionListPattern  *regexp.Regexp // three or more consecutive keywords, as in a template line
	anywherePattern    *regexp.Regexp // a keyword at any offset
}

// keywordPattern pairs a keyword with a regular expression for its spellings.
type keywordPattern[T ~string] struct {
	keyword T
	pattern string
}

// newKeywordMatcher compiles patterns, of which the first must be the permissive answer.
func newKeywordMatcher[T ~string](patterns ...keywordPattern[T]) keywordMatcher[T] {
	var v keywordMatcher[T]
	var groups []string
	for _, s := range patterns {
		v.keywords = append(v.keywords, s.keyword)
		groups = append(groups, "("+s.pattern+")")
	}
	alternation := "(?:" + strings.Join(groups, "|") + ")"
	v.prefixPattern = regexp.MustCompile(`(?i)^[\s*_\x60"'<\p{Ps}\p{Pi}` + emoji + `]*` + alternation + `[*_\x60">\p{Pe}”»“]*`)
	v.prefixPattern.Longest()
	v.alternativePattern = regexp.MustCompile(`(?i)(?:^|[^\pL\pN\s]|\b(?:or|and|so)\b)[^\pL\pN]*` + alternation + `[^\pL\pN]*$|^\W*(?:or\b|/)\W*` + alternation + `\b`)
	v.optionListPattern = regexp.MustCompile(`(?i)^[[:^alnum:]]*(?:one of\W+)?` + alternation + `(?:[ -/:-@\x60|]+(?:or )?` + alternation + `){2}`)
	v.anywherePattern = regexp.MustCompile(`(?i)\b` + alternation + `\b`)
	return v
}

const emoji = `\p{So}\x{FE0F}\x{200D}\x{1F3FB}-\x{1F3FF}`

var (
	// wordSuffixPattern matches a suffix that makes the preceding keyword a question or part of a compound word.
	wordSuffixPattern       = regexp.MustCompile(`^(?:[\pL\pN]|\s*[?？]|[-'’./]\pL)`)
	keywordSeparatorPattern = regexp.MustCompile(`^(?:[\s\p{Zs}:：,，、;|—–。!` + emoji + `]|->|[-.]+(?:\s|$))*`)
	// negatingSignPattern matches a symbol that invalidates a permissive answer: a question mark, strikethrough, an empty checkbox,
	// or a symbol of negation or uncertainty.
	negatingSignPattern = regexp.MustCompile(`[?？¿‽⁇⁈⁉❓❔~\x{0335}-\x{0338}¬≠×✕✖✗✘❌❎☒☐□◻⬜🔲🚫⛔🛑🔴🟥👎🙅🆖⚠🤔🤷]|\[ \]|\( \)`)
)

// cutKeyword parses the single keyword at the start of text, and returns the text after its separator as rest.
func (k keywordMatcher[T]) cutKeyword(text string) (keyword T, rest string, ok bool) {
	if keyword, rest, ok = k.cutWord(text); ok {
		rest = trimSeparator(rest)
	}
	return keyword, rest, ok
}

// cutWord parses the one answer that text starts with. The rest includes the separator.
func (k keywordMatcher[T]) cutWord(text string) (answer T, rest string, ok bool) {
	folded := foldWidth(text)
	match := k.prefixPattern.FindStringSubmatchIndex(folded)
	if match == nil {
		return "", text, false
	}
	answer, rest = k.getAnswer(match), trimFoldedPrefix(text, folded[:match[1]])
	second := k.alternativePattern.FindStringIndex(rest)
	if wordSuffixPattern.MatchString(rest) || second != nil && countWords(rest[:second[0]]) <= 1 || k.optionListPattern.MatchString(folded) ||
		answer == k.keywords[0] && negatingSignPattern.MatchString(folded[:match[1]]+keywordSeparatorPattern.FindString(rest)) {
		return "", text, false
	}
	// Emphasis may close after the separator: "**Block:** no plan".
	if strings.Count(folded[:match[1]], "**") == 1 {
		rest = strings.Replace(rest, "**", "", 1)
	}
	return answer, rest, true
}

// trimSeparator removes the punctuation and emoji between an answer and its reason.
func trimSeparator(rest string) string {
	return strings.TrimSpace(rest[len(keywordSeparatorPattern.FindString(rest)):])
}

// getAnswer returns the answer whose group is set in match, a submatch index of prefixPattern or anywherePattern.
func (k keywordMatcher[T]) getAnswer(match []int) T {
	for i, answer := range k.keywords {
		if match[2*i+2] >= 0 {
			return answer
		}
	}
	return ""
}

// mentionsOther reports whether text names an answer other than answer.
func (k keywordMatcher[T]) mentionsOther(text string, answer T) bool {
	for _, match := range k.anywherePattern.FindAllStringSubmatchIndex(foldWidth(text), -1) {
		if k.getAnswer(match) != answer {
			return true
		}
	}
	return false
}

// isTemplate reports whether m is empty or repeats the prompt's format line.
func (k keywordMatcher[T]) isTemplate(m marker) bool {
	return (m.joinLines() == "" || k.optionListPattern.MatchString(m.getFirstLine())) && !negatingSignPattern.MatchString(m.line)
}
