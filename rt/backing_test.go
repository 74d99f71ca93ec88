package rt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/prompt"
)

func (fx *fixture) getBackersByText() map[string]string {
	backers := map[string]string{}
	for _, answer := range fx.buildSummary().Answers {
		backers[answer.Text] = formatList(answer.Backers)
	}
	return backers
}

func newFixtureInDebate(t *testing.T, specs ...string) *fixture {
	fx := newFixture(t, rt.Deliberative, specs...)
	fx.submitReply("ann", "POSITION: Shard.")
	fx.submitReply("bob", "POSITION: Wait.")
	fx.mustApply((*rt.Branch).StartNextRound)
	return fx
}

func TestIsolatedDraftBacksNoOtherAnswer(t *testing.T) {
	fx := newFixture(t, rt.Deliberative, "ann", "bob", "cat")
	fx.submitReply("ann", "POSITION: Yes.\nPROPOSAL: Shard.")
	fx.submitReply("bob", "POSITION: Wait.\nBACKS: P1")
	fx.submitReply("cat", "POSITION: Scale up.\nBACKS: ann")
	assert.Equal(t, map[string]string{"Shard.": "ann", "Wait.": "bob", "Scale up.": "cat"}, fx.getBackersByText())
}

func TestReferenceToConcurrentProposalIsIgnored(t *testing.T) {
	fx := newFixtureInDebate(t, "ann", "bob")
	fx.submitReply("ann", "PROPOSAL: Shard by customer.")
	fx.submitReply("bob", "PROPOSAL: Add a replica.\nBACKS: P1")
	assert.Equal(t, map[string]string{"Shard by customer.": "ann", "Add a replica.": "bob"}, fx.getBackersByText())
}

func TestBackingByNameRefersToTheVisibleAnswer(t *testing.T) {
	fx := newFixtureInDebate(t, "ann", "bob")
	fx.submitReply("ann", "POSITION: Do nothing yet.\nBACKS: bob")
	fx.submitReply("bob", "POSITION: Split the table.\nBACKS: ann")
	assert.Equal(t, map[string]string{"Shard.": "bob", "Wait.": "ann"}, fx.getBackersByText())
}

func TestParaphrasedPositionRetainsBackedText(t *testing.T) {
	fx := newFixtureInDebate(t, "ann", "bob")
	fx.submitReply("ann", "POSITION: Never shard.")
	fx.submitReply("bob", "POSITION: Split the table.\nBACKS: ann")
	assert.Equal(t, map[string]string{"Shard.": "ann bob"}, fx.getBackersByText())
}

func TestRetriedDraftKeepsItsAuthorsStances(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob", "cat")
	fx.submitReply("ann", "CLAIM 1: Writes saturate the primary.\nPROPOSAL: Shard.")
	fx.submitReply("bob", "POSITION: Wait.")
	fx.failAttempt("cat", rt.Failure{Cause: "unavailable"})
	fx.submitReply("bob", "C1: SUPPORT I measured it.\nP1: SUPPORT")
	fx.submitReply("cat", "C1: SUPPORT I measured it.\nP1: SUPPORT")
	fx.mustApply((*rt.Branch).RetryTurns)
	fx.submitReply("cat", "POSITION: Split the table.")
	assert.Equal(t, "ann bob cat", fx.getBackersByText()["Shard."])
}

func TestSynthesisIsOutsideTheHistoryBudget(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann", "bob")
	fx.mustApply((*rt.Branch).StartSynthesisRound)
	fx.submitReply("ann", "Nobody has priced the migration.")
	fx.mustApply(proposeItem("Shard."))
	assertContains(t, prompt.NewContext(fx.Branch, fx.findTurn("bob"), fx.log).BuildPrompt(0), "Nobody has priced the migration.")
}
