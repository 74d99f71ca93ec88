package rt

import "roundtable/internal/sliceutil"

// StopTurns cancels every active turn.
func (b *Branch) StopTurns(actor Person) error {
	if len(b.Turns) == 0 {
		return ErrNoActiveTurns
	}
	b.postNotice(Message{Kind: NoticeTurnsStopped, Actor: actor.Name})
	b.PendingItemText, b.PendingAdopter = "", ""
	b.cancelTurns(func(Turn) bool { return true })
	return nil
}

// cancelTurns revokes the turns that satisfy match, and cancels all queued turns and automatic rounds.
func (b *Branch) cancelTurns(match func(Turn) bool) {
	b.revokeTurns(match)
	b.AutoRoundsLeft = 0
	for i, pending := range b.PendingAnswers {
		b.PendingAnswers[i].Failed = true
		b.enqueueEdit(pending.QuestionSeq)
	}
	for i, roundParticipant := range b.Round.Participants {
		if roundParticipant.Status == ParticipantWaiting {
			b.Round.Participants[i].Status = ParticipantStopped
		}
	}
}

func (b *Branch) revokeTurns(match func(Turn) bool) {
	for _, turn := range sliceutil.Filter(b.Turns, match) {
		b.releaseTurn(turn, ParticipantStopped)
	}
}
