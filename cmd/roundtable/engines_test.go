package main

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/bot"
	"roundtable/cmd/roundtable/config"
)

// A stored branch may reference an engine in cfg.Engines that no configured participant uses.
func TestEveryEngineHasAModelLabel(t *testing.T) {
	cfg := config.Config{Engines: map[string]config.Engine{
		"local": {Kind: "openai", Model: "qwen3"}, "cli": {Kind: "claude", Model: "sonnet"}, "demo": demoEngine,
	}}
	var botConfig bot.Config
	require.NoError(t, buildEngines(t.Context(), cfg, &botConfig))
	expected := map[string]string{"local": "qwen3", "cli": "claude sonnet", "demo": "scripted"}
	if !maps.Equal(botConfig.Turns.Models, expected) {
		t.Errorf("Models = %v, expected %v", botConfig.Turns.Models, expected)
	}
}

func TestUnknownEngineKindIsAnError(t *testing.T) {
	cfg := config.Config{Engines: map[string]config.Engine{"local": {Kind: "opnai"}}}
	require.EqualError(t, buildEngines(t.Context(), cfg, new(bot.Config)), `unknown engine kind "opnai"`)
}
