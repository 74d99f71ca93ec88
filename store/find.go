package store

import (
	"context"
	"slices"
	"time"

	"roundtable/rt"
)

// queryBranches runs a selectBranches query. It logs and skips any row that cannot be decoded, so that the others are returned.
func (s *session) queryBranches(query string, args ...any) (branches []*rt.Branch) {
	for _, stored := range queryRows[branchRow](s, query, args...) {
		if b, err := stored.decodeState(); err == nil {
			branches = append(branches, b)
		} else {
			s.logCorruptRow("branches", "branch", stored.ID, "error", err)
		}
	}
	return branches
}

// FindBranchByThread returns the ID of the latest branch in the thread at location, or "" if there is none.
func (db *DB) FindBranchByThread(ctx context.Context, location rt.Location) (rt.BranchID, error) {
	s := db.newReadSession(ctx)
	id := queryRow[rt.BranchID](s, `SELECT id FROM branches WHERE platform = ? AND workspace = ? AND channel = ? AND thread = ?
		ORDER BY started_at DESC LIMIT 1`, location.Platform, location.Workspace, location.Channel, location.Thread)
	return id, s.err
}

// ListChannelBranches returns, newest first, the latest open, paused and closed branches in the channel of location, and every
// unclosed one that person created there.
func (db *DB) ListChannelBranches(ctx context.Context, location rt.Location, person rt.Person) ([]*rt.Branch, error) {
	const (
		inChannel   = selectBranches + `WHERE platform = ? AND workspace = ? AND channel = ? AND closed = ?`
		latestQuery = ` ORDER BY started_at DESC LIMIT 20`
	)
	s := db.newReadSession(ctx)
	// Paused branches have a separate row limit, so that decided roundtables cannot exclude an open branch from the result.
	branches := slices.Concat(
		s.queryBranches(inChannel+` AND ended_at = 0`+latestQuery, location.Platform, location.Workspace, location.Channel, false),
		s.queryBranches(inChannel+` AND ended_at > 0`+latestQuery, location.Platform, location.Workspace, location.Channel, false),
		s.queryBranches(inChannel+latestQuery, location.Platform, location.Workspace, location.Channel, true),
		s.queryBranches(inChannel+` AND creator = ?`, location.Platform, location.Workspace, location.Channel, false, person.Key()))
	if s.err != nil {
		return nil, s.err
	}
	seen := map[rt.BranchID]bool{}
	branches = slices.DeleteFunc(branches, func(b *rt.Branch) bool {
		isDuplicate := seen[b.ID]
		seen[b.ID] = true
		return isDuplicate
	})
	slices.SortStableFunc(branches, func(a, b *rt.Branch) int { return b.StartedAt.Compare(a.StartedAt) })
	return branches, nil
}

// FindNextTimer returns the branch on platforms whose timer is due first. id is "" if no timer is set. SQLite has no
// cross-process notifications, so each process fires only its own platforms' timers.
func (db *DB) FindNextTimer(ctx context.Context, platforms []rt.Platform) (id rt.BranchID, dueAt time.Time, err error) {
	s := db.newReadSession(ctx)
	for _, platform := range platforms {
		next := queryRow[struct {
			ID    rt.BranchID `db:"id"`
			DueAt int64       `db:"next_timer_at"`
		}](s, `SELECT id, next_timer_at FROM branches WHERE next_timer_at > 0 AND platform = ? AND state_version <= ?
			ORDER BY next_timer_at LIMIT 1`, platform, StateVersion)
		if next.ID != "" && (id == "" || fromUnixMicros(next.DueAt).Before(dueAt)) {
			id, dueAt = next.ID, fromUnixMicros(next.DueAt)
		}
	}
	return id, dueAt, s.err
}

// ListLatestBranches returns up to limit branches of all platforms, newest first.
func (db *DB) ListLatestBranches(ctx context.Context, limit int) ([]*rt.Branch, error) {
	s := db.newReadSession(ctx)
	branches := s.queryBranches(selectBranches+`ORDER BY started_at DESC LIMIT ?`, limit)
	return branches, s.err
}

// FindLastReviewResult returns the result of the latest review with reviewKey in the channel of location that has a reply, or nil.
func (db *DB) FindLastReviewResult(ctx context.Context, location rt.Location, reviewKey string) (*rt.ReviewResult, error) {
	s := db.newReadSession(ctx)
	for _, b := range s.queryBranches(selectBranches+`WHERE review_key = ? AND review_key <> '' AND channel = ?
		ORDER BY started_at DESC LIMIT 10`, reviewKey, location.Channel) {
		if b.ReviewResult != nil && b.Counters.ReplyCount > 0 && (!b.Private || b.Location == location) {
			return b.ReviewResult, s.err
		}
	}
	return nil, s.err
}
