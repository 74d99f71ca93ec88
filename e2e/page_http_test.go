package e2e

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pgtest"
	"roundtable/rt"
)

// pageClient sends the same HTTP requests as the page's JavaScript, without a browser.
type pageClient struct {
	t       *testing.T
	baseURL string
	client  *http.Client
}

func newAnonymousClient(t *testing.T, bot *harness.Server) *pageClient {
	jar, _ := cookiejar.New(nil)
	return &pageClient{t, bot.URL, &http.Client{Transport: http.DefaultClient.Transport, Jar: jar, Timeout: harness.Timeout}}
}

func newSignedInClient(t *testing.T, bot *harness.Server) *pageClient {
	v := newAnonymousClient(t, bot)
	v.getPage(strings.TrimPrefix(getPageLink(t, bot), bot.URL))
	return v
}

type pageResponse struct {
	status int
	header http.Header
	body   string
}

// sendRequest sends an HTTP request. headers alternates names and values.
func (v *pageClient) sendRequest(method, path, body string, headers ...string) pageResponse {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.baseURL+path, strings.NewReader(body))
	require.NoError(v.t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return pageResponse{response.StatusCode, response.Header, string(text)}
}

func (v *pageClient) getPage(path string) string {
	v.t.Helper()
	answer := v.sendRequest(http.MethodGet, path, "")
	if answer.status != http.StatusOK {
		v.t.Fatalf("GET %s: %d %s", path, answer.status, answer.body)
	}
	return answer.body
}

// postForm posts a multipart form. fields alternates names and values; the "upload" field is sent as the file rfc.md.
func (v *pageClient) postForm(origin string, fields ...string) pageResponse {
	v.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for pair := range slices.Chunk(append(fields, "key", rand.Text()), 2) {
		if pair[0] == "upload" {
			file, _ := form.CreateFormFile(pair[0], "rfc.md")
			fmt.Fprint(file, pair[1])
		} else {
			_ = form.WriteField(pair[0], pair[1])
		}
	}
	form.Close()
	return v.sendRequest(http.MethodPost, "/act", body.String(), "Content-Type", form.FormDataContentType(), "Origin", origin)
}

func (v *pageClient) submitAction(fields ...string) (outcome struct{ Reason, Open, Download string }) {
	v.t.Helper()
	answer := v.postForm(v.baseURL, fields...)
	if err := json.Unmarshal([]byte(answer.body), &outcome); err != nil {
		v.t.Fatalf("%d %s", answer.status, answer.body)
	}
	return outcome
}

func (v *pageClient) startRoundtable(fields ...string) (id string) {
	v.t.Helper()
	outcome := v.submitAction(append(fields, "command", "start")...)
	if outcome.Open == "" {
		v.t.Fatal("nothing was opened: ", outcome.Reason)
	}
	return strings.TrimPrefix(outcome.Open, "/b/")
}

// waitForEvent reads the events of branch id until the page matches pattern, and returns the last capture group.
func (v *pageClient) waitForEvent(id, pattern string) string {
	v.t.Helper()
	response, err := v.client.Get(v.baseURL + "/events?b=" + id)
	require.NoError(v.t, err)
	defer response.Body.Close()
	regions, lines := map[string]string{}, bufio.NewScanner(response.Body)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(data), &regions) == nil {
			if m := regexp.MustCompile(pattern).FindStringSubmatch(strings.Join(slices.Collect(maps.Values(regions)), "")); m != nil {
				return m[len(m)-1]
			}
		}
	}
	v.t.Fatalf("the page never showed %s:\n%s", pattern, regions)
	return ""
}

func TestPageRequiresOperatorTokenAndLoopbackHost(t *testing.T) {
	t.Parallel()
	bot := botOptions{}.startBot(t).bot
	operator := newSignedInClient(t, bot)
	id := operator.startRoundtable("arg.topic", "A private topic")
	link, _ := url.Parse(getPageLink(t, bot))

	anonymous := newAnonymousClient(t, bot)
	for _, path := range []string{"/", "/?token=", "/?token=wrong", "/b/" + id, "/b/" + id + "/export", "/b/" + id + "/file/1", "/events?b=" + id} {
		if actual := anonymous.sendRequest(http.MethodGet, path, ""); actual.status != http.StatusUnauthorized || strings.Contains(actual.body, "private") {
			t.Errorf("%s without the token: %d %s", path, actual.status, actual.body)
		}
	}
	if actual := anonymous.postForm(bot.URL, "arg.text", "Another topic"); actual.status != http.StatusUnauthorized {
		t.Errorf("a command without the token: %d", actual.status)
	}
	for _, origin := range []string{"", "null", "https://example.com", "http://127.0.0.1:1"} {
		if actual := operator.postForm(origin, "arg.text", "Another topic"); actual.status != http.StatusForbidden {
			t.Errorf("a command from the origin %q: %d", origin, actual.status)
		}
	}
	for _, header := range [][]string{
		{"Host", "bot.example.com"}, {"Host", "localhost.example.com"}, {"Host", "192.0.2.1:8787"},
		{"Forwarded", "for=192.0.2.1"}, {"X-Forwarded-For", "192.0.2.1"}, {"X-Forwarded-Proto", "https"},
	} {
		if actual := operator.sendRequest(http.MethodGet, link.RequestURI(), "", header...); actual.status != http.StatusForbidden {
			t.Errorf("the page with %s: %d", header, actual.status)
		}
		if actual := anonymous.sendRequest(http.MethodGet, "/api/openapi.json", "", header...); actual.status != http.StatusOK {
			t.Errorf("the API with %s: %d", header, actual.status)
		}
	}

	// A container's port may be mapped to any other.
	anonymous.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, host := range []string{"localhost:9000", "[::1]:9000", "127.0.0.1"} {
		actual := anonymous.sendRequest(http.MethodGet, link.RequestURI(), "", "Host", host)
		cookie, err := http.ParseSetCookie(actual.header.Get("Set-Cookie"))
		if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || actual.header.Get("Location") != "/" ||
			strings.Contains(cookie.Value, link.Query().Get("token")) {
			t.Fatalf("signing in at %s: %d %v", host, actual.status, actual.header)
		}
		actual = newAnonymousClient(t, bot).sendRequest(http.MethodGet, "/b/"+id, "", "Host", host, "Cookie", cookie.Name+"="+cookie.Value)
		if policy := actual.header.Get("Content-Security-Policy"); actual.status != http.StatusOK ||
			!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the page at %s: %d %v", host, actual.status, actual.header)
		}
	}
	if actual := operator.sendRequest(http.MethodGet, "/b/nothing", ""); actual.status != http.StatusNotFound {
		t.Errorf("a branch that does not exist: %d", actual.status)
	}
}

func TestConfiguredOperatorTokenIsNotPrintedAndAuthenticatesByForm(t *testing.T) {
	t.Parallel()
	const token = "a+token&of=my-own"
	bot := botOptions{env: []string{"ROUNDTABLE_API_TOKEN=" + token}}.startBot(t).bot
	if link := getPageLink(t, bot); link != bot.URL+"/" || strings.Contains(bot.Log(), "my-own") {
		t.Errorf("the link is %s", link)
	}
	v := newAnonymousClient(t, bot)
	for _, attempt := range [][2]string{{"another", "That is not this bot"}, {token, "What needs deciding?"}} {
		form := url.Values{"token": {attempt[0]}, "to": {"/elsewhere"}}
		actual := v.sendRequest(http.MethodPost, "/sign-in", form.Encode(), "Origin", bot.URL, "Content-Type", "application/x-www-form-urlencoded")
		if !strings.Contains(actual.body, attempt[1]) {
			t.Errorf("signing in with %q: %d %s", attempt[0], actual.status, actual.body)
		}
	}
}

func TestDuplicateFormSubmissionIsProcessedOnce(t *testing.T) {
	t.Parallel()
	v := newSignedInClient(t, botOptions{}.startBot(t).bot)
	id := v.startRoundtable("key", "first", "arg.topic", "Shard?")
	assert.Equal(t, id, v.startRoundtable("key", "first", "arg.topic", "Shard?"), "what the repeat opens")
	for range 2 {
		v.submitAction("key", "second", "branch", id, "arg.text", "We tried replicas")
	}
	page := v.getPage("/b/" + id)
	if linkCount, commentCount := strings.Count(page, `id="link-`), strings.Count(page, "We tried replicas"); linkCount != 1 || commentCount != 1 {
		t.Errorf("%d roundtables and %d comments", linkCount, commentCount)
	}
}

func TestUploadIsIncludedInPromptsUnlessOverSizeLimit(t *testing.T) {
	t.Parallel()
	fixture := botOptions{}.startBot(t)
	v := newSignedInClient(t, fixture.bot)
	if actual := v.postForm(v.baseURL, "command", "start", "arg.topic", "Shard?", "upload", strings.Repeat("a", rt.MaxFileBytes)); !strings.Contains(actual.body, "50 MB") {
		t.Errorf("too large an upload: %d %s", actual.status, actual.body)
	}
	v.waitForEvent(v.startRoundtable("arg.topic", "Shard?", "upload", "Orders double each year."), "Over to you")
	if prompt := fixture.model.Requests()[0]; !strings.Contains(prompt.System+prompt.Prompt, "Orders double each year.") {
		t.Errorf("the prompt lacks the upload:\n%s", prompt.Prompt)
	}
}

func TestThePageShowsAndSteersAChatRoundtable(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, platform fakePlatform) {
		fixture := botOptions{participants: twoParticipants}.startBot(t, platform)
		v := newSignedInClient(t, fixture.bot)
		fixture.SendCommand("raj", "start Should we shard?")
		thread := fixture.ExpectThread("Roundtable")
		id := v.waitForEvent("", `(?s)id="link-(\w+)".*class="tag">(?:slack|discord)<`)
		v.waitForEvent(id, "Over to you")
		v.submitAction("branch", id, "command", "steer", "arg.text", "Focus on cost")
		thread.ExpectMessage("Focus on cost")
		thread.ExpectMessage("Over to you", "round 3")

		thread.SendCommand("raj", "export")
		for _, address := range []string{v.waitForEvent(id, `href="(/b/\w+/file/\d+)"`), v.submitAction("branch", id, "arg.text", "export").Download} {
			actual := v.sendRequest(http.MethodGet, address, "")
			if !strings.HasPrefix(actual.body, "---\nstatus: ") || actual.header.Get("Content-Disposition") != "attachment; filename=should-we-shard.md" {
				t.Errorf("%s: %v %s", address, actual.header, actual.body)
			}
		}
		if transcript := v.getPage(v.submitAction("branch", id, "arg.text", "export --json").Download); !json.Valid([]byte(transcript)) {
			t.Errorf("the transcript is not JSON: %s", transcript)
		}
	})
}

func TestThePagePreviewsATurnOnAnotherReplica(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t, "listen = \"127.0.0.1:0\"\n[engines.slow]\nkind = \"script\"\nfile = \"slow.toml\"\n[[participants]]\nname = \"sam\"\nengine = \"slow\"")
	home.WriteFile("slow.toml", endlessScript)
	home.Env = []string{"ROUNDTABLE_DATABASE=" + pgtest.CreateDatabase(t)}
	first := newSignedInClient(t, home.StartServer())
	id := first.startRoundtable("arg.topic", "Shard?")
	first.waitForEvent(id, `class="reply draft`)
	newSignedInClient(t, home.StartServer()).waitForEvent(id, `sam</strong> is writing: .*and on`)
}

func TestTourDecisionIsExcludedFromRelatedDecisions(t *testing.T) {
	t.Parallel()
	v := newSignedInClient(t, botOptions{}.startBot(t).bot)
	tour := strings.TrimPrefix(v.submitAction("tour", "start").Open, "/b/")
	v.waitForEvent(tour, "waits for mia")
	v.submitAction("branch", tour, "arg.text", "vote approve")
	page := v.getPage("/b/" + v.startRoundtable("arg.topic", "Should we shard the orders database?"))
	assert.NotContains(t, page, "Related decisions", "a real roundtable is pointed to the scripted tour's decision")
}
