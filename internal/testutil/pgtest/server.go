package pgtest

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

var errNotInstalled = errors.New("PostgreSQL binaries not found on PATH or in a standard install directory")

var installDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// supervisorScript runs a server while its stdin is open. The kernel closes stdin however the test binary exits, so cleanup
// always runs. Each input line is "up" or "down" and is acknowledged on completion.
const supervisorScript = `
bin=$1 dir=$2 fsync=$3
trap '' PIPE
up() {
	"$bin/pg_ctl" start -D "$dir/data" -w -l "$dir/log" \
		-o "-h '' -k $dir -p 5432 -c fsync=$fsync -c max_connections=300" >&2 || { cat "$dir/log" >&2; exit 1; }
}
down() { "$bin/pg_ctl" stop -D "$dir/data" -m immediate >/dev/null 2>&1; }
trap 'down; rm -rf "$dir"' EXIT
"$bin/initdb" -D "$dir/data" -U postgres -A trust -E UTF8 --no-locale --no-sync >&2 || exit
while read -r order; do "$order" </dev/null; echo done; done
`

// nobodyID is the server's UID and GID when the tests run as root, which PostgreSQL does not allow.
const nobodyID = 65534

// server listens only on a Unix socket in its private directory.
type server struct {
	binDir, dir      string
	supervisor       *exec.Cmd
	supervisorStdin  io.WriteCloser
	supervisorStdout *bufio.Scanner
	log              bytes.Buffer
}

func startServer() (*server, error) {
	bin, err := findBinaries()
	if err != nil {
		return nil, err
	}
	// Not TMPDIR, which may be too long for a socket path or inaccessible to nobodyID.
	dir, err := os.MkdirTemp("/tmp", "pgtest")
	if err != nil {
		return nil, err
	}
	s := &server{binDir: bin, dir: dir}
	if err := s.startSupervisor(); err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	return s, nil
}

func (s *server) startSupervisor() error {
	fsync := "off"
	if flag.Lookup("test.bench").Value.String() != "" {
		fsync = "on"
	}
	cmd := exec.Command("/bin/sh", "-c", supervisorScript, "pgtest", s.binDir, s.dir, fsync)
	cmd.Dir, cmd.Stderr = "/", &s.log
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	// In a separate process group the supervisor does not receive Ctrl-C and can clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobodyID, Gid: nobodyID}
		if err := os.Chown(s.dir, nobodyID, nobodyID); err != nil {
			return err
		}
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if s.supervisorStdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.supervisor, s.supervisorStdout = cmd, bufio.NewScanner(stdout)
	return s.sendCommand("up")
}

func (s *server) sendCommand(line string) error {
	fmt.Fprintln(s.supervisorStdin, line)
	if !s.supervisorStdout.Scan() {
		s.stop()
		return errors.New(s.log.String())
	}
	return nil
}

func (s *server) stop() {
	s.supervisorStdin.Close()
	_ = s.supervisor.Wait() // the exit status is only that of the final read
}

func (s *server) formatURL(database string) string {
	return fmt.Sprintf("postgres://postgres@/%s?host=%s&port=5432&sslmode=disable", database, s.dir)
}

// findBinaries returns the directory of the PostgreSQL binaries: the first on PATH, otherwise the newest installed.
func findBinaries() (string, error) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range installDirs {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	for _, dir := range dirs {
		hasProgram := func(program string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err == nil
		}
		if filepath.IsAbs(dir) && hasProgram("initdb") && hasProgram("pg_ctl") && hasProgram("postgres") {
			return dir, nil
		}
	}
	return "", errNotInstalled
}
