package chaos

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/store"
)

const schemaVersionQuery = `SELECT MAX(version_id) FROM goose_db_version`

func TestExportBackupAndDoctorDoNotMigrate(t *testing.T) {
	forEachReleaseFixture(t, func(t *testing.T, f releaseFixture) {
		db := f.openDatabase()
		assert.Zero(t, f.home.RunBinary("export", queryColumn(t, db, `SELECT id FROM branches`)[0]).ExitCode)
		assert.Contains(t, f.home.RunBinary("doctor").Stdout, "from schema version 1")
		if !store.IsPostgres(f.database) {
			assert.Zero(t, f.home.RunBinary("backup", filepath.Join(t.TempDir(), "copy.db")).ExitCode)
		}
		assert.Equal(t, []string{"1"}, queryColumn(t, db, schemaVersionQuery))
	})
}

func TestMigrationSurvivesAKill(t *testing.T) {
	forEachReleaseFixture(t, func(t *testing.T, f releaseFixture) {
		db := f.openDatabase()
		db.MustExec(`INSERT INTO events VALUES ('last', 1, '{"Text":"hi"}')`)
		// The trigger blocks the migration in events, the last table that it converts. isBlocked detects that, or on SQLite
		// that uncommitted pages have been written to disk.
		var isBlocked func() bool
		dropTrigger := `DROP TRIGGER block_migration`
		if store.IsPostgres(f.database) {
			db.MustExec(`CREATE FUNCTION wait_for_lock() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
				CREATE TRIGGER block_migration BEFORE UPDATE ON events FOR EACH ROW WHEN (NEW.id = 'last') EXECUTE FUNCTION wait_for_lock()`)
			dropTrigger += ` ON events`
			isBlocked = func() bool {
				return len(queryColumn(t, db, `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`)) > 0
			}
		} else {
			db.MustExec(`CREATE TABLE padding (bytes BLOB);
				CREATE TRIGGER block_migration BEFORE UPDATE ON events WHEN NEW.id = 'last' BEGIN
					INSERT INTO padding VALUES (zeroblob(8000000));
					SELECT COUNT(*) FROM entries a, entries b, entries c, entries d WHERE a.seq + b.seq + c.seq + d.seq < 0;
				END`)
			isBlocked = func() bool {
				wal, err := os.Stat(f.database + "-wal")
				return err == nil && wal.Size() > 4_000_000
			}
		}
		lockHolder := db.MustBegin()
		if store.IsPostgres(f.database) {
			lockHolder.MustExec(`SELECT pg_advisory_xact_lock(1)`)
		}
		server := f.home.NewCommand("serve")
		require.NoError(t, server.Start())
		wasBlocked := pollUntil(t.Context(), harness.Timeout, isBlocked)
		require.NoError(t, server.Process.Kill())
		require.ErrorContains(t, server.Wait(), "killed")
		require.NoError(t, lockHolder.Rollback())
		require.True(t, wasBlocked, "migration was blocked")

		db.MustExec(dropTrigger)
		assert.Equal(t, []string{"1"}, queryColumn(t, db, schemaVersionQuery))
		assert.Len(t, queryColumn(t, db, `SELECT id FROM branches WHERE head LIKE '%"seats"%'`), len(f.golden.Exports))
		requireMigration(t, f.database)
		assert.Len(t, queryColumn(t, db, `SELECT id FROM branches WHERE state_json LIKE '%"participants"%'`), len(f.golden.Exports))
	})
}
