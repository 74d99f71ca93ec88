package main

import (
	"cmp"
	_ "embed"
	"errors"
	"os"
	"path/filepath"

	"roundtable/bot"
	"roundtable/cmd/roundtable/config"
)

//go:embed demo.toml
var demoScript string

const (
	demoTopic          = "Should we shard the orders database?"
	demoItemText       = "Partition orders by month and add a read replica; revisit sharding if writes double."
	demoNoAccessReason = "this is a scripted demo, and no model is running."
)

var demoEngine = config.Engine{Kind: config.KindScript, InlineScript: demoScript, Concurrency: defaultParticipantCount}

func newDemoParticipants(engine string) []config.Participant {
	return []config.Participant{{Name: "ann", Engine: engine, Role: "proposer"}, {Name: "bob", Engine: engine}, {Name: "cy", Engine: engine}}
}

// configureDemo sets cfg and options to use scripted participants and a temporary database, which cleanUp deletes.
func (c *runCommand) configureDemo(cfg *config.Config, options *bot.StartOptions) (cleanUp func(), err error) {
	if len(c.Topic) > 0 {
		return nil, newUsageError(errors.New("the demo is a script with a topic of its own: leave out the topic, or --demo"))
	}
	dir, err := os.MkdirTemp("", "roundtable-demo")
	if err != nil {
		return nil, err
	}
	c.Topic = []string{demoTopic}
	options.ItemText, options.NoAccessReason = cmp.Or(options.ItemText, demoItemText), demoNoAccessReason
	cfg.Database, cfg.Projects, cfg.EmbeddingEngine = filepath.Join(dir, "demo.db"), nil, ""
	cfg.Engines = map[string]config.Engine{"demo": demoEngine}
	cfg.Participants = newDemoParticipants("demo")
	return func() { _ = os.RemoveAll(dir) }, nil
}
