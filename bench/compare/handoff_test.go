package compare

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

// finalEventDelay lets the bot read a reply's text and post the previous reply, as it does while a real model streams.
const finalEventDelay = 10 * time.Millisecond

func benchmarkHandOff(b *testing.B) {
	const rounds = 20
	roundtableCount, turns := selectSize(17, 2), rounds*len(participantNames)
	results.addMethodNote("Turn hand-off", "From the model's sending the last event of one reply to its having the next request: %d gaps in "+
		"`sequential` roundtables of %d rounds, which are posted to Slack meanwhile. That last event follows the text by %s. PostgreSQL "+
		"is on a local socket, with `fsync` on.", roundtableCount*(turns-1), rounds, formatMilliseconds(finalEventDelay))

	kit.RunOnEachDatabase(b, func(b *testing.B, driver kit.Driver) {
		m, calls, workspace := newModel(b, typicalReplyChars), make(chan callTiming, turns), slack.newFake(b, rateLimitMultiplier)
		s := startBot(b, startTimingProxy(b, m, calls), driver, workspace)
		var latencies []time.Duration
		for i := range roundtableCount {
			s.startRoundtable(startRequest{Topic: formatTopic(i), Mode: rt.Sequential, Rounds: rounds, Channel: slack.formatChannelRef(workspace)})
			var last callTiming
			for turn := range turns {
				select {
				case next := <-calls:
					if turn > 0 {
						latencies = append(latencies, next.requestedAt.Sub(last.endedAt))
					}
					last = next
				case <-time.After(harness.Timeout):
					b.Fatal("the model was not called")
				}
			}
			s.waitUntilIdle()
		}
		m.assertCallCount(b, roundtableCount*turns)
		results.addRows(b, resultRow{
			metric: "Turn hand-off, " + driverNames[driver], botResult: formatPercentiles(latencies),
			target: "p99 ≤ 10 ms", targetMet: kit.Percentile(latencies, 99) <= 10*time.Millisecond,
		})
	})
}

// callTiming stores the arrival time of a request (requestedAt) and the send time of its final event (endedAt).
type callTiming struct{ requestedAt, endedAt time.Time }

// startTimingProxy starts a proxy for m that delays each reply's final event, and returns the proxy URL.
func startTimingProxy(b *testing.B, m *model, calls chan<- callTiming) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requestedAt := time.Now()
		response, err := http.Post(m.URL()+r.URL.Path, r.Header.Get("Content-Type"), r.Body)
		if err != nil {
			b.Error(err)
			return
		}
		defer response.Body.Close()
		stream, _ := io.ReadAll(response.Body) // a truncated stream fails the check below
		end := bytes.LastIndex(stream, []byte(`"finish_reason":"stop"`))
		if end < 0 {
			b.Errorf("the model's reply has no end: %s", stream)
			return
		}
		w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
		_, _ = w.Write(stream[:end])
		_ = http.NewResponseController(w).Flush()
		time.Sleep(finalEventDelay)
		calls <- callTiming{requestedAt, time.Now()}
		_, _ = w.Write(stream[end:])
	}))
	b.Cleanup(server.Close)
	return server.URL
}
