package turns

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"roundtable/bot/metrics"
	"roundtable/rt"
	"roundtable/store"
)

// Config contains the engines and limits of a Runner.
type Config struct {
	Engines map[string]Engine
	// Models is each engine's model, in the form of rt.Participant.Model.
	Models map[string]string
	// MaxConcurrency maps each engine to its concurrency limit.
	MaxConcurrency map[string]int
	// Fallbacks maps an engine to its fallback. It has no cycle.
	Fallbacks map[string]string
	// NoAccessReasons maps an engine that must not read a project to the reason.
	NoAccessReasons map[string]string
	// Embedder is optional. EmbeddingModel is the key under which its vectors are stored.
	Embedder        Embedder
	EmbeddingModel  string
	MaxHistoryChars int
	DailyTokenLimit int
	// DailyUSDLimit is 0 if there is no limit.
	DailyUSDLimit float64
	// Timeout is measured from the start of an attempt and excludes queue time.
	Timeout time.Duration
	// HeartbeatInterval is the interval between lease renewals, which also save previews. Zero means DB.TurnLeaseTTL / 3.
	HeartbeatInterval time.Duration
	// OnProgress is optional and must not block.
	OnProgress func(ProgressEvent)
}

// Runner acquires and runs the turns of the branches on Platforms.
type Runner struct {
	Config
	DB        *store.DB
	Platforms []rt.Platform
	// GetSource returns a branch's project source, or an error if access is no longer allowed.
	GetSource func(context.Context, *rt.Branch) (Source, error)
	// Redact removes known secrets from a string.
	Redact  func(string) string
	Log     *slog.Logger
	Metrics *metrics.Set

	mu              sync.Mutex
	runningAttempts map[store.Attempt]*attempt
	expiredLeases   map[expiredLease]time.Time
	lastOutageAt    time.Time // last suspected database outage
	stopped         bool
	embeddingGroup  singleflight.Group
	tasks           sync.WaitGroup
}

// errRevoked cancels an attempt that was stopped or superseded.
var errRevoked = errors.New("turn revoked")

// Run executes turns until ctx is done. It then requeues the running turns and returns after their attempts have exited.
func (r *Runner) Run(ctx context.Context) {
	r.HeartbeatInterval = cmp.Or(r.HeartbeatInterval, r.DB.TurnLeaseTTL/3)
	r.runningAttempts, r.expiredLeases = map[store.Attempt]*attempt{}, map[expiredLease]time.Time{}
	defer func() {
		r.mu.Lock()
		r.stopped = true
		r.mu.Unlock()
		r.tasks.Wait()
	}()
	r.tasks.Go(func() { r.sendHeartbeats(ctx) })
	r.DB.Subscribe(ctx, func(s store.Notification) {
		if s.Branch == "" {
			r.recordOutage()
		}
		if s.TurnRevoked {
			go r.cancelRevokedAttempts(ctx, s.Branch)
		}
	})

	turnsReady := r.DB.Watch(ctx, func(s store.Notification) bool { return s.TurnsReady })
	worker := store.Worker{
		Platforms: r.Platforms, MaxConcurrency: r.MaxConcurrency, DailyTokenLimit: r.DailyTokenLimit, DailyUSDLimit: r.DailyUSDLimit,
		ReclaimAfter: r.getReclaimTime, StartAttempt: func(c store.LeasedTurn) { r.startAttempt(ctx, c) },
	}
	r.DB.RegisterWorker(ctx, worker)
	for ctx.Err() == nil {
		nextPollAt, err := r.DB.AcquireTurns(ctx, worker)
		if err != nil && ctx.Err() == nil {
			r.Log.Error("acquiring turns", "error", err)
			r.recordOutage()
			nextPollAt = time.Now().Add(time.Second)
		}
		var due <-chan time.Time
		if !nextPollAt.IsZero() {
			due = time.After(time.Until(nextPollAt))
		}
		select {
		case <-turnsReady:
		case <-due:
		case <-ctx.Done():
		}
	}
}

func (r *Runner) startAttempt(ctx context.Context, c store.LeasedTurn) {
	callCtx, cancel := context.WithCancelCause(ctx)
	a := &attempt{Runner: r, LeasedTurn: c, cancel: cancel}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		cancel(nil) // the lease expires and another worker reclaims the turn
		return
	}
	r.runningAttempts[c.Attempt()] = a
	r.tasks.Go(func() {
		defer cancel(nil)
		startedAt := time.Now()
		out := a.runWithTimeout(callCtx)
		a.saveResult(ctx, out)
		a.recordMetrics(out, context.Cause(callCtx) != nil, time.Since(startedAt))
		r.mu.Lock()
		delete(r.runningAttempts, c.Attempt())
		r.mu.Unlock()
	})
	// The turn may have been revoked since it was acquired.
	r.tasks.Go(func() { r.cancelRevokedAttempts(ctx, c.Branch.ID) })
}

// expiredLease identifies a lease whose expiry this worker has observed.
type expiredLease struct {
	attempt         store.Attempt
	expiresAtMicros int64
}

func (r *Runner) getReclaimTime(a store.Attempt, lease time.Time) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	key, now := expiredLease{a, lease.UnixMicro()}, time.Now()
	maps.DeleteFunc(r.expiredLeases, func(_ expiredLease, seen time.Time) bool { return now.Sub(seen) > time.Minute })
	if _, seen := r.expiredLeases[key]; !seen || r.runningAttempts[a] != nil {
		r.expiredLeases[key] = now
	}
	// A lease must be observed as expired for longer than one heartbeat, so that a delayed worker can renew it.
	reclaimDelay := r.HeartbeatInterval + r.DB.TurnLeaseTTL/5
	// All leases expire during a database outage, so workers need time to reconnect afterwards.
	return slices.MaxFunc([]time.Time{r.expiredLeases[key].Add(reclaimDelay), r.lastOutageAt.Add(r.DB.TurnLeaseTTL)}, time.Time.Compare)
}

func (r *Runner) recordOutage() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastOutageAt = time.Now()
}

// listAttempts returns the running attempts of branch id, or of all branches if id is empty.
func (r *Runner) listAttempts(id rt.BranchID) (list []*attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, a := range r.runningAttempts {
		if id == "" || key.Branch == id {
			list = append(list, a)
		}
	}
	return list
}

// cancelRevokedAttempts cancels the attempts of branch id that were stopped or superseded.
func (r *Runner) cancelRevokedAttempts(ctx context.Context, id rt.BranchID) {
	leasedAttempts := map[rt.BranchID][]store.Attempt{}
	for _, a := range r.listAttempts(id) {
		if a.engineReturned.Load() {
			continue
		}
		if _, loaded := leasedAttempts[a.Branch.ID]; !loaded {
			attempts, err := r.DB.ListRunningAttempts(ctx, a.Branch.ID)
			if err != nil {
				return // a reconnection sends another notification
			}
			leasedAttempts[a.Branch.ID] = attempts
		}
		if !slices.Contains(leasedAttempts[a.Branch.ID], a.Attempt()) {
			a.cancel(errRevoked)
		}
	}
}

func (r *Runner) sendHeartbeats(ctx context.Context) {
	tick := time.NewTicker(r.HeartbeatInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		var heartbeats []store.Heartbeat
		for _, a := range r.listAttempts("") {
			heartbeats = append(heartbeats, a.buildHeartbeat())
		}
		if len(heartbeats) == 0 {
			continue
		}
		if err := r.DB.RenewTurnLeases(ctx, heartbeats); err != nil && ctx.Err() == nil {
			r.Log.Error("renewing turns", "error", err)
		}
	}
}
