package rt

import (
	"slices"
	"time"

	"roundtable/rt/ranking"
)

// Entry is an immutable event in a branch's log.
type Entry struct {
	Seq       int       `json:"seq"` // 1-based, contiguous
	Kind      EntryKind `json:"kind"`
	CreatedAt time.Time `json:"created_at"`
	// Round is the current round number when the entry was created.
	Round int `json:"round,omitempty"`
	// Author is the name of a person or a participant, depending on Kind. It is empty for the bot.
	Author string `json:"author,omitempty"`
	Text   string `json:"text,omitempty"`

	Message        *Message        `json:"message,omitempty"`         // EntryNotice, EntryWarning, EntryTurnFailed; format 1 stored a sentence in Text instead
	Document       DocumentContent `json:"document,omitzero"`         // EntryDocument
	Recipients     []string        `json:"recipients,omitempty"`      // EntryQuestion, EntryTaskAssigned, EntryReminder
	Reply          *Reply          `json:"reply,omitempty"`           // EntryReply, EntryTurnFailed, EntryRawReply
	RoundSnapshot  *Round          `json:"round_snapshot,omitempty"`  // EntryRoundStarted, EntryRoundEnded, EntryModeratorPrompt
	Claim          int             `json:"claim,omitempty"`           // EntryStruck
	NoteSeq        int             `json:"note_seq,omitempty"`        // EntrySteeringNote, EntryStruck: the entry that first recorded the note
	Ballot         *Ballot         `json:"ballot,omitempty"`          // EntryBallot
	Item           *Item           `json:"item,omitempty"`            // EntryItemOpened, EntryPartialTally, EntryReminder, EntryDeadlineMissed, EntryItemClosed
	PreviousItem   *Item           `json:"previous_item,omitempty"`   // EntryItemOpened: the superseded version
	Record         *Record         `json:"record,omitempty"`          // EntryRecord
	Summary        *Summary        `json:"summary,omitempty"`         // EntrySummarySent, EntrySummaryReceived
	ReviewResult   *ReviewResult   `json:"review_result,omitempty"`   // EntryReviewResult
	Diff           *Diff           `json:"diff,omitempty"`            // EntryPatch
	Unfinished     bool            `json:"unfinished,omitempty"`      // EntryPatch
	ReviewLocation *Location       `json:"review_location,omitempty"` // EntryReviewResult, EntryTaskAssigned: an implementation's review thread
	JSON           bool            `json:"json,omitempty"`            // EntryExport

	// FromTeammate is true for an EntryQuestion whose author was not a moderator.
	FromTeammate bool `json:"from_teammate,omitempty"`

	// RankingDoc returns Text indexed for ranking. Log.Append sets it.
	RankingDoc func() *ranking.Doc `json:"-"`
	// isAlreadyPosted is true for an EntryComment that is a message in the thread.
	isAlreadyPosted bool
}

// EntryKind is the event type of an Entry.
type EntryKind string

// EntryKind values.
const (
	EntryBranchOpened    EntryKind = "branch_opened"
	EntryDocument        EntryKind = "document"        // Author holds the document name
	EntryInheritedReply  EntryKind = "inherited_reply" // a reply copied from the parent branch
	EntryRoundStarted    EntryKind = "round_started"
	EntryRoundEnded      EntryKind = "round_ended"
	EntrySteeringNote    EntryKind = "steering_note"
	EntryNoteQueued      EntryKind = "note_queued" // a steering note that arrived during a round
	EntryComment         EntryKind = "comment"
	EntryQuestion        EntryKind = "question"
	EntryReply           EntryKind = "reply"
	EntryTurnFailed      EntryKind = "turn_failed"
	EntryRawReply        EntryKind = "raw_reply"    // unprocessed text of a check, a ballot or a retried reply
	EntryStruck          EntryKind = "claim_struck" // a claim or a steering note was struck
	EntryItemOpened      EntryKind = "item_opened"
	EntryBallot          EntryKind = "ballot"
	EntryPartialTally    EntryKind = "partial_tally" // the vote turns have ended and the item is still open
	EntryReminder        EntryKind = "reminder"
	EntryDeadlineMissed  EntryKind = "deadline_missed" // the deadline passed without the quorum or an approval
	EntryItemClosed      EntryKind = "item_closed"
	EntryModeratorPrompt EntryKind = "moderator_prompt" // the branch is waiting for the moderator
	EntryNotice          EntryKind = "notice"
	EntryWarning         EntryKind = "warning"
	EntryRecord          EntryKind = "record"
	EntrySummarySent     EntryKind = "summary_sent"     // the summary was sent to the parent
	EntrySummaryReceived EntryKind = "summary_received" // a child branch was adopted
	EntryReviewResult    EntryKind = "review_result"
	EntryTaskAssigned    EntryKind = "task_assigned"
	EntryPatch           EntryKind = "patch"
	EntryExport          EntryKind = "export"
)

// appendEntry appends e to the log, enqueues its cards and returns its sequence number.
func (b *Branch) appendEntry(e Entry) int {
	b.Counters.EntryCount++
	e.Seq, e.CreatedAt, e.Round = b.Counters.EntryCount, b.now, b.Round.Number
	if slices.Contains([]EntryKind{EntryBranchOpened, EntryReply, EntrySteeringNote, EntryNoteQueued, EntryRoundEnded, EntryStruck, EntryItemOpened, EntryBallot, EntryItemClosed, EntrySummaryReceived, EntryReviewResult}, e.Kind) {
		b.Counters.LastRecordChangeSeq = e.Seq
	}
	b.change.Entries, b.change.Posts = append(b.change.Entries, e), append(b.change.Posts, b.buildPosts(e, false)...)
	return e.Seq
}
