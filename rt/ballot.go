package rt

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// CastBallot records the ballot of actor, replacing any previous one, and returns it with its item. If number is 0, it selects
// the only open item.
func (b *Branch) CastBallot(actor Person, number int, choice reply.Choice, reason string) (Ballot, Item, error) {
	item, err := b.findOpenItem(number)
	if err != nil {
		return Ballot{}, Item{}, err
	}
	voter := b.newPersonVoter(actor)
	ballot := Ballot{Voter: voter, Choice: choice, Reason: strings.TrimSpace(reason), Advisory: !voter.isIn(item.EligibleVoters())}
	if err := b.validateBallot(item, ballot); err != nil {
		return Ballot{}, Item{}, err
	}
	b.recordBallot(item, ballot)
	return ballot, *item, nil
}

func (b *Branch) findOpenItem(number int) (*Item, error) {
	if open := b.listOpenItems(); number == 0 && len(open) > 1 {
		return nil, Message{Kind: ErrAmbiguousItem, Count: len(open), Number: open[0].Number}
	} else if number == 0 && len(open) == 1 {
		return open[0], nil
	}
	item, err := b.FindItem(cmp.Or(number, len(b.Items)))
	if err == nil && item.Outcome != Undecided {
		return nil, Message{Kind: ErrVotingEnded, Number: item.Number, Outcome: item.Outcome}
	}
	return item, err
}

func (b *Branch) validateBallot(item *Item, ballot Ballot) error {
	previous := item.findBallot(ballot.Voter)
	advisoryCount := len(sliceutil.Filter(item.Ballots, func(b Ballot) bool { return b.Advisory }))
	switch {
	case !slices.Contains(item.ListChoices(), ballot.Choice):
		return item.newChoiceError(ballot.Choice)
	case item.HasOptions() && ballot.Amendment != "":
		return ValidationError{Message{Kind: ErrOptionAmendment, Number: item.Number}}
	case ballot.Choice.NeedsReason() && IsBlank(ballot.Reason):
		return ValidationError{Message{Kind: ErrReasonRequired, Choice: ballot.Choice, Number: item.Number}}
	case b.RunState == Paused && previous != nil:
		return ErrBallotFinal
	case ballot.Advisory && previous == nil && advisoryCount == maxPeople:
		return Message{Kind: ErrAdvisoryBallotLimit, Number: item.Number, Limit: maxPeople}
	case !IsBlank(ballot.Reason):
		return validateText("reason", ballot.Reason, MaxReasonChars)
	}
	return nil
}

func (b *Branch) recordBallot(item *Item, ballot Ballot) {
	item.Ballots = slices.DeleteFunc(item.Ballots, func(old Ballot) bool { return old.Voter.equals(ballot.Voter) })
	item.Ballots = append(item.Ballots, ballot)
	item.sortBallots()
	b.appendEntry(Entry{Kind: EntryBallot, Author: ballot.Voter.Name, Ballot: &ballot, Item: &Item{Number: item.Number, Version: item.Version}})
	b.enqueueEdit(item.OpenedSeq)
}

// sortBallots sorts by index in i.Voters, not by arrival time. Advisory ballots sort last.
func (i Item) sortBallots() {
	getVoterIndex := func(b Ballot) uint { return uint(slices.IndexFunc(i.Voters, b.Voter.equals)) }
	slices.SortStableFunc(i.Ballots, func(x, y Ballot) int { return cmp.Compare(getVoterIndex(x), getVoterIndex(y)) })
}

// listIdleVoters returns the online participants that have neither a ballot nor a vote turn for item.
func (b *Branch) listIdleVoters(item *Item) []Voter {
	return sliceutil.Filter(item.MissingVoters(), func(v Voter) bool { return !v.IsHuman() && b.isOnline(v.Name) && !b.HasVoteTurn(item.Number, v) })
}

func (b *Branch) grantVoteTurns(item *Item) {
	for _, voter := range b.listIdleVoters(item) {
		b.grantTurn(Turn{Participant: voter.Name, Purpose: PurposeVote, Item: item.Number, RequestSeq: item.OpenedSeq, LastVisibleSeq: b.Counters.EntryCount})
		item.BallotsHidden = true
	}
}

// HasVoteTurn reports whether v is a participant with an active turn to vote on item.
func (b *Branch) HasVoteTurn(item int, v Voter) bool {
	return !v.IsHuman() && slices.ContainsFunc(b.Turns, func(t Turn) bool { return t.Item == item && t.Participant == v.Name })
}

func (b *Branch) handleVoteReply(turn *Turn, result TurnResult) {
	item := &b.Items[turn.Item-1]
	vote, err := item.parseBallot(result.Text)
	if defect := result.describeDefect(); defect != "" {
		err = errors.New(defect)
	}
	if err != nil {
		if !b.retryAfterParseError(turn, err.Error()) {
			b.recordTurnFailure(*turn, Message{Kind: FailureBallotUnparsable, Text: err.Error()})
		}
		return
	}
	voter := Voter{Name: turn.Participant}
	vote.Objection.Text = reply.Truncate(vote.Objection.Text, MaxMarkerChars)
	b.recordBallot(item, Ballot{
		Voter: voter, Choice: vote.Choice, Reason: reply.Truncate(vote.Reason, MaxReasonChars), Amendment: reply.Truncate(vote.Amendment, MaxReasonChars),
		Objection: vote.Objection,
	})
	b.releaseTurn(*turn, ParticipantDone)
}

func (i Item) parseBallot(sanitized string) (reply.Ballot, error) {
	if i.HasOptions() {
		return reply.ParseOptionBallot(sanitized, i.Number, i.Options)
	}
	return reply.ParseBallot(sanitized, i.Number)
}

// tallyItems closes each item that satisfies isCountable, and clears BallotsHidden on items with no active vote turn.
func (b *Branch) tallyItems() {
	if b.RunState == Closed {
		return // completeClose defers the open items
	}
	for _, item := range b.listOpenItems() {
		switch {
		case item.isCountable():
			b.closeByCount(item)
		case item.BallotsHidden && !slices.ContainsFunc(b.Turns, func(t Turn) bool { return t.Item == item.Number }):
			item.BallotsHidden = false
			b.enqueueEdit(item.OpenedSeq)
			if !b.Unattended {
				b.appendEntry(Entry{Kind: EntryPartialTally, Item: item.clone()})
			}
		}
	}
}

// ExcludeVoter removes a voter who has no ballot from an item's eligible voters. target.Person is set if the moderator mentioned
// a person; otherwise target is matched by name.
func (b *Branch) ExcludeVoter(actor Person, number int, target Voter, reason string) error {
	item, err := b.findOpenItem(number)
	if err = cmp.Or(err, validateText("reason", reason, MaxReasonChars)); err != nil {
		return err
	}
	matchesTarget := func(v Voter) bool {
		return target.IsHuman() && target.equals(v) || !target.IsHuman() && strings.EqualFold(v.Name, target.Name)
	}
	voter := cmp.Or(sliceutil.Find(item.MissingVoters(), matchesTarget), sliceutil.Find(item.EligibleVoters(), matchesTarget))
	switch {
	case voter == nil:
		return Message{Kind: ErrVoterNotFound, Name: target.Name, Number: item.Number, Names: VoterNames(item.MissingVoters())}
	case item.findBallot(*voter) != nil:
		return Message{Kind: ErrAlreadyVoted, Name: voter.Name}
	case b.HasVoteTurn(item.Number, *voter):
		return Message{Kind: ErrVoteTurnActive, Name: voter.Name}
	case voter.IsHuman() && voter.Person.IsIn(item.Approvers):
		return Message{Kind: ErrApproverExcluded, Name: voter.Name, Number: item.Number}
	case voter.IsHuman() && countPeople(item.EligibleVoters()) <= item.Quorum:
		return Message{Kind: ErrExclusionBelowQuorum, Name: voter.Name, Number: item.Number, Limit: item.Quorum}
	}
	if err := b.addExclusion(item, Exclusion{*voter, actor.Name, reason}); err != nil {
		return err
	}
	b.postRecordNotice(Message{Kind: NoticeVoterExcluded, Actor: actor.Name, Name: voter.Name, Number: item.Number, Text: reason})
	return nil
}

func (b *Branch) addExclusion(item *Item, e Exclusion) error {
	if len(item.EligibleVoters()) == 1 {
		return Message{Kind: ErrLastVoter, Name: e.Voter.Name, Number: item.Number}
	}
	item.Exclusions = append(item.Exclusions, e)
	b.enqueueEdit(item.OpenedSeq)
	return nil
}

// AddItemVoter makes person an eligible voter on an open item. An advisory ballot of that person then counts.
func (b *Branch) AddItemVoter(actor Person, number int, person Person) error {
	item, err := b.findOpenItem(number)
	if err != nil {
		return err
	}
	voter := b.newPersonVoter(person)
	switch {
	case person.Is(Operator):
		return Message{Kind: ErrCannotVote, Name: person.Name}
	case voter.isIn(item.EligibleVoters()):
		return Message{Kind: ErrAlreadyItemVoter, Name: voter.Name, Number: item.Number}
	case voter.isIn(item.Voters):
		return Message{Kind: ErrVoterWasExcluded, Name: voter.Name, Number: item.Number}
	case len(item.Additions) == MaxExtraVoters:
		return Message{Kind: ErrExtraVoterLimit, Limit: MaxExtraVoters}
	}
	if ballot := item.findBallot(voter); ballot != nil {
		voter, ballot.Advisory = ballot.Voter, false
	}
	item.Voters, item.Additions = append(item.Voters, voter), append(item.Additions, VoterAddition{voter, actor.Name})
	item.sortBallots()
	b.postRecordNotice(Message{Kind: NoticeVoterAdded, Actor: actor.Name, Name: voter.Name, Number: item.Number})
	b.enqueueEdit(item.OpenedSeq)
	return nil
}

// RequireOpenItem returns a user error unless the item with that number accepts ballots.
func (b *Branch) RequireOpenItem(number int) error {
	_, err := b.findOpenItem(number)
	return err
}
