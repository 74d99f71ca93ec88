package markdown

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
)

// escapeSequencePattern matches terminal CSI sequences and OSC commands, such as setting the title.
var escapeSequencePattern = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))`)

// StripControlChars returns text as valid UTF-8 without escape sequences or control characters other than newlines and tabs.
func StripControlChars(text string) string {
	text = escapeSequencePattern.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || !unicode.IsControl(r):
			return r
		case unicode.IsSpace(r):
			return '\n'
		}
		return -1
	}, text)
}

// zeroWidthSpace is inserted to stop a platform from parsing text as syntax.
const zeroWidthSpace = "\u200b"

// escapeMentions disables every mention in dst[from:]. It runs on rendered text, so it also finds mentions written with entities
// or escapes.
func escapeMentions(dst []byte, from int) []byte {
	if bytes.IndexByte(dst[from:], '@') < 0 && !bytes.Contains(dst[from:], []byte("<!")) {
		return dst
	}
	text := bytes.Clone(dst[from:])
	dst = dst[:from]
	for i, c := range text {
		dst = append(dst, c)
		rest := text[i+1:]
		if c == '<' && (hasWordPrefix(rest, "@") || hasWordPrefix(rest, "!")) || c == '@' && isBroadcastMention(rest) {
			dst = append(dst, zeroWidthSpace...)
		}
	}
	return dst
}

func isBroadcastMention(text []byte) bool {
	return hasWordPrefix(text, "here") || hasWordPrefix(text, "channel") || hasWordPrefix(text, "everyone")
}

// hasWordPrefix reports whether text starts with word, ignoring case and emphasis delimiters.
func hasWordPrefix(text []byte, word string) bool {
	for _, c := range text {
		switch {
		case c == word[0] || isLetter(c) && c|0x20 == word[0]:
			if word = word[1:]; word == "" {
				return true
			}
		case c != '*' && c != '~' && c != '`' && c != '[':
			return false
		}
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\n' }

// byteAt returns text[i], or a space if i is out of range.
func byteAt(text []byte, i int) byte {
	if i < 0 || i >= len(text) {
		return ' '
	}
	return text[i]
}

// byteSet is a lookup table of bytes.
type byteSet [256]bool

func newByteSet(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// findNext returns the index of the first member of s in text at or after i, or len(text).
func (s *byteSet) findNext(text []byte, i int) int {
	for i < len(text) && !s[text[i]] {
		i++
	}
	return i
}
