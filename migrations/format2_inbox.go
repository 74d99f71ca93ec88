package migrations

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
)

// inboxSQL creates the index of inboxes. deadline_at is the largest BIGINT if there is no deadline, so that it sorts last.
const inboxSQL = `CREATE TABLE inbox_entries (
    branch_id   TEXT NOT NULL REFERENCES branches (id),
    person_key  TEXT NOT NULL,
    is_pending  BOOLEAN NOT NULL,
    deadline_at BIGINT NOT NULL DEFAULT 9223372036854775807,
    added_at    BIGINT NOT NULL,
    PRIMARY KEY (branch_id, person_key, is_pending)
);
CREATE INDEX inbox_entries_by_person ON inbox_entries (person_key, is_pending, deadline_at, added_at DESC);`

// inboxState is the part of a converted branch that determines its inbox entries. It is independent of package rt, whose types
// change with later formats.
type inboxState struct {
	Parent, Kind, Phase string
	RunState            string `json:"run_state"`
	MergeStatus         string `json:"merge_status"`
	Moderators          []inboxPerson
	Items               []struct {
		Outcome             string
		Voters              []inboxVoter
		Ballots, Exclusions []struct{ Voter inboxVoter }
	}
}

type inboxVoter struct{ Person inboxPerson }

type inboxPerson struct{ Platform, Workspace, ID string }

type inboxEntry struct {
	person    inboxPerson
	isPending bool
}

// listEntries is rt.Branch.ListInboxEntries for a branch of format 1, which has no deadlines.
func (b inboxState) listEntries() map[inboxEntry]bool {
	entries := map[inboxEntry]bool{}
	var hasDecision, hasOpenItem, hasStalledItem bool
	for _, item := range b.Items {
		isDecided := (item.Outcome == "approved" || item.Outcome == "rejected") && (b.Parent == "" || b.MergeStatus == "adopted")
		isOpen := item.Outcome == "open"
		hasDecision, hasOpenItem = hasDecision || isDecided, hasOpenItem || isOpen
		hasStalledItem = hasStalledItem || slices.Contains([]string{"blocked", "needs_revision", "tied"}, item.Outcome)
		for _, voter := range item.Voters {
			isMissing := !slices.Contains(slices.Concat(item.Ballots, item.Exclusions), struct{ Voter inboxVoter }{voter})
			if voter.Person.ID != "" && (isDecided || isOpen && isMissing) {
				entries[inboxEntry{voter.Person, isOpen}] = true
			}
		}
	}
	for _, moderator := range b.Moderators {
		if b.RunState == "waiting" && b.Kind != "chat" && b.Phase != "in_review" && (!hasOpenItem || hasStalledItem) {
			entries[inboxEntry{moderator, true}] = true
		}
		if hasDecision {
			entries[inboxEntry{moderator, false}] = true
		}
	}
	return entries
}

// createInbox creates inbox_entries and fills it from the converted branches. It skips a branch that cannot be decoded.
func createInbox(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, inboxSQL); err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, `INSERT INTO inbox_entries (branch_id, person_key, is_pending, added_at) VALUES ($1, $2, $3, $4)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for lastID := ""; ; {
		batch, err := queryBatch(ctx, tx, `SELECT id, state_json, started_at, ended_at FROM branches WHERE id > $1 ORDER BY id LIMIT 200`, []any{lastID})
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, row := range batch {
			lastID = fmt.Sprintf("%s", row[0])
			var state inboxState
			if json.Unmarshal(fmt.Appendf(nil, "%s", row[1]), &state) != nil {
				continue
			}
			startedAt, _ := row[2].(int64)
			endedAt, _ := row[3].(int64)
			for entry := range state.listEntries() {
				personKey := entry.person.Platform + ":" + entry.person.Workspace + ":" + entry.person.ID
				if _, err := insert.ExecContext(ctx, lastID, personKey, entry.isPending, cmp.Or(endedAt, startedAt)); err != nil {
					return fmt.Errorf("adding branch %s to inbox_entries: %w", lastID, err)
				}
			}
		}
	}
}
