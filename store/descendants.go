package store

import (
	"context"

	"roundtable/rt"
)

// ListActiveDescendants returns the branches that adopting or archiving id would archive, parents first.
func (db *DB) ListActiveDescendants(ctx context.Context, id rt.BranchID) (descendants []*rt.Branch, err error) {
	s := db.newReadSession(ctx)
	for queue := []rt.BranchID{id}; len(queue) > 0; queue = queue[1:] {
		for _, child := range s.queryBranches(selectBranches+`WHERE parent_id = ? ORDER BY started_at`, queue[0]) {
			if s.err == nil && child.MergeStatus == rt.Active {
				descendants, queue = append(descendants, child), append(queue, child.ID)
			}
		}
	}
	return descendants, s.err
}
