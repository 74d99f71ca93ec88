package rt_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/reply"
)

const claimText = "Orders are keyed by customer."

var participantNames = []string{"ann", "bob", "cat", "dan", "eve"}

// newCheckRoundFixture returns a branch in a check round. checkerCount is the number of participants that must check ann's claim
// C1.
func newCheckRoundFixture(t testingT, checkerCount int) *fixture {
	t.Helper()
	fx := newFixture(t, rt.Crosscheck, participantNames[:checkerCount+1]...)
	fx.submitReply("ann", "CLAIM 1: "+claimText)
	fx.finishRound()
	return fx
}

func newTalliedFixture(t testingT, checks ...string) *fixture {
	t.Helper()
	fx := newCheckRoundFixture(t, len(checks))
	for i, check := range checks {
		fx.submitReply(participantNames[i+1], "C1: "+check)
	}
	return fx
}

func TestChecksDetermineClaimResult(t *testing.T) {
	const support, refute, pass = "SUPPORT seen", "REFUTE not so", "PASS"
	for expected, cases := range map[rt.ClaimResult][][]string{
		rt.Promoted:   {{support, support}, {support, pass, support}},
		rt.Refuted:    {{refute, refute}, {support, support, refute, refute}},
		rt.Contested:  {{refute}, {refute, pass}, {support, support, support, refute}},
		rt.Unverified: {{support}, {support, pass}, {pass, pass}},
	} {
		for _, checks := range cases {
			assert.Equal(t, expected, newTalliedFixture(t, checks...).getFirstClaimResult(), fmt.Sprint(checks))
		}
	}
}

func TestTallyReportsTooFewChecks(t *testing.T) {
	assert.True(t, newTalliedFixture(t, "SUPPORT seen").findLastEntry(rt.EntryRoundEnded).RoundSnapshot.HasTooFewChecks(), "one check")
	assert.False(t, newTalliedFixture(t, "PASS", "PASS").findLastEntry(rt.EntryRoundEnded).RoundSnapshot.HasTooFewChecks(), "two checks")
}

func TestUnparsableCheckIsRetriedOnceAndNotCountedAsPass(t *testing.T) {
	runCases(t, map[string]string{
		"no reason":   "C1: REFUTE",
		"conflicting": "C1: SUPPORT seen\nC1: REFUTE not so",
		"prose":       "It all looks plausible to me.",
	}, func(t *testing.T, text string) {
		fx := newCheckRoundFixture(t, 2)
		fx.submitReply("cat", "C1: SUPPORT seen")
		fx.submitReply("bob", text)
		assertContains(t, fx.buildPrompt("bob"), "once more", claimText)
		fx.submitReply("bob", text)
		assert.Equal(t, "bob", fx.findLastEntry(rt.EntryTurnFailed).Author, "failed")
		assert.Len(t, fx.log.ListClaims()[0].Checks, 1, "checks")
	})
}

func TestCheckOfUnassignedClaimIsIgnored(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob")
	fx.submitReply("ann", "CLAIM 1: "+claimText)
	fx.submitReply("bob", "CLAIM 1: Replicas lag.")
	fx.submitReply("ann", "C1: SUPPORT mine\nC2: PASS\nC9: REFUTE no")
	fx.submitReply("bob", "C1: SUPPORT seen")
	assert.Equal(t, rt.Unverified, fx.getFirstClaimResult(), "result")
}

func TestClaimOrderDiffersPerChecker(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob", "cat")
	draft := ""
	for i, table := range []string{"orders", "users", "carts", "stock", "prices", "refunds"} {
		draft += fmt.Sprintf("CLAIM %d: The %s table is large.\n", i+1, table)
	}
	fx.submitReply("ann", draft)
	fx.finishRound()
	bob, cat := fx.findTurn("bob").ClaimIDs, fx.findTurn("cat").ClaimIDs
	assert.False(t, slices.Equal(bob, cat), "the same order")
	assert.Equal(t, "1 2 3 4 5 6", formatList(slices.Sorted(slices.Values(bob))), "claims")
}

func TestCheckRoundIncludesOnlyNewAndContestedClaims(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob", "cat")
	fx.submitReply("ann", "CLAIM 1: "+claimText+"\nCLAIM 2: Replicas lag.")
	fx.finishRound()
	fx.submitReply("bob", "C1: SUPPORT seen\nC2: REFUTE they keep up")
	fx.submitReply("cat", "C1: SUPPORT seen\nC2: PASS")
	fx.mustApply(startNextRound)
	assertContains(t, fx.buildPrompt("cat"), "C2 by ann is contested", "they keep up")
	fx.submitReply("ann", "CLAIM 1: Backups are slow.")
	fx.finishRound()
	fx.mustApply(startCheckRound)
	assert.Equal(t, "2 3", formatList(slices.Sorted(slices.Values(fx.findTurn("bob").ClaimIDs))), "claims")
}

func TestFailedRecheckKeepsRefutation(t *testing.T) {
	for _, others := range [][]string{{"SUPPORT seen"}, {"SUPPORT seen", "SUPPORT seen"}} {
		fx := newTalliedFixture(t, append([]string{"REFUTE they are keyed by date"}, others...)...)
		fx.mustApply(startCheckRound)
		fx.failAttempt("bob", permanentFailure)
		for i, check := range others {
			fx.submitReply(participantNames[i+2], "C1: "+check)
		}
		assert.Equal(t, rt.Contested, fx.getFirstClaimResult(), fmt.Sprint("result beside ", others))
		assert.Len(t, fx.log.ListClaims()[0].ChecksWithStance(reply.Refute), 1, "refutations kept")
	}
}

func TestRetriedCheckIsCountedWithTheOthers(t *testing.T) {
	fx := newCheckRoundFixture(t, 2)
	fx.submitReply("bob", "C1: SUPPORT seen")
	fx.failAttempt("cat", permanentFailure)
	fx.mustApply(retryTurns)
	fx.submitReply("cat", "C1: SUPPORT seen")
	assert.Equal(t, rt.Promoted, fx.getFirstClaimResult(), "result")
	var stats rt.Stats
	stats.AddBranch(fx.TotalUsage, fx.log)
	assert.Equal(t, 2, stats.CheckCount, "checks")
}

func TestNumericClaimsAndConflictingNumbersAreDetected(t *testing.T) {
	newRefutedClaim := func(reasons ...string) rt.Claim {
		c := rt.Claim{Text: "There are 40 tables."}
		for _, reason := range reasons {
			c.Checks = append(c.Checks, rt.ClaimCheck{Stance: reply.Refute, Reason: reason})
		}
		return c
	}
	assert.True(t, newRefutedClaim().HasUnverifiedFigure(), "a figure")
	assert.False(t, rt.Claim{Text: claimText}.HasUnverifiedFigure(), "no figure")
	assert.True(t, newRefutedClaim("I count 42", "I count 37").HasConflictingNumbers(), "different")
	assert.False(t, newRefutedClaim("Not 40 but 42", "I count 42").HasConflictingNumbers(), "the same")
}

func TestStrikeRequiresReasonAndRemovesPromotedClaim(t *testing.T) {
	fx := newTalliedFixture(t, "SUPPORT seen", "SUPPORT seen")
	fx.assertUserError(fx.strikeClaim(1, " "), "reason")
	fx.mustApply(fx.strikeClaim(1, "That changed in May"))
	fx.assertUserError(fx.strikeClaim(1, "Again"), "already")
	assert.Equal(t, rt.Struck, fx.getFirstClaimResult(), "result")
	fx.mustApply(startNextRound)
	assertNotContains(t, fx.buildPrompt("bob"), "C1 holds")
}

func TestStruckClaimIsRemovedFromCheckTurns(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob")
	fx.submitReply("ann", "CLAIM 1: "+claimText+"\nCLAIM 2: Replicas lag.")
	fx.finishRound()
	fx.mustApply(fx.strikeClaim(1, "That changed in May"))
	assertNotContains(t, fx.buildPrompt("bob"), claimText)
	fx.submitReply("bob", "C2: SUPPORT seen")
	assert.Equal(t, "", fx.formatActiveTurnNames(), "active turns")
}

func TestInvalidCitationIsMarkedInLaterPrompts(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob")
	fx.submitReply("ann", "CLAIM 1: The key is set in db/orders.go:12.",
		rt.Citation{RawPath: "db/orders.go", Path: "db/orders.go", StartLine: 12, EndLine: 12, Problem: "no such file"})
	fx.finishRound()
	assertContains(t, fx.buildPrompt("bob"), "db/orders.go:12 not found")
	fx.submitReply("bob", "C1: PASS")
	fx.mustApply(startNextRound)
	assertContains(t, fx.buildPrompt("bob"), "db/orders.go:12 not found")
}
