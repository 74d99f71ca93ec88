package rt

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// TurnID identifies a turn within one branch.
type TurnID int

// TurnPurpose is the task that a turn performs.
type TurnPurpose string

// TurnPurpose values.
const (
	PurposeSpeak     TurnPurpose = "speak"
	PurposeAnswer    TurnPurpose = "answer"
	PurposeCheck     TurnPurpose = "check"
	PurposeVote      TurnPurpose = "vote"
	PurposeSummarize TurnPurpose = "summarise"
	PurposeImplement TurnPurpose = "implement"
)

// Turn is a request for one reply from one participant.
type Turn struct {
	ID          TurnID      `json:"id"`
	Participant string      `json:"participant"`
	Purpose     TurnPurpose `json:"purpose"`
	Round       int         `json:"round,omitempty"`
	// RequestSeq is the entry that requested the turn. That entry's live card displays the progress.
	RequestSeq int `json:"request_seq"`
	// LastVisibleSeq is the last entry that the prompt may include.
	LastVisibleSeq  int   `json:"last_visible_seq"`
	Draft           bool  `json:"draft,omitempty"`
	Sequential      bool  `json:"sequential,omitempty"`        // the prompt includes this round's earlier replies
	ClaimIDs        []int `json:"claim_ids,omitempty"`         // claims to check, in prompt order
	ProposalIDs     []int `json:"proposal_ids,omitempty"`      // proposals to check, in prompt order
	HasParsedChecks bool  `json:"has_parsed_checks,omitempty"` // at least one check has been parsed
	Item            int   `json:"item,omitempty"`              // number of the item to vote on

	// LastVisibleProposalID is the last proposal that existed when the turn was granted.
	LastVisibleProposalID int `json:"last_visible_proposal_id,omitempty"`

	// Background is true for the answer to a teammate's question, or to a question asked after the branch ended. The turn neither
	// delays nor causes a moderator prompt, and is not canceled when GracePeriod expires.
	Background bool `json:"background,omitempty"`

	Attempt int  `json:"attempt,omitempty"`
	Running bool `json:"running,omitempty"`
	// Engine is the engine of the latest attempt. It is empty for a guest.
	Engine string `json:"engine,omitempty"`
	// FallbackEngine, if set, runs the turn instead of the participant's engine. PriorAttempts counts the attempts on earlier
	// engines.
	FallbackEngine string `json:"fallback_engine,omitempty"`
	PriorAttempts  int    `json:"prior_attempts,omitempty"`
	// BackoffCount is the number of attempts that an overloaded server rejected, and BackoffTime the sum of the delays after them.
	BackoffCount int           `json:"backoff_count,omitempty"`
	BackoffTime  time.Duration `json:"backoff_time,omitempty"`
	// NotBefore is the earliest start time of the next attempt.
	NotBefore time.Time `json:"not_before,omitzero"`
	// Deadline is when a guest's attempt times out. For an engine, the worker enforces the timeout.
	Deadline time.Time `json:"deadline,omitzero"`
	// ParseError describes the unparsable reply that caused a retry, or is empty.
	ParseError string `json:"parse_error,omitempty"`
}

// IsIsolated reports whether t is a draft turn whose prompt includes no conversation.
func (t Turn) IsIsolated() bool { return t.Draft && !t.Sequential }

// Failure describes an attempt that produced no reply.
type Failure struct {
	Cause     string
	Retryable bool
	// Overloaded is set when the server is rate limiting or temporarily unavailable.
	Overloaded bool
	RetryAfter time.Duration
	// FallbackEngine, if set, runs the turn unless it is retried on the current engine.
	FallbackEngine string

	// kind is set if this package detected the failure. Cause is then the Text of that message, not a sentence.
	kind MessageKind
}

// minBackoffTime is the minimum total time that a turn waits for an overloaded server before it fails.
const minBackoffTime = time.Minute

// maxRetryDelay is the largest Failure.RetryAfter for which a turn is retried.
const maxRetryDelay = 15 * time.Minute

// FindTurn returns the active turn with id, or nil.
func (b *Branch) FindTurn(id TurnID) *Turn {
	return sliceutil.Find(b.Turns, func(t Turn) bool { return t.ID == id })
}

func (b *Branch) grantTurn(t Turn) {
	b.Counters.LastTurnID++
	t.ID, t.LastVisibleProposalID = b.Counters.LastTurnID, b.Counters.ProposalCount
	b.Turns = append(b.Turns, t)
	b.enqueueEdit(t.RequestSeq)
}

// BeginTurn starts an attempt at the turn id, and reports whether to call the engine.
func (b *Branch) BeginTurn(id TurnID, daily DailyBudget) (Turn, bool) {
	turn := b.FindTurn(id)
	if turn == nil {
		return Turn{}, false
	}
	if err := b.CheckBudget(Usage{}, daily); err != nil {
		// If Running is true here, the worker of the previous attempt was lost.
		turn.Running = false
		b.cancelTurns(func(t Turn) bool { return !t.Running && !b.ParticipantByName(t.Participant).IsGuest() })
		b.postWarning(err)
		return Turn{}, false
	}
	if turn.Attempt > 0 && !b.canRetryTurn(*turn) {
		b.recordTurnFailure(*turn, Message{Kind: FailureInterrupted})
		return Turn{}, false
	}
	turn.Attempt++
	turn.Running, turn.NotBefore, turn.Engine = true, time.Time{}, b.GetTurnEngine(*turn)
	b.enqueueEdit(turn.RequestSeq)
	return *turn, true
}

// endAttempt adds usage to the totals. It returns the turn of attempt, or nil if the turn was revoked or a later attempt has
// started.
func (b *Branch) endAttempt(attempt Turn, usage Usage) *Turn {
	b.TotalUsage = b.TotalUsage.Add(usage)
	if usage.Tokens() > 0 {
		b.change.Charges = append(b.change.Charges, Charge{attempt.Engine, usage})
	}
	if participant := b.ParticipantByName(attempt.Participant); participant != nil {
		participant.TotalUsage = participant.TotalUsage.Add(usage)
	}
	if roundParticipant := b.findRoundParticipant(attempt); roundParticipant != nil {
		roundParticipant.Usage = roundParticipant.Usage.Add(usage)
	}
	if turn := b.FindTurn(attempt.ID); turn != nil && turn.Running && turn.Attempt == attempt.Attempt {
		return turn
	}
	return nil
}

// FailTurn ends attempt with failure, and requeues the turn if WillRetry is true or failure.FallbackEngine can run it.
func (b *Branch) FailTurn(attempt Turn, usage Usage, failure Failure) {
	switch turn := b.endAttempt(attempt, usage); {
	case turn == nil:
	case failure.FallbackEngine != "" && !b.WillRetry(*turn, failure) && b.acceptsAttempts(*turn):
		b.switchToFallback(turn, failure)
	case failure.RetryAfter > maxRetryDelay:
		b.recordTurnFailure(*turn, Message{Kind: FailureRetryDelayTooLong, Text: failure.Cause, Duration: failure.RetryAfter.Round(time.Minute)})
	case !b.WillRetry(*turn, failure):
		b.recordTurnFailure(*turn, Message{Kind: cmp.Or(failure.kind, FailureReported), Text: failure.Cause})
	case failure.Overloaded:
		delay := max(failure.RetryAfter, time.Second<<turn.BackoffCount)
		turn.BackoffCount++
		turn.BackoffTime += delay
		b.requeueTurn(turn, delay)
	default:
		b.requeueTurn(turn, cmp.Or(failure.RetryAfter, time.Duration(turn.Attempt*turn.Attempt)*time.Second))
	}
}

// WillRetry reports whether FailTurn requeues turn on the same engine after failure.
func (b *Branch) WillRetry(turn Turn, failure Failure) bool {
	if failure.Overloaded {
		failure.Retryable = turn.BackoffTime < minBackoffTime || turn.Attempt-turn.PriorAttempts < MaxAttempts
	}
	return failure.Retryable && failure.RetryAfter <= maxRetryDelay && b.canRetryTurn(turn)
}

// EndFailedTurn is FailTurn, except that a patch in result.CommitResult is reviewed as unfinished.
func (b *Branch) EndFailedTurn(attempt Turn, result TurnResult, failure Failure) {
	if result.CommitResult.Patch == "" {
		failure.Cause = strings.TrimSpace(failure.Cause + " " + result.CommitResult.Problem)
		failure.FallbackEngine = result.FallbackEngine
		b.FailTurn(attempt, result.Usage, failure)
	} else if turn := b.endAttempt(attempt, result.Usage); turn != nil {
		b.postNotice(Message{Kind: NoticeEditsOfFailedTurn, Name: turn.Participant, Text: failure.Cause})
		b.releaseTurn(*turn, ParticipantDone)
		b.handleCommitResult(result.CommitResult, true)
	}
}

// canRetryTurn reports whether t may have another attempt on its current engine.
func (b *Branch) canRetryTurn(t Turn) bool {
	return t.Attempt-t.PriorAttempts-t.BackoffCount < MaxAttempts && b.acceptsAttempts(t)
}

// acceptsAttempts reports whether the run state allows an attempt at t. In a paused branch only vote turns and background turns have attempts.
func (b *Branch) acceptsAttempts(t Turn) bool {
	return b.RunState.AcceptsTurns() || t.Purpose == PurposeVote || t.Background
}

func (b *Branch) requeueTurn(t *Turn, delay time.Duration) {
	t.Running = false
	if delay > 0 {
		t.NotBefore = b.now.Add(delay)
	}
	b.enqueueEdit(t.RequestSeq)
}

// retryAfterParseError requeues t at most once, and reports whether it did.
func (b *Branch) retryAfterParseError(t *Turn, parseError string) bool {
	if t.ParseError != "" || !b.canRetryTurn(*t) {
		return false
	}
	t.ParseError = parseError
	b.requeueTurn(t, 0)
	return true
}

func (b *Branch) recordTurnFailure(t Turn, cause Message) {
	b.appendEntry(Entry{Kind: EntryTurnFailed, Author: t.Participant, Message: &cause, Reply: &Reply{Purpose: t.Purpose, RequestSeq: t.RequestSeq}})
	b.releaseTurn(t, ParticipantFailed)
}

// releaseTurn removes t from the active turns and records status.
func (b *Branch) releaseTurn(t Turn, status ParticipantStatus) {
	b.Turns = slices.DeleteFunc(b.Turns, func(u Turn) bool { return u.ID == t.ID })
	b.enqueueEdit(t.RequestSeq)
	if roundParticipant := b.findRoundParticipant(t); roundParticipant != nil {
		roundParticipant.Status = status
	}
	if t.Purpose == PurposeAnswer && !t.Background || t.Purpose == PurposeImplement {
		b.change.promptModerator = true
		if status != ParticipantDone && b.ParticipantByName(t.Participant) != nil && len(b.PendingAnswers) < maxQueued {
			b.PendingAnswers = append(b.PendingAnswers, PendingAnswer{Participant: t.Participant, QuestionSeq: t.RequestSeq, Failed: true, IsImplementation: t.Purpose == PurposeImplement})
		}
	}
}

func (b *Branch) findRoundParticipant(t Turn) *RoundParticipant {
	if t.Round != b.Round.Number {
		return nil
	}
	return sliceutil.Find(b.Round.Participants, func(p RoundParticipant) bool { return p.Name == t.Participant })
}

// GetAnswerForm returns the type of answer that turn asks for.
func (b *Branch) GetAnswerForm(turn Turn) reply.Form {
	switch {
	case turn.Purpose == PurposeCheck:
		return reply.ChecksForm
	case turn.Purpose == PurposeVote:
		return reply.NewBallotForm(len(b.Items[turn.Item-1].Options))
	case turn.Purpose != PurposeSpeak:
		return reply.FreeText
	case b.Kind == KindReview && turn.Draft:
		return reply.ReviewForm
	}
	return reply.SpeechForm
}
