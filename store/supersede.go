package store

import (
	"context"

	"roundtable/rt"
)

// SupersedeBranch locks the branches id and oldID, applies mutate, and records in oldID's state and in the search index that
// actor superseded it. It returns ErrDuplicateEvent if key was already processed.
func (db *DB) SupersedeBranch(ctx context.Context, key string, actor rt.Person, id, oldID rt.BranchID, mutate func(b, old *rt.Branch) error) error {
	return db.runTransaction(ctx, func(s *session) error {
		if !s.insertEventKey(key, "", "") {
			return ErrDuplicateEvent
		}
		// Lock the two trees in a fixed order, so that concurrent commands in opposite directions cannot deadlock.
		for _, rootID := range queryRows[rt.BranchID](s, `SELECT root_id FROM branches WHERE id IN (?, ?) ORDER BY root_id`, id, oldID) {
			db.lockRoot(s, rootID)
		}
		old, err := db.lockBranch(s, oldID)
		if err != nil {
			return err
		}
		successor, err := db.updateBranch(s, id, func(b *rt.Branch) error { return mutate(b, old) })
		if err != nil {
			return err
		}
		if _, err := db.updateBranch(s, oldID, func(b *rt.Branch) error { b.MarkSuperseded(actor, successor); return nil }); err != nil {
			return err
		}
		// The record is not reindexed, because that would change its IndexedAt.
		if record := s.findIndexedRecord(oldID); record != nil {
			record.SupersededBy = old.SupersededBy.WithoutTitle()
			s.exec(`UPDATE search_documents SET result_json = ? WHERE branch_id = ?`, s.encodeJSON(record), oldID)
		}
		return nil
	})
}

// findIndexedRecord returns the search result of branch id, or nil if it is absent or cannot be decoded.
func (s *session) findIndexedRecord(id rt.BranchID) (record *rt.SearchResult) {
	if stored := queryRow[string](s, `SELECT result_json FROM search_documents WHERE branch_id = ?`, id); decodeJSON([]byte(stored), &record) != nil {
		return nil
	}
	return record
}

// refreshRelatedDecisions replaces the copies in b.RelatedDecisions with their current versions, because a decision can be
// superseded or overruled after b opened. It removes those that no longer have a decided item.
func (s *session) refreshRelatedDecisions(b *rt.Branch) {
	var refreshed []rt.SearchResult
	for _, related := range b.RelatedDecisions {
		if current := s.findIndexedRecord(related.ID); current == nil {
			refreshed = append(refreshed, related)
		} else if len(current.Decisions) > 0 {
			refreshed = append(refreshed, *current)
		}
	}
	b.RelatedDecisions = refreshed
}
