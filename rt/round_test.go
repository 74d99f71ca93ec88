package rt_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/prompt"
	"roundtable/rt/reply"
)

var permanentFailure = rt.Failure{Cause: "The key was rejected."}

func TestDefaultModeIsCrosscheckWithThreeNonBlindParticipants(t *testing.T) {
	assert.Equal(t, rt.Crosscheck, newFixture(t, "", "ann", "bob", "cat").Mode, "three")
	assert.Equal(t, rt.Deliberative, newFixture(t, "", "ann", "bob").Mode, "two")
	assert.Equal(t, rt.Deliberative, newFixture(t, "", "ann", "bob", "cat blind").Mode, "two and a blind one")
}

func TestStartBranchRejectsInvalidConfig(t *testing.T) {
	type c struct {
		config               rt.BranchConfig
		names, expectedError string
	}
	runCases(t, map[string]c{
		"invisible topic": {rt.BranchConfig{Topic: " \u200b\u3164"}, "a", "empty"},
		"long topic":      {rt.BranchConfig{Topic: strings.Repeat("가", rt.MaxTextChars+1)}, "a", "20000"},
		"13 participants": {rt.BranchConfig{}, "a b c d e f g h i j k l m", "at most 12"},
		"one name twice":  {rt.BranchConfig{}, "ann ANN", "already seated"},
		"lone crosscheck": {rt.BranchConfig{Mode: rt.Crosscheck}, "ann", "two participants"},
		"too many rounds": {rt.BranchConfig{AutoRoundsLeft: 21}, "ann", "at most 20"},
	}, func(t *testing.T, c c) {
		_, err := tryNewFixture(t, c.config, parseParticipants(strings.Fields(c.names)...))
		assertContains(t, describeError(err), c.expectedError)
	})
	newFixtureWithConfig(t, rt.BranchConfig{Topic: strings.Repeat("가", rt.MaxTextChars)}, parseParticipants("ann"))
}

func TestSequentialPromptIncludesFullRepliesOfCurrentRound(t *testing.T) {
	fx := newFixture(t, rt.Sequential, "ann", "bob", "cat")
	assert.Equal(t, "ann", fx.formatActiveTurnNames(), "active turns")
	long := strings.TrimSpace(strings.Repeat("Replicas are cheaper than shards. ", 400))
	fx.submitReply("ann", long)
	assert.Equal(t, "bob", fx.formatActiveTurnNames(), "active turns")
	fx.submitReply("bob", buildDefaultReply("bob", 1))
	assertContains(t, fx.buildPrompt("cat"), long, buildDefaultReply("bob", 1))
}

func TestDeliberativePromptIncludesOnlyEarlierRounds(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann", "bob")
	fx.mustApply(startNextRound)
	assert.Equal(t, "ann bob", fx.formatActiveTurnNames(), "active turns")
	fx.submitReply("ann", buildDefaultReply("ann", 2)+"\nPOSITION: Wait a year.")
	assertContains(t, fx.buildPrompt("bob"), buildDefaultReply("ann", 1), buildDefaultReply("bob", 1))
	assertNotContains(t, fx.buildPrompt("bob"), buildDefaultReply("ann", 2), "Wait a year")

	fx.failAttempt("bob", permanentFailure)
	fx.mustApply(retryTurns)
	assertNotContains(t, fx.buildPrompt("bob"), buildDefaultReply("ann", 2), "Wait a year")
}

func TestRoundtableWaitsForTheModeratorAfterItsPlannedRounds(t *testing.T) {
	fx := newFixtureWithConfig(t, rt.BranchConfig{Mode: rt.Deliberative, AutoRoundsLeft: 3}, parseParticipants("ann", "bob"))
	for range 3 {
		assert.Equal(t, rt.Running, fx.RunState, "state")
		fx.finishRound()
	}
	assert.Equal(t, rt.Waiting, fx.RunState, "state")
	assert.Equal(t, 3, fx.Round.Number, "round")
	assert.Len(t, fx.log.FilterByKind(rt.EntryModeratorPrompt), 1, "calls on the moderator")
}

func TestAutoRoundsStopEarlyOnlyIfAllClaimsAreSettled(t *testing.T) {
	for answer, expected := range map[string]rt.RunState{
		"SUPPORT seen": rt.Waiting, "PASS": rt.Running, "REFUTE it is not so": rt.Running,
	} {
		fx := newFixtureWithConfig(t, rt.BranchConfig{AutoRoundsLeft: 4}, parseParticipants("ann", "bob", "cat"))
		fx.submitReply("ann", "CLAIM 1: Orders are keyed by customer.")
		fx.finishRound()
		fx.submitReply("bob", "C1: SUPPORT seen")
		fx.submitReply("cat", "C1: "+answer)
		assert.Equal(t, expected, fx.RunState, "state after "+answer)
	}
}

func TestSteeringNoteIsARoundAndStartsTheNext(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann", "bob")
	fx.mustApply(addSteeringNote("Focus on cost"))
	assert.Equal(t, 2, fx.findLastEntry(rt.EntrySteeringNote).Round, "the note's round")
	assert.Equal(t, 3, fx.Round.Number, "round")
	assertContains(t, fx.buildPrompt("ann"), topic, "Focus on cost")
}

func TestNotesSentDuringARoundQueueInOrderForTheNext(t *testing.T) {
	fx := newFixture(t, rt.Sequential, "ann", "bob")
	fx.mustApply(addSteeringNote("First note"))
	fx.mustApply(addSteeringNote("Second note"))
	fx.submitReply("ann", buildDefaultReply("ann", 1))
	assertNotContains(t, fx.buildPrompt("bob"), "First note")
	fx.submitReply("bob", buildDefaultReply("bob", 1))
	assert.Equal(t, 3, fx.Round.Number, "round")
	_, after, _ := strings.Cut(fx.buildPrompt("ann"), "First note")
	assertContains(t, after, "Second note")
}

func TestNoteDuringTheDraftsWaitsForTheirCheck(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob")
	fx.mustApply(addSteeringNote("Focus on cost"))
	fx.submitReply("ann", "CLAIM 1: Orders are keyed by customer.")
	fx.finishRound()
	assert.Equal(t, rt.CheckRound, fx.Round.Kind, "round after the drafts")
	fx.submitReply("bob", "C1: PASS")
	assertContains(t, fx.buildPrompt("ann"), "Focus on cost")
}

func TestQuestionIsAnsweredSequentiallyWithoutStartingRound(t *testing.T) {
	fx := newTalliedFixture(t, "SUPPORT seen", "SUPPORT seen")
	round := fx.Round.Number
	fx.assertUserError(askQuestion("Why?", "nobody"), "At the table")
	fx.mustApply(askQuestion("What would a rollback cost?", "CAT", "ann"))
	assert.Equal(t, "cat", fx.formatActiveTurnNames(), "active turns")
	assertContains(t, fx.buildPrompt("cat"), "What would a rollback cost?", "C1 holds", buildDefaultReply("bob", 1))
	fx.submitReply("cat", "A weekend.")
	assertContains(t, fx.buildPrompt("ann"), "A weekend.")
	fx.submitReply("ann", "Two weekends.")
	assert.Equal(t, round, fx.Round.Number, "round")
	assert.Equal(t, rt.Waiting, fx.RunState, "state")
}

func TestCommentIsInNextRoundPromptAndStartsNoRound(t *testing.T) {
	fx := newFixture(t, rt.Sequential, "ann", "bob")
	fx.mustApply(addComment("We tried replicas"))
	fx.submitReply("ann", buildDefaultReply("ann", 1))
	assertNotContains(t, fx.buildPrompt("bob"), "We tried replicas")
	fx.finishRound()
	fx.mustApply(addComment("They lagged"))
	assert.Equal(t, rt.Waiting, fx.RunState, "state")
	fx.mustApply(startNextRound)
	assertContains(t, fx.buildPrompt("ann"), "raj", "We tried replicas", "They lagged")
}

func TestRoundContinuesAfterThreeFailedAttempts(t *testing.T) {
	fx := newFixture(t, rt.Sequential, "ann", "bob")
	busy := rt.Failure{Cause: "The engine is overloaded.", Retryable: true, RetryAfter: time.Minute}
	fx.failAttempt("ann", busy)
	assert.Equal(t, time.Minute, fx.findTurn("ann").NotBefore.Sub(fx.now), "wait")
	fx.beginTurn("ann") // simulates a worker crash
	fx.failAttempt("ann", busy)
	assert.Equal(t, "bob", fx.formatActiveTurnNames(), "active turns")
	assertContains(t, render.EntryText(fx.findLastEntry(rt.EntryTurnFailed)), "overloaded")

	for range rt.MaxAttempts {
		fx.beginTurn("bob")
	}
	_, started := fx.tryBeginTurn(fx.findTurn("bob").ID)
	assert.False(t, started, "a fourth attempt")
	assert.Equal(t, "ann bob", formatList(fx.Round.UnansweredNames()), "unanswered")
}

func TestNonRetryableFailureEndsTurnImmediately(t *testing.T) {
	runCases(t, map[string]rt.Failure{
		"bad key":   permanentFailure,
		"long wait": {Cause: "Rate limited.", Retryable: true, RetryAfter: 5 * time.Hour},
	}, func(t *testing.T, f rt.Failure) {
		fx := newFixture(t, rt.Deliberative, "ann", "bob")
		fx.failAttempt("ann", f)
		assert.Equal(t, "bob", fx.formatActiveTurnNames(), "active turns")
		assertContains(t, render.EntryText(fx.findLastEntry(rt.EntryTurnFailed)), f.Cause)
	})
}

func TestErrorTextOrEmptyReplyFailsTurn(t *testing.T) {
	for _, text := range []string{"", "<think>Hmm.</think>", "Invalid API key · Please run /login"} {
		fx := newFixture(t, rt.Deliberative, "ann")
		for len(fx.Turns) > 0 {
			fx.submitReply("ann", text)
		}
		assert.Empty(t, fx.log.FilterByKind(rt.EntryReply), "replies")
		assert.Len(t, fx.log.FilterByKind(rt.EntryTurnFailed), 1, "failures")
	}
}

func TestSupersededAttemptAddsUsageButNoReply(t *testing.T) {
	fx := newFixture(t, rt.Deliberative, "ann")
	first, second := fx.beginTurn("ann"), fx.beginTurn("ann")
	fx.endTurn(first, "Too late.")
	fx.endTurn(second, "In time.")
	assert.Len(t, fx.log.FilterByKind(rt.EntryReply), 1, "replies")
	assert.Equal(t, "In time.", fx.findLastEntry(rt.EntryReply).Text, "reply")
	assert.Equal(t, 2*turnUsage.Tokens(), fx.TotalUsage.Tokens(), "spent")
}

func TestStopCancelsAllTurnsAndRetryGrantsThemAgain(t *testing.T) {
	fx := newFixtureWithConfig(t, rt.BranchConfig{Mode: rt.Sequential, AutoRoundsLeft: 3}, parseParticipants("ann", "bob", "cat"))
	fx.submitReply("ann", buildDefaultReply("ann", 1))
	stalled := fx.beginTurn("bob")
	fx.mustApply(stopTurns)
	assert.Equal(t, rt.Waiting, fx.RunState, "state")
	fx.endTurn(stalled, "Too late.")
	assert.Equal(t, 1, fx.Counters.ReplyCount, "replies")

	fx.mustApply(retryTurns)
	assert.Equal(t, "bob", fx.formatActiveTurnNames(), "active turns")
	fx.finishRound()
	assert.Equal(t, 3, fx.Counters.ReplyCount, "replies")
	assert.Equal(t, 1, fx.Round.Number, "round")
	fx.assertUserError(retryTurns, "nothing to retry")
}

func TestStartNextRoundIsRejectedDuringRound(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(startNextRound)
	fx.assertUserError(startNextRound, "still running")
}

func TestRoundLimitErrorListsUnresolvedClaims(t *testing.T) {
	fx := newFixtureWithConfig(t, rt.BranchConfig{MaxRounds: 2}, parseParticipants("ann", "bob", "cat"))
	fx.submitReply("ann", "CLAIM 1: Orders are keyed by customer.")
	fx.finishRound()
	fx.submitReply("bob", "C1: REFUTE they are keyed by date")
	fx.submitReply("cat", "C1: PASS")
	for _, r := range []mutation{startNextRound, startCheckRound, addSteeringNote("Go on")} {
		fx.assertUserError(r, "C1 (contested)")
	}
	fx.mustApply(startSynthesisRound)
}

func TestExhaustedBudgetStopsTurnsAndPostsWarning(t *testing.T) {
	fx := newFixtureWithConfig(t, rt.BranchConfig{Mode: rt.Sequential, Budget: turnUsage.Tokens()}, parseParticipants("ann", "bob"))
	fx.submitReply("ann", buildDefaultReply("ann", 1))
	_, started := fx.tryBeginTurn(fx.findTurn("bob").ID)
	assert.False(t, started, "begun")
	assertContains(t, render.EntryText(fx.findLastEntry(rt.EntryWarning)), "budget")
	fx.assertUserError(retryTurns, "budget")
	fx.mustApply(setBudget(1000))
	fx.mustApply(retryTurns)
	assert.Equal(t, "bob", fx.formatActiveTurnNames(), "active turns")
}

func TestEachRoleHasInstructionsAndTokenLimit(t *testing.T) {
	reviewer := []string{"plan_coverage", "code_quality", "test_coverage", "doc_quality", "convention", "900 tokens"}
	verifier := []string{"independent verdict", "VERDICT:", "800 tokens"}
	synthesizer := []string{"Consensus", "Contested", "Dissent", "2000 tokens"}
	for role, expected := range map[string][]string{
		"":         {"600 tokens", "language of the topic"},
		"proposer": {"conclusion first", "1200 tokens"},
		"reviewer": reviewer, "critic": reviewer,
		"verifier": verifier, "judge": verifier,
		"synthesizer": synthesizer, "lead": synthesizer,
	} {
		fx := newFixture(t, rt.Sequential, "bob", "ann "+role)
		fx.submitReply("bob", buildDefaultReply("bob", 1))
		assertContains(t, prompt.SystemPrompt+fx.buildPrompt("ann"), expected...)
	}
}

func TestMaxTokensOverridesRoleTokenLimit(t *testing.T) {
	participants := parseParticipants("ann proposer")
	participants[0].MaxTokens = 150
	assertContains(t, newFixtureWithConfig(t, rt.BranchConfig{}, participants).buildPrompt("ann"), "150 tokens")
}

func TestSynthesizerDraftIsIsolatedAndLaterTurnsAreSequential(t *testing.T) {
	fx := newFixture(t, rt.Deliberative, "sam synthesizer", "ann", "bob")
	assert.Equal(t, "sam ann bob", fx.formatActiveTurnNames(), "drafting")
	fx.finishRound()
	fx.mustApply(startNextRound)
	assert.Equal(t, "ann bob", fx.formatActiveTurnNames(), "active turns")
	fx.submitReply("ann", buildDefaultReply("ann", 2))
	fx.submitReply("bob", buildDefaultReply("bob", 2))
	assertContains(t, fx.buildPrompt("sam"), buildDefaultReply("ann", 2), buildDefaultReply("bob", 2))
}

func TestSynthesizeNeverSelectsBlindParticipant(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "sam synthesizer blind", "ann")
	fx.mustApply(startSynthesisRound)
	assert.Equal(t, "ann", fx.formatActiveTurnNames(), "active turns")
	assertContains(t, fx.buildPrompt("ann"), buildDefaultReply("sam", 1), "Consensus")
}

func TestReplyRecordsReferencedParticipantsAndPreviousPosition(t *testing.T) {
	fx := newFixture(t, rt.Deliberative, "ann", "bob")
	fx.submitReply("ann", "POSITION: Shard now.")
	fx.submitReply("bob", "POSITION: Wait a year.")
	fx.mustApply(startNextRound)
	fx.submitReply("ann", "Bob is right.\nPOSITION: Wait a year.\nCHANGED: the load is low")
	assert.Equal(t, "bob", formatList(fx.findLastEntry(rt.EntryReply).Reply.ReferencedParticipants), "answers")
	assert.Equal(t, "Shard now.", fx.findLastEntry(rt.EntryReply).Reply.PreviousPosition, "was")
	fx.submitReply("bob", "POSITION: Postpone it by twelve months.")
	assert.Equal(t, "", fx.findLastEntry(rt.EntryReply).Reply.PreviousPosition, "was")
}

func TestUnattendedRunVotesOnPendingItemAndCloses(t *testing.T) {
	fx := newFixtureWithConfig(t, rt.BranchConfig{Unattended: true, PendingItemText: "Shard"}, parseParticipants("ann", "bob"))
	fx.finishRound()
	assert.Equal(t, "ann bob", formatList(rt.VoterNames(fx.Items[0].EligibleVoters())), "electorate")
	fx.voteAll(reply.Approve)
	assert.Equal(t, rt.Closed, fx.RunState, "state")
	assert.Equal(t, rt.Approved, fx.findLastEntry(rt.EntryRecord).Record.Items[0].Outcome, "recorded")
}
