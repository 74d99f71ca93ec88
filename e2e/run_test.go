package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

// runReport is the --json output, declared independently of the production types.
type runReport struct {
	ID, Topic, State string
	Rounds           []struct {
		Number int
		Kind   string
		Turns  []struct{ Participant, Status, Text, Error string }
	}
	Claims []struct{ ID, Author, Text, Result string }
	Items  []runItem
	Brief  []struct{ Participant, Position string }
	Usage  struct {
		Output int `json:"output_tokens"`
	}
}

type runItem struct {
	Number        int
	Text, Outcome string
	Ballots       []struct{ Voter, Choice, Reason string }
	Missing       []string
}

// formatRounds formats the rounds as "1 draft: ann done, bob failed; 2 …".
func (r runReport) formatRounds() string {
	var rounds []string
	for _, round := range r.Rounds {
		var turns []string
		for _, turn := range round.Turns {
			turns = append(turns, turn.Participant+" "+turn.Status)
		}
		rounds = append(rounds, fmt.Sprintf("%d %s: %s", round.Number, round.Kind, strings.Join(turns, ", ")))
	}
	return strings.Join(rounds, "; ")
}

// requireSuccess requires exit code 0 and empty stderr, and returns stdout.
func requireSuccess(t *testing.T, r harness.Result) string {
	t.Helper()
	if r.ExitCode != 0 || r.Stderr != "" {
		t.Fatalf("exit %d:\n%s\n%s", r.ExitCode, r.Stderr, r.Stdout)
	}
	return r.Stdout
}

func assertExit(t *testing.T, r harness.Result, code int, expectedErrors ...string) {
	t.Helper()
	if r.ExitCode != code {
		t.Errorf("exit %d, expected %d:\n%s", r.ExitCode, code, r.Stderr)
	}
	harness.AssertContains(t, r.Stderr, expectedErrors...)
	harness.AssertNotContains(t, r.Stderr, "goroutine ")
}

func parseRunReport(t *testing.T, r harness.Result) runReport {
	t.Helper()
	return parseJSON[runReport](t, requireSuccess(t, r))
}

// parseJSON decodes text, and fails the test unless it is exactly one JSON value.
func parseJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func TestDemoNeedsNoConfigAndLeavesNoFiles(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t, "")
	home.Env = []string{"TMPDIR=" + home.Dir, "SLACK_BOT_TOKEN=xoxb-half-set"}
	out := requireSuccess(t, home.RunBinary("run", "--demo"))
	harness.AssertContains(t, out, "scripted, not a model", "1 contested, 1 rejected and 2 promoted", "Item 1: approved", "Decision record")
	harness.AssertNotContains(t, out, "\x1b", "Type:")
	if leftoverFiles, _ := os.ReadDir(home.Dir); len(leftoverFiles) > 0 {
		t.Errorf("it left %v", leftoverFiles)
	}
}

// collectJSONTypes stores in types the Go type at each path of value, such as "rounds[].number" → "float64".
func collectJSONTypes(path string, value any, types map[string]string) {
	types[path] = fmt.Sprintf("%T", value)
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			collectJSONTypes(strings.TrimPrefix(path+"."+key, "."), member, types)
		}
	case []any:
		for _, item := range v {
			collectJSONTypes(path+"[]", item, types)
		}
	}
}

func TestJSONOutputMatchesDocumentedSchema(t *testing.T) {
	t.Parallel()
	types := map[string]string{}
	collectJSONTypes("", parseJSON[any](t, requireSuccess(t, harness.NewHome(t, "").RunBinary("run", "--demo", "--json"))), types)
	for expected, paths := range map[string]string{
		"float64": "rounds[].number items[].number usage.input_tokens usage.output_tokens",
		"string": `id topic state rounds[].kind rounds[].turns[].participant rounds[].turns[].status rounds[].turns[].text
			claims[].id claims[].author claims[].text claims[].result items[].text items[].outcome
			items[].ballots[].voter items[].ballots[].choice items[].ballots[].reason brief[].participant brief[].position`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if types[path] != expected {
				t.Errorf("%s is %q, expected %s", path, types[path], expected)
			}
		}
	}
}

func TestRunFlagsConfigureRounds(t *testing.T) {
	t.Parallel()
	const allDone = "ann done, bob done, cy done"
	for flags, expected := range map[string]string{
		"":                                  "1 draft: " + allDone + "; 2 check: " + allDone,
		"--rounds 5":                        "1 draft: " + allDone + "; 2 check: " + allDone, // stops early because no claim is contested
		"--with Cy,ann":                     "1 draft: cy done, ann done",
		"--mode=deliberative":               "1 draft: " + allDone,
		"--mode Sequential --rounds 2":      "1 draft: " + allDone + "; 2 debate: " + allDone,
		"--with bob --rounds 1 --propose= ": "1 draft: bob done",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			report := parseRunReport(t, botOptions{}.newFixture(t).home.RunBinary(append([]string{"run", "--json", "Shard", "orders?"}, strings.Fields(flags)...)...))
			if actual := report.formatRounds(); actual != expected {
				t.Errorf("got  %s\nwant %s", actual, expected)
			}
			if report.Topic != "Shard orders?" || report.State != "closed" || report.Items == nil || len(report.Items) > 0 {
				t.Errorf("actual %+v", report)
			}
		})
	}
}

func TestRunModeControlsReplyVisibility(t *testing.T) {
	t.Parallel()
	for mode, seesOtherReplies := range map[string]bool{"sequential": true, "deliberative": false, "crosscheck": false} {
		fixture := botOptions{}.newFixture(t)
		fixture.home.Env = []string{"ROUNDTABLE_CONCURRENCY=1", "ROUNDTABLE_MODE=sequential"}
		requireSuccess(t, fixture.home.RunBinary("run", "--mode", mode, "Shard?"))
		if prompt := fixture.GetPrompt(t, "cy", 1); strings.Contains(prompt, "The view of ann.") != seesOtherReplies {
			t.Errorf("in %s mode cy was given:\n%s", mode, prompt)
		}
	}
}

func TestAnUnattendedVoteIsCountedWithoutTheOperator(t *testing.T) {
	t.Parallel()
	const approve = "VOTE: approve"
	for name, c := range map[string]struct{ bob, cy, outcome, record string }{
		"approved":        {approve, "VOTE: reject", "approved", "2 approve"},
		"rejected":        {"VOTE: reject", "VOTE: reject", "rejected", "2 reject"},
		"blocked":         {approve, "VOTE: block\nREASON: No rollback.", "deferred", "No rollback."},
		"a missing voter": {approve, "I would rather not say.", "deferred", "cy"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := botOptions{replyText: func(_ context.Context, turn harness.Turn) string {
				if turn.Item == 0 {
					return ""
				}
				return map[string]string{"bob": c.bob, "cy": c.cy}[turn.Name]
			}}.newFixture(t)
			report := parseRunReport(t, fixture.home.RunBinary("run", "--json", "--propose", "Add a replica.", "Shard?"))
			if len(report.Items) != 1 || report.Items[0].Text != "Add a replica." || report.Items[0].Outcome != c.outcome {
				t.Fatalf("actual %+v", report.Items)
			}
			assertAllVotersReported(t, report.Items[0], "ann", "bob", "cy")
			if missing := slices.Equal(report.Items[0].Missing, []string{"cy"}); missing != (name == "a missing voter") {
				t.Errorf("missing: %q", report.Items[0].Missing)
			}
			decisions := requireSuccess(t, fixture.home.RunBinary("export", report.ID))
			harness.AssertContains(t, decisions, "(item 1, "+c.outcome+")", c.record)
		})
	}
}

func TestRunFailsOnlyWhenNoParticipantReplies(t *testing.T) {
	t.Parallel()
	home := botOptions{reply: func(_ context.Context, turn harness.Turn) *modelfake.Reply {
		if turn.Name == "ann" {
			return nil
		}
		return &modelfake.Reply{Status: http.StatusUnauthorized}
	}}.newFixture(t).home

	if actual := parseRunReport(t, home.RunBinary("run", "--json", "--with", "ann,bob", "Shard?")).formatRounds(); actual != "1 draft: ann done, bob failed" {
		t.Errorf("actual %s", actual)
	}
	result := home.RunBinary("run", "--json", "--with", "bob,cy", "--propose", "Shard.", "Shard?")
	assertExit(t, result, 1, "no participant answered", "bob: ", "cy: ", "api_key_env")
	if report := parseJSON[runReport](t, result.Stdout); report.State != "closed" || len(report.Brief) > 0 {
		t.Errorf("actual %+v", report)
	}
}

func TestUsageErrorExitsWithTwoBeforeAnyModelCall(t *testing.T) {
	t.Parallel()
	fixture := botOptions{}.newFixture(t)
	fixture.home.WriteFile("typo.toml", "\nhistory_char = 5\nmode = 'fast'")
	fixture.home.WriteFile("nowhere.toml", "database = 'typo.toml/a.db'\n"+harness.BuildParticipantConfig(fixture.model.URL(), "ann"))
	for _, c := range []struct{ args, expectedErrors []string }{
		{[]string{"debate"}, []string{"debate", "--help"}},
		{[]string{"run"}, []string{"a topic is needed"}},
		{[]string{"run", " "}, []string{"topic"}},
		{[]string{"run", strings.Repeat("가", 20_001)}, []string{"limit"}},
		{[]string{"run", "--demo", "Shard?"}, []string{"leave out the topic"}},
		{[]string{"run", "--jsno", "Shard?"}, []string{"--jsno", "--json"}},
		{[]string{"run", "--mode", "fast", "Shard?"}, []string{"crosscheck", "sequential"}},
		{[]string{"run", "--with", "ann,zed", "Shard?"}, []string{"zed", "ann, bob and cy"}},
		{[]string{"run", "--rounds", "0", "Shard?"}, []string{"rounds"}},
		{[]string{"run", "--rounds", "many", "Shard?"}, []string{"rounds"}},
		{[]string{"run", "--propose", strings.Repeat("x", 20_001), "Shard?"}, []string{"limit"}},
		{[]string{"run", "--config", "absent.toml", "Shard?"}, []string{"absent.toml"}},
		{[]string{"run", "--config", "typo.toml", "Shard?"}, []string{"typo.toml:2: history_char", "typo.toml:3: mode"}},
		{[]string{"run", "--config", "nowhere.toml", "Shard?"}, []string{"cannot open the database", "a.db"}},
		{[]string{"export", "nosuchid"}, []string{"nosuchid"}},
		{[]string{"manifest", "irc"}, []string{"slack"}},
	} {
		t.Run(fmt.Sprintf("%.40s", strings.Join(c.args, " ")), func(t *testing.T) {
			before := len(fixture.model.Requests())
			result := fixture.home.RunBinary(c.args...)
			assertExit(t, result, 2, c.expectedErrors...)
			if calls := len(fixture.model.Requests()) - before; result.Stdout != "" || calls > 0 {
				t.Errorf("it called a model %d times, and printed:\n%.300s", calls, result.Stdout)
			}
		})
	}
}

func TestServeRejectsIncompleteTokenConfig(t *testing.T) {
	t.Parallel()
	home := botOptions{}.newFixture(t).home
	home.Env = []string{"SLACK_APP_TOKEN=xapp-1"}
	assertExit(t, harness.StartCommand(t, home.NewCommand("serve"))(), 2, "SLACK_BOT_TOKEN: is empty")
}

func TestTopicIsNotParsedAsCommandOrFlag(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{
		"-5% latency: worth it?", "--mode sequential or not?", "/close the legacy API", "close", "@README.md",
		`Drop what's left of "v1 <b> & $(date)?`, "주문을 샤딩할까요?\n둘째 줄",
	} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			fixture := botOptions{participants: []string{"ann"}}.newFixture(t)
			report := parseRunReport(t, fixture.home.RunBinary("run", "--json", "--", topic))
			if report.Topic != topic || report.formatRounds() != "1 draft: ann done" {
				t.Errorf("actual %+v", report)
			}
			harness.AssertContains(t, fixture.GetPrompt(t, "ann", 1), strings.Split(topic, "\n")...)
		})
	}
}

func TestFlagLikeTopicErrorSuggestsDoubleDash(t *testing.T) {
	t.Parallel()
	assertExit(t, botOptions{}.newFixture(t).home.RunBinary("run", "-5% latency: worth it?"), 2, " -- ")
}

func TestWorkingDirectoryIsTheProject(t *testing.T) {
	t.Parallel()
	repo := harness.NewRepo(t, map[string]string{"db/orders.sql": "create table orders;\n"})
	repo.WriteFile("db/orders.sql", "not committed\n")
	fixture := botOptions{participants: []string{"ann"}, reply: func(_ context.Context, turn harness.Turn) *modelfake.Reply {
		if len(turn.ToolResults) == 0 {
			return &modelfake.Reply{ToolCalls: []modelfake.ToolCall{{Name: "read", Arguments: `{"path":"db/orders.sql"}`}}}
		}
		return &modelfake.Reply{Text: "It says: " + turn.ToolResults[0]}
	}}.newFixture(t)
	cmd := fixture.home.NewCommand("run", "--config", filepath.Join(fixture.home.Dir, "roundtable.toml"), "Shard?")
	cmd.Dir = repo.Dir

	out := requireSuccess(t, harness.RunCommand(t, cmd))
	harness.AssertContains(t, out, "They read shop at commit "+repo.RunGit("rev-parse", "--short=7", "HEAD"), "Uncommitted changes are left out", "create table orders;")
	harness.AssertNotContains(t, out, "not committed")
	if status := repo.RunGit("status", "--porcelain"); status != "M db/orders.sql" {
		t.Errorf("the checkout has changed:\n%s", status)
	}
}

func TestNonRepositoryDirectoryGivesNoCodeAccess(t *testing.T) {
	t.Parallel()
	fixture := botOptions{participants: []string{"ann"}}.newFixture(t)
	fixture.home.Env = []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(fixture.home.Dir)}
	harness.AssertContains(t, requireSuccess(t, fixture.home.RunBinary("run", "Shard?")), "No code access", "git", "ann speaks in round 1")
	if tools := fixture.model.Requests()[0].Tools; len(tools) > 0 {
		t.Errorf("it was offered %v", tools)
	}
}

func TestExportMatchesRunOutput(t *testing.T) {
	t.Parallel()
	home := botOptions{}.newFixture(t).home
	assertExit(t, home.RunBinary("export", "nosuchid"), 2, "there is no database")

	printed := requireSuccess(t, home.RunBinary("run", "--json", "--propose", "Add a replica.", "Shard?"))
	id := parseJSON[runReport](t, printed).ID
	harness.AssertContains(t, requireSuccess(t, home.RunBinary("export", id)), "# Decision record: Shard?", "Item 1: approved", "The view of cy.", id)
	if exportOutput := requireSuccess(t, home.RunBinary("export", "--json", id)); exportOutput != printed {
		t.Errorf("export printed:\n%s\nand the run:\n%s", exportOutput, printed)
	}
}

func TestManifestIsForSocketModeUnlessGivenAnAddress(t *testing.T) {
	t.Parallel()
	type manifest struct {
		Settings struct {
			SocketMode bool `json:"socket_mode_enabled"`
		}
	}
	home := harness.NewHome(t, "not even TOML")
	socket := requireSuccess(t, home.RunBinary("manifest", "slack"))
	httpManifest := requireSuccess(t, home.RunBinary("manifest", "slack", "--url", "https://bot.example.com"))
	if !parseJSON[manifest](t, socket).Settings.SocketMode || parseJSON[manifest](t, httpManifest).Settings.SocketMode {
		t.Errorf("got:\n%s\n%s", socket, httpManifest)
	}
	harness.AssertContains(t, socket, `"/roundtable"`, "chat:write")
	harness.AssertContains(t, httpManifest, `"https://bot.example.com/slack"`)
}

func TestHelpAndVersionNeedNoConfig(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t, "not even TOML")
	for args, parts := range map[string][]string{
		"":           {"serve", "run", "export", "manifest"},
		"--help":     {"serve", "run", "export", "manifest"},
		"run --help": {"--config", "--mode", "--with", "--rounds", "--propose", "--json", "--demo"},
		"--version":  {"roundtable "},
	} {
		harness.AssertContains(t, requireSuccess(t, home.RunBinary(strings.Fields(args)...)), parts...)
	}
}

func TestDecisionsAreIsolatedByWorkingDirectory(t *testing.T) {
	t.Parallel()
	home := botOptions{env: []string{"ROUNDTABLE_DATABASE=" + filepath.Join(t.TempDir(), "shared.db")}}.newFixture(t).home
	requireSuccess(t, home.RunBinary("run", "--propose", "Move billing to Acme.", "Which billing vendor?"))
	otherDirectoryCommand := home.NewCommand("run", "--config", filepath.Join(home.Dir, "roundtable.toml"), "Which billing vendor?")
	otherDirectoryCommand.Dir = t.TempDir()
	harness.AssertNotContains(t, requireSuccess(t, harness.RunCommand(t, otherDirectoryCommand)), "Acme")
	harness.AssertContains(t, requireSuccess(t, home.RunBinary("run", "Which billing vendor?")), "Acme")
}

func TestRunReportsUnsupportedOptionsAndLimits(t *testing.T) {
	t.Parallel()
	home := botOptions{env: []string{"ROUNDTABLE_MAX_ROUNDS=1"}}.newFixture(t).home
	assertExit(t, home.RunBinary("run", "--propose", "P1", "Shard?"), 2, "an item's own text")
	assertExit(t, home.RunBinary("run", "--with", "guests", "Shard?"), 2, "roundtable serve")
	harness.AssertContains(t, requireSuccess(t, home.RunBinary("run", "Shard?")), "has had its 1 round.")
}
