// Package markdown renders the Markdown of replies and cards for each output platform, and splits it into individually valid
// messages.
//
// Rendering has four linear-time stages: goldmark parses the blocks (parse.go), inlineScanner parses the inline markup
// (inline.go), a style rewrites what its platform does not support (slack.go, discord.go, screen.go), and a packer fills
// messages (pack.go).
package markdown

import (
	"math"
	"slices"
	"strings"
)

// minMessageCapacity is the lower bound of a message's capacity, regardless of reserve.
const minMessageCapacity = 400

// RenderSlack returns one markdown block text per message, each leaving reserve bytes and five blocks free. Slack unfurls links
// unless the post disables that.
func RenderSlack(source string, reserve int) []string {
	return slackStyle.splitMessages(source, max(slackMaxBytes-reserve, minMessageCapacity))
}

// DisableSlackLinks rewrites text, a result of RenderSlack, rendering as code each link that does not start with allowedPrefix.
func DisableSlackLinks(text, allowedPrefix string) string {
	if strings.Count(text, "](http") == strings.Count(text, "]("+allowedPrefix) {
		return text
	}
	unlinked := slackStyle
	unlinked.adaptBlock = func(out []*block, b *block, capacity int) []*block {
		convertOtherLinksToCode(b.text, allowedPrefix)
		for _, c := range slices.Concat(b.rows...) {
			convertOtherLinksToCode(c, allowedPrefix)
		}
		return adaptToSlack(out, b, capacity)
	}
	return unlinked.renderUnsplit(text)
}

// RenderDiscord returns one text per message, each leaving reserve UTF-16 units free.
func RenderDiscord(source string, reserve int) []string {
	return discordStyle.splitMessages(source, max(discordMaxUTF16Units-reserve, minMessageCapacity))
}

// RenderDiscordEmbeds is RenderDiscord for the descriptions of embeds, which are longer than a message's content.
func RenderDiscordEmbeds(source string, reserve int) []string {
	return discordStyle.splitMessages(source, max(discordMaxEmbedUTF16Units-reserve, minMessageCapacity))
}

// RenderPlain returns source without markup. Mentions are disabled, but no platform escaping is applied.
func RenderPlain(source string) string {
	return plainStyle.renderUnsplit(source)
}

// RenderTerminal formats source for a terminal. The only control characters in the result are newlines, tabs and, if useColor is
// set, styling that is reset at the end of each line.
func RenderTerminal(source string, useColor bool) string {
	if useColor {
		return colorStyle.renderUnsplit(source)
	}
	return monochromeStyle.renderUnsplit(source)
}

// style holds the rendering rules of one output platform.
type style struct {
	// adaptBlock appends to out the blocks that represent b in messages of the given capacity.
	adaptBlock func(out []*block, b *block, capacity int) []*block
	// appendTextLine appends one line of marked text, and appendCodeLine one line of a code block.
	appendTextLine, appendCodeLine func(dst, line []byte) []byte
	// utf16 measures sizes in UTF-16 units instead of bytes.
	utf16 bool
	// maxBlocks, if non-zero, limits the blocks that one message expands to.
	maxBlocks int

	bulletPrefix, quotePrefix string
	// lineEnd precedes each newline inside a paragraph.
	lineEnd string
	// flattenNesting disables nested quotes and the indentation of code under list items.
	flattenNesting bool
}

func (s *style) buildBlocks(source string, capacity int) []*block {
	var blocks []*block
	parseBlocks([]byte(StripControlChars(source)), func(b *block) { blocks = s.adaptBlock(blocks, b, capacity) })
	return blocks
}

// splitMessages keeps blocks intact as far as possible while using at most 25% more messages than the minimum.
func (s *style) splitMessages(source string, capacity int) []string {
	blocks := s.buildBlocks(source, capacity)
	var best []string
	for _, maxUnusedSpace := range []int{capacity, capacity / 8, 0} {
		p := packer{style: s, capacity: capacity, maxUnusedSpace: maxUnusedSpace}
		if parts := p.packBlocks(blocks); best == nil || len(parts) < len(best) {
			best = parts
		}
		if len(best) <= p.computeMinMessages()*5/4 {
			break
		}
	}
	return best
}

func (s *style) renderUnsplit(source string) string {
	return strings.Join(s.splitMessages(source, math.MaxInt32), "\n")
}

// utf16Units maps the high four bits of a UTF-8 byte to the number of UTF-16 units that it starts.
var utf16Units = [16]uint8{1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 2}

func (s *style) measureSize(text []byte) (n int) {
	if !s.utf16 {
		return len(text)
	}
	for _, c := range text {
		n += int(utf16Units[c>>4])
	}
	return n
}

// findPrefixLength returns the byte length of the longest prefix of text that measures at most size.
func (s *style) findPrefixLength(text []byte, size int) int {
	if !s.utf16 || len(text) <= size {
		return min(len(text), size)
	}
	for i, c := range text {
		if size -= int(utf16Units[c>>4]); size < 0 {
			return i
		}
	}
	return len(text)
}

// exceedsSize reports whether text measures more than size, scanning only as much as necessary.
func (s *style) exceedsSize(text []byte, size int) bool {
	return s.findPrefixLength(text, size) < len(text)
}
