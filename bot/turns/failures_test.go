package turns_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/bot/turns"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

func TestRetryAfterIsHonouredForThreeAttempts(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), Reply: func(_ context.Context, turn bottest.Call) *bottest.Reply {
			if turn.Name == "bob" {
				return &bottest.Reply{Err: &turns.Failure{Cause: "Slow down", Retryable: true, RetryAfter: 10 * time.Second}}
			}
			return nil
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ExpectEdit(thread.ExpectMessage("Round 1 ·").ID, "bob will try again")
		thread.ExpectMessage("bob could not answer", "Slow down")
		thread.ExpectMessage("Over to you", "No answer from bob")

		attempts := fixture.FilterTurns(func(turn harness.Turn) bool { return turn.Name == "bob" })
		assert.Len(t, attempts, 3, "attempts")
		for i := 1; i < len(attempts); i++ {
			assert.GreaterOrEqual(t, attempts[i].ReceivedAt.Sub(attempts[i-1].ReceivedAt), 10*time.Second, "delay before attempt %d", i+1)
		}
	})
}

func TestAFailedTurnIsShownWithItsCauseAndCanBeRetried(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		var recovered atomic.Bool
		failureReplies := map[string]*bottest.Reply{
			"bob": {Err: &turns.Failure{Cause: "Incorrect API key"}},
			"cy":  {Text: "Invalid API key · Please run /login"},
			"dee": {Text: "Traceback (most recent call last):\n  File \"main.py\", line 1, in <module>\nKeyError: 'model'"},
			"eve": {Text: strings.Repeat(strings.Repeat("x", 999)+" ", 201)},
			"fay": {Text: "Half of a thought", Truncated: true},
		}
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob", "cy", "dee", "eve", "fay"), Reply: func(_ context.Context, turn bottest.Call) *bottest.Reply {
			if recovered.Load() {
				return nil
			}
			return failureReplies[turn.Name]
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --mode deliberative Shard orders?")
		moderatorPrompt := thread.ExpectMessage("Over to you after round 1", "No answer from bob, cy, dee and eve")
		thread.ExpectMessage("bob could not answer", "Incorrect API key")
		thread.ExpectMessage("cy could not answer", "No usable reply")
		thread.ExpectMessage("dee could not answer", "No usable reply")
		thread.ExpectMessage("eve could not answer", "200 KB")
		thread.ExpectMessage("Half of a thought", "cut off at the model's limit")
		assert.Len(t, fixture.Requests(), 6, "model calls, as no retry could help")
		harness.AssertNotContains(t, thread.SendAndExpectPrivate("mia", "brief", "ann: The view of ann").Text, "cy", "dee")

		recovered.Store(true)
		thread.ClickButton("mia", moderatorPrompt, "Retry")
		harness.AssertNotContains(t, thread.ExpectMessage("Over to you after round 1").Text, "No answer")
		for _, name := range []string{"ann", "bob", "cy", "dee", "eve"} {
			assert.Len(t, thread.ListMessagesBy(name), 1, "replies by "+name)
		}
		for _, r := range fixture.Requests() {
			harness.AssertNotContains(t, r.Prompt, "ann speaks")
		}
	})
}

func TestEmptyOrAbortedReplyIsRetriedAndPostedOnce(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		var tried sync.Map
		transientErr := &turns.Failure{Cause: "The connection was lost.", Retryable: true}
		fixture := bottest.Options{Reply: func(_ context.Context, turn bottest.Call) *bottest.Reply {
			if _, isRetry := tried.LoadOrStore(turn.Name, true); isRetry {
				return nil
			}
			return map[string]*bottest.Reply{"ann": {}, "bob": {Text: "Half of a", Err: transientErr}, "cy": {Err: transientErr}}[turn.Name]
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --mode deliberative Shard orders?")
		harness.AssertNotContains(t, thread.ExpectMessage("Over to you after round 1").Text, "No answer")
		assert.Equal(t, 3, thread.CountMessages("speaks in round 1"), "replies")
		harness.AssertNotContains(t, harness.FormatTranscript(thread.ListMessagesBy("bob")), "Half of a")
	})
}

func TestReplyThatEchoesPromptIsRejected(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Reply: func(_ context.Context, turn bottest.Call) *bottest.Reply {
			return map[string]*bottest.Reply{
				"ann": {Text: turn.Prompt},
				"bob": {Text: "> Shard orders?\n\nYes, by customer."},
			}[turn.Name]
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --mode deliberative Shard orders?\n\nWe have 4 TB.")
		thread.ExpectMessage("Over to you after round 1")
		harness.AssertContains(t, harness.FormatTranscript(thread.ListMessages()), "It only repeated its prompt.", "Yes, by customer.")
		assert.Empty(t, thread.ListMessagesBy("ann"), "replies by ann")
	})
}

func TestRoundCardShowsPartialReply(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Reply: func(ctx context.Context, turn bottest.Call) *bottest.Reply {
			if turn.Name == "bob" {
				turn.ReportProgress(turns.Progress{Text: "Slowly, slowly"})
				<-ctx.Done()
			}
			return nil
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --with ann,bob Shard orders?")
		roundCard := thread.ExpectEdit(thread.ExpectMessage("Round 1 ·").ID, "✅ ann", "bob is writing:", "Slowly,")
		thread.ExpectMessage("ann speaks in round 1")
		thread.SendAndExpectPrivate("raj", "status", "Running", "bob is")

		thread.ClickButton("mia", roundCard, "Stop")
		thread.ExpectMessage("Over to you", "No answer from bob")
		thread.ExpectEdit(roundCard.ID, "bob was stopped")
		assert.Equal(t, 1, thread.CountMessages("Round 1 ·"), "cards for the round")
		assert.Empty(t, thread.ListMessagesBy("bob"), "replies by bob")
	})
}

func TestRateLimitedTurnIsRetriedForOverAMinute(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		recoversAt := time.Now().Add(time.Minute)
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), Reply: func(context.Context, bottest.Call) *bottest.Reply {
			if time.Now().Before(recoversAt) {
				return &bottest.Reply{Err: &turns.Failure{Cause: "Slow down", Retryable: true, Status: http.StatusTooManyRequests}}
			}
			return nil
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		time.Sleep(time.Minute)
		thread.ExpectMessage("ann speaks in round 1")
		assert.Greater(t, len(fixture.Requests()), rt.MaxAttempts, "attempts")
	})
}

func TestEnginePanicFailsOnlyItsTurn(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		thread := bottest.Options{ReplyText: func(_ context.Context, turn harness.Turn) string {
			if turn.Name == "bob" {
				panic("engine bug")
			}
			return ""
		}}.StartBot(t).RunFirstRound()
		harness.AssertNotContains(t, thread.ExpectMessage("bob could not answer").Text, "engine bug")
		assert.Equal(t, 2, thread.CountMessages("speaks in round 1"), "replies")
	})
}

func TestHeartbeatsRenewLeaseOfLongTurn(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		modelBarrier := harness.NewBarrier()
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), ReplyText: modelBarrier.BlockRound(1)}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		time.Sleep(time.Minute)
		close(modelBarrier.Release)
		thread.ExpectMessage("ann speaks in round 1")
		assert.Len(t, fixture.Requests(), 1, "model calls")
	})
}
