// Package discordfake is a strict fake of Discord's REST API and gateway on loopback. It records the displayed messages, and
// fails the test if the bot violates the protocol or the test performs an action that Discord does not allow.
package discordfake

import (
	"cmp"
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"roundtable/internal/testutil/chat"
)

// Token is the only bot token that the fake accepts.
const Token = "stand-in.discord.token"

// Reserved channel names.
const (
	// DM is a direct message channel with the bot. The bot's messages in it have Message.Recipient set.
	DM = "(direct message)"
	// OtherGuildChannel is a channel in a guild that Config does not list.
	OtherGuildChannel = "(another server)"
)

// Fixed IDs.
const (
	GuildID      = "900000000000000001"
	otherGuildID = "900000000000000002"
	appID        = "900000000000000003"
	botID        = "900000000000000004"
)

// waitTimeout limits an action's wait for a precondition, such as a connected bot.
const waitTimeout = 30 * time.Second

// Options configures a Fake. The zero value matches Discord's behaviour.
type Options struct {
	// DenyEmbeds removes the Embed Links permission from the bot.
	DenyEmbeds bool
	// RateLimitMultiplier multiplies every rate limit. Zero means 1.
	RateLimitMultiplier float64
	// Roles names the roles that Config allows to start and join.
	Roles []string
	// HeartbeatInterval replaces the gateway's interval of 41.25 s.
	HeartbeatInterval time.Duration
	// AckTimeout replaces the 3 s within which the bot must acknowledge an interaction.
	AckTimeout time.Duration
	// Uninvited excludes the bot from the guild until InviteBot is called.
	Uninvited bool
	// MessageContent enables the Message Content intent, so that the history includes the text of users' messages.
	MessageContent bool
	// InteractionsURL is the application's Interactions Endpoint URL.
	InteractionsURL string
	// AllowUnacknowledged is for tests that kill or suspend the bot. An unacknowledged action returns false instead of failing the
	// test.
	AllowUnacknowledged bool
}

// Fake simulates one guild, its users and one bot application.
type Fake struct {
	t          testing.TB
	options    Options
	server     *httptest.Server
	log        chat.MessageLog
	httpFaults chat.Faults

	mu      sync.Mutex
	changed *sync.Cond // broadcast by withLock
	closed  bool
	lastID  int64

	users           map[string]*user // by id, as are the next four
	roles           map[string]string
	channels        map[string]*channel
	messages        map[string]*message
	forms           map[string]*form
	interactions    map[string]*interaction // by token
	files           map[string]*attachment  // by id
	lastInteraction *interaction
	nonces          map[string]nonce
	buckets         map[string]*bucket
	commands        []applicationCommand
	sockets         []*socket
	faults          faults

	hasMembersIntent bool
	lastIdentify     time.Time
	counts           struct{ identifies, registrations, rateLimited, unfurls int }
	rejections       []string
}

var _ chat.Platform = (*Fake)(nil)

// object is a JSON object sent to the bot.
type object = map[string]any

type user struct {
	ID    string `json:"id"`
	Name  string `json:"username"`
	roles []string
}

// Discord's channel types.
const (
	textChannel   = 0
	directChannel = 1
	publicThread  = 11
	privateThread = 12
	forumChannel  = 15
)

type channel struct {
	id, name, guild string
	kind            int
	parent          *channel // of a thread
	recipient       string   // of a direct message, by name
	history         []*message

	archived, locked, botExcluded bool
}

// New starts a Fake that stops at test cleanup.
func New(t testing.TB, options Options) *Fake {
	t.Helper()
	options.RateLimitMultiplier = cmp.Or(options.RateLimitMultiplier, 1)
	options.HeartbeatInterval = cmp.Or(options.HeartbeatInterval, 41250*time.Millisecond)
	f := &Fake{
		t: t, options: options,
		users: map[string]*user{botID: {ID: botID, Name: "roundtable"}},
		roles: map[string]string{}, channels: map[string]*channel{}, messages: map[string]*message{},
		forms: map[string]*form{}, interactions: map[string]*interaction{},
		files: map[string]*attachment{}, nonces: map[string]nonce{}, buckets: map[string]*bucket{},
	}
	f.changed = sync.NewCond(&f.mu)
	f.faults.uninvited = options.Uninvited
	f.server = httptest.NewServer(f.newHandler())
	t.Cleanup(func() {
		f.withLock(func() { f.closed = true })
		f.DropSockets()
		f.server.Close()
	})
	return f
}

// URL is the value for api_url.
func (f *Fake) URL() string { return f.server.URL }

// Config is the bot's [discord] section.
func (f *Fake) Config() string {
	var roles []string
	for _, name := range f.options.Roles {
		roles = append(roles, strconv.Quote(f.RoleID(name)))
	}
	return fmt.Sprintf("[discord]\napi_url = %q\nguilds = [%q]\nroles = [%s]\npace = %v\n",
		f.URL(), GuildID, strings.Join(roles, ", "), f.options.RateLimitMultiplier)
}

// Env returns the environment variable with the bot token.
func (f *Fake) Env() []string { return []string{"DISCORD_BOT_TOKEN=" + Token} }

// ChannelID returns the ID of the channel called name.
func (f *Fake) ChannelID(name string) string {
	return getWithLock(f, func() string { return f.ensureChannel(name, textChannel).id })
}

// UserID returns the ID of the user called name.
func (f *Fake) UserID(name string) string {
	return getWithLock(f, func() string { return f.ensureUser(name).ID })
}

// RoleID returns the ID of the role called name.
func (f *Fake) RoleID(name string) string {
	return getWithLock(f, func() string {
		for id, known := range f.roles {
			if known == name {
				return id
			}
		}
		id := f.newID()
		f.roles[id] = name
		return id
	})
}

// WaitForBot returns once the bot is connected and has registered its commands.
func (f *Fake) WaitForBot() {
	f.t.Helper()
	if !getWithLock(f, func() bool { return f.waitUntil(waitTimeout, f.isBotReady) }) {
		f.t.Fatal("discordfake: the bot did not connect and register its commands")
	}
}

func (f *Fake) isBotReady() bool {
	return len(f.commands) > 0 && slices.ContainsFunc(f.sockets, (*socket).isActive)
}

// WaitForMessages returns the messages once they satisfy condition, or the current messages and an error when ctx is done.
func (f *Fake) WaitForMessages(ctx context.Context, condition func([]chat.Message) bool) ([]chat.Message, error) {
	return f.log.WaitForMessages(ctx, condition)
}

// RateLimitedCount returns the number of HTTP 429 responses sent to the bot.
func (f *Fake) RateLimitedCount() int {
	return getWithLock(f, func() int { return f.counts.rateLimited })
}

// IdentifyCount returns the number of gateway Identify frames received.
func (f *Fake) IdentifyCount() int { return getWithLock(f, func() int { return f.counts.identifies }) }

// RegistrationCount returns the number of command registrations.
func (f *Fake) RegistrationCount() int {
	return getWithLock(f, func() int { return f.counts.registrations })
}

// UnfurlCount counts the bot's messages whose links Discord would have previewed.
func (f *Fake) UnfurlCount() int { return getWithLock(f, func() int { return f.counts.unfurls }) }

// Rejections returns the requests rejected as invalid, excluding injected faults. Each also fails the test.
func (f *Fake) Rejections() []string {
	return getWithLock(f, func() []string { return slices.Clone(f.rejections) })
}

// withLock runs change while holding f.mu. Unexported methods require f.mu to be held.
func (f *Fake) withLock(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.changed.Broadcast()
	change()
}

func getWithLock[T any](f *Fake, get func() T) (value T) {
	f.withLock(func() { value = get() })
	return value
}

// waitUntil releases f.mu until condition is true or timeout expires, and returns the result of condition.
func (f *Fake) waitUntil(timeout time.Duration, condition func() bool) bool {
	expired := false
	timer := time.AfterFunc(timeout, func() { f.withLock(func() { expired = true }) })
	defer timer.Stop()
	for !condition() && !expired && !f.closed {
		f.changed.Wait()
	}
	return condition()
}

// reportViolation records a protocol violation by the bot and fails the test.
func (f *Fake) reportViolation(format string, args ...any) {
	if f.closed {
		return
	}
	text := fmt.Sprintf(format, args...)
	f.rejections = append(f.rejections, text)
	f.t.Errorf("discordfake: %s", text)
}

// newID returns a monotonically increasing snowflake ID with the timestamp in its upper bits.
func (f *Fake) newID() string {
	f.lastID = max(f.lastID+1, (time.Now().UnixMilli()-1420070400000)<<22)
	return strconv.FormatInt(f.lastID, 10)
}

func (f *Fake) scaleDuration(d time.Duration) time.Duration {
	return time.Duration(float64(d) / f.options.RateLimitMultiplier)
}

func (f *Fake) ensureUser(name string) *user {
	for _, u := range f.users {
		if u.Name == name {
			return u
		}
	}
	u := &user{ID: f.newID(), Name: name, roles: []string{}}
	f.users[u.ID] = u
	return u
}

// ensureChannel returns the channel called name, creating it with kind if needed.
func (f *Fake) ensureChannel(name string, kind int) *channel {
	for _, c := range f.channels {
		if c.name == name && c.parent == nil {
			return c
		}
	}
	c := &channel{id: f.newID(), name: name, guild: GuildID, kind: kind}
	if name == OtherGuildChannel {
		c.guild = otherGuildID
	}
	f.channels[c.id] = c
	f.broadcastEvent("CHANNEL_CREATE", c.toPayload())
	return c
}

func (f *Fake) ensureDirectChannel(u *user) *channel {
	for _, c := range f.channels {
		if c.recipient == u.Name {
			return c
		}
	}
	c := &channel{id: f.newID(), name: DM, kind: directChannel, recipient: u.Name}
	f.channels[c.id] = c
	return c
}

func (f *Fake) newThread(id string, parent *channel, kind int, name string) *channel {
	c := &channel{id: id, name: name, guild: parent.guild, kind: kind, parent: parent}
	f.channels[id] = c
	f.broadcastEvent("THREAD_CREATE", c.toPayload())
	return c
}

func (c *channel) location() chat.Location {
	if c.parent == nil {
		return chat.Location{Channel: c.name}
	}
	return chat.Location{Channel: c.parent.name, Thread: c.id}
}

func (c *channel) toPayload() object {
	o := object{"id": c.id, "type": c.kind}
	if c.guild != "" {
		o["guild_id"], o["name"] = c.guild, c.name
		o["parent_id"] = "900000000000000005" // a category ID, which the bot must not treat as a thread's parent
	}
	if c.parent != nil {
		o["parent_id"] = c.parent.id
		o["thread_metadata"] = object{"archived": c.archived, "locked": c.locked}
	}
	return o
}
