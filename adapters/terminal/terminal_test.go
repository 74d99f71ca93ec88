package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"roundtable/bot/relay"
	"roundtable/bot/turns"
	"roundtable/moderator/card"
	"roundtable/rt"
)

func mustPost(t *testing.T, terminal *Terminal, m relay.Message) {
	t.Helper()
	if _, err := terminal.PostMessage(t.Context(), rt.Location{}, m); err != nil {
		t.Fatal(err)
	}
}

func newProgressEvent(turn int, name, text, activity string) turns.ProgressEvent {
	return turns.ProgressEvent{Turn: rt.TurnID(turn), Participant: name, Progress: turns.Progress{Text: text, Activity: activity}}
}

// startListening returns after the prompt is shown. The channel closes when ReadLines returns.
func startListening(ctx context.Context, s *fakeScreen, terminal *Terminal) <-chan string {
	lines := make(chan string, 8)
	go func() {
		defer close(lines)
		if err := terminal.ReadLines(ctx, func(line string) { lines <- line }); err != nil {
			s.t.Error(err)
		}
	}()
	s.t.Cleanup(func() { <-lines })
	s.waitForLines(">")
	return lines
}

var nextButtons = []card.Button{{Label: "Next", CommandText: "next"}, {Label: "Steer", CommandText: "steer TEXT"}}

func TestPipeReceivesOnlyCompletedCards(t *testing.T) {
	var out strings.Builder
	terminal := New(strings.NewReader(""), &out)
	terminal.UpdateProgress(newProgressEvent(1, "ann", "half a thought", ""))
	mustPost(t, terminal, relay.Message{Speaker: "ann\x1b[2J", Text: "**Shard** it.\x07", Note: "12 s\x1b]0;x\x07", Buttons: nextButtons})
	require.NoError(t, terminal.EditMessage(t.Context(), rt.Location{}, "1", relay.Message{Text: "edited"}))
	mustPost(t, terminal, relay.Message{File: &relay.File{Content: "# Record\x1b[1m\n"}})
	if expected := "● ann\nShard it.\n12 s\n\n# Record\n\n"; out.String() != expected || terminal.IsInteractive() {
		t.Errorf("printed %q, expected %q", out.String(), expected)
	}
}

func TestAClosedOutputIsNotRetried(t *testing.T) {
	in, out := io.Pipe()
	in.Close()
	_, err := New(in, out).PostMessage(t.Context(), rt.Location{}, relay.Message{Text: "a"})
	if e, ok := errors.AsType[*relay.Error](err); !ok || e.Kind != relay.Unreachable {
		t.Errorf("actual %v", err)
	}
}

func TestPipedInputIsReadByTheLine(t *testing.T) {
	var actual []string
	err := New(strings.NewReader("next\r\n\nclose"), io.Discard).ReadLines(t.Context(), func(line string) { actual = append(actual, line) })
	if err != nil || !slices.Equal(actual, []string{"next", "close"}) {
		t.Errorf("actual %q, %v", actual, err)
	}
}

func TestStopCanBeTypedWhileRepliesStream(t *testing.T) {
	s, terminal := newFakeScreen(t, 24, 12)
	lines := startListening(t.Context(), s, terminal)
	terminal.UpdateProgress(newProgressEvent(1, "ann", "", "reading db/orders_by_customer.go"))
	terminal.UpdateProgress(newProgressEvent(2, "bo", "고객 단위로 나누면 조회가 빨라집니다\x1b[2J", ""))
	s.sendKeys("st")
	s.waitForLines("○ ann reading db/order…", "○ bo writing", "  고객 단위로 나누면", "  조회가 빨라집니다", "> st")

	mustPost(t, terminal, relay.Message{Speaker: "bo", Text: "- Shard it by customer, not by order.", Buttons: nextButtons})
	cardLines := []string{"● bo", "• Shard it by customer,", "  not by order.", "Type: next · steer TEXT", ""}
	s.waitForLines(append(cardLines, "○ ann reading db/order…", "> st")...)

	s.sendKeys("op\r")
	if line := <-lines; line != "stop" {
		t.Errorf("read %q", line)
	}
	terminal.UpdateProgress(turns.ProgressEvent{Turn: 1, Done: true})
	terminal.PrintCard(card.Card{Body: "Stopped."})
	s.waitForLines(append(cardLines, "> stop", "", "Stopped.", "", ">")...)
}

func TestManyActiveTurnsFitScreenAndRedrawAtBoundedRate(t *testing.T) {
	s, terminal := newFakeScreen(t, 20, 6)
	start := time.Now()
	var wg sync.WaitGroup
	for turn := range 12 {
		wg.Go(func() {
			for n := range 500 {
				terminal.UpdateProgress(newProgressEvent(turn, "p", fmt.Sprint(n), ""))
			}
		})
	}
	wg.Wait()
	s.waitForLines("○ p writing", "○ p writing", "○ p writing", "and 9 more")
	if frames := strings.Count(s.output(), "\x1b[J"); frames > int(time.Since(start)/frameInterval) {
		t.Errorf("%d frames in %v", frames, time.Since(start))
	}
	for turn := range 12 {
		terminal.UpdateProgress(turns.ProgressEvent{Turn: rt.TurnID(turn), Done: true})
	}
	s.waitForLines()
}

func TestLineEditingHandlesWideCharacters(t *testing.T) {
	s, terminal := newFakeScreen(t, 16, 6)
	lines := startListening(t.Context(), s, terminal)
	s.sendKeys("가나다라\x7f\x1b[D")
	s.waitForLines("> 가나▏다")
	s.sendKeys("\x05마바사아자차")
	s.waitForLines("> 마바사아자차")
	s.sendKeys("\r\x1b[A\x1b!\r")
	for _, expected := range []string{"가나다마바사아자차", "가나다마바사아자차!"} {
		if line := <-lines; line != expected {
			t.Errorf("read %q, expected %q", line, expected)
		}
	}
}

func TestAPasteIsOneLine(t *testing.T) {
	s, terminal := newFakeScreen(t, 40, 6)
	lines := startListening(t.Context(), s, terminal)
	s.sendKeys("steer " + pasteStart + "one\rclose\r\n~two\x03" + pasteEnd)
	s.waitForLines("> steer one↵close↵~two")
	long := strings.Repeat("긴 글\n", 4000)
	s.sendKeys(pasteStart + long + pasteEnd + "end\r")
	if line := <-lines; line != "steer one\nclose\n~two"+long+"end" {
		t.Errorf("read %d bytes: %.40q", len(line), line)
	}
}

func TestEveryExitPathRestoresTerminalState(t *testing.T) {
	for name, keys := range map[string]string{"Ctrl-C": "half\x03", "Ctrl-D": "\x04", "context": ""} {
		t.Run(name, func(t *testing.T) {
			s, terminal := newFakeScreen(t, 40, 6)
			before, _ := term.GetState(terminal.inFD)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			lines := startListening(ctx, s, terminal)
			if s.sendKeys(keys); keys == "" {
				cancel()
			}
			if line, open := <-lines; open {
				t.Errorf("read %q", line)
			}
			s.waitForLines()
			after, _ := term.GetState(terminal.inFD)
			assert.Equal(t, before, after, "terminal state")
			assert.Contains(t, s.output(), disableBracketedPaste)
		})
	}
}

func TestNoColorDisablesStyling(t *testing.T) {
	styling := regexp.MustCompile(`\x1b\[[\d;]*m`)
	for _, setting := range []string{"", "1"} {
		t.Setenv("NO_COLOR", setting)
		s, terminal := newFakeScreen(t, 40, 6)
		mustPost(t, terminal, relay.Message{Speaker: "ann", Text: "**Yes**", Note: "12 s"})
		s.waitForLines("● ann", "Yes", "12 s")
		if styling.MatchString(s.output()) != (setting == "") {
			t.Errorf("with NO_COLOR=%q it printed %q", setting, s.output())
		}
	}
}
