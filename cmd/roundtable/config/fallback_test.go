package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDollarLimitsAndFallbacksAreRead(t *testing.T) {
	cfg, err := loadEngineConfig(t, "budget_usd = 2.5\ndaily_usd = 100\n[engines.claude]\nfallback = 'Codex'\n[engines.gemini]\nfallback = ''")
	require.NoError(t, err)
	assert.Equal(t, []float64{2.5, 100}, []float64{cfg.BudgetUSD, cfg.DailyUSDLimit})
	assert.Equal(t, "codex", cfg.Engines["claude"].Fallback)
	assert.Equal(t, 1, cfg.Engines["codex"].Concurrency, "an undeclared agent CLI has its defaults")
	assert.Empty(t, cfg.Engines["gemini"].Fallback)
}

func TestInvalidDollarLimitsAndFallbacksAreRejected(t *testing.T) {
	for text, expected := range map[string]string{
		"budget_usd = 0":                        "budget_usd: must be a number above 0",
		"daily_usd = '$5'":                      "daily_usd: must be a number above 0",
		"[engines.claude]\nfallback = 1":        "fallback: must be an engine's name",
		"[engines.claude]\nfallback = 'codx'":   `there is no engine "codx"`,
		"[engines.claude]\nfallback = 'claude'": "forms a cycle: claude -> claude",

		"[engines.claude]\nfallback = 'codex'\n[engines.codex]\nfallback = 'claude'\n[engines.gemini]\nfallback = 'codex'": "forms a cycle: codex -> claude -> codex",
	} {
		_, err := loadEngineConfig(t, text)
		assert.ErrorContains(t, err, expected)
	}
}
