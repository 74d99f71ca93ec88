package chaos

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pgtest"
	"roundtable/store"
)

// runOutage makes the database unavailable while a card is being posted, one reply is completing and another is in progress.
// None may be lost or requested again.
func (c *cluster) runOutage(bob, cy callBlocker, begin func() (end func())) {
	t, v := c.t, c.platforms[0]
	thread := v.startRoundtable(t, "orders", "")
	waitForEvent(t, "bob's call", bob.blocked)
	waitForEvent(t, "cy's call", cy.blocked)
	c.waitForZeroCount(`SELECT (SELECT COUNT(*) - 2 FROM turns) + (SELECT COUNT(*) FROM outbox)`)
	postReceived, release := v.BlockNextPost()
	thread.SendCommand("mia", "propose Shard it.")
	waitForEvent(t, "the item's card", postReceived)

	end := begin()
	release()
	close(bob.release)
	waitUntil(t, "a failure to save bob's speech", func() bool {
		return slices.ContainsFunc(c.processes, func(s *harness.Server) bool { return harness.ContainsAll(s.Log(), "saving a turn") })
	})
	// The outage must last until every lease has expired.
	duration := store.TurnLeaseTTL + 4*time.Second
	if *longRun {
		duration = time.Minute
	}
	time.Sleep(duration)
	end()

	thread.ExpectMessage("bob speaks in round 1")
	close(cy.release)
	thread.ExpectMessage("Item 1 waits for mia")
	c.waitUntilReady()
	thread.SendAndExpect("mia", "vote approve", "Item 1: approved")
	assert.Equal(t, 3, c.auditThreads().replyCount, "speeches")
	assert.Equal(t, "2 2 2", fmt.Sprint(c.countModelCalls("ann"), c.countModelCalls("bob"), c.countModelCalls("cy")), "speeches and ballots asked of ann, bob and cy")
}

func TestPostgresOutageLosesNothingAndRerunsNoTurn(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, v platformFixture) {
		database, crash := pgtest.StartDedicatedServer(t)
		bob, cy := newCallBlocker("bob"), newCallBlocker("cy")
		c := clusterConfig{database: database, platforms: []platformFixture{v}, replicaCount: 2, beforeReply: bob.combineWith(cy)}.startCluster(t)
		c.runOutage(bob, cy, func() func() {
			restart := crash()
			assert.False(t, isReady(c.processes[0]), "ready with no database")
			return restart
		})
	})
}

func TestReplicaResynchronizesAfterListenerDisconnect(t *testing.T) {
	t.Parallel()
	v, bob := newSlack(t, rateLimitMultiplier), newCallBlocker("bob")
	c := clusterConfig{database: pgtest.CreateDatabase(t), platforms: []platformFixture{v}, replicaCount: 3, beforeReply: bob.blockCall}.startCluster(t)
	var threads []*harness.Conversation
	for n := range 4 {
		threads = append(threads, v.startRoundtable(t, fmt.Sprint("team", n), ""))
	}
	c.waitForZeroCount(`SELECT COUNT(*) - 4 FROM turns`)

	// Terminate the listeners whenever they reconnect, until the last reply is stored.
	db, terminatedCount := c.openDatabase(), 0
	terminateListeners := func() {
		var n int
		require.NoError(t, db.Get(&n, `SELECT COUNT(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`))
		terminatedCount += n
	}
	terminateListeners()
	close(bob.release)
	waitUntil(t, "the last speech", func() bool {
		var remaining int
		terminateListeners()
		return db.Get(&remaining, `SELECT COUNT(*) FROM turns`) == nil && remaining == 0
	})
	for _, thread := range threads {
		thread.ExpectMessage("Over to you after round 1")
	}
	assert.GreaterOrEqual(t, terminatedCount, 3, "every replica's listener was cut")
	assert.Equal(t, 12, c.auditThreads().replyCount, "speeches")
}
