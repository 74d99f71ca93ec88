package rt

import "cmp"

// GetTurnEngine returns the engine that runs the next attempt at turn.
func (b *Branch) GetTurnEngine(turn Turn) string {
	return cmp.Or(turn.FallbackEngine, b.ParticipantByName(turn.Participant).Engine)
}

// switchToFallback requeues turn on failure.FallbackEngine, with a full set of retries.
func (b *Branch) switchToFallback(turn *Turn, failure Failure) {
	cause := failure.Cause
	if failure.kind != "" {
		cause = "(" + cause + ")" // a phrase, not a sentence
	}
	b.postNotice(Message{Kind: NoticeFallback, Names: []string{turn.Participant}, OldName: turn.Engine, Name: failure.FallbackEngine, Text: cause})
	turn.FallbackEngine, turn.PriorAttempts = failure.FallbackEngine, turn.Attempt
	turn.BackoffCount, turn.BackoffTime = 0, 0
	b.requeueTurn(turn, 0)
}
