package render

import (
	"fmt"
	"slices"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// maxUnansweredNames limits the names from Round.UnansweredNames on a moderator prompt card.
const maxUnansweredNames = 5

// renderModeratorPromptCard renders the card that asks the moderator for the next step.
func (rc Context) renderModeratorPromptCard(e rt.Entry) card.Card {
	b := rc.Branch
	var body card.Builder
	switch {
	case b.Kind.IsOneToOne():
		return card.Card{Body: "**Over to you.**", Mentions: b.Moderators, Buttons: rc.buildChatButtons()}
	case e.RoundSnapshot.Number == 0:
		return card.Card{Body: "**Waiting for guests.** Invite each one, and begin when they have joined.", Buttons: []card.Button{
			newButton(rc.newBranchTarget(), "Invite a guest", card.StylePrimary, "invite"), newButton(rc.newRoundTarget(0), "Begin", card.StyleDefault, "next"),
		}}
	}
	leadingProposalID, competingIDs := 0, []int(nil)
	if b.Kind == rt.KindRoundtable {
		renderer := newSummaryRenderer(b, rc.Log[:e.Seq])
		body.WriteString(string(renderer.render(summaryLimit)))
		leadingProposalID, competingIDs = renderer.findLeadingProposal(), renderer.ListCompetingProposalIDs(b.Proposals)
	}
	if rc.isAfterRoundEnd(e) {
		body.WriteParagraph("**Over to you** after round %d.", e.RoundSnapshot.Number)
		if names := e.RoundSnapshot.UnansweredNames(); len(names) > 0 {
			body.WriteLine("No answer from %s.", formatNames(names, maxUnansweredNames))
		}
	} else {
		body.WriteParagraph("**Over to you.**")
	}
	return card.Card{
		Body: body.String(), Mentions: b.Moderators, Footer: rc.formatUsageEstimate(),
		Buttons: arrangeButtons(rc.buildNextStepButtons(e.Round, leadingProposalID, competingIDs...)),
	}
}

// isAfterRoundEnd reports whether promptEntry follows the end of a round, as opposed to an answer or a resume.
func (rc Context) isAfterRoundEnd(promptEntry rt.Entry) bool {
	for _, e := range slices.Backward(rc.Log[:promptEntry.Seq-1]) {
		if e.Kind == rt.EntryRoundEnded || e.Kind == rt.EntryQuestion || e.Kind == rt.EntryModeratorPrompt {
			return e.Kind == rt.EntryRoundEnded
		}
	}
	return false
}

func (rc Context) formatUsageEstimate() string {
	b := rc.Branch
	return joinWithDots(
		selectStringIf(b.EstimateNextRoundUsage().Tokens() > 0 && b.RunState.AcceptsTurns(), "Next round: "+formatUsage(b.EstimateNextRoundUsage())+", going by the last"),
		formatBudgetUsage(b))
}

// buildNextStepButtons returns the moderator's buttons after round, the most useful first. leadingProposalID may be 0.
func (rc Context) buildNextStepButtons(round, leadingProposalID int, competingIDs ...int) (buttons []card.Button) {
	b := rc.Branch
	if b.Kind.IsOneToOne() {
		return rc.buildChatButtons()
	}
	target := rc.newRoundTarget(round)
	addButtonIf := func(condition bool, label, line string) {
		if condition {
			buttons = append(buttons, newButton(target, label, card.StyleDefault, "%s", line))
		}
	}
	// If any claim is unchecked, the check button precedes the vote button.
	hasUncheckedClaims := b.HasCheckableClaims() && slices.ContainsFunc(b.Claims, func(c rt.Claim) bool { return c.Result == rt.Unverified && len(c.Checks) == 0 })
	addButtonIf(hasUncheckedClaims, "Check claims", "check")
	if i := slices.IndexFunc(b.Proposals, func(p rt.Proposal) bool { return p.ID == leadingProposalID }); i >= 0 {
		addButtonIf(true, "Vote on "+b.Proposals[i].Label(), "propose "+b.Proposals[i].Label())
	}
	buttons = append(buttons, rc.buildChooseButton(round, competingIDs)...)
	addButtonIf(true, "Next round", "next")
	addButtonIf(b.CanRetry(), "Retry", "retry")
	addButtonIf(true, "Steer", "steer")
	buttons = append(buttons, rc.newDetailsButton(""))
	addButtonIf(true, "Propose", "propose")
	addButtonIf(true, "Choose", "choose")
	addButtonIf(len(b.Proposals) > 1, fmt.Sprintf("Vote on all %d proposals", len(b.Proposals)), "propose all")
	addButtonIf(b.HasCheckableClaims() && !hasUncheckedClaims, "Check claims", "check")
	addButtonIf(true, "Ask", "ask")
	addButtonIf(true, "Synthesize", "synthesize")
	return slices.Concat(buttons, rc.buildCommentButton(), []card.Button{newButton(target, "Close", card.StyleDanger, "close")})
}

func (rc Context) buildChatButtons() []card.Button {
	b, t := rc.Branch, rc.newBranchTarget()
	if b.MergeStatus != rt.Active {
		return nil
	}
	buttons := []card.Button{newButton(t, "Ask", card.StylePrimary, "ask all")}
	if b.Kind == rt.KindImplementation {
		buttons = []card.Button{newButton(t, "Rework", card.StyleDefault, "steer"), newButton(t, "Ask", card.StyleDefault, "ask all")}
	}
	if b.CanRetry() {
		buttons = append(buttons, newButton(t, "Retry", card.StyleDefault, "retry"))
	}
	return append(buttons, newButton(t, "Adopt", card.StyleDefault, "adopt"), newButton(t, "Archive", card.StyleDefault, "archive"))
}

func (rc Context) buildCommentButton() []card.Button {
	if rc.Capabilities.ReceivesThreadReplies {
		return nil
	}
	return []card.Button{newButton(rc.newBranchTarget(), "Comment", card.StyleDefault, "comment")}
}

// buildImplementButtons returns a button for each of the first 5 approved items without an implementation.
func (rc Context) buildImplementButtons(items []rt.Item) (buttons []card.Button) {
	b := rc.Branch
	if !b.AllowImplementation || b.Unattended || b.UsesExistingThread {
		return nil
	}
	for _, item := range filterByOutcome(items, rt.Approved) {
		if _, err := b.FindImplementableItem(item.Number); err == nil && len(buttons) < 5 {
			target := rc.newItemVersionTarget(item)
			buttons = append(buttons, newButton(target, fmt.Sprint("Implement item ", item.Number), card.StyleDefault, "implement %d", item.Number))
		}
	}
	return buttons
}

func (rc Context) buildEndButtons(version int) []card.Button {
	b := rc.Branch
	if b.MergeStatus != rt.Active || b.Unattended {
		return nil
	}
	return []card.Button{
		newButton(command.Target{Branch: b.ID, Version: max(1, version)}, "Adopt", card.StylePrimary, "adopt"),
		newButton(rc.newBranchTarget(), "Export", card.StyleDefault, "export"), newButton(rc.newBranchTarget(), "Resume", card.StyleDefault, "resume"),
	}
}
