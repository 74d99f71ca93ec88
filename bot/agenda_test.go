package bot_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
)

func TestOnlyEligibleVotersAreCountedOnceEach(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob")}.StartBot(t)
		thread := fixture.RunFirstRound()
		item := thread.SendAndExpect("mia", "propose --voters @raj Shard in Q3", "Item 1 · put to the vote by mia")
		assert.Equal(t, "mia raj", strings.Join(item.Mentions, " "), "users mentioned on the item card")
		thread.ExpectEdit(item.ID, "Item 1 waits for mia and raj")
		thread.SendAndExpect("lee", "join", "lee joined")
		thread.SendAndExpectPrivate("lee", "vote block Too late for a ballot", "It is advisory")

		thread.SendAndExpectPrivate("raj", "vote 1 block", "needs a reason", "Try: vote 1 block no rollback plan")
		fixture.Platform.SubmitForm("raj", thread.OpenForm("raj", item, "Needs revision"), "   ")
		thread.ExpectFormError("raj", "A vote of needs")
		thread.SendAndExpectPrivate("raj", "vote 2 approve", "There is no item 2")
		thread.SendAndExpectPrivate("raj", "vote 1 approve", "recorded: approve")
		thread.SendAndExpectPrivate("raj", "vote 1 reject It costs too much", "recorded: reject")
		thread.SendAndExpectPrivate("mia", "exclude 1 @raj He disagrees", "raj has voted")
		thread.ExpectEdit(item.ID, "People: 1 reject", "Item 1 waits for mia")

		thread.ClickButton("mia", item, "Approve")
		verdict := thread.ExpectMessage("Item 1: tied", "2 approve", "1 approve", "1 reject", "not counted: 1 block")
		assert.Equal(t, "mia", strings.Join(verdict.Mentions, " "), "users mentioned on a tie")
		thread.ClickButton("raj", item, "Approve")
		thread.ExpectPrivateMessage("raj", "Voting on item 1 is over", "tied")
		assert.Empty(t, thread.ExpectEdit(item.ID, "Voting is over").Buttons, "buttons on a closed vote")

		thread.FillForm("mia", verdict, "Overrule: reject", "Not this year")
		harness.AssertContains(t, thread.ExpectRecord(), "Item 1: rejected", "Rejected by mia, overruling “tied”: Not this year",
			"lee · block (advisory): Too late for a ballot", "Dissent", "ann · approve")
	})
}

func TestLooselyFormattedBallotsParseAndAmbiguousOnesDoNot(t *testing.T) {
	ballots := map[string]string{
		"ann": "**VOTE:** Block\n**REASON:** No rollback.\n\nI hope that helps.",
		"bob": "## Vote\nblock\n\n## Reason\nNo owner.",
		"cy":  "<think>VOTE: approve</think>\n> VOTE: approve\n\n- vote： block\n- reason： No budget.",
		"dee": "VOTE: I would not approve this",
		"eve": "VOTE: approve\nVOTE: reject",
		"fay": "VOTE: <approve|reject|abstain|needs_revision|block>\nREASON: <why>",
		"gus": "VOTE: block",
	}
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob", "cy", "dee", "eve", "fay", "gus"), ReplyText: func(_ context.Context, turn harness.Turn) string {
			if turn.Item == 0 || turn.Name == "gus" && strings.Contains(turn.Task, "Answer once more") {
				return ""
			}
			return ballots[turn.Name]
		}}.StartBot(t)
		thread := fixture.RunFirstRound()
		poll := thread.SendAndExpect("mia", "propose Shard in Q3", "Item 1 waits for dee, eve, fay and mia", "3 block, 1 approve")
		harness.AssertContains(t, poll.Text, "ann · block: No rollback.", "bob · block: No owner.", "cy · block: No budget.")
		for _, name := range []string{"dee", "eve", "fay"} {
			thread.ExpectMessage(name+" did not vote", "could not be read")
			assert.Len(t, fixture.FilterTurns(func(turn harness.Turn) bool { return turn.Name == name && turn.Item == 1 }), 2, "times that "+name+" was asked")
		}

		thread.FillForm("mia", poll, "Exclude a voter", "dee", "It cannot make up its mind")
		thread.ExpectMessage("mia excluded dee")
		thread.SendAndExpect("mia", "remove eve", "mia removed eve")
		thread.SendAndExpect("mia", "remove ann", "mia removed ann")
		thread.SendCommand("mia", "close")
		harness.AssertContains(t, thread.ExpectFullRecord("mia"), "Deferred", "No ballot from fay and mia", "ann · block: No rollback.",
			"dee was excluded by mia: It cannot make up its mind", "eve was excluded by mia")
	})
}

func TestParticipantBallotsAreHiddenUntilAllAreCast(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		modelBarrier := harness.NewBarrier()
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), MaxConcurrency: 1, ReplyText: func(ctx context.Context, turn harness.Turn) string {
			if turn.Item == 1 && turn.Name == "bob" {
				modelBarrier.Wait(ctx)
			}
			return ""
		}}.StartBot(t)
		thread := fixture.RunFirstRound()
		item := thread.SendAndExpect("mia", "propose Shard in Q3", "Item 1 · put to the vote")
		harness.WaitForCalls(t, 1, modelBarrier.Reached)
		thread.ExpectEdit(item.ID, "bob is voting", "ballots show once all")
		thread.SendAndExpectPrivate("mia", "exclude 1 bob Too slow", "bob is still answering")
		harness.AssertNotContains(t, thread.ExportFile("mia", thread), "sees no harm", "1 approve")
		harness.AssertNotContains(t, harness.FormatTranscript(thread.ListAllMessages()), "sees no harm", "1 approve")
		close(modelBarrier.Release)

		thread.ExpectEdit(item.ID, "Item 1 waits for mia", "ann sees no harm", "bob sees no harm")
		for _, r := range fixture.Requests() {
			harness.AssertNotContains(t, r.Prompt, "sees no harm")
		}
	})
}

func TestDecidingLastRequiredItemPausesRoundtable(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), ReplyText: func(_ context.Context, turn harness.Turn) string {
			return map[string]string{
				"1ann": "Two steps.\nPROPOSAL: Add a replica.\nPROPOSAL: Archive old orders.",
				"2bob": "Or this.\nPROPOSAL: Buy a bigger machine.",
			}[fmt.Sprint(turn.Round, turn.Name)]
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ClickButton("mia", thread.ExpectMessage("Over to you after round 1"), "Vote on all 2 proposals")
		thread.ExpectMessage("Item 2 waits for mia")
		thread.ClickButton("mia", thread.ExpectMessage("Two steps."), "Vote on P1: Add a replica.")
		thread.ExpectPrivateMessage("mia", "P1 is already item 1")
		thread.SendAndExpect("mia", "propose --optional Rename the table", "Item 3 waits for mia")
		thread.SendAndExpect("mia", "next", "Over to you after round 2")

		thread.SendAndExpectPrivate("mia", "vote approve", "3 items are open. Say which")
		thread.SendAndExpect("mia", "vote 1 approve", "Item 1: approved")
		assert.Equal(t, 0, thread.CountMessages("Decision record"), "records before the agenda is finished")
		thread.SendCommand("mia", "vote 2 approve")
		harness.AssertContains(t, thread.ExpectFullRecord("mia"), "Item 2: approved", "Still open", "Rename the table",
			"Buy a bigger machine. (proposed by bob, never voted on)")
		fixture.ExpectEdit(thread.Location.Thread, "Paused: 2 items approved", "Read the record")
		calls := len(fixture.Requests())
		thread.SendAndExpectPrivate("mia", "next", "paused", "resume")

		thread.SendCommand("mia", "vote 3 approve")
		harness.AssertContains(t, thread.ExpectRecord(), "version 2", "Item 3: approved")
		assert.Len(t, fixture.Requests(), calls, "model calls after the pause")

		thread.SendAndExpect("mia", "resume", "mia reopened")
		thread.SendAndExpect("mia", "next", "Over to you after round 3")
		harness.AssertContains(t, fixture.GetPrompt(t, "bob", 3), "Item 1 was approved: Add a replica.", "Item 3 was approved: Rename the table")
	})
}

func TestAdoptPostsAllPositionsAndDecisionsToChannelOnce(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		names := []string{"ann", "bob", "cy", "dee", "eve", "fay", "gus"}
		fixture := bottest.Options{Participants: bottest.NewParticipants(names...)}.StartBot(t)
		thread := fixture.RunFirstRound()
		thread.SendAndExpect("mia", "propose Add a replica", "Item 1 waits for mia")
		thread.SendAndExpect("mia", "propose Shard in Q3", "Item 2 waits for mia")
		thread.SendAndExpect("mia", "vote 1 reject Reports will lag", "Item 1: rejected")
		thread.SendCommand("mia", "adopt")

		summary := fixture.ExpectMessage("mia adopted the roundtable", "Rejected: Add a replica", "Deferred: Shard in Q3", "ann · approve", "Read the record")
		for _, name := range names {
			harness.AssertContains(t, summary.Text, "The view of "+name)
		}
		assert.Equal(t, 1, thread.CountMessages("Decision record"), "records")
		thread.SendAndExpectPrivate("mia", "adopt", "already been adopted")
		thread.SendAndExpectPrivate("mia", "resume", "can no longer change")
		harness.AssertContains(t, thread.ExportFile("raj", fixture.Conversation), "Add a replica")
		assert.Equal(t, 1, fixture.CountMessages("adopted the roundtable"), "summaries")
	})
}

func TestCloseAfterResumeProducesRecord(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		thread := bottest.Options{Participants: bottest.NewParticipants("ann", "bob")}.StartBot(t).RunFirstRound()
		thread.SendAndExpect("mia", "close", "Adopt posts the summary")
		thread.SendAndExpect("mia", "resume", "mia reopened")
		thread.SendAndExpect("mia", "close", "mia closed")
		thread.SendAndExpect("mia", "resume", "mia reopened")
		assert.Equal(t, 2, thread.CountMessages("Decision record"), "records")
	})
}

func TestCommentAfterCloseDoesNotRepostRecord(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		thread := bottest.Options{Participants: bottest.NewParticipants("ann", "bob")}.StartBot(t).RunFirstRound()
		thread.SendAndExpect("mia", "close", "Adopt posts the summary")
		thread.SendComment("raj", "Thanks, all!")
		thread.SendComment("lee", "Nice one.")
		thread.SendAndExpect("mia", "resume", "mia reopened")
		assert.Equal(t, 1, thread.CountMessages("Decision record"), "records")
	})
}
