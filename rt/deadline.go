package rt

import (
	"slices"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

const (
	// MaxVotePeriod is the longest time from the opening of an item to its deadline.
	MaxVotePeriod = 365 * 24 * time.Hour
	// reminderInterval is the time from the only reminder to Item.Deadline or, if Deadline is zero, the interval between reminders.
	reminderInterval = 24 * time.Hour
	// maxDailyReminders is the number of automatic reminders of an item without a deadline.
	maxDailyReminders = 3
	// maxReminderRecipients is the number of people that one message can notify on every platform.
	maxReminderRecipients = 20
)

// VoteRules holds the rules that apply to every version of an item.
type VoteRules struct {
	// VotePeriod is the time from the opening of a version to its deadline, or 0 for no deadline.
	VotePeriod time.Duration `json:"vote_period,omitempty"`
	// Quorum is the number of people who must have voted by the deadline, or 0 for a majority. See Item.GetQuorum.
	Quorum int `json:"quorum,omitempty"`
	// Approvers are the people without whose approval the ballots cannot approve the item. Each is a voter.
	Approvers []Person `json:"approvers,omitempty"`
	// Sealed hides people's ballots while the item is open.
	Sealed bool `json:"sealed,omitempty"`
}

func (r VoteRules) validate(voters []Voter) error {
	if r.VotePeriod < 0 || r.VotePeriod > MaxVotePeriod {
		return ValidationError{ErrDeadlineOutOfRange}
	}
	if peopleCount := countPeople(voters); r.Quorum > peopleCount {
		return ValidationError{Message{Kind: ErrQuorumTooHigh, Count: r.Quorum, Limit: peopleCount}}
	}
	for _, approver := range r.Approvers {
		if !(Voter{Person: approver}).isIn(voters) {
			return ValidationError{Message{Kind: ErrCannotVote, Name: approver.Name}}
		}
	}
	return nil
}

func countPeople(voters []Voter) int { return len(sliceutil.Filter(voters, Voter.IsHuman)) }

// IsSealed reports whether people's ballots are currently hidden.
func (i Item) IsSealed() bool { return i.Sealed && i.Outcome == Undecided }

// GetQuorum returns the number of deciding ballots that a count at the deadline requires.
func (i Item) GetQuorum() int {
	if i.Quorum > 0 {
		return i.Quorum
	}
	return len(sliceutil.Filter(i.EligibleVoters(), func(v Voter) bool { return v.IsHuman() == i.HasPeople() }))/2 + 1
}

// GetTurnout returns the number of deciding ballots, abstentions included.
func (i Item) GetTurnout() int { return len(i.listDecidingBallots()) }

// ListPendingApprovers returns the approvers who have not approved. On a choice, an approval is a ballot for a leading option.
// While the item is sealed it returns only those without a ballot, so that the result discloses no choice.
func (i Item) ListPendingApprovers() []Person {
	if i.IsSealed() {
		return sliceutil.Filter(i.Approvers, func(p Person) bool { return i.findBallot(Voter{Person: p}) == nil })
	}
	return i.listNonApprovers()
}

func (i Item) listNonApprovers() []Person {
	approvals := []reply.Choice{reply.Approve}
	if i.HasOptions() {
		approvals = i.listLeadingChoices()
	}
	return sliceutil.Filter(i.Approvers, func(p Person) bool {
		ballot := i.findBallot(Voter{Person: p})
		return ballot == nil || !slices.Contains(approvals, ballot.Choice)
	})
}

// isCountable reports whether the item has every ballot, or is overdue and has its quorum and approvals.
func (i Item) isCountable() bool {
	return len(i.MissingVoters()) == 0 || i.Overdue && i.GetTurnout() >= i.GetQuorum() && len(i.ListPendingApprovers()) == 0
}

// getNextTimer returns the time of the open item's next reminder or else of its pending deadline, or the zero time.
func (i Item) getNextTimer() time.Time {
	if !i.RemindAt.IsZero() || i.Overdue {
		return i.RemindAt
	}
	return i.Deadline
}

// startTimers sets the deadline and the first reminder of a version that opens at now.
func (i *Item) startTimers(now time.Time) {
	i.Deadline, i.Overdue, i.RemindAt, i.ReminderCount = time.Time{}, false, now.Add(reminderInterval), 0
	if i.VotePeriod > 0 {
		i.Deadline, i.RemindAt = now.Add(i.VotePeriod), time.Time{}
	}
	if i.VotePeriod > reminderInterval {
		i.RemindAt = i.Deadline.Add(-reminderInterval)
	}
}

// fireItemTimers counts or escalates each item whose deadline is due, and sends the reminders that are due.
func (b *Branch) fireItemTimers() {
	for _, item := range b.listOpenItems() {
		switch {
		case b.isDue(item.Deadline) && !item.Overdue:
			if item.Overdue, item.RemindAt = true, (time.Time{}); item.isCountable() {
				b.closeByCount(item)
			} else {
				b.appendEntry(Entry{Kind: EntryDeadlineMissed, Item: item.clone()})
				b.enqueueEdit(item.OpenedSeq)
			}
		case b.isDue(item.RemindAt):
			item.RemindAt = time.Time{}
			if item.ReminderCount++; b.postReminder(item, "") && item.Deadline.IsZero() && item.ReminderCount < maxDailyReminders {
				item.RemindAt = b.now.Add(reminderInterval)
			}
		}
	}
}

// postReminder notifies the people without a ballot on item, and reports whether there are any. actorName is empty for a timer.
func (b *Branch) postReminder(item *Item, actorName string) bool {
	names := VoterNames(sliceutil.Filter(item.MissingVoters(), Voter.IsHuman))
	for recipients := range slices.Chunk(names, maxReminderRecipients) {
		b.appendEntry(Entry{Kind: EntryReminder, Author: actorName, Recipients: recipients, Item: item.clone()})
	}
	return len(names) > 0
}

// RemindVoters posts a reminder for the item number, or for every open item if number is 0.
func (b *Branch) RemindVoters(actor Person, number int) error {
	items := b.listOpenItems()
	if number != 0 || len(items) == 0 {
		item, err := b.findOpenItem(number)
		if err != nil {
			return err
		}
		items = []*Item{item}
	}
	isPosted := false
	for _, item := range items {
		isPosted = b.postReminder(item, actor.Name) || isPosted
	}
	if !isPosted {
		return ErrNobodyToRemind
	}
	return nil
}
