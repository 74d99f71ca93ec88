package turns_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/bottest"
	"roundtable/rt"
)

// engineFunc adapts a function to turns.Engine.
type engineFunc func(context.Context, turns.Request) (turns.Result, error)

func (f engineFunc) Run(ctx context.Context, req turns.Request, _ func(turns.Progress)) (turns.Result, error) {
	return f(ctx, req)
}

// startBilledBot starts a bot whose one participant reports usage for each turn.
func startBilledBot(t *testing.T, usage rt.Usage, configure func(*bot.Config)) *bottest.Fixture {
	return bottest.Options{Participants: bottest.NewParticipants("ann"), Configure: func(c *bot.Config) {
		c.Settings.Admins = []string{string(bottest.PlatformName) + ":root"}
		c.Turns.Engines[bottest.EngineName] = engineFunc(func(context.Context, turns.Request) (turns.Result, error) {
			return turns.Result{Text: "Shard it.", Usage: usage}, nil
		})
		configure(c)
	}}.StartBot(t)
}

var pricedUsage = rt.Usage{Input: 900, Output: 100, USD: 0.6}

func TestDollarBudgetStopsTurnsAndOnlyAnAdminExceedsTheConfig(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := startBilledBot(t, pricedUsage, func(c *bot.Config) { c.Settings.BudgetUSD = 1 })
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ExpectMessage("Next round: about 1,000 tokens ($0.60)", "Spent: 1,000 tokens ($0.60) of 2,000,000 and $1.00")
		thread.SendAndExpect("mia", "next", "Spent: 2,000 tokens ($1.20)")
		thread.SendAndExpectPrivate("mia", "next", "has spent all of its $1.00", "budget $3")
		thread.SendAndExpectPrivate("mia", "budget 3m $1", "Only an admin can set a budget above 2,000,000 tokens")
		thread.SendAndExpectPrivate("mia", "budget $3", "Only an admin can set a budget above $1.00")
		thread.SendAndExpectPrivate("mia", "budget", "The limit is missing")
		thread.SendAndExpect("root", "budget 2.50 USD", "set the budget to $2.50, of which $1.20 is spent")
		thread.SendAndExpect("mia", "next", "Spent: 3,000 tokens ($1.80) of 2,000,000 and $2.50")
		thread.SendAndExpectPrivate("mia", "stats", "Spent: 3,000 tokens ($1.80)")
	})
}

func TestDailyDollarLimitAppliesToAllRoundtablesAndResetsDaily(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := startBilledBot(t, pricedUsage, func(c *bot.Config) { c.Turns.DailyUSDLimit = 0.6 })
		fixture.StartRoundtable("mia", "Shard orders?").ExpectMessage("Over to you")
		fixture.StartRoundtable("raj", "Drop the cache?").ExpectMessage("today's dollars", "daily_usd")
		time.Sleep(24 * time.Hour)
		fixture.StartRoundtable("raj", "Replace the queue?").ExpectMessage("Shard it.")
	})
}

func TestDollarLimitsAreCheckedBetweenModelCalls(t *testing.T) {
	for expected, configure := range map[string]func(*bot.Config){
		"all of its $1.00": func(c *bot.Config) { c.Settings.BudgetUSD = 1 },
		"today's dollars":  func(c *bot.Config) { c.Turns.DailyUSDLimit = 1 },
	} {
		t.Run(expected, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T) {
				fixture := startBilledBot(t, rt.Usage{}, func(c *bot.Config) {
					configure(c)
					c.Turns.Fallbacks = map[string]string{bottest.EngineName: "backup"}
					c.Turns.Engines[bottest.EngineName] = engineFunc(func(_ context.Context, req turns.Request) (turns.Result, error) {
						assert.NoError(t, req.CheckBudget(pricedUsage))
						return turns.Result{Usage: pricedUsage.Add(pricedUsage)}, req.CheckBudget(pricedUsage.Add(pricedUsage))
					})
				})
				fixture.StartRoundtable("mia", "Shard orders?").ExpectMessage("ann could not answer", expected)
			})
		})
	}
}

func TestUnknownPriceIsShownAsUnknown(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := startBilledBot(t, rt.Usage{Input: 900, Output: 100, Unpriced: true}, func(c *bot.Config) { c.Settings.BudgetUSD = 5 })
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ExpectMessage("Next round: about 1,000 tokens (cost unknown)")
		thread.SendAndExpect("mia", "next", "Spent: 2,000 tokens (cost unknown)")
		assert.Equal(t, 1, thread.CountMessages("The engine mock has no known price, so a dollar budget cannot limit it"))
		assert.NotContains(t, thread.SendAndExpect("mia", "budget $2", "It cannot limit ann").Text, "$0")
		fixture.SendAndExpectPrivate("mia", "usage", "Today: 2,000 tokens (cost unknown)")
	})
}

func TestCachedInputCountsAgainstTokenBudgetsAtItsPrice(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := startBilledBot(t, rt.Usage{Input: 10_000, CachedInput: 9000, BudgetInput: 1900, Output: 100, USD: 0.004}, func(c *bot.Config) {
			c.Settings.BudgetTokens, c.Turns.DailyTokenLimit = 4000, 4001
		})
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ExpectMessage("Spent: 10,100 tokens ($0.0040), counted as 2,000 of 4,000")
		thread.SendAndExpect("mia", "next", "counted as 4,000 of 4,000")
		thread.SendAndExpectPrivate("mia", "next", "has spent all of its 4,000 tokens")
		fixture.SendAndExpectPrivate("root", "usage", "4,000 of 4,001 tokens")

		thread.SendCommand("mia", "export --json")
		var report struct{ Usage json.RawMessage }
		require.NoError(t, json.Unmarshal([]byte(thread.ExpectAttachment("input_tokens")), &report))
		assert.JSONEq(t, `{"input_tokens":20000,"cached_input_tokens":18000,"output_tokens":200,"cost_usd":0.008,"cost_complete":true}`, string(report.Usage))
	})
}

func TestUsageShowsOtherChannelsOnlyToAnAdmin(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := startBilledBot(t, pricedUsage, func(*bot.Config) {})
		fixture.StartRoundtable("mia", "Shard orders?").ExpectMessage("Over to you")
		time.Sleep(29 * 24 * time.Hour)
		fixture.StartRoundtable("mia", "Drop the cache?").ExpectMessage("Over to you")
		fixture.InChannel("layoffs").StartRoundtable("raj", "Which team?").ExpectMessage("Over to you")

		channelUsage := fixture.SendAndExpectPrivate("mia", "usage", "Today: 1,000 tokens ($0.60)", "Last 30 days: 2,000 tokens ($1.20)",
			"mia · today 1,000 tokens ($0.60) · 30 days 2,000 tokens ($1.20)", "mock · today 1,000 tokens")
		assert.NotRegexp(t, "layoffs|raj", channelUsage.Text)
		fixture.SendAndExpectPrivate("root", "usage", "Last 30 days: 3,000 tokens ($1.80)", "raj · today 1,000", "layoffs · today 1,000", "general (this channel)")

		time.Sleep(24 * time.Hour)
		fixture.SendAndExpectPrivate("mia", "usage", "Today: 0 tokens", "Last 30 days: 1,000 tokens ($0.60)")
	})
}
