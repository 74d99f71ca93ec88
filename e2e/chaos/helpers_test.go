package chaos

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"roundtable/internal/testutil/harness"
)

var apiURLPattern = regexp.MustCompile(`api_url = ".*"`)

// callBlocker blocks the model calls of the participants in names until release is closed.
type callBlocker struct {
	names   []string
	release chan struct{}
	// blocked receives a value for each blocked call.
	blocked chan struct{}
}

func newCallBlocker(names ...string) callBlocker {
	return callBlocker{names, make(chan struct{}), make(chan struct{}, 256)}
}

func (g callBlocker) blockCall(ctx context.Context, turn harness.Turn) string {
	if slices.Contains(g.names, turn.Name) {
		g.blocked <- struct{}{}
		select {
		case <-g.release:
		case <-ctx.Done():
		}
	}
	return ""
}

func (g callBlocker) combineWith(other callBlocker) func(context.Context, harness.Turn) string {
	return func(ctx context.Context, turn harness.Turn) string {
		return g.blockCall(ctx, turn) + other.blockCall(ctx, turn)
	}
}

func waitForEvent(t *testing.T, description string, event <-chan struct{}) {
	t.Helper()
	select {
	case <-event:
	case <-time.After(harness.Timeout):
		t.Fatal("timed out waiting for " + description)
	}
}

// waitForLog waits until the log of s contains text at least minCount times.
func waitForLog(t *testing.T, s *harness.Server, minCount int, text string) {
	t.Helper()
	waitUntil(t, "a log of "+text, func() bool { return strings.Count(s.Log(), text) >= minCount })
}

func isReady(s *harness.Server) bool {
	response, err := http.Get(s.URL + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
