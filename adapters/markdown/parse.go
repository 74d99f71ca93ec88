package markdown

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

type blockKind uint8

const (
	kindParagraph blockKind = iota
	kindHeading
	kindCode
	kindTable
	kindRule
)

// block is a leaf node of the document.
type block struct {
	kind blockKind
	// blankLineBefore is set if a blank line precedes the block, and continuesContainer if it is in the same list or quote as the
	// previous block.
	blankLineBefore, continuesContainer bool
	// containers encloses the block, outermost first. The last openedCount elements start at this block.
	containers  []*container
	openedCount int
	// text is marked text for paragraphs and headings, and literal text otherwise.
	text  []byte
	level int      // of a heading
	lang  string   // of code
	rows  [][]cell // of a table, header first

	// Set by a style. linePrefix starts every line; header and footer enclose the block's lines in every message that contains any.
	linePrefix, header, footer string
}

// container is a quote or a list item.
type container struct {
	isQuote bool
	number  string // such as "2. ", in an ordered list
	// messageNumber is the 1-based number of the message in which the container starts.
	messageNumber int
}

// maxDepth limits nesting, for which goldmark takes quadratic time. Deeper markers remain literal text.
const maxDepth = 6

// blockParser has no parsers for HTML or link definitions, so both remain visible as text.
var blockParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewSetextHeadingParser(), 100),
	util.Prioritized(parser.NewThematicBreakParser(), 200),
	util.Prioritized(depthLimitedParser{parser.NewListParser()}, 300),
	util.Prioritized(parser.NewListItemParser(), 400),
	util.Prioritized(parser.NewCodeBlockParser(), 500),
	util.Prioritized(parser.NewATXHeadingParser(), 600),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
	util.Prioritized(depthLimitedParser{parser.NewBlockquoteParser()}, 800),
	util.Prioritized(parser.NewParagraphParser(), 1000),
))

// depthLimitedParser opens no container deeper than maxDepth.
type depthLimitedParser struct{ parser.BlockParser }

func (p depthLimitedParser) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindBlockquote || n.Kind() == ast.KindListItem {
			depth++
		}
	}
	if depth >= maxDepth {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, r, pc)
}

// parseBlocks calls emit for each block of source in order. source must be a result of StripControlChars.
func parseBlocks(source []byte, emit func(*block)) {
	w := walker{source: source, emit: emit}
	doc := blockParser.Parse(text.NewReader(source))
	for n := doc.FirstChild(); n != nil; n = n.NextSibling() {
		w.next.continuesContainer = false
		w.walk(n)
	}
}

type walker struct {
	source []byte
	emit   func(*block)
	next   block // container state for the next block
	inline inlineScanner
}

func (w *walker) walk(node ast.Node) {
	switch n := node.(type) {
	case *ast.Blockquote:
		w.walkContainer(n, &container{isQuote: true})
	case *ast.List:
		w.walkList(n)
	case *ast.Heading:
		w.addBlock(&block{kind: kindHeading, level: n.Level, text: w.inline.scanInline(bytes.Join(w.getTrimmedLines(n), []byte(" ")))})
	case *ast.ThematicBreak:
		w.addBlock(&block{kind: kindRule})
	case *ast.FencedCodeBlock:
		var info []byte
		if n.Info != nil {
			info = n.Info.Segment.Value(w.source)
		}
		w.addCodeBlock(info, n.Lines().Value(w.source))
	case *ast.CodeBlock:
		w.addCodeBlock(nil, n.Lines().Value(w.source))
	default:
		w.addParagraph(w.getTrimmedLines(n))
	}
}

func (w *walker) walkList(list *ast.List) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		c := &container{}
		if list.IsOrdered() {
			// Keep the source numbers, because users refer to items by them.
			written := w.source[min(max(item.Pos(), 0), len(w.source)):]
			if n, err := strconv.Atoi(string(written[:countLeadingDigits(written)])); err == nil {
				number = n
			}
			c.number = strconv.Itoa(number) + ". "
			number++
		}
		if w.next.openedCount == 0 {
			w.next.blankLineBefore = item.HasBlankPreviousLines() || item == list.FirstChild() && list.IsOrdered() && list.Start != 1
		}
		w.walkContainer(item, c)
	}
}

func countLeadingDigits(text []byte) (n int) {
	for isDigit(byteAt(text, n)) {
		n++
	}
	return n
}

func (w *walker) walkContainer(n ast.Node, c *container) {
	outer := w.next.containers
	w.next.containers = append(slices.Clip(w.next.containers), c)
	w.next.openedCount++
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		w.walk(child)
	}
	if w.next.openedCount > 0 && c.number != "" {
		w.addBlock(&block{text: []byte(zeroWidthSpace)}) // a bare "42." is text, not an empty list item
	}
	w.next.openedCount = max(w.next.openedCount-1, 0)
	w.next.containers = outer
	w.next.blankLineBefore = true
}

// addBlock assigns b to the current containers and emits it, unless it is blank.
func (w *walker) addBlock(b *block) {
	if b.kind != kindRule && b.kind != kindTable && len(bytes.TrimSpace(b.text)) == 0 {
		return
	}
	b.containers, b.openedCount, b.blankLineBefore = w.next.containers, w.next.openedCount, w.next.blankLineBefore
	b.continuesContainer = w.next.continuesContainer && b.kind == kindParagraph
	w.next.openedCount, w.next.blankLineBefore, w.next.continuesContainer = 0, true, b.kind == kindParagraph && len(b.containers) > 0
	w.emit(b)
}

func (w *walker) getTrimmedLines(n ast.Node) (lines [][]byte) {
	for i := range n.Lines().Len() {
		line := n.Lines().At(i)
		lines = append(lines, bytes.TrimSpace(w.source[line.Start:line.Stop]))
	}
	return lines
}

var languagePattern = regexp.MustCompile(`^[\w+#.-]{0,30}$`)

// addCodeBlock adds body as a code block. If info is more than a language name, it becomes the first line.
func (w *walker) addCodeBlock(info, body []byte) {
	b := &block{kind: kindCode, text: bytes.TrimRight(body, " \t\n")}
	if lang, _, more := bytes.Cut(info, []byte(" ")); len(b.text) > 0 && languagePattern.Match(lang) {
		b.lang = string(lang)
		if !more {
			info = nil
		}
	}
	if len(info) > 0 {
		b.text = bytes.TrimRight(bytes.Join([][]byte{info, b.text}, []byte("\n")), "\n")
	}
	w.addBlock(b)
}

// addParagraph detects tables itself, because goldmark drops the cells beyond the header's column count.
func (w *walker) addParagraph(lines [][]byte) {
	for len(lines) > 0 {
		start, end := findTable(lines)
		if start > 0 {
			text := bytes.Join(lines[:start], []byte("\n"))
			w.addBlock(&block{text: w.inline.scanInline(w.replaceTaskCheckbox(text))})
		}
		if start < end {
			w.addBlock(&block{kind: kindTable, rows: readTable(lines[start:end], &w.inline)})
		}
		lines = lines[end:]
	}
}

// replaceTaskCheckbox replaces a leading "[ ]" or "[x]" in a list item with a checkbox character.
func (w *walker) replaceTaskCheckbox(text []byte) []byte {
	if w.next.openedCount == 0 || w.next.containers[len(w.next.containers)-1].isQuote || len(text) < 4 {
		return text
	}
	switch string(text[:4]) {
	case "[ ] ":
		return append([]byte("☐"), text[3:]...)
	case "[x] ", "[X] ":
		return append([]byte("☑"), text[3:]...)
	}
	return text
}
