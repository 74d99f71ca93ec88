package turns

import (
	"errors"

	"roundtable/rt"
)

// selectFallback returns the name of the fallback engine for a failed attempt, or "". engineErr is the error of Engine.Run; it
// is nil if the failure, if any, is in the reply's text.
func (a *attempt) selectFallback(engineErr error) string {
	if failure, isClassified := errors.AsType[*Failure](engineErr); engineErr != nil && (!isClassified || failure.IsContentRejected) {
		return ""
	}
	fallback := a.Fallbacks[a.Turn.Engine]
	for a.Turn.Purpose == rt.PurposeImplement && a.NoAccessReasons[fallback] != "" {
		fallback = a.Fallbacks[fallback]
	}
	return fallback
}

// restrictFallbackAccess removes participant's project access if the attempt runs on a fallback engine in NoAccessReasons, and
// returns the reason. A fallback never grants access.
func (a *attempt) restrictFallbackAccess(participant *rt.ParticipantState) (reason string) {
	if a.Branch.Revision == nil || participant.NoAccessReason != "" {
		return ""
	}
	participant.NoAccessReason = a.NoAccessReasons[a.Turn.FallbackEngine]
	return participant.NoAccessReason
}
