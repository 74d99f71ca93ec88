package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"roundtable/adapters/document"
	"roundtable/adapters/project"
	"roundtable/adapters/secret"
	"roundtable/bot"
	"roundtable/bot/turns"
	"roundtable/cmd/roundtable/config"
	"roundtable/moderator"
	"roundtable/rt"
	"roundtable/store"
)

func newRedactor(cfg config.Config) func(string) string {
	return secret.NewScanner(cfg.ListSecrets()).Redact
}

func newLogger(cfg config.Config, level slog.Level) *slog.Logger {
	redact := newRedactor(cfg)
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{
		Level: level,
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				a.Value = slog.StringValue(redact(a.Value.String()))
			}
			return a
		},
	}))
}

func openDatabase(ctx context.Context, cfg config.Config) (*store.DB, error) {
	db, err := store.Open(ctx, cfg.Database)
	return db, describeOpenError(cfg, err)
}

// describeOpenError converts a non-nil err into a usage error without the database's credentials.
func describeOpenError(cfg config.Config, err error) error {
	if err == nil {
		return nil
	}
	name := cfg.Database
	if store.IsPostgres(name) {
		name = "on PostgreSQL"
	}
	return newUsageError(errors.New(newRedactor(cfg)(fmt.Sprintf("cannot open the database %s: %v", name, err))))
}

// buildBotConfig builds the platform-independent part of the bot's config.
func buildBotConfig(ctx context.Context, cfg config.Config, log *slog.Logger) (bot.Config, error) {
	c := bot.Config{
		Redact: newRedactor(cfg), Log: log, Retention: time.Duration(cfg.RetentionDays) * 24 * time.Hour, Platforms: map[rt.Platform]bot.PlatformBinding{},
		Settings:  moderator.Settings{Admins: cfg.Admins, Mode: rt.Mode(cfg.Mode), MaxRounds: cfg.MaxRounds, BudgetTokens: cfg.BudgetTokens, BudgetUSD: cfg.BudgetUSD},
		Turns:     turns.Config{MaxHistoryChars: cfg.MaxHistoryChars, DailyTokenLimit: cfg.DailyTokenLimit, DailyUSDLimit: cfg.DailyUSDLimit, Timeout: cfg.TurnTimeout},
		Converter: newConverter(),
	}
	c.Settings.Instructions, c.Settings.ChannelInstructions = cfg.Instructions, map[string]string{}
	if err := buildEngines(ctx, cfg, &c); err != nil {
		return c, newUsageError(err)
	}
	c.Settings.VotePeriodByChannel = map[string]time.Duration{}
	for id, channel := range cfg.Channels {
		c.Settings.ChannelInstructions[id], c.Settings.VotePeriodByChannel[id] = channel.Instructions, channel.VoteDeadline
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Projects)) {
		p := cfg.Projects[name]
		c.Projects = append(c.Projects, bot.Project{
			Name: name, Source: newProject(cfg, name, p.Path), Channels: p.Channels,
			AllowExternalUsers: p.AllowExternalUsers, AllowImplement: p.AllowImplement, ShareRecords: p.ShareRecords,
			Instructions: p.Instructions, InstructionFiles: p.InstructionFiles,
		})
	}
	return c, nil
}

func newProject(cfg config.Config, name, path string) *project.Project {
	cache := filepath.Join(os.TempDir(), fmt.Sprint("roundtable-", os.Getuid()))
	if dir, err := os.UserCacheDir(); err == nil {
		cache = filepath.Join(dir, "roundtable")
	}
	source := project.New(name, path, cache, cfg.ListSecrets())
	source.ReadsUpstream = cfg.Projects[name].ReadsUpstream
	return source
}

// newConverter returns the document converter. Its cache contains executable code, so it is never in the shared temporary
// directory.
func newConverter() *document.Converter {
	var options document.Options
	if dir, err := os.UserCacheDir(); err == nil {
		options.CacheDirectory = filepath.Join(dir, "roundtable", "pdf-engine")
	}
	return document.NewConverter(options)
}

// openExistingDatabase opens the database without migrating it. A missing SQLite file is a usage error.
func (c configFlag) openExistingDatabase(ctx context.Context) (*store.DB, error) {
	cfg, err := c.loadConfig()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(cfg.Database); err != nil && !store.IsPostgres(cfg.Database) {
		return nil, newUsageError(fmt.Errorf("there is no database at %s: run this where the bot runs, or name its file with --config", cfg.Database))
	}
	db, err := store.OpenUnmigrated(ctx, cfg.Database)
	return db, describeOpenError(cfg, err)
}
