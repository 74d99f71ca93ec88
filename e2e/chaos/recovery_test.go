package chaos

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pgtest"
	"roundtable/store"
)

// recoveryScenario injects a failure into the process that runs a turn, the sender and the gateway, to cause a failover.
type recoveryScenario struct {
	name          string
	database      func(testing.TB) string
	injectFailure func(*cluster)
}

var recoveryScenarios = []recoveryScenario{
	{"sqlite, killed and started again", newSQLitePath, func(c *cluster) { c.killProcess(c.processes[0]); c.startProcess() }},
	{"postgres, killed", pgtest.CreateDatabase, func(c *cluster) { c.killProcess(c.processes[0]) }},
	{"postgres, frozen", pgtest.CreateDatabase, func(c *cluster) { c.suspendProcess(c.processes[0]) }},
	{"postgres, stopped", pgtest.CreateDatabase, func(c *cluster) { c.processes[0].Stop() }},
}

func TestRecoveryTimes(t *testing.T) {
	if !*longRun {
		t.Skip("a measurement, for -long")
	}
	const runs, maxRecoveryTime = 10, 10 * time.Second
	for _, scenario := range recoveryScenarios {
		var mu sync.Mutex
		times := map[string][]time.Duration{}
		t.Run(scenario.name, func(t *testing.T) {
			for run := range runs {
				t.Run(fmt.Sprint(run), func(t *testing.T) {
					t.Parallel()
					// Each run injects the failure at a different offset between two lease renewals.
					scenario.measureRecovery(t, time.Duration(run)*200*time.Millisecond, func(description string, elapsed time.Duration) {
						mu.Lock()
						defer mu.Unlock()
						times[description] = append(times[description], elapsed.Round(100*time.Millisecond))
					})
				})
			}
		})
		for _, description := range []string{"turn", "sender", "gateway"} {
			elapsed := slices.Sorted(slices.Values(times[description]))
			if t.Logf("%s: %s back in %v", scenario.name, description, elapsed); len(elapsed) < runs || slices.Max(elapsed) > maxRecoveryTime {
				t.Errorf("expected all %d within %v", runs, maxRecoveryTime)
			}
		}
	}
}

func (scenario recoveryScenario) measureRecovery(t *testing.T, delay time.Duration, onRecovered func(description string, elapsed time.Duration)) {
	v, bob := newDiscord(t), newCallBlocker("bob")
	c := clusterConfig{database: scenario.database(t), platforms: []platformFixture{v}, beforeReply: bob.blockCall}.startCluster(t)
	v.startRoundtable(t, "orders", "")
	waitForEvent(t, "bob's call", bob.blocked)
	c.waitForZeroCount(`SELECT (SELECT COUNT(*) - 1 FROM turns) + (SELECT COUNT(*) FROM outbox)`)
	if store.IsPostgres(c.database) {
		c.startProcess()
	}
	time.Sleep(delay)
	// The first post of this roundtable stays blocked, so the card appears only after another sender acquires the lease.
	cache := harness.NewConversation(t, v, "cache")
	postReceived, _ := v.BlockNextPost()
	cache.SendCommand("mia", "start --with ann Drop the cache?")
	waitForEvent(t, "the post", postReceived)

	failedAt, countIdentifies := time.Now(), v.fakePlatform.(*discordfake.Fake).IdentifyCount
	var waits sync.WaitGroup
	defer waits.Wait()
	for description, condition := range map[string]func() bool{
		"turn":    func() bool { return len(bob.blocked) > 0 },
		"sender":  func() bool { return len(cache.ListMessages()) > 0 },
		"gateway": func() bool { return countIdentifies() > 1 },
	} {
		waits.Go(func() {
			if pollUntil(t.Context(), harness.Timeout, condition) {
				onRecovered(description, time.Since(failedAt))
			}
		})
	}
	scenario.injectFailure(c)
}
