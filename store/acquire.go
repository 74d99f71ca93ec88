package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"roundtable/rt"
)

// Worker configures a process that acquires and runs turns.
type Worker struct {
	Platforms []rt.Platform
	// MaxConcurrency maps each engine to its concurrency limit across all replicas.
	MaxConcurrency  map[string]int
	DailyTokenLimit int
	DailyUSDLimit   float64
	// ReclaimAfter returns the earliest time at which attempt a, whose lease has expired, may be reclaimed.
	ReclaimAfter func(a Attempt, lease time.Time) time.Time
	// StartAttempt is called for each acquired attempt after the transaction commits. It must not block.
	StartAttempt func(LeasedTurn)
}

// LeasedTurn is a started attempt, with the branch state at the time of acquisition.
type LeasedTurn struct {
	Branch *rt.Branch
	Turn   rt.Turn
	// QueueWait is how long the turn was ready but waiting for engine capacity.
	QueueWait time.Duration
}

// Attempt returns the identifier of the leased attempt.
func (c LeasedTurn) Attempt() Attempt { return Attempt{c.Branch.ID, c.Turn.ID, c.Turn.Attempt} }

// maxAcquireBatchSize limits how long one AcquireTurns transaction blocks commands.
const maxAcquireBatchSize = 16

// RegisterWorker registers w until ctx is done. A mutation in this process then acquires the turns that it grants in the same
// transaction, so starting the next turn costs one commit.
func (db *DB) RegisterWorker(ctx context.Context, w Worker) {
	db.worker.Store(&registeredWorker{w, ctx})
}

type registeredWorker struct {
	Worker
	ctx context.Context
}

// AcquireTurns starts queued turns up to each engine's concurrency limit. nextPollAt is when to call it again if no notification
// arrives, or zero if no turn is queued or running.
func (db *DB) AcquireTurns(ctx context.Context, w Worker) (nextPollAt time.Time, err error) {
	var id rt.BranchID
	err = db.runTransaction(ctx, func(s *session) error {
		db.advisoryLock(s, acquireLockName)
		var ready []queuedTurn
		ready, nextPollAt = s.selectReadyTurns(w)
		for len(ready) > 0 {
			id = ready[0].Branch
			if err := db.beginTurns(s, w, id, ready); err != nil {
				return err
			}
			ready, nextPollAt = slices.DeleteFunc(ready, func(q queuedTurn) bool { return q.Branch == id }), s.now
		}
		return nil
	})
	return nextPollAt, db.postponeBranch(ctx, id, err)
}

// postponeBranch delays the turns and timer of branch id if cause is ErrCorruptBranch, so that it does not block other branches.
func (db *DB) postponeBranch(ctx context.Context, id rt.BranchID, cause error) error {
	if !errors.Is(cause, ErrCorruptBranch) {
		return cause
	}
	return errors.Join(fmt.Errorf("branch %s: %w", id, cause), db.runTransaction(ctx, func(s *session) error {
		postponedUntil := toUnixMicros(s.now.Add(10 * time.Minute))
		db.lockRoot(s, id)
		if queryRow[int](s, `SELECT state_version FROM branches WHERE id = ?`, id) > StateVersion {
			return nil // a replica with a newer StateVersion processes this branch
		}
		s.exec(`UPDATE turns SET not_before = ?, lease_expires_at = 0 WHERE branch_id = ?`, postponedUntil, id)
		s.exec(`UPDATE branches SET next_timer_at = ? WHERE id = ? AND next_timer_at > 0`, postponedUntil, id)
		s.addNotification(Notification{Branch: id, TurnsReady: true, TurnRevoked: true, TimerChanged: true})
		return nil
	}))
}

// FireTimers fires the due timers of branch id by applying a no-op mutation.
func (db *DB) FireTimers(ctx context.Context, id rt.BranchID) error {
	_, err := db.UpdateBranch(ctx, "", id, func(*rt.Branch) error { return nil })
	return db.postponeBranch(ctx, id, err)
}

const acquireLockName = "acquire_turns"

// acquireBranchTurns starts the turns of branch id that are first in the queue, if a mutation made any turn ready. The caller
// holds the branch lock, so waiting for the acquire lock could deadlock.
func (db *DB) acquireBranchTurns(s *session, id rt.BranchID) error {
	w := db.worker.Load()
	// A worker that is shutting down would waste an attempt.
	if w == nil || w.ctx.Err() != nil || !slices.ContainsFunc(s.notifications, func(s Notification) bool { return s.TurnsReady }) || !db.tryAdvisoryLock(s, acquireLockName) {
		return nil
	}
	ready, _ := s.selectReadyTurns(w.Worker)
	return db.beginTurns(s, w.Worker, id, ready)
}

// beginTurns starts the turns in ready that belong to branch id in one update, so that a round's drafts start simultaneously.
func (db *DB) beginTurns(s *session, w Worker, id rt.BranchID, ready []queuedTurn) error {
	ready = slices.DeleteFunc(slices.Clone(ready), func(q queuedTurn) bool { return q.Branch != id })
	if len(ready) == 0 {
		return nil
	}
	dailyBudget := s.getDailyBudget(w.DailyTokenLimit, w.DailyUSDLimit)
	var leased []rt.Turn
	queueWaits := map[rt.TurnID]time.Duration{}
	b, err := db.updateBranch(s, id, func(b *rt.Branch) error {
		for _, q := range ready {
			if turn := b.FindTurn(q.Turn); turn != nil && turn.Attempt == q.Number {
				if turn, ok := b.BeginTurn(q.Turn, dailyBudget); ok {
					leased, queueWaits[turn.ID] = append(leased, turn), s.now.Sub(fromUnixMicros(q.NotBefore))
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, turn := range leased {
		if b.FindTurn(turn.ID) != nil {
			s.afterCommit = append(s.afterCommit, func() { w.StartAttempt(LeasedTurn{b, turn, queueWaits[turn.ID]}) })
		}
	}
	// Move the branch's remaining turns to the back of the queue, so that branches share an engine round-robin.
	s.exec(`UPDATE turns SET queued_at = ? WHERE branch_id = ? AND lease_expires_at = 0`, toUnixMicros(s.now), id)
	return nil
}
