package turns_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

var fallbackResult = turns.Result{Text: "The backup speaks.", Usage: pricedUsage}

// configureFallback makes run the fallback of the fixture's engine, with a concurrency limit of 1.
func configureFallback(c *bot.Config, run engineFunc) {
	c.Turns.Engines["backup"], c.Turns.Models["backup"], c.Turns.MaxConcurrency["backup"] = run, "backup-2", 1
	c.Turns.Fallbacks = map[string]string{bottest.EngineName: "backup"}
}

func configureAvailableFallback(c *bot.Config) {
	configureFallback(c, func(context.Context, turns.Request) (turns.Result, error) { return fallbackResult, nil })
}

func TestFallbackRunsTurnOnlyIfEngineRemainsUnavailable(t *testing.T) {
	for name, c := range map[string]struct {
		reply            bottest.Reply
		expectedAttempts int
		expectsFallback  bool
	}{
		"unreachable":   {bottest.Reply{Err: &turns.Failure{Retryable: true}}, 3, true},
		"overloaded":    {bottest.Reply{Err: &turns.Failure{Retryable: true, Status: http.StatusServiceUnavailable, RetryAfter: 10 * time.Second}}, 7, true},
		"long delay":    {bottest.Reply{Err: &turns.Failure{Retryable: true, RetryAfter: time.Hour}}, 1, true},
		"quota":         {bottest.Reply{Err: &turns.Failure{Status: http.StatusPaymentRequired}}, 1, true},
		"quota as text": {bottest.Reply{Text: "Usage limit reached"}, 1, true},
		"overflow":      {bottest.Reply{Err: turns.NewOverflowFailure("HTTP 400", "Raise it")}, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T) {
				fixture := bottest.Options{
					Participants: bottest.NewParticipants("ann"), Configure: configureAvailableFallback,
					Reply: func(context.Context, bottest.Call) *bottest.Reply { return &c.reply },
				}.StartBot(t)
				thread := fixture.StartRoundtable("mia", "Shard orders?")
				time.Sleep(5 * time.Minute)
				thread.ExpectMessage("Over to you")
				assert.Len(t, fixture.Requests(), c.expectedAttempts, "attempts on the first engine")
				assert.Equal(t, c.expectsFallback, thread.CountMessages(fallbackResult.Text) > 0, "the fallback replied")
			})
		})
	}
}

func TestThreadAndRecordNameTheFallbackModel(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), Configure: configureAvailableFallback, Reply: func(_ context.Context, call bottest.Call) *bottest.Reply {
			if call.Round == 1 {
				return &bottest.Reply{Err: bottest.ErrPermanent}
			}
			return nil
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ExpectMessage("The engine mock failed, so its fallback backup takes this turn for ann", bottest.ErrPermanent.Cause)
		thread.ExpectMessage(fallbackResult.Text, "by the fallback backup-2")
		assert.NotContains(t, thread.SendAndExpect("mia", "next", "ann speaks in round 2").Text, "fallback")
		fixture.SendAndExpectPrivate("mia", "usage", "backup · today 1,000 tokens ($0.60)")
		thread.SendCommand("mia", "export")
		harness.AssertContains(t, thread.ExpectAttachment("Shard orders?"), "answered through the fallback backup-2 in round 1", "mock-1 · earlier backup-2")
	})
}

func TestFallbackHasItsOwnRetriesAndConcurrencyLimit(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		var runningCount, callCount atomic.Int32
		unreachable := &turns.Failure{Cause: "Cannot reach it.", Retryable: true}
		fixture := bottest.Options{Reply: func(context.Context, bottest.Call) *bottest.Reply { return &bottest.Reply{Err: unreachable} }, Configure: func(c *bot.Config) {
			configureFallback(c, func(context.Context, turns.Request) (turns.Result, error) {
				callCount.Add(1)
				assert.EqualValues(t, 1, runningCount.Add(1), "concurrent calls")
				defer runningCount.Add(-1)
				time.Sleep(time.Second)
				return turns.Result{}, unreachable
			})
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --mode deliberative Shard orders?")
		time.Sleep(time.Minute)
		thread.ExpectMessage("No answer from ann, bob and cy")
		assert.EqualValues(t, 3*rt.MaxAttempts, callCount.Load(), "calls of the fallback")
	})
}

func TestFallbackProjectAccessRequiresAccessForBothEngines(t *testing.T) {
	for name, c := range map[string]struct{ participantReason, fallbackReason string }{
		"allowed": {}, "participant denied": {participantReason: "no sandbox"}, "fallback denied": {fallbackReason: "no sandbox"},
	} {
		t.Run(name, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T) {
				var hadAccess atomic.Bool
				fixture := bottest.Options{
					Participants: []rt.Participant{{Name: "ann", NoAccessReason: c.participantReason}},
					Projects:     []bot.Project{bottest.NewProject(t, "shop", harness.NewShopRepo(t), "general")},
					Reply:        func(context.Context, bottest.Call) *bottest.Reply { return &bottest.Reply{Err: bottest.ErrPermanent} },
					Configure: func(config *bot.Config) {
						config.Turns.NoAccessReasons = map[string]string{"backup": c.fallbackReason}
						configureFallback(config, func(_ context.Context, req turns.Request) (turns.Result, error) {
							hadAccess.Store(req.Dir != "")
							return fallbackResult, nil
						})
					},
				}.StartBot(t)
				replyCard := fixture.StartRoundtable("mia", "Shard orders?").ExpectMessage(fallbackResult.Text, "by the fallback")
				assert.Equal(t, name == "allowed", hadAccess.Load(), "project access")
				assert.Equal(t, c.fallbackReason != "", harness.ContainsAll(replyCard.Text, "no code access"), replyCard.Text)
			})
		})
	}
}
