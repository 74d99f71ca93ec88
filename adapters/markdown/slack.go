package markdown

import (
	"bytes"
	"strings"
)

// Slack's per-message limits. It is unknown whether sizes count characters or bytes, so bytes are assumed.
const (
	slackMaxBytes      = 12000
	slackMaxBlocks     = 50 - 5
	slackMaxTableBytes = 10000
	slackMaxTableRows  = 100
	slackMaxColumns    = 20
)

var slackDialect = dialect{useHTMLEntities: true, strictEmphasis: true}

var slackStyle = style{
	adaptBlock: adaptToSlack, appendTextLine: slackDialect.appendLine, appendCodeLine: appendCodeLine,
	maxBlocks:    slackMaxBlocks,
	bulletPrefix: "- ", quotePrefix: "> ", lineEnd: "  ",
}

func adaptToSlack(out []*block, b *block, capacity int) []*block {
	switch b.kind {
	case kindHeading:
		b.linePrefix = strings.Repeat("#", b.level) + " "
	case kindCode:
		addCodeFence(b)
	case kindTable:
		if !renderSlackTable(b, min(capacity, slackMaxTableBytes)/4) {
			return appendTableAsLists(out, b)
		}
	case kindRule:
		if b.text = []byte("---"); len(b.containers) > 0 {
			convertRuleToText(b)
		}
	case kindParagraph:
	}
	return append(out, b)
}

// renderSlackTable renders b as a Markdown table. It returns false if b has too many columns or a row longer than maxLength.
func renderSlackTable(b *block, maxLength int) bool {
	width := countColumns(b.rows)
	if width > slackMaxColumns {
		return false
	}
	lines := make([][]byte, len(b.rows))
	var text []byte
	for n, row := range b.rows {
		line := []byte("|")
		for i := range width {
			if text = text[:0]; i < len(row) {
				text = escapeMentions(slackDialect.appendSpans(text, row[i], 0), 0)
			}
			line = append(line, ' ')
			for j, c := range text {
				if c == '|' && byteAt(text, j-1) != '\\' {
					line = append(line, '\\')
				}
				line = append(line, c)
			}
			line = append(line, " |"...)
		}
		if lines[n] = line; len(line) > maxLength {
			return false
		}
	}
	divider := "|" + strings.Repeat("---|", width)
	if b.header, b.text = string(lines[0]), []byte(divider); len(lines) > 1 {
		b.header, b.text = b.header+"\n"+divider, bytes.Join(lines[1:], []byte("\n"))
	}
	return true
}
