package store

import (
	"context"
	"errors"
	"time"

	"roundtable/rt"
)

// ErrDuplicateEvent indicates that an event key was already processed.
var ErrDuplicateEvent = errors.New("duplicate event")

// eventTTL exceeds Slack's maximum redelivery delay of 24 hours.
const eventTTL = 48 * time.Hour

// insertEventKey reports whether key is new, and if so stores it with the branch that it created or its pendingInput.
func (s *session) insertEventKey(key string, createdID rt.BranchID, pendingInput string) bool {
	return s.exec(`INSERT INTO events (id, seen_at, branch_id, pending_input) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		key, toUnixMicros(s.now), createdID, pendingInput)
}

// RecordEvent records the key of an event that changed no branch, with an optional pendingInput.
func (db *DB) RecordEvent(ctx context.Context, key, pendingInput string) error {
	return db.runTransaction(ctx, func(s *session) error {
		if !s.insertEventKey(key, "", pendingInput) {
			return ErrDuplicateEvent
		}
		return nil
	})
}

// GetPendingInput returns the input that RecordEvent stored for key, or "" if the event has expired.
func (db *DB) GetPendingInput(ctx context.Context, key string) (string, error) {
	s := db.newReadSession(ctx)
	pendingInput := queryRow[string](s, `SELECT pending_input FROM events WHERE id = ?`, key)
	return pendingInput, s.err
}

// HasEvent reports whether the event key was already processed.
func (db *DB) HasEvent(ctx context.Context, key string) (bool, error) {
	s := db.newReadSession(ctx)
	id := queryRow[string](s, `SELECT id FROM events WHERE id = ?`, key)
	return id != "", s.err
}

// FindBranchByEvent returns the ID of the branch created by the event key, or "" if there is none.
func (db *DB) FindBranchByEvent(ctx context.Context, key string) (rt.BranchID, error) {
	s := db.newReadSession(ctx)
	id := queryRow[rt.BranchID](s, `SELECT branch_id FROM events WHERE id = ?`, key)
	return id, s.err
}

// DeleteExpiredEvents deletes the event keys older than eventTTL.
func (db *DB) DeleteExpiredEvents(ctx context.Context) error {
	return db.runTransaction(ctx, func(s *session) error {
		s.exec(`DELETE FROM events WHERE seen_at < ?`, toUnixMicros(s.now.Add(-eventTTL)))
		return nil
	})
}
