package document

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

const (
	maxHTMLBytes = 10_000_000
	maxHTMLTags  = 200_000
	// maxHTMLCost limits the estimate of estimateHTMLCost.
	maxHTMLCost = 20_000_000
)

var (
	htmlDocumentPattern = regexp.MustCompile(`(?is)^\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype\s+html|html[\s>])`)
	htmlTagPattern      = regexp.MustCompile(`(?i)<(!--|(html|head|meta|title|style|body|div|p|h[1-6]|table|ul|ol|section|article|main|span|br)[\s/>])`)
)

// isHTML requires an HTML extension for a fragment, because Markdown and templates also contain tags.
func isHTML(name string, header []byte) bool {
	header = decodeBOM(header)
	extension := getExtension(name)
	return htmlDocumentPattern.Match(header) || (extension == ".html" || extension == ".htm") && htmlTagPattern.Match(header)
}

func convertHTML(ctx context.Context, content []byte) (*Document, error) {
	if len(content) > maxHTMLBytes {
		return nil, newSizeError("the HTML", maxHTMLBytes)
	}
	complexityError := newError(ReasonTooLarge, "the HTML has too many elements, table cells or nesting levels; print it to PDF or attach a part of it")
	if bytes.Count(content, []byte("<")) > maxHTMLTags {
		return nil, complexityError
	}
	// The charset package examines only the first 1,024 bytes and defaults to Windows-1252.
	if content = decodeBOM(content); !utf8.Valid(content) {
		encoding, _, _ := charset.DetermineEncoding(content, "")
		content, _ = encoding.NewDecoder().Bytes(content)
	}
	root, err := html.Parse(bytes.NewReader(content))
	if err != nil || estimateHTMLCost(root, 1) > maxHTMLCost {
		return nil, complexityError
	}
	normalizeHTML(root)
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithHeaderPromotion(true),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		),
	)).ConvertNode(root, converter.WithContext(ctx))
	if err != nil {
		return nil, fmt.Errorf("converting HTML: %w", err)
	}
	if len(markdown) > maxTextBytes {
		return nil, newSizeError("the text", maxTextBytes)
	}
	if len(bytes.TrimSpace(markdown)) == 0 {
		return nil, newError(ReasonNoText, "the HTML has no text; if scripts generate the page, print it to PDF")
	}
	text := string(markdown) + "\n"
	return &Document{Format: FormatHTML, Text: text, Outline: Outline{Sections: parseSections(text)}}, nil
}

// normalizeHTML removes embedded image data, and converts check boxes to text, which the converter would drop.
func normalizeHTML(root *html.Node) {
	for node := range root.Descendants() {
		for i, attribute := range node.Attr {
			if strings.HasPrefix(attribute.Val, "data:") {
				node.Attr[i].Val = "embedded"
			}
		}
		if node.Data == "input" && dom.GetAttributeOr(node, "type", "") == "checkbox" {
			node.Type, node.DataAtom, node.Data = html.TextNode, 0, "☐ "
			if slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "checked" }) {
				node.Data = "☑ "
			}
		}
	}
}

// estimateHTMLCost estimates the work of converting node. Nesting and cell spans make it quadratic in the file size.
func estimateHTMLCost(node *html.Node, depth int) float64 {
	if node.Type == html.TextNode {
		return float64(depth * (1 + strings.Count(node.Data, "\n")))
	}
	cost := float64(depth)
	if node.Data == "table" {
		const cellCost = 20
		cost += cellCost * estimateCellCount(node)
	}
	for child := range node.ChildNodes() {
		cost += estimateHTMLCost(child, depth+1)
	}
	return cost
}

func estimateCellCount(tableNode *html.Node) float64 {
	getSpan := func(cell *html.Node, name string) float64 {
		span, _ := strconv.Atoi(dom.GetAttributeOr(cell, name, "1"))
		return float64(max(span, 1))
	}
	var rowCount, width, height, spannedCount float64
	for row := range tableNode.Descendants() {
		if row.Data != "tr" {
			continue
		}
		rowWidth := 0.0
		for cell := range row.ChildNodes() {
			columnSpan, rowSpan := getSpan(cell, "colspan"), getSpan(cell, "rowspan")
			rowWidth += columnSpan
			spannedCount += columnSpan * rowSpan
			height = max(height, rowCount+rowSpan)
		}
		rowCount++
		width = max(width, rowWidth)
	}
	return max(width*height, spannedCount)
}
