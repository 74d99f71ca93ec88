package render

import (
	"slices"
	"strings"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// describeDocuments returns one phrase for each of documents, grouped by whether it was read.
func describeDocuments(documents []rt.DocumentRef, includeContributor bool) (included, omitted []string) {
	for _, document := range documents {
		details := joinWithDots(document.Problem, document.Caveat, selectStringIf(document.IsLong, "too long to quote, so read with tools from an outline"),
			selectStringIf(includeContributor && document.AddedBy != "", "added by "+document.AddedBy))
		phrase := reply.Truncate(document.Name, 40) + selectStringIf(details != "", " ("+details+")")
		if document.Problem == "" {
			included = append(included, phrase)
		} else {
			omitted = append(omitted, phrase)
		}
	}
	return included, omitted
}

// writeDocuments lists the included and omitted elements of b.Documents, and the participants that cannot receive some of them.
func writeDocuments(body *card.Builder, b *rt.Branch, compact bool) {
	included, omitted := describeDocuments(b.Documents, true)
	if compact && len(included) > 1 {
		included = []string{rt.Pluralize(len(included), "file")}
	}
	if compact && len(omitted) > 2 {
		omitted = []string{omitted[0], rt.Pluralize(len(omitted)-1, "more file")}
	}
	if len(included) > 0 {
		body.WriteParagraph("Material read: %s.", rt.JoinWithAnd(included))
	}
	writeExcludedParticipants(body, b, "the images", func(d rt.DocumentRef) bool { return d.IsImage }, compact)
	writeExcludedParticipants(body, b, "the long documents", func(d rt.DocumentRef) bool { return d.IsLong }, compact)
	if len(omitted) > 0 {
		body.WriteParagraph("**Not read:** %s.", rt.JoinWithAnd(omitted))
	}
}

// writeExcludedParticipants names the participants that cannot receive a document that satisfies match.
func writeExcludedParticipants(body *card.Builder, b *rt.Branch, description string, match func(rt.DocumentRef) bool, compact bool) {
	var names []string
	for _, participant := range b.Participants {
		if slices.ContainsFunc(b.Documents, func(d rt.DocumentRef) bool { return match(d) && !participant.CanReceive(d) }) {
			names = append(names, participant.Name)
		}
	}
	if compact && len(names) > 2 {
		names = []string{rt.Pluralize(len(names), "participant")}
	}
	if len(names) > 0 {
		body.WriteLine("%s cannot see %s.", rt.JoinWithAnd(names), description)
	}
}

// describeAttachments returns the text of a NoticeDocumentsAttached.
func describeAttachments(actor string, documents []rt.DocumentRef) string {
	included, omitted := describeDocuments(documents, false)
	return strings.TrimSpace(selectStringIf(len(included) > 0, actor+" added "+rt.JoinWithAnd(included)+", which participants read from the next round. ") +
		selectStringIf(len(omitted) > 0, "Not read: "+rt.JoinWithAnd(omitted)+", from "+actor+"."))
}

// DescribeOmittedDocuments returns the sentence that lists documents, which were omitted, with their problems.
func DescribeOmittedDocuments(documents []rt.DocumentRef) string {
	_, omitted := describeDocuments(documents[:min(len(documents), rt.MaxDocuments)], false)
	return "Not read: " + rt.JoinWithAnd(appendCount(omitted, len(documents)-len(omitted), "more file")) + "."
}
