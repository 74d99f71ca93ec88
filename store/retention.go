package store

import (
	"context"
	"time"

	"roundtable/rt"
)

// PurgeText removes the transcripts of branches that ended before cutoff and returns the number of those branches. Their
// decision records remain complete and searchable.
func (db *DB) PurgeText(ctx context.Context, cutoff time.Time) (purgedCount int, err error) {
	const oldestEndedQuery = `SELECT id FROM branches WHERE ended_at > 0 AND ended_at < ? AND state_version <= ? ORDER BY ended_at LIMIT 1`
	// One transaction per branch, to avoid blocking commands for long.
	for {
		var id rt.BranchID
		err := db.runTransaction(ctx, func(s *session) error {
			if id = queryRow[rt.BranchID](s, oldestEndedQuery, toUnixMicros(cutoff), StateVersion); id == "" {
				return nil
			}
			db.lockRoot(s, id)
			if !s.exec(`UPDATE branches SET ended_at = 0 WHERE id = ? AND ended_at > 0 AND ended_at < ? AND state_version <= ?`,
				id, toUnixMicros(cutoff), StateVersion) {
				return nil // resumed or upgraded concurrently
			}
			for _, e := range s.readEntries(id, 0) {
				if e.PurgeText() {
					s.exec(`UPDATE entries SET entry_json = ? WHERE branch_id = ? AND seq = ?`, s.encodeJSON(e), id, e.Seq)
				}
			}
			s.exec(`DELETE FROM vectors WHERE branch_id = ?`, id)
			s.addNotification(Notification{Branch: id, TextPurged: true})
			return nil
		})
		if err != nil || id == "" {
			return purgedCount, err
		}
		purgedCount++
	}
}
