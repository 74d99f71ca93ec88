package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/pgtest"
	"roundtable/rt"
	"roundtable/store"
)

func TestLeaseIsExclusiveUntilExpiredOrReleased(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx := t.Context()
		acquireLease := func(owner string, ttl time.Duration) bool { return must(db.AcquireLease(ctx, "slack", owner, ttl)) }
		assert.True(t, acquireLease("one", time.Hour), "the first")
		requireNoError(t, db.ReleaseLease(ctx, "slack", "two"))
		assert.False(t, acquireLease("two", time.Hour), "another owner")
		assert.True(t, must(db.AcquireLease(ctx, "discord", "two", time.Hour)), "another job")
		assert.True(t, acquireLease("one", -time.Second), "a renewal")
		assert.True(t, acquireLease("two", time.Hour), "another owner, after expiry")
		requireNoError(t, db.ReleaseLease(ctx, "slack", "two"))
		assert.Equal(t, 1, runConcurrently(t, 6, isUserError, func(i int) error {
			if !acquireLease(fmt.Sprint(i), time.Hour) {
				return rt.UserError("held")
			}
			return nil
		}), "winners")
	})
}

func TestOutboxIsOrderedAndSentMessagesCompleteItems(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx := t.Context()
		db.mustCreate("b", 1)
		db.mustCreate("a", 1)
		db.mustUpdate("b", newCommentMutation("Last"))
		assert.Equal(t, []rt.BranchID{"b", "a"}, must(db.ListPendingBranches(ctx, "test")), "pending branches")
		assert.Empty(t, must(db.ListPendingBranches(ctx, "other")), "pending branches elsewhere")
		items := must(db.ListOutboxItems(ctx, "b"))
		firstItem, last := items[0], items[len(items)-1]
		assert.Equal(t, rt.OpeningPost, firstItem.Post(), "first")
		assert.Equal(t, "Last", db.mustReadLog("b")[last.EntrySeq-1].Text, "last")

		requireNoError(t, db.RecordSentMessage(ctx, firstItem, store.SentMessage{MessageID: "m1", Digest: "old"}, firstItem))
		requireNoError(t, db.RecordSentMessage(ctx, last, store.SentMessage{MessageID: "m2"}))
		assert.Equal(t, items[1:], must(db.ListOutboxItems(ctx, "b")), "outbox with a partly sent card")
		requireNoError(t, db.RecordSentMessage(ctx, last, store.SentMessage{PartIndex: 1, MessageID: "m3"}, last))
		assert.Equal(t, []store.SentMessage{{MessageID: "m2"}, {PartIndex: 1, MessageID: "m3"}}, must(db.ListSentMessages(ctx, "b", last.Post())), "sent messages")

		requireNoError(t, db.DropOutboxItems(ctx, items[1:len(items)-1]...))
		assert.Equal(t, []rt.BranchID{"a"}, must(db.ListPendingBranches(ctx, "test")), "pending branches")
	})
}

func TestEditUpdatesDigestButNotLastMessage(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx := t.Context()
		db.mustCreate("a", 1)
		for i, o := range must(db.ListOutboxItems(ctx, "a")) {
			requireNoError(t, db.RecordSentMessage(ctx, o, store.SentMessage{MessageID: rt.MessageID(fmt.Sprint("m", i)), Digest: "old"}, o))
		}
		last := must(db.FindLastMessage(ctx, "a"))
		db.mustUpdate("a", func(b *rt.Branch) error { return b.AddParticipant(mia, newParticipants(2)[1]) })
		edit := must(db.ListOutboxItems(ctx, "a"))[1]
		assert.Equal(t, []any{store.OpEdit, rt.OpeningPost}, []any{edit.Op, edit.Post()}, "outbox item")
		requireNoError(t, db.RecordSentMessage(ctx, edit, store.SentMessage{MessageID: "m0", Digest: "new"}, edit))
		assert.Equal(t, []store.SentMessage{{MessageID: "m0", Digest: "new"}}, must(db.ListSentMessages(ctx, "a", rt.OpeningPost)), "sent messages")
		assert.Equal(t, last, must(db.FindLastMessage(ctx, "a")), "last message")
	})
}

func TestCommitNotifiesEveryReplica(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		other := db.openReplica()
		granted := other.Watch(t.Context(), func(s store.Notification) bool {
			return s.Branch == "a" && s.TurnsReady && s.PostsPending && s.Platform == "test"
		})
		revoked := other.Watch(t.Context(), func(s store.Notification) bool { return s.Branch == "a" && s.TurnRevoked })
		db.mustCreate("a", 1)
		waitForNotification(t, "the granted turn", granted)
		other.mustAcquireTurns(1)
		db.mustUpdate("a", func(b *rt.Branch) error { return b.StopTurns(mia) })
		waitForNotification(t, "the stop", revoked)
		assert.Empty(t, must(other.ListRunningAttempts(t.Context(), "a")), "running")
	})
}

func TestListenerReconnectNotifiesAllSubscribers(t *testing.T) {
	t.Parallel()
	db := openFixture(t, pgtest.CreateDatabase(t))
	notified := db.Watch(t.Context(), func(s store.Notification) bool {
		return s.Branch == "" && s.TurnsReady && s.PostsPending && s.TurnRevoked && s.TimerChanged
	})
	db.openRawDB().MustExec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`)
	waitForNotification(t, "the reconnection", notified)
}
