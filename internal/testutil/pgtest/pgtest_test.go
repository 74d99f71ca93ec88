package pgtest

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func openDatabase(t *testing.T, url string) *sql.DB {
	t.Helper()
	db, err := sql.Open("postgres", url)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestEachDatabaseStartsEmpty(t *testing.T) {
	for range 2 {
		if _, err := openDatabase(t, CreateDatabase(t)).Exec("CREATE TABLE only_once (id int)"); err != nil {
			t.Fatal(err)
		}
	}
}

func TestServerStopsWhenTestBinaryIsKilled(t *testing.T) {
	if os.Getenv("PGTEST_VICTIM") != "" {
		fmt.Println(CreateDatabase(t))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	CreateDatabase(t) // skips without PostgreSQL

	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "PGTEST_VICTIM=1")
	stdin, _ := child.StdinPipe()
	defer stdin.Close()
	stdout, _ := child.StdoutPipe()
	require.NoError(t, child.Start())
	url, _ := bufio.NewReader(stdout).ReadString('\n')
	var data string
	db := openDatabase(t, strings.TrimSpace(url))
	require.NoError(t, db.QueryRow("SHOW data_directory").Scan(&data))

	_ = child.Process.Kill()
	_ = child.Wait()
	deadline := time.After(time.Minute)
	for {
		if _, err := os.Stat(data); errors.Is(err, fs.ErrNotExist) {
			break
		}
		select {
		case <-deadline:
			t.Fatalf("%s is still there", data)
		case <-time.After(10 * time.Millisecond):
		}
	}
	assert.Error(t, db.Ping(), "the server still accepts connections")
}

// outcomeRecorder records whether CreateDatabase skipped or failed a test.
type outcomeRecorder struct {
	testing.TB
	result chan string
}

func (o outcomeRecorder) Skipf(string, ...any)  { o.result <- "skipped"; runtime.Goexit() }
func (o outcomeRecorder) Fatalf(string, ...any) { o.result <- "failed"; runtime.Goexit() }

func TestWithoutPostgreSQLItSkipsUnlessRequired(t *testing.T) {
	dirs, server := installDirs, getSharedServer
	t.Cleanup(func() { installDirs, getSharedServer = dirs, server })
	installDirs, getSharedServer = nil, startServer
	t.Setenv("PATH", t.TempDir())

	for setting, expected := range map[string]string{"": "skipped", "required": "failed"} {
		t.Setenv("ROUNDTABLE_TEST_POSTGRES", setting)
		o := outcomeRecorder{t, make(chan string)}
		go func() { o.result <- CreateDatabase(o) }()
		if actual := <-o.result; actual != expected {
			t.Errorf("with %q: actual %s, expected %s", setting, actual, expected)
		}
	}
}
