// Package bot is the application service. It handles user input and runs the workers for turns, message delivery and timers.
package bot

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"roundtable/bot/metrics"
	"roundtable/bot/relay"
	"roundtable/bot/turns"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

// PlatformBinding connects the bot to one platform.
type PlatformBinding struct {
	// Platform is nil for the web page and API, which have no outbox items.
	Platform     relay.Platform
	Reader       ContentReader
	Capabilities render.PlatformCapabilities
	// AccessChecker is nil on a platform with one channel.
	AccessChecker AccessChecker
	// IsExternallyShared reports whether external users can read a channel. It is nil on platforms without external users.
	IsExternallyShared func(context.Context, rt.Location) (bool, error)
	// ListGroupMembers returns the people in a group of the workspace at a location. It is nil on platforms that report no
	// command.Input.MentionedGroups. Its error messages are short and user-facing.
	ListGroupMembers func(ctx context.Context, location rt.Location, groupID string) ([]rt.Person, error)
}

// ContentReader reads attachments, threads and channels from a platform.
type ContentReader interface {
	FetchAttachment(context.Context, command.Attachment) ([]byte, error)
	ReadThread(context.Context, rt.Location) ([]command.ThreadMessage, error)
	ResolveChannel(ctx context.Context, id string) (rt.Location, error)
}

// Config contains the dependencies and settings of a Bot.
type Config struct {
	DB        *store.DB
	Settings  moderator.Settings
	Platforms map[rt.Platform]PlatformBinding
	Projects  []Project
	Converter DocumentConverter
	Turns     turns.Config
	// Retention is how long transcripts are kept after a branch ends. Zero disables purging.
	Retention time.Duration
	// Redact removes known secrets from a string.
	Redact func(string) string
	Log    *slog.Logger
}

// Bot serves a set of platforms from one database.
type Bot struct {
	Metrics *metrics.Set

	retention time.Duration
	db        *store.DB
	settings  moderator.Settings
	platforms map[rt.Platform]PlatformBinding
	relays    []*relay.Relay
	runner    *turns.Runner
	projects  *projectRegistry
	converter DocumentConverter
	redact    func(string) string
	log       *slog.Logger
}

// New returns a Bot. It accepts commands immediately; their turns and posts are processed after Run is called.
func New(c Config) *Bot {
	c.DB.Logger = c.Log
	b := &Bot{
		Metrics: metrics.New(), retention: c.Retention,
		db: c.DB, settings: c.Settings, converter: c.Converter, redact: c.Redact, log: c.Log,
		platforms: c.Platforms, projects: &projectRegistry{configured: c.Projects, platforms: c.Platforms},
	}
	for name, binding := range c.Platforms {
		if binding.Platform != nil {
			b.relays = append(b.relays, &relay.Relay{
				Name: name, Platform: binding.Platform, DB: c.DB, Log: c.Log, Metrics: b.Metrics,
				NewRenderContext: func(branch *rt.Branch) render.Context { return b.newRenderContext(name, branch) },
			})
		}
	}
	b.runner = &turns.Runner{
		Config: c.Turns, DB: c.DB, Platforms: slices.Collect(maps.Keys(c.Platforms)),
		GetSource: func(ctx context.Context, branch *rt.Branch) (turns.Source, error) {
			return b.projects.getSource(ctx, branch)
		},
		Redact: c.Redact, Log: c.Log, Metrics: b.Metrics,
	}
	return b
}

// Run runs the workers until ctx is done or a platform returns an error that requires operator action.
func (b *Bot) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, r := range b.relays {
		group.Go(func() error { return r.Run(ctx) })
	}
	group.Go(func() error { b.runner.Run(ctx); return nil })
	group.Go(func() error { b.runTimers(ctx); return nil })
	group.Go(func() error { b.runRetention(ctx); return nil })
	return group.Wait()
}

// runTimers fires each branch's timers when they are due.
func (b *Bot) runTimers(ctx context.Context) {
	timerChanged := b.db.Watch(ctx, func(n store.Notification) bool { return n.TimerChanged })
	for {
		var due <-chan time.Time
		id, dueAt, err := b.db.FindNextTimer(ctx, b.runner.Platforms)
		if id != "" && !dueAt.After(time.Now()) {
			err = b.db.FireTimers(ctx, id)
		}
		if err != nil && ctx.Err() == nil {
			b.log.Error("firing timers", "branch", id, "error", err)
			dueAt = time.Now().Add(time.Second)
		}
		if !dueAt.IsZero() {
			due = time.After(time.Until(dueAt))
		}
		select {
		case <-ctx.Done():
			return
		case <-timerChanged:
		case <-due:
		}
	}
}

// runRetention deletes expired events and transcripts at startup and then hourly.
func (b *Bot) runRetention(ctx context.Context) {
	for {
		err := b.db.DeleteExpiredEvents(ctx)
		if err == nil && b.retention > 0 {
			var purgedCount int
			if purgedCount, err = b.db.PurgeText(ctx, time.Now().Add(-b.retention)); purgedCount > 0 {
				b.log.Info("removed old transcripts", "branches", purgedCount)
			}
		}
		if err != nil && ctx.Err() == nil {
			b.log.Error("running retention", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Hour):
		}
	}
}
