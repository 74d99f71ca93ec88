package ranking

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// Chunk sizes in characters. Smaller chunks fill a budget more exactly, but each must be meaningful in isolation.
const (
	minChunkChars    = 100
	targetChunkChars = 250
	maxChunkChars    = 800
)

// boundary is the type of a split point, in ascending order of preference.
type boundary int

const (
	inWord boundary = iota
	betweenWords
	betweenSentences
	betweenLines
)

// findChunkEnd returns the byte length of the first chunk of text. It splits at the first line break after minChunkChars, else
// at a sentence boundary, else at a word boundary.
func findChunkEnd(text string) int {
	var lastOffsets [betweenLines + 1]int
	chars, lineStart, wordEnd := 0, 0, 0
	for i, r := range text {
		if !unicode.IsSpace(r) {
			if chars >= minChunkChars {
				lastOffsets[classifyBoundary(text[lineStart:wordEnd], text[wordEnd:i], r)] = i
			}
			if strings.Contains(text[wordEnd:i], "\n") {
				lineStart = i
			}
			_, size := utf8.DecodeRuneInString(text[i:])
			wordEnd = i + size
		}
		switch {
		case lastOffsets[betweenLines] > 0:
			return lastOffsets[betweenLines]
		case chars >= targetChunkChars && lastOffsets[betweenSentences] > 0:
			return lastOffsets[betweenSentences]
		case chars == maxChunkChars && lastOffsets[betweenWords] > 0:
			return lastOffsets[betweenWords]
		case chars == maxChunkChars:
			return findGraphemeStart(text, i)
		}
		chars++
	}
	return len(text)
}

// classifyBoundary returns the type of the split point before next. line is the current line up to the whitespace space.
func classifyBoundary(line, space string, next rune) boundary {
	end, _ := utf8.DecodeLastRuneInString(line)
	switch {
	case space == "" && (end == '。' || end == '！' || end == '？') && unicode.IsLetter(next):
		return betweenSentences
	case space == "":
		return inWord
	case strings.Contains(space, "\n"):
		// Avoid splitting after a heading or a colon, or inside a wrapped sentence.
		if strings.HasPrefix(line, "#") || end == ':' || unicode.IsLetter(end) && unicode.IsLower(next) {
			return betweenWords
		}
		return betweenLines
	case strings.ContainsRune(".!?。！？", end) && !unicode.IsLower(next) && len(line) > len("10."):
		return betweenSentences
	}
	return betweenWords
}

// findGraphemeStart returns the start of the grapheme that contains offset.
func findGraphemeStart(text string, offset int) int {
	start := 0
	for g := graphemes.FromString(text[:min(len(text), offset+utf8.UTFMax)]); g.Next() && g.End() <= offset; {
		start = g.End()
	}
	if start == 0 {
		return offset
	}
	return start
}
