package moderator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestDuplicateOrStaleNextClickRunsOneRound(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	next := fx.findButton("Next round")
	assertAccepted(t, fx.clickButton(mia, next))
	assertRejected(t, fx.clickButton(admin, next), "was for round 1")
	fx.submitAllReplies("POSITION: Shard now.")
	assertRejected(t, fx.clickButton(mia, next), "was for round 1")
	assert.Equal(t, 2, fx.Round.Number, "round")
}

func TestStaleStopButtonDoesNotEndLaterRound(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	stop := fx.findButton("Stop")
	fx.runCommands("next")
	assertRejected(t, fx.clickButton(mia, stop), "was for round 1")
}

func TestAdoptButtonOnStaleRecordIsRejected(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("close")
	adopt := fx.findButton("Adopt")
	fx.runCommands("resume", "next")
	assertRejected(t, fx.clickButton(mia, adopt), "")
	assert.Equal(t, rt.Active, fx.MergeStatus, "status")
}

func TestOnlyAnObjectionOpensAFormForItsReason(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3")
	for label, choice := range map[string]reply.Choice{
		"Approve": reply.Approve, "Reject": reply.Reject, "Abstain": reply.Abstain, "Block": reply.Block, "Needs revision": reply.NeedsRevision,
	} {
		response := fx.clickButton(mia, fx.findButton(label))
		if choice.NeedsReason() {
			response = fx.submitForm(mia, response.Form, "no rollback plan")
		}
		assertAccepted(t, response)
		assert.Equal(t, choice, fx.Items[0].Ballots[0].Choice, "ballot")
	}
}

func TestFormSubmittedAfterReviseIsRejectedAndEchoesReason(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3")
	approve, form := fx.findButton("Approve"), fx.clickButton(mia, fx.findButton("Block")).Form
	fx.runCommands("revise 1 Shard behind a flag")
	response := fx.submitForm(mia, form, "no rollback plan")
	assertRejected(t, response, "old text")
	assertContains(t, response.Card.Body, "no rollback plan")
	assertRejected(t, fx.clickButton(mia, approve), "old text")
	assert.Empty(t, fx.Items[0].Ballots, "ballots")
}

func TestNoteFormSubmittedAfterRoundStartIsQueued(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	form := fx.clickButton(mia, fx.findButton("Steer")).Form
	fx.runCommands("next")
	assertAccepted(t, fx.submitForm(mia, form, "Focus on cost"))
	assert.Len(t, fx.QueuedNotes, 1, "notes")
}

func TestFormDoesNotOpenForUnauthorizedUser(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	assertRejected(t, fx.clickButton(raj, fx.findButton("Steer")), "Only a moderator")
}

func TestProposalBecomesAnItemWithOneClick(t *testing.T) {
	fx := newFixture(t, topic, rt.Deliberative, 1)
	fx.submitReply("PROPOSAL: Shard in Q3")
	assertAccepted(t, fx.clickButton(mia, fx.findButton("Vote on P1")))
	assertRejected(t, fx.clickButton(mia, fx.findButton("Vote on P1")), "already item 1")
	assert.Equal(t, "Shard in Q3", fx.Items[0].Text, "item")
}

func TestReviseFormPrefillsTextAndListsObjections(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3", "vote block no rollback plan")
	fx.submitAllReplies("VOTE: approve")
	form := fx.clickButton(mia, fx.findButton("Revise")).Form
	assertAccepted(t, fx.submitForm(mia, form, "Shard behind a flag"))
	assert.Equal(t, "Shard in Q3", form.Fields[0].InitialValue, "initial text")
	assertContains(t, form.Description, "no rollback plan")
}

func TestExcludeFormDefaultsToMissingVoterOfItsItem(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3")
	fx.submitAllReplies("VOTE: approve")
	fx.runCommands("propose Add replicas", "vote 2 approve")
	fx.submitReply("VOTE: approve")
	fx.runTurn(func(b *rt.Branch, turn rt.Turn) { b.FailTurn(turn, rt.Usage{}, rt.Failure{Cause: "It timed out."}) })
	assert.Equal(t, "bob", fx.clickButton(mia, fx.findButton("Exclude a voter")).Form.Fields[0].InitialValue, "who")
}

func TestStaleCloseButtonIsRejected(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3", "vote block no rollback plan")
	fx.submitAllReplies("VOTE: approve")
	old := fx.findButton("Close")
	fx.runCommands("next")
	assertRejected(t, fx.clickButton(mia, old), "was for round 1")
}

func TestProposeParsesProposalReferences(t *testing.T) {
	for text, expected := range map[string]string{
		"P1.": "Shard", "proposal #2": "Cache", "P1, p2": "Shard Cache", "P2 and C1": "Cache Writes peak",
		"all": "Shard Cache", "All the proposals!": "Shard Cache",
		"P1 먼저": "P1 먼저", "all writes": "all writes", "P99 under 50 ms": "P99 under 50 ms",
	} {
		fx := newFixture(t, topic, rt.Deliberative, 1)
		fx.submitReply("CLAIM 1: Writes peak\nPROPOSAL: Shard\nPROPOSAL: Cache")
		fx.runCommands("propose " + text)
		var items []string
		for _, item := range fx.Items {
			items = append(items, item.Text)
		}
		assert.Equal(t, expected, strings.Join(items, " "), text)
	}
}
