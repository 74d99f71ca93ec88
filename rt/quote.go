package rt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"roundtable/rt/reply"
)

const (
	// maxExcerptLines and maxCitedChars limit the excerpt in a citation.
	maxExcerptLines = 5
	maxCitedChars   = 400
	// maxElidedLines is the maximum number of lines by which a quote with an ellipsis may extend past the cited range.
	maxElidedLines = 40
)

var ellipsisPattern = regexp.MustCompile(`[\[(](?:\.{3}|…)[\])]|\.{3,}|…+`)

// CheckAgainst returns an excerpt of the lines of content that c cites, and a problem that is empty if c is valid.
func (c Citation) CheckAgainst(content string) (excerpt, problem string) {
	if strings.ContainsRune(content, 0) {
		return "", "not a text file"
	}
	lines := slices.Collect(strings.Lines(content))
	endLine := c.EndLine
	if endLine == 0 {
		endLine = c.StartLine
	}
	switch {
	case c.StartLine < 1 || endLine < c.StartLine:
		return "", "no such lines"
	case endLine > len(lines):
		return "", fmt.Sprintf("the file ends at line %d", len(lines))
	}
	return buildExcerpt(lines[c.StartLine-1 : endLine]), checkQuote(lines, c.StartLine, endLine, normalizeQuote(c.Quote))
}

// checkQuote verifies that quote starts between startLine and endLine. It may extend past endLine, because a passage is often cited by
// its first line.
func checkQuote(lines []string, startLine, endLine int, quote string) (problem string) {
	if quote == "" {
		return ""
	}
	text, lineOffsets := normalizeLines(lines)
	parts := splitAtEllipses(quote)
	start := lineOffsets[startLine-1]
	for _, offset := range []int{
		strings.Index(text[start:], quote),
		indexParts(text[start:lineOffsets[min(len(lines), endLine+maxElidedLines)]], parts),
	} {
		if offset >= 0 && start+offset < lineOffsets[endLine] {
			return ""
		}
	}
	if offset := indexParts(text, parts); offset >= 0 {
		if line, _ := slices.BinarySearch(lineOffsets, offset+1); line < startLine || line > endLine {
			return fmt.Sprintf("the quoted text is at line %d instead", line)
		}
		return "the parts of the quoted text are too far apart"
	}
	return "the quoted text is not in the file"
}

// indexParts returns the index of the first of parts in text if all occur in order, or else -1.
func indexParts(text string, parts []string) int {
	firstIndex, offset := 0, 0
	for i, part := range parts {
		index := strings.Index(text[offset:], part)
		if index < 0 {
			return -1
		}
		if i == 0 {
			firstIndex = index
		}
		offset += index + len(part)
	}
	return firstIndex
}

// normalizeQuote removes whitespace and applies Unicode NFC, so that quotes match regardless of either.
func normalizeQuote(text string) string {
	return norm.NFC.String(strings.Join(strings.Fields(text), ""))
}

func buildExcerpt(lines []string) string {
	text := strings.ToValidUTF8(strings.Join(lines[:min(len(lines), maxExcerptLines)], ""), "\uFFFD")
	return reply.Truncate(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), maxCitedChars)
}

// normalizeLines joins lines after normalizeQuote. lineOffsets holds the offset of each line in text, then the total length.
func normalizeLines(lines []string) (text string, lineOffsets []int) {
	var normalized strings.Builder
	for _, line := range lines {
		lineOffsets = append(lineOffsets, normalized.Len())
		normalized.WriteString(normalizeQuote(line))
	}
	return normalized.String(), append(lineOffsets, normalized.Len())
}

// splitAtEllipses returns the parts of quote between its ellipses, which are either literal or indicate omitted text.
func splitAtEllipses(quote string) []string {
	return slices.DeleteFunc(ellipsisPattern.Split(quote, -1), func(part string) bool { return part == "" })
}
