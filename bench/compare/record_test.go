package compare

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

const (
	recordRounds         = 3
	recordTitle          = "Decision record"
	maxCriticalPathRatio = 1.02
)

func getModelLatency() time.Duration { return selectSize(2*time.Second, 300*time.Millisecond) }

// scenario runs one roundtable from topic to record.
type scenario func()

func benchmarkTopicToRecord(b *testing.B) {
	results.addMethodNote("Topic to record", "%d rounds, and %s for every model call. The default mode is `crosscheck`: its second round is "+
		"three short checks, one of which refutes a claim, so all nine turns run. The clock starts with the topic and stops when the record "+
		"has been read; the moderator closes as soon as the roundtable is handed over. The terminal's time includes starting the process. "+
		"The page is driven through its form and its event stream, with no browser. Each figure is one run.",
		recordRounds, formatSeconds(getModelLatency()))

	// measure times the scenario that prepare returns.
	measureScenario := func(b *testing.B, prepare func(*model) scenario) time.Duration {
		m := newModel(b, typicalReplyChars)
		run := prepare(m)
		m.setLatency(getModelLatency())
		elapsed := measureDuration(run)
		m.assertCallCount(b, recordRounds*len(participantNames))
		return elapsed
	}
	modelTime := recordRounds * getModelLatency()

	b.Run("api", func(b *testing.B) {
		defaultMode := measureScenario(b, func(m *model) scenario { return newAPIScenario(b, m, "") })
		sequential := measureScenario(b, func(m *model) scenario { return newAPIScenario(b, m, rt.Sequential) })
		peer := measureScenario(b, func(m *model) scenario {
			peer := startAutoGen(b, m.URL())
			peer.runDebates(1, 1)
			m.assertCallCount(b, len(participantNames))
			return func() { peer.runDebates(1, recordRounds) }
		})
		formatSpeedup := func(ours time.Duration) string {
			return formatText("%s, %.2f × the speed", formatSeconds(ours), computeRatio(peer, ours))
		}
		results.addRows(b,
			resultRow{"Topic to record: API, default mode", formatSpeedup(defaultMode), "AutoGen " + formatSeconds(peer), "≥ 2 ×", computeRatio(peer, defaultMode) >= 2},
			resultRow{metric: "Topic to record: API, `sequential`, like for like", botResult: formatSpeedup(sequential), peerResult: "AutoGen " + formatSeconds(peer)},
			compareWithCriticalPath("API", defaultMode, modelTime),
			compareWithCriticalPath("API, `sequential`", sequential, modelTime*time.Duration(len(participantNames))))
	})
	b.Run("terminal", func(b *testing.B) {
		results.addRows(b, compareWithCriticalPath("terminal", measureScenario(b, func(m *model) scenario { return newTerminalScenario(b, m) }), modelTime))
	})
	b.Run("page", func(b *testing.B) {
		results.addRows(b, compareWithCriticalPath("page", measureScenario(b, func(m *model) scenario { return newPageScenario(b, m) }), modelTime))
	})
	for _, v := range []platformFixture{slack, discord} {
		b.Run(strings.ToLower(v.name), func(b *testing.B) { results.addRows(b, measureChatScenario(b, v)) })
	}
}

func compareWithCriticalPath(client string, elapsed, path time.Duration) resultRow {
	return resultRow{
		metric: "Against the critical path: " + client, botResult: formatText("%s of %s, %.3f ×", formatSeconds(elapsed), formatSeconds(path), computeRatio(elapsed, path)),
		target: formatText("≤ %.2f ×", maxCriticalPathRatio), targetMet: computeRatio(elapsed, path) <= maxCriticalPathRatio,
	}
}

func requireRecord(b *testing.B, text string) {
	b.Helper()
	if !strings.Contains(text, recordTitle) {
		b.Fatalf("there is no record in:\n%s", text)
	}
}

func newAPIScenario(b *testing.B, m *model, mode rt.Mode) scenario {
	s := startBot(b, m.URL(), kit.SQLite, nil)
	return func() {
		id := s.startRoundtable(startRequest{Topic: formatTopic(0), Mode: mode, Rounds: recordRounds})
		s.waitForRounds(id)
		s.sendCommand(id, "close")
		requireRecord(b, s.sendCommand(id, "export"))
	}
}

func newTerminalScenario(b *testing.B, m *model) scenario {
	home := newHome(b, m.URL())
	harness.BuildBinary(b)
	return func() {
		result := home.RunBinary("run", "--rounds", fmt.Sprint(recordRounds), formatTopic(0))
		requireRecord(b, result.Stdout+result.Stderr)
	}
}

func measureChatScenario(b *testing.B, v platformFixture) resultRow {
	results.addMethodNote("Critical path", "It is the model's time, except on Slack and Discord. There it is when a bot that took no time would "+
		"have sent the same posts in the same order: rounds run back to back, and each post goes as soon as its round has ended and the limit "+
		"allows. Edits count for nothing. Slack allows a post a second in a channel and \"short bursts\", taken here as 5. Discord publishes "+
		"no figure; 5 posts in 5 s for each channel or thread is what its users report. The stand-ins enforce these, and the bot runs at `pace = 1`.")
	m, platform := newModel(b, typicalReplyChars), v.newFake(b, 1)
	startBot(b, m.URL(), kit.SQLite, platform)
	m.setLatency(getModelLatency())
	channel := harness.NewConversation(b, platform, "general")
	elapsed := measureDuration(func() {
		thread := channel.StartRoundtable("mia", formatText("start --rounds %d %s", recordRounds, formatTopic(0)))
		thread.ExpectMessage("Over to you")
		thread.SendCommand("mia", "close")
		requireRecord(b, thread.ExpectRecord())
	})
	posts := slices.DeleteFunc(channel.ListAllMessages(), func(m chat.Message) bool { return m.Author == "mia" || m.Recipient != "" })
	m.assertCallCount(b, recordRounds*len(participantNames))
	path, rounds := computeCriticalPath(posts, getModelLatency(), v.newRateLimit())
	if rounds != recordRounds {
		b.Fatalf("found %d rounds in:\n%s", rounds, harness.FormatTranscript(posts))
	}
	return compareWithCriticalPath(formatText("%s, %d posts", v.name, len(posts)), elapsed, path)
}

// pageClient sends the same requests as the page's script.
type pageClient struct {
	*bot
	client *http.Client
}

// signInToPage starts a bot and signs in to its page.
func signInToPage(b *testing.B, m *model) pageClient {
	cookies, _ := cookiejar.New(nil) // never returns an error
	t := pageClient{startBot(b, m.URL(), kit.SQLite, nil), &http.Client{Jar: cookies, Timeout: waitTimeout}}
	t.loadPage("/?token=" + operatorToken)
	return t
}

func newPageScenario(b *testing.B, m *model) scenario {
	t := signInToPage(b, m)
	return func() {
		address := t.submitForm(map[string]string{"command": "start", "arg.topic": formatTopic(0), "arg.rounds": fmt.Sprint(recordRounds)})
		id := path.Base(address)
		t.loadPage(address)
		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		events, err := t.client.Do(t.newGetRequest(ctx, "/events?b="+id))
		kit.RequireNoError(b, err)
		defer events.Body.Close()
		lines := bufio.NewScanner(events.Body)
		lines.Buffer(nil, 16<<20)
		waitForText := func(text string) {
			for lines.Scan() {
				if bytes.Contains(lines.Bytes(), []byte(text)) {
					return
				}
			}
			b.Fatalf("the page never showed %q: %v", text, lines.Err())
		}
		waitForText("Over to you")
		t.submitForm(map[string]string{"branch": id, "arg.text": "close"})
		waitForText(recordTitle)
	}
}

func (t pageClient) newGetRequest(ctx context.Context, address string) *http.Request {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL+address, nil)
	kit.RequireNoError(t.b, err)
	return request
}

func (t pageClient) loadPage(address string) {
	fetchBody(t.b, t.client, t.newGetRequest(t.b.Context(), address))
}

// submitForm posts fields and returns the URL to open next.
func (t pageClient) submitForm(fields map[string]string) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	fields["key"] = rand.Text()
	for name, value := range fields {
		kit.RequireNoError(t.b, form.WriteField(name, value))
	}
	kit.RequireNoError(t.b, form.Close())
	request, err := http.NewRequest(http.MethodPost, t.URL+"/act", &body)
	kit.RequireNoError(t.b, err)
	request.Header = http.Header{"Content-Type": {form.FormDataContentType()}, "Origin": {t.URL}}
	var outcome struct{ Reason, Open string }
	if err := json.Unmarshal(fetchBody(t.b, t.client, request), &outcome); err != nil || outcome.Reason != "" {
		t.b.Fatalf("the page refused: %s %v", outcome.Reason, err)
	}
	return outcome.Open
}
