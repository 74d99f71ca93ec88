package slackfake

import (
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

var markdownParser = goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()

// parseMarkdown counts the blocks that Slack expands source into. Inside code, it assumes that mentions notify and that entities
// are not decoded.
func (r *blockParser) parseMarkdown(source string) {
	r.checkCondition(strings.TrimSpace(source) != "", "a markdown block is empty")
	r.markdownBytes += len(source)
	r.byteCount += len(source)

	var rendered strings.Builder
	offset, cellChars := 0, 0
	renderCode := func(s text.Segment) {
		rendered.WriteString(r.renderMarkup(source[offset:s.Start], true) + r.resolveMentions(source[s.Start:s.Stop], true))
		offset = s.Stop
	}
	document := markdownParser.Parse(text.NewReader([]byte(source)))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		if isStandaloneBlock(n) || n.Parent() == document && (n.PreviousSibling() == nil || isStandaloneBlock(n.PreviousSibling())) {
			r.blockCount++
		}
		switch n := n.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			for i := range n.Lines().Len() {
				renderCode(n.Lines().At(i))
			}
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				renderCode(n.Segment)
			}
		case *tables.Table:
			r.checkRange("table rows", n.ChildCount(), 1, 100)
			r.checkRange("table columns", len(n.Alignments), 1, 20)
		case *tables.TableCell:
			cellChars += utf8.RuneCount(n.Lines().Value([]byte(source)))
		}
		return ast.WalkContinue, nil
	})
	r.checkRange("characters in table cells", cellChars, 0, 10_000)
	r.lines = append(r.lines, rendered.String()+r.renderMarkup(source[offset:], true))
}

func isStandaloneBlock(n ast.Node) bool {
	return n.Kind() == ast.KindHeading || n.Kind() == ast.KindThematicBreak || n.Kind() == tables.KindTable
}
