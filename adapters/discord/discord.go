// Package discord connects the bot to Discord. It converts interactions to inputs and cards to messages, and classifies errors.
// It has no domain logic.
package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"golang.org/x/time/rate"

	"roundtable/adapters/internal/platform"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// Platform identifies Discord in rt.Person and rt.Location.
const Platform rt.Platform = "discord"

// requiredPermissions is the permission set that InviteURL requests.
const requiredPermissions int64 = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages |
	discordgo.PermissionEmbedLinks | discordgo.PermissionAttachFiles | discordgo.PermissionReadMessageHistory |
	discordgo.PermissionCreatePublicThreads | discordgo.PermissionSendMessagesInThreads

// Config holds the [discord] configuration section and the bot token.
type Config struct {
	Token string
	// APIURL defaults to https://discord.com.
	APIURL string
	// Guilds is the allowlist of guild IDs that the bot serves.
	Guilds []string
	// Roles, if set, is the allowlist of role IDs that may start or join a roundtable.
	Roles []string
	// RateLimitMultiplier scales every rate limit. Zero means 1.
	RateLimitMultiplier float64
	Log                 *slog.Logger
}

// Bot processes user input.
type Bot interface {
	// Handle must be idempotent per Input.Key, because events can be redelivered.
	Handle(ctx context.Context, in command.Input) (moderator.Response, error)
	// Suggest returns completions for arg. in contains the command and the values entered so far.
	Suggest(ctx context.Context, in command.Input, arg string) ([]command.Suggestion, error)
}

// Adapter implements relay.Platform for one Discord application.
type Adapter struct {
	cfg                     Config
	client                  *http.Client
	postBuckets             *rateLimitBuckets
	appID                   string
	selfID                  string
	hasInteractionsEndpoint bool

	// identifyLimiter and nextIdentifyAt persist across Listen calls, as Discord's rate limits do.
	identifyLimiter *rate.Limiter
	nextIdentifyAt  time.Time

	// usePlainForms is set after Discord rejects a form with a text display component.
	usePlainForms atomic.Bool

	mu                 sync.Mutex
	connected          bool
	commandsRegistered map[string]bool // by guild ID; false while registration is in progress
	forumIDs           map[string]bool
}

// New validates cfg and fetches the bot user and application of cfg.Token.
func New(ctx context.Context, cfg Config) (*Adapter, error) {
	cfg.APIURL = cmp.Or(cfg.APIURL, discordgo.EndpointDiscord)
	cfg.RateLimitMultiplier = cmp.Or(cfg.RateLimitMultiplier, 1)
	cfg.Log = cmp.Or(cfg.Log, slog.Default()).With("platform", Platform)
	if len(cfg.Guilds) == 0 {
		return nil, errors.New("[discord] guilds is empty: list the id of each server that the bot may answer in")
	}
	baseURL, err := url.Parse(cfg.APIURL)
	if err != nil || baseURL.Host == "" {
		return nil, fmt.Errorf("[discord] api_url: %q is not a URL such as https://discord.com", cfg.APIURL)
	}
	postBuckets := &rateLimitBuckets{byEndpoint: map[string]rateLimitBucket{}}
	a := &Adapter{
		cfg:                cfg,
		client:             &http.Client{Transport: apiTransport{baseURL, postBuckets, platform.NewTransport()}, Timeout: requestTimeout},
		postBuckets:        postBuckets,
		commandsRegistered: map[string]bool{},
		forumIDs:           map[string]bool{},
	}
	a.identifyLimiter = rate.NewLimiter(rate.Every(platform.ScaleInterval(identifyRefillInterval, cfg.RateLimitMultiplier)), identifyBurst)
	if err := a.loadIdentity(ctx); err != nil {
		return nil, fmt.Errorf("signing in to Discord with DISCORD_BOT_TOKEN: %w", err)
	}
	return a, nil
}

func (a *Adapter) loadIdentity(ctx context.Context) error {
	var botUser discordgo.User
	if err := a.sendRequest(ctx, http.MethodGet, discordgo.EndpointUser("@me"), nil, &botUser); err != nil {
		return err
	}
	app, err := a.fetchApplication(ctx)
	a.selfID, a.appID, a.hasInteractionsEndpoint = botUser.ID, app.ID, app.Endpoint != ""
	return err
}

// messageContentFlags are the two application flags that grant the Message Content intent.
const messageContentFlags = 1<<18 | 1<<19

type application struct {
	ID       string `json:"id"`
	Flags    int    `json:"flags"`
	Endpoint string `json:"interactions_endpoint_url"`
}

func (a *Adapter) fetchApplication(ctx context.Context) (app application, err error) {
	err = a.sendRequest(ctx, http.MethodGet, discordgo.EndpointApplication("@me"), nil, &app)
	return app, err
}

// CheckReady returns nil if the gateway is connected and at least one guild has the commands registered.
func (a *Adapter) CheckReady() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.connected {
		return errors.New("not connected to the Discord gateway")
	}
	for _, done := range a.commandsRegistered {
		if done {
			return nil
		}
	}
	return fmt.Errorf("no server in [discord] guilds has the commands yet: invite the bot with %s", a.InviteURL())
}

// ResolveChannel returns the location of channel id, or an rt.UserError if a roundtable cannot run there.
func (a *Adapter) ResolveChannel(ctx context.Context, id string) (rt.Location, error) {
	if parseSnowflake(id) <= 0 {
		return rt.Location{}, rt.UserError("That is not a Discord channel's id. Turn on Developer Mode in Discord to copy one.")
	}
	var c channel
	switch err := a.sendRequest(ctx, http.MethodGet, discordgo.EndpointChannel(id), nil, &c); {
	case hasCode(err, codeUnknownChannel, codeNoAccess):
		return rt.Location{}, rt.UserError("The bot sees no such Discord channel. Check the id, and give the bot View Channel there.")
	case err != nil:
		return rt.Location{}, err
	case !slices.Contains(a.cfg.Guilds, c.GuildID):
		return rt.Location{}, rt.UserError("That channel is in no server of [discord] guilds. Name another, or list its server.")
	case c.Type != discordgo.ChannelTypeGuildText && c.Type != discordgo.ChannelTypeGuildNews:
		return rt.Location{}, rt.UserError("No thread can be opened there. Name a text channel.")
	}
	return rt.Location{Platform: Platform, Workspace: c.GuildID, Channel: c.ID}, nil
}
