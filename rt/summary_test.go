package rt_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/rt"
	"roundtable/rt/prompt"
	"roundtable/rt/reply"
	"roundtable/rt/summary"
)

// newFixtureInCrossCheck has the proposals P1 (ann) and P2 (bob), the position of cat as P3, and one claim by each.
func newFixtureInCrossCheck(t *testing.T) *fixture {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob", "cat")
	fx.submitReply("ann", "POSITION: Shard.\nCLAIM 1: Writes saturate the primary.\nPROPOSAL: Shard by customer.\nQUESTION: Is downtime acceptable?")
	fx.submitReply("bob", "POSITION: Wait.\nCLAIM 1: The primary is at its write limit.\nPROPOSAL: Add a replica.\nQUESTION: none")
	fx.submitReply("cat", "POSITION: Buy a larger machine.\nCLAIM 1: Backups are slow.")
	return fx
}

func (fx *fixture) buildSummary() summary.Summary { return summary.Build(fx.Branch, fx.log) }

func TestCheckPromptAnonymizesProposalsAndPositions(t *testing.T) {
	fx := newFixtureInCrossCheck(t)
	assertContains(t, fx.buildPrompt("ann"), "\nP2: Add a replica.", "\nP3: Buy a larger machine.")
	assertNotContains(t, fx.buildPrompt("ann"), "Shard by customer", "bob", "cat")
	assert.False(t, fx.buildSummary().IsChecked)
	assert.Len(t, fx.buildSummary().Tied, 2)
}

func TestSummaryCountsBackersAndSeparatesReasonsFromDoubts(t *testing.T) {
	fx := newFixtureInCrossCheck(t)
	fx.submitReply("ann", "C2: SUPPORT I measured it (same as C1)\nC3: PARTLY only the weekly one\nP2: REFUTE replicas take no writes\nP9: SUPPORT")
	fx.submitReply("bob", "C1: SUPPORT Same as C2.\nC3: SUPPORT I timed one.\nP1: OPPOSE too early")
	fx.submitReply("cat", "C1: SUPPORT I measured it.\nC2: SUPPORT I measured it.\nP1: SUPPORT")
	assert.Empty(t, fx.Turns, "a missing stance on a proposal is not asked for again")

	s := fx.buildSummary()
	assert.Equal(t, "Shard by customer.", s.Answers[0].Text)
	assert.Equal(t, []string{"ann", "cat"}, s.Answers[0].Backers)
	assert.Equal(t, "too early", s.Answers[0].Objections[0].Reason)
	assert.Equal(t, "Add a replica.", s.OtherSide.Text)
	assert.Empty(t, s.Tied)
	require.Len(t, s.Reasons, 1, "a circle of duplicates is one group")
	assert.Len(t, s.Reasons[0].Duplicates, 1)
	require.Len(t, s.Doubts, 1)
	assert.Equal(t, rt.Unverified, s.Doubts[0].Result, "PARTLY does not promote")
	assert.Equal(t, []summary.Question{{Participant: "ann", Text: "Is downtime acceptable?"}}, s.Questions)

	fx.mustApply((*rt.Branch).StartNextRound)
	assertContains(t, fx.buildPrompt("bob"), "P1 by ann, backed by ann, cat: Shard by customer.", "Caveat by ann: only the weekly one")
	fx.submitReply("ann", "POSITION: Shard.")
	fx.submitReply("bob", "POSITION: Shard after all.\nBACKS: P1\nWITHDRAW: P2, P1")
	fx.submitReply("cat", "POSITION: Shard.\nBACKS: ann")
	s = fx.buildSummary()
	require.Len(t, s.Answers, 1)
	assert.Equal(t, []string{"ann", "bob", "cat"}, s.Answers[0].Backers)
	assert.Empty(t, s.Answers[0].Objections)
	assert.Len(t, fx.Proposals, 1, "only its author withdraws a proposal")
}

func TestTwelveDifferentAnswersAreATie(t *testing.T) {
	var names []string
	for i := range rt.MaxParticipants {
		names = append(names, fmt.Sprint("model", i))
	}
	fx := newFixture(t, rt.Deliberative, names...)
	for _, name := range names {
		fx.submitReply(name, "POSITION: The view of "+name)
	}
	assert.Len(t, fx.buildSummary().Tied, 11)
	assert.True(t, fx.buildSummary().IsSingleModel)
}

func TestDuplicatesWithDifferentResultsAreNotMerged(t *testing.T) {
	groups := rt.GroupClaims([]rt.Claim{
		{ID: 1, Text: "a", Result: rt.Promoted, Checks: []rt.ClaimCheck{{SameAs: 2}, {SameAs: 99}}},
		{ID: 2, Text: "b", Result: rt.Refuted},
	})
	assert.Len(t, groups, 2)
}

func TestAmendmentBecomesARevision(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(proposeItem("Shard in Q3."))
	fx.submitReply("ann", "REASON: It is risky.\nAMENDMENT: Keep a rollback plan.\nVOTE: needs_revision")
	fx.assertUserError(func(b *rt.Branch) error { return b.ApplyAmendment(mia, 1, 2) }, "no amendment")
	fx.mustApply(func(b *rt.Branch) error { return b.ApplyAmendment(mia, 1, 1) })
	assert.Equal(t, "Shard in Q3.\n\nKeep a rollback plan.", fx.Items[0].Text)
}

func TestSchemaViolationIsRetriedOnceAndNeverCounted(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(proposeItem("Shard"))
	for range 2 {
		text, problem := reply.BallotForm.Decode(`{"choice":"approve","condition":"only with a backup"}`)
		fx.endTurnWithResult(fx.beginTurn("ann"), rt.TurnResult{Text: text, SchemaErrorMessage: problem})
	}
	assert.Empty(t, fx.Items[0].Ballots)
	assert.Empty(t, fx.Turns)
}

func TestPromptsOfARoundDifferOnlyInTheirLastLine(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann", "bob")
	fx.mustApply((*rt.Branch).StartNextRound)
	shared, lastLine, _ := strings.Cut(fx.buildPrompt("ann"), "You are ann,")
	assert.Equal(t, shared+"You are bob,"+lastLine, fx.buildPrompt("bob"))
	assert.Equal(t, 1, strings.Count(lastLine, "\n"))
	assert.True(t, strings.HasPrefix(shared, prompt.NewContext(fx.Branch, fx.findTurn("bob"), fx.log).BuildSharedPrefix()))
}

func TestWithdrawnProposalIsRetainedIfOthersBackIt(t *testing.T) {
	fx := newFixture(t, rt.Deliberative, "ann", "bob", "cat")
	fx.submitReply("ann", "POSITION: Shard.\nPROPOSAL: Shard by customer.")
	fx.finishRound()
	fx.mustApply((*rt.Branch).StartNextRound)
	fx.submitReply("bob", "POSITION: Shard.\nBACKS: P1")
	fx.submitReply("ann", "POSITION: Wait.\nWITHDRAW: P1")
	fx.submitReply("cat", "POSITION: Shard.\nBACKS: P1")
	assert.Equal(t, []string{"bob", "cat"}, fx.buildSummary().Answers[0].Backers)
	assert.Equal(t, "Wait.", fx.buildSummary().OtherSide.Text)
	fx.mustApply(promoteProposal(1))
}
