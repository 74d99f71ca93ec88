package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"roundtable/adapters/discord"
	"roundtable/adapters/slack"
	"roundtable/bot"
	"roundtable/bot/relay"
	"roundtable/cmd/roundtable/config"
	"roundtable/moderator/render"
	"roundtable/rt"
)

// chatPlatform is a row of the platform table.
type chatPlatform struct {
	name      rt.Platform
	tokenVar  string // the environment variable that enables it
	enabled   bool
	configErr error
	// connect authenticates and adds the platform to the service. It does not listen for events.
	connect func(*service, context.Context, config.Config) (diagnoseFunc, error)
}

// diagnoseFunc checks the permissions and settings of a connected platform.
type diagnoseFunc func(context.Context) checkResult

// listChatPlatforms returns the platform table for cfg, disabled platforms included.
func listChatPlatforms(cfg config.Config) []chatPlatform {
	return []chatPlatform{
		{slack.Platform, "SLACK_BOT_TOKEN", cfg.Slack.BotToken != "", cfg.CheckPlatforms(), (*service).connectSlack},
		{discord.Platform, "DISCORD_BOT_TOKEN", cfg.Discord.Token != "", nil, (*service).connectDiscord},
	}
}

// connectWithRetry calls connect with c, retrying transient failures such as HTTP 429 and 5xx.
func connectWithRetry[C, A any](ctx context.Context, log *slog.Logger, connect func(context.Context, C) (A, error), c C) (A, error) {
	return backoff.Retry(ctx, func() (A, error) {
		adapter, err := connect(ctx, c)
		switch failure, classified := errors.AsType[*relay.Error](err); {
		case classified && failure.Kind != relay.Transient:
			return adapter, backoff.Permanent(err)
		case classified && failure.RetryAfter > 0:
			return adapter, fmt.Errorf("%w (%w)", err, &backoff.RetryAfterError{Duration: failure.RetryAfter})
		}
		return adapter, err
	}, backoff.WithMaxTries(6), backoff.WithMaxElapsedTime(2*time.Minute), backoff.WithNotify(func(err error, wait time.Duration) {
		log.Warn("authentication failed; will retry", "error", err, "in", wait.Round(time.Millisecond))
	}))
}

func (s *service) connectSlack(ctx context.Context, cfg config.Config) (diagnoseFunc, error) {
	c := cfg.Slack
	adapter, err := connectWithRetry(ctx, s.Log, slack.New, slack.Config{
		BotToken: c.BotToken, AppToken: c.AppToken, SigningSecret: c.SigningSecret, APIURL: c.APIURL, RateLimitMultiplier: c.RateLimitMultiplier, Log: s.Log,
	})
	if err != nil {
		return nil, err
	}
	s.Platforms[slack.Platform] = bot.PlatformBinding{
		Platform: adapter, Reader: adapter, AccessChecker: adapter, IsExternallyShared: adapter.IsExternallyShared, ListGroupMembers: adapter.ListGroupMembers,
		Capabilities: render.PlatformCapabilities{ChannelPrefix: "/roundtable ", ThreadPrefix: "@roundtable ", ReceivesThreadReplies: true},
	}
	s.readinessChecks["slack"] = func(context.Context) error { return adapter.CheckReady() }
	delivery := "delivery over HTTP, which is not checked"
	if c.AppToken != "" {
		delivery = "Socket Mode"
		s.listeners = append(s.listeners, func(ctx context.Context, b *bot.Bot) error { return adapter.Listen(ctx, b) })
	}
	if c.SigningSecret != "" {
		s.routes = append(s.routes, func(b *bot.Bot) { s.mux.Handle("/slack", adapter.Handler(b)) })
	}
	return func(ctx context.Context) checkResult {
		return newCheckResult("signed in; "+delivery, adapter.Diagnose(ctx)...)
	}, nil
}

func (s *service) connectDiscord(ctx context.Context, cfg config.Config) (diagnoseFunc, error) {
	c := cfg.Discord
	adapter, err := connectWithRetry(ctx, s.Log, discord.New, discord.Config{Token: c.Token, APIURL: c.APIURL, Guilds: c.Guilds, Roles: c.Roles, RateLimitMultiplier: c.RateLimitMultiplier, Log: s.Log})
	if err != nil {
		return nil, err
	}
	s.Platforms[discord.Platform] = bot.PlatformBinding{
		Platform: adapter, Reader: adapter, AccessChecker: adapter, ListGroupMembers: adapter.ListGroupMembers,
		Capabilities: render.PlatformCapabilities{ChannelPrefix: "/roundtable ", ThreadPrefix: "/roundtable "},
	}
	// Only the leader connects to the gateway. Other replicas are ready without it.
	var isLeader atomic.Bool
	s.readinessChecks["discord"] = func(context.Context) error {
		if !isLeader.Load() {
			return nil
		}
		return adapter.CheckReady()
	}
	s.listeners = append(s.listeners, func(ctx context.Context, b *bot.Bot) error {
		return s.DB.RunAsLeader(ctx, "gateway:discord", s.Log, func(ctx context.Context, _ func() bool) error {
			isLeader.Store(true)
			defer isLeader.Store(false)
			return adapter.Listen(ctx, b)
		})
	})
	return func(ctx context.Context) checkResult {
		result := newCheckResult("signed in; servers "+strings.Join(c.Guilds, ", "), adapter.Diagnose(ctx)...)
		if len(result.problems) == 0 {
			result.note = "to add it to another server: " + adapter.InviteURL()
		}
		return result
	}, nil
}
