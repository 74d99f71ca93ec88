package pgtest

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// StartPgBouncer starts PgBouncer in session mode, with otherwise default settings, in front of a new database, and
// returns that database's URL. It skips or fails the test where PgBouncer is not installed, as URL does.
func StartPgBouncer(t testing.TB) string {
	t.Helper()
	onPath, _ := exec.LookPath("pgbouncer")
	program, err := exec.LookPath(cmp.Or(onPath, "/usr/sbin/pgbouncer"))
	if err != nil {
		requirePostgres(t, fmt.Errorf("pgbouncer: %w", errNotInstalled))
	}
	databaseURL := CreateDatabase(t)
	s, err := getSharedServer()
	requirePostgres(t, err)

	// The socket directory is private to this PgBouncer, and is removed with the server's.
	directory, err := os.MkdirTemp(s.dir, "pgbouncer")
	requirePostgres(t, err)
	requirePostgres(t, os.Chmod(directory, 0o777))
	config := filepath.Join(directory, "pgbouncer.ini")
	requirePostgres(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = host=%s port=5432 user=postgres
[pgbouncer]
unix_socket_dir = %s
listen_port = 5432
auth_type = any
pool_mode = session
`, s.dir, directory), 0o644))

	cmd := exec.Command(program, config)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.supervisor.SysProcAttr.Credential}
	stderr, err := cmd.StderrPipe()
	requirePostgres(t, err)
	requirePostgres(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	var output []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); output = append(output, lines.Text()) {
		if strings.Contains(lines.Text(), "process up") {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return strings.Replace(databaseURL, s.dir, directory, 1)
		}
	}
	t.Fatalf("pgbouncer exited:\n%s", strings.Join(output, "\n"))
	return ""
}
