package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/time/rate"

	"roundtable/adapters/internal/platform"
)

// Listen serves bot over Socket Mode and reconnects as needed. It returns nil after ctx is canceled and in-flight requests
// finish, or an error that names the setting if Slack rejects a token.
func (a *Adapter) Listen(ctx context.Context, bot Bot) error {
	dialClient := rateLimitedClient{a.httpClient, rate.NewLimiter(rate.Every(platform.ScaleInterval(5*time.Second, a.config.RateLimitMultiplier)), 3)}
	client := socketmode.New(
		slackgo.New("", slackgo.OptionAppLevelToken(a.config.AppToken), slackgo.OptionAPIURL(a.config.APIURL), slackgo.OptionHTTPClient(dialClient)),
		socketmode.OptionPingInterval(a.pingTimeout),
	)
	runCtx, stop := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer a.connected.Store(false)
	defer stop(nil)
	workers.Go(func() { stop(client.RunContext(runCtx)) })

	for {
		select {
		case <-a.tokenCtx.Done():
			return context.Cause(a.tokenCtx)
		case <-runCtx.Done():
			if ctx.Err() != nil {
				return nil
			}
			// Uninstalling the app revokes both tokens, so check the bot token and report both errors.
			_, err := a.api.AuthTestContext(ctx)
			return errors.Join(a.classifyError(err), fmt.Errorf("SLACK_APP_TOKEN was refused: %w", context.Cause(runCtx)))
		case event := <-client.Events:
			switch data := event.Data.(type) {
			case *slackgo.ConnectingEvent:
				a.connected.Store(false)
			case *socketmode.ConnectedEvent:
				a.connected.Store(true)
			case *slackgo.ConnectionErrorEvent:
				// The library would retry some authentication errors indefinitely.
				if isAppTokenError(data.ErrorObj) {
					stop(data.ErrorObj)
				} else {
					a.config.Log.Warn("connecting to Slack", "error", data.ErrorObj, "retry_in", data.Backoff)
				}
			case *socketmode.ErrorBadMessage:
				// The library failed on fields that are unused here, so decode only the envelope.
				event.Request = new(socketmode.Request)
				if err := json.Unmarshal(data.Message, event.Request); err != nil {
					a.config.Log.Warn("reading from the Slack socket", "error", err)
				}
			}
			if event.Request != nil && event.Request.EnvelopeID != "" {
				workers.Go(a.enqueueEnvelope(runCtx, bot, client, *event.Request))
			}
		}
	}
}

func (a *Adapter) enqueueEnvelope(ctx context.Context, bot Bot, client *socketmode.Client, envelope socketmode.Request) (process func()) {
	r, err := a.parseEnvelope(envelope)
	if err != nil {
		a.config.Log.Warn("reading a Slack payload", "type", envelope.Type, "error", err)
	}
	return a.enqueueRequest(ctx, bot, r, func(payload *slackgo.ViewSubmissionResponse) {
		response := socketmode.Response{EnvelopeID: envelope.EnvelopeID}
		if payload != nil {
			response.Payload = payload
		}
		if err := client.SendCtx(ctx, response); err != nil && ctx.Err() == nil {
			a.config.Log.Warn("acknowledging to Slack", "error", err)
		}
	})
}

func (a *Adapter) parseEnvelope(envelope socketmode.Request) (request, error) {
	switch envelope.Type {
	case socketmode.RequestTypeInteractive:
		return a.parseInteraction(envelope.Payload)
	case socketmode.RequestTypeSlashCommands:
		var c slackgo.SlashCommand
		if err := json.Unmarshal(envelope.Payload, &c); err != nil {
			return request{}, err
		}
		return a.parseSlashCommand(c), nil
	case socketmode.RequestTypeEventsAPI:
		var body eventBody
		if err := json.Unmarshal(envelope.Payload, &body); err != nil {
			return request{}, err
		}
		return a.parseEvent(body), nil
	}
	return request{}, nil
}

// rateLimitedClient throttles reconnects: the library redials immediately after any disconnect.
type rateLimitedClient struct {
	client  *http.Client
	limiter *rate.Limiter
}

func (c rateLimitedClient) Do(r *http.Request) (*http.Response, error) {
	if err := c.limiter.Wait(r.Context()); err != nil {
		return nil, err
	}
	return c.client.Do(r)
}
