package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/vendorfake"
)

// cliOutputs is the minimal output of each agent CLI for the reply "I am NAME."
var cliOutputs = map[string]string{
	"claude":   `{"type":"result","subtype":"success","num_turns":1,"result":"I am claude."}`,
	"codex":    `{"type":"item.completed","item":{"type":"agent_message","text":"I am codex."}}` + "\n" + `{"type":"turn.completed"}`,
	"gemini":   `{"type":"message","role":"assistant","content":"I am gemini."}` + "\n" + `{"type":"result","status":"success"}`,
	"opencode": `{"type":"text","part":{"text":"I am opencode."}}` + "\n" + `{"type":"step_finish","part":{"reason":"stop"}}`,
}

type discoveryFixture struct {
	home  *harness.Home
	model *vendorfake.Server
}

// newUnconfiguredFixture returns a fixture with no config file, fake executables for clis, and a fake Ollama that serves models.
func newUnconfiguredFixture(t *testing.T, clis, models string) *discoveryFixture {
	fixture := &discoveryFixture{home: harness.NewHome(t, "")}
	for name := range strings.FieldsSeq(clis) {
		fixture.home.InstallScript(name, fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --version ] && echo 999.0.0 && exit\necho '%s'\n", cliOutputs[name]))
	}
	var tags []map[string]string
	for name := range strings.FieldsSeq(models) {
		tags = append(tags, map[string]string{"name": name})
	}
	fixture.model = vendorfake.New(t, vendorfake.Ollama, func(r vendorfake.Request) vendorfake.Reply {
		return vendorfake.Reply{Text: harness.ParseTurn(modelfake.Request{System: r.System, Prompt: r.Prompt}).BuildDefaultReply()}
	})
	chat, _ := url.Parse(fixture.model.URL)
	mux := http.NewServeMux()
	mux.Handle("/api/", httputil.NewSingleHostReverseProxy(chat))
	mux.HandleFunc("GET /api/tags", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"models": tags})
	})
	ollama := httptest.NewServer(mux)
	t.Cleanup(ollama.Close)
	fixture.home.Env = []string{"OLLAMA_HOST=" + ollama.Listener.Addr().String()}
	configDirectory := t.TempDir()
	require.NoError(t, os.CopyFS(configDirectory, fstest.MapFS{"opencode/opencode.json": {Data: []byte(`{"model":"local/m"}`)}}))
	fixture.home.Env = append(fixture.home.Env, "XDG_CONFIG_HOME="+configDirectory)
	return fixture
}

func TestDiscoverySelectsThreeParticipantsWithoutConfig(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		clis, models        string
		participants, asked string // the expected participants, and the models requested from Ollama
		oneModel            bool
	}{
		"every CLI":          {"opencode gemini codex claude", "qwen3:8b", "claude codex gemini", "", false},
		"two CLIs":           {"opencode codex", "", "codex opencode codex-2", "", false},
		"one CLI":            {"claude", "", "claude claude-2 claude-3", "", true},
		"a CLI and Ollama":   {"gemini", "qwen3:8b qwen3:4b llama3.2", "gemini qwen llama", "llama3.2 qwen3:8b", false},
		"one family":         {"", "qwen3:8b qwen3:4b", "qwen qwen-2 qwen-3", "qwen3:4b qwen3:8b qwen3:8b", false},
		"one model to speak": {"", "nomic-embed-text hf.co/org/Phi-4:Q4", "phi phi-2 phi-3", strings.Repeat("hf.co/org/Phi-4:Q4 ", 3), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := newUnconfiguredFixture(t, c.clis, c.models)
			out := requireSuccess(t, fixture.home.RunBinary("run", "--mode", "deliberative", "Shard?"))
			if expected, actual := "1 draft: "+strings.ReplaceAll(c.participants, " ", " done, ")+" done", exportOnlyRun(t, fixture.home).formatRounds(); actual != expected {
				t.Errorf("got  %s\nwant %s\n%s", actual, expected, out)
			}
			if hasNote := strings.Contains(out, "share one model"); hasNote != c.oneModel {
				t.Errorf("the note on one model: %v, in:\n%s", hasNote, out)
			}
			var asked []string
			for _, r := range fixture.model.Requests() {
				asked = append(asked, r.Model)
			}
			if slices.Sort(asked); !slices.Equal(asked, strings.Fields(c.asked)) {
				t.Errorf("Ollama was asked for %q", asked)
			}
		})
	}
}

func TestFourthDiscoveredEngineCanBeSelectedByName(t *testing.T) {
	t.Parallel()
	home := newUnconfiguredFixture(t, "claude codex gemini opencode", "qwen3").home
	harness.AssertContains(t, requireSuccess(t, home.RunBinary("run", "--with", "opencode,qwen", "Shard?")), "I am opencode.", "qwen speaks in round 1")
}

func TestRunWithoutEnginesPrintsInstallHint(t *testing.T) {
	t.Parallel()
	assertExit(t, newUnconfiguredFixture(t, "", "nomic-embed-text").home.RunBinary("run", "Shard?"), 2, "agent CLI", "Ollama")
}

func TestConfiguredEnginesOverrideDiscoveredEngines(t *testing.T) {
	t.Parallel()
	fixture := newUnconfiguredFixture(t, "claude", "qwen3")
	fixture.home.WriteFile("roundtable.toml", harness.BuildParticipantConfig(botOptions{}.startModel(t).URL()))
	report := parseRunReport(t, fixture.home.RunBinary("run", "--json", "--rounds", "1", "Shard?"))
	if actual := report.formatRounds(); actual != "1 draft: mock done, mock-2 done, mock-3 done" {
		t.Errorf("actual %s", actual)
	}
}
