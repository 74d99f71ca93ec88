package render

import (
	"fmt"
	"slices"

	"roundtable/moderator/card"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Status renders the state, turns and items of one branch.
func Status(rc Context) card.Card {
	b := rc.Branch
	var body card.Builder
	body.WriteParagraph("**%s**", card.FormatLink(b.Title(), rc.ThreadURL))
	body.WriteLine("%s", joinWithDots(FormatBranchStatus(b), selectStringIf(!b.Kind.IsOneToOne(), fmt.Sprintf("round %d", b.Round.Number)), string(b.Mode), "moderated by "+JoinNames(b.Moderators)))
	body.WriteLine("At the table: %s", rt.JoinWithAnd(b.ParticipantNames()))
	var listItems []card.Markdown
	for _, turn := range b.Turns {
		listItems = append(listItems, rc.formatProgress(turn.RequestSeq, turn.Participant))
	}
	for _, item := range b.Items {
		listItem := card.Markdownf("%s %s", formatOutcome(item), reply.Truncate(item.DecisionText(), 100))
		if item.Outcome == rt.Undecided {
			listItem += card.Markdownf(" (waits for %s)", rt.JoinWithAnd(rt.VoterNames(item.MissingVoters())))
		}
		listItems = append(listItems, listItem)
	}
	for _, p := range b.Proposals {
		listItems = append(listItems, card.Markdownf("**%s** (%s), not voted on: %s", p.Label(), p.Author, reply.Truncate(p.Text, 100)))
	}
	body.WriteList("", listItems)
	if !b.Kind.IsOneToOne() {
		body.WriteParagraph("%s", describeUnresolved(b.GetUnresolved()))
	}
	result := card.Card{Body: body.String(), Footer: joinWithDots(rc.formatUsageEstimate(), "id "+string(b.ID))}
	if b.RunState.AcceptsTurns() && !b.Round.InProgress {
		result.Buttons = arrangeButtons(rc.buildNextStepButtons(b.Round.Number, 0))
	}
	return result
}

// ChannelStatus renders the status of the channel's only open roundtable or, if there are several, the viewer's pending
// action in each.
func ChannelStatus(channel ChannelContext) card.Card {
	contexts := slices.DeleteFunc(channel.Branches, func(rc Context) bool { return rc.Branch.RunState == rt.Closed })
	switch len(contexts) {
	case 0:
		return *PrivateSuggestion("No roundtable is open in this channel. To see earlier ones", "list")
	case 1:
		result := Status(contexts[0])
		if pendingAction := describePendingAction(channel.Viewer, contexts[0].Branch); pendingAction != "" {
			result.Body += string(card.Markdownf("\n\n**Waiting on you:** %s.", pendingAction))
		}
		return result
	}
	var awaitingActor, others []card.Markdown
	for _, rc := range contexts {
		if pendingAction := describePendingAction(channel.Viewer, rc.Branch); pendingAction != "" {
			awaitingActor = append(awaitingActor, card.Markdownf("%s · %s", card.FormatLink(rc.Branch.Title(), rc.ThreadURL), pendingAction))
		} else {
			others = append(others, formatBranchLine(rc))
		}
	}
	var body card.Builder
	body.WriteList("**Waiting on you**", awaitingActor)
	body.WriteList("**Open**", others)
	return card.Card{Body: body.String()}
}

func describePendingAction(p rt.Person, b *rt.Branch) string {
	for _, item := range filterByOutcome(b.Items, rt.Undecided) {
		if p.IsIn(filterHumanVoters(item.MissingVoters())) {
			return fmt.Sprintf("your ballot on item %d", item.Number)
		}
	}
	return selectStringIf(b.IsModerator(p) && b.RunState != rt.Running && b.Phase != rt.PhaseInReview, "your next step as moderator")
}

// Brief renders each participant's latest position.
func Brief(rc Context) card.Card {
	listItems := formatPositions(rc.Log.LatestPositions(rc.Branch.Participants))
	if len(listItems) == 0 && rc.Branch.Counters.ReplyCount > 0 {
		return *PrivateSuggestion("No participant has stated a position. For all that was said", "export")
	} else if len(listItems) == 0 {
		return *PrivateText("No participant has answered yet.")
	}
	var body card.Builder
	body.WriteList("**Key Positions**", listItems)
	return card.Card{Body: body.String()}
}

// FormatBranchStatus returns a short description of the state and outcomes of b.
func FormatBranchStatus(b *rt.Branch) string {
	state := capitalize(string(b.RunState))
	if b.MergeStatus != rt.Active {
		state = capitalize(string(b.MergeStatus))
	}
	if b.SupersededBy != nil {
		state = "Superseded"
	}
	switch {
	case b.Kind == rt.KindImplementation:
		return joinWithDots(selectStringIf(!b.RunState.AcceptsTurns(), state), capitalize(report.FormatPhase(b.Phase)), selectStringIf(b.FailedReviewCount > 0, rt.Pluralize(b.FailedReviewCount, "failed review")))
	case b.ReviewResult != nil:
		return state + ": verdict " + string(b.ReviewResult.Verdict)
	case b.Kind.IsOneToOne():
		return state
	}
	var parts []string
	for _, outcome := range []rt.Outcome{rt.Approved, rt.Rejected, rt.Deferred, rt.Blocked, rt.NeedsRevision, rt.Tied, rt.Undecided} {
		if n := len(filterByOutcome(b.Items, outcome)); n > 0 {
			parts = append(parts, rt.Pluralize(n, "item")+" "+outcome.DisplayName())
		}
	}
	if len(parts) == 0 && !b.RunState.AcceptsTurns() {
		return state + ", with nothing put to the vote"
	}
	return state + selectStringIf(len(parts) > 0, ": "+rt.JoinWithAnd(parts))
}
