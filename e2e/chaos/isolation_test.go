package chaos

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

// withFailingProxy adds a proxy that returns HTTP 500 for every request to the channel failingChannelID.
func (v platformFixture) withFailingProxy(t *testing.T, failingChannelID *atomic.Pointer[string]) platformFixture {
	upstream, err := url.Parse(v.url)
	require.NoError(t, err)
	reverseProxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: upstream.Scheme, Host: upstream.Host})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if id := failingChannelID.Load(); id != nil && (strings.Contains(r.URL.Path, *id) || bytes.Contains(body, []byte("channel="+*id))) {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		reverseProxy.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	v.url = proxy.URL + upstream.Path
	return v
}

func TestAChannelThatFailsOrHangsDelaysNoOther(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, v platformFixture) {
		var failingChannelID atomic.Pointer[string]
		failingChannelID.Store(new(v.ChannelID("failing")))
		c := clusterConfig{database: newSQLitePath(t), platforms: []platformFixture{v.withFailingProxy(t, &failingChannelID)}}.startCluster(t)
		postReceived, release := v.BlockNextPost()
		defer release()
		harness.NewConversation(t, v, "hanging").SendCommand("mia", "start --mode deliberative Hang?")
		waitForEvent(t, "the post that hangs", postReceived)
		failing := harness.NewConversation(t, v, "failing")
		failing.SendCommand("mia", "start --mode deliberative Fail?")
		waitForLog(t, c.processes[0], 2, "delivery failed")

		v.startRoundtable(t, "orders", "").ExpectMessage("Over to you after round 1")
		assert.Empty(t, failing.ListMessages(), "messages in the failing channel")
		failingChannelID.Store(nil)
		release()
		assert.Equal(t, 9, c.auditThreads().replyCount, "speeches")
	})
}

func TestAnEngineThatHangsDelaysNoOther(t *testing.T) {
	t.Parallel()
	v, dee := newSlack(t, rateLimitMultiplier), newCallBlocker("dee")
	blockingModel := modelfake.New(t, func(ctx context.Context, r modelfake.Request) modelfake.Reply {
		return modelfake.Reply{Text: dee.blockCall(ctx, harness.ParseTurn(r))}
	})
	clusterConfig{database: newSQLitePath(t), platforms: []platformFixture{v}, extraConfig: fmt.Sprintf(`[[participants]]
		name = "dee"
		engine = "hung"
		standby = true
		[engines.hung]
		base_url = %q
		model = "mock-2"
		concurrency = 1`, blockingModel.URL())}.startCluster(t)
	// Queue more turns for the blocked engine than the batch size of AcquireTurns.
	for n := range 19 {
		v.startRoundtable(t, fmt.Sprint("team", n), "--with dee")
	}
	waitForEvent(t, "dee's call", dee.blocked)
	v.startRoundtable(t, "orders", "").ExpectMessage("Over to you after round 1")
	assert.Len(t, blockingModel.Requests(), 1, "calls to the engine that hangs")
}

func TestARoundtableThatPanicsOrCannotBeReadDelaysNoOther(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		v, blocker := newSlack(t, rateLimitMultiplier), newCallBlocker("ann", "bob", "cy")
		c := clusterConfig{database: database, platforms: []platformFixture{v}, beforeReply: blocker.blockCall}.startCluster(t)
		general := harness.NewConversation(t, v, "general")
		panics, unreadable := general.StartRoundtable("mia", "Will it panic?"), general.StartRoundtable("mia", "Can it be read?")
		c.processes[0].Stop()
		close(blocker.release)
		// The first branch now has turns for unknown participants.
		db := c.openDatabase()
		db.MustExec(`UPDATE branches SET state_json = REPLACE(state_json, '"participant":"', '"participant":"x') WHERE thread = $1`, panics.Location.Thread)
		db.MustExec(`UPDATE branches SET state_json = 'torn' WHERE thread = $1`, unreadable.Location.Thread)

		bot := c.home.StartServer()
		v.WaitForBot()
		waitForLog(t, bot, 1, "panic")
		waitForLog(t, bot, 1, "cannot decode stored")
		assert.NotContains(t, bot.Log(), "torn", "stored text in the log")
		healthy := general.StartRoundtable("raj", "start --mode deliberative Shard orders?")
		healthy.ExpectMessage("Over to you after round 1")
		general.SendCommand("raj", "next")
		healthy.ExpectMessage("Over to you after round 2")
	})
}
