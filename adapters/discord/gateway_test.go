package discord_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"roundtable/adapters/discord"
	"roundtable/internal/testutil/discordfake"
)

func TestBadConfigNamesTheSetting(t *testing.T) {
	t.Parallel()
	fake := discordfake.New(t, discordfake.Options{})
	for _, c := range []struct {
		expected   string
		invalidate func(*discord.Config)
	}{
		{"DISCORD_BOT_TOKEN", func(c *discord.Config) { c.Token = "mistyped-secret" }},
		{"DISCORD_BOT_TOKEN", func(c *discord.Config) { c.Token = "mistyped\nsecret" }},
		{"[discord] guilds is empty", func(c *discord.Config) { c.Guilds = nil }},
		{"[discord] api_url", func(c *discord.Config) { c.APIURL = "no-scheme" }},
	} {
		cfg := discord.Config{Token: discordfake.Token, APIURL: fake.URL(), Guilds: []string{discordfake.GuildID}}
		c.invalidate(&cfg)
		_, err := discord.New(t.Context(), cfg)
		require.ErrorContains(t, err, c.expected)
		if strings.Contains(err.Error(), "secret") {
			t.Errorf("the error shows the token: %v", err)
		}
	}
}

func TestReconnectsWithoutRegisteringAgain(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*fixture){
		"broken socket": (*fixture).DropSockets,
		"silent socket": (*fixture).SilenceSockets,
		"close code":    func(r *fixture) { r.CloseSockets(4009) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, discordfake.Options{RateLimitMultiplier: rateLimitMultiplier, HeartbeatInterval: 300 * time.Millisecond})
			r.startListening()
			r.waitForReadiness(true)
			fault(r)
			r.SendCommand("mia", generalChannel, "status")
			if in := r.lastInput(); in.Command != "status" {
				t.Errorf("unexpected input %+v", in)
			}
			if r.IdentifyCount() < 2 || r.RegistrationCount() != 1 {
				t.Errorf("%d identify calls and %d registrations", r.IdentifyCount(), r.RegistrationCount())
			}
		})
	}
}

func TestFailedHandshakeIsRetried(t *testing.T) {
	t.Parallel()
	for _, op := range []discordfake.Op{discordfake.Heartbeat, discordfake.Reconnect, discordfake.InvalidSession, discordfake.HeartbeatAck} {
		t.Run("op "+strconv.Itoa(int(op)), func(t *testing.T) {
			r := newFixture(t, discordfake.Options{})
			r.FailHandshakes(op)
			r.startListening()
			r.SendCommand("mia", generalChannel, "status")
			if in := r.lastInput(); in.Command != "status" {
				t.Errorf("unexpected input %+v", in)
			}
			r.waitForReadiness(true)
		})
	}
}

func TestCheckReadyReportsOutage(t *testing.T) {
	r := newListeningFixture(t)
	r.FailHandshakes(discordfake.HeartbeatAck)
	r.DropSockets()
	r.waitForReadiness(false)
	r.waitForReadiness(true)
}

func TestRepeatedRejectionsRespectIdentifyRateLimit(t *testing.T) {
	const attempts, burst, refillInterval = 24, 20, 200 * time.Second / rateLimitMultiplier
	r := newFixture(t, discordfake.Options{})
	rejections := make([]discordfake.Op, 100)
	for n := range rejections {
		rejections[n] = discordfake.InvalidSession
	}
	r.FailHandshakes(rejections...)
	started := time.Now()
	r.startListening()
	r.waitUntil("the identify calls", func() bool { return r.IdentifyCount() >= attempts })
	if elapsed, minElapsed := time.Since(started), (attempts-burst-1)*refillInterval; elapsed < minElapsed {
		t.Errorf("%d identify calls in %v, expected at least %v", attempts, elapsed, minElapsed)
	}
}

func TestFatalCloseStopsAndNamesTheSetting(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*fixture){
		"revoked token": (*fixture).RevokeToken,
		"denied intent": func(r *fixture) { r.CloseSockets(4014) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newListeningFixture(t)
			fault(r)
			require.ErrorContains(t, <-r.listenResult, "DISCORD_BOT_TOKEN")
			require.ErrorContains(t, r.adapter.CheckReady(), "not connected")
			if strings.Contains(r.readLog(), discordfake.Token) {
				t.Errorf("the log shows the token:\n%s", r.readLog())
			}
		})
	}
}

func TestCommandsAreRegisteredOnGuildJoin(t *testing.T) {
	r := newFixture(t, discordfake.Options{Uninvited: true})
	r.startListening()
	r.waitUntil("the invitation in the log", func() bool { return strings.Contains(r.readLog(), "permissions=309237763072") })
	require.ErrorContains(t, r.adapter.CheckReady(), "oauth2/authorize")
	r.FailNextRequests(503)
	r.InviteBot()
	r.waitForReadiness(true)
}

// Not parallel, because it inspects every goroutine.
func TestListenStopsWithoutLeaksAndRestarts(t *testing.T) {
	const runCount = 4
	// A failed handshake in another test leaves the library's Open blocked permanently.
	ignoreExisting := goleak.IgnoreCurrent()
	r := newSerialFixture(t, discordfake.Options{RateLimitMultiplier: 1e6}) // makes the minimum identify interval negligible
	for run := range runCount {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { r.listenResult <- r.adapter.Listen(ctx, r) }()
		r.waitForReadiness(true)
		r.SendCommand("mia", generalChannel, "status")
		cancel()
		require.NoError(r.t, <-r.listenResult)
		require.ErrorContains(t, r.adapter.CheckReady(), "not connected")
		if actual := len(r.listInputs()); actual != run+1 {
			t.Fatalf("%d inputs after %d commands", actual, run+1)
		}
	}
	if r.IdentifyCount() != runCount || r.RegistrationCount() != 1 {
		t.Errorf("%d identify calls and %d registrations", r.IdentifyCount(), r.RegistrationCount())
	}
	r.waitUntil("the library's goroutines end", func() bool {
		leakErr := goleak.Find(ignoreExisting)
		return leakErr == nil || !strings.Contains(leakErr.Error(), "bwmarrin/discordgo")
	})
}

func TestDiagnoseReportsRemediationsWithoutIdentify(t *testing.T) {
	r := newFixture(t, discordfake.Options{Uninvited: true, InteractionsURL: "https://bot.test/interactions"})
	problems := r.adapter.Diagnose(t.Context())
	if len(problems) != 2 || r.IdentifyCount() > 0 {
		t.Fatalf("actual %v, with %d identify calls", problems, r.IdentifyCount())
	}
	require.ErrorContains(t, problems[0], "Interactions Endpoint URL")
	require.ErrorContains(t, problems[1], discordfake.GuildID)
	require.ErrorContains(t, problems[1], r.adapter.InviteURL())
	require.ErrorContains(t, r.adapter.Listen(t.Context(), r), "Interactions Endpoint URL")

	if problems := newSerialFixture(t, discordfake.Options{}).adapter.Diagnose(t.Context()); len(problems) > 0 {
		t.Errorf("a valid configuration has errors %v", problems)
	}
}
