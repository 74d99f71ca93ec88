package terminal

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// fakeScreen is the master side of a pty. It sends keys and emulates a terminal display.
type fakeScreen struct {
	t             *testing.T
	pty, tty      *os.File
	width, height int
	changed       chan struct{}

	mu  sync.Mutex
	raw []byte
}

func newFakeScreen(t *testing.T, width, height int) (*fakeScreen, *Terminal) {
	master, tty, err := pty.Open()
	if err != nil {
		t.Skipf("no pty: %v", err)
	}
	t.Cleanup(func() { tty.Close(); master.Close() })
	require.NoError(t, pty.Setsize(master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
	s := &fakeScreen{t: t, pty: master, tty: tty, width: width, height: height, changed: make(chan struct{}, 1)}
	go s.readOutput()
	return s, New(tty, tty)
}

func (s *fakeScreen) readOutput() {
	buf := make([]byte, 4096)
	for {
		n, err := s.pty.Read(buf)
		if err != nil {
			return
		}
		s.mu.Lock()
		s.raw = append(s.raw, buf[:n]...)
		s.mu.Unlock()
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

func (s *fakeScreen) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.raw)
}

func (s *fakeScreen) sendKeys(keys string) {
	if _, err := s.pty.WriteString(keys); err != nil {
		s.t.Error(err)
	}
}

var outputTokenPattern = regexp.MustCompile(`(?s)\x1b\[([?\d;]*)([A-Za-z])|.`)

// renderText emulates the output, including scrollback, with ▏ at the cursor if it is inside a row.
func (s *fakeScreen) renderText() string {
	rows, y, x := [][]string{nil}, 0, 0
	top := 0 // the cursor cannot go above the screen
	for _, m := range outputTokenPattern.FindAllStringSubmatch(s.output(), -1) {
		n, _ := strconv.Atoi(m[1])
		switch w := displayWidth.String(m[0]); {
		case m[2] == "A":
			y = max(y-n, top)
		case m[2] == "C":
			x += n
		case m[2] == "J":
			rows, rows[y] = rows[:y+1], rows[y][:min(x, len(rows[y]))]
		case m[0] == "\r":
			x = 0
		case m[0] == "\n":
			rows, y = append(rows, nil), y+1
		case w > 0:
			if x+w > s.width {
				rows, y, x = append(rows, nil), y+1, 0
			}
			rows[y] = append(append(rows[y][:min(x, len(rows[y]))], m[0]), make([]string, w-1)...)
			x += w
		}
		top = max(top, y-s.height+1)
	}
	if x < len(rows[y]) {
		rows[y][x] = "▏" + rows[y][x]
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.TrimRight(strings.Join(row, ""), " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// waitForLines blocks until the screen shows exactly lines.
func (s *fakeScreen) waitForLines(lines ...string) {
	s.t.Helper()
	expected, timeout := strings.Join(lines, "\n"), time.After(10*time.Second)
	for s.renderText() != expected {
		select {
		case <-s.changed:
		case <-timeout:
			s.t.Fatalf("the screen shows\n%s\nexpected\n%s", s.renderText(), expected)
		}
	}
}
