package clis

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
)

func TestReadsAProjectFileAndAnswers(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		dir := t.TempDir()
		writeFiles(t, dir, map[string]string{"db/orders.go": "const shards = 17\n", "db/users.go": "const replicas = 23\n"})
		m := newModel(t,
			modelReply{text: "Let me look.", calls: append(a.searchFiles("replicas")[:1], a.readFile(filepath.Join(dir, "db/orders.go")))},
			modelReply{text: "Keep it: db/orders.go:1."})
		var activities []string
		req := turns.Request{System: "Be \"brief\", {env:HOME}.\n한국어도.", Prompt: "Shard?", Dir: dir}
		actual, err := cli.New(a.Driver, a.newConfig(t, m)).Run(t.Context(), req, func(p turns.Progress) { activities = append(activities, p.Activity) })
		require.NoError(t, err)

		if actual.Text != "Keep it: db/orders.go:1." || !slices.Equal(actual.FilesRead, []string{"db/orders.go"}) {
			t.Errorf("actual %+v", actual)
		}
		if actual.Usage.Input != 200 || actual.Usage.Output != 40 {
			t.Errorf("usage is %+v, expected 200 input and 40 output tokens", actual.Usage)
		}
		if !slices.Contains(activities, "reading db/orders.go") {
			t.Errorf("activities are %q", activities)
		}
		for _, text := range []string{"shards = 17", "replicas = 23", `Be \"brief\", {env:HOME}.\n한국어도.`} {
			if !m.hasReceived(text) {
				t.Errorf("the model did not see %q", text)
			}
		}
		assert.True(t, m.hasReceivedHeader(dummyKey), "the API key was not sent")
	})
}

func TestStopLeavesNoProcess(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		dir := t.TempDir()
		// Only codex runs the command, which is still running when the model stalls.
		m := newModel(t, modelReply{text: "Wait.", calls: []toolCall{a.runShell("setsid sleep 600 & sleep 0.2")}}, modelReply{stall: true})
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		done := make(chan error)
		go func() {
			_, err := cli.New(a.Driver, a.newConfig(t, m)).Run(ctx, turns.Request{Prompt: "Shard?", Dir: dir}, func(turns.Progress) {})
			done <- err
		}()
		select {
		case <-m.stalled:
		case err := <-done:
			t.Fatalf("the turn ended early: %v", err)
		}
		assert.NotEmpty(t, listProcessesIn(dir), "the check cannot fail: no process is seen during the turn")
		stop()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("actual %v, expected context.Canceled", err)
		}
		if remaining := listProcessesIn(dir); len(remaining) > 0 {
			t.Errorf("still running: %q", remaining)
		}
	})
}

// listProcessesIn returns the names of the processes whose working directory is dir.
func listProcessesIn(dir string) (commands []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, _ := os.Readlink(link); cwd == dir {
			name, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "comm"))
			commands = append(commands, string(name))
		}
	}
	return commands
}

func TestRejectedKeyFailsImmediatelyWithRemediation(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		m := newModel(t, modelReply{status: http.StatusUnauthorized})
		_, err := runTurn(t, a.Driver, a.newConfig(t, m), turns.Request{Prompt: "Shard?"})
		if f, ok := errors.AsType[*turns.Failure](err); !ok || f.Retryable || !strings.Contains(f.Cause, a.LoginHint) || m.countCalls() > 2 {
			t.Errorf("actual %#v after %d calls", err, m.countCalls())
		}
	})
}

func TestRateLimitReturnsRetryableError(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		m := newModel(t, modelReply{status: http.StatusTooManyRequests})
		_, err := runTurn(t, a.Driver, a.newConfig(t, m), turns.Request{Prompt: "Shard?"})
		limit := 3
		if a.Name == "opencode" { // It has no setting for retries.
			limit = 6
		}
		if f, ok := errors.AsType[*turns.Failure](err); !ok || !f.Retryable || !strings.Contains(f.Cause, "rate limited") || m.countCalls() > limit {
			t.Errorf("actual %#v after %d calls", err, m.countCalls())
		}
	})
}

func TestMissingLoginReportsRemediation(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, a := range agents {
		t.Run(a.Name, func(t *testing.T) {
			config := a.newConfig(t, newModel(t, modelReply{status: http.StatusUnauthorized}))
			config.APIKey = ""
			if a.Name == "opencode" { // A gateway needs no login.
				config.BaseURL, config.Model = "", "nobody/model"
			}
			_, err := runTurn(t, a.Driver, config, turns.Request{Prompt: "Shard?"})
			if f, ok := errors.AsType[*turns.Failure](err); !ok || f.Retryable || !strings.Contains(f.Cause, a.LoginHint) {
				t.Errorf("actual %#v", err)
			}
		})
	}
}

const claudeLogin = `{"claudeAiOauth":{"accessToken":"` + dummyKey + `","expiresAt":9999999999999,"scopes":["user:inference"]}}`

func TestAStoredLoginIsUsed(t *testing.T) {
	for _, a := range agents {
		t.Run(a.Name, func(t *testing.T) {
			config := cli.Config{Command: requireCLI(t, a.Name), Model: a.model}
			m, home := newModel(t, modelReply{text: "Done."}), t.TempDir()
			t.Setenv("HOME", home)
			driver := a.Driver
			switch a.Name {
			case "claude":
				t.Setenv("ANTHROPIC_BASE_URL", m.url) // config.BaseURL is never sent the login.
				writeFiles(t, home, map[string]string{a.loginFile: claudeLogin})
			case "codex":
				writeFiles(t, home, map[string]string{a.loginFile: fmt.Sprintf(`{"auth_mode":"apikey","OPENAI_API_KEY":%q}`, dummyKey)})
				driver.BuildCommand = func(turn cli.Turn) (cli.Command, error) { // A gateway is never sent the login.
					c, err := a.BuildCommand(turn)
					c.Args = append(c.Args, "-c", `model_provider="mock"`, "-c",
						fmt.Sprintf(`model_providers.mock={name="mock",base_url="%s/v1",wire_api="responses",requires_openai_auth=true}`, m.url))
					return c, err
				}
			case "gemini":
				config.BaseURL = m.url
				writeFiles(t, home, map[string]string{".gemini/.env": "GEMINI_API_KEY=" + dummyKey})
			case "opencode":
				config.Model = ""
				writeFiles(t, home, map[string]string{
					a.loginFile: fmt.Sprintf(`{"mine":{"type":"api","key":%q}}`, dummyKey),
					".config/opencode/opencode.json": fmt.Sprintf(
						`{"model":"mine/m","provider":{"mine":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"%s/v1"},"models":{"m":{}}}}}`, m.url),
				})
			}
			actual, err := runTurn(t, driver, config, turns.Request{Prompt: "Shard?", Dir: t.TempDir()})
			if err != nil || actual.Text != "Done." || !m.hasReceivedHeader(dummyKey) {
				t.Errorf("actual %+v, %v; the login was sent: %v", actual, err, m.hasReceivedHeader(dummyKey))
			}
		})
	}
}

func TestCheckDetectsLoginWithoutModelCall(t *testing.T) {
	for _, a := range agents {
		t.Run(a.Name, func(t *testing.T) {
			m, home := newModel(t, modelReply{text: "Done."}), t.TempDir()
			configWithKey, configWithoutKey := a.newConfig(t, m), cli.Config{Command: requireCLI(t, a.Name)}
			if a.Name == "opencode" {
				configWithoutKey.Model = "nobody/model"
			}
			t.Setenv("HOME", home)
			if version, err := cli.New(a.Driver, configWithoutKey).Check(t.Context()); version == "" || !strings.Contains(fmt.Sprint(err), a.LoginHint) {
				t.Errorf("without a login: actual %q, %v", version, err)
			}
			if version, err := cli.New(a.Driver, configWithKey).Check(t.Context()); version == "" || err != nil || m.countCalls() > 0 {
				t.Errorf("with a key: actual %q, %v after %d calls", version, err, m.countCalls())
			}
			writeFiles(t, home, map[string]string{a.loginFile: claudeLogin}) // Only claude's login file is parsed.
			if _, err := cli.New(a.Driver, configWithoutKey).Check(t.Context()); err != nil {
				t.Errorf("with a login: %v", err)
			}
		})
	}
}
