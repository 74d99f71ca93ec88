package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/harness"
	"roundtable/moderator/report"
	"roundtable/rt"
)

const apiToken = "the-token-of-the-operator"

var apiTokenEnv = []string{"ROUNDTABLE_API_TOKEN=" + apiToken}

// apiClient calls the API with one token.
type apiClient struct {
	t          *testing.T
	url, token string
}

func (m *fixture) newOperatorClient(t *testing.T) apiClient { return apiClient{t, m.bot.URL, apiToken} }

// sendRequest sends a POST with body, or a GET if body is empty.
func (c apiClient) sendRequest(path, body string) (status int, answer string) {
	c.t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, _ := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func requestJSON[T any](c apiClient, path, body string) (answer T) {
	c.t.Helper()
	status, text := c.sendRequest(path, body)
	if status != http.StatusOK || json.Unmarshal([]byte(text), &answer) != nil {
		c.t.Fatalf("%s %s: %d %s", path, body, status, text)
	}
	return answer
}

func (c apiClient) assertErrorResponse(path, body string, status int, expectedText string) {
	c.t.Helper()
	actual, text := c.sendRequest(path, body)
	assert.Equal(c.t, status, actual, "status of "+body)
	harness.AssertContains(c.t, text, expectedText, `"next":`)
}

// branchClient is an apiClient for one branch.
type branchClient struct {
	apiClient
	path string
}

func (c apiClient) startRoundtable(body string) branchClient {
	c.t.Helper()
	return c.newBranchClient(requestJSON[struct{ ID string }](c, "/api/roundtables", body).ID)
}

func (c apiClient) newBranchClient(id string) branchClient {
	return branchClient{c, "/api/roundtables/" + id}
}

type commandResponse struct{ Text, ID string }

func (a branchClient) sendCommand(text string) commandResponse {
	a.t.Helper()
	return requestJSON[commandResponse](a.apiClient, a.path+"/commands", fmt.Sprintf(`{"text":%q}`, text))
}

func (a branchClient) createInvitation() report.Invitation {
	a.t.Helper()
	return requestJSON[report.Invitation](a.apiClient, a.path+"/invites", "{}")
}

// waitUntilIdle waits until the branch is not running and returns its report.
func (a branchClient) waitUntilIdle() report.Report {
	a.t.Helper()
	report := requestJSON[report.Report](a.apiClient, fmt.Sprint(a.path, "?wait=", harness.Timeout.Seconds()), "")
	if report.State == rt.Running {
		a.t.Fatalf("branch is still running: %+v", report)
	}
	return report
}

// formatRounds formats the rounds of report as "draft: ann done, bob failed; check: …".
func formatRounds(report report.Report) string {
	var rounds []string
	for _, round := range report.Rounds {
		var turns []string
		for _, turn := range round.Turns {
			turns = append(turns, turn.Participant+" "+string(turn.Status))
		}
		rounds = append(rounds, string(round.Kind)+": "+strings.Join(turns, ", "))
	}
	return strings.Join(rounds, "; ")
}

func TestAPIClientRunsRoundtableWithoutPolling(t *testing.T) {
	t.Parallel()
	fixture := botOptions{env: apiTokenEnv}.startBot(t)
	branch := fixture.newOperatorClient(t).startRoundtable(`{"topic":"close --mode x the legacy API?","mode":"sequential","participants":["bob","ann"],"rounds":2}`)
	report := branch.waitUntilIdle()
	assert.Equal(t, "close --mode x the legacy API?", report.Topic, "topic")
	assert.Equal(t, "draft: bob done, ann done; debate: bob done, ann done", formatRounds(report), "rounds")

	branch.sendCommand("We tried replicas last year")
	assert.Equal(t, "We tried replicas last year", branch.waitUntilIdle().OutOfRoundTurns[0].Text, "a comment")
	harness.AssertContains(t, branch.sendCommand("brief").Text, "The view of ann")
	assert.Equal(t, "", branch.sendCommand("next").ID, "a branch opened by next")
	branch.waitUntilIdle()

	child := branch.newBranchClient(branch.sendCommand("fork --as chat What would a replica cost?").ID).waitUntilIdle()
	assert.Equal(t, path.Base(branch.path), string(child.Parent), "the fork's parent")

	branch.sendCommand("propose Close it in May")
	report = branch.waitUntilIdle()
	assert.Equal(t, rt.Paused, report.State, "state")
	assert.Equal(t, rt.Approved, report.Items[0].Outcome, "outcome")
	assert.Len(t, report.Items[0].Ballots, 2, "ballots, the operator having none")
	harness.AssertContains(t, branch.sendCommand("export").Text, "Close it in May")
	branch.assertErrorResponse(branch.path+"/commands", `{"text":"next"}`, http.StatusConflict, "resume")
	harness.AssertNotContains(t, fixture.bot.Log(), apiToken, "Operator token")
}

func TestWaitTimeoutReturnsCurrentState(t *testing.T) {
	t.Parallel()
	modelBarrier := harness.NewBarrier()
	branch := botOptions{participants: twoParticipants, env: apiTokenEnv, replyText: modelBarrier.BlockRound(1)}.startBot(t).newOperatorClient(t).startRoundtable(`{"topic":"Shard?"}`)
	assert.Equal(t, rt.Running, requestJSON[report.Report](branch.apiClient, branch.path+"?wait=1", "").State, "state")
	close(modelBarrier.Release)
	assert.Equal(t, "draft: ann done, bob done", formatRounds(branch.waitUntilIdle()), "rounds")
}

func TestAGeneratedTokenIsPrintedOnceAndRedacted(t *testing.T) {
	t.Parallel()
	fixture := botOptions{participants: twoParticipants}.startBot(t)
	token := regexp.MustCompile(`(?m)^Operator token: (\S+)$`).FindStringSubmatch(fixture.bot.Log())[1]
	fixture.newOperatorClient(t).assertErrorResponse("/api/roundtables", `{"topic":"Shard?"}`, http.StatusUnauthorized, "operator's token")

	branch := apiClient{t, fixture.bot.URL, token}.startRoundtable(`{"topic":"Is ` + token + ` a good token?"}`)
	assert.Equal(t, "Is [secret] a good token?", branch.waitUntilIdle().Topic, "topic")
	assert.Equal(t, 1, strings.Count(fixture.bot.Log(), "Operator token"), "times printed")
	assert.Equal(t, "", regexp.MustCompile("level=.*"+token).FindString(fixture.bot.Log()), "a line of the log with it")
}

func TestOperatorRunsRoundtableInChannel(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture, platform := botOptions{participants: twoParticipants, env: apiTokenEnv}.startBot(t, p), path.Base(t.Name())
		operator := fixture.newOperatorClient(t)
		operator.assertErrorResponse("/api/roundtables", `{"topic":"Shard?","channel":"`+platform+`:general"}`, http.StatusUnprocessableEntity, "channel's id")

		branch := operator.startRoundtable(fmt.Sprintf(`{"topic":"Shard?","channel":"%s:%s"}`, platform, p.ChannelID("general")))
		thread := fixture.ExpectThread("Roundtable", "Shard?")
		thread.ExpectMessage("ann speaks in round 1")
		branch.waitUntilIdle()
		branch.sendCommand("The nightly build is red")
		thread.ExpectMessage("The nightly build is red")
		thread.SendAndExpectPrivate("raj", "next", "Only a moderator")
		thread.SendAndExpect("raj", "join", "raj joined")

		branch.sendCommand("propose Shard by customer")
		thread.ExpectMessage("waits for", "raj")
		thread.SendCommand("raj", "vote 1 approve")
		harness.AssertContains(t, thread.ExpectRecord(), "Shard by customer")
		assert.Equal(t, rt.Approved, branch.waitUntilIdle().Items[0].Outcome, "outcome")

		branch.sendCommand("fork --as chat What would it cost?")
		fixture.ExpectThread("What would it cost?").ExpectMessage("gives an answer")
		for _, m := range fixture.ListAllMessages() {
			harness.AssertNotContains(t, m.Text, "<@operator>")
			harness.AssertNotContains(t, strings.Join(m.Mentions, " "), "operator")
		}
	})
}
