package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/rt/summary"
)

const (
	// maxLiveMentions is the number of mentions for which a live card reserves space. Discord notifies no more.
	maxLiveMentions = 20
	// maxWaitingNames limits the missing voters that a live card names.
	maxWaitingNames = 10
)

// renderItemCard renders the live card of the item version that e opened, at the highest detail that fits in one message.
func (rc Context) renderItemCard(e rt.Entry) card.Card {
	item := rc.Branch.Items[e.Item.Number-1]
	isCurrent := item.Version == e.Item.Version && !rc.Capabilities.AppendOnly
	if !isCurrent {
		item = *e.Item
	}
	var result card.Card
	if isCurrent && item.Outcome == rt.Undecided {
		result = card.Card{
			Mentions: filterHumanVoters(item.MissingVoters()), Buttons: rc.buildOpenItemButtons(item),
			Footer: selectStringIf(item.BallotsHidden, "Participants' ballots show once all of them have voted."),
		}
	}
	if item.Outcome == rt.Undecided && (isCurrent || rc.Capabilities.AppendOnly) {
		result.Deadline = item.Deadline
	}
	options := summary.CompareOptions(rc.Branch.ParticipantNames(), rc.Log, item)
	writeBody := func(body *card.Builder, d detailLevel) {
		body.WriteParagraph("🗳️ **%s** · %s", formatItemName(item), joinWithDots(selectStringIf(item.Optional, "optional"), "put to the vote by "+e.Author))
		if item.HasOptions() {
			writeOptions(body, options, d)
		} else {
			body.WriteQuote(reply.Truncate(e.Text, rt.MaxLiveTextChars))
		}
		switch {
		case rc.Capabilities.AppendOnly:
			writeRules(body, item)
		case !isCurrent:
			body.WriteParagraph("Replaced by a later version.")
		case item.Outcome != rt.Undecided:
			body.WriteParagraph("Voting is over: %s.", describeOutcome(item))
		default:
			rc.writeVoteProgress(body, item, d)
		}
	}
	if rc.Capabilities.AppendOnly || rc.Branch.Location.Platform == rt.Local {
		var body card.Builder
		writeBody(&body, fullDetail)
		result.Body = body.String()
		return result
	}
	// The footer and the deadline take less than 150 characters.
	limit := sizeLimit{words: maxLiveCardChars, chars: maxLiveCardChars - 150 - mentionChars*min(len(result.Mentions), maxLiveMentions)}
	result.Body = string(fitToLimit(limit, writeBody))
	return result
}

// writeOptions writes each of options with its backers and, unless d is too low for readable excerpts, its Reason and Objection.
func writeOptions(body *card.Builder, options []summary.Option, d detailLevel) {
	var listItems []card.Markdown
	for _, option := range options {
		text := option.Text
		if d != fullDetail {
			text = truncateWords(text, 2*d.excerptWords)
		}
		lines := []card.Markdown{card.Markdownf("**%s:** %s", option.Letter, text)}
		if len(option.Ballots) > 0 && d.excerptWords > minReadableWords/4 {
			names := sliceutil.Map(option.Ballots, func(b rt.Ballot) string { return b.Voter.Name })
			lines = append(lines, card.Markdownf("Backed by %s", formatNames(names, max(maxListLength, d.excerptWords/2))))
		}
		if option.Reason != nil && d.excerptWords >= minReadableWords/2 {
			lines = append(lines, card.Markdownf("Checked reason, %s: %s", option.Reason.Label(), d.formatExcerpt(option.Reason.Text)))
		}
		if option.Objection != "" && d.excerptWords >= minReadableWords/2 {
			lines = append(lines, card.Markdownf("Objection, %s: %s", formatName(option.Objector), d.formatExcerpt(option.Objection)))
		}
		listItems = append(listItems, card.JoinMarkdown(lines, "\n  - "))
	}
	body.WriteList("", listItems)
}

// writeRules writes item.Quorum, item.Approvers and item.Sealed, if set.
func writeRules(body *card.Builder, item rt.Item) {
	approverNames := sliceutil.Map(item.Approvers, func(p rt.Person) string { return p.Name })
	if rules := joinWithDots(
		selectStringIf(!item.Deadline.IsZero() || item.Quorum > 0, fmt.Sprintf("Quorum: %d of %d voted", item.GetTurnout(), item.GetQuorum())),
		selectStringIf(len(approverNames) > 0, "Needs the approval of "+formatNames(approverNames, maxListLength)),
		selectStringIf(item.IsSealed(), "Sealed: people's ballots show when the vote closes"),
		selectStringIf(item.Overdue, "The deadline has passed"),
	); rules != "" {
		body.WriteParagraph("%s", rules)
	}
}

// writeVoteProgress writes the counts, the visible reasons with objections first, and the missing voters of an open item.
func (rc Context) writeVoteProgress(body *card.Builder, item rt.Item, d detailLevel) {
	var lines []card.Markdown
	for _, voter := range item.MissingVoters() {
		if line := rc.formatProgress(item.OpenedSeq, voter.Name); line != "" && !voter.IsHuman() && d.excerptWords >= minReadableWords {
			lines = append(lines, line)
		}
	}
	if lines = append(lines, formatBallotCounts(item)...); len(lines) > 0 {
		body.WriteParagraph("%s", card.JoinMarkdown(lines, "\n"))
	}
	if d.excerptWords >= minReadableWords/2 {
		ballots := sliceutil.Filter(sortByChoice(item.VisibleBallots()), func(b rt.Ballot) bool { return b.Reason != "" })
		body.WriteList("", formatList(d, ballots, func(b rt.Ballot) card.Markdown {
			b.Reason, b.Amendment, b.Objection = d.formatExcerpt(b.Reason), d.formatExcerpt(b.Amendment), reply.OptionObjection{}
			return formatBallot(b) + formatAmendment(item, b)
		}))
	}
	writeRules(body, item)
	if names := formatNames(rt.VoterNames(item.MissingVoters()), max(maxListLength, min(maxWaitingNames, d.excerptWords))); item.BallotsHidden {
		body.WriteParagraph("Waiting for %s.", names)
	} else {
		body.WriteParagraph("**%s waits for %s**", formatItemName(item), names)
	}
}

// buildOpenItemButtons returns the ballot buttons, followed by a menu with the details and the moderator's commands.
func (rc Context) buildOpenItemButtons(item rt.Item) []card.Button {
	target := rc.newItemVersionTarget(item)
	menu := append(rc.buildAmendmentButtons(item), rc.newDetailsButton(strconv.Itoa(item.Number)),
		newButton(target, "Remind", card.StyleDefault, "remind %d", item.Number),
		newButton(target, "Revise", card.StyleDefault, "revise %d", item.Number),
		newButton(target, "Exclude a voter", card.StyleDefault, "exclude %d", item.Number),
		newButton(target, "Defer", card.StyleDefault, "defer %d", item.Number))
	for i := range menu {
		menu[i].InMenu = true
	}
	return append(rc.buildBallotButtons(item), menu...)
}

// buildDecideButtons returns the moderator's buttons that override the outcome of item.
func (rc Context) buildDecideButtons(item rt.Item) (buttons []card.Button) {
	choices := []reply.Choice{reply.Approve}
	if item.HasOptions() {
		choices = reply.ListOptionLetters(len(item.Options))
	}
	for _, choice := range append(choices, reply.Reject) {
		buttons = append(buttons, newButton(rc.newItemVersionTarget(item), "Overrule: "+string(choice), card.StyleDefault, "decide %d %s", item.Number, choice))
	}
	return buttons
}

// renderDeadlineMissedCard renders the single notification to the moderators that e.Item could not be tallied at its Deadline.
func (rc Context) renderDeadlineMissedCard(e rt.Entry) card.Card {
	item, target := *e.Item, rc.newItemVersionTarget(*e.Item)
	var body card.Builder
	body.WriteParagraph("⏰ **%s passed its deadline, and stays open**", formatItemName(item))
	body.WriteQuote(truncateWords(item.Text, minReadableWords))
	var causes []card.Markdown
	if item.GetTurnout() < item.GetQuorum() {
		causes = append(causes, card.Markdownf("The quorum is %d, and %d voted.", item.GetQuorum(), item.GetTurnout()))
	}
	if approvers := item.ListPendingApprovers(); len(approvers) > 0 {
		causes = append(causes, card.Markdownf("It needs the approval of %s.", JoinNames(approvers)))
	}
	body.WriteList("", append(causes, card.Markdownf("No ballot from %s.", rt.JoinWithAnd(rt.VoterNames(item.MissingVoters())))))
	body.WriteParagraph("It is counted as soon as that is met. A moderator can also decide or defer it.")
	return card.Card{Body: body.String(), Mentions: rc.Branch.Moderators, Buttons: arrangeButtons(append([]card.Button{
		newButton(target, "Remind", card.StyleDefault, "remind %d", item.Number),
		newButton(target, "Exclude a voter", card.StyleDefault, "exclude %d", item.Number),
		newButton(target, "Defer", card.StyleDefault, "defer %d", item.Number),
		newButton(target, "Revise", card.StyleDefault, "revise %d", item.Number),
	}, rc.buildDecideButtons(item)...))}
}

// buildChooseButton returns the button that opens one item with the proposals in ids as options, or nil if ids is empty.
func (rc Context) buildChooseButton(round int, ids []int) []card.Button {
	if len(ids) == 0 {
		return nil
	}
	labels := sliceutil.Map(ids, func(id int) string { return rt.Proposal{ID: id}.Label() })
	return []card.Button{newButton(rc.newRoundTarget(round), "Choose "+strings.Join(labels, " | "), card.StyleDefault, "choose %s", strings.Join(labels, "|"))}
}

// sortByChoice returns ballots in choiceOrder.
func sortByChoice(ballots []rt.Ballot) []rt.Ballot {
	return slices.SortedStableFunc(slices.Values(ballots), func(x, y rt.Ballot) int {
		return slices.Index(choiceOrder, x.Choice) - slices.Index(choiceOrder, y.Choice)
	})
}
