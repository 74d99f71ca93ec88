package store

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync/atomic"
	"time"
)

// LeaderJob is work that only one replica may run. ctx is cancelled when the lease is lost. A process that was suspended may see
// the cancellation late, so isLeader reports whether the lease is still valid.
type LeaderJob func(ctx context.Context, isLeader func() bool) error

// RunAsLeader runs job whenever this replica holds the lease called name, until ctx is done or job fails.
func (db *DB) RunAsLeader(ctx context.Context, name string, log *slog.Logger, job LeaderJob) error {
	if db.instanceID == "" {
		return job(ctx, func() bool { return true })
	}
	owner := rand.Text()
	defer func() {
		releaseCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = db.ReleaseLease(releaseCtx, name, owner) // on failure the lease expires
	}()
	acquireLease := func() (expiresAt time.Time, acquired bool, err error) {
		expiresAt = time.Now().Add(db.LeaderLeaseTTL)
		requestCtx, cancel := context.WithDeadline(ctx, expiresAt)
		defer cancel()
		if acquired, err = db.AcquireLease(requestCtx, name, owner, db.LeaderLeaseTTL); err != nil && ctx.Err() == nil {
			log.Error("renewing a lease", "job", name, "error", err)
		}
		return expiresAt, acquired, err
	}

	tick := time.NewTicker(db.LeaderLeaseTTL / 6)
	defer tick.Stop()
	for ; ctx.Err() == nil; waitForTick(ctx, tick) {
		initialExpiry, acquired, _ := acquireLease()
		if !acquired {
			continue
		}
		log.Info("leading", "job", name)
		var expiresAt atomic.Pointer[time.Time]
		expiresAt.Store(&initialExpiry)
		isLeader := func() bool { return time.Now().Before(*expiresAt.Load()) }
		leaderCtx, cancelLeader := context.WithCancel(ctx)
		done := make(chan error, 1)
		go func() { done <- job(leaderCtx, isLeader); cancelLeader() }()
		for waitForTick(leaderCtx, tick) {
			// Another replica may have been leader after the expiry, so job restarts even if the lease was reacquired.
			newExpiry, acquired, err := acquireLease()
			if !isLeader() || !acquired && err == nil {
				log.Warn("no longer leading", "job", name)
				break
			} else if acquired {
				expiresAt.Store(&newExpiry)
			}
		}
		cancelLeader()
		if err := <-done; err != nil {
			return err
		}
	}
	return nil
}

// waitForTick returns false if ctx is done before the next tick.
func waitForTick(ctx context.Context, tick *time.Ticker) bool {
	select {
	case <-tick.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// AcquireLease acquires or renews the lease called name for ttl, and reports whether owner holds it.
func (db *DB) AcquireLease(ctx context.Context, name, owner string, ttl time.Duration) (acquired bool, err error) {
	err = db.runTransaction(ctx, func(s *session) error {
		acquired = s.exec(`INSERT INTO leases (name, owner, expires_at) VALUES (?, ?, ?)
			ON CONFLICT (name) DO UPDATE SET owner = excluded.owner, expires_at = excluded.expires_at
			WHERE leases.owner = excluded.owner OR leases.expires_at < ?`,
			name, owner, toUnixMicros(s.now.Add(ttl)), toUnixMicros(s.now))
		return nil
	})
	return acquired && err == nil, err
}

// ReleaseLease deletes owner's lease, so that another replica need not wait for it to expire.
func (db *DB) ReleaseLease(ctx context.Context, name, owner string) error {
	return db.runTransaction(ctx, func(s *session) error {
		s.exec(`DELETE FROM leases WHERE name = ? AND owner = ?`, name, owner)
		return nil
	})
}
