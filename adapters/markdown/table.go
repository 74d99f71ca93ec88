package markdown

import (
	"bytes"
	"slices"

	"github.com/clipperhouse/displaywidth"
)

// cell is marked text.
type cell = []byte

// findTable returns the index range of the first table in lines, or an empty range at the end.
func findTable(lines [][]byte) (start, end int) {
	for i := 1; i < len(lines); i++ {
		if !isDivider(lines[i]) || !bytes.Contains(lines[i-1], pipe) {
			continue
		}
		for end = i + 1; end < len(lines) && bytes.Contains(lines[end], pipe); {
			end++
		}
		return i - 1, end
	}
	return len(lines), len(lines)
}

var pipe = []byte("|")

func isDivider(line []byte) bool {
	return len(bytes.TrimLeft(line, "|:- \t")) == 0 && bytes.Contains(line, pipe) && bytes.IndexByte(line, '-') >= 0
}

func readTable(lines [][]byte, inline *inlineScanner) [][]cell {
	rows := make([][]cell, 0, len(lines)-1)
	for n, line := range lines {
		if n == 1 {
			continue
		}
		line = bytes.TrimPrefix(line, pipe)
		row := make([]cell, 0, bytes.Count(line, pipe)+1)
		for len(line) > 0 || len(row) == 0 {
			end := 0
			for ; end < len(line) && line[end] != '|'; end++ {
				if line[end] == '\\' && end+1 < len(line) {
					end++
				}
			}
			text := bytes.ReplaceAll(bytes.TrimSpace(line[:end]), []byte(`\|`), pipe) // a pipe is escaped even inside code
			row = append(row, inline.scanInline(text))
			line = line[min(end+1, len(line)):]
		}
		rows = append(rows, row)
	}
	return rows
}

func countColumns(rows [][]cell) (n int) {
	for _, row := range rows {
		n = max(n, len(row))
	}
	return n
}

// alignTable formats rows for a fixed-width font, with a rule under the header. It returns nil if the result is wider than width
// columns.
func alignTable(rows [][]cell, width int, renderCell func(dst, text []byte) []byte) [][]byte {
	const gutter = 2
	measure := displaywidth.Options{ControlSequences: true}
	widths := make([]int, countColumns(rows))
	total := gutter * (len(widths) - 1)
	var text []byte
	for _, row := range rows {
		for i, c := range row {
			text = renderCell(text[:0], c)
			growth := max(measure.Bytes(text)-widths[i], 0)
			widths[i] += growth
			if total += growth; total > width {
				return nil
			}
		}
	}
	lines := make([][]byte, len(rows))
	for n, row := range rows {
		var line []byte
		for i, c := range row {
			start := len(line)
			line = renderCell(line, c)
			line = append(line, bytes.Repeat([]byte(" "), max(widths[i]-measure.Bytes(line[start:]), 0)+gutter)...)
		}
		lines[n] = bytes.TrimRight(line, " ")
	}
	return slices.Insert(lines, 1, bytes.Repeat([]byte("-"), total))
}

// maxLabelBytes limits the header that appendTableAsLists repeats for every row.
const maxLabelBytes = 300

// appendTableAsLists appends table b as one list per row, labeling each value with its column name. That form is readable at any
// width and in any script.
func appendTableAsLists(out []*block, b *block) []*block {
	header, body := b.rows[0], b.rows[1:]
	ragged := slices.ContainsFunc(body, func(row []cell) bool { return len(row) != len(header) })
	if ragged || len(header) < 3 || len(body) == 0 || len(bytes.Join(header, nil)) > maxLabelBytes {
		convertTableToLines(b)
		return append(out, b)
	}
	var text []byte
	openedCount, blankLineBefore := b.openedCount, b.blankLineBefore
	for _, row := range body {
		text = appendLabeledValue(text[:0], header[0], row[0])
		text = append(text[:0], wrapInBold(text)...)
		for i := 1; i < len(row); i++ {
			if len(text) > 0 {
				text = append(text, '\n')
			}
			text = appendLabeledValue(append(text, "• "...), header[i], row[i])
		}
		out = append(out, &block{containers: b.containers, openedCount: openedCount, blankLineBefore: blankLineBefore, text: bytes.Clone(text)})
		openedCount, blankLineBefore = 0, true
	}
	return out
}

func appendLabeledValue(dst []byte, label, value cell) []byte {
	dst = append(dst, label...)
	if len(label) > 0 && len(value) > 0 {
		dst = append(dst, ": "...)
	}
	return append(dst, value...)
}

// convertTableToLines converts table b to a paragraph with one line per row and a bold header.
func convertTableToLines(b *block) {
	lines := make([][]byte, len(b.rows))
	for i, row := range b.rows {
		lines[i] = bytes.TrimSpace(bytes.Join(row, []byte(" | ")))
	}
	lines[0] = wrapInBold(lines[0])
	b.kind, b.text = kindParagraph, bytes.Join(slices.DeleteFunc(lines, func(l []byte) bool { return len(l) == 0 }), []byte("\n"))
}
