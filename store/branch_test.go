package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/store"
)

func TestDuplicateEventIsAppliedOnce(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx, replicas := t.Context(), []*fixture{db, db.openReplica()}
		assert.Equal(t, 1, runConcurrently(t, 6, isDuplicateEvent, func(i int) error {
			_, err := replicas[i%2].CreateBranch(ctx, "event-1", newBranchConfig(rt.BranchID(fmt.Sprint(i))), newParticipants(1))
			return err
		}), "starts")
		db.mustCreate("a", 1)
		assert.Equal(t, 1, runConcurrently(t, 6, isDuplicateEvent, func(i int) error {
			_, err := replicas[i%2].UpdateBranch(ctx, "event-2", "a", newCommentMutation("Once"))
			return err
		}), "comments")
		assert.Len(t, db.mustReadLog("a").FilterByKind(rt.EntryComment), 1, "comments logged")
		assert.Equal(t, store.ErrDuplicateEvent, db.RecordEvent(ctx, "event-2", ""), "recording a duplicate")
	})
}

func TestEventKeyIsRetainedPastLatestRedelivery(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		requireNoError(t, db.RecordEvent(t.Context(), "event", "pending input"))
		for _, expected := range []string{"pending input", ""} {
			db.openRawDB().MustExec(fmt.Sprintf(`UPDATE events SET seen_at = seen_at - %d`, (25 * time.Hour).Microseconds()))
			requireNoError(t, db.DeleteExpiredEvents(t.Context()))
			assert.Equal(t, expected, must(db.GetPendingInput(t.Context(), "event")), "pending input")
		}
	})
}

func TestConcurrentUpdatesAreAllSaved(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 1)
		replicas := []*fixture{db, db.openReplica()}
		runConcurrently(t, 30, isNeverExpected, func(i int) error {
			b, err := replicas[i%2].UpdateBranch(t.Context(), "", "a", newCommentMutation(fmt.Sprint("Comment ", i)))
			if err == nil {
				_, err = replicas[i%2].ReadLog(t.Context(), b)
			}
			return err
		})
		for _, replica := range replicas {
			assert.Len(t, replica.mustReadLog("a").FilterByKind(rt.EntryComment), 30, "comments")
			for i, e := range replica.mustReadLog("a") {
				assert.Equal(t, i+1, e.Seq, "number")
			}
		}
	})
}

func TestTwoModeratorsClickingNextStartOneRound(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 1)
		db.mustUpdate("a", newReplyMutation(db.mustAcquireTurns(1)[0], "Shard.", 0))
		assert.Equal(t, 1, runConcurrently(t, 6, isUserError, func(i int) error {
			_, err := db.UpdateBranch(t.Context(), fmt.Sprint("click-", i), "a", (*rt.Branch).StartNextRound)
			return err
		}), "rounds started")
	})
}

func TestUserErrorRollsBackTransaction(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx := t.Context()
		db.mustCreate("a", 1)
		dumpState := func() string { return fmt.Sprint(must(db.GetBranch(ctx, "a")), must(db.ListOutboxItems(ctx, "a"))) }
		before, notified := dumpState(), db.Watch(ctx, func(store.Notification) bool { return true })
		_, err := db.UpdateBranch(ctx, "event", "a", func(b *rt.Branch) error { return errors.Join(b.Close(mia), rt.UserError("No.")) })
		assert.True(t, isUserError(err), "user error")
		assert.Equal(t, before, dumpState(), "state")
		assert.Empty(t, notified, "notifications")

		invalidConfig := newBranchConfig("b")
		invalidConfig.Topic = " "
		_, err = db.CreateBranch(ctx, "event", invalidConfig, newParticipants(1))
		if _, missing := db.GetBranch(ctx, "b"); !isUserError(err) || !errors.Is(missing, store.ErrNotFound) {
			t.Errorf("a user error start gave %v, and reading it %v", err, missing)
		}
		requireNoError(t, db.RecordEvent(ctx, "event", ""))
	})
}

func TestPersonHasAtMostTwentyOpenRoundtables(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("first", 1)
		assert.Equal(t, rt.MaxOpenBranchesPerPerson-1, runConcurrently(t, rt.MaxOpenBranchesPerPerson+5, isUserError, func(i int) error {
			_, err := db.CreateBranch(t.Context(), fmt.Sprint(i), newBranchConfig(rt.BranchID(fmt.Sprint(i))), newParticipants(1))
			return err
		}), "started")
		otherUserConfig := newBranchConfig("others")
		otherUserConfig.Creator.ID = "U2"
		must(db.CreateBranch(t.Context(), "others", otherUserConfig, newParticipants(1)))
		db.mustUpdate("first", closeBranch)
		db.mustCreate("again", 1)
	})
}

func TestResumeEnforcesOpenBranchLimit(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("closed", 1)
		db.mustUpdate("closed", closeBranch)
		for i := range rt.MaxOpenBranchesPerPerson {
			db.mustCreate(rt.BranchID(fmt.Sprint(i)), 1)
		}
		_, err := db.UpdateBranch(t.Context(), "", "closed", func(b *rt.Branch) error { return b.Resume(mia) })
		assert.True(t, isUserError(err), "user error")
	})
}

func TestArbitraryTextPersistsAcrossRestart(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		const text = "'); -- ? $1 \\ \x00 샤딩 🙂"
		db.mustCreate("a", 1)
		db.mustUpdate("a", newCommentMutation(text))
		requireNoError(t, db.Close())
		assert.Equal(t, text, openFixture(t, db.source).mustReadLog("a").FilterByKind(rt.EntryComment)[0].Text, "text")
	})
}

func TestReadLogStopsAtEntryCountAndIsCached(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx := t.Context()
		staleBranch := db.mustCreate("a", 1)
		updatedBranch := db.openReplica().mustUpdate("a", newCommentMutation("Later"))
		assert.Len(t, must(db.ReadLog(ctx, staleBranch)), staleBranch.Counters.EntryCount, "the early log")
		assert.Len(t, must(db.ReadLog(ctx, updatedBranch)), updatedBranch.Counters.EntryCount, "the late log")

		_ = must(db.ReadLog(ctx, staleBranch)).Append(rt.Entry{Text: "A reader's own"})
		db.openRawDB().MustExec(`DELETE FROM entries`)
		assert.Equal(t, "Later", must(db.ReadLog(ctx, updatedBranch))[updatedBranch.Counters.EntryCount-1].Text, "cached")
	})
}

func TestLogCacheEvictsUnusedLogs(t *testing.T) {
	t.Parallel()
	db := openFixture(t, newSQLitePath(t))
	db.mustCreate("idle", 1)
	db.mustUpdate("idle", newCommentMutation("Before"))
	db.mustReadLog("idle")
	db.openRawDB().MustExec(`UPDATE entries SET entry_json = replace(entry_json, 'Before', 'Reread')`)
	for i := range 5 {
		id := rt.BranchID(fmt.Sprint(i))
		db.mustCreate(id, 1)
		db.mustUpdate(id, func(b *rt.Branch) (err error) {
			for range 60 {
				err = errors.Join(err, b.AddComment(mia, strings.Repeat("🙂", rt.MaxTextChars), true))
			}
			return err
		})
		assert.Len(t, db.mustReadLog(id).FilterByKind(rt.EntryComment), 60, "comments")
	}
	assert.Equal(t, "Reread", db.mustReadLog("idle").FilterByKind(rt.EntryComment)[0].Text, "after 24 MB of other logs")
}

func TestBranchesAreFoundByThreadAndChannel(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx := t.Context()
		db.mustCreate("a", 1)
		db.mustCreate("b", 1)
		db.mustUpdate("a", closeBranch)
		otherLocationConfig := newBranchConfig("c")
		otherLocationConfig.Location.Workspace = "W2"
		must(db.CreateBranch(ctx, "c", otherLocationConfig, newParticipants(1)))
		updatedBranch := db.mustUpdate("b", func(b *rt.Branch) error { b.SetThread("new"); return nil })

		assert.EqualValues(t, "b", must(db.FindBranchByThread(ctx, updatedBranch.Location)), "in its new thread")
		assert.EqualValues(t, "", must(db.FindBranchByThread(ctx, newBranchConfig("b").Location)), "in its old thread")
		var ids []rt.BranchID
		for _, b := range must(db.ListChannelBranches(ctx, testChannel, mia)) {
			ids = append(ids, b.ID)
		}
		assert.Equal(t, []rt.BranchID{"b", "a"}, ids, "in the channel")
	})
}

func TestNextTimerTracksBranchState(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 1)
		notified := db.Watch(t.Context(), func(s store.Notification) bool { return s.TimerChanged })
		b := db.mustUpdate("a", func(b *rt.Branch) error { return b.ProposeItem(mia, rt.ItemRequest{Text: "Shard"}) })
		waitForNotification(t, "the timer", notified)
		platforms := []rt.Platform{"another", b.Location.Platform}
		id, _, err := db.FindNextTimer(t.Context(), platforms[:1])
		assert.Equal(t, []any{rt.BranchID(""), nil}, []any{id, err}, "another platform's timer")
		id, dueAt, err := db.FindNextTimer(t.Context(), platforms)
		assert.Equal(t, []any{rt.BranchID("a"), b.NextTimerAt().UnixMicro(), nil}, []any{id, dueAt.UnixMicro(), err}, "timer")
		db.mustUpdate("a", closeBranch)
		id, _, err = db.FindNextTimer(t.Context(), platforms)
		assert.Equal(t, []any{rt.BranchID(""), nil}, []any{id, err}, "timer")
	})
}

func TestVectorsAreStoredOnceForEachModel(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx := t.Context()
		db.mustCreate("a", 1)
		vectors := store.Vectors{1: {{1, -2.5, 0}, {1e-9, 4, 5}}, 2: {{6, 7, 8}}}
		requireNoError(t, db.SaveVectors(ctx, "a", "small", vectors))
		requireNoError(t, db.SaveVectors(ctx, "a", "small", store.Vectors{1: {{9, 9, 9}}}))
		assert.Equal(t, vectors, must(db.GetVectors(ctx, "a", "small")), "vectors")
		assert.Empty(t, must(db.GetVectors(ctx, "a", "large")), "another model's")
	})
}
