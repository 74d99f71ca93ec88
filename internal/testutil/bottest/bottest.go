// Package bottest runs a bot in the test's process, on a real SQLite database with a fake platform and a fake engine.
package bottest

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/document"
	"roundtable/adapters/project"
	"roundtable/bot"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/harness"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

// EngineName and ModelName identify the fake engine in the bot's config.
const (
	EngineName = "mock"
	ModelName  = "mock-1"
)

// Run runs test in parallel with other tests, on a fake clock that starts at midnight UTC and advances only when every goroutine is
// blocked. Timeouts, backoff and leases therefore take no real time, and machine load cannot trigger them.
func Run(t *testing.T, test func(*testing.T)) {
	t.Parallel()
	synctest.Test(t, test)
}

// Options configures a Fixture. The zero value is valid.
type Options struct {
	// Participants defaults to ann, bob and cy. All use the fake engine.
	Participants []rt.Participant
	// Reply returns the engine's response to a call. If it is nil or returns nil, ReplyText is used.
	Reply func(context.Context, Call) *Reply
	// ReplyText returns the reply to a turn. If it is nil or returns "", the default reply is used.
	ReplyText func(context.Context, harness.Turn) string
	// MaxConcurrency is the engine's concurrency limit. The default is 8.
	MaxConcurrency int
	Projects       []bot.Project
	// Configure, if set, modifies the config before each start of the bot.
	Configure func(*bot.Config)
}

// NewParticipants returns a participant for each of names.
func NewParticipants(names ...string) (participants []rt.Participant) {
	for _, name := range names {
		participants = append(participants, rt.Participant{Name: name})
	}
	return participants
}

// NewProject returns a project that channels may read from repo.
func NewProject(t *testing.T, name string, repo *harness.Repo, channels ...string) bot.Project {
	cacheDir := t.TempDir()
	t.Cleanup(func() { harness.MakeWritable(cacheDir) })
	return bot.Project{Name: name, Source: project.New(name, repo.Dir, cacheDir, nil), Channels: channels}
}

// Fixture is a bot with its database, platform and engine, and the conversation in the channel "general".
type Fixture struct {
	*harness.Conversation
	harness.TurnLog
	Bot      *bot.Bot
	DB       *store.DB
	Platform *Platform
	// Options takes effect at the next call of RestartBot.
	Options Options

	t      *testing.T
	engine *engine
	// cancelWorkers is nil unless the workers have been started. workersDone receives the result of Bot.Run.
	cancelWorkers context.CancelFunc
	workersDone   chan error
}

// NewFixture returns a bot that handles input but runs no turns and posts nothing until StartWorkers is called.
func (o Options) NewFixture(t *testing.T) *Fixture {
	t.Helper()
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "roundtable.db"))
	require.NoError(t, err)
	f := &Fixture{DB: db, Options: o, t: t, engine: &engine{reply: o.Reply, replyText: o.ReplyText}}
	f.Platform = newPlatform(t, func(in command.Input) (moderator.Response, error) { return f.Bot.Handle(t.Context(), in) })
	f.Conversation, f.Requests = harness.NewConversation(t, f.Platform, "general"), f.engine.listRequests
	f.Bot = bot.New(f.buildConfig())
	t.Cleanup(func() {
		f.StopWorkers()
		assert.NoError(t, db.Close())
	})
	return f
}

// StartBot returns a bot whose workers are running.
func (o Options) StartBot(t *testing.T) *Fixture {
	t.Helper()
	f := o.NewFixture(t)
	f.StartWorkers()
	return f
}

func (f *Fixture) buildConfig() bot.Config {
	c := bot.Config{
		DB: f.DB, Projects: f.Options.Projects, Converter: document.NewConverter(document.Options{}), Redact: strings.Clone,
		Log: slog.New(slog.NewTextHandler(f.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Platforms: map[rt.Platform]bot.PlatformBinding{PlatformName: {
			Platform: f.Platform, Capabilities: render.PlatformCapabilities{ReceivesThreadReplies: true},
			IsExternallyShared: func(context.Context, rt.Location) (bool, error) { return f.Platform.IsExternallyShared.Load(), nil },
		}},
		Settings: moderator.Settings{MaxRounds: 20, BudgetTokens: 2_000_000, PublicURL: "http://127.0.0.1"},
		Turns: turns.Config{
			Engines: map[string]turns.Engine{EngineName: f.engine}, Models: map[string]string{EngineName: ModelName},
			MaxConcurrency:  map[string]int{EngineName: cmp.Or(f.Options.MaxConcurrency, 8)},
			MaxHistoryChars: 6000, DailyTokenLimit: 50_000_000, Timeout: 15 * time.Minute,
		},
	}
	participants := f.Options.Participants
	if participants == nil {
		participants = NewParticipants("ann", "bob", "cy")
	}
	for _, p := range participants {
		p.Engine, p.Model = cmp.Or(p.Engine, EngineName), cmp.Or(p.Model, ModelName)
		c.Settings.Participants = append(c.Settings.Participants, p)
		c.Settings.DefaultParticipants = append(c.Settings.DefaultParticipants, p.Name)
	}
	if f.Options.Configure != nil {
		f.Options.Configure(&c)
	}
	return c
}

// StartWorkers starts the workers for turns, delivery and timers.
func (f *Fixture) StartWorkers() {
	ctx, cancel := context.WithCancel(f.t.Context())
	b, done := f.Bot, make(chan error, 1)
	f.cancelWorkers, f.workersDone = cancel, done
	go func() { done <- b.Run(ctx) }()
}

// StopWorkers stops the workers, if they are running, and fails the test if they return an error.
func (f *Fixture) StopWorkers() {
	if f.cancelWorkers != nil {
		f.cancelWorkers()
		assert.NoError(f.t, f.WaitForExit())
	}
}

// WaitForExit waits until the workers exit, and returns their error.
func (f *Fixture) WaitForExit() error {
	f.t.Helper()
	defer f.cancelWorkers()
	f.cancelWorkers = nil
	select {
	case err := <-f.workersDone:
		return err
	case <-time.After(harness.Timeout):
		f.t.Fatal("timed out waiting for the bot to exit")
		return nil
	}
}

// RestartBot replaces the bot with one that has the current Options and the same database. Its workers run if the old ones did.
func (f *Fixture) RestartBot() {
	wasRunning := f.cancelWorkers != nil
	f.StopWorkers()
	if f.Bot = bot.New(f.buildConfig()); wasRunning {
		f.StartWorkers()
	}
}

// InChannel returns the conversation in the channel name.
func (f *Fixture) InChannel(name string) *harness.Conversation {
	return harness.NewConversation(f.t, f.Platform, name)
}
