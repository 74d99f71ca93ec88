package kit

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/jmoiron/sqlx"

	"roundtable/internal/testutil/pgtest"
	"roundtable/rt"
	"roundtable/store"
)

// Driver is the name of a database driver.
type Driver string

// The supported drivers.
const (
	SQLite   Driver = "sqlite"
	Postgres Driver = "postgres"
)

// RunOnEachDatabase calls run in a sub-benchmark for each Driver.
func RunOnEachDatabase(b *testing.B, run func(*testing.B, Driver)) {
	for _, driver := range []Driver{SQLite, Postgres} {
		b.Run(string(driver), func(b *testing.B) { run(b, driver) })
	}
}

// Database is a direct connection to a bot's database.
type Database struct {
	*sqlx.DB
	// Source is the file path or URL.
	Source string
	tb     testing.TB
}

// NewDatabase creates an empty database, which has no schema until a store opens it.
func NewDatabase(tb testing.TB, driver Driver) *Database {
	source := filepath.Join(tb.TempDir(), "roundtable.db")
	dsn := source + "?_pragma=busy_timeout(10000)"
	if driver == Postgres {
		source = pgtest.CreateDatabase(tb)
		dsn = source
	}
	db, err := sqlx.Open(string(driver), dsn)
	RequireNoError(tb, err)
	db.SetMaxOpenConns(1) // data_version reflects commits by other connections
	tb.Cleanup(func() { db.Close() })
	return &Database{db, source, tb}
}

// GetLastActivity returns a value that changes when the bot runs any PostgreSQL statement or writes to SQLite. SQLite reads are
// visible only as the bot's CPU time.
func (d *Database) GetLastActivity() (activity string) {
	query := `PRAGMA data_version`
	if store.IsPostgres(d.Source) {
		query = `SELECT query_start || ' ' || query FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
			ORDER BY query_start DESC NULLS LAST LIMIT 1`
	}
	RequireNoError(d.tb, d.Get(&activity, query))
	return activity
}

// InsertBranches inserts branchCount copies of one branch state, without entries. One in ten is open and has another starter;
// the rest are closed and belong to starter.
func (d *Database) InsertBranches(location rt.Location, starter rt.Person, branchCount int, items ...rt.Item) {
	branch := rt.Branch{BranchConfig: rt.BranchConfig{ID: "TEMPLATE", Topic: "Should we shard the orders database?", Location: location, Creator: starter}, Items: items}
	for _, name := range []string{"claude", "codex", "gemini"} {
		branch.Participants = append(branch.Participants, rt.ParticipantState{Participant: rt.Participant{Name: name}})
	}
	stateJSON, err := json.Marshal(branch)
	RequireNoError(d.tb, err)
	_, err = d.Exec(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < $1)
		INSERT INTO branches (id, root_id, platform, workspace, channel, thread, creator, review_key, closed, started_at, next_timer_at, state_json)
		SELECT 'b' || n, 'b' || n, $2, $3, $4, 't' || n, CASE WHEN n % 10 = 0 THEN 'u' || n ELSE $5 END, '', n % 10 > 0, n, 0,
			replace($6, $7, 'b' || n) FROM numbers`,
		branchCount, location.Platform, location.Workspace, location.Channel, starter.Key(), string(stateJSON), branch.ID)
	RequireNoError(d.tb, err)
}
