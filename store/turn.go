package store

import (
	"context"
	"slices"
	"time"

	"roundtable/rt"
)

// syncTurnRows updates the turns table to contain one row per unfinished engine turn of b.
func (db *DB) syncTurnRows(s *session, previousTurns []rt.Turn, b *rt.Branch, notification *Notification) {
	for _, previous := range previousTurns {
		switch turn := b.FindTurn(previous.ID); {
		case !previous.Deadline.IsZero() || turn != nil && !turn.Deadline.IsZero():
			continue // guest turn
		case turn == nil:
			s.exec(`DELETE FROM turns WHERE branch_id = ? AND id = ?`, b.ID, previous.ID)
		case previous.Running && !turn.Running:
			s.exec(`UPDATE turns SET lease_expires_at = 0, not_before = ?, engine = ?, activity = '', tail = '' WHERE branch_id = ? AND id = ?`,
				max(toUnixMicros(turn.NotBefore), toUnixMicros(s.now)), b.GetTurnEngine(*turn), b.ID, turn.ID)
		case turn.Attempt > previous.Attempt:
			s.exec(`UPDATE turns SET attempt = ?, lease_expires_at = ? WHERE branch_id = ? AND id = ?`,
				turn.Attempt, toUnixMicros(s.now.Add(db.TurnLeaseTTL)), b.ID, turn.ID)
			notification.TurnRevoked = notification.TurnRevoked || previous.Running
			continue
		default:
			continue
		}
		// The attempt has ended, which frees one engine slot.
		notification.TurnsReady = notification.TurnsReady || previous.Running
		notification.TurnRevoked = notification.TurnRevoked || previous.Running
	}
	for _, turn := range b.Turns {
		// A guest acquires its own turns, and their deadlines are stored in the branch state.
		if !b.ParticipantByName(turn.Participant).IsGuest() && !slices.ContainsFunc(previousTurns, func(previous rt.Turn) bool { return previous.ID == turn.ID }) {
			s.exec(`INSERT INTO turns (branch_id, id, platform, engine, queued_at, not_before) VALUES (?, ?, ?, ?, ?, ?)`,
				b.ID, turn.ID, b.Location.Platform, b.GetTurnEngine(turn), toUnixMicros(s.now), toUnixMicros(s.now))
			notification.TurnsReady = true
		}
	}
}

// TurnLeaseTTL is the default of DB.TurnLeaseTTL.
const TurnLeaseTTL = 5 * time.Second

// Attempt identifies one attempt at a turn.
type Attempt struct {
	Branch rt.BranchID `db:"branch_id"`
	Turn   rt.TurnID   `db:"id"`
	Number int         `db:"attempt"`
}

// Heartbeat reports that an attempt is still running.
type Heartbeat struct {
	Attempt
	Platform rt.Platform
	Preview  rt.Preview
	// CardSeq is the sequence number of the entry whose live card needs an update, or 0 if Preview is unchanged.
	CardSeq int
}

// RenewTurnLeases extends the lease of each attempt in heartbeats and enqueues its changed preview.
func (db *DB) RenewTurnLeases(ctx context.Context, heartbeats []Heartbeat) error {
	return db.runTransaction(ctx, func(s *session) error {
		for _, p := range heartbeats {
			// Skipping locked rows prevents a deadlock with a command that ends several turns.
			renewed := s.exec(`UPDATE turns SET lease_expires_at = ?, activity = ?, tail = ? WHERE (branch_id, id) IN (
				SELECT branch_id, id FROM turns WHERE branch_id = ? AND id = ? AND attempt = ? AND lease_expires_at > 0`+db.skipLockedClause+`)`,
				toUnixMicros(s.now.Add(db.TurnLeaseTTL)), p.Preview.Activity, p.Preview.Tail, p.Branch, p.Turn, p.Number)
			if renewed && p.CardSeq != 0 && p.Platform == rt.Local {
				s.addNotification(Notification{Branch: p.Branch})
			} else if renewed && p.CardSeq != 0 && queryRow[int](s, `SELECT 1 FROM outbox WHERE branch_id = ? AND entry_seq = ? AND op = ?`, p.Branch, p.CardSeq, OpPreview) == 0 {
				s.enqueuePost(p.Branch, p.Platform, rt.Post{Entry: p.CardSeq, Card: rt.LiveCard}, OpPreview)
				s.addNotification(Notification{Branch: p.Branch, Platform: p.Platform, PostsPending: true})
			}
		}
		return nil
	})
}

// ListRunningAttempts returns the leased attempts of branch id.
func (db *DB) ListRunningAttempts(ctx context.Context, id rt.BranchID) ([]Attempt, error) {
	s := db.newReadSession(ctx)
	attempts := queryRows[Attempt](s, `SELECT branch_id, id, attempt FROM turns WHERE branch_id = ? AND lease_expires_at > 0`, id)
	return attempts, s.err
}

// GetPreviews returns the latest preview of each turn of branch id.
func (db *DB) GetPreviews(ctx context.Context, id rt.BranchID) (map[rt.TurnID]rt.Preview, error) {
	s := db.newReadSession(ctx)
	previews := map[rt.TurnID]rt.Preview{}
	for _, turn := range queryRows[struct {
		ID rt.TurnID `db:"id"`
		rt.Preview
	}](s, `SELECT id, activity, tail FROM turns WHERE branch_id = ?`, id) {
		previews[turn.ID] = turn.Preview
	}
	return previews, s.err
}
