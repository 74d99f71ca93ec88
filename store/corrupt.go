package store

import (
	"fmt"
	"slices"

	"roundtable/migrations"
	"roundtable/rt"
)

// logCorruptRow reports a row of table that is skipped. key holds slog attributes that identify the row.
func (s *session) logCorruptRow(table string, key ...any) {
	s.db.Logger.With(key...).Error("skipping a stored row that cannot be read", "table", table)
}

// readEntries returns a branch's entries after afterSeq, in order. It logs and skips any that cannot be decoded.
func (s *session) readEntries(id rt.BranchID, afterSeq int) []rt.Entry {
	column := "entry_json"
	if s.db.SchemaVersion == 1 {
		column = "body"
	}
	stored := queryRows[struct {
		Seq  int    `db:"seq"`
		JSON []byte `db:"entry_json"`
	}](s, `SELECT seq, `+column+` AS entry_json FROM entries WHERE branch_id = ? AND seq > ? ORDER BY seq`, id, afterSeq)
	entries := make([]rt.Entry, 0, len(stored))
	for _, r := range stored {
		if s.db.SchemaVersion == 1 {
			r.JSON = migrations.ConvertToFormat2("Entry", r.JSON)
		}
		if e := (rt.Entry{}); decodeJSON(r.JSON, &e) == nil && e.Seq == r.Seq {
			entries = append(entries, e)
		} else {
			s.logCorruptRow("entries", "branch", id, "seq", r.Seq)
		}
	}
	return entries
}

// fillMissingEntries returns the entries of b after log, with a placeholder for each Seq missing from entries, because a log
// is indexed by Seq. The placeholder is an EntryComment, so that it appears in prompts, the record and the JSON export.
// It returns ErrCorruptBranch if a placeholder cannot replace a missing entry.
func fillMissingEntries(b *rt.Branch, log rt.Log, entries []rt.Entry) ([]rt.Entry, error) {
	completeEntries := make([]rt.Entry, 0, len(entries))
	var previous rt.Entry
	if len(log) > 0 {
		previous = log[len(log)-1]
	}
	for seq := len(log) + 1; seq <= b.Counters.EntryCount; seq++ {
		if len(entries) > 0 && entries[0].Seq == seq {
			previous, entries = entries[0], entries[1:]
			completeEntries = append(completeEntries, previous)
			continue
		}
		// roundBeforeNext is the round that was current before the next readable entry.
		roundBeforeNext := b.Round.Number
		if len(entries) > 0 {
			if roundBeforeNext = entries[0].Round; entries[0].Kind == rt.EntryRoundStarted || entries[0].Kind == rt.EntrySteeringNote {
				roundBeforeNext--
			}
		}
		if startsRound := roundBeforeNext > previous.Round; startsRound || isReferencedEntry(b, seq) {
			return nil, fmt.Errorf("%w: entry %d of branch %s cannot be read", ErrCorruptBranch, seq, b.ID)
		}
		completeEntries = append(completeEntries, rt.Entry{
			Seq: seq, Kind: rt.EntryComment, CreatedAt: previous.CreatedAt, Round: previous.Round, Author: "roundtable",
			Text: fmt.Sprintf("(Entry %d of this transcript cannot be read from the database, and is left out.)", seq),
		})
	}
	return completeEntries, nil
}

// isReferencedEntry reports whether entry seq opened b or one of its items, requested a live turn or is its record.
func isReferencedEntry(b *rt.Branch, seq int) bool {
	return seq == rt.OpeningPost.Entry || seq == b.Counters.LastRecordSeq ||
		slices.ContainsFunc(b.Turns, func(t rt.Turn) bool { return t.RequestSeq == seq }) ||
		slices.ContainsFunc(b.Items, func(i rt.Item) bool { return i.OpenedSeq == seq })
}
