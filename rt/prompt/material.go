package prompt

import (
	"fmt"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/reply"
)

const (
	// maxOutlineLines limits the outline of one long document.
	maxOutlineLines = 60
	// minOutlinedBytes is the size below which WithOutlines still quotes a document.
	minOutlinedBytes = 2000
)

// canSeeDocument reports whether document is visible to the turn. One that is added during a round is visible from the next round.
func (c Context) canSeeDocument(document rt.Document) bool {
	if c.Turn.Round != 0 {
		return document.Round < c.Turn.Round
	}
	return document.Seq <= c.Turn.LastVisibleSeq
}

// ListDocuments returns the documents that are visible to the turn, including omitted ones.
func (c Context) ListDocuments() []rt.Document { return c.documents }

// WithOutlines returns c with each document's text replaced by its outline. A review's diff is unchanged, because a verdict
// requires its full text.
func (c Context) WithOutlines() Context {
	c.documents = slices.Clone(c.documents)
	for i, document := range c.documents {
		c.documents[i].IsLong = document.IsLong || len(document.Text) >= minOutlinedBytes && c.isListed(document)
	}
	return c
}

// isListed reports whether the opening card lists document, which excludes a review's diff and plan.
func (c Context) isListed(document rt.Document) bool {
	return slices.ContainsFunc(c.config.Documents, func(d rt.DocumentRef) bool { return d.Name == document.Name })
}

func (c Context) writeDocuments(out *builder, match func(rt.Document) bool) {
	for _, document := range sliceutil.Filter(c.documents, match) {
		label := "Material, " + rt.CollapseWhitespace(document.Name)
		if document.AddedBy != "" {
			label += ", added by " + rt.CollapseWhitespace(document.AddedBy)
		}
		if document.IsInstructionFile {
			label += ", the project's conventions from its main line"
		}
		if document.Caveat != "" {
			label += " (" + document.Caveat + ")"
		}
		switch {
		case document.Problem != "":
			out.writeLine("%s, is missing (%s). Do not guess what it says, and say so where your answer depends on it.", label, rt.CollapseWhitespace(document.Problem))
		case document.Image != nil:
			images := sliceutil.Filter(c.documents, func(d rt.Document) bool { return d.Image != nil })
			out.writeLine("%s, is image %d.", label, 1+slices.IndexFunc(images, func(d rt.Document) bool { return d.Name == document.Name }))
		case document.IsLong:
			out.writeQuote(fmt.Sprintf("%s, is too long to quote. It is the file %s/%s, with this outline", label, rt.MaterialDirectory, document.CitationPath()), formatOutline(document))
		default:
			out.writeQuote(label, document.Text)
		}
	}
}

// formatOutline returns the sections of document, or its pages if it has none, evenly sampled down to maxOutlineLines.
func formatOutline(document rt.Document) string {
	entries := sliceutil.Filter(document.Outline, func(e rt.OutlineEntry) bool { return e.Page == 0 })
	if len(entries) == 0 {
		entries = document.Outline
	}
	lines := []string{rt.Pluralize(strings.Count(strings.TrimSuffix(document.Text, "\n"), "\n")+1, "line")}
	for group := range slices.Chunk(entries, len(entries)/maxOutlineLines+1) {
		title := reply.Truncate(group[0].Section, 80)
		if group[0].Page != 0 {
			title = fmt.Sprintf("page %d", group[0].Page)
		}
		lines = append(lines, fmt.Sprintf("line %d: %s", group[0].Line, title))
	}
	return strings.Join(lines, "\n")
}

// writeMaterialLimits writes which of c.documents the engine does not support, and how to read those with IsLong set.
func (c Context) writeMaterialLimits(out *builder) {
	for _, document := range c.documents {
		switch {
		case !c.Participant.CanReceive(document.DocumentRef):
			out.writeLine("You cannot see %s. Do not guess what it holds.", rt.CollapseWhitespace(document.Name))
		case document.IsLong:
			out.writeLine("Use the search and read tools on %s/%s before you answer.", rt.MaterialDirectory, document.CitationPath())
		}
	}
}

// writeCitationInstructions writes the citation format for user-attached documents. A review's diff is cited by project file
// path.
func (c Context) writeCitationInstructions(out *builder) {
	var paths []string
	for _, document := range c.documents {
		if document.Problem == "" && !document.IsImage && c.isListed(document) {
			paths = append(paths, document.CitationPath())
		}
	}
	if len(paths) > 0 {
		out.writeLine("Cite material as name:page \"exact text\", with 1 for the page if it has none; every quotation is checked. The names are %s.", rt.JoinWithAnd(paths))
	}
}
