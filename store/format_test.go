package store_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/pgtest"
	"roundtable/migrations"
	"roundtable/rt"
	"roundtable/store"
)

// format1Database has only migration 1 applied, and a connection that simulates a running format 1 process.
type format1Database struct {
	*sqlx.DB
	source string
}

func createSQLitePath(tb testing.TB) string { return filepath.Join(tb.TempDir(), "roundtable.db") }

var databaseCreators = map[string]func(testing.TB) string{"sqlite": createSQLitePath, "postgres": pgtest.CreateDatabase}

// newFormat1Database creates the chats b1 to b<branchCount>, each with two entries.
func newFormat1Database(tb testing.TB, driver string, branchCount int) format1Database {
	source := databaseCreators[driver](tb)
	db := sqlx.MustOpen(driver, source)
	tb.Cleanup(func() { _ = db.Close() })
	dialect := map[string]goose.Dialect{"sqlite": goose.DialectSQLite3, "postgres": goose.DialectPostgres}[driver]
	_, err := must(goose.NewProvider(dialect, db.DB, must(fs.Sub(migrations.Files, driver)))).UpTo(tb.Context(), 1)
	require.NoError(tb, err)
	db.MustExec(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < $1)
		INSERT INTO branches (id, root_id, platform, workspace, channel, thread, starter, subject, closed, started_at, wake_at, head)
		SELECT 'b' || n, 'b' || n, 'test', '', 'C1', 't' || n, 'mia', '', FALSE, n, 0, '{"id":"b' || n || '","chat":true,"state":"waiting",'
			|| '"place":{"platform":"test","channel":"C1"},"seats":[{"name":"ann"}],"count":{"entries":2}}' FROM numbers`, branchCount)
	db.MustExec(`INSERT INTO entries SELECT id, 1, '{"seq":1,"kind":"opened","by":"mia"}' FROM branches
		UNION ALL SELECT id, 2, '{"seq":2,"kind":"commented","by":"raj"}' FROM branches`)
	return format1Database{db, source}
}

func forEachFormat1Database(t *testing.T, branchCount int, test func(*testing.T, format1Database)) {
	t.Parallel()
	for driver := range databaseCreators {
		t.Run(driver, func(t *testing.T) { test(t, newFormat1Database(t, driver, branchCount)) })
	}
}

func queryValue[T any](t *testing.T, db *sqlx.DB, query string) (value T) {
	t.Helper()
	require.NoError(t, db.Get(&value, query))
	return value
}

func assertChatIsReadable(t *testing.T, db *store.DB, id rt.BranchID) {
	t.Helper()
	b, err := db.GetBranch(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, rt.KindChat, b.Kind)
	assert.Equal(t, "ann", b.Participants[0].Name)
	entry := must(db.ReadLog(t.Context(), b))[1]
	assert.Equal(t, rt.EntryComment, entry.Kind)
	assert.Equal(t, "raj", entry.Author)
}

func TestMigrationConvertsEveryBatchAndKeepsUndecodableRows(t *testing.T) {
	forEachFormat1Database(t, 333, func(t *testing.T, old format1Database) {
		const truncatedJSON = `{"id":"b2","seats":[`
		old.MustExec(`UPDATE branches SET head = $1 WHERE id = 'b2'`, truncatedJSON)
		old.MustExec(`UPDATE entries SET body = $1 WHERE branch_id = 'b2'`, truncatedJSON)
		old.MustExec(`INSERT INTO events VALUES ('start', 1, 'b1'), ('offer', 1, '{"Remark":"hi"}'), ('vote', 1, '')`)

		db := openFixture(t, old.source)
		assertChatIsReadable(t, db.DB, "b333")
		assert.Equal(t, 332, queryValue[int](t, old.DB, `SELECT COUNT(*) FROM branches WHERE state_json LIKE '%"participants"%'`))
		assert.Equal(t, 664, queryValue[int](t, old.DB, `SELECT COUNT(*) FROM entries WHERE entry_json LIKE '%"author"%'`))
		assert.Equal(t, truncatedJSON, queryValue[string](t, old.DB, `SELECT state_json FROM branches WHERE id = 'b2'`))
		assert.Equal(t, truncatedJSON, queryValue[string](t, old.DB, `SELECT entry_json FROM entries WHERE branch_id = 'b2'`))
		assert.Equal(t, rt.BranchID("b1"), must(db.FindBranchByEvent(t.Context(), "start")))
		assert.Empty(t, must(db.GetPendingInput(t.Context(), "start")))
		assert.JSONEq(t, `{"thread_reply":"hi"}`, must(db.GetPendingInput(t.Context(), "offer")))
	})
}

func TestFailedMigrationRollsBack(t *testing.T) {
	forEachFormat1Database(t, 2, func(t *testing.T, old format1Database) {
		// The rows of events are converted last, and these two then violate the index.
		old.MustExec(`INSERT INTO events VALUES ('a', 1, '{"Text":"hi"}'), ('b', 1, '{"text":"hi"}')`)
		old.MustExec(`CREATE UNIQUE INDEX injected_failure ON events (held)`)
		_, err := store.Open(t.Context(), old.source)
		require.ErrorContains(t, err, "of events")
		assert.Equal(t, 2, queryValue[int](t, old.DB, `SELECT COUNT(*) FROM branches WHERE head LIKE '%"seats"%'`))

		old.MustExec(`DROP INDEX injected_failure`)
		assertChatIsReadable(t, openFixture(t, old.source).DB, "b1")
	})
}

func TestFormat1ProcessCannotWriteAfterTheMigration(t *testing.T) {
	forEachFormat1Database(t, 1, func(t *testing.T, old format1Database) {
		statements := map[string]*sqlx.Stmt{}
		for _, query := range []string{
			`UPDATE branches SET head = '{}'`,
			`UPDATE entries SET body = '{}'`,
			`UPDATE turns SET lease_until = 1`,
			`INSERT INTO events (id, seen_at, held) VALUES ('a', 1, '')`,
			`INSERT INTO leases (name, owner, held_until) VALUES ('a', 'b', 1)`,
			`DELETE FROM posts`,
			`DELETE FROM precedents`,
		} {
			statements[query] = must(old.Preparex(query))
		}
		db := openFixture(t, old.source)
		for query, statement := range statements {
			_, err := statement.Exec()
			assert.Error(t, err, query)
		}
		assertChatIsReadable(t, db.DB, "b1")
	})
}

func TestLockedSQLiteFileIsNotMigrated(t *testing.T) {
	t.Parallel()
	old := newFormat1Database(t, "sqlite", 1)
	lockFile := must(os.Create(old.source + "-lock"))
	require.NoError(t, syscall.Flock(int(lockFile.Fd()), syscall.LOCK_EX))
	_, err := store.Open(t.Context(), old.source)
	require.ErrorContains(t, err, "stop it first")
	assert.Contains(t, queryValue[string](t, old.DB, `SELECT head FROM branches`), "seats")

	require.NoError(t, lockFile.Close())
	db := openFixture(t, old.source)
	assert.NoError(t, db.LockDatabaseFile(t.Context(), nil))
}

func TestFormat1IsReadAndBackedUpWithoutMigration(t *testing.T) {
	forEachFormat1Database(t, 1, func(t *testing.T, old format1Database) {
		db := must(store.OpenUnmigrated(t.Context(), old.source))
		defer db.Close()
		assertChatIsReadable(t, db, "b1")
		if !store.IsPostgres(old.source) {
			backupPath := createSQLitePath(t)
			require.NoError(t, db.Backup(t.Context(), backupPath))
			backup := must(store.OpenUnmigrated(t.Context(), backupPath))
			defer backup.Close()
			assert.Equal(t, 1, backup.SchemaVersion)
			assertChatIsReadable(t, backup, "b1")
		}
		assert.Contains(t, queryValue[string](t, old.DB, `SELECT head FROM branches`), "seats")
	})
}

func TestNewerStateVersionIsRejectedAndUnchanged(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		ctx, raw := t.Context(), db.openRawDB()
		db.mustCreate("newer", 1)
		db.mustCreate("current", 1)
		raw.MustExec(`UPDATE branches SET state_version = $1, ended_at = 1, next_timer_at = 1 WHERE id = 'newer'`, store.StateVersion+1)
		const rowQuery = `SELECT state_json || ended_at || ' ' || next_timer_at || ' ' || not_before || ' ' || attempt
			FROM branches b JOIN turns ON branch_id = b.id WHERE b.id = 'newer'`
		expectedRow := queryValue[string](t, raw, rowQuery)

		_, err := db.GetBranch(ctx, "newer")
		assert.ErrorContains(t, err, "upgrade roundtable")
		assert.ErrorIs(t, db.FireTimers(ctx, "newer"), store.ErrNewerState)
		assert.Zero(t, must(db.PurgeText(ctx, time.Now())))
		timerID, _, err := db.FindNextTimer(ctx, []rt.Platform{"test"})
		require.NoError(t, err)
		assert.Empty(t, timerID)
		var started []rt.BranchID
		must(db.AcquireTurns(ctx, newWorker(1, func(turn store.LeasedTurn) { started = append(started, turn.Branch.ID) })))
		assert.Equal(t, []rt.BranchID{"current"}, started)
		assert.Len(t, must(db.ListLatestBranches(ctx, 10)), 1)
		assert.Equal(t, expectedRow, queryValue[string](t, raw, rowQuery))
	})
}

// BenchmarkFormat2Migration reports the peak Go heap while 100,000 branches and 200,000 entries are migrated.
func BenchmarkFormat2Migration(b *testing.B) {
	for driver := range databaseCreators {
		b.Run(driver, func(b *testing.B) {
			var peakHeapBytes atomic.Uint64
			for b.Loop() {
				b.StopTimer()
				old := newFormat1Database(b, driver, 100_000)
				ctx, stopSampling := context.WithCancel(b.Context())
				go func() {
					for stats := new(runtime.MemStats); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
						runtime.ReadMemStats(stats)
						peakHeapBytes.Store(max(peakHeapBytes.Load(), stats.HeapAlloc))
					}
				}()
				b.StartTimer()
				require.NoError(b, must(store.Open(ctx, old.source)).Close())
				stopSampling()
			}
			b.ReportMetric(float64(peakHeapBytes.Load())/1e6, "peak-heap-MB")
		})
	}
}
