package slack_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/slack"
	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

var generalChannel = chat.Location{Channel: "general"}

type handlerFunc func(command.Input) (moderator.Response, error)

// fixture is an adapter connected to a fake workspace, and a Bot that records its inputs.
type fixture struct {
	*slackfake.Slack
	t            *testing.T
	adapter      *slack.Adapter
	url          string // set only for the HTTP transport
	listenResult chan error

	mu      sync.Mutex
	inputs  []command.Input
	handler handlerFunc
}

func newConfig(t *testing.T, fake *slackfake.Slack, rateLimitMultiplier float64) slack.Config {
	return slack.Config{
		BotToken: slackfake.BotToken, AppToken: slackfake.AppToken, SigningSecret: slackfake.SigningSecret,
		APIURL: fake.APIURL(), RateLimitMultiplier: rateLimitMultiplier, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
}

// startFixture installs the app from BuildManifest, so every test verifies the manifest's scopes and events.
func startFixture(t *testing.T, options slackfake.Options, adapterOptions ...func(*slack.Adapter)) *fixture {
	t.Helper()
	options.RateLimitMultiplier = cmp.Or(options.RateLimitMultiplier, 1e6)
	manifest := slack.BuildManifest("")
	if options.HTTP {
		manifest = slack.BuildManifest("https://bot.test")
	}
	options.Manifest = cmp.Or(options.Manifest, manifest)
	f := &fixture{Slack: slackfake.New(t, options), t: t, listenResult: make(chan error, 1)}
	config := newConfig(t, f.Slack, options.RateLimitMultiplier)
	if options.HTTP {
		config.AppToken = ""
		config.Log = slog.New(slog.DiscardHandler) // a handler goroutine can outlive the test
	}
	f.adapter = must(slack.New(t.Context(), config))(t)
	for _, applyOption := range adapterOptions {
		applyOption(f.adapter)
	}
	if options.HTTP {
		server := httptest.NewServer(f.adapter.Handler(f))
		t.Cleanup(server.Close)
		f.url = server.URL + "/slack"
		f.SetRequestURL(f.url)
		return f
	}
	var listeners sync.WaitGroup
	listeners.Go(func() { f.listenResult <- f.adapter.Listen(t.Context(), f) })
	t.Cleanup(listeners.Wait)
	f.WaitForBot()
	return f
}

// withShortAckTimeout shortens ackTimeout, because a loaded machine can exceed the default 500 ms margin.
func withShortAckTimeout(t *testing.T) func(*slack.Adapter) {
	return func(a *slack.Adapter) {
		if previousTimeout := a.DivideAckTimeout(100); previousTimeout >= 3*time.Second {
			t.Errorf("an acknowledgement after %v is too late for Slack", previousTimeout)
		}
	}
}

func forEachTransport(t *testing.T, test func(*testing.T, *fixture), adapterOptions ...func(*slack.Adapter)) {
	t.Parallel()
	for _, name := range []string{"socket", "http"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, startFixture(t, slackfake.Options{HTTP: name == "http"}, adapterOptions...))
		})
	}
}

func (f *fixture) Handle(_ context.Context, in command.Input) (moderator.Response, error) {
	f.mu.Lock()
	f.inputs = append(f.inputs, in)
	handler := f.handler
	f.mu.Unlock()
	if handler == nil {
		return moderator.Response{}, nil
	}
	return handler(in)
}

func (f *fixture) setHandler(r handlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handler = r
}

func (f *fixture) setResponse(response moderator.Response, err error) {
	f.setHandler(func(command.Input) (moderator.Response, error) { return response, err })
}

func newCardResponse(body string) moderator.Response {
	return moderator.Response{Card: &card.Card{Body: body}}
}

// takeInputs returns and clears the recorded inputs. It fails the test unless there are expectedCount of them.
func (f *fixture) takeInputs(expectedCount int) []command.Input {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	inputs := f.inputs
	if f.inputs = nil; len(inputs) != expectedCount {
		f.t.Fatalf("received %d inputs, expected %d: %+v", len(inputs), expectedCount, inputs)
	}
	return inputs
}

func (f *fixture) newPerson(name string) rt.Person {
	return rt.Person{Platform: slack.Platform, Workspace: slackfake.TeamID, ID: f.UserID(name), Name: name}
}

func (f *fixture) toLocation(location chat.Location) rt.Location {
	return rt.Location{Platform: slack.Platform, Workspace: slackfake.TeamID, Channel: f.ChannelID(location.Channel), Thread: location.Thread}
}

func (f *fixture) tryPost(location chat.Location, m relay.Message) (rt.MessageID, error) {
	return f.adapter.PostMessage(f.t.Context(), f.toLocation(location), m)
}

func (f *fixture) postMessage(location chat.Location, m relay.Message) chat.Message {
	f.t.Helper()
	id := must(f.tryPost(location, m))(f.t)
	return f.waitForMessage(func(m chat.Message) bool { return m.ID == string(id) })
}

func (f *fixture) createThread(channel string) chat.Location {
	f.t.Helper()
	location := chat.Location{Channel: channel}
	rootMessage := f.postMessage(location, relay.Message{Key: "opening", Text: "Topic"})
	location.Thread = must(f.adapter.OpenThread(f.t.Context(), f.toLocation(location), rt.MessageID(rootMessage.ID), "Topic"))(f.t)
	return location
}

func (f *fixture) waitForMessage(match func(chat.Message) bool) chat.Message {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 10*time.Second)
	defer cancel()
	messages, err := f.WaitForMessages(ctx, func(messages []chat.Message) bool { return slices.ContainsFunc(messages, match) })
	if err != nil {
		f.t.Fatalf("no such message among %+v", messages)
	}
	return messages[slices.IndexFunc(messages, match)]
}

// waitForPrivateMessage waits for a message that contains text and is visible only to user.
func (f *fixture) waitForPrivateMessage(user, text string) chat.Message {
	f.t.Helper()
	return f.waitForMessage(func(m chat.Message) bool { return m.Recipient == user && strings.Contains(m.Text, text) })
}

func (f *fixture) filterMessages(match func(chat.Message) bool) []chat.Message {
	messages, _ := f.WaitForMessages(f.t.Context(), func([]chat.Message) bool { return true })
	return slices.DeleteFunc(messages, func(m chat.Message) bool { return !match(m) })
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

func assertErrorKind(t *testing.T, err error, expectedKind relay.ErrorKind, remediation string) (retryAfter time.Duration) {
	t.Helper()
	relayErr, ok := errors.AsType[*relay.Error](err)
	if !ok || relayErr.Kind != expectedKind || !strings.Contains(relayErr.Remediation, remediation) {
		t.Fatalf("actual %#v, expected error kind %d with remediation %q", err, expectedKind, remediation)
	}
	return relayErr.RetryAfter
}
