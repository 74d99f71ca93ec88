package document

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// box is a rectangle in points. The y axis points down.
type box struct{ left, top, right, bottom float64 }

func (b box) union(other box) box {
	return box{min(b.left, other.left), min(b.top, other.top), max(b.right, other.right), max(b.bottom, other.bottom)}
}
func (b box) getHeight() float64 { return b.bottom - b.top }

// getOverlapX returns the width that b and other share. It is negative if there is a gap.
func (b box) getOverlapX(other box) float64 {
	return min(b.right, other.right) - max(b.left, other.left)
}

// isOnSameLine reports whether b and other overlap vertically by at least half the smaller height.
func (b box) isOnSameLine(other box) bool {
	return min(b.bottom, other.bottom)-max(b.top, other.top) >= min(b.getHeight(), other.getHeight())/2
}

// span is a run of words on one line without a wide gap: a line of a paragraph or of a table cell.
type span struct {
	box
	text     string
	fontSize float64
	isBold   bool
}

// pageReader reads the spans of one page in content stream order, which is reading order in the output of word
// processors, browsers and TeX. Calls into WebAssembly dominate the time, so it measures words, not characters.
type pageReader struct {
	instance pdfium.Pdfium
	page     requests.Page
	textPage references.FPDF_TEXTPAGE
	// quarterTurns is the counterclockwise rotation of the page's text.
	quarterTurns int
}

// PDFium replaces a hyphen at the end of a line with one of these values, and omits the line break.
const (
	hyphenInText = 0xfffe
	hyphenInChar = 0x2
)

func (r *pageReader) readSpans() ([]span, error) {
	loaded, err := r.instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: r.page})
	if err != nil {
		return nil, err
	}
	r.textPage = loaded.TextPage
	defer func() { _, _ = r.instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: r.textPage}) }()
	chars, err := r.readChars()
	if err != nil || len(chars) == 0 {
		return nil, err
	}
	words := splitWords(chars)
	if len(words) == 0 {
		return nil, nil
	}
	matrix, err := r.instance.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: r.textPage, Index: words[len(words)/2].first})
	if err != nil {
		return nil, err
	}
	r.quarterTurns = int(math.Round(math.Atan2(float64(matrix.Matrix.B), float64(matrix.Matrix.A))/(math.Pi/2))+4) % 4

	var spans []span
	for start := 0; start < len(words) && len(spans) <= maxPageSpans; {
		next, end, err := r.readSpan(words, start)
		if err != nil {
			return nil, err
		}
		spans, start = append(spans, next), end
	}
	return spans, r.markBullets(spans)
}

// readChars returns the characters of the page, indexed like PDFium's.
func (r *pageReader) readChars() ([]rune, error) {
	count, err := r.instance.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: r.textPage})
	if err != nil || count.Count <= 0 {
		return nil, err
	}
	text, err := r.instance.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: r.textPage, Count: count.Count})
	if err != nil {
		return nil, err
	}
	chars := []rune(text.Text)
	if len(chars) == count.Count {
		return chars, nil
	}
	// GetText omits control characters and combines surrogates, which shifts the indexes.
	chars = make([]rune, count.Count)
	for i := range chars {
		char, err := r.instance.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: r.textPage, Index: i})
		if err != nil {
			return nil, err
		}
		chars[i] = rune(char.Unicode)
	}
	return chars, nil
}

// word is a run of non-space characters with the indexes of its first and last.
type word struct {
	text        string
	first, last int
}

func splitWords(chars []rune) []word {
	var words []word
	var units []uint16
	first := 0
	endWord := func(last int) {
		if len(units) > 0 {
			words = append(words, word{string(utf16.Decode(units)), first, last})
		}
		units = units[:0]
	}
	for i, char := range chars {
		if len(units) == 0 {
			first = i
		}
		switch {
		case char == hyphenInText || char == hyphenInChar:
			units = append(units, '-')
			endWord(i)
		case unicode.IsSpace(char):
			endWord(i - 1)
		case utf16.IsSurrogate(char):
			units = append(units, uint16(char))
		case !unicode.IsControl(char):
			units = utf16.AppendRune(units, char)
		}
	}
	endWord(len(chars) - 1)
	return words
}

// readSpan returns the span that starts at words[start] and the index of the first word after it.
func (r *pageReader) readSpan(words []word, start int) (result span, end int, err error) {
	if result.fontSize, result.isBold, err = r.readFont(words[start].first); err != nil {
		return span{}, 0, err
	}
	var texts []string
	var previous box
	for end = start; end < len(words); end++ {
		first, err := r.readCharBox(words[end].first)
		if err != nil {
			return span{}, 0, err
		}
		last := first
		if words[end].last != words[end].first {
			if last, err = r.readCharBox(words[end].last); err != nil {
				return span{}, 0, err
			}
		}
		bounds := first.union(last)
		maxGap := 0.9 * result.fontSize
		if end == start+1 && isListMarker(texts[0]) {
			maxGap = 3 * result.fontSize
		}
		if end == start {
			result.box = bounds
		} else if !previous.isOnSameLine(bounds) || -previous.getOverlapX(bounds) > maxGap {
			break
		}
		result.box, previous, texts = result.union(bounds), bounds, append(texts, words[end].text)
	}
	result.text = strings.Join(texts, " ")
	if result.isBold {
		_, result.isBold, err = r.readFont(words[end-1].last)
	}
	return result, end, err
}

func (r *pageReader) readCharBox(index int) (box, error) {
	response, err := r.instance.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: r.textPage, Index: index})
	if err != nil {
		return box{}, err
	}
	return r.normalizeBox(response.Rect.Left, response.Rect.Top, response.Rect.Right, response.Rect.Bottom), nil
}

// normalizeBox converts PDF coordinates to a box in which the page's text runs from left to right.
func (r *pageReader) normalizeBox(left, top, right, bottom float32) box {
	b := box{float64(min(left, right)), -float64(max(top, bottom)), float64(max(left, right)), -float64(min(top, bottom))}
	for range r.quarterTurns {
		b = box{-b.bottom, b.left, -b.top, b.right}
	}
	return b
}

// readFont returns the rendered font size, rounded to half a point.
func (r *pageReader) readFont(index int) (size float64, isBold bool, err error) {
	nominal, err := r.instance.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: r.textPage, Index: index})
	if err != nil {
		return 0, false, err
	}
	matrix, err := r.instance.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: r.textPage, Index: index})
	if err != nil {
		return 0, false, err
	}
	size = math.Round(2*math.Abs(nominal.FontSize)*math.Hypot(float64(matrix.Matrix.C), float64(matrix.Matrix.D))) / 2
	// A Type 3 font may have no name.
	font, err := r.instance.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: r.textPage, Index: index})
	return size, err == nil && strings.Contains(strings.ToLower(font.FontName), "bold"), nil
}
