package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"roundtable/rt"
)

// GetBranch returns the state of branch id, or ErrNotFound.
func (db *DB) GetBranch(ctx context.Context, id rt.BranchID) (*rt.Branch, error) {
	return db.newReadSession(ctx).getBranch(id)
}

// CreateBranch starts a branch. It returns ErrDuplicateEvent if the event key was already processed.
func (db *DB) CreateBranch(ctx context.Context, key string, config rt.BranchConfig, participants []rt.Participant) (*rt.Branch, error) {
	var b *rt.Branch
	err := db.runTransaction(ctx, func(s *session) (err error) {
		if !s.insertEventKey(key, config.ID, "") {
			return ErrDuplicateEvent
		}
		db.advisoryLock(s, config.Creator.Key())
		if err := s.checkOpenBranchLimit(config.Creator); err != nil {
			return err
		}
		if b, err = db.createBranch(s, config, participants); err != nil {
			return err
		}
		return db.acquireBranchTurns(s, b.ID)
	})
	return b, err
}

// checkOpenBranchLimit returns a user error if creator already has the maximum number of open branches. rt.Operator is exempt.
func (s *session) checkOpenBranchLimit(creator rt.Person) error {
	if creator.Is(rt.Operator) {
		return nil
	}
	// A paused branch does not count. Retention resets its ended_at to 0, so only the state identifies it.
	candidates := s.queryBranches(selectBranches+`WHERE creator = ? AND closed = ? AND ended_at = 0`, creator.Key(), false)
	if open := len(slices.DeleteFunc(candidates, func(b *rt.Branch) bool { return !b.RunState.AcceptsTurns() })); open >= rt.MaxOpenBranchesPerPerson {
		return rt.Message{Kind: rt.ErrOpenBranchLimit, Name: creator.Name, Count: open}
	}
	return nil
}

func (db *DB) createBranch(s *session, config rt.BranchConfig, participants []rt.Participant) (*rt.Branch, error) {
	if config.Parent != "" {
		db.lockRoot(s, config.Parent)
	}
	b, change, err := rt.StartBranch(config, participants, s.now)
	if err != nil {
		return nil, err
	}
	s.exec(`INSERT INTO branches (id, parent_id, root_id, platform, workspace, channel, thread, creator, review_key, closed, started_at, next_timer_at,
		state_version, state_json) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		b.ID, sql.NullString{String: string(b.Parent), Valid: b.Parent != ""}, b.Root,
		b.Location.Platform, b.Location.Workspace, b.Location.Channel, b.Location.Thread, b.Creator.Key(), b.ReviewKey(),
		b.RunState == rt.Closed, toUnixMicros(b.StartedAt), toUnixMicros(b.NextTimerAt()), StateVersion, s.encodeJSON(b))
	s.lockedBranches = append(s.lockedBranches, b)
	db.saveChange(s, branchSnapshot{}, b, change)
	return b, db.applyToRelatives(s, b, change)
}

// applyToRelatives applies change to the parent and children of b, in the same transaction.
func (db *DB) applyToRelatives(s *session, b *rt.Branch, change rt.Change) error {
	for _, mutate := range change.ParentMutations {
		if b.Parent != "" {
			if _, err := db.updateBranch(s, b.Parent, mutate); err != nil {
				return err
			}
		}
	}
	if change.ChildMutation != nil {
		// queryBranches would skip a child with a newer state_version, so the mutation would not be applied to it.
		if id := queryRow[rt.BranchID](s, `SELECT id FROM branches WHERE parent_id = ? AND state_version > ?`, b.ID, StateVersion); id != "" {
			return fmt.Errorf("roundtable %s: %w", id, ErrNewerState)
		}
		for _, child := range s.queryBranches(selectBranches+`WHERE parent_id = ? ORDER BY started_at`, b.ID) {
			if _, err := db.updateBranch(s, child.ID, change.ChildMutation); err != nil {
				return err
			}
		}
	}
	if child := change.NewChild; child != nil {
		_, err := db.createBranch(s, child.BranchConfig, child.Participants)
		return err
	}
	return nil
}

// UpdateBranch locks branch id, applies mutate, and saves the new state and its side effects. It returns ErrDuplicateEvent if
// key is non-empty and was already processed.
func (db *DB) UpdateBranch(ctx context.Context, key string, id rt.BranchID, mutate func(*rt.Branch) error) (*rt.Branch, error) {
	var b *rt.Branch
	err := db.runTransaction(ctx, func(s *session) (err error) {
		if key != "" && !s.insertEventKey(key, "", "") {
			return ErrDuplicateEvent
		}
		if b, err = db.updateBranch(s, id, mutate); err != nil {
			return err
		}
		return db.acquireBranchTurns(s, id)
	})
	return b, err
}

// branchSnapshot contains the pre-mutation values of the branch fields that other tables mirror.
type branchSnapshot struct {
	turns        []rt.Turn
	nextTimerAt  time.Time
	unreachable  bool
	inboxEntries []rt.InboxEntry
}

// lockBranch locks and reads branch id, once per transaction. saveBranches writes it before the commit.
func (db *DB) lockBranch(s *session, id rt.BranchID) (*rt.Branch, error) {
	if i := slices.IndexFunc(s.lockedBranches, func(b *rt.Branch) bool { return b.ID == id }); i >= 0 {
		return s.lockedBranches[i], s.err
	}
	db.lockRoot(s, id)
	b, err := s.getBranch(id)
	if err == nil {
		s.lockedBranches = append(s.lockedBranches, b)
	}
	return b, err
}

func (s *session) saveBranches() {
	for _, b := range s.lockedBranches {
		s.exec(`UPDATE branches SET state_version = ?, state_json = ? WHERE id = ?`, StateVersion, s.encodeJSON(b), b.ID)
	}
}

func (db *DB) updateBranch(s *session, id rt.BranchID, mutate func(*rt.Branch) error) (*rt.Branch, error) {
	b, err := db.lockBranch(s, id)
	if err != nil {
		return nil, err
	}
	previous := branchSnapshot{slices.Clone(b.Turns), b.NextTimerAt(), b.Unreachable, b.ListInboxEntries()}
	thread, state := b.Location.Thread, b.RunState
	s.now = time.Now()
	change, err := b.Apply(s.now, mutate)
	if err != nil {
		return nil, err
	}
	// A chat that is being adopted is open only until its summary is written.
	if !state.AcceptsTurns() && b.RunState.AcceptsTurns() && b.PendingAdopter == "" {
		if err := s.checkOpenBranchLimit(b.Creator); err != nil {
			return nil, err
		}
	}
	// These columns are indexed, so they are written only when they change.
	if b.Location.Thread != thread || (b.RunState == rt.Closed) != (state == rt.Closed) || !b.NextTimerAt().Equal(previous.nextTimerAt) {
		s.exec(`UPDATE branches SET thread = ?, closed = ?, next_timer_at = ? WHERE id = ?`,
			b.Location.Thread, b.RunState == rt.Closed, toUnixMicros(b.NextTimerAt()), id)
	}
	// A question in an ended branch adds entries, so it resets ended_at and restarts the retention period.
	hasQuestion := slices.ContainsFunc(change.Entries, func(e rt.Entry) bool { return e.Kind == rt.EntryQuestion })
	if b.RunState.AcceptsTurns() != state.AcceptsTurns() || hasQuestion && !b.RunState.AcceptsTurns() {
		var endedAt time.Time
		if !b.RunState.AcceptsTurns() {
			endedAt = s.now
		}
		s.exec(`UPDATE branches SET ended_at = ? WHERE id = ?`, toUnixMicros(endedAt), id)
	}
	db.saveChange(s, previous, b, change)
	return b, db.applyToRelatives(s, b, change)
}

// saveChange saves the entries, outbox items, turns and token usage that result from change.
func (db *DB) saveChange(s *session, previous branchSnapshot, b *rt.Branch, change rt.Change) {
	notification := Notification{
		Branch: b.ID, Platform: b.Location.Platform,
		PostsPending: len(change.Posts) > 0 || previous.unreachable, TimerChanged: !b.NextTimerAt().Equal(previous.nextTimerAt),
	}
	for _, e := range change.Entries {
		s.exec(`INSERT INTO entries (branch_id, seq, entry_json) VALUES (?, ?, ?)`, b.ID, e.Seq, s.encodeJSON(e))
	}
	if m := change.SearchDocument; m != nil {
		s.indexRecord(rt.SearchScope(b.Location, b.Private), m.SearchResult, m.Text)
	}
	for _, post := range change.Posts {
		op := OpPost
		if post.Edit {
			op = OpEdit
		}
		s.enqueuePost(b.ID, b.Location.Platform, post, op)
	}
	s.syncInboxRows(previous.inboxEntries, b)
	db.syncTurnRows(s, previous.turns, b, &notification)
	for _, charge := range change.Charges {
		s.recordCharge(b, charge)
	}
	s.addNotification(notification)
}
