package reply

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// codeFence tracks fenced code blocks line by line. Its value is the opening run of backticks or tildes, or "" outside a block.
type codeFence string

// consumeLine updates f with line and reports whether line is part of a fenced block.
func (f *codeFence) consumeLine(line string) bool {
	line = strings.TrimSpace(line)
	if *f != "" {
		if strings.HasPrefix(line, string(*f)) && strings.Trim(line, "`~") == "" {
			*f = ""
		}
		return true
	}
	line, _ = cutBullet(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return false
	}
	info := strings.TrimLeft(line, line[:1])
	if !strings.Contains(info, line[:3]) { // otherwise the block closes on the same line
		*f = codeFence(line[:len(line)-len(info)])
	}
	return true
}

// iterateUnquotedLines yields the lines of sanitized, with "" for each quoted or fenced line.
func iterateUnquotedLines(sanitized string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var fence codeFence
		for line := range strings.SplitSeq(sanitized, "\n") {
			if fence.consumeLine(line) || isQuoted(line) {
				line = ""
			}
			if !yield(strings.TrimRightFunc(line, unicode.IsSpace)) {
				return
			}
		}
	}
}

func isQuoted(line string) bool {
	line, _ = cutBullet(line)
	return strings.HasPrefix(line, ">")
}

var bulletPattern = regexp.MustCompile(`^(?:[-*+•]|\d{1,3}[.)])[ \t]+`)

// cutBullet strips a line's indentation and list marker, and reports whether it had a marker.
func cutBullet(line string) (string, bool) {
	line = strings.TrimSpace(line)
	bullet := bulletPattern.FindString(line)
	return line[len(bullet):], bullet != ""
}

// measureIndent returns the width of the leading white space of line. A tab counts as codeIndent.
func measureIndent(line string) int {
	indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(indentation) + (codeIndent-1)*strings.Count(indentation, "\t")
}

// layoutPattern matches headings, horizontal rules and table rows.
var layoutPattern = regexp.MustCompile(`^\s*(?:#{1,6}(?:\s|$)|\||[-=*_ ]{3,}$|(?:\*\*[^*]*[^*.!?。]\*\*|__[^_]*[^_.!?。]__):?$)`)

var continuationWords = strings.Fields("a an and as at by for from in is of on or than that the to with")

// isContinuation reports whether next continues a sentence that was wrapped at the end of line.
func isContinuation(line, next string) bool {
	next, bulleted := cutBullet(next)
	if next == "" || bulleted || hasSentenceTerminator(line) {
		return false
	}
	_, hasLabel := parseLabel(next)
	endsWithContinuationWord := slices.Contains(continuationWords, line[strings.LastIndexByte(line, ' ')+1:])
	return !hasLabel && (unicode.IsLower(decodeFirstRune(next)) || decodeLastRune(line) == ',' || endsWithContinuationWord)
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func isCJK(r rune) bool {
	return r >= 0x1100 && unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func isAlnum(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isWordRune reports whether r extends an adjacent word. CJK characters do not, because they adjoin names, paths and numbers
// without a space.
func isWordRune(r rune) bool { return r == '_' || isAlnum(r) && !isCJK(r) }

func isNotAlnum(r rune) bool { return !isAlnum(r) }

// countWords counts the space-separated fields of text that contain a letter or digit.
func countWords(text string) (count int) {
	for field := range strings.FieldsSeq(text) {
		if hasWords(field) {
			count++
		}
	}
	return count
}

// foldWidth replaces each full-width form of an ASCII character with that character.
func foldWidth(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			return r - '！' + '!'
		}
		if r == '\u3000' {
			return ' '
		}
		return r
	}, text)
}

// trimFoldedPrefix returns text without folded, a prefix of foldWidth(text).
func trimFoldedPrefix(text, folded string) string {
	return text[len(truncateToRunes(text, utf8.RuneCountInString(folded))):]
}

func hasWords(text string) bool { return strings.ContainsFunc(text, isAlnum) }

func decodeFirstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func decodeLastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// deduplicate returns values without duplicates, preserving order.
func deduplicate[T comparable](values []T) []T {
	var out []T
	seen := make(map[T]bool)
	for _, v := range values {
		if !seen[v] {
			seen[v] = true
			out = append(out, v)
		}
	}
	return out
}
