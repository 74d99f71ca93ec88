package compare

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
)

const (
	commandInterval = 30 * time.Millisecond
	// startBatchSize is the number of roundtables that run their first round concurrently.
	startBatchSize = 20
	// commandMarker is in the text of every command that is timed.
	commandMarker = "timed-command"
)

func benchmarkLiveRoundtables(b *testing.B) {
	roundtableCount, window := selectSize(1000, 60), selectSize(6*time.Second, 2*time.Second)
	results.addMethodNote("Live roundtables", "%d people each open one on Slack, over Socket Mode with the rate limits lifted. It has a round, is posted, "+
		"and waits. The bot is then watched for %s, beside an empty bot, which also has pings to answer and on PostgreSQL a lease to renew. "+
		"\"No work\" is no more than that one's, within 20 ms of CPU and one use of the database. A use is a burst of statements on PostgreSQL, "+
		"and of writes on SQLite, looked for every 50 ms.", roundtableCount, formatSeconds(window))
	results.addMethodNote("Acknowledgement", "Each of those people then gives a slash command, one every %s whether or not the last was answered: "+
		"one in six is `start`, one in six `steer`, and the rest `comment`. The rounds that they start run meanwhile, at %s a reply. The time is from the stand-in's "+
		"sending to its having the acknowledgement, and every command is afterwards found in the database. Bolt gets the same commands, "+
		"the opening ones included.", formatMilliseconds(commandInterval), formatSeconds(getModelLatency()))

	var bolt string
	kit.RunOnEachDatabase(b, func(b *testing.B, driver kit.Driver) {
		if bolt == "" {
			runWithBolt(b, func(workspace *slackfake.Slack) {
				startRoundtables(workspace, roundtableCount, func() {})
				bolt = "Bolt " + formatPercentiles(measureAckLatencies(workspace, roundtableCount)) + ", storing nothing"
			})
		}

		m, workspace := newModel(b, typicalReplyChars), slackfake.New(b, slackfake.Options{RateLimitMultiplier: rateLimitMultiplier})
		s, empty := startBot(b, m.URL(), driver, workspace), startBot(b, m.URL(), driver, slack.newFake(b, rateLimitMultiplier))
		startRoundtables(workspace, roundtableCount, s.waitUntilIdle)
		m.assertCallCount(b, roundtableCount*len(participantNames))
		time.Sleep(window / 3) // lets the timers set by the last turns fire
		activities := measureActivity(window, s, empty)
		memory := s.readUsage()
		empty.Stop()

		m.setLatency(getModelLatency())
		latencies := measureAckLatencies(workspace, roundtableCount)
		s.waitUntilIdle()
		const countQuery = `SELECT (SELECT COUNT(*) FROM branches WHERE state_json LIKE ?) + (SELECT COUNT(DISTINCT branch_id) FROM entries WHERE entry_json LIKE ?)`
		if stored := s.queryCount(countQuery, "%"+commandMarker+" start%", "%"+commandMarker+" note%"); stored != roundtableCount {
			b.Fatalf("%d of %d commands were stored", stored, roundtableCount)
		}

		label := formatText("%d live roundtables, %s", roundtableCount, driverNames[driver])
		results.addRows(b,
			resultRow{"Acknowledgement with " + label, formatPercentiles(latencies) + ", stored", bolt, "p99 ≤ 50 ms", kit.Percentile(latencies, 99) <= 50*time.Millisecond},
			resultRow{
				metric: "Memory of " + label, botResult: formatText("%.0f MiB (peak %.0f MiB)", memory.ResidentMiB, memory.PeakMiB),
				target: "≤ 200 MiB", targetMet: memory.ResidentMiB <= 200,
			},
			resultRow{
				metric: "Work of " + label, botResult: formatText("%s in %s (empty bot: %s)", activities[0], formatSeconds(window), activities[1]),
				target: "none while they wait", targetMet: activities[0].cpu <= activities[1].cpu+20*time.Millisecond && activities[0].databaseUses <= activities[1].databaseUses+1,
			})
	})
}

// sendAsUser sends line as a slash command from user userIndex, with 20 users per channel.
func sendAsUser(workspace *slackfake.Slack, userIndex int, line string) {
	workspace.SendCommand(fmt.Sprint("mia", userIndex), chat.Location{Channel: fmt.Sprint("team", userIndex/20)}, line)
}

func startRoundtables(workspace *slackfake.Slack, roundtableCount int, waitUntilIdle func()) {
	for i := range roundtableCount {
		sendAsUser(workspace, i, "start --rounds 1 "+formatTopic(i))
		if (i+1)%startBatchSize == 0 {
			waitUntilIdle()
		}
	}
	waitUntilIdle()
}

// measureAckLatencies sends commands at a fixed rate, so that a stall affects the latency of every command sent during it.
func measureAckLatencies(workspace *slackfake.Slack, userCount int) (latencies []time.Duration) {
	const (
		start   = "start --rounds 1 Should we move the reports to a replica? " + commandMarker + " start"
		steer   = "steer Focus on the cost of migrating. " + commandMarker + " note"
		comment = "comment The November sale freezes all migrations. " + commandMarker + " note"
	)
	lines := []string{start, comment, comment, steer, comment, comment}
	previousCount, startedAt := len(workspace.Acks()), time.Now()
	var senders sync.WaitGroup
	for i := range userCount {
		time.Sleep(time.Until(startedAt.Add(time.Duration(i) * commandInterval)))
		senders.Go(func() { sendAsUser(workspace, i, lines[i%len(lines)]) })
	}
	senders.Wait()
	for _, ack := range workspace.Acks()[previousCount:] {
		latencies = append(latencies, ack.ReceivedAt.Sub(ack.SentAt))
	}
	return latencies
}

// activity is a bot's CPU time and database use during a measurement window.
type activity struct {
	cpu          time.Duration
	databaseUses int
}

func (w activity) String() string {
	return formatText("%d ms of CPU, %d uses of the database", w.cpu.Milliseconds(), w.databaseUses)
}

func measureActivity(window time.Duration, bots ...*bot) []activity {
	totals, last := make([]activity, len(bots)), make([]string, len(bots))
	for i, s := range bots {
		totals[i].cpu, last[i] = -s.readUsage().CPU, s.db.GetLastActivity()
	}
	for startedAt := time.Now(); time.Since(startedAt) < window; {
		time.Sleep(50 * time.Millisecond)
		for i, s := range bots {
			if use := s.db.GetLastActivity(); use != last[i] {
				totals[i].databaseUses, last[i] = totals[i].databaseUses+1, use
			}
		}
	}
	for i, s := range bots {
		totals[i].cpu += s.readUsage().CPU
	}
	return totals
}
