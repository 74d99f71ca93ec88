package e2e

import (
	"context"
	"testing"

	"roundtable/internal/testutil/harness"
)

func TestBallotForOldVersionIsRejectedAndItsReasonReturned(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: twoParticipants, replyText: func(_ context.Context, turn harness.Turn) string {
			if turn.Name == "bob" && turn.Version == 1 {
				return "VOTE: needs_revision\nREASON: It names no owner."
			}
			return ""
		}}.startBot(t, p)
		thread := fixture.RunFirstRound()
		thread.SendAndExpect("raj", "join", "raj joined")
		old := thread.SendAndExpect("mia", "propose Shard in Q3", "Item 1 waits for mia and raj")
		form := thread.OpenForm("raj", old, "Block")
		harness.AssertContains(t, form.Text, "Shard in Q3")
		poll := thread.SendAndExpect("mia", "revise 1 Lee shards in Q4", "Item 1, version 2 waits for mia and raj")

		p.SubmitForm("raj", form, "Q3 is the sale")
		if answer := thread.ExpectFormError("raj", "old text of item 1"); answer.FormTitle == "" {
			harness.AssertContains(t, answer.Text, "Q3 is the sale") // answer.Text includes the field values of a form that stays open
		}
		thread.ClickButton("mia", old, "Approve")
		thread.ExpectPrivateMessage("mia", "old text of item 1", "version 2")

		for _, turn := range fixture.FilterTurns(func(turn harness.Turn) bool { return turn.Version == 2 }) {
			harness.AssertContains(t, turn.Prompt, "Lee shards in Q4", "It names no owner.")
		}
		thread.ClickButton("mia", poll, "Approve")
		thread.ClickButton("raj", poll, "Approve")
		record := thread.ExpectFullRecord("mia")
		harness.AssertContains(t, record, "Item 1, version 2: approved", "Version 1 (revised before its vote ended)", "Shard in Q3")
		harness.AssertNotContains(t, record, "Q3 is the sale")
	})
}
