// Package harness runs the built binary against fake services, for end-to-end tests and benchmarks.
package harness

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/pgtest"
)

var buildDir string

// RunTests runs a package's tests, then removes their build output and stops their servers. Call it from TestMain and pass the
// result to os.Exit.
func RunTests(m *testing.M) int {
	defer func() { _ = os.RemoveAll(buildDir) }()
	// Closing any httptest server closes the default transport's idle connections, which can fail a response that has no body.
	http.DefaultClient.Transport = http.DefaultTransport.(*http.Transport).Clone()
	return pgtest.Main(m)
}

// RepoRoot returns the repository's root directory.
func RepoRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// BuildBinary builds the binary once and returns its path. It enables the race detector if the tests use it.
func BuildBinary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	require.NoError(t, err)
	return path
}

var buildOnce = sync.OnceValues(func() (path string, err error) {
	// Stat every file, because go test invalidates a cached result only when a file that the test accessed changes.
	_ = filepath.WalkDir(RepoRoot(), func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.Name() == ".git" {
			return fs.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
	if buildDir, err = os.MkdirTemp("", "roundtable-build"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "roundtable")
	// Omitting DWARF shortens the link, and stack traces do not need it.
	args := []string{"build", "-ldflags=-w", "-o", path}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	cmd := exec.Command("go", append(args, "./cmd/roundtable")...)
	cmd.Dir = RepoRoot()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building: %w\n%s", err, out)
	}
	return path, nil
})

// Home is a temporary home directory in which the binary runs in isolation, with no agent CLI on PATH and no Ollama.
type Home struct {
	t   testing.TB
	Dir string
	// Env is added to the cleared environment.
	Env    []string
	binDir string
}

// NewHome creates the directory and, unless config is empty, writes config to its roundtable.toml.
func NewHome(t testing.TB, config string) *Home {
	t.Helper()
	h := &Home{t: t, Dir: t.TempDir(), binDir: t.TempDir()}
	t.Cleanup(func() { MakeWritable(h.Dir) })
	if git, err := exec.LookPath("git"); err == nil {
		require.NoError(t, os.Symlink(git, filepath.Join(h.binDir, "git")))
	}
	if config != "" {
		h.WriteFile("roundtable.toml", config)
	}
	return h
}

// WriteFile writes content to name, relative to h.Dir.
func (h *Home) WriteFile(name, content string) {
	h.t.Helper()
	writeFile(h.t, filepath.Join(h.Dir, name), content)
}

// InstallScript adds script to the binary's PATH as the executable name.
func (h *Home) InstallScript(name, script string) {
	h.t.Helper()
	syscall.ForkLock.RLock() // Executing a script fails while another test's forked child has it open for writing.
	defer syscall.ForkLock.RUnlock()
	require.NoError(h.t, os.WriteFile(filepath.Join(h.binDir, name), []byte(script), 0o700))
}

// NewCommand returns an unstarted command that runs the binary with args.
func (h *Home) NewCommand(args ...string) *exec.Cmd {
	h.t.Helper()
	cmd := exec.Command(BuildBinary(h.t), args...)
	cmd.Dir = h.Dir
	// OLLAMA_HOST is deliberately invalid, so that no connection is attempted.
	cmd.Env = append([]string{
		"HOME=" + h.Dir, "PATH=" + h.binDir, "USER=mia", "OLLAMA_HOST=none://none", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}, h.Env...)
	return cmd
}

// Result is the output and exit code of a process.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// RunBinary runs the binary with args and waits for it to exit.
func (h *Home) RunBinary(args ...string) Result {
	h.t.Helper()
	return RunCommand(h.t, h.NewCommand(args...))
}

// RunCommand starts cmd and waits for it to exit.
func RunCommand(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	return startProcess(t, cmd)()
}

// StartCommand starts cmd and returns a function that waits for it to exit. If that wait exceeds Timeout, the process receives
// SIGQUIT and the result contains its stack traces.
func StartCommand(t testing.TB, cmd *exec.Cmd) (wait func() Result) {
	t.Helper()
	waitForExit := startProcess(t, cmd)
	return func() Result {
		defer time.AfterFunc(Timeout, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }).Stop()
		return waitForExit()
	}
}

// startProcess starts cmd and captures stdout and stderr unless they are already redirected. Test cleanup kills the process.
func startProcess(t testing.TB, cmd *exec.Cmd) (wait func() Result) {
	t.Helper()
	var stdout, stderr strings.Builder
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	require.NoError(t, cmd.Start())
	wait = sync.OnceValue(func() Result {
		_ = cmd.Wait() // the exit code reports the failure
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	})
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), wait() })
	return wait
}

// MakeWritable makes all directories under dir writable, so that read-only snapshots can be removed.
func MakeWritable(dir string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}
