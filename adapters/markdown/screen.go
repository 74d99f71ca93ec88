package markdown

import (
	"bytes"
	"strings"
)

// palette maps each mark to its output text, for targets that do not parse Markdown.
type palette [urlOff + 1]string

var (
	plainPalette = palette{}
	asciiPalette = palette{codeOn: "`", codeOff: "`", strikeOn: "~~", strikeOff: "~~"}
	ansiPalette  = palette{
		boldOn: "\x1b[1m", boldOff: "\x1b[22m", italicOn: "\x1b[3m", italicOff: "\x1b[23m",
		strikeOn: "\x1b[9m", strikeOff: "\x1b[29m", codeOn: "\x1b[36m", codeOff: "\x1b[39m",
		urlOn: "\x1b[4m", urlOff: "\x1b[24m",
	}
)

func (p *palette) appendLine(dst, line []byte) []byte {
	labeled := false
	for i := 0; ; i++ {
		next := markBytes.findNext(line, i)
		dst = append(dst, line[i:next]...)
		if i = next; i == len(line) {
			return dst
		}
		dst = append(dst, p[line[i]]...)
		switch {
		case line[i] == labelOff:
			dst, labeled = append(dst, " ("...), true
		case line[i] == urlOff && labeled:
			dst, labeled = append(dst, ')'), false
		}
	}
}

var plainStyle = style{
	adaptBlock: adaptToPlain, appendTextLine: appendPlainLine, appendCodeLine: appendPlainLine,
	bulletPrefix: "• ",
}

func appendPlainLine(dst, line []byte) []byte {
	return escapeMentions(plainPalette.appendLine(dst, line), len(dst))
}

func adaptToPlain(out []*block, b *block, _ int) []*block {
	switch b.kind {
	case kindTable:
		convertTableToLines(b)
	case kindRule:
		convertRuleToText(b)
	case kindParagraph, kindHeading, kindCode:
	}
	return append(out, b)
}

var (
	monochromeStyle = newTerminalStyle(&asciiPalette)
	colorStyle      = newTerminalStyle(&ansiPalette)
)

// terminalMaxTableWidth is the maximum width of an aligned table.
const terminalMaxTableWidth = 80

func newTerminalStyle(p *palette) style {
	adaptBlock := func(out []*block, b *block, _ int) []*block {
		switch b.kind {
		case kindHeading:
			if b.text = wrapInBold(b.text); p[boldOn] == "" {
				b.linePrefix = strings.Repeat("#", b.level) + " "
			}
		case kindCode:
			b.linePrefix = "    "
		case kindTable:
			for i, c := range b.rows[0] {
				b.rows[0][i] = wrapInBold(c)
			}
			lines := alignTable(b.rows, terminalMaxTableWidth, p.appendLine)
			if lines == nil {
				return appendTableAsLists(out, b)
			}
			b.text = bytes.Join(lines, []byte("\n"))
		case kindRule:
			convertRuleToText(b)
		case kindParagraph:
		}
		return append(out, b)
	}
	return style{adaptBlock: adaptBlock, appendTextLine: p.appendLine, appendCodeLine: p.appendLine, bulletPrefix: "• ", quotePrefix: "│ "}
}
