package compare

import (
	"strings"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/rt"
)

// measuredBot is a bot under comparison, with its durations by command name.
type measuredBot struct {
	*bot
	durations map[string][]time.Duration
}

func benchmarkGrowth(b *testing.B) {
	samples, round, branches := selectSize(50, 6), selectSize(100, 12), selectSize(100_000, 2000)
	// A long roundtable is slow to create, so each one provides multiple samples, one per round.
	const samplesPerLongRoundtable = 25
	results.addMethodNote("Growth", "The median of %d timings of each command through the API, on three bots that are sampled in turn. The "+
		"baseline is a `deliberative` roundtable after round 2, in a store that holds only the earlier samples. The long one is after "+
		"rounds %d to %d. The full store has %d more branches in the same channel, as heads with no log or record. The worst command decides.",
		samples, round, round+min(samples, samplesPerLongRoundtable)-1, branches)

	kit.RunOnEachDatabase(b, func(b *testing.B, driver kit.Driver) {
		m := newModel(b, typicalReplyChars)
		newMeasuredBot := func() measuredBot {
			return measuredBot{startBot(b, m.URL(), driver, nil), map[string][]time.Duration{}}
		}
		base, long, full := newMeasuredBot(), newMeasuredBot(), newMeasuredBot()
		full.db.InsertBranches(rt.LocalChannel, rt.Operator, branches)

		var longID string
		for i := range samples {
			if i%samplesPerLongRoundtable == 0 {
				longID = long.prepareRoundtable(m, i, round)
			}
			base.sampleCommands(m, base.prepareRoundtable(m, i, 2))
			full.sampleCommands(m, full.prepareRoundtable(m, i, 2))
			long.sampleCommands(m, longID)
		}
		suffix := ", " + driverNames[driver]
		results.addRows(b,
			long.compareWith(base, formatText("Growth: at round %d", round)+suffix, "status", "comment", "next"),
			full.compareWith(base, formatText("Growth: with %d branches", branches)+suffix, "start", "status", "comment", "next"))
	})
}

func (s measuredBot) timeCommand(name string, command func()) {
	s.durations[name] = append(s.durations[name], measureDuration(command))
}

// prepareRoundtable runs a new roundtable for the given rounds and returns its ID.
func (s measuredBot) prepareRoundtable(m *model, i, rounds int) (id string) {
	s.timeCommand("start", func() {
		id = s.startRoundtable(startRequest{Topic: formatTopic(i), Mode: rt.Deliberative, Rounds: rounds})
	})
	s.waitUntilIdle()
	m.assertCallCount(s.b, rounds*len(participantNames))
	return id
}

// sampleCommands times a query, a write-only command and a command that starts a round.
func (s measuredBot) sampleCommands(m *model, id string) {
	for _, line := range []string{"status", "comment The November sale freezes all migrations.", "next"} {
		name, _, _ := strings.Cut(line, " ")
		s.timeCommand(name, func() { s.sendCommand(id, line) })
	}
	s.waitUntilIdle()
	m.assertCallCount(s.b, len(participantNames))
}

func (s measuredBot) compareWith(base measuredBot, measure string, commands ...string) resultRow {
	r := resultRow{metric: measure, target: "≤ 1.5 ×", targetMet: true}
	var parts []string
	for _, name := range commands {
		largeMedian, smallMedian := kit.Percentile(s.durations[name], 50), kit.Percentile(base.durations[name], 50)
		parts = append(parts, formatText("`%s` %s, %.2f ×", name, formatMilliseconds(largeMedian), computeRatio(largeMedian, smallMedian)))
		r.targetMet = r.targetMet && computeRatio(largeMedian, smallMedian) <= 1.5
	}
	r.botResult = strings.Join(parts, "; ")
	return r
}
