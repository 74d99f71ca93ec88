// Package terminal displays a roundtable in a terminal and reads the moderator's commands.
package terminal

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"roundtable/adapters/markdown"
	"roundtable/bot/relay"
	"roundtable/bot/turns"
	"roundtable/moderator/card"
	"roundtable/rt"
)

// Platform is the terminal's platform name.
const Platform = rt.Terminal

// Terminal prints cards sequentially. On a TTY it maintains a live region below them, with the running turns and the input line.
// It is safe for concurrent use.
type Terminal struct {
	in  io.Reader
	out io.Writer
	// inFD and outFD are notTTY if the stream is not a TTY.
	inFD, outFD int
	useColor    bool

	mu              sync.Mutex
	activeTurns     []turns.ProgressEvent // in start order
	currentInput    *inputLine            // nil unless the prompt is shown
	liveRowWidths   []int                 // rows above the cursor
	redrawScheduled bool
}

var _ relay.Platform = (*Terminal)(nil)

const notTTY = -1

// New returns a Terminal that uses in and out. It uses color on a TTY unless NO_COLOR is set.
func New(in io.Reader, out io.Writer) *Terminal {
	t := &Terminal{in: in, out: out, inFD: getTTYDescriptor(in), outFD: getTTYDescriptor(out)}
	t.useColor = t.outFD != notTTY && os.Getenv("NO_COLOR") == ""
	return t
}

func getTTYDescriptor(stream any) int {
	if f, ok := stream.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return int(f.Fd())
	}
	return notTTY
}

// IsInteractive reports whether both streams are TTYs.
func (t *Terminal) IsInteractive() bool { return t.inFD != notTTY && t.outFD != notTTY }

// PrintCard prints a private response.
func (t *Terminal) PrintCard(content card.Card) {
	// A write error recurs in the next PostMessage, which reports it.
	_ = t.printMessage(relay.Message{Speaker: content.Speaker, Text: content.Body, Note: content.Footer, Buttons: content.Buttons})
}

// SplitCard returns content.Body as a single text.
func (t *Terminal) SplitCard(content card.Card) []string { return []string{content.Body} }

// GetRateLimits returns no limits.
func (t *Terminal) GetRateLimits(rt.Location, relay.Op) []relay.RateLimit { return nil }

// PostMessage prints m and returns m.Key as its ID, which is unique across runs.
func (t *Terminal) PostMessage(_ context.Context, _ rt.Location, m relay.Message) (rt.MessageID, error) {
	if err := t.printMessage(m); err != nil {
		return "", err
	}
	return rt.MessageID(m.Key), nil
}

// EditMessage is a no-op: progress appears in the live region, and results in separate cards.
func (t *Terminal) EditMessage(context.Context, rt.Location, rt.MessageID, relay.Message) error {
	return nil
}

// DeleteMessage is a no-op, because a terminal has one sender and no duplicates.
func (t *Terminal) DeleteMessage(context.Context, rt.Location, rt.MessageID) error { return nil }

// FindMessage returns an empty ID, because the output of an earlier run is not on this screen.
func (t *Terminal) FindMessage(context.Context, rt.Location, relay.Message, relay.SearchWindow) (rt.MessageID, error) {
	return "", nil
}

// OpenThread returns rootMessageID as the thread ID.
func (t *Terminal) OpenThread(_ context.Context, _ rt.Location, rootMessageID rt.MessageID, _ string) (string, error) {
	return string(rootMessageID), nil
}

// SendPrivateMessage prints content, because the terminal has only one user.
func (t *Terminal) SendPrivateMessage(_ context.Context, _ rt.Person, _ string, content card.Card) error {
	t.PrintCard(content)
	return nil
}

// FormatLink returns "", because terminal messages have no URL.
func (t *Terminal) FormatLink(rt.Location, rt.MessageID) string { return "" }

func (t *Terminal) printMessage(m relay.Message) error {
	text := t.renderMessage(m)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.removeActiveTurn(m.Speaker)
	if err := t.writeOutput(text); err != nil {
		return &relay.Error{
			Kind:        relay.Unreachable,
			Remediation: "The output was closed. Run it again with somewhere to print to.",
			Err:         fmt.Errorf("printing a card: %w", err),
		}
	}
	return nil
}

// renderMessage returns the lines of m followed by a blank line.
func (t *Terminal) renderMessage(m relay.Message) string {
	var lines []string
	if m.Speaker != "" {
		lines = append(lines, t.applyStyle(selectNameStyle(m.Speaker), "● "+sanitizeLine(m.Speaker)))
	}
	if body := markdown.RenderTerminal(m.Text, t.useColor); body != "" {
		lines = append(lines, body)
	}
	if m.File != nil {
		lines = append(lines, strings.TrimRight(markdown.StripControlChars(m.File.Content), "\n"))
	}
	if !m.Deadline.IsZero() {
		lines = append(lines, "Deadline: "+card.FormatTime(m.Deadline.Local()))
	}
	if m.Note != "" {
		lines = append(lines, t.applyStyle(styleDim, sanitizeLine(m.Note)))
	}
	if hint := formatButtonHint(m.Buttons); hint != "" && t.IsInteractive() {
		lines = append(lines, t.applyStyle(styleDim, hint))
	}
	if len(lines) == 0 {
		return ""
	}
	text := strings.Join(lines, "\n")
	if t.outFD != notTTY {
		width, _ := t.getSize()
		text = wrapText(text, width)
	}
	return text + "\n\n"
}

// formatButtonHint lists the typed commands equivalent to buttons. Those of the menu are on a second line.
func formatButtonHint(buttons []card.Button) string {
	var lines []string
	addLine := func(label string, buttons []card.Button) {
		var typed []string
		for _, b := range buttons {
			if b.CommandText != "" {
				typed = append(typed, sanitizeLine(b.CommandText))
			}
		}
		if len(typed) > 0 {
			lines = append(lines, label+": "+strings.Join(typed, " · "))
		}
	}
	visible, menu := card.PartitionButtons(buttons)
	addLine("Type", visible)
	addLine(card.MenuLabel, menu)
	return strings.Join(lines, "\n")
}
