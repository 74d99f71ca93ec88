package relay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"roundtable/bot/grace"
	"roundtable/bot/metrics"
	"roundtable/internal/clock"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

// Relay delivers the outbox items of one platform.
type Relay struct {
	Name     rt.Platform
	Platform Platform
	// NewRenderContext returns a branch's initial render context for this platform.
	NewRenderContext func(*rt.Branch) render.Context
	DB               *store.DB
	Log              *slog.Logger
	Metrics          *metrics.Set

	limiter rateLimiter
}

// Run delivers outbox items while this replica is the platform's leader. It returns an error only if operator action is
// required.
func (r *Relay) Run(ctx context.Context) error {
	shutdownCtx, cancel := grace.WithPeriod(ctx)
	defer cancel()
	return r.DB.RunAsLeader(ctx, "send:"+string(r.Name), r.Log, func(ctx context.Context, isLeader func() bool) error {
		return (&leaderSession{Relay: r, shutdownCtx: shutdownCtx, startedAt: time.Now(), isLeader: isLeader, workers: map[queueKey]*queueWorker{}}).runWorkers(ctx)
	})
}

// leaderSession is one continuous period of holding the sender lease.
type leaderSession struct {
	*Relay
	ctx       context.Context
	cancel    context.CancelCauseFunc
	startedAt time.Time
	isLeader  func() bool
	// shutdownCtx outlives the lease, so that an in-flight message is recorded or deleted.
	shutdownCtx context.Context

	mu      sync.Mutex
	workers map[queueKey]*queueWorker
	tasks   sync.WaitGroup
}

func (s *leaderSession) runWorkers(ctx context.Context) error {
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.DB.Subscribe(s.ctx, func(n store.Notification) {
		if n.PostsPending && (n.Branch == "" || n.Platform == s.Name) {
			s.wakeWorker(queueKey{branch: n.Branch})
		}
	})
	s.wakeWorker(queueKey{})
	<-s.ctx.Done()
	// After s.mu is acquired, no new worker can start.
	s.mu.Lock()
	fatal, failed := errors.AsType[*Error](context.Cause(s.ctx))
	s.mu.Unlock()
	s.tasks.Wait()
	if failed {
		return fmt.Errorf("%s (%w)", fatal.Remediation, fatal)
	}
	return nil
}

// queueKey identifies a work queue. Each branch has one for posts, which preserves their order, and one for edits, which never
// delays a post. The queue with an empty branch scans the whole outbox.
type queueKey struct {
	branch      rt.BranchID
	isEditQueue bool
}

type queueWorker struct {
	*leaderSession
	queueKey
	// wakePending is set if the worker is woken while it is running.
	wakePending bool
	// unconfirmedSince is at or before the start time of a send whose result is unknown, or zero.
	unconfirmedSince time.Time
	// hasConfirmedSend is set after the worker records a message; no previous leader can have sent the next one.
	hasConfirmedSend bool
	// rejectionCount is the number of times the platform rejected the current message.
	rejectionCount int
	// sendFailures and findFailures count the current message's transient errors, other than rate limits.
	sendFailures, findFailures int
}

func (s *leaderSession) wakeWorker(key queueKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.workers[key]; w != nil {
		w.wakePending = true
	} else if s.ctx.Err() == nil {
		w := &queueWorker{leaderSession: s, queueKey: key}
		s.workers[key] = w
		s.tasks.Go(w.run)
	}
}

// run processes items until the queue is empty. It is the retry loop for failed deliveries.
func (w *queueWorker) run() {
	retryBackoff := backoff.NewExponentialBackOff()
	retryBackoff.MaxInterval = 15 * time.Second
	for w.ctx.Err() == nil {
		hasMore, err := w.processNextItem()
		failure, classified := errors.AsType[*Error](err)
		switch {
		case w.ctx.Err() != nil:
		case classified && failure.Kind == Unauthorized:
			w.cancel(failure)
		case classified && failure.RetryAfter > 0:
			w.Metrics.RateLimited.WithLabelValues(string(w.Name)).Inc()
			w.Log.Warn("rate limited", "platform", w.Name, "branch", w.branch, "wait", failure.RetryAfter)
			_ = clock.Sleep(w.ctx, failure.RetryAfter)
		case err != nil:
			w.Log.Warn("delivery failed; will retry", "platform", w.Name, "branch", w.branch, "error", err)
			_ = clock.Sleep(w.ctx, retryBackoff.NextBackOff())
		case !hasMore && w.tryStop():
			return
		default:
			retryBackoff.Reset()
		}
	}
}

func (w *queueWorker) processNextItem() (hasMore bool, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	switch {
	case w.branch == "":
		ids, err := w.DB.ListPendingBranches(w.ctx, w.Name)
		for _, id := range ids {
			w.wakeWorker(queueKey{branch: id})
		}
		return false, err
	case w.isEditQueue:
		return w.processNextEdit()
	}
	return w.processNextPost()
}

// tryStop unregisters the worker and returns true, unless a wake-up is pending.
func (w *queueWorker) tryStop() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.wakePending {
		w.wakePending = false
		return false
	}
	delete(w.workers, w.queueKey)
	return true
}
