// Package slack connects the bot to one Slack workspace, over Socket Mode or signed HTTP. It converts payloads and classifies
// errors; it has no domain logic.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	slackgo "github.com/slack-go/slack"

	"roundtable/adapters/internal/platform"
	"roundtable/bot/relay"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// Platform identifies Slack in rt.Person and rt.Location.
const Platform rt.Platform = "slack"

// Config configures an Adapter. Listen requires AppToken, and Handler requires SigningSecret.
type Config struct {
	BotToken      string
	AppToken      string
	SigningSecret string
	// APIURL defaults to slackgo.APIURL.
	APIURL string
	// RateLimitMultiplier scales the rate limits. The default is 1.
	RateLimitMultiplier float64
	Log                 *slog.Logger
}

// Bot processes user input. Handle commits its changes before it returns.
type Bot interface {
	Handle(ctx context.Context, in command.Input) (moderator.Response, error)
}

// Adapter implements relay.Platform for one Slack workspace.
type Adapter struct {
	config     Config
	httpClient *http.Client
	api        *slackgo.Client
	identity   *slackgo.AuthTestResponse

	// tokenCtx is canceled, with the cause, when Slack rejects the bot token.
	tokenCtx         context.Context
	markTokenRevoked context.CancelCauseFunc

	connected   atomic.Bool
	pingTimeout time.Duration
	ackTimeout  time.Duration

	memberCache   sync.Map // user ID to member
	queues        locationQueues
	respondedKeys recentKeySet
}

var _ relay.Platform = (*Adapter)(nil)

// New validates config.BotToken and returns an Adapter for the token's workspace.
func New(ctx context.Context, config Config) (*Adapter, error) {
	config.APIURL = strings.TrimSuffix(cmp.Or(config.APIURL, slackgo.APIURL), "/") + "/"
	config.RateLimitMultiplier = cmp.Or(config.RateLimitMultiplier, 1)
	config.Log = cmp.Or(config.Log, slog.Default())
	a := &Adapter{config: config, httpClient: &http.Client{Transport: platform.NewTransport(), Timeout: 30 * time.Second}, pingTimeout: 30 * time.Second, ackTimeout: ackTimeout}
	a.api = slackgo.New(config.BotToken, slackgo.OptionAPIURL(config.APIURL), slackgo.OptionHTTPClient(a.httpClient))
	a.tokenCtx, a.markTokenRevoked = context.WithCancelCause(context.Background())

	var err error
	if a.identity, err = a.api.AuthTestContext(ctx); err != nil {
		return nil, fmt.Errorf("signing in at %s: %w", config.APIURL, a.classifyError(err))
	}
	if a.identity.BotID == "" {
		return nil, errors.New("SLACK_BOT_TOKEN is not a bot's token: use the Bot User OAuth Token (xoxb-…)")
	}
	return a, nil
}

// CheckReady returns an error if the socket is disconnected or the bot token was rejected.
func (a *Adapter) CheckReady() error {
	if a.tokenCtx.Err() == nil && a.config.AppToken != "" && !a.connected.Load() {
		return errors.New("the Slack socket is not connected")
	}
	return context.Cause(a.tokenCtx)
}

// IsExternallyShared reports whether the channel of location is shared, or pending sharing, with another organization.
func (a *Adapter) IsExternallyShared(ctx context.Context, location rt.Location) (bool, error) {
	// The bot can post only in its own direct conversations, which have one user.
	if strings.HasPrefix(location.Channel, "D") {
		return false, nil
	}
	channel, err := a.api.GetConversationInfoContext(ctx, &slackgo.GetConversationInfoInput{ChannelID: location.Channel})
	if err != nil {
		return false, a.classifyError(err)
	}
	return channel.IsExtShared || channel.IsPendingExtShared, nil
}

var channelIDPattern = regexp.MustCompile(`^[CG][A-Z0-9]+$`)

// ResolveChannel returns the location of channel id, or an rt.UserError if id is malformed, inaccessible or archived.
func (a *Adapter) ResolveChannel(ctx context.Context, id string) (rt.Location, error) {
	if !channelIDPattern.MatchString(id) {
		return rt.Location{}, rt.UserError("That is not a Slack channel's id. Copy one, such as C0123ABCD, from the channel's details.")
	}
	channel, err := a.api.GetConversationInfoContext(ctx, &slackgo.GetConversationInfoInput{ChannelID: id})
	switch {
	case extractErrorCode(err) == "channel_not_found":
		return rt.Location{}, rt.UserError("The bot sees no such Slack channel. Check the id, and invite the bot if the channel is private.")
	case err != nil:
		return rt.Location{}, a.classifyError(err)
	case channel.IsArchived:
		return rt.Location{}, rt.UserError("That Slack channel is archived. Name another.")
	}
	return a.newLocation(id, ""), nil
}
