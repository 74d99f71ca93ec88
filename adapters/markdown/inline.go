package markdown

import (
	"bytes"
	"html"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// Marked text is literal text with these marks embedded. They are control characters, which StripControlChars removes from the
// source, so marked text can be concatenated and split like plain text. Marks nest, and each closing mark's value is its opening
// mark's plus one. A link is a label followed by a URL; a URL may also appear alone.
const (
	boldOn byte = iota + 0x10
	boldOff
	italicOn
	italicOff
	strikeOn
	strikeOff
	codeOn
	codeOff
	labelOn
	labelOff
	urlOn
	urlOff
)

const allMarks = "\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b"

var markBytes = newByteSet(allMarks)

func isOpeningMark(c byte) bool { return markBytes[c] && c%2 == 0 }
func isClosingMark(c byte) bool { return markBytes[c] && c%2 == 1 }
func isEmphasis(c byte) bool    { return boldOn <= c && c <= strikeOff }

// inlineScanner converts inline Markdown to marked text. Unlike goldmark's inline parser it runs in linear time, and it closes
// emphasis before a Korean particle, as in **값(x)**은.
type inlineScanner struct {
	src, out []byte
	openers  []opener
	// unclosed[n] is set if src has no further backtick run of length n.
	unclosed [maxBacktickRun + 1]bool
}

// opener is a run of *, _ or ~, or a bracket, that remains literal text in out until it is matched.
type opener struct {
	char   byte
	pos, n int // n is 2 for an image's "!["
}

const (
	maxOpeners     = 6
	maxBacktickRun = 4
)

var inlineSyntaxBytes = newByteSet("\\&`*_~[]<:")

func (s *inlineScanner) scanInline(src []byte) []byte {
	*s = inlineScanner{src: src, out: make([]byte, 0, len(src)), openers: s.openers[:0]}
	for i := 0; i < len(src); {
		next := inlineSyntaxBytes.findNext(src, i)
		s.out = append(s.out, src[i:next]...)
		if next == len(src) {
			break
		}
		if i = s.scanSyntax(next); i == next {
			s.out = append(s.out, src[i])
			i++
		}
	}
	return s.out
}

// scanSyntax scans the construct at src[i] and returns its end index, or i if the byte is literal text. The methods that it
// calls do the same.
func (s *inlineScanner) scanSyntax(i int) int {
	switch s.src[i] {
	case '\\':
		return s.scanEscape(i)
	case '&':
		return s.scanEntity(i)
	case '`':
		return s.scanCodeSpan(i)
	case '[':
		if byteAt(s.src, i-1) == '!' && byteAt(s.src, i-2) != '\\' && !isAlnum(byteAt(s.src, i-2)) {
			s.pushOpener(opener{'[', len(s.out) - 1, 2})
		} else {
			s.pushOpener(opener{'[', len(s.out), 1})
		}
		return i
	case ']':
		return s.scanLink(i)
	case '<':
		return s.scanAutolink(i)
	case ':':
		return s.scanBareURL(i)
	}
	return s.scanEmphasis(i)
}

func (s *inlineScanner) scanEscape(i int) int {
	switch next := byteAt(s.src, i+1); {
	case next == '\n' || next == ':': // an escaped URL is still a URL
		return i + 1
	case util.IsPunct(next):
		s.out = append(s.out, next)
		return i + 2
	}
	return i
}

// measureEntity returns the length of the HTML entity syntax at the start of text, or 0.
func measureEntity(text []byte) int {
	n := 1
	for n < 32 && (isAlnum(byteAt(text, n)) || n == 1 && byteAt(text, n) == '#') {
		n++
	}
	if n == 1 || byteAt(text, n) != ';' {
		return 0
	}
	return n + 1
}

func (s *inlineScanner) scanEntity(i int) int {
	n := measureEntity(s.src[i:])
	if n == 0 {
		return i
	}
	decoded := html.UnescapeString(string(s.src[i : i+n]))
	if len(decoded) > 1 && decoded[len(decoded)-1] == ';' { // unknown or partially decoded entity
		return i
	}
	for _, r := range decoded {
		if unicode.IsControl(r) {
			r = ' '
		}
		s.out = utf8.AppendRune(s.out, r)
	}
	return i + n
}

// findRunEnd returns the end index of the run of equal bytes that starts at text[i].
func findRunEnd(text []byte, i int) int {
	end := i + 1
	for end < len(text) && text[end] == text[i] {
		end++
	}
	return end
}

func (s *inlineScanner) scanCodeSpan(i int) int {
	start := findRunEnd(s.src, i)
	n := start - i
	for end := start; n <= maxBacktickRun && !s.unclosed[n]; {
		skip := bytes.IndexByte(s.src[end:], '`')
		if skip < 0 {
			s.unclosed[n] = true
			break
		}
		stop := end + skip
		if end = findRunEnd(s.src, stop); end-stop != n {
			continue
		}
		body := bytes.ReplaceAll(s.src[start:stop], []byte("\n"), []byte(" "))
		if trimmed := bytes.TrimSpace(body); len(trimmed) > 0 {
			body = trimmed
		}
		s.out = append(append(append(s.out, codeOn), body...), codeOff)
		return end
	}
	s.out = append(s.out, s.src[i:start]...)
	return start
}

func (s *inlineScanner) pushOpener(o opener) {
	if len(s.openers) == maxOpeners {
		s.openers = slices.Delete(s.openers, 0, 1)
	}
	s.openers = append(s.openers, o)
}

// findOpener returns the index of the nearest opener of char with length n, else of any length, else -1.
func (s *inlineScanner) findOpener(char byte, n int) int {
	nearest := -1
	for i, o := range slices.Backward(s.openers) {
		if o.char == char && (o.n == n || o.n == 3 || n == 3) {
			return i
		}
		if o.char == char && nearest < 0 {
			nearest = i
		}
	}
	return nearest
}

func (s *inlineScanner) scanEmphasis(i int) int {
	char, end := s.src[i], findRunEnd(s.src, i)
	n := end - i
	opens, closes := checkFlanking(s.src, i, end)
	for closes && n > 0 {
		openerIndex := s.findOpener(char, n)
		if openerIndex < 0 {
			break
		}
		o := &s.openers[openerIndex]
		used, mark := min(n, o.n, 2), boldOn
		if char == '~' {
			mark = strikeOn
		} else if used == 1 {
			mark = italicOn
		}
		n, o.n = n-used, o.n-used
		s.out = append(slices.Replace(s.out, o.pos+o.n, o.pos+o.n+used, mark), mark+1)
		if o.n > 0 {
			openerIndex++
		}
		s.openers = s.openers[:openerIndex]
	}
	if opens && n > 0 {
		s.pushOpener(opener{char, len(s.out), n})
	}
	s.out = append(s.out, s.src[end-n:end]...)
	return end
}

// checkFlanking reports whether the run src[i:end] can open and close emphasis.
func checkFlanking(src []byte, i, end int) (opens, closes bool) {
	char, n := src[i], end-i
	if n > 3 || char == '~' && n != 2 {
		return false, false
	}
	before, _ := utf8.DecodeLastRune(src[:i])
	after, _ := utf8.DecodeRune(src[end:])
	opens = end < len(src) && !unicode.IsSpace(after)
	closes = i > 0 && !unicode.IsSpace(before)
	switch {
	case char == '_':
		return opens && !isWordRune(before), closes && !isWordRune(after)
	case n == 1: // 2*3*4 is arithmetic
		return opens && !isAlnum(byteAt(src, i-1)), closes && !isAlnum(byteAt(src, end))
	}
	return opens, closes
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// wrapInBold returns the marked text entirely in bold, or nil if it is blank.
func wrapInBold(text []byte) []byte {
	out := append(make([]byte, 0, len(text)+2), boldOn)
	for _, c := range text {
		if c != boldOn && c != boldOff {
			out = append(out, c)
		}
	}
	if len(bytes.TrimSpace(out[1:])) == 0 {
		return nil
	}
	return append(out, boldOff)
}
