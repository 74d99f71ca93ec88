package store

import (
	"slices"
	"strings"
	"time"
)

type queuedTurn struct {
	Attempt
	NotBefore      int64 `db:"not_before"`
	LeaseExpiresAt int64 `db:"lease_expires_at"`
}

// engineLoad summarizes one engine's turns across all platforms.
type engineLoad struct {
	Engine          string `db:"engine"`
	RunningCount    int    `db:"running_count"`
	HasExpiredLease bool   `db:"has_expired_lease"`
	HasWaitingTurn  bool   `db:"has_waiting_turn"`
	// NextLeaseExpiry is this engine's earliest lease expiry, and NextRetryAt the earliest retry time of any engine.
	NextLeaseExpiry int64 `db:"next_lease_expiry"`
	NextRetryAt     int64 `db:"next_retry_at"`
}

// engineLoadQuery uses a loose index scan over engines, so its cost is independent of the queue length.
const engineLoadQuery = `WITH RECURSIVE engines (name) AS (
		SELECT MIN(engine) FROM turns
		UNION ALL SELECT (SELECT MIN(engine) FROM turns WHERE engine > name) FROM engines WHERE name IS NOT NULL)
	SELECT name AS engine,
		(SELECT COUNT(*) FROM turns WHERE engine = name AND lease_expires_at > ?) AS running_count,
		COALESCE((SELECT MIN(lease_expires_at) FROM turns WHERE engine = name AND lease_expires_at > 0) <= ?, FALSE) AS has_expired_lease,
		(SELECT MIN(lease_expires_at) FROM turns WHERE engine = name) = 0 AS has_waiting_turn,
		COALESCE((SELECT MIN(lease_expires_at) FROM turns WHERE engine = name AND lease_expires_at > ?), 0) AS next_lease_expiry,
		COALESCE((SELECT MIN(not_before) FROM turns WHERE not_before > ?), 0) AS next_retry_at
	FROM engines WHERE name IS NOT NULL`

// listQueuedTurns returns the turns of engine on w.Platforms that match the SQL condition, except those of newer branches.
func (s *session) listQueuedTurns(w Worker, engine, condition string, args ...any) []queuedTurn {
	filterArgs := []any{StateVersion, engine}
	for _, platform := range w.Platforms {
		filterArgs = append(filterArgs, platform)
	}
	return queryRows[queuedTurn](s, `SELECT branch_id, id, attempt, not_before, lease_expires_at FROM turns
		WHERE (SELECT state_version FROM branches WHERE branches.id = branch_id) <= ?
		AND engine = ? AND platform IN (NULL`+strings.Repeat(", ?", len(w.Platforms))+`) AND `+condition, slices.Concat(filterArgs, args)...)
}

// selectReadyTurns returns the turns to start, longest queued first, and the time at which more may be ready.
func (s *session) selectReadyTurns(w Worker) (ready []queuedTurn, nextPollAt time.Time) {
	now := toUnixMicros(s.now)
	schedulePoll := func(due time.Time) {
		if !due.IsZero() && (nextPollAt.IsZero() || due.Before(nextPollAt)) {
			nextPollAt = due
		}
	}
	for _, l := range queryRows[engineLoad](s, engineLoadQuery, now, now, now, now) {
		schedulePoll(fromUnixMicros(l.NextLeaseExpiry))
		schedulePoll(fromUnixMicros(l.NextRetryAt))
		var expired []queuedTurn
		if l.HasExpiredLease {
			expired = s.listQueuedTurns(w, l.Engine, `lease_expires_at BETWEEN 1 AND ?`, now)
		}
		for _, q := range expired {
			if reclaimAt := w.ReclaimAfter(q.Attempt, fromUnixMicros(q.LeaseExpiresAt)); reclaimAt.After(s.now) {
				schedulePoll(reclaimAt)
			} else {
				ready = append(ready, q)
			}
		}
		// An attempt with an expired lease keeps its slot, for its worker or for the next attempt. An engine that is no longer
		// configured gets one slot, so that its turns fail with that error.
		if freeSlots := min(max(1, w.MaxConcurrency[l.Engine])-l.RunningCount-len(expired), maxAcquireBatchSize); freeSlots > 0 && l.HasWaitingTurn {
			ready = append(ready, s.listQueuedTurns(w, l.Engine, `lease_expires_at = 0 AND not_before <= ? ORDER BY queued_at, id LIMIT ?`, now, freeSlots)...)
		}
	}
	return ready, nextPollAt
}
