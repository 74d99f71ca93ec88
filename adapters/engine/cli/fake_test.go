package cli_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
)

// TestMain lets the test binary act as a fake CLI, or as a bot that runs one.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == "--version":
		fmt.Println("fake-cli 1.10.0")
	case len(os.Args) > 2 && os.Args[1] == "fake":
		runFakeCLI(os.Args[2], os.Args[3:])
	default:
		os.Exit(m.Run())
	}
	syscall.Exit(0) // skips the race detector's 1 s exit delay
}

// runFakeCLI simulates scenario, printing lines of the form "say TEXT", "fail STATUS" and "done".
func runFakeCLI(scenario string, args []string) {
	printText := func(text string) { fmt.Printf("say %s\n", encodeJSON(text)) }
	switch scenario {
	case "prompt":
		prompt, _ := io.ReadAll(os.Stdin)
		printText(string(prompt))
	case "shell":
		out, _ := exec.Command("/bin/sh", "-c", args[0]).CombinedOutput()
		printText(string(out))
	case "flood":
		for {
			fmt.Print(strings.Repeat("x", 1<<20))
		}
	case "crash":
		fmt.Fprintln(os.Stderr, args[0])
		os.Exit(3)
	case "fail":
		fmt.Println("fail", args[0])
		time.Sleep(time.Hour)
	case "linger":
		printText("answer")
		fmt.Println("done")
		time.Sleep(time.Hour)
	case "hang", "abandon": // This process and a grandchild both hold the named pipe open.
		signal.Ignore(syscall.SIGTERM)
		pipe, _ := os.OpenFile(args[0], os.O_WRONLY, 0)
		child := exec.Command("/bin/sh", "-c", "sleep 3600 & echo ready")
		child.Stdout = pipe
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: len(args) > 1}
		_ = child.Run()
		if scenario == "hang" {
			printText("working")
			time.Sleep(time.Hour)
		}
	case "bot":
		_, _ = newEngine(newDriver(args...)).Run(context.Background(), turns.Request{}, func(turns.Progress) { fmt.Println("running") })
	}
	fmt.Print("done") // The last line needs no newline.
}

func encodeJSON(text string) []byte {
	line, _ := json.Marshal(text)
	return line
}

func newDriver(args ...string) cli.Driver {
	return cli.Driver{
		Name: "fake", MinVersion: "1.9.0", NPMPackage: "fake-cli", LoginHint: "run `fake login`",
		InheritedEnv: []string{"FAKE_API_KEY"},
		BuildCommand: func(cli.Turn) (cli.Command, error) { return cli.Command{Args: append([]string{"fake"}, args...)}, nil },
		NewDecoder: func(s *cli.Stream) func([]byte) {
			return func(line []byte) {
				switch kind, rest, _ := strings.Cut(strings.TrimSpace(string(line)), " "); kind {
				case "say":
					var text string
					_ = json.Unmarshal([]byte(rest), &text)
					s.AppendText(text)
				case "fail":
					f := cli.ReportedError{Message: "no"}
					_, _ = fmt.Sscan(rest, &f.HTTPStatus)
					s.FailTurn(f)
				case "done":
					s.FinishTurn()
				}
			}
		},
	}
}

func newEngine(d cli.Driver) *cli.Engine { return cli.New(d, cli.Config{Command: getExecutablePath()}) }

func getExecutablePath() string {
	path, _ := os.Executable()
	return path
}

func ignoreProgress(turns.Progress) {}

func runTurn(t *testing.T, e *cli.Engine, req turns.Request) string {
	t.Helper()
	actual, err := e.Run(t.Context(), req, ignoreProgress)
	require.NoError(t, err)
	return actual.Text
}

func runFailingTurn(t *testing.T, e *cli.Engine, req turns.Request) *turns.Failure {
	t.Helper()
	_, err := e.Run(t.Context(), req, ignoreProgress)
	f, ok := errors.AsType[*turns.Failure](err)
	if !ok {
		t.Fatalf("actual %v, expected a failure", err)
	}
	return f
}

// livenessPipe is a named pipe that reaches EOF when every process that holds it has exited.
type livenessPipe struct {
	path  string
	ready chan *os.File
}

func newLivenessPipe(t *testing.T) livenessPipe {
	l := livenessPipe{t.TempDir() + "/pipe", make(chan *os.File, 1)}
	require.NoError(t, syscall.Mkfifo(l.path, 0o600))
	go func() {
		pipe, _ := os.Open(l.path)
		_, _ = bufio.NewReader(pipe).ReadString('\n')
		l.ready <- pipe
	}()
	return l
}

func (l livenessPipe) assertClosed(t *testing.T) {
	t.Helper()
	closed := make(chan error, 1)
	go func() {
		pipe := <-l.ready
		_, err := io.ReadAll(pipe)
		closed <- errors.Join(err, pipe.Close())
	}()
	select {
	case err := <-closed:
		require.NoError(t, err)
	case <-time.After(20 * time.Second):
		t.Fatal("a process is still running")
	}
}
