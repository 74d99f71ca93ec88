package rt

import (
	"slices"
	"time"

	"roundtable/internal/sliceutil"
)

// GracePeriod is how long a paused branch accepts in-flight replies and ballots.
const GracePeriod = 30 * time.Second

// Record is the branch state at one version of the decision record. The remaining data is in the log.
type Record struct {
	Version      int                `json:"version"`
	RunState     RunState           `json:"run_state"`
	Items        []Item             `json:"items,omitempty"`
	Participants []ParticipantState `json:"participants"`
	Moderators   []Person           `json:"moderators"`
	TotalUsage   Usage              `json:"total_usage"`
}

// BuildRecord returns a Record of the current state.
func (b *Branch) BuildRecord() Record {
	return Record{
		Version: b.Counters.RecordCount, RunState: b.RunState, TotalUsage: b.TotalUsage,
		Items:        sliceutil.Map(b.Items, func(i Item) Item { return *i.clone() }),
		Participants: slices.Clone(b.Participants), Moderators: slices.Clone(b.Moderators),
	}
}

func (b *Branch) pause() {
	b.RunState, b.GraceDeadline = Paused, b.now.Add(GracePeriod)
	// Keep the vote turns of engines. Guests can cast a ballot without a turn.
	b.cancelTurns(func(t Turn) bool {
		return !t.Running && (t.Purpose != PurposeVote || b.ParticipantByName(t.Participant).IsGuest())
	})
	b.Counters.LastPostedRecordSeq = 0
}

// Close cancels all turns, defers the unsettled items and writes the record.
func (b *Branch) Close(actor Person) error {
	if b.RunState == Closed {
		return Message{Kind: ErrAlreadyClosed, BranchKind: b.Kind}
	}
	b.postNotice(Message{Kind: NoticeClosed, Actor: actor.Name, BranchKind: b.Kind})
	b.closeBranch(actor.Name)
	return nil
}

// closeBranch sets RunState to Closed and cancels all turns. The later steps of Apply complete the transition.
func (b *Branch) closeBranch(actorName string) {
	b.RunState, b.GraceDeadline, b.PendingItemText, b.PendingAdopter, b.Invitations = Closed, time.Time{}, "", "", nil
	b.change.isClosing, b.change.closerName = true, actorName
	b.cancelTurns(func(Turn) bool { return true })
}

// completeClose completes the review and defers the unsettled items of a branch that this change closes.
func (b *Branch) completeClose() {
	if !b.change.isClosing {
		return
	}
	if b.isReviewInProgress() {
		b.completeReview()
	}
	b.deferUnsettledItems(b.change.closerName, "the roundtable closed")
	b.QueuedNotes = nil
}

// updateRecord writes and posts a new record version if a paused or closed branch has changed.
func (b *Branch) updateRecord() {
	if b.RunState.AcceptsTurns() {
		return
	}
	if len(b.Turns) == 0 && !slices.ContainsFunc(b.Items, func(i Item) bool { return !i.Outcome.IsSettled() }) {
		b.GraceDeadline = time.Time{}
	}
	for i := range b.Participants {
		if guest := &b.Participants[i]; guest.IsGuest() && b.IsGuestDone(guest) {
			guest.OnlineUntil = time.Time{}
		}
	}
	if b.Kind.IsOneToOne() {
		return
	}
	if b.Counters.LastRecordChangeSeq > b.Counters.LastRecordSeq {
		b.indexBranch(b.formatReviewSummary())
		b.Counters.RecordCount++
		record := b.BuildRecord()
		b.Counters.LastRecordSeq = b.appendEntry(Entry{Kind: EntryRecord, Record: &record})
		defer b.reportResultToSource() // after the record, which it links to
	}
	if b.Kind == KindReview && b.Counters.RecordCount == 1 {
		return // the review result card replaces the first record
	}
	// Post the first version immediately, and the last one when the grace period ends.
	if b.Counters.LastPostedRecordSeq == 0 || b.Counters.LastPostedRecordSeq < b.Counters.LastRecordSeq && b.GraceDeadline.IsZero() {
		b.Counters.LastPostedRecordSeq = b.Counters.LastRecordSeq
		b.enqueuePost(Post{Entry: b.Counters.LastRecordSeq, Card: MainCard})
		b.enqueueEdit(openingSeq)
	}
}

// Resume reopens a paused or closed branch.
func (b *Branch) Resume(actor Person) error {
	if err := b.requireActive(); err != nil {
		return err
	}
	if b.RunState.AcceptsTurns() {
		return Message{Kind: ErrAlreadyOpen, BranchKind: b.Kind}
	}
	b.RunState, b.GraceDeadline, b.Unattended = Waiting, time.Time{}, false
	b.postRecordNotice(Message{Kind: NoticeReopened, Actor: actor.Name, BranchKind: b.Kind})
	b.enqueueEdit(openingSeq)
	b.change.promptModerator = true
	return nil
}

// MarkUnreachable closes a branch whose thread cannot be posted to, so that it uses no more tokens.
func (b *Branch) MarkUnreachable() {
	if b.RunState != Closed {
		b.postNotice(Message{Kind: NoticeUnreachable, BranchKind: b.Kind})
		b.closeBranch("")
	}
	b.Unreachable = true
}

// MarkReachable resumes delivery of the branch's posts.
func (b *Branch) MarkReachable() { b.Unreachable = false }
