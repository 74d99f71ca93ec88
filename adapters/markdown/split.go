package markdown

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// writeLinePrefix writes the longest prefix of line that fits and returns its length, which is non-zero in an empty message.
func (p *packer) writeLinePrefix(line []byte) int {
	remainingSize := p.capacity - p.usage.size
	// The size is known only after escaping, so each failed attempt scales down the next limit.
	for limit := p.findPrefixLength(line, remainingSize); limit > 0; {
		n := p.findSplitPoint(line, limit)
		if n == 0 {
			break
		}
		excess := p.writeLine(line[:n])
		if excess == 0 {
			return n
		}
		limit = p.findPrefixLength(line, p.measureSize(line[:n])*remainingSize/(remainingSize+excess))
	}
	return 0
}

// findSplitPoint returns the best index in line, at most limit, at which to split, or 0.
func (p *packer) findSplitPoint(line []byte, limit int) int {
	if limit == len(line) {
		return limit
	}
	for limit > 0 && isClosingMark(line[limit]) { // keep a closing mark with its text
		limit--
	}
	word, sentence, link := findBreakPoints(line, limit)
	switch {
	case sentence > 0 && limit-sentence <= min(p.maxUnusedSpace, p.capacity/8):
		return sentence
	case word > 0 && (link >= 0 || !p.isOversizedWord(line[word:])):
		return word
	case len(p.buf) > 0 && (link >= 0 || !p.isOversizedWord(line[word:])):
		return 0
	case link >= 0:
		if n := rewindOpeningMarks(line, link); n > 0 {
			return n
		}
		convertLinkToCode(line[link:])
		return p.findSplitPoint(line, limit)
	}
	return word + p.findGraphemeBoundary(line[word:], limit-word)
}

// findBreakPoints returns the start indexes of the last word and last sentence before limit and outside links, and the start of
// the link that contains limit, or -1.
func findBreakPoints(line []byte, limit int) (word, sentence, link int) {
	link = -1
	text := -1 // index of the last byte that is neither a space nor a mark
	for i, c := range line[:limit] {
		switch {
		case c == labelOn || c == urlOn && link < 0:
			link = i
		case c == urlOff:
			link = -1
		case c == ' ' && link < 0 && text >= 0 && isWordStart(line[i+1:]) && !isOpeningMark(line[i-1]):
			if word = i + 1; line[text] == '.' || line[text] == '?' || line[text] == '!' {
				sentence = word
			}
		case c == ideographicFullStop[2] && link < 0 && bytes.HasSuffix(line[:i+1], []byte(ideographicFullStop)) && isWordStart(line[i+1:]):
			word, sentence = i+1, i+1
		case c > ' ':
			text = i
		}
	}
	return word, sentence, link
}

// ideographicFullStop ends a sentence in scripts without spaces.
const ideographicFullStop = "。"

func isWordStart(text []byte) bool {
	if c := byteAt(text, 0); c < utf8.RuneSelf {
		return !isSpace(c) && !isClosingMark(c)
	}
	// A combining mark or joiner belongs to the preceding character.
	r, _ := utf8.DecodeRune(text)
	return !unicode.In(r, unicode.M, unicode.Cf, unicode.Sk)
}

// isOversizedWord reports whether the first word of text exceeds the message capacity.
func (p *packer) isOversizedWord(text []byte) bool {
	word, _, _ := bytes.Cut(text[:p.findPrefixLength(text, p.capacity+2)], []byte(" "))
	word, _, _ = bytes.Cut(word, []byte(ideographicFullStop))
	return p.exceedsSize(word, p.capacity)
}

// findGraphemeBoundary returns the last grapheme boundary in text at or before limit. It splits a grapheme only if that alone
// exceeds a message.
func (p *packer) findGraphemeBoundary(text []byte, limit int) int {
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	n := 0
	for g := graphemes.FromBytes(text[:min(len(text), limit+utf8.UTFMax)]); g.Next() && g.End() <= limit; {
		if end := g.End(); !isOpeningMark(text[end-1]) && !isClosingMark(text[end]) {
			n = end
		}
	}
	if n == 0 && len(p.buf) == 0 {
		return limit
	}
	return n
}

// rewindOpeningMarks moves the split index n before any opening marks, which would otherwise enclose no text.
func rewindOpeningMarks(text []byte, n int) int {
	for n > 0 && isOpeningMark(text[n-1]) {
		n--
	}
	return n
}
