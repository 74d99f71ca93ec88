package document

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Symbol fonts map bullets to the Private Use Area. A hyphen is excluded because it often fills an empty table cell.
var (
	bulletPattern  = regexp.MustCompile(`^[•◦▪▫■●○‣⁃\x{e000}-\x{f8ff}]$`)
	ordinalPattern = regexp.MustCompile(`^(\d{1,3}|[a-z])[.)]$`)
)

func isListMarker(text string) bool {
	return bulletPattern.MatchString(text) || ordinalPattern.MatchString(text)
}

// cutListMarker returns the Markdown list marker that text starts with, or "", and the remaining text.
func cutListMarker(text string) (marker, rest string) {
	switch first, rest, found := strings.Cut(text, " "); {
	case found && bulletPattern.MatchString(first):
		return "-", rest
	case found && ordinalPattern.MatchString(first):
		return first, rest
	}
	return "", text
}

// fontSizes holds a document's most frequent font size and, in descending order, the sizes of its headings.
type fontSizes struct {
	body     float64
	headings []float64
}

func measureFontSizes(pages [][]span) fontSizes {
	charCounts := map[float64]int{}
	for _, spans := range pages {
		for _, s := range spans {
			charCounts[s.fontSize] += utf8.RuneCountInString(s.text)
		}
	}
	var result fontSizes
	sizes := slices.Sorted(maps.Keys(charCounts))
	for _, size := range sizes {
		if charCounts[size] >= charCounts[result.body] {
			result.body = size
		}
	}
	for _, size := range slices.Backward(sizes) {
		if size > 1.12*result.body {
			result.headings = append(result.headings, size)
		}
	}
	return result
}

// getHeadingLevel returns 0 if b is not a heading.
func (f fontSizes) getHeadingLevel(b block) int {
	first, text := b.lines[0], b.joinLines()
	if len(b.lines) > 3 || len(text) > 250 || !strings.ContainsFunc(text, unicode.IsLetter) || strings.HasPrefix(text, "•") {
		return 0
	}
	if i := slices.Index(f.headings, first.fontSize); i >= 0 {
		return i + 1
	}
	if len(b.lines) == 1 && first.isBold && first.fontSize >= f.body && !strings.HasSuffix(text, ".") {
		return len(f.headings) + 1
	}
	return 0
}

// block is a vertical sequence of spans: a paragraph, a heading, a list item or a table cell.
type block struct {
	box
	lines []span
}

// joinLines preserves the line breaks of b, because a PDF does not distinguish soft from hard line breaks.
func (b block) joinLines() string {
	texts := make([]string, len(b.lines))
	for i, line := range b.lines {
		texts[i] = line.text
	}
	return strings.Join(texts, "\n")
}

// isContinuedBy reports whether spans[0] is the next line of b. The later spans are lookahead.
func (b block) isContinuedBy(spans []span) bool {
	last, next := b.lines[len(b.lines)-1], spans[0]
	if marker, _ := cutListMarker(next.text); marker != "" {
		return false
	}
	if len(spans) > 1 && spans[1].isOnSameLine(next.box) && spans[1].left > next.right && spans[1].left < b.right {
		return false // next is the first cell of a table below b.
	}
	isAligned := math.Abs(next.left-last.left) < 3*last.fontSize || math.Abs(next.right-last.right) < 1 ||
		math.Abs(next.left+next.right-last.left-last.right) < 2
	return isAligned && next.getOverlapX(last.box) > 0 && next.top > last.top && next.top-last.bottom < 0.7*last.fontSize &&
		math.Abs(next.fontSize-last.fontSize) < 0.11*last.fontSize && next.isBold == last.isBold
}

// groupRows groups spans into blocks, and horizontally adjacent blocks into rows.
func groupRows(spans []span) [][]block {
	var blocks []block
	for i, s := range spans {
		if last := len(blocks) - 1; last >= 0 && blocks[last].isContinuedBy(spans[i:]) {
			blocks[last] = block{blocks[last].union(s.box), append(blocks[last].lines, s)}
		} else {
			blocks = append(blocks, block{s.box, []span{s}})
		}
	}
	var rows [][]block
	for i, b := range blocks {
		if i > 0 && b.left > blocks[i-1].right && b.isOnSameLine(blocks[i-1].box) {
			rows[len(rows)-1] = append(rows[len(rows)-1], b)
		} else {
			rows = append(rows, []block{b})
		}
	}
	return rows
}

// countTableRows returns the number of leading rows that have multiple cells and a small vertical gap.
func countTableRows(rows [][]block) int {
	bottom := 0.0
	for i, row := range rows {
		bounds := row[0].box
		for _, cell := range row {
			bounds = bounds.union(cell.box)
		}
		if len(row) < 2 || i > 0 && math.Abs(bounds.top-bottom) > 4*row[0].lines[0].fontSize {
			return i
		}
		bottom = bounds.bottom
	}
	return len(rows)
}

// alignCells assigns each cell of rows to the column that it overlaps most, so that empty cells retain their column index.
func alignCells(rows [][]block) [][]string {
	var columns []box
	for _, cell := range slices.MaxFunc(rows, func(a, b []block) int { return len(a) - len(b) }) {
		columns = append(columns, cell.box)
	}
	for _, row := range rows {
		if len(row) == len(columns) {
			for i, cell := range row {
				columns[i] = columns[i].union(cell.box)
			}
		}
	}
	table := make([][]string, len(rows))
	for i, row := range rows {
		table[i] = make([]string, len(columns))
		firstFree := 0
		for j, cell := range row {
			best := firstFree
			for k := firstFree; k <= len(columns)-len(row)+j; k++ {
				if cell.getOverlapX(columns[k]) > cell.getOverlapX(columns[best]) {
					best = k
				}
			}
			table[i][best], firstFree = cell.joinLines(), best+1
		}
	}
	return table
}

func writePDFPage(writer *markdownWriter, spans []span, sizes fontSizes) {
	var listIndents []float64 // The left edge of each open list level.
	for rows := groupRows(spans); len(rows) > 0; {
		if count := countTableRows(rows); count >= 2 {
			writer.writeTable(alignCells(rows[:count]))
			rows, listIndents = rows[count:], nil
			continue
		}
		for _, b := range joinSingleLineRow(rows[0]) {
			text := b.joinLines()
			marker, rest := cutListMarker(text)
			switch level := sizes.getHeadingLevel(b); {
			case level > 0:
				writer.writeHeading(level, text)
				listIndents = nil
			case marker != "":
				em := b.lines[0].fontSize
				// An item far to the right of an open level is in the next column.
				listIndents = slices.DeleteFunc(listIndents, func(left float64) bool { return left > b.left-em || left < b.left-12*em })
				writer.writeListItem(len(listIndents), marker, rest)
				listIndents = append(listIndents, b.left)
			default:
				writer.writeParagraph(text)
				listIndents = nil
			}
		}
		rows = rows[1:]
	}
}

// joinSingleLineRow merges a row of one-line blocks, such as a section number and its title, into one block.
func joinSingleLineRow(row []block) []block {
	if slices.ContainsFunc(row, func(b block) bool { return len(b.lines) > 1 }) {
		return row
	}
	line := row[0].lines[0]
	for _, b := range row[1:] {
		line.text += " " + b.lines[0].text
	}
	return []block{{row[0].box, []span{line}}}
}
