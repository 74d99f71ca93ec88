package rt

import (
	"slices"
	"strings"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// Item is one version of an agenda item.
type Item struct {
	Number   int    `json:"number"`
	Version  int    `json:"version"`
	Text     string `json:"text"`
	Optional bool   `json:"optional,omitempty"`
	// ProposalID is the ID of the proposal that the item was created from, or 0.
	ProposalID int `json:"proposal_id,omitempty"`
	// ImplementationID is the branch that implements the item, if any.
	ImplementationID BranchID `json:"implementation_id,omitempty"`
	// OpenedSeq is the sequence number of the entry that opened this version.
	OpenedSeq int `json:"opened_seq"`

	// Options holds the 2 to 10 alternatives of a choice, in the order of their letters. It is nil for a yes-or-no item.
	Options []string `json:"options,omitempty"`
	// Chosen is the letter of the winning option. It is set only if Outcome is Approved.
	Chosen string `json:"chosen,omitempty"`
	// Deadline is the time at which the ballots cast so far are counted, or zero.
	Deadline time.Time `json:"deadline,omitzero"`
	// Overdue is true once Deadline has passed with the item open.
	Overdue bool `json:"overdue,omitempty"`
	VoteRules

	Voters     []Voter     `json:"voters"`
	Ballots    []Ballot    `json:"ballots,omitempty"`
	Exclusions []Exclusion `json:"exclusions,omitempty"`
	// Additions lists the voters that were added after the item opened.
	Additions []VoterAddition `json:"additions,omitempty"`
	// BallotsHidden hides the participants' ballots while any vote turn is active.
	BallotsHidden bool      `json:"ballots_hidden,omitempty"`
	RemindAt      time.Time `json:"remind_at,omitzero"`
	// ReminderCount is the number of this version's reminder timers that have fired.
	ReminderCount int `json:"reminder_count,omitempty"`

	Outcome Outcome `json:"outcome"`
	// Override is non-nil if Outcome was not computed from the ballots.
	Override *Override `json:"override,omitempty"`
}

// Voter is a participant or a person.
type Voter struct {
	Name string `json:"name"`
	// Person is zero for a participant.
	Person Person `json:"person,omitzero"`
}

// Ballot is one voter's choice on one version of an item.
type Ballot struct {
	Voter  Voter        `json:"voter"`
	Choice reply.Choice `json:"choice"`
	Reason string       `json:"reason,omitempty"`
	// Amendment is text that the voter wants added to the item. See Branch.ApplyAmendment.
	Amendment string `json:"amendment,omitempty"`
	// Objection is a participant's objection to another option of a choice.
	Objection reply.OptionObjection `json:"objection,omitzero"`
	// Advisory is true for a ballot from an ineligible voter, which does not count toward the majority.
	Advisory bool `json:"advisory,omitempty"`
}

// Exclusion is the public record that a voter without a ballot was made ineligible.
type Exclusion struct {
	Voter  Voter  `json:"voter"`
	Actor  string `json:"actor"`
	Reason string `json:"reason"`
}

// VoterAddition is the public record that a moderator added a voter to an open item.
type VoterAddition struct {
	Voter Voter  `json:"voter"`
	Actor string `json:"actor"`
}

const removedReason = "removed from the table"

// Override is a decision that replaces a tally.
type Override struct {
	Actor  string `json:"actor,omitempty"` // empty if the override was automatic, when the branch ended
	Reason string `json:"reason"`
	// PreviousOutcome is the outcome that the override replaced, ignoring an intermediate Deferred.
	PreviousOutcome Outcome `json:"previous_outcome,omitempty"`
	// PreviousChosen is the letter of the option that PreviousOutcome approved, if any.
	PreviousChosen string `json:"previous_chosen,omitempty"`
}

// Outcome is the voting state of an item.
type Outcome string

// Outcome values.
const (
	Undecided     Outcome = "open"
	Approved      Outcome = "approved"
	Rejected      Outcome = "rejected"
	Blocked       Outcome = "blocked"
	NeedsRevision Outcome = "needs_revision"
	Tied          Outcome = "tied"
	Deferred      Outcome = "deferred"
)

// IsDecided reports whether o is Approved or Rejected.
func (o Outcome) IsDecided() bool { return o == Approved || o == Rejected }

// IsSettled reports whether o is Approved, Rejected or Deferred.
func (o Outcome) IsSettled() bool { return o.IsDecided() || o == Deferred }

// DisplayName returns o with spaces instead of underscores.
func (o Outcome) DisplayName() string { return strings.ReplaceAll(string(o), "_", " ") }

// newPersonVoter returns a Voter for p. It adds a suffix if a participant has the same name, because ballots display only names.
func (b *Branch) newPersonVoter(p Person) Voter {
	if b.ParticipantByName(p.Name) != nil {
		return Voter{Name: p.Name + " (person)", Person: p}
	}
	return Voter{Name: p.Name, Person: p}
}

// IsHuman reports whether v is a person rather than a participant.
func (v Voter) IsHuman() bool { return v.Person.ID != "" }

func (v Voter) equals(other Voter) bool {
	if v.IsHuman() || other.IsHuman() {
		return v.Person.Is(other.Person)
	}
	return v.Name == other.Name
}

func (v Voter) isIn(voters []Voter) bool { return slices.ContainsFunc(voters, v.equals) }

// VoterNames returns the names of voters.
func VoterNames(voters []Voter) []string {
	return sliceutil.Map(voters, func(v Voter) string { return v.Name })
}

// EligibleVoters returns the voters that have not been excluded.
func (i Item) EligibleVoters() []Voter {
	return sliceutil.Filter(i.Voters, func(v Voter) bool {
		return !slices.ContainsFunc(i.Exclusions, func(e Exclusion) bool { return e.Voter.equals(v) })
	})
}

// MissingVoters returns the eligible voters that have no ballot.
func (i Item) MissingVoters() []Voter {
	return sliceutil.Filter(i.EligibleVoters(), func(v Voter) bool { return i.findBallot(v) == nil })
}

// VisibleBallots returns the ballots that may be displayed to users.
func (i Item) VisibleBallots() []Ballot {
	return sliceutil.Filter(i.Ballots, i.isVisible)
}

func (i Item) isVisible(b Ballot) bool {
	if b.Voter.IsHuman() {
		return !i.IsSealed()
	}
	return !i.BallotsHidden
}

// Objections returns the visible block and needs_revision ballots of eligible voters and of any person.
func (i Item) Objections() []Ballot {
	return sliceutil.Filter(i.VisibleBallots(), func(b Ballot) bool { return b.Choice.NeedsReason() && (!b.Advisory || b.Voter.IsHuman()) })
}

func (i Item) findBallot(v Voter) *Ballot {
	return sliceutil.Find(i.Ballots, func(b Ballot) bool { return b.Voter.equals(v) })
}

// clone copies the item for a log entry, so that later ballots do not modify the entry.
func (i Item) clone() *Item {
	i.Ballots, i.Exclusions = slices.Clone(i.Ballots), slices.Clone(i.Exclusions)
	return &i
}
