package rt

import (
	"slices"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// BranchID identifies a branch.
type BranchID string

// MergeStatus indicates whether a branch is active, adopted or archived.
type MergeStatus string

// MergeStatus values.
const (
	Active   MergeStatus = "active"
	Adopted  MergeStatus = "adopted"
	Archived MergeStatus = "archived"
)

// RunState is the execution state of a branch.
type RunState string

// RunState values.
const (
	Running RunState = "running"
	Waiting RunState = "waiting" // waiting for user input
	Paused  RunState = "paused"  // all required items are settled
	Closed  RunState = "closed"
)

// AcceptsTurns reports whether new turns can be granted in state s.
func (s RunState) AcceptsTurns() bool { return s == Running || s == Waiting }

// Branch is the bounded-size state of one thread. The full history is in its Log.
type Branch struct {
	BranchConfig
	MergeStatus MergeStatus `json:"merge_status"`
	RunState    RunState    `json:"run_state"`
	StartedAt   time.Time   `json:"started_at"`
	// Unreachable suspends delivery of the branch's posts until the next command.
	Unreachable bool `json:"unreachable,omitempty"`

	Participants []ParticipantState `json:"participants"`
	Moderators   []Person           `json:"moderators"`
	JoinedVoters []Person           `json:"joined_voters,omitempty"`
	Invitations  []Invitation       `json:"invitations,omitempty"`

	Round           Round           `json:"round"`
	Turns           []Turn          `json:"turns,omitempty"`
	QueuedNotes     []QueuedNote    `json:"queued_notes,omitempty"`
	PendingAnswers  []PendingAnswer `json:"pending_answers,omitempty"`
	Claims          []Claim         `json:"claims,omitempty"`           // input of the next check round
	DismissedClaims []uint32        `json:"dismissed_claims,omitempty"` // fingerprints of struck and rejected claims
	Proposals       []Proposal      `json:"proposals,omitempty"`
	// WithdrawnProposals can still become items by label, because other participants may back them.
	WithdrawnProposals []Proposal `json:"withdrawn_proposals,omitempty"`
	Items              []Item     `json:"items,omitempty"`

	// MissedDrafts lists the participants whose draft turn RetryTurns would grant. RetryDrafts is true while that retry waits for a
	// round to end.
	MissedDrafts []string `json:"missed_drafts,omitempty"`
	RetryDrafts  bool     `json:"retry_drafts,omitempty"`
	// CheckedFindings holds the findings that a review in progress has already cross-checked.
	CheckedFindings []Claim `json:"checked_findings,omitempty"`

	// ReviewResult is the result of this review, or of this implementation's latest review.
	ReviewResult      *ReviewResult `json:"review_result,omitempty"`
	Phase             Phase         `json:"phase,omitempty"`
	FailedReviewCount int           `json:"failed_review_count,omitempty"`
	// PendingAdopter is the name of the user whose adopt command is waiting for the chat summary.
	PendingAdopter string `json:"pending_adopter,omitempty"`

	// Supersedes lists the decisions that this branch replaced, and SupersededBy is the one that replaced it.
	Supersedes   []DecisionLink `json:"supersedes,omitempty"`
	SupersededBy *DecisionLink  `json:"superseded_by,omitempty"`
	// ReportedResult is a fingerprint of the result that was last posted to Source.
	ReportedResult string `json:"reported_result,omitempty"`
	// TeammateQuestionCounts is the number of questions that each non-moderator has asked, by Person.Key.
	TeammateQuestionCounts map[string]int `json:"teammate_question_counts,omitempty"`
	// GraceDeadline is the time at which a paused branch stops accepting late replies and ballots.
	GraceDeadline time.Time `json:"grace_deadline,omitzero"`
	TotalUsage    Usage     `json:"total_usage"`
	Counters      Counters  `json:"counters"`
	// UnpricedEngines lists the engines for which NoticeEngineUnpriced was posted.
	UnpricedEngines []string `json:"unpriced_engines,omitempty"`

	now    time.Time
	change Change
}

// Counters holds a branch's counts and sequence numbers.
type Counters struct {
	EntryCount      int    `json:"entry_count"`
	LastTurnID      TurnID `json:"last_turn_id"`
	RoundCount      int    `json:"round_count"` // excludes steering rounds
	ReplyCount      int    `json:"reply_count"`
	RoundReplyCount int    `json:"round_reply_count"` // replies with PurposeSpeak
	ClaimCount      int    `json:"claim_count"`
	ProposalCount   int    `json:"proposal_count"`
	RecordCount     int    `json:"record_count"`
	// Sequence numbers of the last entry that affects the record, of the last record written, and of the last record posted to the
	// thread.
	LastRecordChangeSeq int `json:"last_record_change_seq"`
	LastRecordSeq       int `json:"last_record_seq"`
	LastPostedRecordSeq int `json:"last_posted_record_seq"`
	// JoinNoticeSeq is the sequence number of the last join notice that has its own card.
	JoinNoticeSeq int `json:"join_notice_seq,omitempty"`
}

// Change is the output of one mutation. It is saved in the same transaction as the branch state.
type Change struct {
	Entries []Entry
	Posts   []Post
	Charges []Charge
	// SearchDocument is non-nil if the search index must be updated.
	SearchDocument *SearchDocument
	// ParentMutations and ChildMutation are applied to the parent and to each child, if any. NewChild is a branch to start. All
	// three run in the same transaction.
	ParentMutations []func(*Branch) error
	ChildMutation   func(*Branch) error
	NewChild        *ChildSpec

	// chatSummary is the summary text that advanceAdoption sends to the parent.
	chatSummary string
	// isClosing is true if closeBranch was called. closerName is the person who closed the branch, or "".
	isClosing  bool
	closerName string
	// adoptionSummary is non-nil if the branch is being adopted. sendSummaryToParent fills in its remaining fields.
	adoptionSummary *Summary
	// promptModerator is true if a round or an answer has just ended, so the moderator acts next.
	promptModerator bool
}

// ChildSpec describes a child branch that a mutation starts automatically.
type ChildSpec struct {
	BranchConfig BranchConfig
	Participants []Participant
}

// Apply runs mutation at time now, followed by the state transitions that it triggers. After an error b is partially modified
// and must be discarded.
func (b *Branch) Apply(now time.Time, mutation func(*Branch) error) (Change, error) {
	b.now, b.change = now, Change{}
	// Fire timers first, so that mutation cannot run between a deadline and its timer.
	b.fireTimers()
	if err := mutation(b); err != nil {
		return Change{}, err
	}
	b.tallyItems()          // can pause the branch, so it precedes the steps that grant turns
	b.advanceRound()        // can start an automatic round, whose entries the next answer must see
	b.grantAnswerTurn()     // the last step to grant a queued turn; the next three read b.Turns
	b.updatePhase()         // precedes the summary, which reports the phase
	b.advanceAdoption()     // can close a chat, which then gets no moderator prompt
	b.handleIdle()          // the last step that can close the branch
	b.completeClose()       // needs the last round's tally, and sets the final outcomes
	b.updateRecord()        // follows every entry that changes the record
	b.sendSummaryToParent() // the summary holds the final outcomes, and is posted after the record
	if b.change.isClosing || slices.ContainsFunc(b.change.Entries, b.changesChannelAnswer) {
		b.enqueueEdit(openingSeq)
	}
	if b.RunState.AcceptsTurns() {
		b.RunState = Waiting
		if len(b.Turns) > 0 {
			b.RunState = Running
		}
	}
	if b.Location.Platform == Local {
		b.change.Posts = nil
	}
	return b.change, nil
}

// handleIdle runs when at most vote turns and background turns remain. It opens PendingItemText, closes the branch or prompts the moderator.
func (b *Branch) handleIdle() {
	if b.RunState == Closed || slices.ContainsFunc(b.Turns, func(t Turn) bool { return t.Purpose != PurposeVote && !t.Background }) {
		return
	}
	if itemText := b.PendingItemText; itemText != "" && b.RunState.AcceptsTurns() && b.Counters.ReplyCount > 0 {
		b.PendingItemText = ""
		if b.ProposeItem(b.Creator, ItemRequest{Text: itemText}) == nil {
			return
		}
	}
	switch {
	case (b.Unattended || b.isReviewInProgress()) && len(b.Turns) == 0:
		b.closeBranch("")
	case b.Kind.IsOneToOne() && !b.CanRetry():
		// In a chat the reply cards have the buttons, so no prompt is needed.
	case !b.Unattended && b.change.promptModerator && b.RunState.AcceptsTurns():
		b.appendEntry(Entry{Kind: EntryModeratorPrompt, RoundSnapshot: b.Round.cloneWithoutClaims()})
	}
}

// Title returns the topic as one line of at most 80 characters.
func (b *Branch) Title() string { return reply.Truncate(CollapseWhitespace(b.Topic), 80) }

// NextTimerAt returns the earliest timer deadline, or the zero time if there is none.
func (b *Branch) NextTimerAt() time.Time {
	timers := []time.Time{b.GraceDeadline}
	for _, item := range b.listOpenItems() {
		timers = append(timers, item.getNextTimer())
	}
	for i := range b.Participants {
		if b.Participants[i].IsGuest() {
			timers = append(timers, b.getGuestDeadline(&b.Participants[i]))
		}
	}
	if timers = slices.DeleteFunc(timers, time.Time.IsZero); len(timers) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(timers, time.Time.Compare)
}

func (b *Branch) fireTimers() {
	if b.isDue(b.GraceDeadline) {
		b.revokeTurns(func(t Turn) bool { return !t.Background })
		b.deferUnsettledItems("", "the agenda was finished")
		b.GraceDeadline = time.Time{}
	}
	b.logQueuedNotes()
	b.fireItemTimers()
	b.expireGuests()
}

func (b *Branch) isDue(deadline time.Time) bool { return !deadline.IsZero() && !b.now.Before(deadline) }

func (b *Branch) requireActive() error {
	if b.MergeStatus != Active {
		return ErrFinal
	}
	return nil
}

func (b *Branch) requireOpen() error {
	if err := b.requireActive(); err != nil {
		return err
	}
	if !b.RunState.AcceptsTurns() {
		return Message{Kind: ErrBranchNotOpen, BranchKind: b.Kind, RunState: b.RunState}
	}
	return nil
}

// Unresolved describes what is still open in a branch.
type Unresolved struct {
	Items             []Item `json:"items,omitempty"` // only Number and Outcome are set
	ContestedClaimIDs []int  `json:"contested_claim_ids,omitempty"`
	UnverifiedCount   int    `json:"unverified_count,omitempty"`
	QueuedNoteCount   int    `json:"queued_note_count,omitempty"`
}

// GetUnresolved returns the unsettled items, open claims and queued notes.
func (b *Branch) GetUnresolved() Unresolved {
	unsettled := sliceutil.Filter(b.Items, func(i Item) bool { return !i.Outcome.IsSettled() })
	contested := sliceutil.Filter(b.Claims, func(c Claim) bool { return c.Result == Contested })
	return Unresolved{
		Items:             sliceutil.Map(unsettled, func(i Item) Item { return Item{Number: i.Number, Outcome: i.Outcome} }),
		ContestedClaimIDs: sliceutil.Map(contested, func(c Claim) int { return c.ID }),
		UnverifiedCount:   len(b.Claims) - len(contested), QueuedNoteCount: len(b.QueuedNotes),
	}
}
