package markdown

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"
)

// dialect renders marked text as the Markdown common to Slack and Discord. Its fields hold their differences.
type dialect struct {
	// useHTMLEntities escapes &, < and > as HTML entities.
	useHTMLEntities bool
	// bracketURLs writes a URL as <url>, which disables Discord's link preview.
	bracketURLs bool
	// strictEmphasis is set where, as in CommonMark, emphasis cannot end between punctuation and a letter.
	strictEmphasis bool
}

var (
	chatSyntaxBytes      = newByteSet(allMarks + "\\*_~`[]<&|:!#")
	lineStartSyntaxBytes = newByteSet("#-+>=|:")
	unsafeInURL          = newByteSet("<>()\\\"`|")
	entities             = [256]string{'&': "&amp;", '<': "&lt;", '>': "&gt;"}
	emphasisDelimiters   = [...]string{boldOn: "**", boldOff: "**", italicOn: "*", italicOff: "*", strikeOn: "~~", strikeOff: "~~"}
)

func (d *dialect) appendLine(dst, line []byte) []byte {
	from := len(dst)
	line = bytes.TrimSpace(line)
	// Escape a prefix that would start a heading, list, quote or table.
	i := countLeadingDigits(line)
	if c := byteAt(line, i); i == 0 && lineStartSyntaxBytes[c] || i > 0 && (c == '.' || c == ')') && isSpace(byteAt(line, i+1)) {
		dst = d.appendEscaped(append(dst, line[:i]...), c)
		i++
	} else {
		i = 0
	}
	return escapeMentions(d.appendSpans(dst, line, i), from)
}

func (d *dialect) appendSpans(dst, line []byte, i int) []byte {
	for {
		next := chatSyntaxBytes.findNext(line, i)
		dst = append(dst, line[i:next]...)
		if next == len(line) {
			return dst
		}
		i = next + 1
		switch c := line[next]; {
		case c == codeOn:
			end := i + bytes.IndexByte(line[i:], codeOff)
			dst, i = appendCodeSpan(dst, line[i:end]), end+1
		case c == urlOn:
			end := i + bytes.IndexByte(line[i:], urlOff)
			dst, i = d.appendLink(dst, line[i:end], byteAt(line, next-1) == labelOff), end+1
		case c == labelOn:
			dst = append(dst, '[')
		case c == labelOff:
			dst = append(dst, ']')
		case isEmphasis(c):
			dst, i = d.appendEmphasis(dst, line, next)
		case d.isSyntax(line, next):
			dst = d.appendEscaped(dst, c)
		default:
			dst = append(dst, c)
		}
	}
}

// isSyntax reports whether line[i] would be parsed as markup in its context.
func (d *dialect) isSyntax(line []byte, i int) bool {
	before, after := byteAt(line, i-1), byteAt(line, i+1)
	switch line[i] {
	case '_':
		return !isAlnum(before) || !isAlnum(after)
	case '&':
		return measureEntity(line[i:]) > 0
	case '|':
		return before == '|' || after == '|'
	case ':':
		return d.bracketURLs && after == '/' && byteAt(line, i+2) == '/'
	case '!':
		return after == labelOn || after == urlOn
	case '#':
		return i == len(line)-1
	}
	return true
}

func (d *dialect) appendEscaped(dst []byte, c byte) []byte {
	if form := entities[c]; d.useHTMLEntities && form != "" {
		return append(dst, form...)
	}
	return append(dst, '\\', c)
}

// appendEmphasis appends the run of emphasis marks at line[i] and returns the run's end index.
func (d *dialect) appendEmphasis(dst, line []byte, i int) ([]byte, int) {
	end := i
	for isEmphasis(byteAt(line, end)) {
		end++
	}
	before, _ := utf8.DecodeLastRune(line[:i])
	after, _ := utf8.DecodeRune(line[end:])
	if d.strictEmphasis && isClosingMark(line[i]) && !isWordRune(before) && isWordRune(after) {
		dst = append(dst, zeroWidthSpace...)
	}
	for ; i < end; i++ {
		dst = append(dst, emphasisDelimiters[line[i]]...)
		if isClosingMark(line[i]) && isOpeningMark(byteAt(line, i+1)) && i+1 < end { // otherwise the two delimiters would parse as one run
			dst = append(dst, zeroWidthSpace...)
		}
	}
	if d.strictEmphasis && isOpeningMark(line[end-1]) && isWordRune(before) && !isWordRune(after) && !unicode.IsSpace(after) {
		dst = append(dst, zeroWidthSpace...)
	}
	return dst, end
}

func (d *dialect) appendLink(dst, url []byte, labeled bool) []byte {
	switch {
	case d.bracketURLs && labeled:
		return append(appendURL(append(dst, "(<"...), url), ">)"...)
	case d.bracketURLs:
		return append(appendURL(append(dst, '<'), url), '>')
	case !labeled: // a bare URL would absorb a following escape
		dst = append(d.appendSpans(append(dst, '['), url, 0), ']')
	}
	return append(appendURL(append(dst, '('), url), ')')
}

func appendURL(dst, url []byte) []byte {
	for i, c := range url {
		if unsafeInURL[c] || c == '@' && isBroadcastMention(url[i+1:]) {
			dst = fmt.Appendf(dst, "%%%02X", c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

func appendCodeSpan(dst, body []byte) []byte {
	if byteAt(dst, len(dst)-1) == '`' {
		dst = append(dst, zeroWidthSpace...)
	}
	if bytes.IndexByte(body, '`') < 0 {
		return append(append(append(dst, '`'), body...), '`')
	}
	return append(breakBacktickRuns(append(dst, "`` "...), body, 1), " ``"...)
}

// appendCodeLine appends line, escaped so that it cannot close its fence or trigger a mention.
func appendCodeLine(dst, line []byte) []byte {
	return escapeMentions(breakBacktickRuns(dst, line, 2), len(dst))
}

// breakBacktickRuns appends text, splitting backtick runs longer than maxLength.
func breakBacktickRuns(dst, text []byte, maxLength int) []byte {
	run := 0
	for _, c := range text {
		if run++; c != '`' {
			run = 0
		} else if run > maxLength {
			dst, run = append(dst, zeroWidthSpace...), 1
		}
		dst = append(dst, c)
	}
	return dst
}

func addCodeFence(b *block) {
	b.kind, b.header, b.footer = kindCode, "```"+b.lang, "```"
}

// convertRuleToText replaces a horizontal rule with box-drawing characters.
func convertRuleToText(b *block) {
	b.kind, b.text = kindParagraph, []byte("────────────")
}
