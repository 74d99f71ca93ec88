package compare

import (
	"context"
	"testing"

	"roundtable/bench/kit"
	"roundtable/rt"
)

func benchmarkBacklog(b *testing.B) {
	roundtableCount, turns := selectSize(20_000, 1200), selectSize[int64](5000, 500)
	results.addMethodNote("Backlog", "%d `sequential` roundtables are started through the API while the model holds its replies, so that "+
		"1,000 turns run and the rest queue. The model then answers at once, and the next %d calls are timed.", roundtableCount, turns)

	kit.RunOnEachDatabase(b, func(b *testing.B, driver kit.Driver) {
		m, release, targetReached := newModel(b, typicalReplyChars), make(chan struct{}), make(chan struct{}, 1)
		var targetCalls int64
		m.setDelayFunc(func(ctx context.Context) {
			select {
			case <-ctx.Done():
			case <-release:
				if m.callCount.Load() >= targetCalls {
					select {
					case targetReached <- struct{}{}:
					default:
					}
				}
			}
		})
		s := startBot(b, m.URL(), driver, nil)
		for i := range roundtableCount {
			s.startRoundtable(startRequest{Topic: formatTopic(i), Mode: rt.Sequential, Rounds: 1})
		}
		targetCalls = m.callCount.Load() + turns
		elapsed := measureDuration(func() { close(release); <-targetReached })
		peak := s.readUsage().PeakMiB
		s.Kill()
		results.addRows(b, resultRow{
			metric:    formatText("A backlog of %d roundtables, %s", roundtableCount, driverNames[driver]),
			botResult: formatText("%.0f turns a second, in %.0f MiB", float64(turns)/elapsed.Seconds(), peak),
		})
	})
}
