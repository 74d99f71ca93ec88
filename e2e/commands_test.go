package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
)

func TestEveryCommandWorksFromTheChannel(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) { runAllCommandsScenario(t, p, "channel") })
}

func TestEveryCommandWorksInTheThread(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) { runAllCommandsScenario(t, p, "thread") })
}

func TestButtonsAndFormsMatchTypedCommands(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) { runAllCommandsScenario(t, p, "buttons") })
}

func runAllCommandsScenario(t *testing.T, p fakePlatform, route string) {
	stalled := harness.NewBarrier()
	fixture := botOptions{participants: []string{"ann", "bob", "sam role = 'synthesizer'\nstandby = true"}, replyText: stalled.BlockRound(7)}.startBot(t, p)
	thread := fixture.StartRoundtable("mia", "Should we shard the orders database?")
	commandSource := thread
	if route == "channel" {
		commandSource = fixture.Conversation
	}
	// sendCommand sends line as text or, if route is "buttons", uses the equivalent button.
	sendCommand := func(user, line string, card chat.Message, label string, form ...string) {
		t.Helper()
		switch {
		case route != "buttons":
			commandSource.SendCommand(user, line)
		case len(form) == 0:
			thread.ClickButton(user, card, label)
		default:
			thread.FillForm(user, card, label, form...)
		}
	}

	moderatorPrompt := thread.ExpectMessage("Over to you after round 1")
	sendCommand("raj", "join", fixture.ListMessages()[0], "Join")
	thread.ExpectMessage("raj joined")
	commandSource.SendCommand("raj", "comment We tried replicas last year")
	sendCommand("mia", "next", moderatorPrompt, "Next round")
	moderatorPrompt = thread.ExpectMessage("Over to you after round 2")
	sendCommand("mia", "steer Focus on cost", moderatorPrompt, "Steer", "Focus on cost")
	thread.ExpectMessage("Round 3 · mia steers", "Focus on cost")
	moderatorPrompt = thread.ExpectMessage("Over to you after round 4")
	sendCommand("mia", "ask bob What would a rollback cost?", moderatorPrompt, "Ask", "bob", "What would a rollback cost?")
	thread.ExpectMessage("bob gives an answer", "to the moderator's question")
	sendCommand("mia", "check", thread.ExpectMessage("Over to you."), "Check claims")
	thread.ExpectMessage("Tally of round 5", "2 unverified", "Too few checks")
	moderatorPrompt = thread.ExpectMessage("Over to you after round 5")
	commandSource.SendCommand("mia", "strike C1 That table is gone")
	thread.ExpectMessage("mia struck C1", "That table is gone")

	commandSource.SendCommand("mia", "add sam")
	thread.ExpectMessage("mia seated sam")
	sendCommand("mia", "synthesize", moderatorPrompt, "Synthesize")
	assert.Equal(t, "sam", thread.ExpectMessage("round 6 · synthesizer").Author, "synthesis author")
	moderatorPrompt = thread.ExpectMessage("Over to you after round 6")
	commandSource.SendCommand("mia", "remove sam")
	thread.ExpectMessage("mia removed sam")

	sendCommand("mia", "next", moderatorPrompt, "Next round")
	harness.WaitForCalls(t, 2, stalled.Reached)
	sendCommand("mia", "stop", thread.ExpectMessage("Round 7 · debate"), "Stop")
	harness.WaitForCalls(t, 2, stalled.Canceled)
	close(stalled.Release)
	sendCommand("mia", "retry", thread.ExpectMessage("Over to you after round 7", "No answer from ann and bob"), "Retry")
	moderatorPrompt = thread.ExpectMessage("Over to you after round 7")
	assert.Equal(t, 2, thread.CountMessages("speaks in round 7"), "replies in round 7")

	commandSource.SendCommand("mia", "moderator @lee")
	thread.ExpectMessage("mia made lee a moderator")
	commandSource.SendCommand("lee", "budget 500k")
	thread.ExpectMessage("lee set the budget to 500")

	sendCommand("lee", "propose Shard in Q3", moderatorPrompt, "Propose", "Shard in Q3", "none")
	poll := thread.ExpectMessage("Item 1 waits for mia, lee and raj")
	commandSource.SendAndExpectPrivate("raj", "status", "round 7", "At the table: ann and bob", "waits for mia, lee and raj")
	sendCommand("mia", "vote 1 abstain", poll, "Abstain")
	sendCommand("raj", "vote 1 needs_revision Say how to roll back", poll, "Needs revision", "Say how to roll back")
	commandSource.SendCommand("mia", "exclude 1 @lee On leave")
	verdict := thread.ExpectMessage("Item 1: needs revision", "Say how to roll back", "lee was excluded by mia: On leave")

	sendCommand("mia", "revise 1 Shard in Q3, behind a flag", verdict, "Revise", "Shard in Q3, behind a flag")
	castBlockingBallots := func(item, poll string) chat.Message {
		card := thread.ExpectMessage(poll + " waits for mia, lee and raj")
		sendCommand("mia", "vote "+item+" approve", card, "Approve")
		sendCommand("lee", "vote "+item+" reject", card, "Reject")
		sendCommand("raj", "vote "+item+" block Not before the sale", card, "Block", "Not before the sale")
		return thread.ExpectMessage(poll+": blocked", "People: 1 block, 1 reject, 1 approve")
	}
	sendCommand("mia", "defer 1 Load test first", castBlockingBallots("1", "Item 1, version 2"), "Defer", "Load test first")
	thread.ExpectMessage("Item 1, version 2: deferred", "Load test first")

	sendCommand("mia", "resume", thread.ExpectMessage("Adopt posts the summary"), "Resume")
	thread.ExpectMessage("mia reopened")
	sendCommand("mia", "propose Add a replica", thread.ExpectMessage("Over to you"), "Propose", "Add a replica", "3d")
	sendCommand("mia", "decide 2 approve The risk is ours", castBlockingBallots("2", "Item 2"), "Overrule: approve", "The risk is ours")
	harness.AssertContains(t, thread.ExpectFullRecord("mia"), "version 2", "Approved by mia, overruling “blocked”: The risk is ours",
		"Item 2: raj · block: Not before the sale", "By mia", "Load test first", "Struck by mia: That table is gone",
		"raj commented: We tried replicas last year", "Round 3, mia steered: Focus on cost")

	commandSource.SendAndExpectPrivate("raj", "brief", "Key Positions", "ann: The view of ann.", "bob: The view of bob.")
	commandSource.SendAndExpectPrivate("raj", "list", "Should we shard the orders database?", "1 item approved and 1 item deferred")
	harness.AssertContains(t, thread.ExportFile("raj", commandSource), "Should we shard the orders database?", "The risk is ours")
	commandSource.SendAndExpectPrivate("raj", "stats", "Refutation rate: 0% (0 of 2 checks)")
	commandSource.SendAndExpectPrivate("raj", "help", "Anyone", "vote")

	commandSource.SendCommand("mia", "resume")
	sendCommand("mia", "next", thread.ExpectMessage("Over to you"), "Next round")
	sendCommand("mia", "close", thread.ExpectMessage("Over to you after round 8"), "Close")
	thread.ExpectMessage("mia closed the roundtable")
	sendCommand("mia", "adopt", thread.ExpectMessage("Adopt posts the summary"), "Adopt")
	fixture.ExpectMessage("mia adopted the roundtable", "Approved: Add a replica", "Deferred: Shard in Q3, behind a flag")
	assert.Len(t, fixture.ListMessages(), 2, "messages in the channel")
	if route == "channel" {
		fixture.ExpectPrivateMessage("mia", "Done. In:", "Should we shard the orders database?")
	}
}
