package api_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	pollRoute  = "GET /api/agent/wait_turn?wait=0"
	speakRoute = "POST /api/agent/speak"
	voteRoute  = "POST /api/agent/vote"
	joinRoute  = "POST /api/agent/join"
	startRoute = "POST /api/roundtables"
)

func TestInvalidRequestReturnsErrorAndChangesNothing(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, f *fixture) {
		id, other := f.startRoundtable("sequential"), f.startRoundtable("")
		used, unused := f.createInvite(id), f.createInvite(id)
		ann := f.mustSend("", joinRoute, formatJoinBody(used, "ann")).Token
		bob, cy, gone, stranger := f.joinGuest(id, "bob"), f.joinGuest(id, "cy"), f.joinGuest(id, "gone"), f.joinGuest(other, "bob")
		f.sendCommand(id, "remove gone")
		f.sendCommand(id, "next")
		f.mustSend(ann, pollRoute, "")
		f.mustSend(ann, speakRoute+"?turn_id=1", "Shard.")
		f.sendCommand(id, "propose Shard")
		assert.EqualValues(t, 2, f.mustSend(bob, pollRoute, "").TurnID, "bob's turn")
		before, commands := f.dumpStoredState(id), "POST /api/roundtables/"+id+"/commands"

		for name, c := range map[string]struct {
			token, route, body string
			status             int
			expectedText       string
		}{
			"out of turn":           {cy, speakRoute + "?turn_id=2", "Me first.", 409, "do not have the floor"},
			"twice":                 {ann, speakRoute + "?turn_id=1", "And more.", 409, "do not have the floor"},
			"another table's token": {stranger, speakRoute + "?turn_id=2", "Hello.", 409, "do not have the floor"},
			"its secret, this id":   {id + strings.TrimPrefix(stranger, other), pollRoute, "", 401, "token is wrong"},
			"removed":               {gone, pollRoute, "", 401, "removed"},
			"no token":              {"", pollRoute, "", 401, "No token"},
			"a token of no text":    {"\xff\xfe-x", pollRoute, "", 401, "token is wrong"},
			"a code as a token":     {unused, pollRoute, "", 401, "token is wrong"},
			"operator as a guest":   {operatorToken, pollRoute, "", 401, "token is wrong"},
			"guest as the operator": {bob, commands, `{"text":"close"}`, 401, "operator's token"},
			"nobody reads":          {"", "GET /api/roundtables/" + id, "", 401, "operator's token"},

			"used code":         {"", joinRoute, formatJoinBody(used, "dee"), 404, "wrong, used or expired"},
			"used code's page":  {"", "GET /invite/" + used, "", 404, "wrong, used or expired"},
			"wrong code":        {"", joinRoute, formatJoinBody(id+"-guess", "dee"), 404, "wrong, used or expired"},
			"a code with a NUL": {"", "GET /invite/a%00-b", "", 404, "wrong, used or expired"},
			"a token as a code": {"", joinRoute, formatJoinBody(bob, "dee"), 404, "wrong, used or expired"},
			"taken name":        {"", joinRoute, formatJoinBody(unused, "Bob"), 409, "is taken"},
			"bad name":          {"", joinRoute, formatJoinBody(unused, "<!channel>"), 422, "1 to 32"},
			"no name":           {"", joinRoute, `{"code":"` + unused + `"}`, 422, "name"},

			"no turn_id":      {bob, speakRoute, "Shard.", 422, "turn_id is missing"},
			"bad turn_id":     {bob, speakRoute + "?turn_id=TURN_ID", "Shard.", 422, "turn_id"},
			"bad in JSON":     {bob, speakRoute, `{"turn_id":"two","content":"Shard."}`, 400, "whole numbers"},
			"broken JSON":     {bob, speakRoute + "?turn_id=2", `{"content":"Sha`, 400, "JSON"},
			"no body":         {bob, speakRoute + "?turn_id=2", "", 400, "body"},
			"no content":      {bob, speakRoute, `{"turn_id":2,"text":"Shard."}`, 422, "no contribution"},
			"long reply":      {bob, speakRoute + "?turn_id=2", strings.Repeat("word ", 40_001), 422, "200 KB"},
			"oversized reply": {bob, speakRoute + "?turn_id=2", strings.Repeat("x", 1_000_001), 413, "1 MB"},
			"oversized join":  {"", joinRoute, formatJoinBody(unused, strings.Repeat("x", 1_000_000)), 413, "1 MB"},
			"long and broken": {"", joinRoute, strings.Repeat("x", 900_000), 400, "JSON"},
			"deep JSON":       {bob, voteRoute, strings.Repeat("[", 500_000), 400, "JSON"},
			"bad wait":        {bob, "GET /api/agent/wait_turn?wait=-1", "", 422, "wait"},
			"wrong method":    {bob, "GET /api/agent/speak", "", 405, "POST"},
			"wrong route":     {bob, "GET /api/agent/wait", "", 404, "no such route"},

			"reasonless block": {bob, voteRoute, `{"item":1,"version":1,"choice":"block","reason":" "}`, 422, "needs a reason"},
			"no such choice":   {bob, voteRoute, `{"item":1,"version":1,"choice":"perhaps"}`, 422, "not a choice"},
			"no version":       {bob, voteRoute, `{"item":1,"choice":"approve"}`, 422, "version"},
			"wrong version":    {bob, voteRoute, `{"item":1,"version":2,"choice":"approve"}`, 409, "at version 1"},
			"item 0":           {bob, voteRoute, `{"item":0,"version":1,"choice":"approve"}`, 422, "from 1"},
			"no such item":     {bob, voteRoute, `{"item":7,"version":1,"choice":"approve"}`, 409, "7"},

			"too early":        {operatorToken, commands, `{"text":"next"}`, 409, "still running"},
			"misfit":           {operatorToken, commands, `{"text":"decide 1"}`, 422, "does not fit"},
			"no text":          {operatorToken, commands, `{}`, 422, "text"},
			"unknown id":       {operatorToken, "POST /api/roundtables/none/commands", `{"text":"help"}`, 404, "no roundtable"},
			"an id with a NUL": {operatorToken, "GET /api/roundtables/%00?wait=5", "", 404, "no roundtable"},
			"blank topic":      {operatorToken, startRoute, `{"topic":" ","participants":[]}`, 422, "topic"},
			"unknown mode":     {operatorToken, startRoute, `{"topic":"x","mode":"chaos"}`, 422, "crosscheck"},
			"unknown name":     {operatorToken, startRoute, `{"topic":"x","participants":["zed"]}`, 422, "zed"},
			"blank name":       {operatorToken, startRoute, `{"topic":"x","participants":[""]}`, 422, "nobody"},
			"no rounds":        {operatorToken, startRoute, `{"topic":"x","rounds":0}`, 422, "rounds"},
			"misspelt field":   {operatorToken, startRoute, `{"topic":"x","particpants":[]}`, 422, "particpants"},
			"unknown platform": {operatorToken, startRoute, `{"topic":"x","channel":"C123"}`, 422, "slack:ID"},
		} {
			r := f.sendRequest(c.token, c.route, c.body)
			t.Run(name, func(t *testing.T) {
				assertErrorResponse(t, r, c.status, c.expectedText)
				assert.Equal(t, before, f.dumpStoredState(id), "unchanged")
			})
		}
		all, err := f.bot.ListLatestBranches(t.Context(), 10)
		require.NoError(t, err)
		assert.Len(t, all, 2, "roundtables")
	})
}

func TestSpeakAcceptsAllBodyFormatsAndIsIdempotent(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("")
	ann := f.joinGuest(id, "ann")
	for _, c := range []struct{ media, query, body, said string }{
		{"application/json", "", `{"turn_id":N,"content":"As JSON."}`, "As JSON."},
		{"application/json; charset=utf-8", "", `{"turn_id":"N","content":"Quoted id."}`, "Quoted id."},
		{"application/x-www-form-urlencoded", "", `{"turn_id":N,"content":"a+b=c&d"}`, "a+b=c&d"},
		{"application/x-www-form-urlencoded", "?turn_id=N", ` {"content":"Id in the address."}`, "Id in the address."},
		{"application/x-www-form-urlencoded", "?turn_id=N", "100% it's \"a+b\"\n& $HOME", "100% it's \"a+b\"\n& $HOME"},
		{"text/plain", "?turn_id=N", `{"shards": 4} is the config.`, `{"shards": 4} is the config.`},
		{"", "?turn_id=N", "샤딩하자\xff\x00.", "샤딩하자"},
	} {
		f.sendCommand(id, "next")
		turn := fmt.Sprint(f.mustSend(ann, pollRoute, "").TurnID)
		sendReply := func() response {
			return f.mustSend(ann, speakRoute+strings.Replace(c.query, "N", turn, 1), strings.Replace(c.body, "N", turn, strings.Count(c.body, "turn_id")), "Content-Type: "+c.media)
		}
		assert.Contains(t, sendReply().NextStep, "wait_turn")
		before := f.dumpStoredState(id)
		sendReply()
		assert.Equal(t, before, f.dumpStoredState(id), "unchanged by a repeat")

		var report struct {
			Rounds []struct{ Turns []struct{ Text string } }
		}
		require.NoError(t, json.Unmarshal([]byte(f.mustSend(operatorToken, "GET /api/roundtables/"+id, "").body), &report))
		if said := report.Rounds[len(report.Rounds)-1].Turns[0].Text; !strings.HasPrefix(said, c.said) {
			t.Errorf("body %s was stored as %q", c.body, said)
		}
	}
}

func TestUnparsableBallotIsRetriedOnce(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("")
	ann := f.joinGuest(id, "ann")
	f.sendCommand(id, "propose Shard")
	assert.Contains(t, f.mustSend(ann, pollRoute, "").NextStep, "calling vote on item 1")
	for range 2 {
		assert.Contains(t, f.mustSend(ann, speakRoute+"?turn_id=1", "Hard to say.").NextStep, "could not be used")
	}
	assert.EqualValues(t, 1, f.mustSend(ann, pollRoute, "").TurnID, "its turn again")
	for range 2 {
		assert.True(t, f.mustSend(ann, speakRoute+"?turn_id=1", "VOTE: approve").WorkComplete, "work complete")
	}
}

func TestInvitePageDoesNotConsumeCodeAndOnlyHashesAreStored(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("")
	code := f.createInvite(id)
	for range 2 {
		page := f.mustSend("", "GET /invite/"+code, "")
		assert.Contains(t, page.header.Get("Content-Type"), "text/plain")
		assert.Contains(t, page.body, `curl -sS https://bot.example/api/agent/join`)
		assert.Contains(t, page.body, code)
		assert.Equal(t, "no-store", page.header.Get("Cache-Control"), "caching")
	}
	assert.NotContains(t, f.dumpStoredState(id), code, "the code is kept")

	token := f.mustSend("", joinRoute, formatJoinBody(code, "ann")).Token
	f.sendCommand(id, "next")
	f.mustSend(token, pollRoute, "")
	f.mustSend(token, speakRoute+"?turn_id=1", "I joined with "+token+", and say shard.")
	f.sendCommand(id, "propose Shard")
	f.mustSend(token, voteRoute, `{"item":"1","version":"1","choice":"Needs revision","reason":"`+token+` says so"}`)
	assert.Contains(t, f.dumpStoredState(id), "[secret] says so")
	assert.NotContains(t, f.dumpStoredState(id), token, "the token is kept")
}

func TestConcurrentJoinsConsumeCodeOnce(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, f *fixture) {
		code, statuses := f.createInvite(f.startRoundtable("")), make(chan int, 4)
		for i := range cap(statuses) {
			go func() { statuses <- f.sendRequest("", joinRoute, formatJoinBody(code, fmt.Sprint("guest", i))).status }()
		}
		actual := []int{<-statuses, <-statuses, <-statuses, <-statuses}
		assert.Equal(t, "[200 404 404 404]", fmt.Sprint(slices.Sorted(slices.Values(actual))), "statuses")
	})
}

func TestIdempotencyKeyIsScopedPerRoundtable(t *testing.T) {
	f := newSQLiteFixture(t)
	const key = "Idempotency-Key: build-7"
	assertErrorResponse(t, f.sendRequest(operatorToken, startRoute, `{"topic":"Shard?","mode":"brawl"}`, key), 422, "brawl")
	id := f.mustSend(operatorToken, startRoute, `{"topic":"Shard?","participants":[]}`, key).ID
	assert.Equal(t, id, f.mustSend(operatorToken, startRoute, `{"topic":"Shard?","participants":[]}`, key).ID, "the id that a repeat gets")
	for _, id := range []string{id, f.startRoundtable("")} {
		commands := "POST /api/roundtables/" + id + "/commands"
		f.mustSend(operatorToken, commands, `{"text":"We tried replicas"}`, key)
		assertErrorResponse(t, f.sendRequest(operatorToken, commands, `{"text":"We tried replicas"}`, key), 409, "already been answered")
		f.sendCommand(id, "We tried replicas")
		assert.Equal(t, 2, strings.Count(f.dumpStoredState(id), "We tried replicas"), "comments")
	}
	f.mustSend(operatorToken, "POST /api/roundtables/"+id+"/commands", `{"text":"fork --with guests Cache?"}`, "Idempotency-Key: fork")
	assertErrorResponse(t, f.sendRequest(operatorToken, "POST /api/roundtables/"+id+"/invites", "", "Idempotency-Key: fork"), 409, "already been answered")
}

func TestInternalErrorIsLoggedWithoutSecretsAndNotReturned(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("")
	code, token := f.createInvite(id), f.joinGuest(id, "ann")
	require.NoError(t, f.db.Close())
	assertErrorResponse(t, f.sendRequest(token, pollRoute, ""), 500, "in its log")
	assertErrorResponse(t, f.sendRequest("", "GET /invite/"+code, ""), 500, "in its log")
	log, err := os.ReadFile(f.logFile)
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(string(log), "database is closed"), "errors logged")
	assert.NotContains(t, string(log), code)
	assert.NotContains(t, string(log), token)
}

func TestOpenAPIListsAllRoutesAndResponsesHaveNoSchemaLinks(t *testing.T) {
	f := newSQLiteFixture(t)
	var document struct {
		Paths map[string]map[string]struct{ Security []map[string][]string }
	}
	require.NoError(t, json.Unmarshal([]byte(f.mustSend("", "GET /api/openapi.json", "").body), &document))
	var routes []string
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		for method, operation := range document.Paths[path] {
			routes = append(routes, fmt.Sprint(method, " ", path, " ", operation.Security))
		}
	}
	assert.Equal(t, `post /api/agent/join []
post /api/agent/speak [map[guest:[]]]
post /api/agent/vote [map[guest:[]]]
get /api/agent/wait_turn [map[guest:[]]]
post /api/roundtables [map[operator:[]]]
get /api/roundtables/{id} [map[operator:[]]]
post /api/roundtables/{id}/commands [map[operator:[]]]
post /api/roundtables/{id}/invites [map[operator:[]]]
get /invite/{code} []`, strings.Join(routes, "\n"), "routes")
	assert.Equal(t, 404, f.sendRequest("", "GET /docs", "").status, "a page of docs")
	id := f.startRoundtable("")
	assert.Equal(t, `{"text":""}`+"\n", f.sendCommand(id, "close").body, "an answer")
}
