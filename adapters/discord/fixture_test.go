package discord_test

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/discord"
	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
)

const (
	rateLimitMultiplier = 200
	responseTimeout     = 30 * time.Second
)

var (
	_              relay.Platform = (*discord.Adapter)(nil)
	generalChannel                = chat.Location{Channel: "general"}
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "24") // most tests block on the library's timers and use little CPU
	m.Run()
}

// fixture is an adapter connected to a fake Discord server, and a Bot that records its inputs.
type fixture struct {
	*discordfake.Fake
	t            *testing.T
	adapter      *discord.Adapter
	listenResult chan error

	mu           sync.Mutex
	inputs       []command.Input
	handler      func(command.Input) (moderator.Response, error)
	suggestions  []command.Suggestion
	suggestedArg string
	logBuffer    strings.Builder
	keyCount     int
}

func newFixture(t *testing.T, options discordfake.Options) *fixture {
	t.Helper()
	t.Parallel()
	return newSerialFixture(t, options)
}

func newSerialFixture(t *testing.T, options discordfake.Options) *fixture {
	t.Helper()
	if options.RateLimitMultiplier == 0 {
		options.RateLimitMultiplier = rateLimitMultiplier
	}
	r := &fixture{Fake: discordfake.New(t, options), t: t, listenResult: make(chan error, 1)}
	cfg := discord.Config{
		Token: discordfake.Token, APIURL: r.URL(), Guilds: []string{discordfake.GuildID}, RateLimitMultiplier: options.RateLimitMultiplier,
		Log: slog.New(slog.NewTextHandler(r, nil)),
	}
	for _, role := range options.Roles {
		cfg.Roles = append(cfg.Roles, r.RoleID(role))
	}
	var err error
	if r.adapter, err = discord.New(t.Context(), cfg); err != nil {
		t.Fatal(err)
	}
	r.setResponse(moderator.Response{})
	return r
}

func newListeningFixture(t *testing.T) *fixture {
	t.Helper()
	// Machine load can exceed the adapter's margin on Discord's real deadline, which TestResponseTimeoutIsWithinDiscordsDeadline checks.
	r := newFixture(t, discordfake.Options{AckTimeout: responseTimeout})
	r.startListening()
	r.waitForReadiness(true)
	return r
}

func (r *fixture) startListening() {
	var listeners sync.WaitGroup
	listeners.Go(func() { r.listenResult <- r.adapter.Listen(r.t.Context(), r) })
	r.t.Cleanup(listeners.Wait)
}

func (r *fixture) Handle(_ context.Context, in command.Input) (moderator.Response, error) {
	r.mu.Lock()
	r.inputs = append(r.inputs, in)
	handler := r.handler
	r.mu.Unlock()
	return handler(in)
}

func (r *fixture) Suggest(_ context.Context, in command.Input, arg string) ([]command.Suggestion, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inputs, r.suggestedArg = append(r.inputs, in), arg
	return r.suggestions, nil
}

func (r *fixture) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logBuffer.Write(line)
}

func (r *fixture) readLog() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logBuffer.String()
}

func (r *fixture) setHandler(handler func(command.Input) (moderator.Response, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handler = handler
}

func (r *fixture) setResponse(response moderator.Response) {
	r.setHandler(func(command.Input) (moderator.Response, error) { return response, nil })
}

func (r *fixture) listInputs() []command.Input {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.inputs)
}

func (r *fixture) lastInput() command.Input {
	r.t.Helper()
	inputs := r.listInputs()
	require.NotEmpty(r.t, inputs, "the bot received no input")
	return inputs[len(inputs)-1]
}

// waitUntil polls condition until it is true, and fails the test after responseTimeout.
func (r *fixture) waitUntil(description string, condition func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(responseTimeout); !condition(); <-time.After(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("timed out waiting for %s; the log:\n%s", description, r.readLog())
		}
	}
}

func (r *fixture) waitForReadiness(expected bool) {
	r.t.Helper()
	r.waitUntil("ready="+strconv.FormatBool(expected), func() bool { return (r.adapter.CheckReady() == nil) == expected })
}

func (r *fixture) toLocation(location chat.Location) rt.Location {
	return rt.Location{Platform: discord.Platform, Workspace: discordfake.GuildID, Channel: r.ChannelID(location.Channel), Thread: location.Thread}
}

func (r *fixture) newPerson(name string) rt.Person {
	return rt.Person{Platform: discord.Platform, Workspace: discordfake.GuildID, ID: r.UserID(name), Name: name}
}

func (r *fixture) withNextKey(m relay.Message) relay.Message {
	r.keyCount++
	m.Key = "key-" + strconv.Itoa(r.keyCount)
	return m
}

// postMessage sends m, and retries transient errors after their delay, as the relay does.
func (r *fixture) postMessage(location chat.Location, m relay.Message) chat.Message {
	r.t.Helper()
	m = r.withNextKey(m)
	for {
		id, err := r.adapter.PostMessage(r.t.Context(), r.toLocation(location), m)
		if relayErr, ok := errors.AsType[*relay.Error](err); ok && relayErr.Kind == relay.Transient {
			<-time.After(relayErr.RetryAfter)
			continue
		}
		require.NoError(r.t, err)
		return r.waitForMessageID(string(id))
	}
}

func (r *fixture) listMessages() []chat.Message {
	messages, _ := r.WaitForMessages(r.t.Context(), func([]chat.Message) bool { return true })
	return messages
}

func (r *fixture) waitForMessage(matches func(chat.Message) bool) chat.Message {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), responseTimeout)
	defer cancel()
	messages, err := r.WaitForMessages(ctx, func(messages []chat.Message) bool { return slices.ContainsFunc(messages, matches) })
	if err != nil {
		r.t.Fatalf("no such message in %+v; the log:\n%s", messages, r.readLog())
	}
	return messages[slices.IndexFunc(messages, matches)]
}

func (r *fixture) waitForMessageID(id string) chat.Message {
	r.t.Helper()
	return r.waitForMessage(func(m chat.Message) bool { return m.ID == id })
}

func (r *fixture) waitForPrivateMessage(user, text string) chat.Message {
	r.t.Helper()
	return r.waitForMessage(func(m chat.Message) bool { return m.Recipient == user && strings.Contains(m.Text, text) })
}

func assertErrorKind(t *testing.T, err error, errorKind relay.ErrorKind, remediation string) (retryAfter time.Duration) {
	t.Helper()
	relayErr, ok := errors.AsType[*relay.Error](err)
	if !ok || relayErr.Kind != errorKind || !strings.Contains(relayErr.Remediation, remediation) {
		t.Fatalf("actual %v (%#v), expected error kind %d with remediation %q", err, relayErr, errorKind, remediation)
	}
	return relayErr.RetryAfter
}

func assertUnknownOutcome(t *testing.T, err error) {
	t.Helper()
	if _, classified := errors.AsType[*relay.Error](err); err == nil || classified {
		t.Fatalf("actual %#v, expected an unclassified error", err)
	}
}
