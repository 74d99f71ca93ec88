package rt

import (
	"cmp"
	"slices"

	"roundtable/internal/sliceutil"
)

// CanRetry reports whether a turn failed or was stopped: a draft, or a turn of
// the latest round, the latest question or an open item.
func (b *Branch) CanRetry() bool {
	return slices.ContainsFunc(b.Round.Participants, b.needsRetry) || b.hasRetryableDraft() && !b.RetryDrafts ||
		slices.ContainsFunc(b.PendingAnswers, func(a PendingAnswer) bool { return a.Failed && b.isOnline(a.Participant) }) ||
		slices.ContainsFunc(b.listOpenItems(), func(i *Item) bool { return len(b.listIdleVoters(i)) > 0 })
}

func (b *Branch) needsRetry(s RoundParticipant) bool { return s.isUnanswered() && b.isOnline(s.Name) }

func (b *Branch) hasRetryableDraft() bool { return slices.ContainsFunc(b.MissedDrafts, b.isOnline) }

// RetryTurns grants the failed and stopped turns again. A planned cross-check follows them, and a review's result is recomputed.
func (b *Branch) RetryTurns() error {
	if err := cmp.Or(b.requireOpen(), b.requireBudget()); err != nil {
		return err
	}
	if !b.CanRetry() {
		return ErrNothingToRetry
	}
	for i, roundParticipant := range b.Round.Participants {
		if b.needsRetry(roundParticipant) {
			b.Round.Participants[i].Status, b.Round.InProgress = ParticipantWaiting, true
			if b.Round.Kind == DraftRound {
				b.AutoRoundsLeft = max(b.AutoRoundsLeft, boolToInt(b.Round.CheckFollows))
				b.MissedDrafts = slices.DeleteFunc(b.MissedDrafts, func(name string) bool { return name == roundParticipant.Name })
			}
			if b.Round.Kind == DraftRound || b.Round.Kind == CheckRound {
				b.reopenReview()
			}
		}
	}
	if b.hasRetryableDraft() {
		b.RetryDrafts = true
		b.reopenReview()
		if !b.Round.InProgress {
			b.continueDraftRetry()
		}
	}
	for i, pending := range b.PendingAnswers {
		b.PendingAnswers[i].Failed = !b.isOnline(pending.Participant)
	}
	for _, item := range b.listOpenItems() {
		b.grantVoteTurns(item)
	}
	return nil
}

// continueDraftRetry starts the round of missed drafts, or the cross-check that follows that round. It reports whether it started one.
func (b *Branch) continueDraftRetry() bool {
	isRequested := b.RetryDrafts
	b.RetryDrafts = false
	switch {
	case isRequested && b.hasRetryableDraft():
		b.startRoundWith(Round{Kind: DraftRound, IsRetry: true, Participants: sliceutil.Filter(b.selectRoundParticipants(DraftRound), func(p RoundParticipant) bool {
			return slices.Contains(b.MissedDrafts, p.Name)
		})})
		b.MissedDrafts = sliceutil.Filter(b.MissedDrafts, func(name string) bool { return !b.isOnline(name) })
	case b.Round.IsRetry && b.Round.hasReplies() && b.isDraftCheckPending():
		b.startRound(CheckRound)
	default:
		return false
	}
	return true
}

// recordMissedDrafts updates MissedDrafts from the draft round that has just ended. In a review, a draft with no verdict is missed too.
func (b *Branch) recordMissedDrafts() {
	for _, roundParticipant := range b.Round.Participants {
		b.MissedDrafts = slices.DeleteFunc(b.MissedDrafts, func(name string) bool { return name == roundParticipant.Name })
		if participant := b.ParticipantByName(roundParticipant.Name); participant != nil && (roundParticipant.isUnanswered() || b.Kind == KindReview && participant.Verdict == "") {
			b.MissedDrafts = append(b.MissedDrafts, roundParticipant.Name)
		}
	}
}
