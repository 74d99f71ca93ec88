package cli_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
)

// newSandboxedEngine returns an engine that requires bubblewrap and symlinks linkedPaths as $HOME/lent.
func newSandboxedEngine(linkedPaths string, args ...string) *cli.Engine {
	d := newDriver(args...)
	d.SandboxProbeArgs = []string{"--version"}
	d.BuildCommand = func(cli.Turn) (cli.Command, error) {
		return cli.Command{Args: append([]string{"fake"}, args...), Symlinks: map[string]string{"lent": linkedPaths}}, nil
	}
	return newEngine(d)
}

func skipWithoutSandbox(t *testing.T, e *cli.Engine) *cli.Engine {
	t.Helper()
	if err := e.CheckConfinement(t.Context()); err != nil {
		t.Skip(err)
	}
	return e
}

func TestSandboxExposesOnlyRegularProjectFiles(t *testing.T) {
	root := t.TempDir()
	project, login := filepath.Join(root, "docs"), filepath.Join(root, "login")
	for _, name := range []string{"login", "src/main.go", "docs/a.md", "docs/.env", "docs/deep/b.md", "docs/deep/.env.local", "docs/plain/c.md"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), nil, 0o600))
	}
	require.NoError(t, os.Symlink(login, filepath.Join(project, "deep/link")))

	script := `exec 2>/dev/null; touch new deep/new plain/new; echo x >a.md; echo renewed >$HOME/lent
		find . ! -type d | sort; cat a.md; ls ../src/main.go /etc/passwd`
	actual := runTurn(t, skipWithoutSandbox(t, newSandboxedEngine(login, "shell", script)), turns.Request{Dir: project})
	if actual != "./a.md\n./deep/b.md\n./plain/c.md\n" {
		t.Errorf("the CLI saw:\n%s", actual)
	}
	if text, _ := os.ReadFile(login); string(text) != "renewed\n" {
		t.Errorf("the renewed login was lost: %q", text)
	}
}

func TestCancelKillsSandboxedProcessOutsideProcessGroup(t *testing.T) {
	pipe := newLivenessPipe(t)
	e := skipWithoutSandbox(t, newSandboxedEngine(pipe.path, "hang", pipe.path, "setsid"))
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := e.Run(ctx, turns.Request{Dir: t.TempDir()}, func(turns.Progress) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("actual %v", err)
	}
	pipe.assertClosed(t)
}

func TestBrokenSandboxFailsOnlyTurnsWithProject(t *testing.T) {
	brokenBinDir := t.TempDir()
	require.NoError(t, os.WriteFile(brokenBinDir+"/bwrap", []byte("#!/bin/sh\necho 'bwrap: no permission' >&2\nexit 1\n"), 0o700))
	for path, expected := range map[string]string{t.TempDir(): "install the bubblewrap package", brokenBinDir: "bwrap: no permission"} {
		t.Setenv("PATH", path)
		e := newSandboxedEngine(filepath.Join(path, "absent"), "prompt")
		if err := e.CheckConfinement(t.Context()); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("actual %v, expected %q", err, expected)
		}
		if f := runFailingTurn(t, e, turns.Request{Dir: t.TempDir()}); f.Retryable || !strings.Contains(f.Cause, expected) {
			t.Errorf("unexpected failure %#v", f)
		}
		runTurn(t, e, turns.Request{})
		require.NoError(t, newEngine(newDriver()).CheckConfinement(t.Context()))
	}
}

func TestSandboxedWritableTurnModifiesOnlyWorkingCopy(t *testing.T) {
	root := t.TempDir()
	project := filepath.Join(root, "copy")
	require.NoError(t, os.MkdirAll(project+"/.codex", 0o700))
	for _, name := range []string{"old", ".env", ".codex/config.toml"} {
		require.NoError(t, os.WriteFile(filepath.Join(project, name), []byte("before"), 0o600))
	}
	script := `exec 2>/dev/null; cat .env .codex/*; rm old; echo x | tee new .env .codex/new ../above >/dev/null; echo $GIT_DIR`
	e := skipWithoutSandbox(t, newSandboxedEngine(root+"/absent", "shell", script))
	if actual := runTurn(t, e, turns.Request{Dir: project, AllowWrite: true}); actual != "/dev/null\n" {
		t.Errorf("the CLI saw %q", actual)
	}
	for name, expected := range map[string]string{"new": "x\n", "old": "", ".env": "before", ".codex/new": "", "../above": ""} {
		if actual, _ := os.ReadFile(filepath.Join(project, name)); string(actual) != expected {
			t.Errorf("%s contains %q", name, actual)
		}
	}

	require.NoError(t, os.Symlink(root, project+"/link"))
	if f := runFailingTurn(t, e, turns.Request{Dir: project, AllowWrite: true}); f.Retryable || !strings.Contains(f.Cause, `"link"`) {
		t.Errorf("unexpected failure %#v", f)
	}
}
