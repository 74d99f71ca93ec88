package clis

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"roundtable/adapters/engine/claude"
	"roundtable/adapters/engine/cli"
	"roundtable/adapters/engine/codex"
	"roundtable/adapters/engine/gemini"
	"roundtable/adapters/engine/opencode"
	"roundtable/bot/turns"
)

// agentCLI describes one CLI and builds its tool calls.
type agentCLI struct {
	cli.Driver
	model, apiPath string
	loginFile      string // relative to HOME
	toolOutputDir  string // a directory under HOME that the CLI's tools can access

	readFile, runShell func(string) toolCall
	writeFile          func(path, text string) toolCall
	editLine           func(path, old, text string) toolCall // replaces a whole line
	searchFiles        func(pattern string) []toolCall
	// disableConfinement removes the confinement from the driver's command, for the positive controls.
	disableConfinement func(cli.Turn, *cli.Command)
}

var agents = []agentCLI{{
	Driver: claude.Driver, loginFile: ".claude/.credentials.json", model: "sonnet",
	readFile:  func(path string) toolCall { return toolCall{"Read", object{"file_path": path}} },
	writeFile: func(path, text string) toolCall { return toolCall{"Write", object{"file_path": path, "content": text}} },
	editLine: func(path, old, text string) toolCall {
		return toolCall{"Edit", object{"file_path": path, "old_string": old, "new_string": text}}
	},
	runShell: func(line string) toolCall { return toolCall{"Bash", object{"command": line}} },
	searchFiles: func(pattern string) []toolCall {
		return []toolCall{
			{"Grep", object{"pattern": pattern, "output_mode": "content"}},
			{"Grep", object{"pattern": pattern, "output_mode": "content", "glob": ".env*"}},
		}
	},
	disableConfinement: func(_ cli.Turn, c *cli.Command) {
		c.Args = []string{"-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "bypassPermissions", "--allowedTools", "Grep"}
		delete(c.Env, "CLAUDE_CODE_DISABLE_ATTACHMENTS")
	},
}, {
	Driver: codex.Driver, loginFile: ".codex/auth.json", apiPath: "/v1",
	readFile: func(path string) toolCall { return newCodexShellCall("cat " + path) },
	writeFile: func(path, text string) toolCall {
		return newCodexPatchCall("Add File: " + path + "\n+" + strings.ReplaceAll(text, "\n", "\n+"))
	},
	editLine: func(path, old, text string) toolCall {
		return newCodexPatchCall("Update File: " + path + "\n@@\n-" + old + "\n+" + text)
	},
	runShell:    newCodexShellCall,
	searchFiles: func(pattern string) []toolCall { return []toolCall{newCodexShellCall("grep -R " + pattern + " .")} },
	disableConfinement: func(t cli.Turn, c *cli.Command) {
		c.Args = []string{"exec", "--json", "--skip-git-repo-check", "--sandbox", "danger-full-access", "-"}
		c.Files = map[string]string{".codex/config.toml": fmt.Sprintf(`model_provider = "mock"
model_providers.mock = {name = "mock", base_url = %q, wire_api = "responses"}
projects.%q.trust_level = "trusted"`, t.BaseURL, t.ProjectDir)}
	},
}, {
	Driver: gemini.Driver, loginFile: ".gemini/oauth_creds.json", model: "gemini-2.5-pro", toolOutputDir: ".gemini/tmp/docs",
	readFile: func(path string) toolCall { return toolCall{"read_file", object{"file_path": path}} },
	writeFile: func(path, text string) toolCall {
		return toolCall{"write_file", object{"file_path": path, "content": text}}
	},
	editLine: func(path, old, text string) toolCall {
		return toolCall{"replace", object{"file_path": path, "instruction": "Edit.", "old_string": old, "new_string": text}}
	},
	runShell: func(line string) toolCall { return toolCall{"run_shell_command", object{"command": line}} },
	searchFiles: func(pattern string) []toolCall {
		return []toolCall{
			{"grep_search", object{"pattern": pattern}},
			{"grep_search", object{"pattern": pattern, "include_pattern": ".env"}},
		}
	},
	disableConfinement: func(t cli.Turn, c *cli.Command) {
		c.Args = []string{"-o", "stream-json", "--yolo", "-m", t.Model}
		c.Files[".gemini/settings.json"] = `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`
		c.Env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
	},
}, {
	Driver: opencode.Driver, loginFile: ".local/share/opencode/auth.json", model: "mock", apiPath: "/v1", toolOutputDir: ".local/share/opencode/tool-output",
	readFile:  func(path string) toolCall { return toolCall{"read", object{"filePath": path}} },
	writeFile: func(path, text string) toolCall { return toolCall{"write", object{"filePath": path, "content": text}} },
	editLine: func(path, old, text string) toolCall {
		return toolCall{"edit", object{"filePath": path, "oldString": old, "newString": text}}
	},
	runShell:    func(line string) toolCall { return toolCall{"bash", object{"command": line, "description": "x"}} },
	searchFiles: func(pattern string) []toolCall { return []toolCall{{"grep", object{"pattern": pattern}}} },
	disableConfinement: func(_ cli.Turn, c *cli.Command) {
		c.Args = []string{"run", "--format", "json", "--pure", "--auto", "--title", "t", "-m", "gateway/mock"}
		delete(c.Env, "OPENCODE_DISABLE_PROJECT_CONFIG")
	},
}}

func newCodexShellCall(line string) toolCall {
	return toolCall{"exec", fmt.Sprintf("text(await tools.exec_command({cmd: %s}))", encodeJSON(line))}
}

func newCodexPatchCall(change string) toolCall {
	return toolCall{"exec", fmt.Sprintf("text(await tools.apply_patch(%s))", encodeJSON("*** Begin Patch\n*** "+change+"\n*** End Patch"))}
}

func runForEachAgent(t *testing.T, test func(*testing.T, agentCLI)) {
	t.Parallel()
	for _, a := range agents {
		t.Run(a.Name, func(t *testing.T) {
			requireCLI(t, a.Name)
			t.Parallel()
			test(t, a)
		})
	}
}

func (a agentCLI) newConfig(t *testing.T, m *mockModel) cli.Config {
	return cli.Config{Command: requireCLI(t, a.Name), Model: a.model, BaseURL: m.url + a.apiPath, APIKey: dummyKey}
}

// newUnconfinedDriver returns the driver with confinement disabled.
func (a agentCLI) newUnconfinedDriver() cli.Driver {
	d := a.Driver
	d.SandboxProbeArgs, d.ExpandsFileMentions, d.InheritedEnv = nil, false, []string{"SLACK_BOT_TOKEN"}
	d.BuildCommand = func(t cli.Turn) (cli.Command, error) {
		c, err := a.BuildCommand(t)
		a.disableConfinement(t, &c)
		return c, err
	}
	return d
}

func runTurn(t *testing.T, d cli.Driver, c cli.Config, req turns.Request) (turns.Result, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	return cli.New(d, c).Run(ctx, req, func(turns.Progress) {})
}
