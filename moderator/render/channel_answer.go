package render

import (
	"slices"
	"unicode/utf8"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
)

// maxChannelItemWords limits an item's text on the opening card.
const maxChannelItemWords = 30

// renderChannelAnswer returns the opening card's section with the items and the summary, or the draft positions if there is no
// summary. The result has at most maxChars characters, unless its shortest form exceeds maxChars.
func (rc Context) renderChannelAnswer(maxChars int) card.Markdown {
	b, log := rc.Branch, rc.Log
	if b.Kind != rt.KindRoundtable {
		return ""
	}
	var body card.Builder
	if items := formatChannelItems(b.Items, maxChars/2); items != "" {
		body.WriteParagraph("%s", items)
	}
	maxChars -= utf8.RuneCountInString(body.String())
	var text card.Markdown
	if rc.hasChannelSummary() {
		if b.Round.InProgress {
			log = log[:b.Round.StartSeq] // exclude the round in progress, whose backer counts depend on reply order
		}
		renderer := newSummaryRenderer(b, log)
		if slices.ContainsFunc(b.Items, func(i rt.Item) bool { return i.Outcome.IsDecided() }) && !rc.ShowsCurrentState {
			renderer.Reasons, renderer.Questions = nil, nil
		}
		text = renderer.render(sizeLimit{summaryLimit.words, min(summaryLimit.chars, maxChars)})
	} else {
		text = formatUncheckedPositions(log.LatestPositions(b.Participants), maxChars)
	}
	if text != "" {
		body.WriteParagraph("%s", text)
	}
	return card.Markdown(body.String())
}

// hasChannelSummary reports whether the opening card displays the summary instead of the drafts' positions.
func (rc Context) hasChannelSummary() bool {
	b := rc.Branch
	return b.Kind == rt.KindRoundtable && b.Counters.ReplyCount > 0 && (!b.Round.InProgress || hasModeratorPrompt(rc.Log) || hasCheckResult(rc.Log))
}

func hasModeratorPrompt(log rt.Log) bool {
	return slices.ContainsFunc(log, func(e rt.Entry) bool { return e.Kind == rt.EntryModeratorPrompt })
}

func hasCheckResult(log rt.Log) bool {
	return slices.ContainsFunc(log, func(e rt.Entry) bool { return e.Kind == rt.EntryRoundEnded && e.RoundSnapshot.Kind == rt.CheckRound })
}

func formatUncheckedPositions(positions []rt.Position, maxChars int) card.Markdown {
	return fitToLimit(sizeLimit{summaryLimit.words, maxChars}, func(body *card.Builder, d detailLevel) {
		d.listLength *= rt.MaxParticipants / maxListLength
		body.WriteList("**Positions so far, unchecked**", formatList(d, positions, func(p rt.Position) card.Markdown {
			return card.Markdownf("%s: %s", formatName(p.Participant), d.formatExcerpt(p.Text))
		}))
	})
}

// formatChannelItems lists the open votes, then the other items, each newest first.
func formatChannelItems(items []rt.Item, maxChars int) card.Markdown {
	items = slices.Concat(sliceutil.Filter(items, func(i rt.Item) bool { return i.Outcome != rt.Undecided }), filterByOutcome(items, rt.Undecided))
	slices.Reverse(items)
	return fitToLimit(sizeLimit{summaryLimit.words, maxChars}, func(body *card.Builder, d detailLevel) {
		for _, line := range formatList(d, items, func(item rt.Item) card.Markdown {
			heading := formatOutcome(item)
			if item.Outcome == rt.Undecided {
				heading = card.Markdownf("🗳️ **Open vote on item %d**", item.Number)
			}
			return card.Markdownf("%s · %s", heading, truncateWords(item.DecisionText(), min(d.excerptWords, maxChannelItemWords)))
		}) {
			body.WriteParagraph("%s", line)
		}
	})
}
