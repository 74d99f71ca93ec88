package store_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/store"
)

func TestAcquireTurnsEnforcesMaxConcurrencyAcrossReplicas(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 3)
		db.mustCreate("b", 3)
		replicas := []*fixture{db, db.openReplica()}
		var leased atomic.Int64
		runConcurrently(t, 6, isNeverExpected, func(i int) error { leased.Add(int64(len(replicas[i%2].mustAcquireTurns(4)))); return nil })
		assert.EqualValues(t, 4, leased.Load(), "begun")
	})
}

func TestBranchesShareEngineRoundRobin(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 3)
		db.mustCreate("b", 3)
		var order []rt.BranchID
		for leased := db.mustAcquireTurns(1); len(leased) == 1; leased = db.mustAcquireTurns(1) {
			order = append(order, leased[0].Branch.ID)
			db.mustUpdate(leased[0].Branch.ID, newReplyMutation(leased[0], "Shard.", 0))
		}
		assert.Equal(t, []rt.BranchID{"a", "b", "a", "b", "a", "b"}, order, "order")
	})
}

func TestRegisteredWorkerAcquiresTurnsInGrantingTransaction(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		var leased []store.LeasedTurn
		db.RegisterWorker(t.Context(), newWorker(1, func(c store.LeasedTurn) { leased = append(leased, c) }))
		db.mustCreate("a", 3)
		db.mustUpdate("a", newReplyMutation(leased[0], "Shard.", 0))
		assert.Len(t, leased, 2, "begun")

		db.mustCreate("b", 1)
		db.mustUpdate("a", newReplyMutation(leased[1], "Shard.", 0))
		db.mustUpdate("a", newReplyMutation(leased[2], "Shard.", 0))
		db.mustCreate("c", 1)
		assert.Len(t, leased, 3, "begun ahead of a branch that has waited longer")
		assert.EqualValues(t, "b", db.mustAcquireTurns(1)[0].Branch.ID, "next")
	})
}

func TestWorkerAcquiresTurnsOnlyForItsPlatforms(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		other := newBranchConfig("a")
		other.Location.Platform = "other"
		must(db.CreateBranch(t.Context(), "a", other, newParticipants(1)))
		assert.Empty(t, db.mustAcquireTurns(1), "begun")
	})
}

func TestExpiredTurnIsReclaimedAndStaleAttemptIsRejected(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 1)
		first := db.mustAcquireTurns(2)[0]
		assert.Empty(t, db.mustAcquireTurns(2), "begun under a lease")
		db.expireLeases()
		second := db.openReplica().mustAcquireTurns(2)[0]
		assert.Equal(t, []store.Attempt{second.Attempt()}, must(db.ListRunningAttempts(t.Context(), "a")), "running")
		db.mustUpdate("a", newReplyMutation(first, "Too late.", 0))
		assert.Equal(t, 1, db.mustUpdate("a", newReplyMutation(second, "In time.", 0)).Counters.ReplyCount, "replies")
		assert.Equal(t, "In time.", db.mustReadLog("a").FilterByKind(rt.EntryReply)[0].Text, "reply")
	})
}

func TestExpiredAttemptIsAcceptedIfNotReclaimed(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 1)
		first := db.mustAcquireTurns(1)[0]
		db.expireLeases()
		delayedWorker := newWorker(1, func(store.LeasedTurn) { t.Error("a worker reclaimed its own attempt") })
		delayedWorker.ReclaimAfter = func(store.Attempt, time.Time) time.Time { return time.Now().Add(time.Hour) }
		must(db.AcquireTurns(t.Context(), delayedWorker))
		assert.Equal(t, 1, db.mustUpdate("a", newReplyMutation(first, "Slow.", 0)).Counters.ReplyCount, "replies")
	})
}

func TestCrashesCountAsAttempts(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 1)
		attempts := 0
		for range rt.MaxAttempts + 1 {
			attempts += len(db.mustAcquireTurns(1))
			db.expireLeases()
		}
		assert.Equal(t, rt.MaxAttempts, attempts, "attempts")
		assert.Len(t, db.mustReadLog("a").FilterByKind(rt.EntryTurnFailed), 1, "failures")
	})
}

func TestTurnAwaitingRetryFreesSlotAndSetsNextPollTime(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 2)
		ann := db.mustAcquireTurns(1)[0]
		b := db.mustUpdate("a", func(b *rt.Branch) error {
			b.FailTurn(ann.Turn, rt.Usage{}, rt.Failure{Retryable: true, RetryAfter: 10 * time.Minute})
			return nil
		})
		bob := db.mustAcquireTurns(1)[0]
		assert.Equal(t, "bob", bob.Turn.Participant, "next")
		db.mustUpdate("a", newReplyMutation(bob, "Shard.", 0))

		idle := newWorker(1, func(store.LeasedTurn) { t.Error("a turn began before its time") })
		assert.Equal(t, b.FindTurn(ann.Turn.ID).NotBefore.UnixMicro(), must(db.AcquireTurns(t.Context(), idle)).UnixMicro(), "next poll time")
		db.mustUpdate("a", closeBranch)
		assert.True(t, must(db.AcquireTurns(t.Context(), idle)).IsZero(), "never next poll time")
	})
}

func TestHeartbeatRenewsLeaseAndEnqueuesOnePreview(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx := t.Context()
		db.mustCreate("a", 1)
		c := db.mustAcquireTurns(1)[0]
		initialItemCount := len(must(db.ListOutboxItems(ctx, "a")))
		db.expireLeases()
		sendHeartbeat := func(attempt store.Attempt, tail string) {
			requireNoError(t, db.RenewTurnLeases(ctx, []store.Heartbeat{{Attempt: attempt, Platform: "test", CardSeq: c.Turn.RequestSeq, Preview: rt.Preview{Tail: tail}}}))
		}
		sendHeartbeat(c.Attempt(), "One")
		sendHeartbeat(c.Attempt(), "One, two")
		sendHeartbeat(store.Attempt{Branch: "a", Turn: c.Turn.ID}, "An earlier attempt")
		assert.Empty(t, db.mustAcquireTurns(1), "reclaimed")
		assert.Equal(t, "One, two", must(db.GetPreviews(ctx, "a"))[c.Turn.ID].Tail, "preview")
		assert.Equal(t, 1, len(must(db.ListOutboxItems(ctx, "a")))-initialItemCount, "previews enqueued")
	})
}

func TestDailyTokensAreCountedAcrossRoundtablesAndStopTurns(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("a", 1)
		db.mustCreate("b", 1)
		for _, c := range db.mustAcquireTurns(2) {
			db.mustUpdate(c.Branch.ID, newReplyMutation(c, "Shard.", 500))
		}
		assert.Equal(t, 1000, must(db.GetDailyBudget(t.Context(), 0, 0)).SpentTokens, "spent")
		db.mustCreate("c", 2)
		assert.Empty(t, db.mustAcquireTurns(2), "begun")
		assert.Len(t, db.mustReadLog("c").FilterByKind(rt.EntryWarning), 1, "notices")

		db.openRawDB().MustExec(`UPDATE daily_token_usage SET day = '2000-01-01'`)
		db.mustUpdate("c", (*rt.Branch).RetryTurns)
		assert.Len(t, db.mustAcquireTurns(2), 2, "begun on the next day")
	})
}

func TestReplicasRunEachTurnOnceWithinMaxConcurrency(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		const branches, turns, slots = 4, 4 * 3 * 2, 3
		ctx := t.Context()
		for i := range branches {
			s := newBranchConfig(rt.BranchID(fmt.Sprint(i)))
			s.AutoRoundsLeft = 2
			must(db.CreateBranch(ctx, fmt.Sprint(i), s, newParticipants(3)))
		}
		var running atomic.Int64
		leased := make(chan store.LeasedTurn, 2*turns)
		w := newWorker(slots, func(c store.LeasedTurn) {
			if running.Add(1) > slots {
				t.Error("more turns run than there are slots")
			}
			leased <- c
		})
		replicas := []*fixture{db, db.openReplica()}
		for _, replica := range replicas {
			replica.RegisterWorker(ctx, w)
		}
		must(db.AcquireTurns(ctx, w))
		runConcurrently(t, turns, isNeverExpected, func(i int) error {
			select {
			case c := <-leased:
				running.Add(-1)
				if _, err := replicas[i%2].UpdateBranch(ctx, "", c.Branch.ID, newReplyMutation(c, "Shard.", 1)); err != nil {
					return err
				}
				_, err := replicas[i%2].AcquireTurns(ctx, w)
				return err
			case <-time.After(20 * time.Second):
				return fmt.Errorf("turn %d never began", i)
			}
		})
		assert.Equal(t, turns, must(db.GetDailyBudget(ctx, 0, 0)).SpentTokens, "spent")
		assert.Empty(t, leased, "turns left over")
	})
}
