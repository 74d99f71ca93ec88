package turns

import (
	"context"
	"testing"

	"roundtable/rt"
)

func TestEditsAreCommittedAfterAFinalFailure(t *testing.T) {
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	for name, c := range map[string]struct {
		ctx           context.Context
		retry         bool
		attemptCount  int
		expectedPatch string
	}{
		"not retryable": {t.Context(), false, 1, "mail"},
		"last attempt":  {t.Context(), true, rt.MaxAttempts, "mail"},
		"retried":       {t.Context(), true, 1, ""},
		"stopped":       {stopped, false, 1, ""},
	} {
		a := newProjectAttempt(&faultySource{})
		a.workspaceDirectory, a.Turn.Attempt, a.Branch.RunState = "dir", c.attemptCount, rt.Waiting
		if out := a.commitEdits(c.ctx, attemptResult{failure: &rt.Failure{Retryable: c.retry}}); out.turnResult.CommitResult.Patch != c.expectedPatch || out.failure == nil {
			t.Errorf("%s: actual %+v", name, out)
		}
	}
}
