package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"roundtable/internal/testutil/pgtest"
	"roundtable/rt"
	"roundtable/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

var (
	mia         = rt.Person{Platform: "test", ID: "U1", Name: "mia"}
	testChannel = rt.Location{Platform: "test", Workspace: "W1", Channel: "C1"}
)

// fixture is a connection to an initially empty database.
type fixture struct {
	*store.DB
	t      *testing.T
	source string
}

func newSQLitePath(t *testing.T) string { return filepath.Join(t.TempDir(), "round table?#%.db") }

func forEachDatabase(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, openFixture(t, newSQLitePath(t))) })
	t.Run("postgres", func(t *testing.T) { test(t, openFixture(t, pgtest.CreateDatabase(t))) })
}

func openFixture(t *testing.T, source string) *fixture {
	t.Helper()
	db, err := store.Open(t.Context(), source)
	requireNoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return &fixture{db, t, source}
}

// openReplica opens a second connection on PostgreSQL. On SQLite, which supports one process, it returns f.
func (f *fixture) openReplica() *fixture {
	if store.IsPostgres(f.source) {
		return openFixture(f.t, f.source)
	}
	return f
}

// openRawDB bypasses the store, to backdate a row or read the schema.
func (f *fixture) openRawDB() *sqlx.DB {
	driver, source := "postgres", f.source
	if !store.IsPostgres(source) {
		driver, source = "sqlite", "file:"+strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23").Replace(source)
	}
	db := must(sqlx.Open(driver, source))
	f.t.Cleanup(func() { _ = db.Close() })
	return db
}

// expireLeases expires the lease of every running turn, simulating a worker crash.
func (f *fixture) expireLeases() {
	f.openRawDB().MustExec(`UPDATE turns SET lease_expires_at = 1 WHERE lease_expires_at > 0`)
}

func newBranchConfig(id rt.BranchID) rt.BranchConfig {
	location := testChannel
	location.Thread = "thread-" + string(id)
	return rt.BranchConfig{ID: id, Location: location, Creator: mia, Topic: "Shard?", Mode: rt.Deliberative, MaxRounds: 20, Budget: 1_000_000}
}

func newParticipants(n int) (list []rt.Participant) {
	for _, name := range []string{"ann", "bob", "cat"}[:n] {
		list = append(list, rt.Participant{Name: name, Engine: "engine"})
	}
	return list
}

func (f *fixture) mustCreate(id rt.BranchID, participantCount int) *rt.Branch {
	f.t.Helper()
	b, err := f.CreateBranch(f.t.Context(), "start-"+string(id), newBranchConfig(id), newParticipants(participantCount))
	requireNoError(f.t, err)
	return b
}

func (f *fixture) mustUpdate(id rt.BranchID, mutate func(*rt.Branch) error) *rt.Branch {
	f.t.Helper()
	b, err := f.UpdateBranch(f.t.Context(), "", id, mutate)
	requireNoError(f.t, err)
	return b
}

func (f *fixture) mustReadLog(id rt.BranchID) rt.Log {
	return must(f.ReadLog(f.t.Context(), must(f.GetBranch(f.t.Context(), id))))
}

func newWorker(slots int, begin func(store.LeasedTurn)) store.Worker {
	return store.Worker{
		Platforms: []rt.Platform{"test"}, MaxConcurrency: map[string]int{"engine": slots}, DailyTokenLimit: 1000,
		ReclaimAfter: func(_ store.Attempt, lease time.Time) time.Time { return lease }, StartAttempt: begin,
	}
}

func (f *fixture) mustAcquireTurns(slots int) (leased []store.LeasedTurn) {
	if _, err := f.AcquireTurns(f.t.Context(), newWorker(slots, func(c store.LeasedTurn) { leased = append(leased, c) })); err != nil {
		f.t.Errorf("acquiring turns: %v", err)
	}
	return leased
}

func newReplyMutation(c store.LeasedTurn, text string, tokens int) func(*rt.Branch) error {
	return func(b *rt.Branch) error {
		b.EndTurn(c.Turn, rt.TurnResult{Text: text, Usage: rt.Usage{Output: tokens}})
		return nil
	}
}

func newCommentMutation(text string) func(*rt.Branch) error {
	return func(b *rt.Branch) error { return b.AddComment(mia, text, false) }
}

func closeBranch(b *rt.Branch) error { return b.Close(mia) }

// runConcurrently runs call n times in parallel and returns the success count. Every error must satisfy expected.
func runConcurrently(t *testing.T, n int, expected func(error) bool, call func(i int) error) int {
	t.Helper()
	errs := make([]error, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { errs[i] = call(i) })
	}
	calls.Wait()
	errs = slices.DeleteFunc(errs, expected)
	requireNoError(t, errors.Join(errs...))
	return len(errs)
}

func isNeverExpected(error) bool      { return false }
func isDuplicateEvent(err error) bool { return errors.Is(err, store.ErrDuplicateEvent) }

func isUserError(err error) bool {
	return rt.IsUserError(err)
}

func waitForNotification(t *testing.T, label string, notified <-chan struct{}) {
	t.Helper()
	select {
	case <-notified:
	case <-time.After(20 * time.Second):
		t.Fatalf("no notification for %s", label)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
