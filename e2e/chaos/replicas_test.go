package chaos

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pgtest"
)

func TestAStandbyIsReadyAndTakesOverTheGatewayAndTheSender(t *testing.T) {
	t.Parallel()
	v := newDiscord(t)
	c := clusterConfig{database: pgtest.CreateDatabase(t), platforms: []platformFixture{v}, replicaCount: 3}.startCluster(t)
	thread := v.startRoundtable(t, "orders", "")
	thread.ExpectMessage("Over to you after round 1")
	assert.Equal(t, 1, v.fakePlatform.(*discordfake.Fake).IdentifyCount(), "sign-ins to the gateway")

	sender := c.waitForLeader(v.senderJob())
	if c.killProcess(c.waitForLeader(gatewayJob)); len(c.listLeaders(v.senderJob())) > 0 {
		c.killProcess(sender)
	}
	c.waitForLeader(gatewayJob)
	c.waitUntilReady()
	thread.SendAndExpect("mia", "next", "Over to you after round 2")
	c.auditThreads()
}

func TestLatePostFromSuspendedSenderLeavesNoDuplicate(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, v platformFixture) { runLatePost(t, v, func() {}) })
}

func TestLatePostWithDroppedResponseLeavesNoDuplicate(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, v platformFixture) { runLatePost(t, v, v.DropNextResponse) })
}

// runLatePost suspends a sender with a post in flight, which is delivered after the next leader's post.
func runLatePost(t *testing.T, v platformFixture, beforeDelivery func()) {
	bob := newCallBlocker("bob")
	c := clusterConfig{database: pgtest.CreateDatabase(t), platforms: []platformFixture{v}, beforeReply: bob.blockCall}.startCluster(t)
	thread := v.startRoundtable(t, "orders", "")
	c.waitForZeroCount(`SELECT (SELECT COUNT(*) - 1 FROM turns) + (SELECT COUNT(*) FROM outbox)`)
	suspended := c.processes[0]
	c.startProcess()

	postReceived, release := v.BlockNextPost()
	close(bob.release)
	waitForEvent(t, "the post of bob's speech", postReceived)
	resume := c.suspendProcess(suspended)
	thread.ExpectMessage("Over to you after round 1")
	beforeDelivery()
	release()
	// Discord deduplicates the late post by nonce. Slack shows it until its sender resumes and deletes it.
	if v.name == "slack" {
		waitUntil(t, "the double", func() bool { return len(thread.ListMessagesBy("bob")) == 2 })
	}
	resume()
	waitForLog(t, suspended, 1, `"no longer leading" job=`+v.senderJob())
	waitUntil(t, "one copy", func() bool { return len(thread.ListMessagesBy("bob")) == 1 })
	suspended.Stop()
	c.auditThreads()
}

func TestLateReplyFromSuspendedWorkerIsRejected(t *testing.T) {
	t.Parallel()
	v, first := newSlack(t, rateLimitMultiplier), newCallBlocker("bob")
	var once sync.Once
	c := clusterConfig{database: pgtest.CreateDatabase(t), platforms: []platformFixture{v}, beforeReply: func(ctx context.Context, turn harness.Turn) (suffix string) {
		if turn.Name == "bob" && len(first.blocked) == 0 {
			once.Do(func() { first.blockCall(ctx, turn); suffix = "\n\nThis comes late." })
		}
		return suffix
	}}.startCluster(t)
	thread := v.startRoundtable(t, "orders", "")
	waitUntil(t, "bob's call", func() bool { return len(first.blocked) == 1 })
	c.waitForZeroCount(`SELECT COUNT(*) - 1 FROM turns`)
	suspended := c.processes[0]
	c.startProcess()

	resume := c.suspendProcess(suspended)
	close(first.release)
	thread.ExpectMessage("Over to you after round 1")
	resume()
	waitForLog(t, suspended, 3, `msg="turn `)
	assert.Equal(t, 3, c.auditThreads().replyCount, "speeches")
	assert.Equal(t, 0, thread.CountMessages("This comes late"), "late speeches")
	assert.Equal(t, "1 2 1", fmt.Sprint(c.countModelCalls("ann"), c.countModelCalls("bob"), c.countModelCalls("cy")), "calls for ann, bob and cy")
}

func TestEngineConcurrencyLimitAppliesAcrossReplicas(t *testing.T) {
	t.Parallel()
	const maxConcurrency, roundtables = 2, 8
	v, blocker := newSlack(t, rateLimitMultiplier), newCallBlocker("ann", "bob", "cy")
	c := clusterConfig{database: pgtest.CreateDatabase(t), platforms: []platformFixture{v}, replicaCount: 3, engineConfig: fmt.Sprint("concurrency = ", maxConcurrency), beforeReply: blocker.blockCall}.startCluster(t)
	for n := range roundtables {
		v.startRoundtable(t, fmt.Sprint("team", n), "")
	}
	for replyCount := range 3 * roundtables {
		waitUntil(t, "a free slot to be taken", func() bool { return len(blocker.blocked) >= min(replyCount+maxConcurrency, 3*roundtables) })
		if running := len(blocker.blocked) - replyCount; running > maxConcurrency {
			t.Fatalf("%d calls run at once", running)
		}
		blocker.release <- struct{}{}
	}
	assert.Equal(t, 3*roundtables, c.auditThreads().replyCount, "speeches")
}

func TestReplicasTogetherStayWithinAPlatformsRateLimits(t *testing.T) {
	t.Parallel()
	v := newSlack(t, 2)
	c := clusterConfig{database: pgtest.CreateDatabase(t), platforms: []platformFixture{v}, replicaCount: 3}.startCluster(t)
	channel := harness.NewConversation(t, v, "general")
	for n := range 3 {
		channel.StartRoundtable("mia", fmt.Sprintf("start --mode deliberative Shard table %d?", n))
	}
	assert.Equal(t, 9, c.auditThreads().replyCount, "speeches")
	assert.Equal(t, 0, v.RateLimitedCount(), "answers with status 429")
}

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	v := newSlack(t, rateLimitMultiplier)
	c := clusterConfig{database: pgtest.CreateDatabase(t), platforms: []platformFixture{v}, replicaCount: 3}.newCluster(t)
	harness.BuildBinary(t)
	c.processes = make([]*harness.Server, c.replicaCount)
	var starting sync.WaitGroup
	for i := range c.processes {
		starting.Go(func() { c.processes[i] = c.home.StartServer() })
	}
	if starting.Wait(); t.Failed() {
		return
	}
	c.waitUntilReady()
	c.waitForZeroCount(`SELECT COUNT(*) - COUNT(DISTINCT version_id) FROM goose_db_version WHERE version_id > 0`)
	v.startRoundtable(t, "orders", "").ExpectMessage("Over to you after round 1")
}
