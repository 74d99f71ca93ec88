package terminal

import (
	"hash/crc32"
	"regexp"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"roundtable/adapters/markdown"
)

// displayWidth measures text in terminal columns, ignoring escape sequences.
var displayWidth = displaywidth.Options{ControlSequences: true}

const (
	styleBold = "1"
	styleDim  = "2"
)

var nameStyles = []string{"1;32", "1;33", "1;34", "1;35", "1;36"}

// selectNameStyle returns a color derived from the hash of name.
func selectNameStyle(name string) string {
	return nameStyles[crc32.ChecksumIEEE([]byte(name))%uint32(len(nameStyles))]
}

func (t *Terminal) applyStyle(style, text string) string {
	if !t.useColor {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// sanitizeLine removes control characters and line breaks from untrusted text.
func sanitizeLine(text string) string {
	return strings.Join(strings.Fields(markdown.StripControlChars(text)), " ")
}

// linePrefixPattern matches the prefix of a quote or list item.
var linePrefixPattern = regexp.MustCompile(`^( |│|• |\d+\. )*`)

// wrapText wraps text at word boundaries, indenting continuation rows under the line's prefix. Code and words longer than width
// are not wrapped, so that they can be copied intact.
func wrapText(text string, width int) string {
	var rows []string
	for line := range strings.SplitSeq(text, "\n") {
		prefix := linePrefixPattern.FindString(line)
		availableWidth := width - displayWidth.String(prefix)
		if strings.HasSuffix(prefix, "    ") || availableWidth < width/2 {
			rows = append(rows, line)
			continue
		}
		continuationPrefix := strings.Map(func(r rune) rune {
			if r == '│' {
				return r
			}
			return ' '
		}, prefix)
		for _, row := range wrapWords(line[len(prefix):], availableWidth) {
			rows, prefix = append(rows, prefix+row), continuationPrefix
		}
	}
	return strings.Join(rows, "\n")
}

// wrapWords returns at least one row. A row exceeds width only if it is a single word.
func wrapWords(line string, width int) (rows []string) {
	start, end, usedWidth := 0, 0, 0
	for word := range strings.SplitAfterSeq(line, " ") {
		if n := displayWidth.String(strings.TrimSuffix(word, " ")); n > 0 && usedWidth > 0 && usedWidth+n > width {
			rows = append(rows, strings.TrimRight(line[start:end], " "))
			start, usedWidth = end, 0
		}
		end += len(word)
		usedWidth += displayWidth.String(word)
	}
	return append(rows, line[start:])
}

// truncateLeft returns the longest suffix of text that fits in width columns.
func truncateLeft(text string, width int) string {
	excess := displayWidth.String(text) - width
	g := displayWidth.StringGraphemes(text)
	for excess > 0 && g.Next() {
		excess -= g.Width()
		text = text[len(g.Value()):]
	}
	return text
}
