package rt

import (
	"cmp"
	"slices"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// ItemRequest holds the parameters of a new item.
type ItemRequest struct {
	Text string
	// Options, if non-nil, makes the item a choice and replaces Text.
	Options  []string
	Optional bool
	VoteRules
	// ExtraVoters are eligible for this item in addition to the default voters.
	ExtraVoters []Person

	proposalID int
}

// FindItem returns the item with the given 1-based number, or a user error.
func (b *Branch) FindItem(number int) (*Item, error) {
	switch {
	case len(b.Items) == 0:
		return nil, ErrNoItems
	case number < 1 || number > len(b.Items):
		return nil, Message{Kind: ErrItemNotFound, Number: number, Count: len(b.Items)}
	}
	return &b.Items[number-1], nil
}

func (b *Branch) listOpenItems() []*Item {
	var open []*Item
	for i := range b.Items {
		if b.Items[i].Outcome == Undecided {
			open = append(open, &b.Items[i])
		}
	}
	return open
}

// ProposeItem opens an item from request and sets its list of voters. It reopens a paused branch.
func (b *Branch) ProposeItem(actor Person, request ItemRequest) error {
	if request.Options != nil {
		if err := validateOptions(request.Options); err != nil {
			return err
		}
		request.Text = formatOptions(request.Options)
	}
	if b.RunState == Paused && !b.Unattended {
		if err := b.Resume(actor); err != nil {
			return err
		}
		b.change.promptModerator = false
	}
	if err := cmp.Or(b.requireOpen(), validateText("item", request.Text, MaxTextChars)); err != nil {
		return err
	}
	if len(b.Items) == MaxItems {
		return Message{Kind: ErrItemLimit, Limit: MaxItems}
	}
	if len(request.ExtraVoters) > MaxExtraVoters || len(request.Approvers) > MaxExtraVoters {
		return Message{Kind: ErrExtraVoterLimit, Limit: MaxExtraVoters}
	}
	for _, item := range b.listOpenItems() {
		if item.Text == request.Text {
			return Message{Kind: ErrDuplicateItem, Number: item.Number}
		}
	}
	voters := sliceutil.Map(b.listOnlineParticipants(), func(p ParticipantState) Voter { return Voter{Name: p.Name} })
	for _, person := range slices.Concat(b.Moderators, b.JoinedVoters, request.ExtraVoters, request.Approvers) {
		isOperator := person.Is(Operator) || b.Unattended && person.Is(b.Creator)
		if voter := b.newPersonVoter(person); !isOperator && !voter.isIn(voters) {
			voters = append(voters, voter)
		}
	}
	if len(voters) == 0 {
		return ErrNoVoters
	}
	if err := request.validate(voters); err != nil {
		return err
	}
	b.Items = append(b.Items, Item{Number: len(b.Items) + 1, Optional: request.Optional, ProposalID: request.proposalID, Voters: voters, VoteRules: request.VoteRules})
	b.openItemVersion(&b.Items[len(b.Items)-1], actor, request.Text, request.Options)
	return nil
}

// CreateItemsFromProposals opens an item for the proposal id, or for every pending proposal if id is 0.
func (b *Branch) CreateItemsFromProposals(actor Person, id int, request ItemRequest) error {
	proposals := sliceutil.Filter(b.Proposals, func(p Proposal) bool { return id == 0 || p.ID == id })
	proposals = append(proposals, sliceutil.Filter(b.WithdrawnProposals, func(p Proposal) bool { return p.ID == id })...)
	if len(proposals) == 0 {
		_, err := b.FindProposal(id)
		return err
	}
	for _, proposal := range proposals {
		request.Text, request.proposalID = proposal.Text, proposal.ID
		if err := b.ProposeItem(actor, request); err != nil {
			return err
		}
	}
	return nil
}

// ReviseItem replaces an item's text and resets its ballots. Its voters do not change.
func (b *Branch) ReviseItem(actor Person, number int, text string) error {
	return b.reviseItem(actor, number, text, nil)
}

func (b *Branch) reviseItem(actor Person, number int, text string, options []string) error {
	item, err := b.FindItem(number)
	if err = cmp.Or(b.requireOpen(), err, validateText("item", text, MaxTextChars)); err != nil {
		return err
	}
	if item.Outcome.IsDecided() {
		return Message{Kind: ErrItemDecided, Number: number, Outcome: item.Outcome}
	}
	b.endVoting(item)
	b.openItemVersion(item, actor, text, options)
	if len(item.EligibleVoters()) == 0 {
		return Message{Kind: ErrNoEligibleVoters, Number: number}
	}
	return nil
}

// ApplyAmendment revises an item to its text followed by the amendment of a ballot. ballotNumber counts from 1 in Item.Ballots.
func (b *Branch) ApplyAmendment(actor Person, number, ballotNumber int) error {
	item, err := b.FindItem(number)
	if err != nil {
		return err
	}
	if item.BallotsHidden || ballotNumber < 1 || ballotNumber > len(item.Ballots) || item.Ballots[ballotNumber-1].Amendment == "" {
		return ErrAmendmentNotFound
	}
	return b.ReviseItem(actor, number, item.Text+"\n\n"+item.Ballots[ballotNumber-1].Amendment)
}

func (b *Branch) openItemVersion(item *Item, actor Person, text string, options []string) {
	b.Proposals = slices.DeleteFunc(b.Proposals, func(p Proposal) bool { return p.Text == text || slices.Contains(options, p.Text) })
	entry := Entry{Kind: EntryItemOpened, Author: actor.Name, Text: text}
	if item.Version > 0 {
		entry.PreviousItem = item.clone()
	}
	item.Version++
	item.Text, item.Outcome, item.Override, item.Ballots, item.Exclusions = text, Undecided, nil, nil, nil
	item.Options, item.OpenedSeq = options, b.Counters.EntryCount+1
	item.startTimers(b.now)
	for _, voter := range item.Voters {
		if !voter.IsHuman() && b.ParticipantByName(voter.Name) == nil {
			item.Exclusions = append(item.Exclusions, Exclusion{voter, actor.Name, removedReason})
		}
	}
	entry.Item = item.clone()
	b.appendEntry(entry)
	b.grantVoteTurns(item)
}

// OverrideOutcome sets an item's outcome to Approved, Rejected or Deferred, regardless of its ballots.
func (b *Branch) OverrideOutcome(actor Person, number int, outcome Outcome, reason string) error {
	return b.overrideOutcome(actor, number, outcome, "", reason)
}

// overrideOutcome implements OverrideOutcome. chosen is the letter of the option to approve, or "".
func (b *Branch) overrideOutcome(actor Person, number int, outcome Outcome, chosen reply.Choice, reason string) error {
	item, err := b.FindItem(number)
	if err = cmp.Or(b.requireActive(), err, validateText("reason", reason, MaxReasonChars)); err != nil {
		return err
	}
	switch {
	case item.HasOptions() && outcome == Approved && chosen == "":
		return ValidationError{Message{Kind: ErrOptionRequired, Number: number}}
	case chosen != "" && item.GetOption(chosen) == "":
		return ValidationError{Message{Kind: ErrOptionNotFound, Number: number, Choice: chosen}}
	case item.Outcome == outcome && item.Chosen == string(chosen):
		return Message{Kind: ErrOutcomeUnchanged, Number: number, Outcome: outcome}
	}
	override := &Override{Actor: actor.Name, Reason: reason, PreviousOutcome: item.Outcome, PreviousChosen: item.Chosen}
	if item.Outcome == Deferred {
		override.PreviousOutcome, override.PreviousChosen = item.Override.PreviousOutcome, item.Override.PreviousChosen
	}
	item.Chosen = string(chosen)
	b.closeItem(item, outcome, override)
	return nil
}

// closeItem sets the outcome of item, and pauses the branch if it was the last unsettled required item.
func (b *Branch) closeItem(item *Item, outcome Outcome, override *Override) {
	b.endVoting(item)
	item.Outcome, item.Override = outcome, override
	b.appendEntry(Entry{Kind: EntryItemClosed, Item: item.clone()})
	hasUnsettledItems := slices.ContainsFunc(b.Items, func(i Item) bool { return !i.Optional && !i.Outcome.IsSettled() })
	if b.RunState.AcceptsTurns() && !item.Optional && !hasUnsettledItems {
		b.pause()
	}
}

func (b *Branch) endVoting(item *Item) {
	b.revokeTurns(func(t Turn) bool { return t.Item == item.Number })
	item.BallotsHidden, item.RemindAt = false, time.Time{}
	b.enqueueEdit(item.OpenedSeq)
}

// deferUnsettledItems defers every unsettled item. The reason names trigger and the missing voters.
func (b *Branch) deferUnsettledItems(actorName, trigger string) {
	for i := range b.Items {
		item := &b.Items[i]
		if item.Outcome.IsSettled() {
			continue
		}
		reason := "Not settled when " + trigger + "."
		if missing := item.MissingVoters(); len(missing) > 0 {
			reason += " No ballot from " + JoinWithAnd(VoterNames(missing)) + "."
		}
		b.closeItem(item, Deferred, &Override{Actor: actorName, Reason: reason, PreviousOutcome: item.Outcome})
	}
}
