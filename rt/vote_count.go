package rt

import (
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// Decider identifies whose ballots or override approved or rejected an item.
type Decider string

// The values of Decider.
const (
	DecidedByPeople       Decider = "people"
	DecidedByParticipants Decider = "participants"
	DecidedByModerator    Decider = "moderator"
)

// HasPeople reports whether the item opened with a person among its voters. Excluding that person does not change the result.
func (i Item) HasPeople() bool { return slices.ContainsFunc(i.Voters, Voter.IsHuman) }

// DecidedBy returns who approved or rejected the item, or "" for any other outcome.
func (i Item) DecidedBy() Decider {
	switch {
	case !i.Outcome.IsDecided():
		return ""
	case i.Override != nil:
		return DecidedByModerator
	// An outcome stored in format 1 can be a majority of participants over people.
	case i.HasPeople() && i.findMajority() == i.Outcome:
		return DecidedByPeople
	}
	return DecidedByParticipants
}

// countBallots returns the outcome of the ballots cast. An eligible voter's objection overrides the majority.
// An objection from any other person prevents only an approval, and so does an approver who has not approved.
func (i Item) countBallots() Outcome {
	majority := i.findMajority()
	objections := sliceutil.Filter(i.Ballots, func(b Ballot) bool { return !b.Advisory || b.Voter.IsHuman() && majority == Approved })
	switch {
	case countChoice(objections, reply.Block) > 0:
		return Blocked
	case countChoice(objections, reply.NeedsRevision) > 0:
		return NeedsRevision
	case majority == Approved && len(i.listNonApprovers()) > 0:
		return Blocked
	}
	return majority
}

// findMajority returns Tied unless one choice leads, Rejected if that choice is reply.Reject, and otherwise Approved.
func (i Item) findMajority() Outcome {
	switch leaders := i.listLeadingChoices(); {
	case len(leaders) != 1:
		return Tied
	case leaders[0] == reply.Reject:
		return Rejected
	}
	return Approved
}

// listLeadingChoices returns the options, or those of approve and reject, that have the most deciding ballots.
func (i Item) listLeadingChoices() (leaders []reply.Choice) {
	candidates := []reply.Choice{reply.Approve, reply.Reject}
	if i.HasOptions() {
		candidates = reply.ListOptionLetters(len(i.Options))
	}
	ballots, maxCount := i.listDecidingBallots(), 1
	for _, choice := range candidates {
		if count := countChoice(ballots, choice); count > maxCount {
			leaders, maxCount = []reply.Choice{choice}, count
		} else if count == maxCount {
			leaders = append(leaders, choice)
		}
	}
	return leaders
}

// listDecidingBallots returns the ballots of the eligible people if the item has people, and otherwise the participants'.
func (i Item) listDecidingBallots() []Ballot {
	hasPeople := i.HasPeople()
	return sliceutil.Filter(i.Ballots, func(b Ballot) bool { return !b.Advisory && b.Voter.IsHuman() == hasPeople })
}

// closeByCount closes item with the outcome of its ballots.
func (b *Branch) closeByCount(item *Item) {
	outcome := item.countBallots()
	if outcome == Approved && item.HasOptions() {
		item.Chosen = string(item.listLeadingChoices()[0])
	}
	b.closeItem(item, outcome, nil)
}

func countChoice(ballots []Ballot, choice reply.Choice) int {
	return len(sliceutil.Filter(ballots, func(b Ballot) bool { return b.Choice == choice }))
}
