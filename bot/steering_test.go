package bot_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

func TestModeControlsReplyVisibility(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: []rt.Participant{{Name: "ann"}, {Name: "bob"}, {Name: "cy", Blind: true}}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --mode sequential --rounds 2 Shard orders?")
		thread.ExpectMessage("Over to you after round 2")
		assert.Equal(t, 1, thread.CountMessages("Over to you"), "pauses for the moderator")
		harness.AssertContains(t, fixture.GetPrompt(t, "bob", 1), "ann speaks in round 1")
		harness.AssertContains(t, fixture.GetPrompt(t, "bob", 2), "ann speaks in round 2")
		harness.AssertNotContains(t, fixture.GetPrompt(t, "cy", 2), "ann speaks", "bob speaks")

		// With only two non-blind participants, the default mode is deliberative, so no prompt contains a reply from its own round.
		before := len(fixture.Requests())
		thread = fixture.StartRoundtable("mia", "start --rounds 2 Drop the cache?")
		thread.ExpectMessage("Over to you after round 2")
		fixture.ExpectEdit(thread.Location.Thread, "deliberative", "cy · mock-1 · blind")
		for _, r := range fixture.Requests()[before:] {
			turn := harness.ParseTurn(r)
			harness.AssertNotContains(t, turn.Prompt, fmt.Sprintf("speaks in round %d", turn.Round), "Shard orders?")
			if turn.Round == 2 && turn.Name != "cy" {
				harness.AssertContains(t, turn.Prompt, "ann speaks in round 1", "bob speaks in round 1", "cy speaks in round 1")
			}
		}
	})
}

func TestEachRolePromptHasInstructionsAndTokenLimit(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: []rt.Participant{
			{Name: "sam", Role: "lead"}, {Name: "ann", Role: "proposer"}, {Name: "bob", Role: "critic"}, {Name: "cy", Role: "verifier"}, {Name: "dee"}, {Name: "eve", MaxTokens: 150},
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --mode deliberative --rounds 2 Shard orders?")
		thread.ExpectMessage("Over to you after round 2")
		for name, expectedInstructions := range map[string][]string{
			"ann": {"conclusion first", "1200 tokens"},
			"bob": {"plan_coverage", "file and line", "900 tokens"},
			"cy":  {"VERDICT:", "800 tokens"},
			"sam": {"Consensus, Contested and Dissent", "2000 tokens", "ann speaks in round 2", "eve speaks in round 2"},
			"dee": {"600 tokens"},
			"eve": {"150 tokens"},
		} {
			harness.AssertContains(t, fixture.GetPrompt(t, name, 2), expectedInstructions...)
		}
		harness.AssertNotContains(t, fixture.GetPrompt(t, "sam", 1), "speaks in round")
		harness.AssertNotContains(t, fixture.GetPrompt(t, "dee", 2), "You are the")
		fixture.ExpectEdit(thread.Location.Thread, "ann · proposer", "The panel is all one model")
	})
}

func TestNotesAndCommentsDuringRoundAreDeferredToNextRound(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		modelBarrier := harness.NewBarrier()
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), ReplyText: modelBarrier.BlockRound(1)}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --mode sequential Shard orders?")
		roundCard := thread.ExpectEdit(thread.ExpectMessage("Round 1").ID, "ann is thinking", "bob speaks later")

		thread.SendAndExpectPrivate("mia", "next", "Round 1 is still running")
		thread.SendAndExpectPrivate("mia", "steer First, cost", "queued until round 1 ends")
		fixture.SendAndExpectPrivate("mia", "steer Second, risk", "queued until round 1 ends")
		thread.SendComment("raj", "The sale freezes migrations.")
		thread.ExpectEdit(roundCard.ID, "2 notes queued")
		close(modelBarrier.Release)

		thread.ExpectMessage("Over to you after round 3")
		assert.Empty(t, thread.ExpectEdit(roundCard.ID, "✅ ann", "✅ bob", "This round:").Buttons, "buttons on a finished round")
		harness.AssertNotContains(t, fixture.GetPrompt(t, "bob", 1), "First, cost", "The sale")
		next := fixture.GetPrompt(t, "ann", 3)
		harness.AssertContains(t, next, "Shard orders?", "First, cost", "Teammate raj", "The sale freezes migrations.")
		_, afterFirst, _ := strings.Cut(next, "First, cost")
		harness.AssertContains(t, afterFirst, "Second, risk")

		thread.SendComment("raj", "One more thing.")
		thread.SendAndExpectPrivate("mia", "status", "Waiting", "round 3")
		for _, reply := range thread.ListMessagesBy("ann") {
			assert.Equal(t, 0, reply.EditCount, "edits of a reply")
		}
	})
}

func TestConcurrentClicksStartOneRound(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob")}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		moderatorPrompt := thread.ExpectMessage("Over to you after round 1")
		thread.SendAndExpect("mia", "moderator @raj", "raj a moderator")
		var clicks sync.WaitGroup
		for _, user := range []string{"mia", "raj", "mia"} {
			clicks.Go(func() { thread.ClickButton(user, moderatorPrompt, "Next round") })
		}
		clicks.Wait()
		thread.ExpectPrivateMessage("mia", "That button was for round 1, and this is round 2")
		latest := thread.ExpectMessage("Over to you after round 2")

		thread.ClickButton("raj", moderatorPrompt, "Close")
		thread.ExpectPrivateMessage("raj", "Use the newest card")
		assert.Len(t, fixture.Requests(), 4, "model calls")

		// A steering form submitted after another moderator started a round still applies.
		form := thread.OpenForm("mia", latest, "Steer")
		thread.ClickButton("raj", latest, "Next round")
		thread.ExpectMessage("Over to you after round 3")
		fixture.Platform.SubmitForm("mia", form, "Focus on cost")
		thread.ExpectMessage("Round 4 · mia steers", "Focus on cost")
	})
}

func TestQuestionPromptIncludesAgreedClaimsAndUsesNoRound(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ExpectMessage("Over to you after round 2")
		thread.SendAndExpect("mia", "ask cy,ann What would a rollback cost?", "mia asks cy and ann")
		thread.ExpectMessage("ann gives an answer")
		thread.ExpectMessage("Over to you.")

		answers := fixture.FilterTurns(func(turn harness.Turn) bool { return strings.Contains(turn.Task, "What would a rollback cost?") })
		require.Len(t, answers, 2)
		assert.Equal(t, "cy", answers[0].Name, "first participant to answer")
		harness.AssertContains(t, answers[0].Prompt, "holds: A fact from bob.")
		harness.AssertContains(t, answers[1].Prompt, "cy gives an answer")
		thread.SendAndExpect("mia", "next", "Round 3 · debate")
	})
}
