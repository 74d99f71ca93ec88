package chaos

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/pgtest"
)

func TestDeadlineFiresOnceAcrossAKillAndAcrossReplicas(t *testing.T) {
	t.Parallel()
	v := newSlack(t, 200)
	c := clusterConfig{database: pgtest.CreateDatabase(t), platforms: []platformFixture{v}}.startCluster(t)
	thread := v.startRoundtable(t, "orders", "")
	thread.ExpectMessage("Over to you after round 1")
	thread.SendAndExpect("mia", "propose --voters @raj,@lee --deadline 5s Shard in Q3", "Item 1 waits for")
	thread.SendAndExpect("mia", "choose --voters @raj,@lee --deadline 8s --quorum 1 Add a replica | Wait", "Item 2 waits for")
	thread.SendAndExpectPrivate("raj", "vote 2 B", "recorded: B")

	for _, process := range slices.Clone(c.processes) {
		c.killProcess(process)
	}
	for range 3 {
		c.startProcess()
	}
	c.waitUntilReady()
	thread.ExpectMessage("Item 1 passed its deadline")
	thread.ExpectMessage("Item 2: approved, option B", "No ballot from mia and lee")
	c.waitForZeroCount(`SELECT (SELECT COUNT(*) FROM branches WHERE next_timer_at > 0) + (SELECT COUNT(*) FROM outbox)`)
	assert.Equal(t, 1, thread.CountMessages("passed its deadline"), "calls to the moderator")
	assert.Equal(t, 1, thread.CountMessages("Counted after the deadline"), "counts")
}
