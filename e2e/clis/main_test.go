// Package clis tests the real agent CLIs against a mock model. The tests are
// opt-in, and run with a cleared environment in a network namespace that has only loopback.
package clis

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	installDirEnv  = "ROUNDTABLE_TEST_CLIS"
	isolatedDirEnv = "ROUNDTABLE_TEST_ISOLATED" // the directory that contains HOME and the built binary
	botToken       = "xoxb-canary-bot-token"
	dummyKey       = "sk-canary-dummy-key"
)

func TestMain(m *testing.M) {
	if os.Getenv(installDirEnv) == "" || os.Getenv(isolatedDirEnv) != "" {
		os.Exit(m.Run())
	}
	if err := runIsolated(); err != nil {
		fmt.Fprintln(os.Stderr, "running the tests in a network namespace:", err)
		os.Exit(1)
	}
}

// runIsolated re-executes this test binary as an unprivileged user without network access.
func runIsolated() error {
	installDir, err := filepath.Abs(os.Getenv(installDirEnv))
	if err != nil {
		return err
	}
	workDir, err := os.MkdirTemp("", "roundtable-clis-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(workDir)
	for _, a := range agents {
		login := filepath.Join(workDir, "home", a.loginFile)
		err := errors.Join(os.MkdirAll(filepath.Dir(login), 0o700), os.WriteFile(login, []byte(`{"OPENAI_API_KEY":"CANARY_login"}`), 0o600))
		if err != nil {
			return err
		}
	}
	if out, err := exec.Command("go", "build", "-o", workDir, "roundtable/cmd/roundtable").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	args := []string{"--unshare-user", "--uid", "1000", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", "--"}
	cmd := exec.Command(filepath.Join(installDir, "bin", "bwrap"), append(args, os.Args...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = []string{
		installDirEnv + "=" + installDir, isolatedDirEnv + "=" + workDir,
		"PATH=" + filepath.Join(installDir, "bin") + ":/usr/bin:/bin",
		"HOME=" + filepath.Join(workDir, "home"),
		"SLACK_BOT_TOKEN=" + botToken,
	}
	return cmd.Run()
}

// requireCLI returns the path of the CLI called name, or skips the test.
func requireCLI(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv(installDirEnv) == "" {
		t.Skipf("to test the real CLIs, run `.ci/agent-clis DIR` and set %s=DIR", installDirEnv)
	}
	return filepath.Join(os.Getenv(installDirEnv), "bin", name)
}

// writeFiles creates files under dir.
func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	syscall.ForkLock.RLock() // Executing a script fails with ETXTBSY while another test's child process has it open for writing.
	defer syscall.ForkLock.RUnlock()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
	}
}
