package document

import (
	"fmt"
	"regexp"
	"strings"
)

// markdownWriter builds Markdown and its outline. Inline text is not escaped, so that a quotation matches the source.
type markdownWriter struct {
	text      strings.Builder
	lineCount int
	inList    bool
	outline   Outline
}

// structurePattern matches the start of a line that would be read as a heading, a code fence or a page marker.
var structurePattern = regexp.MustCompile("(?m)^(#+ |```|~~~|\\[Page )")

func (w *markdownWriter) isOverLimit() bool { return w.text.Len() > maxTextBytes }

// writeBlock appends block and returns its first line number.
func (w *markdownWriter) writeBlock(block string, isListItem bool) int {
	if w.isOverLimit() {
		return w.lineCount
	}
	if w.lineCount > 0 && (!isListItem || !w.inList) {
		w.text.WriteByte('\n')
		w.lineCount++
	}
	firstLine := w.lineCount + 1
	w.text.WriteString(block + "\n")
	w.lineCount += strings.Count(block, "\n") + 1
	w.inList = isListItem
	return firstLine
}

func (w *markdownWriter) writePageMarker(number int) {
	line := w.writeBlock(fmt.Sprintf("[Page %d]", number), false)
	w.outline.Pages = append(w.outline.Pages, Page{Number: number, Line: line})
}

func (w *markdownWriter) writeHeading(level int, title string) {
	level, title = min(level, 6), collapseSpaces(title)
	line := w.writeBlock(strings.Repeat("#", level)+" "+title, false)
	w.outline.Sections = append(w.outline.Sections, Section{Title: title, Level: level, Line: line})
}

func (w *markdownWriter) writeParagraph(text string) {
	w.writeBlock(structurePattern.ReplaceAllString(text, `\$1`), false)
}

func (w *markdownWriter) writeListItem(depth int, marker, text string) {
	indent := strings.Repeat("    ", depth)
	w.writeBlock(indent+marker+" "+strings.ReplaceAll(text, "\n", "\n  "+indent), true)
}

// writeTable writes rows with the first as the header, which is padded to the widest row.
func (w *markdownWriter) writeTable(rows [][]string) {
	columnCount := 0
	for _, row := range rows {
		columnCount = max(columnCount, len(row))
	}
	if columnCount == 0 {
		return
	}
	var table strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			table.WriteString("| " + strings.ReplaceAll(collapseSpaces(cell), "|", `\|`) + " ")
		}
		if i == 0 {
			table.WriteString(strings.Repeat("|  ", columnCount-len(row)) + "|\n" + strings.Repeat("| --- ", columnCount))
		}
		table.WriteString("|\n")
	}
	w.writeBlock(strings.TrimSuffix(table.String(), "\n"), false)
}

func (w *markdownWriter) buildDocument(format Format) (*Document, error) {
	if w.isOverLimit() {
		return nil, newSizeError("the text", maxTextBytes)
	}
	return &Document{Format: format, Text: w.text.String(), Outline: w.outline}, nil
}

func collapseSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }
