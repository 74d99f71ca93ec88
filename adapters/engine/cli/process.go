package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// process is a subprocess and its process group.
type process struct {
	args, env       []string
	dir, scratchDir string
	stdin           string
	stdout          io.Writer
}

// exitStatus describes how a process terminated.
type exitStatus struct {
	code   int // -1 after a signal
	state  string
	stderr string
}

// watchdogScript cleans up if the bot is killed. It reads the process group ID, waits for EOF on stdin, which the bot's exit
// causes, then kills the group and removes the scratch directory.
const watchdogScript = `read group && { read never; kill -s KILL -- "-$group"; }; rm -rf -- "$0"`

// launcherScript sends its process group ID to the watchdog and then execs the CLI. The bot could be killed before sending the
// ID itself.
const launcherScript = `echo $$ >&3 && exec "$@" 3>&-`

// run returns after the process has exited and the rest of its group is killed.
func (p process) run(ctx context.Context) (exitStatus, error) {
	watchdog := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", watchdogScript, p.scratchDir)
	watchdog.Env = []string{"PATH=/usr/bin:/bin"}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Unaffected by signals to the bot's process group.
	pipeReader, pipeWriter, err := os.Pipe()
	if err != nil {
		return exitStatus{}, err
	}
	defer pipeWriter.Close()
	watchdog.Stdin = pipeReader
	if err := errors.Join(watchdog.Start(), pipeReader.Close()); err != nil {
		return exitStatus{}, fmt.Errorf("starting a watchdog: %w", err)
	}
	defer func() { _, _ = watchdog.Process.Kill(), watchdog.Wait() }()

	var stderr tailBuffer
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", launcherScript, "sh"}, p.args...)...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = p.dir, p.env, []*os.File{pipeWriter}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(p.stdin), p.stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // New process group, with no controlling terminal.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // An orphaned child can hold stdout open.
	if err := cmd.Start(); err != nil {
		return exitStatus{}, newPermanentFailure("The agent CLI did not start: %v.", err)
	}
	err = cmd.Wait()
	killProcessGroup(cmd.Process.Pid)
	if cmd.ProcessState == nil {
		return exitStatus{}, fmt.Errorf("waiting for %s: %w", p.args[0], err)
	}
	return exitStatus{cmd.ProcessState.ExitCode(), cmd.ProcessState.String(), string(stderr)}, nil
}

// killProcessGroup retries for at most 250 ms, because a zombie stays in its group until init reaps it.
func killProcessGroup(groupID int) {
	for range 50 {
		if syscall.Kill(-groupID, syscall.SIGKILL) != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// describeFailure returns the last 3 lines of stderr, or the exit state if there are none.
func (e exitStatus) describeFailure() string {
	var stderrLines []string
	for line := range strings.Lines(e.stderr) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "at ") { // not a stack frame
			stderrLines = append(stderrLines, line)
		}
	}
	if len(stderrLines) == 0 {
		return e.state
	}
	return strings.Join(stderrLines[max(0, len(stderrLines)-3):], " ")
}

// tailBuffer retains the last 8 KiB written to it.
type tailBuffer []byte

func (t *tailBuffer) Write(p []byte) (int, error) {
	const maxBytes = 8 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-maxBytes):]
	return len(p), nil
}
