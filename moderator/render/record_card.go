package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

const (
	// maxRecordWords limits the record in the thread, besides the items' texts. It leaves 20 of 300 words for the footer.
	maxRecordWords = 280
	// maxRecordItems limits the items on the record card.
	maxRecordItems = 12
	// maxReasonWords limits a ballot's Reason on the record card. The card of its item displays the full text.
	maxReasonWords = 20
)

func (rc Context) renderRecordCard(e rt.Entry) card.Card {
	record := recordRenderer{rc.Branch, *e.Record, rc.Log[:e.Seq], e.CreatedAt}
	result := card.Card{Body: string(record.renderShortRecord()), Buttons: rc.buildEndButtons(e.Record.Version)}
	switch b := rc.Branch; {
	case len(result.Buttons) > 0:
		result.Buttons = arrangeButtons(slices.Concat(result.Buttons[:1], rc.buildImplementButtons(e.Record.Items),
			[]card.Button{rc.newDetailsButton("")}, rc.buildSupersedeButtons(), result.Buttons[1:]))
		result.Footer = "Adopt posts the summary to " + destinationNames[b.GetSummaryDestination()] + "."
	case b.Unattended && rc.Capabilities.AppendOnly:
		result.Footer = "For the whole record: roundtable export " + string(b.ID)
	default:
		result.Buttons = append([]card.Button{rc.newDetailsButton("")}, rc.buildSupersedeButtons()...)
	}
	return result
}

// renderShortRecord returns the decisions, their reasons, the dissent and the earlier objections, in maxRecordWords besides the items' texts.
func (r recordRenderer) renderShortRecord() card.Markdown {
	items := slices.Clone(r.Items)
	slices.SortStableFunc(items, func(x, y rt.Item) int { return cmp.Compare(rankOutcome(x.Outcome), rankOutcome(y.Outcome)) })
	items = items[:min(len(items), maxRecordItems)]
	limit := sizeLimit{maxRecordWords, math.MaxInt}
	for _, item := range items {
		var quote card.Builder
		quote.WriteQuote(item.DecisionText())
		limit.words += countWords(quote.String())
	}
	isDecided := slices.ContainsFunc(items, func(i rt.Item) bool { return i.Outcome.IsDecided() })
	var summaryText card.Markdown
	if !isDecided || !hasModeratorPrompt(r.log) {
		summaryText = SummaryText(r.branch, r.log)
	}
	reasons, dissent, objections := r.groupBallots()
	gaps, reviews := listIncompleteTurns(r.log), r.log.FilterByKind(rt.EntryReviewResult)

	return fitToLimit(limit, func(body *card.Builder, d detailLevel) {
		d.excerptWords = min(d.excerptWords, maxReasonWords)
		body.WriteParagraph("# Decision record: %s", truncateWords(r.branch.Title(), maxReasonWords))
		writeSupersededBy(body, r.branch, Context{}.resolveURL)
		if len(reviews) > 0 {
			writeReviewVerdict(body, r.branch.Review.Diff, reviews[len(reviews)-1].ReviewResult)
		} else if !isDecided {
			body.WriteParagraph("Nothing was decided.")
		}
		for i, item := range items {
			body.WriteParagraph("%s", formatOutcome(item))
			body.WriteQuote(item.DecisionText())
			if i < d.listLength {
				writeCounts(body, truncateOverride(item, d))
			}
		}
		if omittedCount := len(r.Items) - len(items); omittedCount > 0 {
			body.WriteParagraph("And %s.", rt.Pluralize(omittedCount, "more item"))
		}
		formatWithReason := func(b labeledBallot) card.Markdown {
			b.Voter.Name, b.Reason = formatName(b.Voter.Name), d.formatExcerpt(b.Reason)
			return card.Markdownf("%s%s", card.Markdown(selectStringIf(b.label != "", b.label+": ")), formatBallot(b.Ballot))
		}
		body.WriteList("**Reasons**", formatList(d, reasons, formatWithReason))
		body.WriteList("**Dissent**", formatList(d, dissent, formatWithReason))
		body.WriteList("**Earlier objections**", formatList(d, objections, formatWithReason))
		if summaryText != "" {
			body.WriteParagraph("%s", summaryText)
		}
		if d.listLength > 1 {
			body.WriteList("**Gaps**", formatList(d, gaps, func(gap card.Markdown) card.Markdown { return gap }))
		} else if len(gaps) > 0 {
			body.WriteParagraph("The export lists %s.", rt.Pluralize(len(gaps), "gap"))
		}
		moderators := formatNames(sliceutil.Map(r.Moderators, func(p rt.Person) string { return p.Name }), maxListLength)
		body.WriteParagraph("%s", joinWithDots(r.formatDate(), "moderated by "+moderators, r.formatVersion(),
			selectStringIf(r.branch.HasScriptedParticipant(), "scripted participants"), r.formatProvenance()))
	})
}

// rankOutcome orders decided items before unsettled ones, and those before deferred ones.
func rankOutcome(outcome rt.Outcome) int {
	switch {
	case outcome.IsDecided():
		return 0
	case outcome != rt.Deferred:
		return 1
	}
	return 2
}

func truncateOverride(item rt.Item, d detailLevel) rt.Item {
	if item.Override != nil {
		override := *item.Override
		override.Actor, override.Reason = formatName(override.Actor), d.formatExcerpt(override.Reason)
		item.Override = &override
	}
	return item
}

// labeledBallot is a ballot with the name of its item or version, if the record has several.
type labeledBallot struct {
	rt.Ballot
	label string
}

// groupBallots returns the reasons for each outcome, the ballots against it, and the objections that a revision or a later
// ballot replaced. In each, people precede participants.
func (r recordRenderer) groupBallots() (reasons, dissent, objections []labeledBallot) {
	for _, item := range r.Items {
		label := selectStringIf(len(r.Items) > 1, fmt.Sprint("Item ", item.Number))
		for _, ballot := range item.VisibleBallots() {
			switch {
			case isDissent(item, ballot), !item.Outcome.IsDecided() && ballot.Choice.NeedsReason():
				dissent = append(dissent, labeledBallot{ballot, label})
			case item.Outcome.IsDecided() && ballot.Choice != reply.Abstain && ballot.Reason != "":
				reasons = append(reasons, labeledBallot{ballot, label})
			}
		}
		for _, version := range r.log.ListVersions(item) {
			replaced := version.ChangedBallots
			if version.Version < item.Version {
				replaced = slices.Concat(replaced, version.VisibleBallots())
			}
			for _, ballot := range replaced {
				if ballot.Choice.NeedsReason() || ballot.Choice == reply.Reject {
					objections = append(objections, labeledBallot{ballot, joinWithDots(label, selectStringIf(item.Version > 1, fmt.Sprint("Version ", version.Version)))})
				}
			}
		}
	}
	return sortPeopleFirst(reasons), sortPeopleFirst(dissent), sortPeopleFirst(objections)
}

func sortPeopleFirst(ballots []labeledBallot) []labeledBallot {
	return slices.Concat(sliceutil.Filter(ballots, func(b labeledBallot) bool { return b.Voter.IsHuman() }),
		sliceutil.Filter(ballots, func(b labeledBallot) bool { return !b.Voter.IsHuman() }))
}
