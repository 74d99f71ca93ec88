package compare

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/harness"
)

// commandSequence has one command of each kind, in a valid order. * is a placeholder for text.
var commandSequence = []string{
	"status", "brief", "stats", "list", "search shard orders", "help", "comment *", "steer *", "next", "ask ann *", "check",
	"strike C1 It is out of date", "synthesize", "propose --optional *", "revise 1 *", "vote 1 block No rollback", "defer 1 Later",
	"chat *", "fork *", "export", "export --json", "close", "resume", "adopt",
}

// clientFactory starts a roundtable on a new bot through one interface, and returns a function that sends commands.
type clientFactory func(b *testing.B, m *model, start string) (s *bot, sendCommand func(line string))

func benchmarkCommands(b *testing.B) {
	type load struct{ rounds, replyChars, textChars int }
	small, large := load{1, typicalReplyChars, 40}, load{selectSize(20, 3), 12_000, 3900}
	results.addMethodNote("Commands", "%d commands, one of each kind, are each timed once until they are answered or acknowledged. The small "+
		"roundtable has had one round. The large one has had %d, with replies of %d characters, and its commands' texts have %d.",
		len(commandSequence), large.rounds, large.replyChars, large.textChars)

	measureCommands := func(b *testing.B, newClient clientFactory, l load) string {
		s, sendCommand := newClient(b, newModel(b, l.replyChars), formatText("start --mode deliberative --rounds %d %s", l.rounds, formatTopic(0)))
		text, elapsed := strings.Repeat("Mind the cost of migrating. ", l.textChars/28), map[string]time.Duration{}
		var durations []time.Duration
		for _, line := range commandSequence {
			s.waitUntilIdle()
			elapsed[line] = measureDuration(func() { sendCommand(strings.Replace(line, "*", text, 1)) })
			durations = append(durations, elapsed[line])
		}
		if s.waitUntilIdle(); s.queryCount(`SELECT COUNT(*) FROM branches WHERE closed = ?`, true) != 3 {
			b.Fatal("the command sequence did not end with its three branches closed")
		}
		slowestCommand := slices.MaxFunc(commandSequence, func(a, b string) int { return cmp.Compare(elapsed[a], elapsed[b]) })
		return formatText("median %s, at most %s (`%s`)", formatMilliseconds(kit.Percentile(durations, 50)), formatMilliseconds(elapsed[slowestCommand]), strings.TrimSuffix(slowestCommand, " *"))
	}
	for _, client := range []struct {
		name      string
		newClient clientFactory
	}{{"API", newAPIClient}, {"page", newPageClient}, {"Slack", slack.newClient}, {"Discord", discord.newClient}} {
		b.Run(strings.ToLower(client.name), func(b *testing.B) {
			smallResult, largeResult := measureCommands(b, client.newClient, small), measureCommands(b, client.newClient, large)
			results.addRows(b, resultRow{metric: "Commands: " + client.name, botResult: "Small: " + smallResult + ". Large: " + largeResult})
		})
	}
}

func newAPIClient(b *testing.B, m *model, start string) (*bot, func(string)) {
	s, id := startFromPage(b, m, start)
	return s.bot, func(line string) { s.sendCommand(id, line) }
}

func newPageClient(b *testing.B, m *model, start string) (*bot, func(string)) {
	t, id := startFromPage(b, m, start)
	return t.bot, func(line string) { t.submitForm(map[string]string{"branch": id, "arg.text": line}) }
}

func startFromPage(b *testing.B, m *model, start string) (t pageClient, id string) {
	t = signInToPage(b, m)
	return t, path.Base(t.submitForm(map[string]string{"arg.text": start}))
}

func (v platformFixture) newClient(b *testing.B, m *model, start string) (*bot, func(string)) {
	platform := v.newFake(b, rateLimitMultiplier)
	s := startBot(b, m.URL(), kit.SQLite, platform)
	thread := harness.NewConversation(b, platform, "general").StartRoundtable("mia", start)
	return s, func(line string) { thread.SendCommand("mia", line) }
}
