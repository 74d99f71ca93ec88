package rt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func describeFinding(f rt.Finding) string {
	return f.Label() + " " + string(f.Severity) + " " + string(f.Status) + " " + rt.JoinWithAnd(f.ListFinders())
}

func TestTwoParticipantsCheckMergeAndDropFindings(t *testing.T) {
	fx := newReviewFixture(t, rt.Diff{Ref: "fix-cart"})
	fx.submitReply("ann", "CLAIM 1: [minor] a.go:1 A typo.\nCLAIM 2: [major] a.go:2 A race.\nCLAIM 3: [critical] a.go:3 A leak.\nVERDICT: fail")
	fx.submitReply("bob", "CLAIM 1: **[Critical]** a.go:2 Unlocked write.\nCLAIM 2: a.go:5 An overflow.\nVERDICT: pass")
	assertContains(t, fx.buildPrompt("ann"), "You found C2 yourself")
	fx.submitReply("ann", "C4: SUPPORT The write has no lock. (same as C2)\nC5: PARTLY Only on 32-bit targets.")
	fx.submitReply("bob", "C1: PASS\nC2: PASS\nC3: REFUTE Line 4 closes it.")

	require.NotNil(t, fx.ReviewResult)
	assert.Equal(t, reply.VerdictFail, fx.ReviewResult.Verdict)
	assert.Equal(t, []string{"C4 critical confirmed bob and ann", "C5  contested bob", "C1 minor unverified ann"},
		sliceutil.Map(fx.ReviewResult.UnresolvedFindings(), describeFinding))
	assert.Equal(t, []string{"C3 critical refuted ann"}, sliceutil.Map(fx.ReviewResult.ListDroppedFindings(), describeFinding))
}

func TestOneSupportKeepsAFindingWithTwoRefutations(t *testing.T) {
	refutations := []rt.ClaimCheck{{Checker: "bob", Stance: reply.Refute}, {Checker: "cy", Stance: reply.Refute}}
	result := rt.ReviewResult{Findings: []rt.Claim{
		{ID: 1, Author: "ann", Text: "A leak.", Result: rt.Refuted, Checks: refutations},
		{ID: 2, Author: "ann", Text: "A race.", Result: rt.Refuted, Checks: append([]rt.ClaimCheck{{Checker: "dee", Stance: reply.Support}}, refutations...)},
	}}
	assert.Equal(t, []string{"C2  contested ann", "C1  refuted ann"}, sliceutil.Map(result.ListFindings(), describeFinding))
}
