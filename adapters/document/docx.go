package document

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// pageBreak is the sentinel for a page break in inline text. XML cannot contain this character.
const pageBreak = "\f"

func convertDocx(ctx context.Context, content []byte) (*Document, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, newError(ReasonCorrupt, "the Word file or ZIP archive is truncated or corrupt; download or save it again")
	}
	parts := partReader{archive: archive}
	mainName := "word/document.xml"
	for relationship := range parts.readPart(ctx, "_rels/.rels").findChildren("Relationship") {
		if strings.HasSuffix(relationship.getAttribute("Type"), "/officeDocument") {
			mainName = strings.TrimPrefix(relationship.getAttribute("Target"), "/")
		}
	}
	directory, baseName := path.Split(mainName)
	body := parts.readPart(ctx, mainName).findChild("body")
	w := docxWriter{
		styles:        parts.readPart(ctx, directory+"styles.xml").indexChildren("style", "styleId"),
		numbering:     newNumbering(parts.readPart(ctx, directory+"numbering.xml")),
		relationships: parts.readPart(ctx, directory+"_rels/"+baseName+".rels").indexChildren("Relationship", "Id"),
		notesByReference: map[string]map[string]*element{
			"footnoteReference": parts.readPart(ctx, directory+"footnotes.xml").indexChildren("footnote", "id"),
			"endnoteReference":  parts.readPart(ctx, directory+"endnotes.xml").indexChildren("endnote", "id"),
		},
	}
	if parts.err != nil {
		return nil, parts.err
	}
	if body == nil {
		return nil, newError(ReasonUnsupported, "the file is a ZIP archive, spreadsheet, presentation or OpenDocument file, not a Word file; export it as PDF, or attach the files inside it")
	}
	if w.isPaginated = hasRenderedPageBreak(body); w.isPaginated {
		w.writePageMarker(1)
	}
	w.writeBlocks(ctx, body)
	if w.expansionBytes > maxTextBytes {
		return nil, newSizeError("the text", maxTextBytes)
	}
	if !w.hasText {
		return nil, newError(ReasonNoText, "the Word file has no text; if it contains images, attach them separately")
	}
	return w.buildDocument(FormatDocx)
}

// docxWriter converts the body of a docx to Markdown, with all tracked changes applied.
type docxWriter struct {
	markdownWriter
	styles           map[string]*element
	relationships    map[string]*element
	notesByReference map[string]map[string]*element
	numbering        *numbering
	// isPaginated is true if Word recorded its automatic page breaks. Otherwise page numbers are unknown.
	isPaginated  bool
	pageHasText  bool
	hasText      bool
	pendingNotes []*element
	noteCount    int
	// expansionBytes counts link targets and cell padding, whose size the limits on the XML do not bound.
	expansionBytes int
}

func hasRenderedPageBreak(e *element) bool {
	return e.name == "lastRenderedPageBreak" || slices.ContainsFunc(e.children, hasRenderedPageBreak)
}

// isExcluded reports whether e is deleted, hidden, or a duplicate for older readers.
func isExcluded(e *element) bool {
	switch e.name {
	case "del", "moveFrom", "Fallback":
		return true
	case "r":
		return e.isEnabled("rPr", "vanish")
	case "tr":
		return e.findChild("trPr", "del") != nil
	case "tc":
		return e.findChild("tcPr", "cellDel") != nil
	}
	return false
}

// collectElements returns the outermost descendants of parent that have one of names, skipping excluded content.
func collectElements(parent *element, names ...string) []*element {
	var result []*element
	for _, child := range parent.children {
		switch {
		case isExcluded(child):
		case slices.Contains(names, child.name):
			result = append(result, child)
		default:
			result = append(result, collectElements(child, names...)...)
		}
	}
	return result
}

func (w *docxWriter) writeBlocks(ctx context.Context, body *element) {
	for _, e := range collectElements(body, "p", "tbl") {
		if ctx.Err() != nil {
			return
		}
		if e.name == "p" {
			w.writeDocxParagraph(e)
		} else {
			w.writeDocxTable(e)
		}
		// A note is written after the block that references it, so that both are in the same section.
		for len(w.pendingNotes) > 0 {
			note, number := w.pendingNotes[0], w.noteCount-len(w.pendingNotes)+1
			w.pendingNotes = w.pendingNotes[1:]
			w.writeParagraph(fmt.Sprintf("[^%d]: %s", number, collapseSpaces(w.renderInline(note))))
		}
	}
}

// startPage ignores a break on an empty page, because Word records a manual break again as a rendered one.
func (w *docxWriter) startPage() {
	switch {
	case !w.pageHasText:
	case w.isPaginated:
		w.writePageMarker(len(w.outline.Pages) + 1)
	default:
		w.writeBlock("[Page break]", false)
	}
	w.pageHasText = false
}

// findProperty returns the property at path from paragraph, its style or an ancestor of that style.
func (w *docxWriter) findProperty(paragraph *element, path ...string) *element {
	const maxStyleDepth = 10
	property, style := paragraph.findChild(path...), w.styles[paragraph.getValue("pPr", "pStyle")]
	for depth := 0; property == nil && style != nil && depth < maxStyleDepth; depth++ {
		property, style = style.findChild(path...), w.styles[style.getValue("basedOn")]
	}
	return property
}

// getHeadingLevel returns 0 for body text. Style IDs are localized, but the names of built-in styles are not.
func (w *docxWriter) getHeadingLevel(paragraph *element) int {
	name := strings.ToLower(w.findProperty(paragraph, "name").getValue())
	if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && level > 0 && strings.HasPrefix(name, "heading ") {
		return level
	}
	if property := w.findProperty(paragraph, "pPr", "outlineLvl"); property != nil && property.getInteger() < listLevelCount {
		return max(0, property.getInteger()+1)
	}
	if name == "title" {
		return 1
	}
	return 0
}

func (w *docxWriter) advanceLabel(paragraph *element) (label string, depth int) {
	if paragraph.findChild("pPr", "rPr", "del") != nil || paragraph.findChild("pPr", "rPr", "moveFrom") != nil {
		return "", 0
	}
	depth = min(max(w.findProperty(paragraph, "pPr", "numPr", "ilvl").getInteger(), 0), listLevelCount-1)
	return w.numbering.advanceLabel(w.findProperty(paragraph, "pPr", "numPr", "numId").getValue(), depth), depth
}

func (w *docxWriter) writeDocxParagraph(paragraph *element) {
	if w.findProperty(paragraph, "pPr", "pageBreakBefore").isEnabled() {
		w.startPage()
	}
	level := w.getHeadingLevel(paragraph)
	label, depth := w.advanceLabel(paragraph)
	for i, text := range strings.Split(w.renderInline(paragraph), pageBreak) {
		if i > 0 {
			w.startPage()
		}
		switch text = strings.TrimSpace(text); {
		case text == "":
			continue
		case level > 0:
			w.writeHeading(level, label+" "+text)
		case label != "":
			w.writeListItem(depth, label, text)
		default:
			w.writeParagraph(text)
		}
		level, label, w.pageHasText, w.hasText = 0, "", true, true
	}
}

// writeDocxTable repeats the header row after a page break. A row that spans pages is listed on the later page.
func (w *docxWriter) writeDocxTable(table *element) {
	const maxColumnSpan = 63
	var rows [][]string
	for _, row := range collectElements(table, "tr") {
		cells := make([]string, min(max(row.getInteger("trPr", "gridBefore"), 0), maxColumnSpan))
		breakCount := 0
		for _, cell := range collectElements(row, "tc") {
			text := w.renderInline(cell)
			breakCount = max(breakCount, strings.Count(text, pageBreak))
			w.hasText = w.hasText || strings.TrimSpace(text) != ""
			cells = append(cells, text)
			cells = append(cells, make([]string, min(max(cell.getInteger("tcPr", "gridSpan"), 1), maxColumnSpan)-1)...)
		}
		if w.expansionBytes += len(cells) * len("|  "); w.expansionBytes > maxTextBytes {
			return
		}
		if breakCount > 0 && len(rows) > 0 && !w.isOverLimit() {
			w.writeTable(rows)
			rows = rows[:1]
		}
		for range breakCount {
			w.startPage()
			w.pageHasText = true
		}
		rows, w.pageHasText = append(rows, cells), true
	}
	w.writeTable(rows)
}

// renderInline returns the text inside parent, and enqueues the notes that parent references.
func (w *docxWriter) renderInline(parent *element) string {
	var text strings.Builder
	w.appendInline(&text, parent)
	return text.String()
}

func (w *docxWriter) appendInline(text *strings.Builder, parent *element) {
	for _, e := range parent.children {
		if isExcluded(e) {
			continue
		}
		switch e.name {
		case "pPr", "rPr":
		case "t":
			text.WriteString(e.text)
		case "tab", "ptab":
			text.WriteByte('\t')
		case "noBreakHyphen":
			text.WriteByte('-')
		case "lastRenderedPageBreak":
			text.WriteString(pageBreak)
		case "br", "cr":
			if e.getAttribute("type") == "page" {
				text.WriteString(pageBreak)
			} else {
				text.WriteByte('\n')
			}
		case "docPr":
			text.WriteString(collapseSpaces("[Drawing "+e.getAttribute("descr")) + "]")
		case "footnoteReference", "endnoteReference":
			notes, id := w.notesByReference[e.name], e.getAttribute("id")
			if note := notes[id]; note != nil {
				delete(notes, id) // Prevents a cycle of notes.
				w.pendingNotes = append(w.pendingNotes, note)
				w.noteCount++
				fmt.Fprintf(text, "[^%d]", w.noteCount)
			}
		case "hyperlink":
			start := text.Len()
			w.appendInline(text, e)
			target := w.relationships[e.getAttribute("id")].getAttribute("Target")
			if label := text.String()[start:]; target != "" && label != "" && label != target {
				if w.expansionBytes += len(target); w.expansionBytes <= maxTextBytes {
					text.WriteString(" <" + target + ">")
				}
			}
		case "p": // In a cell, note or text box.
			text.WriteByte('\n')
			if label, _ := w.advanceLabel(e); label != "" {
				text.WriteString(label + " ")
			}
			w.appendInline(text, e)
		default:
			w.appendInline(text, e)
		}
	}
}
