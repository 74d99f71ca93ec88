// Package slackfake is a strict fake of one Slack workspace on loopback: the Web API, Socket Mode and signed HTTP delivery. It
// shares no code with the adapter or its client library. Where Slack's behaviour is undocumented, it assumes the worst case for
// the bot.
package slackfake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"roundtable/internal/testutil/chat"
	"roundtable/moderator/command"
)

// The app's credentials and workspace ID.
const (
	BotToken      = "xoxb-stand-in"
	AppToken      = "xapp-stand-in"
	SigningSecret = "stand-in-signing-secret"
	TeamID        = "T0HOME"
	EnterpriseID  = "E0GRID"
)

const (
	appID   = "A0APP"
	botID   = "B0BOT"
	botName = "roundtable"
)

// allScopes lists every OAuth scope that the fake checks.
var allScopes = strings.Fields(`app_mentions:read usergroups:read channels:history channels:join channels:read chat:write chat:write.customize
	commands files:read files:write groups:history groups:read im:history im:read users:read`)

// Options configures the fake workspace.
type Options struct {
	// RateLimitMultiplier multiplies every rate limit and divides retry delays. The default is 1.
	RateLimitMultiplier float64
	// HTTP delivers to the URL passed to SetRequestURL instead of using Socket Mode.
	HTTP bool
	// Manifest is the app manifest as JSON. If empty, every scope, event and shortcut is enabled.
	Manifest string
	// StrictThreads rejects a reply to a deleted thread. By default it is posted to the channel.
	StrictThreads bool
	// RejectMarkdownResponses makes a response_url reject markdown blocks, as incoming webhooks reportedly do.
	RejectMarkdownResponses bool
	// OmitMentionFiles omits a message's files from its app_mention event, as Slack reportedly does.
	OmitMentionFiles bool
	// Grid makes the workspace a part of the Enterprise Grid organisation EnterpriseID.
	Grid bool
	// AllowUnacknowledged is for tests that kill or suspend the bot. An unacknowledged action returns false instead of failing the
	// test, and event retries wait for the bot to reconnect.
	AllowUnacknowledged bool
}

// Slack is a fake workspace. Its methods are safe for concurrent use.
type Slack struct {
	t          testing.TB
	options    Options
	server     *httptest.Server
	log        chat.MessageLog
	httpFaults chat.Faults
	ctx        context.Context // cancelled at test cleanup
	goroutines sync.WaitGroup

	mu            sync.Mutex
	lastID        int
	lastTimestamp int64 // the last ts, in microseconds
	users         registry[user]
	userGroups    map[string]userGroup // by handle
	channels      registry[channel]
	messages      []*message
	forms         map[string]*form
	triggers      map[string]*trigger
	responseHooks map[string]*responseHook
	uploads       map[string]*upload
	files         map[string]*file
	rateLimiters  map[string]*rate.Limiter
	scopes        []string
	events        []string
	shortcuts     []shortcut
	usedScopes    map[string]bool
	transport     transport
	faults        faults
}

var _ chat.Platform = (*Slack)(nil)

type user struct {
	id, name, team string
	external       bool // of another organisation
	isGuest        bool
}

type channel struct {
	id, name  string
	kind      string // "channels", "groups" or "im", as in scope and event names
	owner     string // the user's name, for a DM with the app
	botAbsent bool   // the bot is not a member
	shared    bool
	archived  bool
	members   []string // user names; nil means everyone
}

// registry indexes users or channels by name and by ID.
type registry[T any] struct{ byName, byID map[string]*T }

func (d *registry[T]) add(name, id string, v *T) {
	if d.byName == nil {
		d.byName, d.byID = map[string]*T{}, map[string]*T{}
	}
	d.byName[name], d.byID[id] = v, v
}

// New starts a workspace that stops at test cleanup. The bot is initially a member of every channel.
func New(t testing.TB, options Options) *Slack {
	t.Helper()
	options.RateLimitMultiplier = cmp.Or(options.RateLimitMultiplier, 1)
	ctx, cancel := context.WithCancel(context.Background())
	s := &Slack{
		t: t, options: options, ctx: ctx,
		forms: map[string]*form{}, triggers: map[string]*trigger{}, responseHooks: map[string]*responseHook{},
		uploads: map[string]*upload{}, files: map[string]*file{}, rateLimiters: map[string]*rate.Limiter{}, usedScopes: map[string]bool{},
		userGroups: map[string]userGroup{},
		faults:     faults{files: map[string]FileFault{}},
		transport: transport{
			changed: make(chan struct{}), tickets: map[string]bool{}, pendingAcks: map[string]pendingAck{},
			rng: rand.New(rand.NewPCG(1, 2)),
		},
	}
	s.installManifest(options.Manifest)
	s.ensureUser(botName)

	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /socket/{ticket}", s.serveSocket)
	mux.HandleFunc("POST /respond/{id}", s.serveResponseURL)
	mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	mux.HandleFunc("GET /files-pri/{id}", s.serveFile)
	mux.HandleFunc("GET /{$}", serveSignIn)
	s.server = httptest.NewServer(mux)

	t.Cleanup(func() {
		cancel()
		s.server.Close()
		s.DropSockets()
		s.goroutines.Wait()
		if unreadRejections := s.faults.rejections[s.faults.readRejectionCount:]; len(unreadRejections) > 0 {
			s.reportViolation("invalid requests:\n%s", strings.Join(unreadRejections, "\n"))
		}
	})
	return s
}

// shortcut is an entry in a message's menu.
type shortcut struct {
	Name, Type, Description string
	Callback                string `json:"callback_id"`
}

func (s *Slack) installManifest(manifest string) {
	if manifest == "" {
		s.scopes = allScopes
		for _, known := range command.ListShortcuts() {
			s.shortcuts = append(s.shortcuts, shortcut{Name: known.Label, Callback: known.Command})
		}
		return
	}
	var app struct {
		Features struct{ Shortcuts []shortcut }
		OAuth    struct{ Scopes struct{ Bot []string } } `json:"oauth_config"`
		Settings struct {
			Socket bool `json:"socket_mode_enabled"`
			Events struct {
				Bot []string `json:"bot_events"`
			} `json:"event_subscriptions"`
		}
	}
	if err := json.Unmarshal([]byte(manifest), &app); err != nil {
		s.t.Fatalf("slackfake: reading the manifest: %v", err)
	}
	if app.Settings.Socket == s.options.HTTP {
		s.t.Fatal("slackfake: the manifest is for the other transport")
	}
	for _, c := range app.Features.Shortcuts {
		if c.Type != "message" || c.Name == "" || c.Description == "" || c.Callback == "" {
			s.t.Fatalf("slackfake: the manifest's shortcut %+v is incomplete", c)
		}
	}
	s.scopes, s.events, s.shortcuts = app.OAuth.Scopes.Bot, app.Settings.Events.Bot, app.Features.Shortcuts
}

// APIURL returns the base URL of the Web API.
func (s *Slack) APIURL() string { return s.server.URL + "/api/" }

// Config is the bot's TOML section for this workspace.
func (s *Slack) Config() string {
	return fmt.Sprintf("[slack]\napi_url = %q\npace = %g\n", s.APIURL(), s.options.RateLimitMultiplier)
}

// Env returns the environment variables with the bot's credentials for the selected transport.
func (s *Slack) Env() []string {
	if s.options.HTTP {
		return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_SIGNING_SECRET=" + SigningSecret}
	}
	return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken}
}

// ChannelID returns the ID of the channel called name.
func (s *Slack) ChannelID(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ensureChannel(name).id
}

// UserID returns the ID of the user called name. The bot's name is "roundtable".
func (s *Slack) UserID(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ensureUser(name).id
}

// WaitForMessages returns the messages once they satisfy condition, or the current messages and an error when ctx is done.
func (s *Slack) WaitForMessages(ctx context.Context, condition func([]chat.Message) bool) ([]chat.Message, error) {
	return s.log.WaitForMessages(ctx, condition)
}

// UnusedScopes lists the manifest's scopes that no call or event has needed yet.
func (s *Slack) UnusedScopes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.scopes), func(scope string) bool { return s.usedScopes[scope] })
}

func (s *Slack) useScope(scope string) bool {
	s.usedScopes[scope] = true
	return slices.Contains(s.scopes, scope)
}

func (s *Slack) isSubscribed(event, scope string) bool {
	return (s.options.Manifest == "" || slices.Contains(s.events, event)) && s.useScope(scope)
}

func (s *Slack) ensureUser(name string) *user {
	if s.users.byName[name] == nil {
		id := fmt.Sprintf("U%04d", len(s.users.byID))
		s.users.add(name, id, &user{id: id, name: name, team: TeamID})
	}
	return s.users.byName[name]
}

// ensureChannel returns the channel called name, creating it if needed. "@mia" is mia's DM with the app, and "@mia,raj" a DM
// between users.
func (s *Slack) ensureChannel(name string) *channel {
	if s.channels.byName[name] == nil {
		c := &channel{id: fmt.Sprintf("C%04d", len(s.channels.byID)+1), name: name, kind: "channels"}
		if members, direct := strings.CutPrefix(name, "@"); direct {
			c.id, c.kind = "D"+c.id[1:], "im"
			if c.botAbsent = strings.Contains(members, ","); !c.botAbsent {
				c.owner = members
			}
		}
		s.channels.add(name, c.id, c)
	}
	return s.channels.byName[name]
}

func (s *Slack) newID(prefix string) string {
	s.lastID++
	return fmt.Sprintf("%s%06d", prefix, s.lastID)
}

func (s *Slack) newTimestamp() string {
	s.lastTimestamp = max(s.lastTimestamp+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastTimestamp/1e6, s.lastTimestamp%1e6)
}

func (s *Slack) scaleDuration(d time.Duration) time.Duration {
	return time.Duration(float64(d) / s.options.RateLimitMultiplier)
}

// reportViolation fails the test for a protocol violation by the bot.
func (s *Slack) reportViolation(format string, args ...any) {
	s.t.Errorf("slackfake: "+format, args...)
}

// object is a JSON object sent to the bot.
type object = map[string]any
