package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/rt/reply"
)

var outcomeIcons = map[rt.Outcome]card.Markdown{
	rt.Undecided: "🗳️", rt.Approved: "✅", rt.Rejected: "❌", rt.Blocked: "⛔", rt.NeedsRevision: "✏️", rt.Tied: "⚖️", rt.Deferred: "⏸️",
}

// choiceOrder is the display order. Objections are first because they determine the outcome.
var choiceOrder = slices.Concat([]reply.Choice{reply.Block, reply.NeedsRevision, reply.Reject, reply.Approve}, reply.ListOptionLetters(reply.MaxOptions), []reply.Choice{reply.Abstain})

func formatItemName(item rt.Item) string {
	return fmt.Sprintf("Item %d", item.Number) + selectStringIf(item.Version > 1, fmt.Sprintf(", version %d", item.Version))
}

func formatOutcome(item rt.Item) card.Markdown {
	return card.Markdownf("%s **%s: %s**", outcomeIcons[item.Outcome], formatItemName(item), describeOutcome(item))
}

// describeOutcome returns the outcome of item, with the letter of its chosen option if it has one.
func describeOutcome(item rt.Item) string {
	return item.Outcome.DisplayName() + selectStringIf(item.Chosen != "", ", option "+item.Chosen)
}

func (rc Context) buildBallotButtons(item rt.Item) []card.Button {
	target := rc.newItemVersionTarget(item)
	styles := map[reply.Choice]card.ButtonStyle{reply.Approve: card.StylePrimary, reply.Block: card.StyleDanger}
	var buttons []card.Button
	for _, choice := range item.ListChoices() {
		label := capitalize(FormatEnum(choice)) + selectStringIf(choice.IsOption(), ": "+rt.CollapseWhitespace(item.GetOption(choice)))
		buttons = append(buttons, newButton(target, label, styles[choice], "vote %d %s", item.Number, choice))
	}
	return buttons
}

func filterHumanVoters(voters []rt.Voter) (people []rt.Person) {
	for _, voter := range voters {
		if voter.IsHuman() {
			people = append(people, voter.Person)
		}
	}
	return people
}

// formatBallotCounts returns one line each for participant, human and advisory ballots.
func formatBallotCounts(item rt.Item) (lines []card.Markdown) {
	const advisoryGroup = "Advisory, not counted"
	participants := "Participants" + selectStringIf(item.HasPeople() && item.DecidedBy() != rt.DecidedByParticipants, " (advice)")
	groups := map[string][]reply.Choice{}
	for _, ballot := range item.VisibleBallots() {
		group := participants
		if ballot.Advisory {
			group = advisoryGroup
		} else if ballot.Voter.IsHuman() {
			group = "People"
		}
		groups[group] = append(groups[group], ballot.Choice)
	}
	for _, group := range []string{"People", participants, advisoryGroup} {
		var parts []string
		for _, choice := range choiceOrder {
			if n := len(slices.DeleteFunc(slices.Clone(groups[group]), func(c reply.Choice) bool { return c != choice })); n > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", n, selectStringIf(choice.IsOption(), "for ")+FormatEnum(choice)))
			}
		}
		if len(parts) > 0 {
			lines = append(lines, card.Markdownf("%s: %s", group, strings.Join(parts, ", ")))
		}
	}
	return lines
}

// writeCounts writes the override, the counts, and the explanation of the outcome.
func writeCounts(body *card.Builder, item rt.Item) {
	if item.Override != nil {
		body.WriteParagraph("%s", formatOverride(item))
	}
	if lines := formatBallotCounts(item); len(lines) > 0 {
		body.WriteParagraph("%s", card.JoinMarkdown(lines, " · "))
	}
	if explanation := explainOutcome(item); explanation != "" {
		body.WriteLine("%s", explanation)
	}
	if missing := item.MissingVoters(); item.Override == nil && item.Outcome != rt.Undecided && len(missing) > 0 {
		body.WriteLine("Counted after the deadline of %s. No ballot from %s.", card.FormatTime(item.Deadline.UTC()), rt.JoinWithAnd(rt.VoterNames(missing)))
	}
	if item.IsSealed() {
		body.WriteParagraph("People's ballots are sealed until the vote closes.")
	}
}

// listDisplayedBallots returns the ballots on the version of e.Item whose reasons another card displays in full: an earlier
// tally, or the first record if it directly follows e.
func (rc Context) listDisplayedBallots(e rt.Entry) (ballots []rt.Ballot) {
	if rc.ShowsCurrentState {
		return nil
	}
	for _, earlier := range rc.Log[:e.Seq-1] {
		if (earlier.Kind == rt.EntryPartialTally && rc.Branch.HasPartialTallyCard(*earlier.Item) || earlier.Kind == rt.EntryItemClosed) && earlier.Item.Number == e.Item.Number && earlier.Item.Version == e.Item.Version {
			ballots = append(ballots, earlier.Item.VisibleBallots()...)
		}
	}
	if e.Seq < len(rc.Log) && rc.Log[e.Seq].Kind == rt.EntryRecord && rc.Log[e.Seq].Record.Version == 1 {
		record := rc.renderRecordCard(rc.Log[e.Seq]).Body
		ballots = append(ballots, sliceutil.Filter(e.Item.Ballots, func(b rt.Ballot) bool {
			return b.Reason != "" && b.Amendment == "" && b.Objection.Text == "" && strings.Contains(record, string(formatBallot(b))+"\n")
		})...)
	}
	return ballots
}

// writeBallots writes the counts, exclusions, ballots and reasons of item. It omits the elements of displayedBallots.
func writeBallots(body *card.Builder, item rt.Item, displayedBallots ...rt.Ballot) {
	writeCounts(body, item)
	var listItems []card.Markdown
	for _, ballot := range sortByChoice(item.VisibleBallots()) {
		if !slices.Contains(displayedBallots, ballot) {
			listItems = append(listItems, formatBallot(ballot)+formatAmendment(item, ballot)+formatOptionObjection(ballot))
		}
	}
	for _, addition := range item.Additions {
		listItems = append(listItems, card.Markdownf("**%s** was added by %s", addition.Voter.Name, addition.Actor))
	}
	for _, e := range item.Exclusions {
		listItems = append(listItems, card.Markdownf("**%s** was excluded by %s: %s", e.Voter.Name, e.Actor, e.Reason))
	}
	if item.Override != nil && item.Outcome.IsDecided() && len(item.MissingVoters()) > 0 {
		listItems = append(listItems, card.Markdownf("No ballot from %s", rt.JoinWithAnd(rt.VoterNames(item.MissingVoters()))))
	}
	body.WriteList("", listItems)
}

// explainOutcome returns a sentence for an outcome that the counts alone do not explain, or "".
func explainOutcome(item rt.Item) string {
	isCounted := func(b rt.Ballot) bool { return !b.Advisory }
	switch {
	case item.DecidedBy() == rt.DecidedByParticipants && !item.HasPeople():
		hasAdvice := slices.ContainsFunc(item.Ballots, func(b rt.Ballot) bool { return b.Voter.IsHuman() })
		return "No person voted" + selectStringIf(hasAdvice, " in the electorate") + ", so the participants decided."
	case item.Outcome == rt.Blocked && len(item.Objections()) == 0:
		return "It lacks the approval of " + JoinNames(item.ListPendingApprovers()) + ", so the moderator decides."
	case item.Outcome == rt.Tied && item.HasPeople():
		return "The people's ballots give no majority, so the moderator decides."
	case (item.Outcome == rt.Blocked || item.Outcome == rt.NeedsRevision) && !slices.ContainsFunc(item.Objections(), isCounted):
		return "A teammate's objection stopped the approval, so the moderator decides."
	}
	return ""
}

func formatBallot(b rt.Ballot) card.Markdown {
	return card.Markdownf("**%s** · %s%s", b.Voter.Name, FormatEnum(b.Choice)+selectStringIf(b.Advisory, " (advisory)"), formatReasonSuffix(b.Reason))
}

func formatOptionObjection(ballot rt.Ballot) card.Markdown {
	if ballot.Objection.Text == "" {
		return ""
	}
	return card.Markdownf("\n  - **Against %s:** %s", ballot.Objection.Option, ballot.Objection.Text)
}

func formatAmendment(item rt.Item, ballot rt.Ballot) card.Markdown {
	if ballot.Amendment == "" {
		return ""
	}
	number := GetAmendmentNumber(item, ballot)
	return card.Markdownf("\n  - **Amendment%s:** %s", card.Markdown(selectStringIf(number > 0, fmt.Sprint(" ", number))), ballot.Amendment)
}

// GetAmendmentNumber returns the 1-based index of ballot.Voter in item.Voters, which is stable when ballots change. It returns 0
// for an advisory ballot.
func GetAmendmentNumber(item rt.Item, ballot rt.Ballot) int {
	return slices.Index(item.Voters, ballot.Voter) + 1
}

// maxAmendmentButtons keeps a card within card.MaxButtons.
const maxAmendmentButtons = 5

func (rc Context) buildAmendmentButtons(item rt.Item) (buttons []card.Button) {
	for _, ballot := range item.VisibleBallots() {
		if number := GetAmendmentNumber(item, ballot); ballot.Amendment != "" && number > 0 && len(buttons) < maxAmendmentButtons {
			buttons = append(buttons, newButton(rc.newItemVersionTarget(item), fmt.Sprint("Apply amendment ", number), card.StyleDefault, "amend %d %d", item.Number, number))
		}
	}
	return buttons
}

// formatOverride returns the actor and reason of item.Override. It omits the outcome Deferred, which the caller displays.
func formatOverride(item rt.Item) card.Markdown {
	override := item.Override
	wasTallied, previousOutcome := override.PreviousOutcome != rt.Undecided, "“"+describeOutcome(rt.Item{Outcome: override.PreviousOutcome, Chosen: override.PreviousChosen})+"”"
	switch {
	case item.Outcome != rt.Deferred:
		return card.Markdownf("%s by %s: %s", capitalize(string(item.Outcome)), override.Actor+selectStringIf(wasTallied, ", overruling "+previousOutcome), override.Reason)
	case override.Actor == "":
		return card.Markdownf("%s", selectStringIf(wasTallied, "The vote gave "+previousOutcome+". ")+override.Reason)
	case override.PreviousOutcome.IsDecided():
		return card.Markdownf("By %s, overruling %s: %s", override.Actor, previousOutcome, override.Reason)
	}
	return card.Markdownf("By %s: %s", override.Actor+selectStringIf(wasTallied, ", after the vote gave "+previousOutcome), override.Reason)
}

// renderPartialTallyCard renders an open item's missing voters, as a reminder or with the ballots so far.
func (rc Context) renderPartialTallyCard(e rt.Entry) card.Card {
	item := *e.Item
	missing := item.MissingVoters()
	var body card.Builder
	body.WriteParagraph("🗳️ **%s waits for %s**", formatItemName(item), rt.JoinWithAnd(rt.VoterNames(missing)))
	result := card.Card{Buttons: rc.buildBallotButtons(item)}
	if e.Kind == rt.EntryReminder {
		body.WriteQuote(reply.Truncate(item.Text, rt.MaxLiveTextChars))
		// A reminder stored in format 1 has no Recipients.
		recipients := sliceutil.Filter(missing, func(v rt.Voter) bool { return e.Recipients == nil || slices.Contains(e.Recipients, v.Name) })
		result.Mentions, result.Deadline = filterHumanVoters(recipients), item.Deadline
	} else {
		writeBallots(&body, item, rc.listDisplayedBallots(e)...)
		result.Buttons = append(result.Buttons, rc.buildAmendmentButtons(item)...)
	}
	target := rc.newItemVersionTarget(item)
	if lacksParticipant := len(filterHumanVoters(missing)) < len(missing); lacksParticipant {
		result.Mentions = append(result.Mentions, sliceutil.Filter(rc.Branch.Moderators, func(p rt.Person) bool { return !p.IsIn(result.Mentions) })...)
		result.Buttons = append(result.Buttons, newButton(rc.newBranchTarget(), "Retry", card.StyleDefault, "retry"))
	}
	if e.Kind == rt.EntryReminder || len(result.Mentions) > 0 {
		result.Buttons = append(result.Buttons, newButton(target, "Exclude a voter", card.StyleDefault, "exclude %d", item.Number),
			newButton(target, "Defer", card.StyleDefault, "defer %d", item.Number))
	}
	result.Body = body.String()
	return result
}

func (rc Context) renderItemClosedCard(e rt.Entry) card.Card {
	item := *e.Item
	var body card.Builder
	body.WriteParagraph("%s", formatOutcome(item))
	body.WriteQuote(truncateWords(item.DecisionText(), minReadableWords))
	writeBallots(&body, item, rc.listDisplayedBallots(e)...)
	result := card.Card{Body: body.String()}
	implementButtons := rc.buildImplementButtons([]rt.Item{item})
	switch b := rc.Branch; {
	case !b.RunState.AcceptsTurns() || b.Unattended || item.Outcome.IsSettled() && b.Round.InProgress:
		result.Buttons = implementButtons
	case item.Outcome.IsSettled():
		result.Buttons = arrangeButtons(append(implementButtons, rc.buildNextStepButtons(e.Round, 0)...))
	default:
		target := rc.newItemVersionTarget(item)
		result.Mentions, result.Buttons = b.Moderators, arrangeButtons(slices.Concat(rc.buildAmendmentButtons(item), []card.Button{
			newButton(target, "Revise", card.StyleDefault, "revise %d", item.Number),
			newButton(rc.newBranchTarget(), "Steer", card.StyleDefault, "steer"),
			newButton(target, "Defer", card.StyleDefault, "defer %d", item.Number),
			rc.newDetailsButton(strconv.Itoa(item.Number)),
		}, rc.buildDecideButtons(item), []card.Button{newButton(rc.newRoundTarget(e.Round), "Close", card.StyleDanger, "close")}))
	}
	return result
}

func filterByOutcome(items []rt.Item, outcome rt.Outcome) []rt.Item {
	return slices.DeleteFunc(slices.Clone(items), func(i rt.Item) bool { return i.Outcome != outcome })
}

// maxBallotOffers limits the buttons for a comment without an item number when several items are open.
const maxBallotOffers = 5

// BallotOffer renders a card that offers to cast ballot, or returns nil if no open item matches. The buttons read the ballot's
// reason from the pending input id.
func BallotOffer(b *rt.Branch, ballot command.Args, id string) *card.Card {
	var buttons []card.Button
	for _, item := range b.Items {
		isNamed := ballot.Item == 0 || ballot.Item == item.Number
		if slices.Contains(item.ListChoices(), ballot.Choice) && isNamed && b.RequireOpenItem(item.Number) == nil && len(buttons) < maxBallotOffers {
			target := command.Target{Branch: b.ID, Version: item.Version}
			if ballot.Text != "" {
				target.PendingInputID = id
			}
			buttons = append(buttons, newButton(target, fmt.Sprintf("Vote %s on item %d", FormatEnum(ballot.Choice), item.Number),
				card.StylePrimary, "vote %d %s", item.Number, ballot.Choice))
		}
	}
	if len(buttons) == 0 {
		return nil
	}
	return &card.Card{Body: "That was noted as a comment, which is not a ballot. Cast it as one?", Buttons: buttons}
}
