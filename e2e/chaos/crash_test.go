package chaos

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

func TestKillRerunsOnlyTheUnfinishedTurn(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		v, bob := newSlack(t, rateLimitMultiplier), newCallBlocker("bob")
		c := clusterConfig{database: database, platforms: []platformFixture{v}, beforeReply: bob.blockCall}.startCluster(t)
		thread := v.startRoundtable(t, "orders", "")
		waitForEvent(t, "bob's call", bob.blocked)
		c.waitForZeroCount(`SELECT COUNT(*) - 1 FROM turns`)
		c.killProcess(c.processes[0])
		close(bob.release)

		c.startProcess()
		thread.ExpectMessage("Over to you after round 1")
		assert.Equal(t, "1 2 1", fmt.Sprint(c.countModelCalls("ann"), c.countModelCalls("bob"), c.countModelCalls("cy")), "calls for ann, bob and cy")
		assert.Equal(t, 3, c.auditThreads().replyCount, "speeches")
	})
}

func TestEventRedeliveredAfterRestartIsProcessedOnce(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, v platformFixture) {
		c := clusterConfig{database: newSQLitePath(t), platforms: []platformFixture{v}}.startCluster(t)
		restartAndRedeliver := func() {
			c.killProcess(c.processes[0])
			c.startProcess()
			c.waitUntilReady()
			v.RedeliverLastEvent()
		}
		thread := v.startRoundtable(t, "orders", "")
		restartAndRedeliver()
		thread.ExpectMessage("Over to you after round 1")
		thread.SendAndExpect("mia", "steer Focus on cost", "mia steers")
		restartAndRedeliver()
		thread.ExpectMessage("Over to you after round 3")
		thread.SendAndExpect("mia", "propose Shard it.", "Item 1 waits for mia")
		thread.SendCommand("raj", "vote reject")
		c.waitForZeroCount(`SELECT COUNT(*) - 4 FROM entries WHERE entry_json LIKE '%"kind":"ballot"%'`)
		restartAndRedeliver()
		thread.SendAndExpect("mia", "vote approve", "Item 1: approved")

		logs := c.auditThreads().logs
		assert.Equal(t, "1 1 5", fmt.Sprint(len(logs), countEntries(logs, rt.EntrySteeringNote), countEntries(logs, rt.EntryBallot)), "roundtables, notes and ballots")
	})
}

// killBeforeRecordingPost kills the only process after the platform receives the post for command, before the bot records it.
func (c *cluster) killBeforeRecordingPost(command, expectedText string) *harness.Conversation {
	v := c.platforms[0]
	thread := v.startRoundtable(c.t, "orders", "")
	thread.ExpectMessage("Over to you after round 1")
	c.waitUntilIdle()
	postReceived, release := v.BlockNextPost()
	thread.SendCommand("mia", command)
	waitForEvent(c.t, "the post", postReceived)
	c.waitForZeroCount(`SELECT COUNT(*) FROM turns WHERE attempt = 0`)
	c.killProcess(c.processes[0])
	release()
	thread.ExpectMessage(expectedText)
	return thread
}

func TestAKillBetweenSendingAndRecordingPostsOnce(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, v platformFixture) {
		c := clusterConfig{database: newSQLitePath(t), platforms: []platformFixture{v}}.startCluster(t)
		c.killBeforeRecordingPost("next", "Round 2 ·")
		c.startProcess()
		assert.Equal(t, 6, c.auditThreads().replyCount, "speeches")
	})
}

func TestDiscordFindsAPostWhoseNonceHasExpired(t *testing.T) {
	t.Parallel()
	for command, expectedText := range map[string]string{"steer Focus on cost": "mia steers", "next": "Round 2 ·"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			v := newDiscord(t)
			var failingChannelID atomic.Pointer[string]
			c := clusterConfig{database: newSQLitePath(t), platforms: []platformFixture{v.withFailingProxy(t, &failingChannelID)}}.startCluster(t)
			thread := c.killBeforeRecordingPost(command, expectedText)
			v.fakePlatform.(*discordfake.Fake).ExpireNonces()
			c.openDatabase().MustExec(`UPDATE outbox SET enqueued_at = enqueued_at - 300000000`)
			// When Discord recovers, the round has ended and its card's text has changed.
			failingChannelID.Store(&thread.Location.Thread)
			c.startProcess()
			c.waitForZeroCount(`SELECT COUNT(*) FROM turns`)
			failingChannelID.Store(nil)
			c.auditThreads()
		})
	}
}
