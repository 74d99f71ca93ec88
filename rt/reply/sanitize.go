// Package reply parses participant replies. It accepts format variants but rejects ambiguity: quoted, fenced or echoed text
// never yields a marker, and neither does an answer with two interpretations.
//
// A parameter named sanitized is a result of [Sanitize]. All functions run in time linear in the text length.
package reply

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var terminalEscapePattern = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\))`)

// Sanitize returns text as valid UTF-8 in NFC, with LF line endings, no control characters except tab and newline, and no
// reasoning blocks. text may be a prefix of a streaming reply.
func Sanitize(text string) string {
	text = strings.ToValidUTF8(text, "")
	text = terminalEscapePattern.ReplaceAllLiteralString(text, "")
	text = strings.Map(sanitizeRune, strings.ReplaceAll(text, "\r\n", "\n"))
	return strings.TrimSpace(norm.NFC.String(stripReasoning(text)))
}

func sanitizeRune(r rune) rune {
	switch r {
	case '\n', '\r', '\v', '\f', '\u0085', '\u2028', '\u2029':
		return '\n'
	case '\t':
		return r
	case '\ufeff', '\u200b':
		return -1
	}
	// Bidi overrides make the displayed text differ from the parsed text.
	if unicode.IsControl(r) || r >= '\u202a' && unicode.Is(unicode.Bidi_Control, r) {
		return -1
	}
	return r
}
