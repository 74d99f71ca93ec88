package rt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestHumanBallotsDecideAndParticipantBallotsAreAdvisory(t *testing.T) {
	type testCase struct {
		participants, outsider, mia, raj reply.Choice
		expected                         rt.Outcome
	}
	runCases(t, map[string]testCase{
		"people reject against all participants":   {reply.Approve, "", reply.Reject, reply.Abstain, rt.Rejected},
		"people approve against all participants":  {reply.Reject, "", reply.Approve, reply.Abstain, rt.Approved},
		"people only abstain":                      {reply.Approve, "", reply.Abstain, reply.Abstain, rt.Tied},
		"people tie":                               {reply.Approve, "", reply.Approve, reply.Reject, rt.Tied},
		"a participant blocks":                     {reply.Block, "", reply.Approve, reply.Approve, rt.Blocked},
		"a teammate outside the electorate blocks": {reply.Approve, reply.Block, reply.Approve, reply.Approve, rt.Blocked},
		"that teammate asks for a revision":        {reply.Approve, reply.NeedsRevision, reply.Approve, reply.Approve, rt.NeedsRevision},
		"that objection does not hold a rejection": {reply.Approve, reply.Block, reply.Reject, reply.Reject, rt.Rejected},
		"that teammate's rejection is not counted": {reply.Approve, reply.Reject, reply.Approve, reply.Abstain, rt.Approved},
	}, func(t *testing.T, c testCase) {
		fx := newFixtureAfterFirstRound(t, "ann", "bob", "cat")
		fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Shard", ExtraVoters: []rt.Person{raj}}))
		fx.voteAll(c.participants)
		if c.outsider != "" {
			fx.mustApply(castBallot(zoe, 1, c.outsider, "no rollback plan"))
		}
		fx.mustApply(castBallot(mia, 1, c.mia, ""))
		fx.mustApply(castBallot(raj, 1, c.raj, ""))
		assert.Equal(t, c.expected, fx.Items[0].Outcome, "outcome")
	})
}

func TestExcludingEveryPersonRequiresModeratorOverride(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann", "bob")
	fx.mustApply(proposeItem("Shard"))
	fx.voteAll(reply.Approve)
	fx.mustApply(excludeVoter(1, "mia", "On leave"))
	assert.Equal(t, rt.Tied, fx.Items[0].Outcome, "outcome")
}

func TestOverrideAfterDeferralRecordsTalliedOutcome(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(proposeItem("Shard"))
	fx.voteAll(reply.Block)
	fx.mustApply(castBallot(mia, 1, reply.Approve, ""))
	fx.mustApply(closeBranch)
	fx.mustApply(resumeBranch)
	fx.mustApply(overrideOutcome(1, rt.Approved, "The risk is ours"))
	assert.Equal(t, rt.Blocked, fx.Items[0].Override.PreviousOutcome, "overruled outcome")
	var outcomes []rt.Outcome
	for _, closing := range fx.log.ListVersions(fx.Items[0])[0].ClosedStates {
		outcomes = append(outcomes, closing.Outcome)
	}
	assert.Equal(t, "blocked deferred approved", formatList(outcomes), "history")
}

func TestTruncatedBallotOrCheckIsNotCounted(t *testing.T) {
	submitTruncatedReply := func(fx *fixture, name, text string) {
		for range 2 {
			fx.endTurnWithResult(fx.beginTurn(name), rt.TurnResult{Text: text, Truncated: true})
		}
	}
	fx := newFixture(t, rt.Crosscheck, "ann", "bob", "cat")
	fx.submitReply("ann", "CLAIM 1: "+claimText)
	fx.finishRound()
	fx.submitReply("bob", "C1: SUPPORT seen")
	submitTruncatedReply(fx, "cat", "C1: SUPPORT seen\nHowever")
	assert.Equal(t, rt.Unverified, fx.getFirstClaimResult(), "claim")

	fx.mustApply(proposeItem("Shard"))
	submitTruncatedReply(fx, "ann", "VOTE: approve\nREASON: fine as long as")
	assert.Empty(t, fx.Items[0].Ballots, "ballots")
	assertContains(t, render.EntryText(fx.findLastEntry(rt.EntryTurnFailed)), "cut off")
}

func TestQueuedNoteIsInVotePromptAfterStop(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(startNextRound)
	fx.mustApply(addSteeringNote("No data may leave the EU"))
	assert.Equal(t, "No data may leave the EU", fx.findLastEntry(rt.EntryNoteQueued).Text, "posted at once")
	assertNotContains(t, fx.buildPrompt("ann"), "leave the EU")
	fx.mustApply(stopTurns)
	fx.mustApply(proposeItem("Shard"))
	assertContains(t, fx.buildPrompt("ann"), "No data may leave the EU")
}

func TestStruckNoteIsExcludedFromPrompts(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(addSteeringNote("A pasted log"))
	fx.failAttempt("ann", permanentFailure)
	fx.mustApply(func(b *rt.Branch) error { return b.StrikeNote(mia, fx.log, 1, "Too long") })
	fx.mustApply(retryTurns)
	assertNotContains(t, fx.buildPrompt("ann"), "A pasted log")
	fx.assertUserError(func(b *rt.Branch) error { return b.StrikeNote(mia, fx.log, 2, "Too long") }, "no note N2")
}

func TestLastRoundAndCommentsAreNeverTruncated(t *testing.T) {
	longComment := generateText("Legal point %d forbids EU data.", 3100)
	fx := newFixtureWithConfig(t, rt.BranchConfig{Mode: rt.Deliberative, Topic: generateText("Background %d.", 7000)}, parseParticipants("ann", "bob"))
	fx.finishRound()
	fx.mustApply(addComment(longComment))
	var lastReply string
	for _, word := range []string{"first", "second", "third"} {
		fx.mustApply(startNextRound)
		lastReply = generateText("The "+word+" matter %d is separate.", 7000)
		fx.submitReply("ann", lastReply)
		fx.finishRound()
	}
	fx.mustApply(proposeItem("Shard"))
	assertContains(t, fx.buildPrompt("bob"), longComment, lastReply)
	assert.Equal(t, 1, strings.Count(fx.buildPrompt("bob"), "The third matter 9 "), "copies of the last reply")
}
