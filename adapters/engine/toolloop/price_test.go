package toolloop

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUsageIsPricedFromCatalogAndConfig(t *testing.T) {
	tokens := TokenCounts{Input: 3e6, CacheRead: 1e6, CacheWrite: 1e6, Output: 1e6}
	for _, c := range []struct {
		config              Config
		expectedUSD         float64
		expectedBudgetInput int
		expectedUnpriced    bool
	}{
		{Config{Model: "claude-sonnet-4-5"}, 3 + 0.3 + 3.75 + 15, 2_350_000, false},
		{Config{Model: "claude-sonnet-4-5@20250929"}, 3 + 0.3 + 3.75 + 15, 2_350_000, false},
		{Config{Model: "global.anthropic.claude-sonnet-4-5-20250929-v1:0"}, 3 + 0.3 + 3.75 + 15, 2_350_000, false},
		{Config{Model: "gpt-5.6-sol"}, 5 + 0.5 + 6.25 + 30, 2_350_000, false},
		{Config{Model: "gpt-5.5"}, 5 + 0.5 + 5 + 30, 2_100_000, false},
		{Config{Model: "gemini-3.7-flash"}, 0.75 + 0.075 + 0.75 + 3.75, 2_100_000, false},
		{Config{Model: "models/gemini-2.5-pro"}, 1.25 + 0.125 + 1.25 + 10, 2_100_000, false},
		{Config{Model: "claude-sonnet-4-5", Price: PriceOverride{Output: new(1.0)}}, 3 + 0.3 + 3.75 + 1, 2_350_000, false},
		{Config{Model: "claude-sonnet-4-5", Price: PriceOverride{Input: new(0.0), Output: new(0.0)}}, 0, 2_350_000, false},
		{Config{Model: "private", Price: PriceOverride{Input: new(2.0), CachedInput: new(1.0), Output: new(4.0)}}, 2 + 1 + 2 + 4, 2_500_000, false},
		{Config{Model: "private"}, 0, 3_000_000, true},
		{Config{Model: "gpt-5.5", BaseURL: "https://api.deepseek.com"}, 0, 3_000_000, true},
	} {
		engine := New(c.config, Traits{Providers: []string{"openai", "anthropic", "gemini"}}, nil)
		usage := engine.calculateUsage(&Completion{Tokens: tokens}, engine.getCatalogModel().Price)
		assert.InDelta(t, c.expectedUSD, usage.USD, 1e-9, c.config.Model)
		assert.Equal(t, c.expectedBudgetInput, usage.BudgetInput, c.config.Model)
		assert.Equal(t, c.expectedUnpriced, usage.Unpriced, c.config.Model)
	}
}
