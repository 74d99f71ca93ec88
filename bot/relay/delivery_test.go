package relay_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
)

var errPlatform = errors.New("the platform failed")

// failPosts makes the first posts of ann's reply fail, with one of errs each.
func failPosts(platform *bottest.Platform, errs ...error) {
	platform.SetFault(func(op relay.Op, m relay.Message) (err error) {
		if op == relay.OpPost && m.Speaker == "ann" && len(errs) > 0 {
			err, errs = errs[0], errs[1:]
		}
		return err
	})
}

// listReplyAuthors returns the author of each participant's message in thread, in order.
func listReplyAuthors(thread *harness.Conversation) (authors []string) {
	for _, m := range thread.ListMessages() {
		if m.Author != "" {
			authors = append(authors, m.Author)
		}
	}
	return authors
}

func TestFailedPostIsDeliveredOnceAndInOrder(t *testing.T) {
	rejected := &relay.Error{Kind: relay.Rejected, Err: errPlatform}
	for name, errs := range map[string][]error{
		"stored, response lost": {bottest.ErrResponseLost},
		"unknown outcome":       {errPlatform, errPlatform},
		"transient":             {&relay.Error{Kind: relay.Transient, Err: errPlatform}},
		"formatting rejected":   {rejected},
		"text rejected":         {rejected, rejected},
	} {
		t.Run(name, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T) {
				fixture := bottest.Options{MaxConcurrency: 1}.StartBot(t)
				failPosts(fixture.Platform, errs...)
				thread := fixture.RunFirstRound()
				require.Equal(t, []string{"ann", "bob", "cy"}, listReplyAuthors(thread))
				reply := thread.ListMessagesBy("ann")[0]
				assert.Contains(t, reply.Text+reply.FileContent, "ann speaks in round 1")
			})
		})
	}
}

func TestRetryAfterDelaysThePost(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		const retryAfter = 30 * time.Second
		fixture, startedAt := bottest.Options{}.StartBot(t), time.Now()
		failPosts(fixture.Platform, &relay.Error{Kind: relay.Transient, RetryAfter: retryAfter, Err: errPlatform})
		fixture.RunFirstRound()
		assert.Equal(t, retryAfter, time.Since(startedAt))
	})
}

func TestPostsStayWithinTheDeclaredRateLimit(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{}.StartBot(t)
		fixture.Platform.SetPostRateLimits(relay.RateLimit{Key: "channel", Interval: time.Second, Burst: 1})
		var previous time.Time
		fixture.Platform.SetFault(func(op relay.Op, _ relay.Message) error {
			if op == relay.OpPost {
				assert.GreaterOrEqual(t, time.Since(previous), time.Second, "interval between posts")
				previous = time.Now()
			}
			return nil
		})
		assert.Len(t, listReplyAuthors(fixture.RunFirstRound()), 3)
	})
}

func TestCardOverTheMessageLimitIsAttached(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		partCounts := map[string]int{"ann": 4, "bob": 5}
		thread := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), ReplyText: func(_ context.Context, turn harness.Turn) string {
			return strings.Repeat("A part. "+bottest.PartSeparator+" ", partCounts[turn.Name]-1) + "The end."
		}}.StartBot(t).RunFirstRound()
		ann, bob := thread.ListMessagesBy("ann"), thread.ListMessagesBy("bob")
		require.Len(t, ann, 4)
		require.Len(t, bob, 4)
		assert.Contains(t, ann[3].Text, "The end.")
		assert.Contains(t, bob[3].FileContent, "The end.")
	})
}

func TestPendingPostsAreDeliveredAfterARestart(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{}.StartBot(t)
		thread := fixture.RunFirstRound()
		// The post is stored, but the relay cannot confirm that before it stops.
		fixture.Platform.SetFault(func(op relay.Op, _ relay.Message) error {
			return map[relay.Op]error{relay.OpPost: bottest.ErrResponseLost, relay.OpFind: errPlatform}[op]
		})
		thread.SendAndExpect("raj", "join", "raj joined")
		thread.SendCommand("mia", "budget 900000")
		fixture.StopWorkers()

		time.Sleep(time.Second)
		fixture.Platform.SetFault(nil)
		fixture.RestartBot()
		fixture.StartWorkers()
		thread.ExpectMessage("mia set the budget")
		assert.Equal(t, 1, thread.CountMessages("raj joined"), "copies of the unconfirmed post")
	})
}

func TestUnreachableThreadNotifiesItsModeratorOnce(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{}.StartBot(t)
		thread := fixture.RunFirstRound()
		fixture.Platform.SetFault(func(relay.Op, relay.Message) error {
			return &relay.Error{Kind: relay.Unreachable, Remediation: "Unlock the thread.", Err: errPlatform}
		})
		thread.SendCommand("raj", "join")
		time.Sleep(time.Minute)
		notices := slices.DeleteFunc(fixture.ListAllMessages(), func(m chat.Message) bool {
			return m.Recipient != "mia" || !strings.Contains(m.Text, "Unlock the thread.")
		})
		assert.Len(t, notices, 1)
	})
}

func TestUnauthorizedErrorStopsTheBotWithItsRemediation(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{}.StartBot(t)
		failPosts(fixture.Platform, &relay.Error{Kind: relay.Unauthorized, Remediation: "Replace the token.", Err: errPlatform})
		fixture.SendCommand("mia", "Shard orders?")
		assert.ErrorContains(t, fixture.WaitForExit(), "Replace the token.")
	})
}
