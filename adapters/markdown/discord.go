package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	discordMaxUTF16Units      = 2000
	discordMaxEmbedUTF16Units = 4096
	discordMaxHeadingLevel    = 3
	// discordMaxTableWidth limits tables aligned in a code block, which wraps on narrow screens.
	discordMaxTableWidth = 56
)

var discordDialect = dialect{bracketURLs: true}

var discordStyle = style{
	adaptBlock: adaptToDiscord, appendTextLine: discordDialect.appendLine, appendCodeLine: appendCodeLine,
	utf16:        true,
	bulletPrefix: "- ", quotePrefix: "> ", flattenNesting: true,
}

func adaptToDiscord(out []*block, b *block, _ int) []*block {
	switch b.kind {
	case kindHeading:
		if b.level > discordMaxHeadingLevel || len(b.containers) > 0 {
			b.text = wrapInBold(b.text)
		} else {
			b.linePrefix = strings.Repeat("#", b.level) + " "
		}
	case kindCode:
		addCodeFence(b)
	case kindTable:
		return appendDiscordTable(out, b)
	case kindRule:
		convertRuleToText(b)
	case kindParagraph:
	}
	return append(out, b)
}

// appendDiscordTable aligns only ASCII tables, because other scripts have no fixed width in Discord's code font.
func appendDiscordTable(out []*block, b *block) []*block {
	for _, row := range b.rows {
		if slices.ContainsFunc(row, func(c cell) bool {
			return slices.ContainsFunc(c, func(c byte) bool { return c >= utf8.RuneSelf || c == urlOn || c == strikeOn })
		}) {
			return appendTableAsLists(out, b)
		}
	}
	lines := alignTable(b.rows, discordMaxTableWidth, plainPalette.appendLine)
	if len(lines) < 3 {
		return appendTableAsLists(out, b)
	}
	addCodeFence(b)
	b.header += "\n" + string(appendCodeLine(nil, lines[0])) + "\n" + string(lines[1])
	b.text = bytes.Join(lines[2:], []byte("\n"))
	return append(out, b)
}
