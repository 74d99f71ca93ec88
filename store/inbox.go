package store

import (
	"cmp"
	"context"
	"math"
	"slices"

	"roundtable/rt"
)

// syncInboxRows updates the rows of b in inbox_entries. previous lists the currently stored rows.
func (s *session) syncInboxRows(previous []rt.InboxEntry, b *rt.Branch) {
	current := b.ListInboxEntries()
	for _, entry := range previous {
		if !slices.Contains(current, entry) {
			s.exec(`DELETE FROM inbox_entries WHERE branch_id = ? AND person_key = ? AND is_pending = ?`, b.ID, entry.PersonKey, entry.IsPending)
		}
	}
	for _, entry := range current {
		if !slices.Contains(previous, entry) {
			s.exec(`INSERT INTO inbox_entries (branch_id, person_key, is_pending, deadline_at, added_at) VALUES (?, ?, ?, ?, ?)
				ON CONFLICT (branch_id, person_key, is_pending) DO UPDATE SET deadline_at = excluded.deadline_at`,
				b.ID, entry.PersonKey, entry.IsPending, cmp.Or(toUnixMicros(entry.Deadline), math.MaxInt64), toUnixMicros(s.now))
		}
	}
}

// ListInboxBranches returns up to limit branches with an action pending for person or, if isPending is false, with a decision in
// which person participated. They are sorted by deadline, then newest first. The caller must check person's read access.
func (db *DB) ListInboxBranches(ctx context.Context, person rt.Person, isPending bool, limit int) ([]*rt.Branch, error) {
	s := db.newReadSession(ctx)
	branches := s.queryBranches(selectBranches+`JOIN (
			SELECT branch_id, deadline_at, added_at FROM inbox_entries WHERE person_key = ? AND is_pending = ? ORDER BY deadline_at, added_at DESC LIMIT ?
		) AS inbox ON id = branch_id ORDER BY deadline_at, added_at DESC`, person.Key(), isPending, limit)
	return branches, s.err
}
