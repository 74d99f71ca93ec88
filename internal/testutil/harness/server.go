package harness

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// Timeout limits every wait for an event. Only a failing test reaches it.
const Timeout = 40 * time.Second

// Server is a running `roundtable serve`.
type Server struct {
	*Home
	URL     string
	Process *os.Process

	cmd  *exec.Cmd
	done chan struct{}
	mu   sync.Mutex
	log  strings.Builder
}

var servingLogPattern = regexp.MustCompile(`msg=serving address=(\S+)`)

// StartServer starts the bot and returns once it is listening. Test cleanup stops it and requires exit code 0.
func (h *Home) StartServer() *Server {
	h.t.Helper()
	s := &Server{Home: h, cmd: h.NewCommand("serve"), done: make(chan struct{})}
	output, err := s.cmd.StderrPipe()
	require.NoError(h.t, err)
	s.cmd.Stdout = s.cmd.Stderr
	require.NoError(h.t, s.cmd.Start())
	s.Process = s.cmd.Process
	address := make(chan string, 1)
	go func() {
		defer close(s.done)
		lines := bufio.NewScanner(output)
		for lines.Buffer(nil, 1<<20); lines.Scan(); {
			s.mu.Lock()
			s.log.WriteString(lines.Text() + "\n")
			s.mu.Unlock()
			if m := servingLogPattern.FindStringSubmatch(lines.Text()); m != nil {
				address <- m[1]
			}
		}
		_ = s.cmd.Wait()
	}()
	h.t.Cleanup(func() {
		select {
		case <-s.done:
		default:
			s.Stop()
		}
		if h.t.Failed() {
			h.t.Logf("the bot's log:\n%s", s.Log())
		}
	})
	select {
	case a := <-address:
		s.URL = "http://" + a
	case <-s.done:
		h.t.Fatal("the bot did not start")
	}
	return s
}

// Log returns the bot's stdout and stderr so far.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Stop sends SIGTERM, and fails the test unless the bot then exits with 0.
func (s *Server) Stop() {
	s.t.Helper()
	_ = s.Process.Signal(syscall.SIGTERM)
	if code := s.Wait(); code != 0 {
		s.t.Errorf("the bot exited with %d", code)
	}
}

// Kill sends SIGKILL and waits for the bot to exit.
func (s *Server) Kill() {
	_ = s.Process.Kill()
	<-s.done
}

// Wait returns the bot's exit code.
func (s *Server) Wait() int {
	s.t.Helper()
	select {
	case <-s.done:
	case <-time.After(Timeout):
		_ = s.Process.Signal(syscall.SIGQUIT) // writes stack traces to the log
		<-s.done
		s.t.Error("the bot did not exit")
	}
	return s.cmd.ProcessState.ExitCode()
}
