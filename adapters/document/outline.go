package document

import (
	"regexp"
	"sort"
	"strings"
)

// Outline lists the sections and pages of Document.Text in order. Line numbers are 1-based.
type Outline struct {
	Sections []Section
	// Pages is empty if the file does not record its pagination.
	Pages []Page
}

// Section is a heading of Level 1 to 6.
type Section struct {
	Title string
	Level int
	Line  int
}

// Page is a page marker. Number is the 1-based position in the file, which may differ from the printed number.
type Page struct {
	Number int
	Line   int
}

// FindSection returns the last heading at or before line.
func (o Outline) FindSection(line int) (section Section, found bool) {
	if i := sort.Search(len(o.Sections), func(i int) bool { return o.Sections[i].Line > line }); i > 0 {
		return o.Sections[i-1], true
	}
	return Section{}, false
}

// FindPage returns the page that contains line.
func (o Outline) FindPage(line int) (page Page, found bool) {
	if i := sort.Search(len(o.Pages), func(i int) bool { return o.Pages[i].Line > line }); i > 0 {
		return o.Pages[i-1], true
	}
	return Page{}, false
}

var (
	headingPattern = regexp.MustCompile(`^(#{1,6})[ \t]+(\S.*?)(?:[ \t]+#+)?\s*$`)
	fencePattern   = regexp.MustCompile("^ {0,3}(?:(`{3,})[^`]*$|(~{3,}))")
)

// parseSections returns the ATX headings of markdown that are outside code fences.
func parseSections(markdown string) []Section {
	var sections []Section
	openFence, lineNumber := "", 0
	for line := range strings.Lines(markdown) {
		lineNumber++
		if match := fencePattern.FindStringSubmatch(line); match != nil {
			if fence := match[1] + match[2]; openFence == "" {
				openFence = fence
			} else if strings.HasPrefix(fence, openFence) && strings.TrimSpace(line) == fence {
				openFence = ""
			}
		} else if match := headingPattern.FindStringSubmatch(line); match != nil && openFence == "" {
			sections = append(sections, Section{Title: match[2], Level: len(match[1]), Line: lineNumber})
		}
	}
	return sections
}
