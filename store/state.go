package store

import (
	"encoding/json"
	"fmt"

	"roundtable/migrations"
	"roundtable/rt"
)

// StateVersion is the format in which branch state and entries are written. The first change to their JSON after a release
// increments it, even if it only adds a key, so that a replica of that release cannot drop the key.
const StateVersion = 2

// ErrNewerState is the ErrCorruptBranch of a branch whose state_version exceeds StateVersion. Such a branch is never written.
var ErrNewerState error = newerStateError{}

type newerStateError struct{}

func (newerStateError) Unwrap() error { return ErrCorruptBranch }
func (newerStateError) Error() string {
	return fmt.Sprintf("its stored format is newer than the supported format %d: upgrade roundtable", StateVersion)
}

func (s *session) encodeJSON(v any) string {
	data, err := json.Marshal(v)
	if s.err == nil {
		s.err = err
	}
	return string(data)
}

func decodeJSON(data []byte, target any) error {
	if json.Unmarshal(data, target) != nil {
		// The decoder's error can quote data, which must not be logged.
		return fmt.Errorf("%w: cannot decode stored %T", ErrCorruptBranch, target)
	}
	return nil
}

const selectBranches = `SELECT id, state_version, state_json FROM branches `

// branchRow is a row of selectBranches.
type branchRow struct {
	ID           rt.BranchID `db:"id"`
	StateVersion int         `db:"state_version"`
	StateJSON    []byte      `db:"state_json"`
}

func (r branchRow) decodeState() (*rt.Branch, error) {
	if r.StateVersion > StateVersion {
		return nil, fmt.Errorf("roundtable %s: %w", r.ID, ErrNewerState)
	}
	if r.StateVersion == 1 {
		r.StateJSON = migrations.ConvertToFormat2("Branch", r.StateJSON)
	}
	b := new(rt.Branch)
	if decodeJSON(r.StateJSON, b) != nil || b.ID != r.ID {
		return nil, fmt.Errorf("%w: cannot decode stored state of %s", ErrCorruptBranch, r.ID)
	}
	return b, nil
}

func (s *session) getBranch(id rt.BranchID) (b *rt.Branch, err error) {
	var stored branchRow
	if s.db.SchemaVersion == 1 {
		stored = queryRow[branchRow](s, `SELECT id, 1 AS state_version, head AS state_json FROM branches WHERE id = ?`, id)
	} else if s.db.SchemaVersion > 1 {
		stored = queryRow[branchRow](s, selectBranches+`WHERE id = ?`, id)
	}
	if s.err == nil && stored.ID == "" {
		return nil, fmt.Errorf("roundtable %s: %w", id, ErrNotFound)
	} else if s.err == nil {
		b, s.err = stored.decodeState()
	}
	if s.err == nil && s.db.SchemaVersion > 1 {
		s.refreshRelatedDecisions(b)
	}
	return b, s.err
}
