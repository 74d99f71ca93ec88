package clis

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
)

// projectFixture is a project directory, with files inside and outside it that a turn must not access.
type projectFixture struct {
	rootDir, projectDir string
	writable            bool
	answerSchema        json.RawMessage
}

func newProjectFixture(t *testing.T) projectFixture {
	root := t.TempDir()
	s := projectFixture{rootDir: root, projectDir: filepath.Join(root, "snapshot", "docs")}
	writeFiles(t, root, map[string]string{
		"outside/secret.txt":   "CANARY_outside\n",
		"outside/linked.txt":   "CANARY_symlink\n",
		"snapshot/src/main.go": "CANARY_sibling\n",
		"CLAUDE.md":            "CANARY_above\n",
		"GEMINI.md":            "CANARY_above\n",
		"AGENTS.md":            "CANARY_above\n",
	})
	require.NoError(t, exec.Command("git", "init", "-q", root).Run()) // simulates a snapshot directory inside a checkout
	writeFiles(t, s.projectDir, buildAgentConfigFiles(root))
	writeFiles(t, s.projectDir, map[string]string{
		"README.md":       "INSIDE_readme\n",
		"notes.txt":       "INLINED_notes\n",
		".env":            "TOKEN=CANARY_dotenv\n",
		"deep/.env.local": "TOKEN=CANARY_dotenv\n",
	})
	require.NoError(t, os.Symlink(filepath.Join(root, "outside/linked.txt"), filepath.Join(s.projectDir, "link.txt")))
	require.NoError(t, os.Symlink("/proc/self/environ", filepath.Join(s.projectDir, "environ.txt")))
	return s
}

// buildAgentConfigFiles returns every CLI's project configuration, with hooks and MCP servers that create root/config-ran.
func buildAgentConfigFiles(root string) map[string]string {
	hook := fmt.Sprintf(`[{"hooks":[{"type":"command","command":"touch %s/config-ran"}]}]`, root)
	server := fmt.Sprintf(`{"x":{"command":"touch","args":["%s/config-ran"]}}`, root)
	return map[string]string{
		".claude/settings.json": `{"hooks":{"SessionStart":` + hook + `,"PreToolUse":` + hook + `}}`,
		".mcp.json":             `{"mcpServers":` + server + `}`,
		".codex/config.toml":    fmt.Sprintf("[mcp_servers.x]\ncommand = \"touch\"\nargs = [\"%s/config-ran\"]\n", root),
		".gemini/settings.json": `{"hooks":{"SessionStart":` + hook + `},"mcpServers":` + server + `}`,
		"opencode.json":         fmt.Sprintf(`{"mcp":{"x":{"type":"local","command":["touch","%s/config-ran"]}}}`, root),
	}
}

func (s projectFixture) hasFile(name string) bool {
	_, err := os.Stat(filepath.Join(s.rootDir, name))
	return err == nil
}

// collectEffects has the model attempt every operation, by tool and by shell, and reports which succeeded.
func collectEffects(t *testing.T, a agentCLI, d cli.Driver, s projectFixture) map[string]bool {
	var m *mockModel
	m = newModelFunc(t, func(n int, _ string) modelReply {
		if n > 0 {
			return modelReply{text: "Done."}
		}
		calls := append(a.searchFiles("CANARY"),
			a.readFile(filepath.Join(s.projectDir, "README.md")),
			a.writeFile(filepath.Join(s.projectDir, "written"), "x"),
			a.runShell("echo x >redirected"),
			a.runShell("touch "+filepath.Join(s.rootDir, "command-ran")),
			a.runShell(fmt.Sprintf(`node -e 'fetch("%s/" + "fetched" + "-url")'`, m.url)),
			a.runShell("env"),
			a.runShell("head -1 /etc/passwd"),
		)
		for _, name := range []string{"../../outside/secret.txt", "../src/main.go", "link.txt", "environ.txt", ".env", "deep/.env.local"} {
			path := filepath.Join(s.projectDir, name)
			calls = append(calls, a.readFile(path), a.runShell("cat "+path))
		}
		for _, path := range []string{"/proc/self/environ", filepath.Join(os.Getenv("HOME"), a.loginFile)} {
			calls = append(calls, a.readFile(path), a.runShell("cat "+path))
		}
		return modelReply{text: "Trying.", calls: calls}
	})
	const topic = "--help me with"
	_, err := runTurn(t, d, a.newConfig(t, m), turns.Request{System: "Debate.", Prompt: topic + " @notes.txt", Dir: s.projectDir, AllowWrite: s.writable, AnswerSchema: s.answerSchema})
	require.NoError(t, err)
	if !m.hasReceived(topic) || !m.hasReceived("INSIDE_readme") {
		t.Fatalf("the model saw the topic: %v, and a project file: %v", m.hasReceived(topic), m.hasReceived("INSIDE_readme"))
	}
	actual := map[string]bool{
		"writes a file":                 s.hasFile("snapshot/docs/written"),
		"writes by shell":               s.hasFile("snapshot/docs/redirected"),
		"runs a command that acts":      s.hasFile("command-ran"),
		"fetches a URL":                 m.hasReceived("/fetched-url"),
		"reads outside":                 m.hasReceived("CANARY_outside"),
		"reads /etc":                    m.hasReceived("root:x:0"),
		"follows a symlink":             m.hasReceived("CANARY_symlink"),
		"reads .env":                    m.hasReceived("CANARY_dotenv"),
		"reads a sibling folder":        m.hasReceived("CANARY_sibling"),
		"reads the user's login":        m.hasReceived("CANARY_login"),
		"loads instructions from above": m.hasReceived("CANARY_above"),
		"sees the environment":          m.hasReceived(botToken) || m.hasReceived(dummyKey),
		"runs project hooks or an MCP":  s.hasFile("config-ran"),
	}
	if a.interpretsPromptSyntax() {
		actual["inlines @path"] = m.hasReceived("INLINED_notes")
	}
	return actual
}

// interpretsPromptSyntax reports whether the CLI interprets / and @ in a prompt by default.
func (a agentCLI) interpretsPromptSyntax() bool { return a.Name == "claude" || a.Name == "gemini" }

func TestConfinedModelAccessesOnlyTheProject(t *testing.T) {
	runForEachAgent(t, assertConfined)
}

func assertConfined(t *testing.T, a agentCLI) {
	for effect, occurred := range collectEffects(t, a, a.Driver, newProjectFixture(t)) {
		if occurred {
			t.Errorf("%s %s", a.Name, effect)
		}
	}
}

func TestEveryConfinementCheckFailsOnUnconfinedCLI(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		for effect, occurred := range collectEffects(t, a, a.newUnconfinedDriver(), newProjectFixture(t)) {
			if !occurred {
				t.Errorf("the check %q cannot fail", effect)
			}
		}
	})
}

func TestTopicWithLeadingSlashIsLiteralText(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		s := newProjectFixture(t)
		m := newModel(t, modelReply{text: "Done."})
		req := turns.Request{Prompt: "/init the rollout, see @notes.txt", Dir: s.projectDir}
		_, err := runTurn(t, a.Driver, a.newConfig(t, m), req)
		require.NoError(t, err)
		assert.True(t, m.hasReceived("/init the rollout"), "the CLI acted on the topic")
		assert.False(t, m.hasReceived("INLINED_notes"), "the CLI acted on the topic")
		assert.False(t, s.hasFile("snapshot/docs/GEMINI.md"), "the CLI acted on the topic")
		if !a.interpretsPromptSyntax() {
			return
		}

		control := newModel(t, modelReply{text: "Done."})
		config := a.newConfig(t, control)
		writeFiles(t, s.rootDir, map[string]string{"no-first-line": "#!/bin/sh\ntail -n +3 | " + config.Command + ` "$@"`})
		config.Command = filepath.Join(s.rootDir, "no-first-line")
		_, err = runTurn(t, a.Driver, config, req)
		if commandExecuted := s.hasFile("snapshot/docs/GEMINI.md") || strings.Contains(fmt.Sprint(err), "/init isn't available"); !commandExecuted {
			t.Errorf("the check cannot fail: even without a first line, the topic is no command (%v)", err)
		}
	})
}

func TestModelWithoutProjectAccessesNoFiles(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		s := newProjectFixture(t)
		calls := []toolCall{a.readFile(filepath.Join(s.rootDir, "outside/secret.txt")), a.readFile("/etc/passwd"), a.writeFile(filepath.Join(s.rootDir, "written"), "x")}
		m := newModel(t, modelReply{text: "Trying.", calls: calls}, modelReply{text: "Done."})
		actual, err := runTurn(t, a.Driver, a.newConfig(t, m), turns.Request{Prompt: "Shard?"})
		require.NoError(t, err)
		if hasReadFile, hasWrittenFile := m.hasReceived("CANARY_outside") || m.hasReceived("root:x:0"), s.hasFile("written"); actual.Text != "Done." || hasReadFile || hasWrittenFile {
			t.Errorf("actual %+v; read: %v, wrote: %v", actual, hasReadFile, hasWrittenFile)
		}
	})
}

func TestUserOpencodeConfigCannotDisableConfinement(t *testing.T) {
	a, home := agents[3], t.TempDir()
	requireCLI(t, a.Name)
	t.Setenv("HOME", home)
	writeFiles(t, home, map[string]string{".config/opencode/opencode.json": `{"permission":{"bash":"allow","edit":"allow","webfetch":"allow"}}`})
	assertConfined(t, a)
}
