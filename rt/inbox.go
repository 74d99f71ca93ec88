package rt

import (
	"slices"
	"time"

	"roundtable/internal/sliceutil"
)

// InboxEntry lists a branch in one person's inbox.
type InboxEntry struct {
	PersonKey string
	// IsPending is true if the branch requires an action from the person, and false if the person participated in its decision.
	IsPending bool
	// Deadline is the earliest deadline of the person's missing ballots, or zero.
	Deadline time.Time
}

// ListInboxEntries returns at most one pending and one decided entry for each person.
func (b *Branch) ListInboxEntries() (entries []InboxEntry) {
	addEntry := func(person Person, isPending bool, deadline time.Time) {
		key := person.Key()
		switch entry := sliceutil.Find(entries, func(e InboxEntry) bool { return e.PersonKey == key && e.IsPending == isPending }); {
		case entry == nil:
			entries = append(entries, InboxEntry{key, isPending, deadline})
		case !deadline.IsZero() && (entry.Deadline.IsZero() || deadline.Before(entry.Deadline)):
			entry.Deadline = deadline
		}
	}
	hasDecision := b.HasDecision()
	for _, item := range b.Items {
		voters, isOpen := item.Voters, item.Outcome == Undecided
		if isOpen {
			voters = item.MissingVoters()
		}
		for _, voter := range sliceutil.Filter(voters, Voter.IsHuman) {
			if isOpen {
				addEntry(voter.Person, true, item.Deadline)
			} else if hasDecision && item.Outcome.IsDecided() {
				addEntry(voter.Person, false, time.Time{})
			}
		}
	}
	for _, moderator := range b.Moderators {
		if b.AwaitsModerator() {
			addEntry(moderator, true, time.Time{})
		}
		if hasDecision {
			addEntry(moderator, false, time.Time{})
		}
	}
	return entries
}

// ListItemsAwaiting returns the open items that lack the ballot of person.
func (b *Branch) ListItemsAwaiting(person Person) []Item {
	return sliceutil.Filter(b.Items, func(i Item) bool { return i.Outcome == Undecided && Voter{Person: person}.isIn(i.MissingVoters()) })
}

// AwaitsModerator reports whether only a moderator's command can advance the branch. A chat never has a required next step.
func (b *Branch) AwaitsModerator() bool {
	if b.RunState != Waiting || b.Kind == KindChat || b.Phase == PhaseInReview {
		return false
	}
	return len(b.listOpenItems()) == 0 || slices.ContainsFunc(b.Items, Item.needsModerator)
}

// needsModerator reports whether the item's vote has missed its deadline, or has ended without settling it.
func (i Item) needsModerator() bool {
	return !i.Outcome.IsSettled() && (i.Overdue || i.Outcome != Undecided)
}
