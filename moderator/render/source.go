package render

import (
	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
)

// renderSourceCard renders the result in recordEntry for the thread that the branch started from.
func (rc Context) renderSourceCard(recordEntry rt.Entry) card.Card {
	b, log := rc.Branch, rc.Log[:recordEntry.Seq]
	var body card.Builder
	body.WriteParagraph("🏛️ **Result of the %s:** %s", b.Kind, card.FormatLink(b.Title(), rc.ThreadURL))
	decided := sliceutil.Filter(recordEntry.Record.Items, func(i rt.Item) bool { return i.Outcome.IsDecided() })
	body.WriteList("", sliceutil.Map(decided, func(item rt.Item) card.Markdown {
		return card.Markdownf("%s **%s:** %s", outcomeIcons[item.Outcome], capitalize(item.Outcome.DisplayName()), truncateWords(item.DecisionText(), maxReasonWords*2))
	}))
	if reviews := log.FilterByKind(rt.EntryReviewResult); len(reviews) > 0 {
		writeReviewVerdict(&body, b.Review.Diff, reviews[len(reviews)-1].ReviewResult)
	} else if len(decided) == 0 {
		body.WriteParagraph("Nothing was decided.")
		if summary := SummaryText(b, log); summary != "" {
			body.WriteParagraph("%s", summary)
		}
	}
	return card.Card{Body: body.String()}
}
