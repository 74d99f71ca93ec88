package e2e

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pgtest"
	"roundtable/rt"
)

// newBlockingOptions returns options with which every turn of bob blocks on g.
func newBlockingOptions(g harness.Barrier) botOptions {
	return botOptions{participants: []string{"ann", "bob"}, replyText: func(ctx context.Context, turn harness.Turn) string {
		if turn.Name == "bob" {
			g.Wait(ctx)
		}
		return ""
	}}
}

func waitForBlockedCall(t *testing.T, g harness.Barrier) {
	t.Helper()
	select {
	case <-g.Reached:
	case <-time.After(harness.Timeout):
		t.Fatal("the model was not called")
	}
}

// exportOnlyRun exports the only roundtable in home, for a run that could not print its ID.
func exportOnlyRun(t *testing.T, home *harness.Home) runReport {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(home.Dir, "roundtable.db"))
	require.NoError(t, err)
	defer db.Close()
	var id string
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT id FROM branches").Scan(&id))
	return parseRunReport(t, home.RunBinary("export", "--json", id))
}

func TestInterruptedRunKeepsRepliesAndWritesRecord(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			g := harness.NewBarrier()
			fixture := newBlockingOptions(g).newFixture(t)
			cmd := fixture.home.NewCommand("run", "--mode", "sequential", "--rounds", "3", "--propose", "Shard.", "Shard?")
			wait := harness.StartCommand(t, cmd)
			waitForBlockedCall(t, g)
			_ = cmd.Process.Signal(signal)

			result := wait()
			assertExit(t, result, 130, "interrupted")
			harness.AssertContains(t, result.Stdout, "ann speaks in round 1", "Decision record", "The view of ann.")
			if state, calls := exportOnlyRun(t, fixture.home).State, len(fixture.model.Requests()); state != "closed" || calls != 2 {
				t.Errorf("it is %s after %d model calls", state, calls)
			}
		})
	}
}

func TestClosedPipeCancelsTurnsAndWritesRecord(t *testing.T) {
	t.Parallel()
	g := harness.NewBarrier()
	fixture := newBlockingOptions(g).newFixture(t)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	cmd := fixture.home.NewCommand("run", "--mode", "sequential", "--rounds", "20", "Shard?")
	cmd.Stdout = writer
	wait := harness.StartCommand(t, cmd)
	writer.Close()
	waitForBlockedCall(t, g)
	syscall.ForkLock.RLock() // Another test's forked child would keep the pipe open until it calls exec.
	reader.Close()
	syscall.ForkLock.RUnlock()
	select {
	case g.Release <- struct{}{}: // releases one reply, whose write fails; the next call blocks indefinitely
	case <-g.Canceled: // writing ann's reply already failed
	}

	harness.AssertNotContains(t, wait().Stderr, "goroutine ")
	if state := exportOnlyRun(t, fixture.home).State; state != "closed" {
		t.Errorf("it was left %s", state)
	}
}

func TestTwoRunsShareOneDatabase(t *testing.T) {
	t.Parallel()
	for name, database := range map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }, "postgres": pgtest.CreateDatabase} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := harness.NewBarrier()
			home := newBlockingOptions(g).newFixture(t).home
			home.Env = []string{"ROUNDTABLE_DATABASE=" + database(t)}
			// Both processes start on an empty database and then run a round concurrently.
			first := harness.StartCommand(t, home.NewCommand("run", "Shard orders?"))
			second := harness.StartCommand(t, home.NewCommand("run", "Cache prices?"))
			waitForBlockedCall(t, g)
			waitForBlockedCall(t, g)
			close(g.Release)

			for other, out := range map[string]string{"Cache prices?": requireSuccess(t, first()), "Shard orders?": requireSuccess(t, second())} {
				harness.AssertNotContains(t, out, other)
				if strings.Count(out, "speaks in round 1") != 2 || strings.Count(out, "Decision record") != 1 {
					t.Errorf("expected two replies and one record:\n%s", out)
				}
			}
		})
	}
}

func TestRunWaitsForEngineInUseByAnotherRun(t *testing.T) {
	t.Parallel()
	g := harness.NewBarrier()
	home := newBlockingOptions(g).newFixture(t).home
	home.Env = []string{"ROUNDTABLE_CONCURRENCY=1"}
	first := harness.StartCommand(t, home.NewCommand("run", "--with", "bob", "Shard orders?"))
	waitForBlockedCall(t, g)
	second := startConsole(t, home, "--with", "ann", "Cache prices?")
	second.expectOutput("Round 1")
	close(g.Release)

	second.expectOutput("The view of ann.", "Over to you")
	harness.AssertContains(t, requireSuccess(t, first()), "The view of bob.")
}

func TestTheOperatorCanCloseARunThatWasKilled(t *testing.T) {
	t.Parallel()
	g := harness.NewBarrier()
	c := newBlockingOptions(g)
	c.env = buildOperatorEnv("roundtable.db")
	fixture := c.newFixture(t)
	run := fixture.home.NewCommand("run", "Shard orders?")
	wait := harness.StartCommand(t, run)
	waitForBlockedCall(t, g)
	require.NoError(t, run.Process.Kill())
	wait()

	var id string
	require.NoError(t, openDatabase(t, "sqlite", filepath.Join(fixture.home.Dir, "roundtable.db")).Get(&id, `SELECT id FROM branches`))
	fixture.bot = fixture.home.StartServer()
	fixture.newOperatorClient(t).newBranchClient(id).sendCommand("close")
	assert.Equal(t, rt.Closed, fixture.newOperatorClient(t).newBranchClient(id).waitUntilIdle().State, "state")
}
