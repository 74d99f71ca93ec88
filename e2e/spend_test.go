package e2e

import (
	"context"
	"net/http"
	"testing"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

func TestConfiguredFallbackAndDollarBudgetApply(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{
			participants: []string{"ann"}, topLevelTOML: "budget_usd = 0.05",
			engineTOML: "fallback = 'script'\nprice = {input = 1000, output = 1000}",
			tablesTOML: buildScriptedConfig(t, "[[replies]]\ntext = 'The script replies.'"),
			reply: func(_ context.Context, turn harness.Turn) *modelfake.Reply {
				if turn.Round == 1 {
					return &modelfake.Reply{Status: http.StatusPaymentRequired}
				}
				return nil
			},
		}.startBot(t, p)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ExpectMessage("its fallback script takes this turn for ann", "out of quota")
		thread.ExpectMessage("The script replies.", "scripted, not a model", "by the fallback")
		thread.ExpectMessage("Over to you after round 1", "tokens of 2,000,000 and $0.05")
		thread.SendAndExpect("mia", "next", "Over to you after round 2", "tokens ($")
		thread.SendAndExpectPrivate("mia", "next", "has spent all of its $0.05")
		thread.SendAndExpectPrivate("mia", "budget $5", "Only an admin can set a budget above $0.05")
		fixture.SendAndExpectPrivate("raj", "usage", "By person", "mia", "By engine", "script")
	})
}
