package rt

import (
	"cmp"
	"slices"
)

// AddSteeringNote records text as a steering round and starts the next round. If a round is in progress, the note is queued.
func (b *Branch) AddSteeringNote(actor Person, text string) error {
	if err := cmp.Or(b.requireOpen(), validateText("note", text, MaxTextChars), b.prepareRound()); err != nil {
		return err
	}
	if len(b.QueuedNotes) == maxQueued {
		return Message{Kind: ErrQueuedNoteLimit, Limit: maxQueued}
	}
	b.QueuedNotes = append(b.QueuedNotes, QueuedNote{Author: actor.Name, Text: text})
	if b.Round.InProgress {
		b.logQueuedNotes()
		b.enqueueEdit(b.Round.StartSeq)
	} else {
		b.beginNextRound()
	}
	return nil
}

// StartNextRound starts a draft, check or debate round.
func (b *Branch) StartNextRound() error {
	if err := cmp.Or(b.requireNoActiveRound(), b.prepareRound()); err != nil {
		return err
	}
	b.beginNextRound()
	return nil
}

// StartSynthesisRound starts a round in which one participant summarizes. MaxRounds does not apply.
func (b *Branch) StartSynthesisRound() error {
	if err := cmp.Or(b.requireNoActiveRound(), b.requireBudget()); err != nil {
		return err
	}
	switch {
	case b.Counters.RoundReplyCount == 0:
		return ErrNothingToSynthesize
	case len(b.listOnlineParticipants()) == 0:
		return ErrNoOnlineParticipants
	case len(b.listNonBlindParticipants()) == 0:
		return ErrAllParticipantsBlind
	}
	b.flushNotes()
	b.startRound(SynthesisRound)
	return nil
}

func (b *Branch) requireNoActiveRound() error {
	if b.RunState.AcceptsTurns() && b.Round.InProgress {
		return Message{Kind: ErrRoundInProgress, Number: b.Round.Number}
	}
	return b.requireOpen()
}

func (b *Branch) checkRoundLimit() error {
	if b.Counters.RoundCount >= b.MaxRounds {
		return Message{Kind: ErrRoundLimit, Limit: b.MaxRounds, Unresolved: b.GetUnresolved()}
	}
	return b.requireBudget()
}

// prepareRound returns an error if no round can start. Before the first round it calls planRounds.
func (b *Branch) prepareRound() error {
	if len(b.listOnlineParticipants()) == 0 {
		return ErrNoOnlineParticipants
	}
	if b.Counters.RoundCount == 0 {
		if err := b.planRounds(); err != nil {
			return err
		}
	}
	return b.checkRoundLimit()
}

// planRounds sets the default Mode from the online participants, and initializes AutoRoundsLeft.
func (b *Branch) planRounds() error {
	nonBlindCount := len(b.listNonBlindParticipants())
	switch {
	case b.Mode == "" && nonBlindCount >= 3:
		b.Mode = Crosscheck
	case b.Mode == "":
		b.Mode = Deliberative
	case b.Mode == Crosscheck && (nonBlindCount == 0 || len(b.listOnlineParticipants()) < 2):
		return ValidationError{ErrTooFewCheckers}
	}
	if b.AutoRoundsLeft == 0 && b.Mode == Crosscheck {
		b.AutoRoundsLeft = 2
	}
	b.AutoRoundsLeft = max(0, b.AutoRoundsLeft-1)
	b.enqueueEdit(openingSeq)
	return nil
}

func (b *Branch) beginNextRound() {
	b.flushNotes()
	switch {
	case b.Counters.RoundReplyCount == 0:
		b.startRound(DraftRound)
	case b.isDraftCheckPending():
		b.startRound(CheckRound)
	default:
		b.startRound(DebateRound)
	}
}

// isDraftCheckPending reports whether the next round is the cross-check of the drafts.
func (b *Branch) isDraftCheckPending() bool {
	return b.Mode == Crosscheck && b.Round.Kind == DraftRound && len(b.listCheckers()) > 0
}

// startAutoRound starts the next round if AutoRoundsLeft is positive or a note is queued.
func (b *Branch) startAutoRound() {
	// A turn that was stopped by RemoveParticipant does not cancel the automatic rounds.
	stopped := slices.ContainsFunc(b.Round.Participants, func(p RoundParticipant) bool {
		return p.Status == ParticipantStopped && b.ParticipantByName(p.Name) != nil
	})
	if stopped || !b.RunState.AcceptsTurns() {
		b.AutoRoundsLeft, b.RetryDrafts = 0, false
		return
	}
	if b.continueDraftRetry() {
		return
	}
	areClaimsSettled := b.Round.Kind == CheckRound && b.Round.hasOnlySettledClaims()
	if areClaimsSettled || !b.Round.hasReplies() {
		b.AutoRoundsLeft = 0
	}
	if b.AutoRoundsLeft == 0 && len(b.QueuedNotes) == 0 {
		return
	}
	if b.isReviewInProgress() && !b.isDraftCheckPending() {
		return
	}
	if err := b.prepareRound(); err != nil {
		b.AutoRoundsLeft = 0
		b.postWarning(err)
		return
	}
	planned := b.AutoRoundsLeft > 0
	b.AutoRoundsLeft = max(0, b.AutoRoundsLeft-1)
	if planned && b.isDraftCheckPending() {
		// Check prompts exclude steering notes, so queued notes stay queued for one more round.
		b.startRound(CheckRound)
		return
	}
	if planned && b.Mode == Crosscheck && b.Round.Kind == DraftRound {
		b.postNotice(Message{Kind: NoticeCheckSkipped})
	}
	b.beginNextRound()
}
