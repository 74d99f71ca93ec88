package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// scanLink scans the "](target)" at src[i]. An image becomes a link. A misleading or unusable link is rendered as its label
// followed by its target.
func (s *inlineScanner) scanLink(i int) int {
	openerIndex := s.findOpener('[', 0)
	if openerIndex < 0 {
		return i
	}
	pos, n := s.openers[openerIndex].pos, s.openers[openerIndex].n
	target, title, end := parseLinkDestination(s.src, i+1)
	if end == 0 {
		s.openers = slices.Delete(s.openers, openerIndex, openerIndex+1)
		return i
	}
	s.openers = s.openers[:openerIndex]
	label := bytes.Clone(bytes.TrimSpace(s.out[pos+n:]))
	containsURL := bytes.IndexByte(label, urlOn) >= 0
	s.out = s.out[:pos]
	target = util.UnescapePunctuations(bytes.ReplaceAll(target, []byte("&amp;"), []byte("&")))
	switch {
	case !isWebURL(target):
		s.out = append(append(append(append(s.out, label...), " ("...), target...), ')')
	case len(label) == 0 || containsURL && bytes.Equal(bytes.Trim(label, string([]byte{urlOn, urlOff})), target):
		s.appendURL(target)
	case containsURL || bytes.IndexByte(label, '\n') >= 0:
		s.out = append(append(s.out, label...), " ("...)
		s.appendURL(target)
		s.out = append(s.out, ')')
	default:
		s.out = append(append(append(s.out, labelOn), label...), labelOff)
		s.appendURL(target)
	}
	s.out = append(s.out, title...)
	return end
}

// parseLinkDestination parses `(target "title")` at src[i]. end is 0 if there is no match.
func parseLinkDestination(src []byte, i int) (target, title []byte, end int) {
	if byteAt(src, i) != '(' {
		return nil, nil, 0
	}
	start := i + 1
	if byteAt(src, start) == '<' {
		if end = autolinkTerminators.findNext(src, start+1); byteAt(src, end) != '>' {
			return nil, nil, 0
		}
		target = src[start+1 : end]
		end++
	} else {
		end = findTargetEnd(src, start)
		target = src[start:end]
	}
	if bytes.HasPrefix(src[end:], []byte(` "`)) {
		if stop := titleTerminators.findNext(src, end+2); byteAt(src, stop) == '"' {
			title, end = src[end:stop+1], stop+1
		}
	}
	if byteAt(src, end) != ')' || len(target) == 0 {
		return nil, nil, 0
	}
	return target, title, end + 1
}

var (
	autolinkTerminators = newByteSet("<> \t\n")
	titleTerminators    = newByteSet("\"\n")
)

// findTargetEnd limits parenthesis depth, because repeated "[a](" would otherwise take quadratic time.
func findTargetEnd(src []byte, i int) int {
	for depth := 0; !isSpace(byteAt(src, i)); i++ {
		switch src[i] {
		case '\\':
			if util.IsPunct(byteAt(src, i+1)) {
				i++
			}
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth < 0 || depth > 2 {
			break
		}
	}
	return i
}

func isWebURL(text []byte) bool {
	return bytes.HasPrefix(text, []byte("https://")) || bytes.HasPrefix(text, []byte("http://"))
}

func (s *inlineScanner) appendURL(target []byte) {
	s.out = append(append(append(s.out, urlOn), target...), urlOff)
}

// scanAutolink scans the <https://…> at src[i].
func (s *inlineScanner) scanAutolink(i int) int {
	if !isWebURL(s.src[i+1:]) {
		return i
	}
	end := autolinkTerminators.findNext(s.src, i+1)
	if byteAt(s.src, end) != '>' {
		return i
	}
	s.appendURL(s.src[i+1 : end])
	return end + 1
}

// scanBareURL scans a URL from its colon at src[i]. Its scheme is already in out.
func (s *inlineScanner) scanBareURL(i int) int {
	scheme := "https"
	if !bytes.HasSuffix(s.out, []byte(scheme)) {
		scheme = "http"
	}
	if !bytes.HasSuffix(s.out, []byte(scheme)) ||
		!bytes.HasPrefix(s.src[i:], []byte("://")) && !bytes.HasPrefix(s.src[i:], []byte(`:\/\/`)) {
		return i
	}
	end := findURLEnd(s.src, i)
	if end == i {
		return i
	}
	s.out = s.out[:len(s.out)-len(scheme)]
	s.appendURL(append([]byte(scheme), util.UnescapePunctuations(s.src[i:end])...))
	return end
}

// findURLEnd returns the end index of the URL, excluding trailing sentence punctuation, or i if it has no host.
func findURLEnd(src []byte, i int) int {
	end, depth, host := i, 0, false
	for i < len(src) {
		if src[i] == '\\' && util.IsPunct(byteAt(src, i+1)) {
			i++
		}
		r, n := utf8.DecodeRune(src[i:])
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth < 0 || unicode.IsSpace(r) || strings.ContainsRune("<>[]\"`*|\\", r) || r >= utf8.RuneSelf && !isWordRune(r) {
			break
		}
		i += n
		if host = host || isWordRune(r); host && !strings.ContainsRune(".,:;!?'_~(", r) {
			end = i
		}
	}
	return end
}

// convertLinkToCode rewrites the link at the start of text as its label and a code span with its URL, which can be split.
func convertLinkToCode(text []byte) {
	for i, c := range text {
		switch c {
		case labelOn, labelOff:
			text[i] = ' '
		case urlOn:
			text[i] = codeOn
		case urlOff:
			text[i] = codeOff
			return
		}
	}
}

// convertOtherLinksToCode applies convertLinkToCode to every link in text whose URL does not start with allowedPrefix.
func convertOtherLinksToCode(text []byte, allowedPrefix string) {
	for i, c := range text {
		if c != labelOn && c != urlOn {
			continue
		}
		if _, url, _ := bytes.Cut(text[i:], []byte{urlOn}); !bytes.HasPrefix(url, []byte(allowedPrefix)) {
			convertLinkToCode(text[i:])
		}
	}
}
