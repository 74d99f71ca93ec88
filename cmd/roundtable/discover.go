package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"roundtable/adapters/engine/ollama"
	"roundtable/cmd/roundtable/config"
)

// defaultParticipantCount is the minimum number of participants that can promote a claim.
const defaultParticipantCount = 3

// withDefaultParticipants adds participants if cfg has none, using the configured engines or else those discovered on this
// machine.
func withDefaultParticipants(ctx context.Context, cfg config.Config) config.Config {
	if len(cfg.Participants) > 0 {
		return cfg
	}
	engines := map[string]config.Engine{}
	maps.Copy(engines, cfg.Engines)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(engines)), func(name string) bool { return name == cfg.EmbeddingEngine })
	if len(names) == 0 {
		for _, found := range discoverEngines(ctx) {
			name := makeUniqueName(found.name, names)
			names, engines[name] = append(names, name), cfg.WithDefaults(found.Engine)
		}
	}
	if len(names) == 0 {
		return cfg
	}
	cfg.Engines = engines
	var usedNames []string
	for i := range max(defaultParticipantCount, len(names)) {
		engine := names[i%len(names)]
		usedNames = append(usedNames, makeUniqueName(engine, usedNames))
		cfg.Participants = append(cfg.Participants, config.Participant{Name: usedNames[i], Engine: engine, Standby: i >= defaultParticipantCount})
	}
	return cfg
}

type discoveredEngine struct {
	name string
	config.Engine
}

// discoverEngines returns the installed agent CLIs and the local Ollama models, with one of each family first.
func discoverEngines(ctx context.Context) []discoveredEngine {
	var found []discoveredEngine
	for _, kind := range config.ListCLIKinds() {
		if _, err := exec.LookPath(kind); err == nil {
			found = append(found, discoveredEngine{kind, config.Engine{Kind: kind}})
		}
	}
	// An unreachable Ollama is treated as not installed.
	baseURL, models, _ := ollama.ListModels(ctx, os.Getenv("OLLAMA_HOST"))
	var sameFamily []discoveredEngine
	for _, model := range models {
		engine := discoveredEngine{parseModelFamily(model), config.Engine{Kind: config.KindOllama, BaseURL: baseURL, Model: model}}
		if slices.ContainsFunc(found, func(f discoveredEngine) bool { return f.name == engine.name }) {
			sameFamily = append(sameFamily, engine)
		} else {
			found = append(found, engine)
		}
	}
	return append(found, sameFamily...)
}

// parseModelFamily returns the family of model, such as "qwen" for "library/qwen3:8b".
func parseModelFamily(model string) string {
	name := strings.ToLower(model[strings.LastIndex(model, "/")+1:])
	if end := strings.IndexFunc(name, func(r rune) bool { return r < 'a' || r > 'z' }); end > 0 {
		return name[:end]
	} else if end == 0 {
		return "ollama"
	}
	return name
}

func makeUniqueName(name string, usedNames []string) string {
	candidate := name
	for n := 2; slices.Contains(usedNames, candidate); n++ {
		candidate = fmt.Sprintf("%s-%d", name, n)
	}
	return candidate
}
