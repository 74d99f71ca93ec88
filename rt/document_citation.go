package rt

import (
	"slices"
	"strings"
	"sync"
)

// MaterialDirectory is the directory in which an engine's tools find the documents.
const MaterialDirectory = "@material"

// CitedDocument verifies citations of one document.
type CitedDocument struct {
	Document
	// getIndex builds the index on the first citation.
	getIndex func() documentIndex
}

// documentIndex holds a document's lines, with page markers blank, and the result of normalizeLines for them.
type documentIndex struct {
	lines       []string
	text        string
	lineOffsets []int
}

// NewCitedDocument returns a verifier for citations of document.
func NewCitedDocument(document Document) CitedDocument {
	return CitedDocument{document, sync.OnceValue(func() (index documentIndex) {
		index.lines = slices.Collect(strings.Lines(document.Text))
		for _, entry := range document.Outline {
			if entry.Page != 0 && entry.Line <= len(index.lines) {
				index.lines[entry.Line-1] = "\n"
			}
		}
		index.text, index.lineOffsets = normalizeLines(index.lines)
		return index
	})}
}

// MatchesPath reports whether citedPath refers to d. The parser keeps only the last word of an unquoted name with spaces.
func (d CitedDocument) MatchesPath(citedPath string) bool {
	citedPath = strings.TrimPrefix(citedPath, MaterialDirectory+"/")
	return citedPath == d.CitationPath() || citedPath == d.Name || strings.HasSuffix(d.Name, " "+citedPath)
}

// VerifyCitation returns c with its result, and with the position at which its quote occurs. Prompts show no line numbers,
// so the cited number only selects among several occurrences.
func (d CitedDocument) VerifyCitation(c Citation) Citation {
	c = Citation{RawPath: c.RawPath, Path: d.Name, StartLine: c.StartLine, EndLine: c.EndLine, Quote: c.Quote, RawRange: [2]int{c.StartLine, c.EndLine}}
	hasPages := slices.ContainsFunc(d.Outline, func(e OutlineEntry) bool { return e.Page != 0 })
	if hasPages {
		c.Page = c.StartLine
	}
	parts := splitAtEllipses(normalizeQuote(c.Quote))
	switch {
	case d.Problem != "":
		c.Problem = "the document was not read"
	case d.IsImage:
		c.Problem = "an image cannot be checked"
	case len(parts) == 0 && len(d.Outline) > 0:
		c.Problem = "it quotes no text"
	case len(parts) == 0:
		c.Lines, c.Problem = c.CheckAgainst(d.Text)
	default:
		index := d.getIndex()
		startLine, endLine := index.findQuote(parts, d.findStartLine(c))
		if startLine == 0 {
			startLine, endLine = index.findQuote(parts, 1)
		}
		if startLine == 0 {
			c.Problem = "the quoted text is not in the document"
			break
		}
		c.StartLine, c.EndLine, c.Lines = startLine, endLine, buildExcerpt(index.lines[startLine-1:endLine])
		c.Page, c.Section = d.locateLine(startLine)
	}
	c.Found = c.Problem == ""
	return c
}

// findStartLine returns the first line of the page or range that c cites.
func (d CitedDocument) findStartLine(c Citation) int {
	for _, entry := range d.Outline {
		if c.Page != 0 && entry.Page == c.Page {
			return entry.Line
		}
	}
	return c.StartLine
}

// locateLine returns the page and the section that contain line, or zero values.
func (d CitedDocument) locateLine(line int) (page int, section string) {
	for _, entry := range d.Outline {
		switch {
		case entry.Line > line:
		case entry.Page != 0:
			page = entry.Page
		default:
			section = entry.Section
		}
	}
	return page, section
}

// maxQuoteCandidates bounds the search for an elided quote whose first part is very frequent.
const maxQuoteCandidates = 1000

// findQuote returns the lines of the first occurrence of parts, in order, that starts at or after fromLine. It returns zeros if
// there is none.
func (index documentIndex) findQuote(parts []string, fromLine int) (startLine, endLine int) {
	findLine := func(offset int) int { line, _ := slices.BinarySearch(index.lineOffsets, offset+1); return line }
	offset := index.lineOffsets[min(max(fromLine-1, 0), len(index.lines))]
	for range maxQuoteCandidates {
		distance := strings.Index(index.text[offset:], parts[0])
		if distance < 0 {
			break
		}
		offset += distance
		startLine, endLine = findLine(offset), findLine(offset+len(parts[0])-1)
		if indexParts(index.text[offset:index.lineOffsets[min(len(index.lines), endLine+maxElidedLines)]], parts) >= 0 {
			return startLine, endLine
		}
		offset++
	}
	return 0, 0
}
