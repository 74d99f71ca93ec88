package store_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

const corruptJSON = `{"text":"confidential`

func (f *fixture) captureLog() *strings.Builder {
	var output strings.Builder
	f.Logger = slog.New(slog.NewTextHandler(&output, nil))
	return &output
}

func assertLogged(t *testing.T, output *strings.Builder, expected string) {
	t.Helper()
	if !strings.Contains(output.String(), expected) || strings.Contains(output.String(), "confidential") {
		t.Errorf("expected %q and no stored text in the log:\n%s", expected, output)
	}
}

// createClosedBranch stores a roundtable with two rounds, a steering note, a comment and a decision.
func (f *fixture) createClosedBranch(id rt.BranchID) *rt.Branch {
	f.mustCreate(id, 1)
	f.mustUpdate(id, newReplyMutation(f.mustAcquireTurns(1)[0], "First reply", 1))
	f.mustUpdate(id, newCommentMutation("A comment"))
	f.mustUpdate(id, func(b *rt.Branch) error { return b.AddSteeringNote(mia, "A note") })
	f.mustUpdate(id, newReplyMutation(f.mustAcquireTurns(1)[0], "Second reply", 1))
	f.mustUpdate(id, decideItem)
	return f.mustUpdate(id, closeBranch)
}

func TestRetentionSkipsACorruptEntry(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		output := db.captureLog()
		db.createClosedBranch("a")
		db.createClosedBranch("b")
		db.openRawDB().MustExec(`UPDATE entries SET entry_json = $1 WHERE branch_id = 'a' AND seq = 3`, corruptJSON)
		assert.Equal(t, 2, must(db.PurgeText(t.Context(), time.Now().Add(time.Hour))), "purged branches")
		assertLogged(t, output, "branch=a seq=3")
		assert.Equal(t, rt.PurgedPlaceholder, db.mustReadLog("a").FilterByKind(rt.EntryReply)[0].Text, "the later reply")
		assert.Equal(t, rt.PurgedPlaceholder, db.mustReadLog("b").FilterByKind(rt.EntryReply)[0].Text, "the other branch's reply")
	})
}

func TestCorruptEntryExportsAsPlaceholderOrReturnsError(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		b, raw := db.createClosedBranch("a"), db.openRawDB()
		for _, e := range db.mustReadLog("a") {
			var body string
			requireNoError(t, raw.Get(&body, `SELECT entry_json FROM entries WHERE seq = $1`, e.Seq))
			raw.MustExec(`UPDATE entries SET entry_json = $1 WHERE seq = $2`, corruptJSON, e.Seq)
			uncached := openFixture(t, db.source)
			output := uncached.captureLog()
			log, err := uncached.ReadLog(t.Context(), b)
			assertLogged(t, output, "table=entries")
			switch e.Kind {
			case rt.EntryBranchOpened, rt.EntryRoundStarted, rt.EntrySteeringNote, rt.EntryItemOpened, rt.EntryRecord:
				assert.ErrorIs(t, err, store.ErrCorruptBranch, string(e.Kind)+" is required")
			default:
				requireNoError(t, err)
				assert.Contains(t, render.ExportFile(b, log, true).Content, "cannot be read", string(e.Kind)+" is marked in the JSON")
				assert.Contains(t, render.ExportFile(b, log, false).Content, "Shard it.", "the record has the decision")
			}
			raw.MustExec(`UPDATE entries SET entry_json = $1 WHERE seq = $2`, body, e.Seq)
		}
	})
}

func TestListsAndArchiveSkipACorruptBranch(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		parent, child := db.mustCreate("parent", 1), newBranchConfig("child")
		requireNoError(t, child.SetParent(parent, nil))
		must(db.CreateBranch(t.Context(), "child", child, newParticipants(1)))
		db.openRawDB().MustExec(`UPDATE branches SET state_json = $1 WHERE id = 'child'`, corruptJSON)
		output := db.captureLog()
		assert.Len(t, must(db.ListLatestBranches(t.Context(), 10)), 1, "latest branches")
		assertLogged(t, output, "branch=child")
		assert.Len(t, must(db.ListChannelBranches(t.Context(), testChannel, mia)), 1, "branches in the channel")
		assert.Equal(t, rt.Archived, db.mustUpdate("parent", func(b *rt.Branch) error { return b.Archive(mia) }).MergeStatus, "status")
	})
}

func TestSearchSkipsACorruptRecordAndVector(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		output := db.captureLog()
		db.createClosedBranch("a")
		db.createClosedBranch("b")
		requireNoError(t, db.SaveVectors(t.Context(), "a", "model", store.Vectors{1: {{1}}, 2: {{2}}}))
		db.openRawDB().MustExec(`UPDATE search_documents SET result_json = $1 WHERE branch_id = 'a'`, corruptJSON)
		db.openRawDB().MustExec(`UPDATE vectors SET chunk_count = 0 WHERE seq = 1`)
		found := must(db.SearchRecords(t.Context(), []store.SearchScope{{Name: rt.SearchScope(testChannel, false)}}, "shard", 10))
		assert.Len(t, found, 1, "result count")
		assertLogged(t, output, "table=search_documents")
		assert.Equal(t, store.Vectors{2: {{2}}}, must(db.GetVectors(t.Context(), "a", "model")), "vectors")
		assertLogged(t, output, "table=vectors")
	})
}
