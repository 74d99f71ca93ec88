// Package chaos kills and suspends real bot processes and injects resource failures, then compares each thread with the store.
package chaos

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/pgtest"
	"roundtable/internal/testutil/slackfake"
	"roundtable/rt"
	"roundtable/store"
)

var (
	longRun = flag.Bool("long", false, "run the long forms, and measure recovery times")
	seed    = flag.Uint64("seed", 1, "the seed of the chaos test's schedule")
)

func TestMain(m *testing.M) {
	// These tests mostly wait for leases to expire.
	_ = flag.Set("test.parallel", "10")
	os.Exit(harness.RunTests(m))
}

// rateLimitMultiplier multiplies the platforms' rate limits.
const rateLimitMultiplier = 200

// fakePlatform is a platform with the faults that both fakes can inject.
type fakePlatform interface {
	chat.Platform
	RedeliverLastEvent()
	DropNextResponse()
	DropSockets()
	RateLimitedCount() int
}

// platformFixture is a fake platform that tolerates bot termination.
type platformFixture struct {
	fakePlatform
	name rt.Platform
	// url is the bot's api_url.
	url string
}

func newSlack(t *testing.T, multiplier float64) platformFixture {
	s := slackfake.New(t, slackfake.Options{RateLimitMultiplier: multiplier, AllowUnacknowledged: true})
	return platformFixture{s, "slack", s.APIURL()}
}

func newDiscord(t *testing.T) platformFixture {
	d := discordfake.New(t, discordfake.Options{RateLimitMultiplier: rateLimitMultiplier, AllowUnacknowledged: true})
	return platformFixture{d, "discord", d.URL()}
}

func runOnBothPlatforms(t *testing.T, run func(*testing.T, platformFixture)) {
	t.Parallel()
	t.Run("slack", func(t *testing.T) { t.Parallel(); run(t, newSlack(t, rateLimitMultiplier)) })
	t.Run("discord", func(t *testing.T) { t.Parallel(); run(t, newDiscord(t)) })
}

func newSQLitePath(t testing.TB) string { return filepath.Join(t.TempDir(), "roundtable.db") }

func runOnEachDatabase(t *testing.T, run func(t *testing.T, database string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); run(t, newSQLitePath(t)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); run(t, pgtest.CreateDatabase(t)) })
}

// clusterConfig configures a cluster with the participants ann, bob and cy on one engine.
type clusterConfig struct {
	database  string
	platforms []platformFixture
	// replicaCount defaults to 1.
	replicaCount int
	// engineConfig is added to the engine's TOML table, and extraConfig after the participants.
	engineConfig, extraConfig string
	// beforeReply is called before each model reply and may block. Its result is appended to the reply.
	beforeReply func(context.Context, harness.Turn) string
}

// cluster is a set of identical processes that share one database.
type cluster struct {
	clusterConfig
	t         *testing.T
	home      *harness.Home
	model     *modelfake.Server
	processes []*harness.Server
}

func (p clusterConfig) startCluster(t *testing.T) *cluster {
	c := p.newCluster(t)
	for range max(1, p.replicaCount) {
		c.startProcess()
	}
	c.waitUntilReady()
	return c
}

func (p clusterConfig) newCluster(t *testing.T) *cluster {
	c := &cluster{clusterConfig: p, t: t}
	var calls atomic.Int64
	c.model = modelfake.New(t, func(ctx context.Context, r modelfake.Request) modelfake.Reply {
		turn, suffix := harness.ParseTurn(r), ""
		if p.beforeReply != nil {
			suffix = p.beforeReply(ctx, turn)
		}
		// Every reply ends with a unique marker that identifies it in the audit.
		if turn.Round > 0 && len(turn.Claims) == 0 {
			suffix += fmt.Sprintf("\n\nSo ends speech%dx.", calls.Add(1))
		}
		return modelfake.Reply{Text: turn.BuildDefaultReply() + suffix}
	})
	participantConfig := strings.Replace(harness.BuildParticipantConfig(c.model.URL(), "ann", "bob", "cy"), "[[participants]]", p.engineConfig+"\n[[participants]]", 1)
	config, env := "listen = \"127.0.0.1:0\"\n"+participantConfig+p.extraConfig+"\n", []string{"ROUNDTABLE_DATABASE=" + p.database}
	for _, v := range p.platforms {
		config, env = config+apiURLPattern.ReplaceAllString(v.Config(), fmt.Sprintf("api_url = %q", v.url)), append(env, v.Env()...)
	}
	c.home = harness.NewHome(t, config)
	c.home.Env = env
	return c
}

func (c *cluster) startProcess() { c.processes = append(c.processes, c.home.StartServer()) }

func (c *cluster) untrackProcess(s *harness.Server) {
	c.processes = slices.DeleteFunc(c.processes, func(other *harness.Server) bool { return other == s })
}

func (c *cluster) killProcess(s *harness.Server) {
	s.Kill()
	c.untrackProcess(s)
}

// suspendProcess sends SIGSTOP to s. Its connections stay open.
func (c *cluster) suspendProcess(s *harness.Server) (resume func()) {
	require.NoError(c.t, s.Process.Signal(syscall.SIGSTOP))
	// Threads keep running until each has received the signal.
	waitUntil(c.t, "the process to stop", func() bool {
		stopped, _ := syscall.Wait4(s.Process.Pid, nil, syscall.WUNTRACED|syscall.WNOHANG, nil)
		return stopped == s.Process.Pid
	})
	c.untrackProcess(s)
	c.t.Cleanup(func() { _ = s.Process.Signal(syscall.SIGCONT) })
	return func() {
		require.NoError(c.t, s.Process.Signal(syscall.SIGCONT))
		c.processes = append(c.processes, s)
	}
}

func (c *cluster) waitUntilReady() {
	c.t.Helper()
	for _, v := range c.platforms {
		v.WaitForBot()
	}
	for _, s := range c.processes {
		waitUntil(c.t, "/readyz", func() bool { return isReady(s) })
	}
}

// listLeaders returns the running processes that, according to their logs, are the leader for job.
func (c *cluster) listLeaders(job string) []*harness.Server {
	return slices.DeleteFunc(slices.Clone(c.processes), func(s *harness.Server) bool {
		log := s.Log()
		return store.IsPostgres(c.database) &&
			strings.LastIndex(log, "msg=leading job="+job) <= strings.LastIndex(log, `msg="no longer leading" job=`+job)
	})
}

func (c *cluster) waitForLeader(job string) *harness.Server {
	c.t.Helper()
	var found []*harness.Server
	waitUntil(c.t, "one replica to lead "+job, func() bool { found = c.listLeaders(job); return len(found) == 1 })
	return found[0]
}

func (v platformFixture) senderJob() string { return "send:" + string(v.name) }

const gatewayJob = "gateway:discord"

// openDatabase opens a direct connection, to inspect queues or corrupt a row.
func (c *cluster) openDatabase() *sqlx.DB {
	driver, source := "postgres", c.database
	if !store.IsPostgres(source) {
		driver, source = "sqlite", source+"?_pragma=busy_timeout(10000)"
	}
	db, err := sqlx.Open(driver, source)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = db.Close() })
	return db
}

// waitForZeroCount waits until query returns 0.
func (c *cluster) waitForZeroCount(query string) {
	c.t.Helper()
	db := c.openDatabase()
	defer db.Close()
	waitUntil(c.t, "0 from "+query, func() bool {
		var n int
		return db.Get(&n, query) == nil && n == 0
	})
}

// waitUntilIdle waits until no turn is active and the outbox is empty.
func (c *cluster) waitUntilIdle() {
	c.t.Helper()
	c.waitForZeroCount(`SELECT (SELECT COUNT(*) FROM turns) + (SELECT COUNT(*) FROM outbox)`)
}

// countModelCalls counts the model's calls for one participant.
func (c *cluster) countModelCalls(name string) (n int) {
	for _, r := range c.model.Requests() {
		if harness.ParseTurn(r).Name == name {
			n++
		}
	}
	return n
}

// startRoundtable starts a deliberative roundtable in channel and returns its thread.
func (v platformFixture) startRoundtable(t *testing.T, channel, options string) *harness.Conversation {
	t.Helper()
	return harness.NewConversation(t, v, channel).StartRoundtable("mia", "start --mode deliberative "+options+" Shard the "+channel+" database?")
}

func (v platformFixture) listMessages() []chat.Message {
	result, _ := v.WaitForMessages(context.Background(), func([]chat.Message) bool { return true })
	return result
}

// pollUntil polls condition and reports whether it became true within timeout.
func pollUntil(ctx context.Context, timeout time.Duration, condition func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for tick := time.Tick(20 * time.Millisecond); !condition(); <-tick {
		if ctx.Err() != nil {
			return false
		}
	}
	return true
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	if !pollUntil(t.Context(), harness.Timeout, condition) {
		t.Fatal("timed out waiting for " + description)
	}
}
