package chaos

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pgtest"
	"roundtable/moderator/command"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/store"
)

var snapshot = flag.Bool("snapshot", false, "write testdata's dumps of the current format, which must not have been released")

const operatorToken = "the-token-of-the-operator"

// callAPI sends an operator API request: POST with body, or GET if body is nil.
func (c *cluster) callAPI(path string, body map[string]string) (result struct {
	report.Report
	Text string
},
) {
	c.t.Helper()
	method, encoded := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		encoded, _ = json.Marshal(body)
	}
	request, _ := http.NewRequest(method, c.processes[0].URL+"/api/roundtables"+path, strings.NewReader(string(encoded)))
	request.Header.Set("Authorization", "Bearer "+operatorToken)
	response, err := http.DefaultClient.Do(request)
	requireNoError(c.t, err)
	defer response.Body.Close()
	if json.NewDecoder(response.Body).Decode(&result) != nil || response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s %v: %s", path, body, response.Status)
	}
	return result
}

// runCommands sends commands to roundtable id, each when it is idle, and returns the final report.
func (c *cluster) runCommands(id rt.BranchID, commands ...string) report.Report {
	c.t.Helper()
	waitForIdleReport := func() report.Report {
		return c.callAPI(fmt.Sprint("/", id, "?wait=", harness.Timeout.Seconds()), nil).Report
	}
	for _, command := range commands {
		waitForIdleReport()
		c.callAPI(fmt.Sprint("/", id, "/commands"), map[string]string{"text": command})
	}
	return waitForIdleReport()
}

func (p clusterConfig) newClusterWithAPI(t *testing.T) *cluster {
	c := p.newCluster(t)
	c.home.Env = append(c.home.Env, "ROUNDTABLE_API_TOKEN="+operatorToken)
	return c
}

// The topics in a dump: a roundtable decided on Slack, one that is waiting, and one interrupted by a kill.
const (
	decidedTopic     = "Shard the orders database?"
	waitingTopic     = "Drop the cache?"
	interruptedTopic = "Rewrite the importer?"
)

func writeDump(t *testing.T, database, file string) {
	v, bob := newSlack(t, rateLimitMultiplier), newCallBlocker("bob")
	c := clusterConfig{database: database, platforms: []platformFixture{v}, beforeReply: func(ctx context.Context, turn harness.Turn) string {
		if strings.Contains(turn.Prompt, interruptedTopic) {
			return bob.blockCall(ctx, turn)
		}
		return ""
	}}.newClusterWithAPI(t)
	c.startProcess()
	c.waitUntilReady()
	thread := harness.NewConversation(t, v, "general").StartRoundtable("mia", decidedTopic)
	thread.ExpectMessage("Over to you after round 2")
	thread.SendComment("raj", "Mind the sale.")
	thread.SendAndExpect("mia", "steer Focus on cost", "Over to you after round 4")
	thread.SendAndExpect("mia", "propose Shard it.", "Item 1 waits for mia")
	thread.SendAndExpect("mia", "vote block No way back.", "Item 1: blocked")
	thread.SendAndExpect("mia", "revise 1 Shard it behind a flag.", "version 2 waits for mia")
	thread.SendAndExpect("mia", "vote approve", "Decision record")
	c.runCommands(c.callAPI("", map[string]string{"topic": waitingTopic}).ID, "propose --optional Drop it.", "ask ann Why?")
	c.waitUntilIdle()
	c.callAPI("", map[string]string{"topic": interruptedTopic, "mode": "deliberative"})
	c.waitForZeroCount(`SELECT COUNT(*) - 1 FROM turns`)
	c.killProcess(c.processes[0])

	requireNoError(t, os.MkdirAll(path.Dir(file), 0o755))
	requireNoError(t, os.WriteFile(file, []byte(c.dumpDatabase()), 0o644))
}

// psqlNoisePattern matches the comments, settings and blank lines with which pg_dump surrounds its SQL.
var psqlNoisePattern = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n`)

func (c *cluster) dumpDatabase() string {
	if store.IsPostgres(c.database) {
		return psqlNoisePattern.ReplaceAllString(pgtest.DumpDatabase(c.t, c.database, "--inserts", "--no-owner"), "")
	}
	db := c.openDatabase()
	lines := queryColumn(c.t, db, `SELECT sql || ';' FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'`)
	for _, table := range queryColumn(c.t, db, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`) {
		values := strings.Join(queryColumn(c.t, db, `SELECT 'quote(' || name || ')' FROM pragma_table_info(?)`, table), ` || ', ' || `)
		lines = append(lines, queryColumn(c.t, db, fmt.Sprintf(`SELECT 'INSERT INTO %s VALUES (' || %s || ');' FROM %[1]s`, table, values))...)
	}
	// Outbox IDs must continue from the last value, although its row is deleted.
	lines = append(lines, `DELETE FROM sqlite_sequence;`)
	lines = append(lines, queryColumn(c.t, db, `SELECT format('INSERT INTO sqlite_sequence VALUES (%Q, %d);', name, seq) FROM sqlite_sequence`)...)
	return strings.Join(lines, "\n") + "\n"
}

func queryColumn(t *testing.T, db *sqlx.DB, query string, args ...any) (values []string) {
	t.Helper()
	requireNoError(t, db.Select(&values, query, args...))
	return values
}

func TestEveryFormatOpensExportsAndResumes(t *testing.T) {
	t.Parallel()
	for dialect, database := range map[string]func(testing.TB) string{"sqlite": newSQLitePath, "postgres": pgtest.CreateDatabase} {
		for i := range store.StateVersion {
			file := fmt.Sprintf("testdata/format%d.%s.sql", i+1, dialect)
			t.Run(path.Base(file), func(t *testing.T) {
				t.Parallel()
				if *snapshot && i+1 == store.StateVersion {
					writeDump(t, database(t), file)
				}
				assertDumpResumes(t, database(t), file)
			})
		}
	}
}

func assertDumpResumes(t *testing.T, database, file string) {
	c := clusterConfig{database: database}.newClusterWithAPI(t)
	dump, err := os.ReadFile(file)
	requireNoError(t, err)
	db := c.openDatabase()
	db.MustExec(string(dump))
	requireMigration(t, database)
	findBranchID := func(topic string) rt.BranchID {
		return rt.BranchID(queryColumn(t, db, `SELECT id FROM branches WHERE state_json LIKE $1`, `%"topic":"`+topic+`"%`)[0])
	}

	record := c.home.RunBinary("export", string(findBranchID(decidedTopic)))
	if !harness.ContainsAll(record.Stdout, decidedTopic, "Shard it behind a flag.", "approved", "No way back.", "Mind the sale.", "The view of ann.", "A fact from bob.") {
		t.Errorf("the record is incomplete: %+v", record)
	}
	// Otherwise a field renamed without a migration would be silently dropped.
	assertNoUnknownFields[rt.Branch](t, queryColumn(t, db, `SELECT state_json FROM branches`))
	assertNoUnknownFields[rt.Entry](t, queryColumn(t, db, `SELECT entry_json FROM entries`))
	assertNoUnknownFields[rt.SearchResult](t, queryColumn(t, db, `SELECT result_json FROM search_documents`))

	c.startProcess()
	assert.Equal(t, "[done done done]", fmt.Sprint(listTurnStatuses(c.runCommands(findBranchID(interruptedTopic)))), "turns of the interrupted round")
	assert.Equal(t, "0 1 0", fmt.Sprint(c.countModelCalls("ann"), c.countModelCalls("bob"), c.countModelCalls("cy")), "calls for ann, bob and cy")
	after := c.runCommands(findBranchID(waitingTopic), "next", "propose Keep it.", "close")
	assert.Equal(t, "closed 3 2", fmt.Sprint(after.State, " ", len(after.Rounds), len(after.Items)), "state, rounds and items")
}

func requireMigration(t *testing.T, database string) {
	t.Helper()
	migrated, err := store.Open(t.Context(), database)
	requireNoError(t, err)
	requireNoError(t, migrated.Close())
}

func listTurnStatuses(report report.Report) (result []rt.ParticipantStatus) {
	for _, turn := range report.Rounds[0].Turns {
		result = append(result, turn.Status)
	}
	return result
}

func assertNoUnknownFields[T any](t *testing.T, stored []string) {
	t.Helper()
	for _, text := range stored {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(new(T)); err != nil {
			t.Fatalf("%v, in:\n%s", err, text)
		}
	}
}

// A stored JSON key that no public interface exposes is dropped if its field is renamed without a migration.
func TestEveryReleaseJSONKeyIsDecoded(t *testing.T) {
	forEachReleaseFixture(t, func(t *testing.T, f releaseFixture) {
		requireMigration(t, f.database)
		db := f.openDatabase()
		assertNoUnknownFields[rt.Branch](t, queryColumn(t, db, `SELECT state_json FROM branches`))
		assertNoUnknownFields[rt.Entry](t, queryColumn(t, db, `SELECT entry_json FROM entries`))
		assertNoUnknownFields[rt.SearchResult](t, queryColumn(t, db, `SELECT result_json FROM search_documents`))
		assertNoUnknownFields[command.Input](t, queryColumn(t, db, `SELECT pending_input FROM events WHERE pending_input <> ''`))
	})
}
