package render

import (
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// renderSummaryCard renders the summary that adopt posts to the parent conversation.
func (rc Context) renderSummaryCard(e rt.Entry) card.Card {
	summary := e.Summary
	var body card.Builder
	body.WriteParagraph("🏛️ **%s adopted the %s:** %s", e.Author, summary.Kind, card.FormatLink(summary.Title, rc.resolveURL(summary.Location)))
	writeSummary(&body, summary)
	if e.Kind == rt.EntrySummarySent && rc.RecordURL != "" {
		body.WriteParagraph("%s", card.FormatLink("Read the record", rc.RecordURL))
	}
	return card.Card{Body: body.String(), Footer: selectStringIf(summary.Scripted, "Scripted participants took part.")}
}

func writeSummary(body *card.Builder, summary *rt.Summary) {
	var decisions []card.Markdown
	for _, item := range summary.Items {
		decision := card.Markdownf("%s **%s:** %s", outcomeIcons[item.Outcome], capitalize(item.Outcome.DisplayName()), reply.Truncate(item.DecisionText(), 600))
		if item.Override != nil {
			decision += card.Markdownf(" (%s)", formatOverride(item))
		}
		decisions = append(decisions, decision)
	}
	switch {
	case summary.IsExcerpt:
		body.WriteParagraph("No summary could be written. This is an excerpt of the last reply:")
		body.WriteQuote(summary.Text)
	case summary.Kind == rt.KindChat:
		body.WriteParagraph("%s", card.Markdown(card.CloseCodeFence(summary.Text)))
	case summary.Text != "":
		body.WriteParagraph("%s", summary.Text)
	case len(decisions) == 0:
		body.WriteParagraph("Nothing was put to the vote.")
	}
	body.WriteList("**Decisions**", decisions)
	body.WriteList("**Dissent**", formatDissent(summary.Items))
	body.WriteList("**Key Positions**", formatPositions(summary.Positions))
}
