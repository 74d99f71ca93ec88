package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/claude"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/pgtest"
	"roundtable/rt"
)

// getEndpoint sends an unauthenticated GET for path, asserts status 200 and returns the body.
func getEndpoint(t *testing.T, bot *harness.Server, path string) string {
	t.Helper()
	status, body := apiClient{t, bot.URL, ""}.sendRequest(path, "")
	assert.Equal(t, http.StatusOK, status, "status of "+path)
	return body
}

// openDatabase opens the bot's database directly, so that a test can backdate or corrupt rows.
func openDatabase(t *testing.T, driver, source string) *sqlx.DB {
	db := sqlx.MustOpen(driver, source)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// runOnEachDatabase calls test with the driver and source of an empty SQLite and an empty Postgres database.
func runOnEachDatabase(t *testing.T, test func(t *testing.T, driver, source string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, "sqlite", filepath.Join(t.TempDir(), "roundtable.db")) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, "postgres", pgtest.CreateDatabase(t)) })
}

func buildOperatorEnv(source string) []string {
	return append([]string{"ROUNDTABLE_DATABASE=" + source}, apiTokenEnv...)
}

func TestSecondServerOnSameSQLiteFileFailsWithLockError(t *testing.T) {
	t.Parallel()
	modelBarrier := harness.NewBarrier()
	fixture := botOptions{participants: twoParticipants, replyText: modelBarrier.BlockRound(1)}.startBot(t, newSlack(t))
	thread := fixture.StartRoundtable("mia", "Shard orders?")
	harness.WaitForCalls(t, 2, modelBarrier.Reached)

	config, _ := os.ReadFile(filepath.Join(fixture.home.Dir, "roundtable.toml"))
	fixture.home.WriteFile("same.toml", strings.Replace(string(config), "127.0.0.1:0", strings.TrimPrefix(fixture.bot.URL, "http://"), 1))
	for _, file := range []string{"roundtable.toml", "same.toml"} {
		assertExit(t, harness.StartCommand(t, fixture.home.NewCommand("serve", "--config", file))(), 2, "another roundtable is already serving")
	}
	close(modelBarrier.Release)
	thread.ExpectMessage("Over to you after round 1")
	assert.Len(t, fixture.model.Requests(), 2, "model calls")
}

func TestExportAndBackupWorkWhileServerRuns(t *testing.T) {
	t.Parallel()
	modelBarrier := harness.NewBarrier()
	fixture := botOptions{participants: twoParticipants, replyText: modelBarrier.BlockRound(2), env: apiTokenEnv}.startBot(t)
	branch := fixture.newOperatorClient(t).startRoundtable(`{"topic":"Shard orders?"}`)
	id := string(branch.waitUntilIdle().ID)
	branch.sendCommand("next")
	harness.WaitForCalls(t, 2, modelBarrier.Reached)

	harness.AssertContains(t, requireSuccess(t, fixture.home.RunBinary("export", id)), "Shard orders?", "The view of ann.")
	requireSuccess(t, fixture.home.RunBinary("backup", "copy.db"))
	assertExit(t, fixture.home.RunBinary("backup", "copy.db"), 1, "exists")
	if info, err := os.Stat(filepath.Join(fixture.home.Dir, "copy.db")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("expected backup file mode 0600: %v, %v", info, err)
	}
	close(modelBarrier.Release)
	const both = "draft: ann done, bob done; debate: ann done, bob done"
	assert.Equal(t, both, formatRounds(branch.waitUntilIdle()), "the original")

	// The backup was taken during a round, which resumes from that state.
	fixture.home.Env = buildOperatorEnv("copy.db")
	fixture.bot = fixture.home.StartServer()
	assert.Equal(t, both, formatRounds(fixture.newOperatorClient(t).newBranchClient(id).waitUntilIdle()), "the copy")
}

func TestNewerSchemaVersionIsRejected(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, driver, source string) {
		fixture := botOptions{env: buildOperatorEnv(source)}.startBot(t)
		fixture.bot.Stop()
		openDatabase(t, driver, source).MustExec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
		assertExit(t, harness.StartCommand(t, fixture.home.NewCommand("serve"))(), 2, "upgrade roundtable")
	})
}

func TestStartupRetriesTransientPlatformErrors(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		p.FailNextRequests(429, 503, 500)
		botOptions{participants: twoParticipants}.startBot(t, p).RunFirstRound()
	})
}

func TestRetentionPurgesOldTranscriptsAndKeepsRecords(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, driver, source string) {
		fixture := botOptions{participants: twoParticipants, env: buildOperatorEnv(source)}.startBot(t)
		runRoundtable := func(commands ...string) string {
			branch := fixture.newOperatorClient(t).startRoundtable(`{"topic":"Shard orders?"}`)
			for _, command := range commands {
				branch.waitUntilIdle()
				branch.sendCommand(command)
			}
			return string(branch.waitUntilIdle().ID)
		}
		old, open, recent := runRoundtable("steer Focus on cost", "propose Shard it.", "close"), runRoundtable(), runRoundtable("close")
		runExport := func(args ...string) string {
			return requireSuccess(t, fixture.home.RunBinary(append([]string{"export"}, args...)...))
		}
		record := runExport(old)
		fixture.bot.Stop()
		db := openDatabase(t, driver, source)
		const month = int64(31 * 24 * time.Hour / time.Microsecond)
		db.MustExec(`UPDATE branches SET started_at = started_at - $1`, month)
		db.MustExec(`UPDATE branches SET ended_at = ended_at - $1 WHERE id = $2`, month, old)

		fixture.home.StartServer().Stop()
		harness.AssertNotContains(t, runExport("--json", old), rt.PurgedPlaceholder)

		config, _ := os.ReadFile(filepath.Join(fixture.home.Dir, "roundtable.toml"))
		fixture.home.WriteFile("roundtable.toml", "retention_days = 30\n"+string(config))
		fixture.bot = fixture.home.StartServer()
		pollUntil(t, "retention", func() bool { return strings.Contains(fixture.bot.Log(), `"removed old transcripts" branches=1`) })
		assert.Equal(t, record, runExport(old), "the record")
		harness.AssertNotContains(t, runExport("--json", old), "speaks in round")
		harness.AssertContains(t, runExport("--json", open)+runExport("--json", recent), "speaks in round")
		harness.AssertNotContains(t, runExport("--json", open)+runExport("--json", recent), rt.PurgedPlaceholder)
		harness.AssertContains(t, fixture.newOperatorClient(t).newBranchClient(open).sendCommand("search shard").Text, "approved")
	})
}

// pollUntil polls until done returns true. Use it for conditions that no event signals.
func pollUntil(t *testing.T, description string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(harness.Timeout)
	for tick := time.Tick(10 * time.Millisecond); !done(); <-tick {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for " + description)
		}
	}
}

func TestMetricsAndLogsReportEventsWithoutMessageText(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		const key = "sk-test-0123456789abcdef"
		modelBarrier, errorReplies := harness.NewBarrier(), make(chan *modelfake.Reply, 1)
		errorReplies <- &modelfake.Reply{Status: 429, RetryAfter: time.Second, Text: "Slow down, " + key}
		close(errorReplies)
		fixture := botOptions{
			participants: twoParticipants, engineTOML: `api_key_env = "MOCK_KEY"`, env: append([]string{"MOCK_KEY=" + key}, apiTokenEnv...),
			replyText: modelBarrier.BlockRound(1), reply: func(context.Context, harness.Turn) *modelfake.Reply { return <-errorReplies },
		}.startBot(t, p)
		thread := fixture.StartRoundtable("mia", "Shard the aardvarks?")
		harness.WaitForCalls(t, 2, modelBarrier.Reached)
		p.FailNextRequests(429, 429, 429, 500)
		p.RejectNextPosts(1)
		close(modelBarrier.Release)
		thread.ExpectMessage("Over to you after round 1")
		thread.SendCommand("mia", "close")
		id := regexp.MustCompile(`(?:roundtable|id) ([a-z2-7]{10})\b`).FindStringSubmatch(thread.ExpectRecord())[1]

		harness.AssertContains(t, getEndpoint(t, fixture.bot, "/healthz"), "ok")
		metrics, platform := getEndpoint(t, fixture.bot, "/metrics"), filepath.Base(t.Name())
		for _, line := range []string{
			`turns_total{engine="mock",outcome="answered"} 2`, `turns_total{engine="mock",outcome="failed"} 1`,
			`tokens_total{direction="input",engine="mock"} [1-9]\d+`, `tokens_total{direction="output",engine="mock"} [1-9]\d+`,
			`queue_wait_seconds_count{engine="mock"} 3`, `turn_seconds_count{engine="mock"} 3`,
			`relay_lag_seconds_count{platform="` + platform + `"} [5-9]`,
			`rate_limited_total{source="mock"} 1`, `rate_limited_total{source="` + platform + `"} [1-9]`,
		} {
			if !regexp.MustCompile(`(?m)^roundtable_` + line + `$`).MatchString(metrics) {
				t.Errorf("%s is missing from:\n%s", line, metrics)
			}
		}
		fixture.bot.Stop()
		log := fixture.bot.Log()
		harness.AssertContains(t, log, `msg="turn answered" branch=`+id, `msg="rate limited" platform=`+platform+" branch="+id, "message rejected")
		_, token, _ := strings.Cut(p.Env()[0], "=")
		harness.AssertNotContains(t, log+metrics, "aardvarks", "speaks in round", "The view of", key, token, apiToken)
	})
}

func TestStoppedOrKilledBotLeavesNoProcessAndTurnIsReclaimed(t *testing.T) {
	t.Parallel()
	for name, stopBot := range map[string]func(*harness.Server){"SIGTERM": (*harness.Server).Stop, "SIGKILL": (*harness.Server).Kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t, "listen = \"127.0.0.1:0\"\n[engines.claude]\n[[participants]]\nname = \"ann\"\nengine = \"claude\"\n")
			home.Env = apiTokenEnv
			// The CLI and its child both ignore SIGTERM, and keep a pipe open until both exit.
			pipe := filepath.Join(home.Dir, "pipe")
			require.NoError(t, syscall.Mkfifo(pipe, 0o600))
			home.InstallScript("claude", fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --version ] && echo %s && exit\n"+
				"trap '' TERM; exec 3>%q; /bin/sleep 600 & wait\n", claude.Driver.MinVersion, pipe))
			processStarted, processExited := make(chan struct{}, 2), make(chan struct{}, 2)
			monitorPipe := func() {
				if reader, err := os.Open(pipe); err == nil {
					processStarted <- struct{}{}
					_, _ = io.Copy(io.Discard, reader)
					_ = reader.Close()
					processExited <- struct{}{}
				}
			}
			for run := range 2 {
				go monitorPipe()
				bot := home.StartServer()
				if run == 0 {
					apiClient{t, bot.URL, apiToken}.startRoundtable(`{"topic":"Shard orders?"}`)
				}
				harness.WaitForCalls(t, 1, processStarted)
				// An incomplete HTTP request must not block shutdown either.
				idle, err := net.Dial("tcp", strings.TrimPrefix(bot.URL, "http://"))
				require.NoError(t, err)
				fmt.Fprint(idle, "GET /healthz HTTP/1.1\r\n")
				stopBot(bot)
				harness.WaitForCalls(t, 1, processExited)
				_ = idle.Close()
			}
		})
	}
}
