package turns_test

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

func TestEngineConcurrencyLimitIsSharedAcrossRoundtables(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		modelBarrier := harness.NewBarrier()
		fixture := bottest.Options{MaxConcurrency: 1, ReplyText: modelBarrier.BlockRound(1)}.StartBot(t)
		first := fixture.StartRoundtable("mia", "start --mode deliberative Shard orders?")
		harness.WaitForCalls(t, 1, modelBarrier.Reached)
		second := fixture.StartRoundtable("raj", "start --with ann Drop the cache?")
		first.ExpectEdit(first.ExpectMessage("Round 1 ·").ID, "ann is thinking", "bob is queued", "cy is queued")
		second.ExpectEdit(second.ExpectMessage("Round 1 ·").ID, "ann is queued")
		assert.Len(t, fixture.Requests(), 1, "calls at once")
		close(modelBarrier.Release)

		first.ExpectMessage("Over to you")
		second.ExpectMessage("Over to you")
		// The second roundtable's turn runs before the first roundtable's last turn.
		harness.AssertContains(t, fixture.Requests()[3].Prompt, "Shard orders?")
	})
}

func TestTurnTimeoutStartsWhenDequeued(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		modelBarrier := harness.NewBarrier()
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), Configure: func(c *bot.Config) { c.Turns.Timeout = 3 * time.Second }, MaxConcurrency: 1, ReplyText: func(ctx context.Context, turn harness.Turn) string {
			if turn.Name == "ann" && turn.Item == 1 {
				modelBarrier.Wait(ctx)
			}
			return ""
		}}.StartBot(t)
		thread := fixture.RunFirstRound()
		thread.SendAndExpect("mia", "propose Shard in Q3", "ann did not vote", "did not finish within 3s")
		thread.ExpectMessage("Item 1 waits for ann and mia", "bob · approve")
		thread.SendAndExpectPrivate("mia", "vote approve", "recorded")
		thread.SendAndExpectPrivate("mia", "status", "waits for ann")
	})
}

// parseNumberAfter parses the integer that follows label in text.
func parseNumberAfter(t *testing.T, text, label string) int {
	t.Helper()
	m := regexp.MustCompile(label + `([\d,]+)`).FindStringSubmatch(text)
	if m == nil {
		t.Fatalf("no number after %q in:\n%s", label, text)
	}
	n, _ := strconv.Atoi(strings.ReplaceAll(m[1], ",", ""))
	return n
}

func TestCostIsShownAndTheBudgetStopsTheNextCall(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), Configure: func(c *bot.Config) { c.Settings.BudgetTokens = 5000 }}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --mode sequential Shard orders?")
		moderatorPrompt := thread.ExpectMessage("Over to you after round 1", "of 5,000")
		usedTokens := 0
		for _, r := range fixture.Requests() {
			usedTokens += rt.EstimateUsage(r.TextBytes, len(harness.ParseTurn(r).BuildDefaultReply())).Tokens()
		}
		assert.Equal(t, usedTokens, parseNumberAfter(t, moderatorPrompt.Text, "Spent: "), "tokens spent")
		assert.Equal(t, usedTokens, parseNumberAfter(t, moderatorPrompt.Text, "Next round: about "), "the forecast")
		assert.Equal(t, usedTokens, parseNumberAfter(t, thread.ExpectEdit(thread.ExpectMessage("Round 1 ·").ID, "This round:").Text, "This round: "), "the round's tokens")

		thread.SendAndExpect("mia", "budget "+strconv.Itoa(usedTokens+1), "set the budget")
		limit := thread.SendAndExpect("mia", "next", "This roundtable has spent", "Still open: 2 unverified claims", "budget")
		assert.Equal(t, "mia", strings.Join(limit.Mentions, " "), "users mentioned on the budget warning")
		moderatorPrompt = thread.ExpectMessage("Over to you after round 2", "No answer from bob")
		thread.SendAndExpectPrivate("mia", "ask ann Why?", "This roundtable has spent")
		thread.SendAndExpectPrivate("mia", "budget 5001", "Only an admin can set a budget above 5,000")
		assert.Len(t, fixture.Requests(), 3, "model calls")

		thread.SendAndExpect("mia", "budget 5000", "set the budget")
		thread.ClickButton("mia", moderatorPrompt, "Retry")
		thread.ExpectMessage("bob speaks in round 2")
	})
}

func TestDailyTokenLimitAppliesToAllRoundtablesAndResetsDaily(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), Configure: func(c *bot.Config) { c.Turns.DailyTokenLimit = 100 }}.StartBot(t)
		fixture.RunFirstRound()
		fixture.StartRoundtable("raj", "Drop the cache?").ExpectMessage("today's tokens", "daily_tokens")
		assert.Len(t, fixture.Requests(), 1, "model calls")

		time.Sleep(24 * time.Hour)
		fixture.StartRoundtable("raj", "Replace the queue?").ExpectMessage("ann speaks in round 1")
	})
}
