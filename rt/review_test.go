package rt_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/reply"
)

func newReviewFixture(t *testing.T, diff rt.Diff) *fixture {
	t.Helper()
	config := rt.BranchConfig{MaxRounds: 20, AllowExternalUsers: true}
	config.ConfigureReview(diff, nil)
	return newFixtureWithConfig(t, config, rt.SelectReviewers(parseParticipants("ann", "bob"), false))
}

func TestReviewParticipantsAreFixedUntilVerdict(t *testing.T) {
	fx := newReviewFixture(t, rt.Diff{Ref: "fix-cart"})
	for _, change := range []mutation{addParticipant("cat"), removeParticipant("bob"), addInvitation("code")} {
		fx.assertUserError(change, "needs every verdict")
	}
}

func TestReviewCountsOmittedFilesBeyondListLimit(t *testing.T) {
	diff := rt.Diff{Ref: "vendor-all"}
	for i := range 20_000 {
		diff.OmittedFiles = append(diff.OmittedFiles, rt.Omission{Name: fmt.Sprintf("vendor/%d.go", i), Reason: "over the limit"})
	}
	fx := newReviewFixture(t, diff)
	assert.Len(t, fx.Review.Diff.OmittedFiles, 50, "omitted files in the branch state")
	assertContains(t, fx.buildPrompt("ann"), "vendor/49.go", "19950 more files")
	fx.submitReply("ann", "VERDICT: pass")
	fx.submitReply("bob", "VERDICT: pass")
	assert.Equal(t, reply.VerdictConditional, fx.ReviewResult.Verdict, "verdict")
}
