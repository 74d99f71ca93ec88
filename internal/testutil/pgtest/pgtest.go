// Package pgtest provides empty test databases on a temporary PostgreSQL server. It never connects to a server that it did not
// start.
package pgtest

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/lib/pq" // the "postgres" driver
)

var (
	// getSharedServer starts the test binary's server on first use. Main sets it.
	getSharedServer func() (*server, error)
	databaseCount   atomic.Int64
)

// Main runs the tests, then stops the server if one of them started it:
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
func Main(m *testing.M) int {
	var started *server
	getSharedServer = sync.OnceValues(func() (s *server, err error) {
		started, err = startServer()
		return started, err
	})
	code := m.Run()
	if started != nil {
		started.stop()
	}
	return code
}

// CreateDatabase creates an empty database, dropped when t ends, and returns its URL. If PostgreSQL is not installed it skips t,
// or fails it when ROUNDTABLE_TEST_POSTGRES is "required".
func CreateDatabase(t testing.TB) string {
	t.Helper()
	if getSharedServer == nil {
		t.Fatal("pgtest.CreateDatabase requires a TestMain that calls pgtest.Main")
	}
	s, err := getSharedServer()
	requirePostgres(t, err)

	name := fmt.Sprintf("test%d", databaseCount.Add(1))
	if err := s.exec("CREATE DATABASE " + name); err != nil {
		t.Fatalf("creating a database: %v", err)
	}
	t.Cleanup(func() {
		if err := s.exec("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("dropping database %s: %v", name, err)
		}
	})
	return s.formatURL(name)
}

// StartDedicatedServer starts a server for t alone and returns its url. crash stops the server immediately and returns a
// function that restarts it.
func StartDedicatedServer(t testing.TB) (url string, crash func() (restart func())) {
	t.Helper()
	s, err := startServer()
	requirePostgres(t, err)
	t.Cleanup(s.stop)
	return s.formatURL("postgres"), func() func() {
		requirePostgres(t, s.sendCommand("down"))
		return func() { requirePostgres(t, s.sendCommand("up")) }
	}
}

// DumpDatabase returns the output of pg_dump with flags for the database at url.
func DumpDatabase(t testing.TB, url string, flags ...string) string {
	t.Helper()
	bin, err := findBinaries()
	requirePostgres(t, err)
	initdb, err := filepath.EvalSymlinks(filepath.Join(bin, "initdb"))
	requirePostgres(t, err)
	dump, err := exec.Command(filepath.Join(filepath.Dir(initdb), "pg_dump"), append(flags, url)...).Output()
	requirePostgres(t, err)
	return string(dump)
}

func requirePostgres(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, errNotInstalled) && os.Getenv("ROUNDTABLE_TEST_POSTGRES") != "required" {
		t.Skipf("skipped on PostgreSQL: %v", err)
	}
	if err != nil {
		t.Fatalf("running PostgreSQL: %v", err)
	}
}

func (s *server) exec(statement string) error {
	db, err := sql.Open("postgres", s.formatURL("postgres"))
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(statement)
	return err
}
