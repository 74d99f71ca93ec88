package compare

import (
	"context"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/chat"
	"roundtable/rt"
)

func benchmarkPromptBytes(b *testing.B) {
	const rounds = 10
	results.addMethodNote("Prompt bytes", "The text of every message that the model receives in %d turns, without JSON. The bot has its default "+
		"`history_chars`, and AutoGen its default context, which is the whole transcript. In `sequential` every turn is a speech, as in AutoGen.",
		rounds*len(participantNames))
	for _, chars := range []int{typicalReplyChars, longReplyChars} {
		measureBytes := func(runDebates func(modelURL string)) (bytes int) {
			m := newModel(b, chars)
			runDebates(m.URL())
			m.assertCallCount(b, rounds*len(participantNames))
			for _, request := range m.Requests() {
				bytes += request.TextBytes
			}
			return bytes
		}
		peer := measureBytes(func(url string) { startAutoGen(b, url).runDebates(1, rounds) })
		measureBot := func(mode rt.Mode) int {
			return measureBytes(func(url string) {
				s := startBot(b, url, kit.SQLite, nil)
				s.waitForRounds(s.startRoundtable(startRequest{Topic: formatTopic(0), Mode: mode, Rounds: rounds}))
			})
		}
		defaultMode, sequential := measureBot(""), measureBot(rt.Sequential)
		results.addRows(b, resultRow{
			formatText("Prompt bytes over %d rounds, replies of %d characters", rounds, chars),
			formatText("%d, %.3f × (`sequential`: %d, %.3f ×)", defaultMode, computeRatio(defaultMode, peer), sequential, computeRatio(sequential, peer)),
			formatText("AutoGen %d", peer), "≤ 0.2 × in the default mode", computeRatio(defaultMode, peer) <= 0.2,
		})
	}
}

func benchmarkConcurrency(b *testing.B) {
	const rounds = 1 // AutoGen takes over a minute per round
	roundtableCount := selectSize(200, 10)
	turns := roundtableCount * rounds * len(participantNames)
	results.addMethodNote("Many at once", "%d roundtables of %d turns each, through the API in `sequential`, so that both sides have the same "+
		"calls in flight. The model holds its first replies until every roundtable has asked, and then takes %s a call. CPU is the "+
		"process's user and system time after one round to warm up, and memory its peak resident size, both from `/proc`.",
		roundtableCount, rounds*len(participantNames), formatSeconds(getModelLatency()))

	// measureCost returns the CPU time per turn and the peak memory of process during runDebates.
	measureCost := func(m *model, process *os.Process, runDebates func(roundtableCount, rounds int)) (cpuPerTurn time.Duration, peakMiB float64) {
		runDebates(1, 1)
		m.assertCallCount(b, len(participantNames))
		var requestCount atomic.Int64
		allRequested := make(chan struct{})
		m.setDelayFunc(func(ctx context.Context) {
			if requestCount.Add(1) == int64(roundtableCount) {
				close(allRequested)
			}
			select {
			case <-allRequested:
				time.Sleep(getModelLatency())
			case <-ctx.Done():
			}
		})
		before := kit.ReadUsage(b, process)
		runDebates(roundtableCount, rounds)
		after := kit.ReadUsage(b, process)
		m.assertCallCount(b, turns)
		return (after.CPU - before.CPU) / time.Duration(turns), after.PeakMiB
	}

	m := newModel(b, typicalReplyChars)
	s := startBot(b, m.URL(), kit.SQLite, nil)
	cpu, memory := measureCost(m, s.Process, func(roundtableCount, rounds int) {
		var ids []string
		for i := range roundtableCount {
			ids = append(ids, s.startRoundtable(startRequest{Topic: formatTopic(i), Mode: rt.Sequential, Rounds: rounds}))
		}
		for _, id := range ids {
			s.waitForRounds(id)
		}
	})
	s.Stop()
	m = newModel(b, typicalReplyChars)
	peer := startAutoGen(b, m.URL())
	peerCPU, peerMemory := measureCost(m, peer.process, peer.runDebates)

	results.addRows(b, resultRow{
		formatText("CPU a turn, %d roundtables at once", roundtableCount), formatText("%s, %.3f ×", formatMilliseconds(cpu), computeRatio(cpu, peerCPU)),
		"AutoGen " + formatMilliseconds(peerCPU), "≤ 0.25 ×", computeRatio(cpu, peerCPU) <= 0.25,
	}, resultRow{
		formatText("Memory, %d roundtables at once", roundtableCount), formatText("%.0f MiB, %.3f ×", memory, computeRatio(memory, peerMemory)),
		formatText("AutoGen %.0f MiB", peerMemory), "≤ 0.25 ×", computeRatio(memory, peerMemory) <= 0.25,
	})
}

func benchmarkCPUPerTurn(b *testing.B) {
	const rounds, target = 10, 5 * time.Millisecond
	roundtableCount := selectSize(10, 2)
	turns := roundtableCount * rounds * len(participantNames)
	results.addMethodNote("The bot's CPU a turn", "All that the process uses for %d turns, in `deliberative` roundtables of %d rounds, one after "+
		"another: prompts, reading the stream, storing and, on a platform, rendering and posting with the rate limits lifted.", turns, rounds)

	measureCPUPerTurn := func(b *testing.B, clientName string, platform chat.Platform, channel string) {
		m := newModel(b, longReplyChars)
		m.setLatency(30 * time.Millisecond) // the previous round is posted during this delay
		s := startBot(b, m.URL(), kit.SQLite, platform)
		before := s.readUsage()
		for i := range roundtableCount {
			s.startRoundtable(startRequest{Topic: formatTopic(i), Mode: rt.Deliberative, Rounds: rounds, Channel: channel})
			s.waitUntilIdle()
		}
		cpu := (s.readUsage().CPU - before.CPU) / time.Duration(turns)
		m.assertCallCount(b, turns)
		results.addRows(b, resultRow{
			metric:    formatText("The bot's CPU a turn, replies of %d characters: %s", longReplyChars, clientName),
			botResult: formatMilliseconds(cpu), target: "≤ 5 ms", targetMet: cpu <= target,
		})
	}
	b.Run("api", func(b *testing.B) { measureCPUPerTurn(b, "API", nil, "") })
	for _, v := range []platformFixture{slack, discord} {
		b.Run(strings.ToLower(v.name), func(b *testing.B) {
			platform := v.newFake(b, rateLimitMultiplier)
			measureCPUPerTurn(b, v.name, platform, v.formatChannelRef(platform))
		})
	}
}
