package rt_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestOverloadedServerIsRetriedForOverAMinute(t *testing.T) {
	fx := newFixture(t, rt.Deliberative, "ann")
	startTime := fx.now
	for fx.failAttempt("ann", rt.Failure{Cause: "Rate limited.", Retryable: true, Overloaded: true}); len(fx.Turns) > 0; {
		fx.now = fx.findTurn("ann").NotBefore
		fx.failAttempt("ann", rt.Failure{Cause: "Rate limited.", Retryable: true, Overloaded: true})
	}
	assert.EqualValues(t, 63*time.Second, fx.now.Sub(startTime), "time until the turn fails")
}

func TestRetryRunsAMissedDraftAndChecksItsClaims(t *testing.T) {
	runCases(t, map[string]bool{"during the cross-check": true, "after it": false}, func(t *testing.T, isDuringCheck bool) {
		fx := newFixture(t, rt.Crosscheck, "ann", "bob", "cat")
		fx.submitReply("ann", "CLAIM 1: "+claimText)
		fx.submitReply("bob", "Nothing to add.")
		fx.failAttempt("cat", permanentFailure)
		if isDuringCheck {
			fx.mustApply(retryTurns)
		}
		fx.submitReply("bob", "C1: SUPPORT seen")
		fx.submitReply("cat", "C1: SUPPORT seen")
		if !isDuringCheck {
			fx.mustApply(retryTurns)
		}
		assert.Equal(t, "cat", fx.formatActiveTurnNames(), "drafting")
		assertNotContains(t, fx.buildPrompt("cat"), claimText)
		fx.submitReply("cat", "CLAIM 1: Backups are slow.")
		assert.Equal(t, "ann bob", fx.formatActiveTurnNames(), "checking")
		assertContains(t, fx.buildPrompt("ann"), "C2: Backups are slow.")
	})
}

func TestCrossCheckFollowsDraftsThatWereStoppedAndRetried(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob", "cat")
	fx.submitReply("ann", "CLAIM 1: "+claimText)
	fx.mustApply(stopTurns)
	fx.mustApply(retryTurns)
	fx.finishRound()
	assert.Equal(t, rt.CheckRound, fx.Round.Kind, "round")
}

func TestRetriedVerdictRecomputesReviewResult(t *testing.T) {
	config := rt.BranchConfig{MaxRounds: 2}
	config.ConfigureReview(rt.Diff{Ref: "fix", Patch: "a diff", Head: rt.Revision{Commit: "0123456789"}}, nil)
	fx := newFixtureWithConfig(t, config, parseParticipants("ann reviewer", "bob verifier"))
	fx.submitReply("ann", "CLAIM 1: "+claimText+"\nVERDICT: pass")
	fx.failAttempt("bob", permanentFailure)
	fx.submitReply("bob", "C1: SUPPORT seen")
	assert.Equal(t, reply.VerdictConditional, fx.ReviewResult.Verdict, "first verdict")

	fx.mustApply(resumeBranch)
	fx.mustApply(retryTurns)
	fx.submitReply("bob", "VERDICT: fail")
	assert.Equal(t, reply.VerdictFail, fx.findLastEntry(rt.EntryReviewResult).ReviewResult.Verdict, "second verdict")
	assert.Len(t, fx.ReviewResult.Findings, 1, "findings")
	assert.Equal(t, rt.Closed, fx.RunState, "state")
}
