package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"roundtable/internal/testutil/harness"
)

// console is `roundtable run` on a pseudo-terminal.
type console struct {
	t                *testing.T
	ptyMaster        *os.File
	output           chan string
	printed          string
	readOffset       int // bytes of plain output consumed by earlier expectations
	wait             func() harness.Result
	getTerminalState func() term.State
	initialState     term.State
}

func startConsole(t *testing.T, home *harness.Home, args ...string) *console {
	t.Helper()
	ptyMaster, tty, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	t.Cleanup(func() { _, _ = tty.Close(), ptyMaster.Close() })
	_ = pty.Setsize(tty, &pty.Winsize{Rows: 40, Cols: 200})
	c := &console{t: t, ptyMaster: ptyMaster, output: make(chan string, 1<<12)}
	c.getTerminalState = func() term.State {
		state, err := term.GetState(int(ptyMaster.Fd()))
		require.NoError(t, err)
		return *state
	}
	c.initialState = c.getTerminalState()
	cmd := home.NewCommand(append([]string{"run"}, args...)...)
	cmd.Stdin, cmd.Stdout = tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	c.wait = harness.StartCommand(t, cmd)
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := ptyMaster.Read(buffer)
			if err != nil {
				return
			}
			c.output <- string(buffer[:n])
		}
	}()
	return c
}

var ansiEscapePattern = regexp.MustCompile(`\x1b\[[0-?]*[@-~]`)

// expectOutput waits for each of texts in order, starting at readOffset.
func (c *console) expectOutput(texts ...string) {
	c.t.Helper()
	timeout := time.After(harness.Timeout)
	for len(texts) > 0 {
		plainOutput := ansiEscapePattern.ReplaceAllString(c.printed, "")
		if index := strings.Index(plainOutput[c.readOffset:], texts[0]); index >= 0 {
			c.readOffset, texts = c.readOffset+index+len(texts[0]), texts[1:]
			continue
		}
		select {
		case chunk := <-c.output:
			c.printed += chunk
		case <-timeout:
			c.t.Fatalf("timed out waiting for %q, in:\n%s", texts[0], plainOutput)
		}
	}
}

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
)

func (c *console) sendKeys(keys string) {
	c.t.Helper()
	if _, err := c.ptyMaster.WriteString(keys); err != nil {
		c.t.Fatal(err)
	}
}

func (c *console) sendLine(line string) { c.sendKeys(line + "\r") }

// waitForExit waits for the process to exit and asserts that it restored the terminal state.
func (c *console) waitForExit() harness.Result {
	c.t.Helper()
	result := c.wait()
	assert.Equal(c.t, c.initialState, c.getTerminalState(), "the terminal's settings were not restored")
	return result
}

func TestAModeratorSteersVotesAndAdoptsInTheTerminal(t *testing.T) {
	t.Parallel()
	fixture := botOptions{participants: []string{"ann", "bob"}}.newFixture(t)
	c := startConsole(t, fixture.home, "--mode", "sequential", "Shard?")
	c.expectOutput("● ann", "● bob", "Over to you", "Type: ")

	c.sendLine("stear Focus on cost")
	c.expectOutput("steer")
	c.sendLine("steer Focus on cost")
	c.expectOutput("bob speaks in round 3", "Over to you")
	harness.AssertContains(t, fixture.GetPrompt(t, "ann", 3), "Shard?", "Focus on cost")

	c.sendLine("propose Add a replica.")
	c.expectOutput("Item 1 waits for mia")
	c.sendLine("vote block")
	c.expectOutput("needs a reason")
	c.sendLine("vote block No rollback plan")
	c.expectOutput("Item 1: blocked", "No rollback plan")
	c.sendLine("revise 1 Add a replica behind a flag.")
	c.expectOutput("Item 1, version 2 waits for mia")
	c.sendLine("vote approve")
	c.expectOutput("Item 1, version 2: approved", "Decision record")
	c.sendLine("adopt")
	c.expectOutput("mia adopted")

	requireSuccess(t, c.waitForExit())
	item := exportOnlyRun(t, fixture.home).Items[0]
	assertAllVotersReported(t, item, "ann", "bob", "mia")
	if item.Outcome != "approved" {
		t.Errorf("actual %+v", item)
	}
}

func TestCtrlDExitsWithRecord(t *testing.T) {
	t.Parallel()
	home := botOptions{}.newFixture(t).home
	c := startConsole(t, home, "--propose", "Add a replica.", "Shard?")
	c.expectOutput("Item 1 waits for mia")
	c.sendLine("start Another topic")
	c.expectOutput("Ctrl-D")
	c.sendKeys(ctrlD)
	c.expectOutput("Decision record", "Item 1: deferred", "mia")
	requireSuccess(t, c.waitForExit())
}

func TestTheTerminalStaysOpenAfterCloseToResume(t *testing.T) {
	t.Parallel()
	c := startConsole(t, botOptions{}.newFixture(t).home, "Shard?")
	c.expectOutput("Over to you")
	c.sendLine("close")
	c.expectOutput("Decision record")
	c.sendLine("resume")
	c.expectOutput("reopened")
	c.sendKeys(ctrlD)
	c.expectOutput("mia closed the roundtable")
	requireSuccess(t, c.waitForExit())
}

func TestCtrlCInMidRoundEndsInARecord(t *testing.T) {
	t.Parallel()
	g := harness.NewBarrier()
	c := startConsole(t, newBlockingOptions(g).newFixture(t).home, "Shard?")
	c.expectOutput("The view of ann.")
	c.sendLine("status")
	c.expectOutput("> status")
	c.sendKeys(ctrlC)
	c.expectOutput("Decision record", "The view of ann.")
	assertExit(t, c.waitForExit(), 0)
}

func TestTerminalStreamsPartialReply(t *testing.T) {
	t.Parallel()
	g := harness.NewBarrier()
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"The first half "}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		g.Wait(r.Context())
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"and the rest."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(model.Close)
	c := startConsole(t, harness.NewHome(t, harness.BuildParticipantConfig(model.URL+"/v1", "ann")), "Shard?")
	c.expectOutput("○ ann writing", "The first half")
	close(g.Release)
	c.expectOutput("● ann", "The first half and the rest.", "Over to you")
}
