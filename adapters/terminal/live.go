package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"roundtable/bot/turns"
)

const (
	// frameInterval is the minimum time between progress redraws.
	frameInterval = 80 * time.Millisecond
	// maxTailRows limits the rows shown per turn, and maxTailBytes the text read to fill them.
	maxTailRows  = 4
	maxTailBytes = 4096
)

// UpdateProgress shows event in the live region. It is a no-op without a TTY and is cheap to call often.
func (t *Terminal) UpdateProgress(event turns.ProgressEvent) {
	if t.outFD == notTTY {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.activeTurns, func(turn turns.ProgressEvent) bool { return turn.Branch == event.Branch && turn.Turn == event.Turn })
	switch {
	case event.Done && i < 0:
		return
	case event.Done:
		t.activeTurns = slices.Delete(t.activeTurns, i, i+1)
	case i < 0:
		t.activeTurns = append(t.activeTurns, event)
	default:
		t.activeTurns[i] = event
	}
	if len(t.activeTurns) == 0 {
		t.redrawLiveRegion() // immediately, because the program may exit before the next frame
	} else if !t.redrawScheduled {
		t.redrawScheduled = true
		time.AfterFunc(frameInterval, t.drawNextFrame)
	}
}

func (t *Terminal) drawNextFrame() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.redrawScheduled = false; len(t.activeTurns) > 0 {
		t.redrawLiveRegion()
	}
}

func (t *Terminal) removeActiveTurn(name string) {
	t.activeTurns = slices.DeleteFunc(t.activeTurns, func(turn turns.ProgressEvent) bool { return turn.Participant == name })
}

// redrawLiveRegion ignores write errors; the next PostMessage reports them.
func (t *Terminal) redrawLiveRegion() { _ = t.writeOutput("") }

// writeOutput prints text permanently and redraws the live region below it, in one write to avoid flicker.
func (t *Terminal) writeOutput(text string) error {
	if t.outFD == notTTY {
		_, err := io.WriteString(t.out, text)
		return err
	}
	width, height := t.getSize()
	var b strings.Builder
	rowsToErase := 0
	for _, rowWidth := range t.liveRowWidths {
		rowsToErase += max((rowWidth+width-1)/width, 1) // the row wraps if the window was narrowed
	}
	if b.WriteString("\r"); rowsToErase > 0 {
		fmt.Fprintf(&b, "\x1b[%dA", rowsToErase)
	}
	b.WriteString("\x1b[J" + text)

	// Leave the last column empty, because terminals differ in when it wraps.
	t.liveRowWidths = t.liveRowWidths[:0]
	for _, row := range t.renderProgress(width-1, height-2) {
		row = displayWidth.TruncateString(row, width-1, "…")
		t.liveRowWidths = append(t.liveRowWidths, displayWidth.String(row))
		b.WriteString(row + "\n")
	}
	screen := b.String()
	if t.currentInput != nil { // raw mode
		screen = strings.ReplaceAll(screen, "\n", "\r\n") + t.renderPromptRow(width-1)
	}
	_, err := io.WriteString(t.out, screen)
	return err
}

func (t *Terminal) getSize() (width, height int) {
	width, height, err := term.GetSize(t.outFD)
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// renderProgress returns at most height rows, because rows scrolled off the screen cannot be erased.
func (t *Terminal) renderProgress(width, height int) (rows []string) {
	if len(t.activeTurns) == 0 || height < 1 {
		return nil
	}
	rowsPerTurn := min(height/len(t.activeTurns)-1, maxTailRows)
	for i, turn := range t.activeTurns {
		if remaining := len(t.activeTurns) - i; len(rows) == height-1 && remaining > 1 {
			return append(rows, t.applyStyle(styleDim, fmt.Sprintf("and %d more", remaining)))
		}
		activity := "thinking"
		if turn.Text != "" {
			activity = "writing"
		}
		name := t.applyStyle(selectNameStyle(turn.Participant), "○ "+sanitizeLine(turn.Participant))
		rows = append(rows, name+" "+t.applyStyle(styleDim, cmp.Or(sanitizeLine(turn.Activity), activity)))
		for _, row := range getTailRows(turn.Text, width-2, rowsPerTurn) {
			rows = append(rows, "  "+t.applyStyle(styleDim, row))
		}
	}
	return rows
}

// getTailRows returns the last n rows of text wrapped to width.
func getTailRows(text string, width, n int) (rows []string) {
	for line := range strings.Lines(text[max(len(text)-maxTailBytes, 0):]) {
		if line = sanitizeLine(line); line != "" {
			rows = append(rows, wrapWords(line, width)...)
		}
	}
	rows = rows[min(max(len(rows)-n, 0), len(rows)):]
	for i, row := range rows {
		rows[i] = truncateLeft(row, width) // for scripts without spaces, keep the newest text
	}
	return rows
}
