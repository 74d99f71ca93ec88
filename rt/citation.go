package rt

import (
	"cmp"
	"fmt"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// Citation is a participant's reference to a line range in the project snapshot or in a document.
type Citation struct {
	// RawPath is the path as it appears in the reply. Path is the resolved path.
	RawPath   string `json:"raw_path,omitempty"`
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Quote     string `json:"quote,omitempty"`
	// Found is true if the cited text exists. It does not validate the claim.
	Found bool `json:"found"`
	// Lines is a prefix of the cited text, if the file and the range exist.
	Lines string `json:"lines,omitempty"`
	// Problem is the reason that Found is false, such as "no such file".
	Problem string `json:"problem,omitempty"`
	// Page and Section locate a citation of a document that has them. RawRange holds the numbers that appear in the reply, and
	// is zero for a citation of the project.
	Page     int    `json:"page,omitempty"`
	Section  string `json:"section,omitempty"`
	RawRange [2]int `json:"raw_range,omitzero"`
}

// FormatLocation returns the path and line range, such as "db/orders.go:10-12", or a document's page or section.
func (c Citation) FormatLocation() string {
	switch {
	case c.Page != 0:
		return fmt.Sprintf("%s, page %d", c.Path, c.Page)
	case c.Section != "":
		return fmt.Sprintf("%s, section “%s”", c.Path, reply.Truncate(c.Section, 60))
	case c.EndLine > c.StartLine:
		return fmt.Sprintf("%s:%d-%d", c.Path, c.StartLine, c.EndLine)
	}
	return fmt.Sprintf("%s:%d", c.Path, c.StartLine)
}

// FormatStatus returns the location followed by its verification result.
func (c Citation) FormatStatus() string {
	if c.Found {
		return c.FormatLocation() + " found"
	}
	return c.FormatLocation() + " not found: " + c.Problem
}

// filterCitations returns the elements of verified that occur in text.
func filterCitations(text string, verified []Citation) []Citation {
	var found []Citation
	for _, parsed := range reply.ParseCitations(text) {
		c := sliceutil.Find(verified, func(c Citation) bool {
			return c.RawPath == parsed.Path && cmp.Or(c.RawRange, [2]int{c.StartLine, c.EndLine}) == [2]int{parsed.StartLine, parsed.EndLine} &&
				(parsed.Quote == "" || CollapseWhitespace(c.Quote) == CollapseWhitespace(parsed.Quote))
		})
		if c != nil {
			found = append(found, *c)
		}
	}
	return found
}
