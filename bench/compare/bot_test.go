package compare

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator/report"
	"roundtable/rt"
)

const (
	operatorToken = "the-token-of-the-operator"
	// rateLimitMultiplier raises a platform's rate limits, so that posting is not throttled and is included in the measurement.
	rateLimitMultiplier = 1000
	// waitTimeout is the timeout for a wait on many concurrent roundtables.
	waitTimeout = 5 * time.Minute
)

// platformFixture describes a fake chat platform.
type platformFixture struct {
	name    string
	newFake func(b *testing.B, multiplier float64) chat.Platform
	// newRateLimit returns a function that maps a location to its rate limiter.
	newRateLimit func() func(chat.Location) rateLimiter
}

var (
	slack = platformFixture{"Slack", func(b *testing.B, multiplier float64) chat.Platform {
		return slackfake.New(b, slackfake.Options{RateLimitMultiplier: multiplier})
	}, newSlackRateLimit}
	discord = platformFixture{"Discord", func(b *testing.B, multiplier float64) chat.Platform {
		return discordfake.New(b, discordfake.Options{RateLimitMultiplier: multiplier})
	}, newDiscordRateLimit}
)

// formatChannelRef returns the API reference of the "general" channel of platform.
func (v platformFixture) formatChannelRef(platform chat.Platform) string {
	return strings.ToLower(v.name) + ":" + platform.ChannelID("general")
}

func newHome(b *testing.B, modelURL string) *harness.Home {
	home := harness.NewHome(b, buildConfig(modelURL))
	home.Env = []string{"ROUNDTABLE_API_TOKEN=" + operatorToken, "ROUNDTABLE_CONCURRENCY=1000"}
	return home
}

func buildConfig(modelURL string) string {
	return "listen = \"127.0.0.1:0\"\nmax_rounds = 1000\nbudget_tokens = 1000000000\ndaily_tokens = 1000000000\n" + harness.BuildParticipantConfig(modelURL, participantNames...)
}

// bot is a running `roundtable serve`.
type bot struct {
	*harness.Server
	b  *testing.B
	db *kit.Database
}

// startBot starts a bot on an empty database. platform may be nil.
func startBot(b *testing.B, modelURL string, driver kit.Driver, platform chat.Platform) *bot {
	db, home := kit.NewDatabase(b, driver), newHome(b, modelURL)
	home.Env = append(home.Env, "ROUNDTABLE_DATABASE="+db.Source)
	if platform != nil {
		home.WriteFile("roundtable.toml", buildConfig(modelURL)+platform.Config())
		home.Env = append(home.Env, platform.Env()...)
		defer platform.WaitForBot()
	}
	return &bot{home.StartServer(), b, db}
}

func (s *bot) readUsage() kit.Usage { return kit.ReadUsage(s.b, s.Process) }

// callAPI sends an operator API request: POST with body, or GET if body is nil.
func (s *bot) callAPI(path string, body, result any) {
	s.b.Helper()
	method, encoded := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		encoded, _ = json.Marshal(body) // these types always marshal
	}
	request, err := http.NewRequest(method, s.URL+"/api/roundtables"+path, bytes.NewReader(encoded))
	kit.RequireNoError(s.b, err)
	request.Header.Set("Authorization", "Bearer "+operatorToken)
	kit.RequireNoError(s.b, json.Unmarshal(fetchBody(s.b, http.DefaultClient, request), result))
}

func fetchBody(b *testing.B, client *http.Client, request *http.Request) []byte {
	b.Helper()
	response, err := client.Do(request)
	kit.RequireNoError(b, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %s %s %v", request.URL.Path, response.Status, body, err)
	}
	return body
}

// startRequest is the request body that starts a roundtable.
type startRequest struct {
	Topic   string  `json:"topic"`
	Mode    rt.Mode `json:"mode,omitempty"`
	Rounds  int     `json:"rounds"`
	Channel string  `json:"channel,omitempty"`
}

func (s *bot) startRoundtable(o startRequest) string {
	var started struct{ ID string }
	s.callAPI("", o, &started)
	return started.ID
}

func (s *bot) sendCommand(id, text string) string {
	var result struct{ Text string }
	s.callAPI("/"+id+"/commands", map[string]string{"text": text}, &result)
	return result.Text
}

// waitForRounds blocks until roundtable id waits for its moderator, and fails if a turn has no reply.
func (s *bot) waitForRounds(id string) {
	var branchReport report.Report
	s.callAPI(formatText("/%s?wait=%d", id, int(waitTimeout.Seconds())), nil, &branchReport)
	for _, round := range branchReport.Rounds {
		if slices.ContainsFunc(round.Turns, func(t report.Turn) bool { return t.Status != rt.ParticipantDone }) {
			s.b.Fatalf("round %d has a turn that was not answered: %+v", round.Number, round.Turns)
		}
	}
}

func (s *bot) queryCount(query string, args ...any) (n int) {
	s.b.Helper()
	kit.RequireNoError(s.b, s.db.Get(&n, s.db.Rebind(query), args...))
	return n
}

// waitUntilIdle blocks until no turn is active and the outbox is empty. It polls the database, which adds no load to the bot
// process.
func (s *bot) waitUntilIdle() {
	s.b.Helper()
	for startedAt := time.Now(); s.queryCount(`SELECT (SELECT COUNT(*) FROM turns) + (SELECT COUNT(*) FROM outbox)`) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(startedAt) > waitTimeout {
			s.b.Fatal("the bot did not finish its work")
		}
	}
}

func measureDuration(run func()) time.Duration {
	startedAt := time.Now()
	run()
	return time.Since(startedAt)
}
