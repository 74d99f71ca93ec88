package main

import (
	"context"
	"sync"

	"roundtable/adapters/engine/cli"
	"roundtable/bot"
	"roundtable/bot/turns"
	"roundtable/cmd/roundtable/config"
	"roundtable/rt"
)

// buildEngines adds the engines and participants of cfg to c.
func buildEngines(ctx context.Context, cfg config.Config, c *bot.Config) error {
	c.Turns.Engines, c.Turns.MaxConcurrency, c.Turns.Models = map[string]turns.Engine{}, map[string]int{}, map[string]string{}
	c.Turns.Fallbacks = map[string]string{}
	for name, e := range cfg.Engines {
		engine, err := config.NewEngine(e)
		if err != nil {
			return err
		}
		c.Turns.Engines[name], c.Turns.MaxConcurrency[name], c.Turns.Models[name] = engine, e.Concurrency, e.FormatModelName()
		c.Turns.Fallbacks[name] = e.Fallback
		if name == cfg.EmbeddingEngine {
			c.Turns.Embedder, c.Turns.EmbeddingModel = engine.(turns.Embedder), e.Model
		}
	}
	c.Settings.Participants = make([]rt.Participant, len(cfg.Participants))
	c.Turns.NoAccessReasons = probeConfinement(ctx, cfg, c.Turns.Engines)
	for i, p := range cfg.Participants {
		e := cfg.Engines[p.Engine]
		c.Settings.Participants[i] = rt.Participant{
			Name: p.Name, Engine: p.Engine, Model: e.FormatModelName(), Scripted: e.Kind == config.KindScript,
			Role: rt.Role(p.Role), Blind: p.Blind, DraftDir: p.DraftDir, MaxTokens: p.MaxTokens, NoAccessReason: c.Turns.NoAccessReasons[p.Engine],
			Instructions: p.Instructions,
		}
		if !p.Standby {
			c.Settings.DefaultParticipants = append(c.Settings.DefaultParticipants, p.Name)
		}
		if engine, ok := c.Turns.Engines[p.Engine].(turns.MaterialEngine); ok {
			c.Settings.Participants[i].AcceptsImages, c.Settings.Participants[i].ReadsLongDocuments = engine.AcceptsImages(ctx), engine.ReadsLongDocuments()
		}
	}
	return nil
}

// probeConfinement returns the reason, by engine name, for each agent CLI in use that cannot be confined to a project directory.
func probeConfinement(ctx context.Context, cfg config.Config, engines map[string]turns.Engine) map[string]string {
	usedCLIs := map[string]*cli.Engine{}
	for _, p := range cfg.Participants {
		for name := p.Engine; name != ""; name = cfg.Engines[name].Fallback {
			if engine, isCLI := engines[name].(*cli.Engine); isCLI && len(cfg.Projects) > 0 {
				usedCLIs[name] = engine
			}
		}
	}
	reasons := map[string]string{}
	var mu sync.Mutex
	var probes sync.WaitGroup
	for name, engine := range usedCLIs {
		probes.Go(func() {
			if err := engine.CheckConfinement(ctx); err != nil {
				mu.Lock()
				defer mu.Unlock()
				reasons[name] = err.Error()
			}
		})
	}
	probes.Wait()
	return reasons
}
