package slack_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/slack"
	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator"
	"roundtable/moderator/command"
)

func TestReplicasShareDeliveries(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	other := &fixture{t: t}
	replica := must(slack.New(t.Context(), newConfig(t, f.Slack, 1e6)))(t)
	var listeners sync.WaitGroup
	listeners.Go(func() { assert.Nil(t, replica.Listen(t.Context(), other)) })
	t.Cleanup(listeners.Wait)
	for tick := time.Tick(time.Millisecond); replica.CheckReady() != nil; {
		<-tick
	}
	var firstCount, secondCount atomic.Int32
	f.setHandler(func(command.Input) (moderator.Response, error) { firstCount.Add(1); return moderator.Response{}, nil })
	other.setHandler(func(command.Input) (moderator.Response, error) {
		secondCount.Add(1)
		return moderator.Response{}, nil
	})
	for n := range 40 {
		f.SendCommand("mia", generalChannel, fmt.Sprint("topic ", n))
	}
	if firstCount.Load() == 0 || secondCount.Load() == 0 || firstCount.Load()+secondCount.Load() != 40 {
		t.Errorf("the replicas received %d and %d of 40", firstCount.Load(), secondCount.Load())
	}
}

func TestLostCommandIsReportedAndALostEventRetried(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{AllowUnacknowledged: true})
	thread := chat.Location{Channel: "general", Thread: f.PostMessage("raj", generalChannel, "Shard?").ID}
	disconnectOnNextInput := func() {
		disconnect := sync.OnceFunc(f.DropSockets)
		f.setHandler(func(command.Input) (moderator.Response, error) { disconnect(); return moderator.Response{}, nil })
	}
	disconnectOnNextInput()
	assert.Equal(t, true, f.SendComment("mia", thread, "a remark"))
	deliveries := f.takeInputs(2)
	assert.Equal(t, deliveries[1], deliveries[0])
	disconnectOnNextInput()
	assert.Equal(t, false, f.SendCommand("mia", generalChannel, "next"))
}

func TestDelayedPostIsDeliveredAfterCancellation(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	arrived, release := f.BlockNextPost()
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-arrived; cancel() }()
	_, err := f.adapter.PostMessage(ctx, f.toLocation(generalChannel), relay.Message{Key: "a", Text: "held"})
	require.ErrorContains(t, err, "canceled")

	laterMessage := f.postMessage(generalChannel, relay.Message{Key: "b", Text: "later"})
	release()
	assert.Equal(t, true, f.waitForMessage(func(m chat.Message) bool { return m.Text == "held" }).ID > laterMessage.ID)
}
