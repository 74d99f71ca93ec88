package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/pgtest"
	"roundtable/internal/testutil/slackfake"
	"roundtable/store"
)

// doctorReport is the parsed output of the doctor command.
type doctorReport struct {
	t *testing.T
	// checkNames lists each check as "STATUS NAME", and checks maps that key to the check's output lines.
	checkNames []string
	checks     map[string]string
	output     string
}

var checkLinePattern = regexp.MustCompile(`(?m)^(ok|off|FAIL) +(\S+(?: \S+)?)  +.*\n(?: +→ .*\n)*`)

// runDoctor runs doctor and asserts its exit code. It uses a free port unless home.Env sets ROUNDTABLE_LISTEN.
func runDoctor(t *testing.T, home *harness.Home, code int, args ...string) doctorReport {
	t.Helper()
	cmd := home.NewCommand(append([]string{"doctor"}, args...)...)
	cmd.Env = append([]string{"ROUNDTABLE_LISTEN=127.0.0.1:0"}, cmd.Env...)
	result := harness.StartCommand(t, cmd)()
	d := doctorReport{t: t, checks: map[string]string{}, output: result.Stdout + result.Stderr}
	t.Log("\n" + d.output)
	assertExit(t, result, code)
	harness.AssertNotContains(t, d.output, "\x1b")
	for _, m := range checkLinePattern.FindAllStringSubmatch(result.Stdout, -1) {
		d.checkNames, d.checks[m[1]+" "+m[2]] = append(d.checkNames, m[1]+" "+m[2]), m[0]
	}
	return d
}

// assertCheck asserts that the output of check ("STATUS NAME") contains all of parts.
func (d doctorReport) assertCheck(check string, parts ...string) {
	d.t.Helper()
	if d.checks[check] == "" {
		d.t.Errorf("no %q among %q", check, d.checkNames)
	}
	harness.AssertContains(d.t, d.checks[check], parts...)
}

func buildMultiChannelProjectTOML(name, path, channels string) string {
	return fmt.Sprintf("[projects.%s]\npath = %q\nchannels = [%s]\n", name, path, channels)
}

func TestDoctorPassesValidConfigInFixedOrderAndCreatesNoDatabase(t *testing.T) {
	t.Parallel()
	repo := harness.NewRepo(t, map[string]string{"docs/adr/1.md": "Why.\n"})
	fixture := botOptions{
		participants: []string{"ann", `bob evidence = "docs/adr"`}, topLevelTOML: `embedding = "mock"`,
		tablesTOML: buildScriptedConfig(t, readRepoFile(t, "cmd/roundtable/demo.toml"), "cy") + buildMultiChannelProjectTOML("shop", repo.Dir, `"LOCAL"`),
	}.newFixture(t, newSlack(t), newDiscord(t))
	d := runDoctor(t, fixture.home, 0)
	assert.Equal(t, "ok config, ok database, ok listen, ok engine mock, ok engine script, ok project shop, ok slack, ok discord", strings.Join(d.checkNames, ", "), "checks")
	d.assertCheck("ok engine mock", "mock-1", "for ann, bob, embeddings")
	d.assertCheck("ok engine script", "cy (standby)")
	d.assertCheck("ok project shop", "main "+repo.RunGit("rev-parse", "--short=7", "HEAD"), "LOCAL")
	d.assertCheck("ok discord", discordfake.GuildID, "oauth2/authorize?client_id=")
	assert.Empty(t, fixture.model.Requests(), "calls of the model")
	if leftoverFiles, _ := filepath.Glob(filepath.Join(fixture.home.Dir, "roundtable.db*")); len(leftoverFiles) > 0 {
		t.Errorf("it created %q", leftoverFiles)
	}
}

func TestDoctorDoesNotAffectRunningBot(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, platform fakePlatform) {
		fixture := botOptions{participants: twoParticipants}.startBot(t, platform)
		thread := fixture.StartRoundtable("mia", "start Shard?")
		fixture.home.Env = append(fixture.home.Env, "ROUNDTABLE_LISTEN="+strings.TrimPrefix(fixture.bot.URL, "http://"))
		runDoctor(t, fixture.home, 0).assertCheck("ok listen", "a bot is running")
		thread.SendAndExpect("mia", "close", "Decision record")
	})
}

func TestDoctorExitsWithTwoForAConfigThatDoesNotLoad(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t, "history_char = 1\n")
	harness.AssertContains(t, runDoctor(t, home, 2).output, "roundtable.toml:1", "history_chars")
	harness.AssertContains(t, runDoctor(t, home, 2, "--config", "other.toml").output, "other.toml")
}

func TestDoctorListsMissingDependenciesWithoutConfig(t *testing.T) {
	t.Parallel()
	d := runDoctor(t, harness.NewHome(t, ""), 1)
	d.assertCheck("ok config", "defaults")
	d.assertCheck("FAIL engines", "Ollama", "claude")
	d.assertCheck("off slack", "SLACK_BOT_TOKEN")
	d.assertCheck("off discord", "DISCORD_BOT_TOKEN")
}

func TestDoctorChecksDiscoveredEngines(t *testing.T) {
	t.Parallel()
	home := newUnconfiguredFixture(t, "claude codex", "qwen3:8b").home
	home.InstallScript("gemini", "#!/bin/sh\necho 0.1.0\n")
	d := runDoctor(t, home, 1)
	d.assertCheck("ok engine claude", "version 999.0.0", "for claude")
	d.assertCheck("FAIL engine codex", "not logged in", "codex login")
	d.assertCheck("FAIL engine gemini", "too old", "npm install -g @google/gemini-cli")
	d.assertCheck("ok engine qwen", "qwen3:8b", "standby")
	harness.AssertContains(t, d.output, "to fix: engine codex, engine gemini\n")
}

func TestMissingSandboxFailsDoctorOnlyWithProject(t *testing.T) {
	t.Parallel()
	home := newUnconfiguredFixture(t, "codex", "").home
	home.Env = append(home.Env, "CODEX_API_KEY=dummy-key")
	runDoctor(t, home, 0).assertCheck("ok engine codex", "install the bubblewrap package")
	home.WriteFile("roundtable.toml", buildMultiChannelProjectTOML("shop", harness.NewRepo(t, nil).Dir, `"LOCAL"`))
	runDoctor(t, home, 1).assertCheck("FAIL engine codex", "install the bubblewrap package")
}

func TestDoctorReportsEngineRemediationAndRedactsKeys(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("Authorization"); key == "Bearer sk-wrong-key" {
			http.Error(w, `{"error":{"message":"Incorrect key: `+key+`"}}`, http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"data":[{"id":"small"}]}`)
	}))
	defer server.Close()
	vectors := modelfake.New(t, func(context.Context, modelfake.Request) modelfake.Reply { return modelfake.Reply{} })
	vectors.FailEmbeddings(true)
	home := harness.NewHome(t, fmt.Sprintf(`embedding = "vectors"
[engines]
vectors = {base_url = %q, model = "embedder"}
keyed = {base_url = %[2]q, model = "small", api_key_env = "MY_KEY"}
large = {base_url = %[2]q, model = "large"}
script = {file = "gone.toml"}
claude = {}
codex = {}
`, vectors.URL(), strings.Replace(server.URL, "//", "//mia:pw1@", 1)))
	home.InstallScript("codex", "#!/bin/sh\necho 'crashed with sk-wrong-key' >&2\nexit 1\n")
	home.Env = []string{"MY_KEY=sk-wrong-key"}
	d := runDoctor(t, home, 1)
	d.assertCheck("FAIL engine claude", "npm install -g @anthropic-ai/claude-code")
	d.assertCheck("FAIL engine codex", "crashed with [secret]")
	d.assertCheck("FAIL engine keyed", "MY_KEY")
	d.assertCheck("FAIL engine large", `"large"`, "[small]", "change the engine's model")
	d.assertCheck("FAIL engine script", "gone.toml", "the engine's file")
	d.assertCheck("FAIL engine vectors", "choose an embedding model")
	harness.AssertNotContains(t, d.output, "sk-wrong-key", "pw1")
}

func TestDoctorReportsProjectRemediation(t *testing.T) {
	t.Parallel()
	valid, bare, unborn := harness.NewRepo(t, map[string]string{"docs/plan.md": "Plan.\n"}), harness.NewRepo(t, nil), t.TempDir()
	bare.WriteFile("docs/plan.md", "Never committed.\n")
	bare.RunGit("init", "-q", unborn)
	d := runDoctor(t, botOptions{participants: []string{`ann evidence = "docs"`}, tablesTOML: buildMultiChannelProjectTOML("unlisted", valid.Dir, "") +
		buildMultiChannelProjectTOML("bare", bare.Dir, `"C1"`) + buildMultiChannelProjectTOML("unborn", unborn, `"C1"`) +
		buildMultiChannelProjectTOML("plain", t.TempDir(), `"C1"`) + buildMultiChannelProjectTOML("gone", filepath.Join(unborn, "gone"), `"C1"`),
	}.newFixture(t).home, 1)
	d.assertCheck("FAIL project unlisted", "[projects.unlisted]", "channels")
	d.assertCheck("FAIL project bare", `ann's evidence folder "docs"`, "uncommitted changes")
	d.assertCheck("FAIL project unborn", "no commits yet")
	d.assertCheck("FAIL project plain", "git init")
	d.assertCheck("FAIL project gone", "path")
}

func TestDoctorReportsPlatformRemediation(t *testing.T) {
	t.Parallel()
	manifest := requireSuccess(t, harness.NewHome(t, "").RunBinary("manifest", "slack"))
	slack := slackfake.New(t, slackfake.Options{RateLimitMultiplier: rateLimitMultiplier, Manifest: strings.Replace(manifest, `"files:write"`, `"pins:read"`, 1)})
	home := botOptions{}.newFixture(t, slack, discordfake.New(t, discordfake.Options{RateLimitMultiplier: rateLimitMultiplier, Uninvited: true})).home
	home.Env = append(home.Env, "SLACK_APP_TOKEN=xapp-mistaken")
	d := runDoctor(t, home, 1)
	d.assertCheck("FAIL slack", "lacks files:write", "roundtable manifest slack", "SLACK_APP_TOKEN was refused")
	d.assertCheck("FAIL discord", "not in server "+discordfake.GuildID, "oauth2/authorize?client_id=")

	home.Env = append(home.Env, "SLACK_BOT_TOKEN=xoxb-mistaken", "DISCORD_BOT_TOKEN=also.mistaken")
	rejected := runDoctor(t, home, 1)
	rejected.assertCheck("FAIL slack", "SLACK_BOT_TOKEN was refused")
	rejected.assertCheck("FAIL discord", "Reset the token")
	harness.AssertNotContains(t, d.output+rejected.output, "mistaken", slackfake.BotToken, discordfake.Token)

	home.Env = append(home.Env, "SLACK_BOT_TOKEN="+slackfake.AppToken)
	runDoctor(t, home, 1).assertCheck("FAIL slack", "belongs in SLACK_APP_TOKEN")
}

func TestDoctorReportsAddressInUseAndInvalidDatabase(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	home := botOptions{}.newFixture(t).home
	home.WriteFile("notes.txt", strings.Repeat("Somebody's notes.\n", 100))
	for database, expectedError := range map[string]string{"notes.txt": "not a database", "missing/bot.db": "no such file or directory"} {
		home.Env = []string{"ROUNDTABLE_LISTEN=" + other.Listener.Addr().String(), "ROUNDTABLE_DATABASE=" + database}
		d := runDoctor(t, home, 1)
		d.assertCheck("FAIL database", expectedError, "set database to")
		d.assertCheck("FAIL listen", "in use", "set listen")
	}
}

func TestDoctorNeverMigratesADatabase(t *testing.T) {
	t.Parallel()
	for driver, create := range map[string]func(testing.TB) string{
		"sqlite":   func(t testing.TB) string { return filepath.Join(t.TempDir(), "bot.db") },
		"postgres": pgtest.CreateDatabase,
	} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			source := create(t)
			home := botOptions{env: []string{"ROUNDTABLE_DATABASE=" + source}}.newFixture(t).home
			raw, err := sql.Open(driver, source)
			require.NoError(t, err)
			defer raw.Close()
			execStatement := func(statement string) error { _, err := raw.Exec(statement); return err }

			require.NoError(t, execStatement(`CREATE TABLE other (n integer)`))
			runDoctor(t, home, 0).assertCheck("ok database", "created on first use")
			assert.Error(t, execStatement(`SELECT * FROM goose_db_version`), "it created a table")
			db, err := store.Open(t.Context(), source)
			require.NoError(t, err)
			require.NoError(t, db.Close())
			harness.AssertNotContains(t, runDoctor(t, home, 0).checks["ok database"], "first use")

			require.NoError(t, execStatement(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`))
			runDoctor(t, home, 1).assertCheck("FAIL database", "upgrade roundtable")
		})
	}
}

func TestDoctorRedactsShortDatabasePassword(t *testing.T) {
	t.Parallel()
	address, err := url.Parse(pgtest.CreateDatabase(t))
	require.NoError(t, err)
	address.User = url.UserPassword("stranger", "pw1")
	d := runDoctor(t, botOptions{env: []string{"ROUNDTABLE_DATABASE=" + address.String()}}.newFixture(t).home, 1)
	d.assertCheck("FAIL database", "stranger", "check that the server runs")
	harness.AssertNotContains(t, d.output, "pw1")
}

func TestDoctorChecksRunConcurrently(t *testing.T) {
	t.Parallel()
	var asked sync.WaitGroup
	asked.Add(2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Done()
		asked.Wait()
		http.NotFound(w, r)
	}))
	defer server.Close()
	home := harness.NewHome(t, fmt.Sprintf("[engines]\na = {base_url = %q}\nb = {base_url = %[1]q}\n", server.URL))
	harness.AssertContains(t, strings.Join(runDoctor(t, home, 0).checkNames, ", "), "ok engine a, ok engine b")
}

func TestDoctorUsesColorOnTerminalUnlessDisabled(t *testing.T) {
	t.Parallel()
	for setting, expected := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		screen, tty, err := pty.Open()
		if err != nil {
			t.Skipf("no pseudo-terminal: %v", err)
		}
		cmd := botOptions{env: []string{setting}}.newFixture(t).home.NewCommand("doctor")
		cmd.Stdout = tty
		wait := harness.StartCommand(t, cmd)
		require.NoError(t, tty.Close())
		printed, _ := io.ReadAll(screen) // reading a closed pseudo-terminal returns an error instead of EOF
		require.NoError(t, screen.Close())
		assertExit(t, wait(), 0)
		harness.AssertContains(t, string(printed), "All is well.")
		assert.Equal(t, expected, strings.Contains(string(printed), "\x1b["), "colour with "+setting)
	}
}

func TestSIGINTTerminatesCommandsBlockedOnDatabase(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"doctor", "serve", "run Shard?", "export abc", "backup copy.db"} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			defer listener.Close()
			home := botOptions{env: []string{"ROUNDTABLE_DATABASE=postgres://" + listener.Addr().String() + "/bot"}}.newFixture(t).home
			cmd := home.NewCommand(strings.Fields(args)...)
			wait := sync.OnceValue(harness.StartCommand(t, cmd))
			go func() { _, _ = wait(), listener.Close() }()
			pendingConn, err := listener.Accept()
			require.NoError(t, err)
			defer pendingConn.Close()
			require.NoError(t, cmd.Process.Signal(os.Interrupt))
			result := wait()
			assertExit(t, result, 130, "interrupted")
			harness.AssertNotContains(t, result.Stdout, "FAIL")
		})
	}
}

func TestEveryCommandHasHelpAndTheVersion(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t, "not even TOML")
	version := requireSuccess(t, home.RunBinary("version"))
	commands := regexp.MustCompile(`(?m)^  ([a-z]+) .*\n    \S`).FindAllStringSubmatch(requireSuccess(t, home.RunBinary("help")), -1)
	if len(commands) < 6 {
		t.Fatalf("the help lists only %q", commands)
	}
	for _, command := range commands {
		name := command[1]
		for _, args := range [][]string{{name, "--help"}, {name, "-h"}, {"help", name}} {
			harness.AssertContains(t, requireSuccess(t, home.RunBinary(args...)), "Usage: roundtable "+name)
		}
		assert.Equal(t, version, requireSuccess(t, home.RunBinary(name, "--version")), name+" --version")
	}
}
