package store_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/pgtest"
	"roundtable/store"
)

func TestBothDialectsHaveTheSameTablesAndColumns(t *testing.T) {
	t.Parallel()
	var sqlite, postgres []string
	requireNoError(t, openFixture(t, newSQLitePath(t)).openRawDB().Select(&sqlite, `
		SELECT t.name || '.' || c.name || CASE WHEN c."notnull" OR c.pk THEN '' ELSE '?' END
		FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND t.name NOT LIKE 'goose%' ORDER BY t.name, c.cid`))
	requireNoError(t, openFixture(t, pgtest.CreateDatabase(t)).openRawDB().Select(&postgres, `
		SELECT table_name || '.' || column_name || CASE WHEN is_nullable = 'NO' THEN '' ELSE '?' END
		FROM information_schema.columns
		WHERE table_schema = 'public' AND table_name NOT LIKE 'goose%' ORDER BY table_name, ordinal_position`))
	assert.Greater(t, len(sqlite), 0, "any columns")
	assert.Equal(t, sqlite, postgres, "columns")
}

func TestNewerSchemaIsRejected(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.openRawDB().MustExec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
		if _, err := store.Open(t.Context(), db.source); !strings.Contains(fmt.Sprint(err), "upgrade roundtable") {
			t.Errorf("error is %v, expected an upgrade instruction", err)
		}
	})
}

func TestConcurrentMigrationsSucceed(t *testing.T) {
	t.Parallel()
	startMigration := func(source string) {
		runConcurrently(t, 4, isNeverExpected, func(int) error {
			db, err := store.Open(t.Context(), source)
			if err != nil {
				return err
			}
			return db.Close()
		})
	}
	for range 10 {
		startMigration(newSQLitePath(t))
	}
	startMigration(pgtest.CreateDatabase(t))
}

func TestSQLiteFileHasOwnerOnlyPermissions(t *testing.T) {
	t.Parallel()
	db := openFixture(t, newSQLitePath(t))
	db.mustCreate("a", 1)
	for _, file := range []string{db.source, db.source + "-wal"} {
		assert.EqualValues(t, os.FileMode(0o600), must(os.Stat(file)).Mode().Perm(), file)
	}
}

func TestNonDatabaseFileIsRejectedAndUnchanged(t *testing.T) {
	t.Parallel()
	file, text := newSQLitePath(t), strings.Repeat("Somebody's notes.\n", 100)
	requireNoError(t, os.WriteFile(file, []byte(text), 0o600))
	_, err := store.Open(t.Context(), file)
	assert.Error(t, err, "rejected")
	assert.Equal(t, text, string(must(os.ReadFile(file))), "content")
}
