package web

import (
	"html/template"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"roundtable/adapters/markdown"
)

// markdownConverter has no parsers for HTML or link definitions, so both render as text.
var markdownConverter = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
	)),
	// The Content-Security-Policy forbids the style attribute that aligns cells by default.
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.Strikethrough),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(safeLinkRenderer{}, 1))),
)

var (
	branchPathPattern = regexp.MustCompile(`^/b/\w+(#[\w-]+)?$`)
	httpURLPattern    = regexp.MustCompile(`(?i)^https?://`)
	markerLinePattern = regexp.MustCompile(`^(<p>)?(POSITION|CLAIM \d+|PROPOSAL|VERDICT|CHANGED|BACKS|WITHDRAW|CONFIDENCE|WOULD CHANGE IF|QUESTION):`)
)

// renderMarkdown converts source to HTML that runs no scripts and loads no resources.
func renderMarkdown(source string) template.HTML {
	source = markdown.StripControlChars(source)
	if exceedsParseBudget(source) {
		return template.HTML(`<p class="verbatim">` + template.HTMLEscapeString(source) + "</p>")
	}
	var out strings.Builder
	_ = markdownConverter.Convert([]byte(source), &out) // writing to memory cannot fail
	return template.HTML(out.String())
}

// exceedsParseBudget reports whether goldmark could be too slow on source, as when a model repeats one delimiter. Parse time
// grows with a paragraph's delimiter count times its length, and with the line count times the maximum table width or nesting
// depth.
func exceedsParseBudget(source string) bool {
	const maxSteps, stepsPerCell = 50_000_000, 500
	var steps, delimiterCount, length, lines, maxWidth int
	for line := range strings.Lines(source) {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "- ") {
			steps, delimiterCount, length = steps+delimiterCount*length, 0, 0
		}
		for _, delimiter := range []string{"[", "]", "*", "_", "~", "<", ">", "`"} {
			delimiterCount += strings.Count(line, delimiter)
		}
		prefix := line[:len(line)-len(strings.TrimLeft(line, ">-+*.)0123456789 \t"))]
		depth := len(strings.Fields(prefix)) + strings.Count(prefix, ">")
		delimiterCount, length, lines = delimiterCount+depth, length+len(line), lines+1
		maxWidth = max(maxWidth, depth, strings.Count(line, "|"))
	}
	return steps+delimiterCount*length+lines*maxWidth*stepsPerCell > maxSteps
}

// renderReply is renderMarkdown with the marker lines, such as POSITION, highlighted.
func renderReply(source string) template.HTML {
	// Matching per line keeps the pattern anchored, so it scans little of the text.
	var out strings.Builder
	for line := range strings.Lines(string(renderMarkdown(source))) {
		out.WriteString(markerLinePattern.ReplaceAllString(line, `$1<b class="mark">$2</b>`))
	}
	return template.HTML(out.String())
}

// safeLinkRenderer renders an image as a link, and renders a link only if it is an HTTP URL or a branch path.
type safeLinkRenderer struct{}

func (safeLinkRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return writeAnchor(w, n.(*ast.Link).Destination, entering)
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		status, err := writeAnchor(w, n.(*ast.Image).Destination, entering)
		if entering {
			_, err = w.WriteString("Image: ")
		}
		return status, err
	})
	r.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		link := n.(*ast.AutoLink)
		if !entering {
			template.HTMLEscape(w, link.Label(source))
		}
		return writeAnchor(w, link.URL(source), entering)
	})
}

func writeAnchor(w util.BufWriter, destination []byte, entering bool) (_ ast.WalkStatus, err error) {
	address := string(util.EscapeHTML(util.URLEscape(destination, true)))
	switch isExternal := httpURLPattern.MatchString(address); {
	case !isExternal && !branchPathPattern.MatchString(address):
	case !entering:
		_, err = w.WriteString("</a>")
	case isExternal:
		_, err = w.WriteString(`<a href="` + address + `" target="_blank" rel="noreferrer">`)
	default:
		_, err = w.WriteString(`<a href="` + address + `">`)
	}
	return ast.WalkContinue, err
}
