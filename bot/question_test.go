package bot_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/sliceutil"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

// askQuestionAndWait sends question from user to participant, and blocks until the answer and all resulting posts are delivered.
func askQuestionAndWait(thread *harness.Conversation, user, participant, question string) {
	countReplies := func(messages []chat.Message) int {
		return len(sliceutil.Filter(messages, func(m chat.Message) bool { return m.Author == participant }))
	}
	replyCount := countReplies(thread.ListAllMessages())
	thread.SendCommand(user, "ask "+participant+" "+question)
	thread.WaitUntil("an answer", func(messages []chat.Message) bool { return countReplies(messages) > replyCount })
	synctest.Wait()
}

func TestNonModeratorQuestionsAreLimitedAndNotLabeledModerator(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		thread := fixture.RunFirstRound()
		for range rt.MaxTeammateQuestions {
			askQuestionAndWait(thread, "raj", "ann", "Why shard orders?")
		}
		harness.AssertContains(t, fixture.GetLastPrompt("ann"), "Teammate raj asks you", "Teammate raj, asking ann", "ann, answering a teammate")
		harness.AssertNotContains(t, fixture.GetLastPrompt("ann"), "Moderator raj", "answering the moderator")
		assert.Equal(t, 1, thread.CountMessages("Over to you"), "moderator prompts")
		thread.SendAndExpectPrivate("raj", "ask ann And then?", "5 questions")
		thread.SendAndExpect("mia", "budget 1", "set the budget")
		thread.SendAndExpectPrivate("zoe", "ask ann And then?", "spent all")
	})
}

func TestQuestionAfterTheDecisionChangesNeitherStateNorRecord(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), ReplyText: func(_ context.Context, turn harness.Turn) string {
			if !harness.ContainsAll(turn.Prompt, "asks you") {
				return ""
			}
			time.Sleep(rt.GracePeriod + time.Second)
			return "Because writes are low.\nPOSITION: Never shard."
		}}.StartBot(t)
		thread := fixture.CreateDecision(shardingTopic, "Wait until writes double")
		id := rt.BranchID(findThreadBranchID(t, fixture, thread))
		for _, line := range []string{"status", "close", "adopt"} {
			thread.SendCommand("mia", line)
			before, err := fixture.DB.GetBranch(t.Context(), id)
			require.NoError(t, err)
			askQuestionAndWait(thread, "raj", "ann", "Why wait?")
			after, err := fixture.DB.GetBranch(t.Context(), id)
			require.NoError(t, err)
			assert.Equal(t, before.RunState, after.RunState, line)
			assert.Equal(t, before.Counters.RecordCount, after.Counters.RecordCount, line)
			assert.Equal(t, before.Participants[0].Position, after.Participants[0].Position, line)
		}
		assert.Equal(t, 3, thread.CountMessages("Because writes are low"))
		harness.AssertContains(t, thread.ExportFile("mia", thread), "Why wait?", "Because writes are low")
	})
}

func TestCommentAddressedToParticipantReturnsQuestionOffer(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		thread := fixture.RunFirstRound()
		for _, text := range []string{"@mia why?", "ann, that is wrong", "Why, ann?"} {
			thread.SendComment("zoe", text)
		}
		for _, line := range []string{"status", "adopt"} {
			thread.SendCommand("mia", line)
			thread.SendComment("raj", "@Ann why "+line+"?")
			offer := thread.ExpectPrivateMessage("raj", "as a question")
			thread.ClickButton("raj", offer, "Ask ann")
			thread.ExpectMessage("raj asks ann", "why "+line+"?")
			thread.ClickButton("raj", offer, "Ask ann")
			thread.ExpectPrivateMessage("raj", "already been done")
		}
		assert.False(t, slices.ContainsFunc(thread.ListAllMessages(), func(m chat.Message) bool { return m.Recipient == "zoe" }), "an offer to zoe")
	})
}

func TestSummaryRequestReturnsSummary(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		thread := fixture.CreateDecision(shardingTopic, "Wait until writes double")
		thread.SendComment("raj", "What’s the summary?")
		thread.ExpectPrivateMessage("raj", "approved", "Wait until writes double", "The view of ann")
		thread.SendAndExpectPrivate("raj", "tl;dr", "Wait until writes double")
		fixture.SendAndExpectPrivate("raj", "What's the summary?", "Wait until writes double")
		thread.SendComment("raj", "The summary is wrong")
		exported := thread.ExportFile("mia", thread)
		harness.AssertContains(t, exported, "The summary is wrong")
		harness.AssertNotContains(t, exported, "the summary?", "tl;dr")
	})
}
