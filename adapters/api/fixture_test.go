package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/api"
	"roundtable/bot"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/pgtest"
	"roundtable/moderator"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const operatorToken = "the-token-of-the-operator"

// fixture serves the API from a real bot without workers, which guests do not need.
type fixture struct {
	t        *testing.T
	db       *store.DB
	bot      *bot.GuestPoller
	server   *httptest.Server
	shutDown func()
	logFile  string
}

func newSQLitePath(t *testing.T) string { return filepath.Join(t.TempDir(), "roundtable.db") }

func forEachDatabase(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, newFixture(t, newSQLitePath(t))) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, newFixture(t, pgtest.CreateDatabase(t))) })
}

func newSQLiteFixture(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, newSQLitePath(t))
}

func newFixture(t *testing.T, database string, adjust ...func(*http.Server)) *fixture {
	db, err := store.Open(t.Context(), database)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = logFile.Close() })

	const publicURL = "https://bot.example"
	log, mux := slog.New(slog.NewTextHandler(logFile, nil)), http.NewServeMux()
	serving, shutDown := context.WithCancel(t.Context())
	f := &fixture{t: t, db: db, server: httptest.NewUnstartedServer(mux), shutDown: shutDown, logFile: logFile.Name()}
	f.bot = bot.NewGuestPoller(serving, bot.New(bot.Config{
		DB: db, Log: log, Redact: func(s string) string { return s }, Platforms: map[rt.Platform]bot.PlatformBinding{rt.Local: {}},
		Settings: moderator.Settings{MaxRounds: 20, BudgetTokens: 1e6, PublicURL: publicURL},
		Turns:    turns.Config{MaxHistoryChars: 6000, Timeout: time.Hour},
	}))
	api.Register(mux, api.Config{Bot: f.bot, OperatorToken: operatorToken, PublicURL: publicURL, ServerCtx: serving, Log: log})
	for _, change := range adjust {
		change(f.server.Config)
	}
	f.server.Start()
	t.Cleanup(f.server.Close)
	return f
}

// response has the union of the fields of all responses.
type response struct {
	report.GuestView
	ID, Code, Text, Error string
	Token                 string `json:"agent_token"`

	status int
	header http.Header
	body   string
}

// sendRequest sends route, such as "GET /path". Like curl, it sends a form Content-Type unless header overrides it.
func (f *fixture) sendRequest(token, route, body string, header ...string) (r response) {
	f.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequest(method, f.server.URL+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for _, h := range header {
		name, value, _ := strings.Cut(h, ": ")
		request.Header.Set(name, value)
	}
	answer, err := f.server.Client().Do(request)
	if err != nil {
		f.t.Errorf("%s: %v", route, err)
		return r
	}
	defer answer.Body.Close()
	return readResponse(answer)
}

func readResponse(httpResponse *http.Response) (r response) {
	body, _ := io.ReadAll(httpResponse.Body)
	_ = json.Unmarshal(body, &r)
	r.status, r.header, r.body = httpResponse.StatusCode, httpResponse.Header, string(body)
	return r
}

func (f *fixture) mustSend(token, route, body string, header ...string) response {
	f.t.Helper()
	r := f.sendRequest(token, route, body, header...)
	if r.status != http.StatusOK {
		f.t.Fatalf("%s: %d %s", route, r.status, r.body)
	}
	return r
}

func (f *fixture) startRoundtable(mode string) (id string) {
	f.t.Helper()
	return f.mustSend(operatorToken, "POST /api/roundtables", `{"topic":"Shard?","participants":[],"mode":"`+mode+`"}`).ID
}

func (f *fixture) sendCommand(id, text string) response {
	f.t.Helper()
	return f.mustSend(operatorToken, "POST /api/roundtables/"+id+"/commands", fmt.Sprintf(`{"text":%q}`, text))
}

func (f *fixture) createInvite(id string) (code string) {
	f.t.Helper()
	return f.mustSend(operatorToken, "POST /api/roundtables/"+id+"/invites", "").Code
}

func formatJoinBody(code, name string) string {
	return fmt.Sprintf(`{"code":%q,"name":%q}`, code, name)
}

func (f *fixture) joinGuest(id, name string) (token string) {
	f.t.Helper()
	return f.mustSend("", "POST /api/agent/join", formatJoinBody(f.createInvite(id), name)).Token
}

// startLongPolls starts five polls for token and returns when one is rate limited, which proves that the other four are waiting.
func (f *fixture) startLongPolls(token string) <-chan response {
	f.t.Helper()
	answers := make(chan response, 5)
	for range cap(answers) {
		go func() { answers <- f.sendRequest(token, "GET /api/agent/wait_turn", "") }()
	}
	assertErrorResponse(f.t, <-answers, http.StatusTooManyRequests, "at once")
	return answers
}

// dumpStoredState returns the branch state and log of id as JSON.
func (f *fixture) dumpStoredState(id string) string {
	f.t.Helper()
	renderCtx, err := f.bot.LoadRenderContext(f.t.Context(), rt.BranchID(id))
	require.NoError(f.t, err)
	data, err := json.Marshal([]any{renderCtx.Branch, renderCtx.Log})
	require.NoError(f.t, err)
	return string(data)
}

func assertErrorResponse(t *testing.T, r response, status int, expectedText string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.Error, expectedText) || r.NextStep == "" || len(r.body) > 1500 {
		t.Errorf("response is %d %.2000s\nexpected %d, a short error with %q, and next", r.status, r.body, status, expectedText)
	}
}
