package prompt

import (
	"fmt"
	"strings"

	"roundtable/rt"
)

// builder builds a prompt. Text from users and models must pass through writeQuote or CollapseWhitespace, so that it
// cannot start a line.
type builder struct{ strings.Builder }

var lineBreakQuoter = strings.NewReplacer("\r\n", "\n> ", "\n", "\n> ", "\r", "\n> ", "\v", "\n> ", "\f", "\n> ",
	"\u0085", "\n> ", "\u2028", "\n> ", "\u2029", "\n> ")

func (out *builder) writeLine(format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }

func (out *builder) writeQuote(label, text string) {
	out.writeLine("%s:\n> %s", label, lineBreakQuoter.Replace(text))
}

func (out *builder) writeHeading(title string) { out.writeLine("\n## %s", title) }

func (out *builder) writeList(title string, lines []string) {
	if len(lines) > 0 {
		out.writeHeading(title)
		for _, line := range lines {
			out.writeLine("- %s", rt.CollapseWhitespace(line))
		}
	}
}

// writeCitation writes the status of citation and its lines, so that the reader need not open the file.
func (out *builder) writeCitation(citation rt.Citation) {
	out.writeLine("  (citation %s)", rt.CollapseWhitespace(citation.FormatStatus()))
	if citation.Lines != "" {
		out.writeLine("  > %s", strings.ReplaceAll(lineBreakQuoter.Replace(citation.Lines), "\n", "\n  "))
	}
}
