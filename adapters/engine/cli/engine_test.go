package cli_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
)

func TestPromptIsCompleteAfterFixedPrefix(t *testing.T) {
	prompt := "/init @a " + strings.Repeat("긴 글 ", 100_000)
	actual := runTurn(t, newEngine(newDriver("prompt")), turns.Request{Prompt: prompt})
	if !strings.HasPrefix(actual, "Your turn") || !strings.HasSuffix(actual, "\n"+prompt) {
		t.Errorf("unexpected prompt %.80q", actual)
	}
}

func TestFileMentionsAreEscapedOnce(t *testing.T) {
	d := newDriver("prompt")
	d.ExpandsFileMentions = true
	if actual := runTurn(t, newEngine(d), turns.Request{Prompt: `@a \@b @@c`}); !strings.HasSuffix(actual, `\@a \@b \@\@c`) {
		t.Errorf("actual %q", actual)
	}
}

func TestOnlyAllowlistedVariablesAreInherited(t *testing.T) {
	t.Setenv("SLACK_BOT_TOKEN", "bot-token")
	t.Setenv("FAKE_API_KEY", "own-key")
	t.Setenv("HOME", "/home/the-user")
	actual := runTurn(t, newEngine(newDriver("shell", "env")), turns.Request{})
	if strings.Contains(actual, "bot-token") || strings.Contains(actual, "/home/the-user") || !strings.Contains(actual, "own-key") {
		t.Errorf("actual %s", actual)
	}
	engineWithKey := cli.New(newDriver("shell", "env"), cli.Config{Command: getExecutablePath(), APIKey: "configured"})
	if actual := runTurn(t, engineWithKey, turns.Request{}); strings.Contains(actual, "own-key") {
		t.Errorf("the user's key is inherited despite a configured APIKey: %s", actual)
	}
}

func TestWorkingDirectoryWithoutProjectIsEmptyAndRemoved(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	if actual := runTurn(t, newEngine(newDriver("shell", "ls -A; touch a $HOME/b $TMPDIR/c")), turns.Request{}); actual != "" {
		t.Errorf("actual %q", actual)
	}
	if remaining, _ := os.ReadDir(tmp); len(remaining) > 0 {
		t.Errorf("remaining files %v", remaining)
	}
}

func TestCancelKillsGrandchildrenThatIgnoreSIGTERM(t *testing.T) {
	pipe := newLivenessPipe(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := newEngine(newDriver("hang", pipe.path)).Run(ctx, turns.Request{}, func(turns.Progress) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
	pipe.assertClosed(t)
}

func TestFinishedTurnKillsGrandchildren(t *testing.T) {
	pipe := newLivenessPipe(t)
	runTurn(t, newEngine(newDriver("abandon", pipe.path)), turns.Request{})
	pipe.assertClosed(t)
}

func TestProcessesAndFilesAreCleanedUpAfterBotIsKilled(t *testing.T) {
	pipe, tmp := newLivenessPipe(t), t.TempDir()
	bot := exec.Command(getExecutablePath(), "fake", "bot", "hang", pipe.path)
	bot.Env = append(os.Environ(), "TMPDIR="+tmp)
	bot.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := bot.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, bot.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)

	require.NoError(t, syscall.Kill(-bot.Process.Pid, syscall.SIGKILL))
	_ = bot.Wait()
	pipe.assertClosed(t)
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if remaining, _ := os.ReadDir(tmp); len(remaining) == 0 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("remaining files %v", remaining)
		}
	}
}

func TestCLIThatDoesNotExitAfterReplyIsKilled(t *testing.T) {
	t.Parallel()
	if actual := runTurn(t, newEngine(newDriver("linger")), turns.Request{}); actual != "answer" {
		t.Errorf("actual %q", actual)
	}
}

func TestOutputOverLimitAbortsTurn(t *testing.T) {
	t.Parallel()
	if f := runFailingTurn(t, newEngine(newDriver("flood")), turns.Request{}); f.Retryable || !strings.Contains(f.Cause, "64 MB") {
		t.Errorf("unexpected failure %#v", f)
	}
}

func TestOnlyTransientErrorsAreRetried(t *testing.T) {
	for status, retry := range map[string]bool{"400": false, "401": false, "403": false, "404": false, "408": true, "429": true, "503": true} {
		f := runFailingTurn(t, newEngine(newDriver("fail", status)), turns.Request{})
		if login := status == "401" || status == "403"; f.Retryable != retry || login != strings.Contains(f.Cause, "fake login") {
			t.Errorf("%s: unexpected failure %#v", status, f)
		}
	}
}

func TestCrashOutputIsTruncatedAndRedacted(t *testing.T) {
	t.Setenv("FAKE_API_KEY", "own-key")
	detail := "bad keys own-key, set-key\n    at main (cli.js:1)\nvia http://me:password@proxy " + strings.Repeat("é", 1000)
	f := runFailingTurn(t, cli.New(newDriver("crash", detail), cli.Config{Command: getExecutablePath(), APIKey: "set-key"}), turns.Request{})
	if !f.Retryable || !strings.Contains(f.Cause, "bad keys [secret], [secret] via http://proxy é") || len([]rune(f.Cause)) > 400 {
		t.Errorf("unexpected failure %#v", f)
	}
}

func TestMissingOrOutdatedCLIReportsRemediation(t *testing.T) {
	old := newDriver("prompt")
	old.MinVersion = "1.11.0"
	for expected, e := range map[string]*cli.Engine{
		"1.10.0 is too old": newEngine(old),
		"was not found":     cli.New(newDriver(), cli.Config{Command: filepath.Join(t.TempDir(), "absent")}),
	} {
		if f := runFailingTurn(t, e, turns.Request{}); f.Retryable || !strings.Contains(f.Cause, expected) || !strings.Contains(f.Cause, "npm install -g fake-cli") {
			t.Errorf("unexpected failure %#v", f)
		}
	}
}

func TestVersionIsQueriedOnceEvenAfterCancelledTurn(t *testing.T) {
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --version ] && echo asked >>%q\nexec %q \"$@\"\n", dir+"/log", getExecutablePath())
	require.NoError(t, os.WriteFile(dir+"/cli", []byte(script), 0o700))
	e := cli.New(newDriver("prompt"), cli.Config{Command: dir + "/cli"})

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Run(cancelled, turns.Request{}, ignoreProgress); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
	var runningTurns sync.WaitGroup
	for range 4 {
		runningTurns.Go(func() {
			if _, err := e.Run(t.Context(), turns.Request{}, ignoreProgress); err != nil {
				t.Error(err)
			}
		})
	}
	runningTurns.Wait()
	if log, _ := os.ReadFile(dir + "/log"); string(log) != "asked\n" {
		t.Errorf("the log is %q", log)
	}
}

func TestMarkedFilesAreDeletedOnlyInWritableTurns(t *testing.T) {
	const marker = "ROUNDTABLE: DELETE THIS FILE"
	for _, write := range []bool{true, false} {
		dir := t.TempDir()
		e := newEngine(newDriver("shell", fmt.Sprintf("mkdir db; echo %q >db/marked; echo %[1]q. >quoted; : >empty", marker)))
		runTurn(t, e, turns.Request{Dir: dir, AllowWrite: write})
		for name, retained := range map[string]bool{"db/marked": !write, "quoted": true, "empty": true} {
			if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != retained {
				t.Errorf("with Write %v, %s: %v", write, name, err)
			}
		}
	}
}

func TestCheckReturnsVersionAndReportsMissingLogin(t *testing.T) {
	d := newDriver()
	for expected, status := range map[string][]string{"<nil>": {"--version"}, "fake is not logged in: run `fake login`.": {"fake", "crash", "no"}} {
		d.LoginStatusArgs = status
		if version, err := newEngine(d).Check(t.Context()); version != "1.10.0" || fmt.Sprint(err) != expected {
			t.Errorf("actual %q, %v", version, err)
		}
	}
	d.MinVersion = "2.0.0"
	if version, err := newEngine(d).Check(t.Context()); version != "1.10.0" || !strings.Contains(fmt.Sprint(err), "too old") {
		t.Errorf("actual %q, %v", version, err)
	}
}
