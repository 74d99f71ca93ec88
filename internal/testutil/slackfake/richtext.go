package slackfake

import (
	"encoding/json"
	"strings"

	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// expandBlocks returns the valid blocks in raw as the API returns them, with Markdown expanded.
func expandBlocks(raw string) []object {
	var sent, expanded []object
	_ = json.Unmarshal([]byte(raw), &sent) // raw is empty for a message without blocks
	for _, b := range sent {
		if source, ok := b["text"].(string); ok && b["type"] == "markdown" {
			expanded = append(expanded, expandChildren(markdownParser.Parse(text.NewReader([]byte(source))), markdownExpander(source).expandBlock)...)
		} else {
			expanded = append(expanded, b)
		}
	}
	return expanded
}

// markdownExpander holds the source of one markdown block.
type markdownExpander []byte

func expandChildren(parent ast.Node, expand func(ast.Node) []object) []object {
	elements := []object{}
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		elements = append(elements, expand(n)...)
	}
	return elements
}

func wrapElements(kind string, elements []object) []object {
	return []object{{"type": kind, "elements": elements}}
}

func newTextElement(text string) []object { return []object{{"type": "text", "text": text}} }

func (e markdownExpander) expandBlock(n ast.Node) []object {
	switch n.(type) {
	case *ast.Heading:
		return []object{{"type": "header", "text": object{"type": "plain_text", "text": e.extractText(n)}}}
	case *ast.ThematicBreak:
		return []object{{"type": "divider"}}
	case *tables.Table:
		var rows [][]object
		for row := n.FirstChild(); row != nil; row = row.NextSibling() {
			rows = append(rows, expandChildren(row, func(cell ast.Node) []object { return wrapElements("rich_text", e.expandSection(cell)) }))
		}
		return []object{{"type": "table", "rows": rows}}
	}
	return wrapElements("rich_text", e.expandSection(n))
}

// expandSection converts n to rich text sections, flattening nested lists and quotes.
func (e markdownExpander) expandSection(n ast.Node) []object {
	switch n := n.(type) {
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		return wrapElements("rich_text_preformatted", newTextElement(string(n.Lines().Value(e))))
	case *ast.Blockquote:
		return wrapElements("rich_text_quote", expandChildren(n, e.expandInline))
	case *ast.List:
		list := object{"type": "rich_text_list", "style": "bullet", "elements": expandChildren(n, e.expandSection)}
		if n.IsOrdered() {
			list["style"], list["offset"] = "ordered", max(n.Start-1, 0)
		}
		return []object{list}
	}
	return wrapElements("rich_text_section", expandChildren(n, e.expandInline))
}

func (e markdownExpander) expandInline(n ast.Node) []object {
	switch n := n.(type) {
	case *ast.Text:
		rendered := entityDecoder.Replace(string(util.UnescapePunctuations(n.Value(e))))
		if n.SoftLineBreak() || n.HardLineBreak() {
			rendered += "\n"
		}
		return newTextElement(rendered)
	case *ast.CodeSpan:
		return []object{{"type": "text", "text": e.extractText(n), "style": object{"code": true}}}
	case *ast.Link:
		return []object{{"type": "link", "url": string(n.Destination), "text": e.extractText(n)}}
	case *ast.AutoLink:
		return []object{{"type": "link", "url": string(n.URL(e))}}
	}
	return expandChildren(n, e.expandInline)
}

func (e markdownExpander) extractText(n ast.Node) string {
	var builder strings.Builder
	for _, child := range expandChildren(n, e.expandInline) {
		rendered, _ := child["text"].(string)
		builder.WriteString(rendered)
	}
	return builder.String()
}
