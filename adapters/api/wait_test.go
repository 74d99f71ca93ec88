package api_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLongPollReturnsOnTurnRemovalAndClose(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, f *fixture) {
		id := f.startRoundtable("sequential")
		ann, bob, cy := f.startLongPolls(f.joinGuest(id, "ann")), f.startLongPolls(f.joinGuest(id, "bob")), f.startLongPolls(f.joinGuest(id, "cy"))
		for _, c := range []struct {
			command      string
			answers      <-chan response
			expectedText string
		}{
			{"next", ann, `"your_turn":true,"turn_id":1`},
			{"remove bob", bob, "has been removed"},
			{"close", cy, `"work_complete":true`},
		} {
			f.sendCommand(id, c.command)
			for range 4 {
				assert.Contains(t, (<-c.answers).body, c.expectedText)
			}
		}
	})
}

func TestShutdownCompletesLongPolls(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("sequential")
	f.joinGuest(id, "ann")
	bob := f.joinGuest(id, "bob")
	f.sendCommand(id, "next")
	answers := f.startLongPolls(bob)
	f.shutDown()
	for range 4 {
		assert.Contains(t, (<-answers).NextStep, "restarting, and your seat is kept. Call wait_turn again")
	}
	assert.Contains(t, f.mustSend(operatorToken, "GET /api/roundtables/"+id+"?wait=3600", "").body, `"state":"running"`)
}

func TestLongPollIgnoresServerReadTimeout(t *testing.T) {
	t.Parallel()
	f := newFixture(t, newSQLitePath(t), func(s *http.Server) {
		s.ReadHeaderTimeout, s.ReadTimeout, s.IdleTimeout = time.Minute, 900*time.Millisecond, time.Minute
	})
	ann, startedAt := f.joinGuest(f.startRoundtable(""), "ann"), time.Now()
	assert.Contains(t, f.mustSend(ann, "GET /api/agent/wait_turn?wait=1", "").NextStep, "Call wait_turn now")
	assert.GreaterOrEqual(t, time.Since(startedAt), time.Second, "it waited")
}

func TestRateLimitIsPerToken(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("")
	ann, bob := f.joinGuest(id, "ann"), f.joinGuest(id, "bob")
	r := f.pollUntilRateLimited(ann)
	assertErrorResponse(t, r, http.StatusTooManyRequests, "too often")
	assert.Equal(t, "1", r.header.Get("Retry-After"), "Retry-After")
	f.mustSend(bob, pollRoute, "")
}

func TestAuthFailuresDoNotLimitValidTokensFromSameAddress(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("")
	assertErrorResponse(t, f.pollUntilRateLimited(id+"-guess"), http.StatusTooManyRequests, "Too many wrong ones")
	for i := range 12 {
		f.mustSend(f.joinGuest(id, fmt.Sprint("guest", i)), pollRoute, "")
	}
}

// pollUntilRateLimited polls with token until it receives a 429.
func (f *fixture) pollUntilRateLimited(token string) (r response) {
	for i := 0; i < 5000 && r.status != http.StatusTooManyRequests; i++ {
		r = f.sendRequest(token, pollRoute, "")
	}
	return r
}

// shortDeadlineWriter divides the server's read timeouts by 20.
type shortDeadlineWriter struct{ http.ResponseWriter }

func (h shortDeadlineWriter) SetReadDeadline(deadline time.Time) error {
	if !deadline.IsZero() {
		deadline = time.Now().Add(time.Until(deadline) / 20)
	}
	return http.NewResponseController(h.ResponseWriter).SetReadDeadline(deadline)
}

func TestStalledOrTruncatedBodyIsRejected(t *testing.T) {
	t.Parallel()
	f := newFixture(t, newSQLitePath(t), func(s *http.Server) {
		mux := s.Handler
		s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Stalls") == "true" {
				w = shortDeadlineWriter{w}
			}
			mux.ServeHTTP(w, r)
		})
	})
	id := f.startRoundtable("")
	ann := f.joinGuest(id, "ann")
	f.sendCommand(id, "next")
	f.mustSend(ann, pollRoute, "")
	before := f.dumpStoredState(id)

	sendPartialBody := func(closeEarly bool) response {
		conn, err := net.Dial("tcp", f.server.Listener.Addr().String())
		require.NoError(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "%s?turn_id=1 HTTP/1.1\r\nHost: bot\r\nAuthorization: Bearer %s\r\nStalls: %t\r\nContent-Length: 99\r\n\r\nWe should", speakRoute, ann, !closeEarly)
		if closeEarly {
			require.NoError(t, conn.(*net.TCPConn).CloseWrite())
		}
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		defer answer.Body.Close()
		return readResponse(answer)
	}
	assertErrorResponse(t, sendPartialBody(false), http.StatusRequestTimeout, "did not arrive")
	assertErrorResponse(t, sendPartialBody(true), http.StatusBadRequest, "cut short")
	assert.Equal(t, before, f.dumpStoredState(id), "unchanged")
	f.mustSend(ann, speakRoute+"?turn_id=1", "We should not.")
}
