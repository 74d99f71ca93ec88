// Package claude is the driver for Claude Code, which restricts its own file reads.
package claude

import (
	"cmp"
	"os"
	"path/filepath"

	"roundtable/adapters/engine/cli"
)

// Driver runs `claude`.
var Driver = cli.Driver{
	Name:       "claude",
	MinVersion: "2.1.358",
	NPMPackage: "@anthropic-ai/claude-code",
	LoginHint:  "run `claude auth login` as the bot's user, or set ANTHROPIC_API_KEY",
	// The user's HOME is needed for the login, which macOS stores in the keychain. The flags disable the settings in HOME.
	InheritedEnv: []string{
		"HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN",
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS",
	},
	LoginStatusArgs: []string{"auth", "status"},
	BuildCommand:    buildCommand,
	NewDecoder:      newDecoder,
}

// placeholderKey is sent to a gateway that has no key, because claude does not start a turn without a credential.
const placeholderKey = "roundtable-no-key"

func buildCommand(t cli.Turn) (cli.Command, error) {
	tools := ""
	if t.ProjectDir != "" {
		tools = "Read,Grep,Glob"
	}
	if t.Writable {
		tools += ",Edit,Write"
	}
	args := []string{
		"-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--no-session-persistence",
		"--restricted", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands",
		"--tools", tools, "--permission-mode", "dontAsk", "--disallowedTools", "Read(**/.env*)",
		"--system-prompt-file", filepath.Join(t.HomeDir, "system.md"),
	}
	if t.Writable { // The Edit rule also covers Write, and is relative to the working directory.
		args = append(args, "--allowedTools", "Edit(./**)")
	}
	if t.AnswerSchema != nil {
		args = append(args, "--json-schema", string(t.AnswerSchema))
	}
	if t.Model != "" {
		args = append(args, "--model="+t.Model)
	}
	apiKey, configDirectory := t.APIKey, ""
	if t.BaseURL != "" { // An empty configDirectory has no stored login to send to BaseURL.
		configDirectory = filepath.Join(t.HomeDir, ".claude")
		if cmp.Or(apiKey, os.Getenv("ANTHROPIC_API_KEY"), os.Getenv("ANTHROPIC_AUTH_TOKEN")) == "" {
			apiKey = placeholderKey
		}
	}
	return cli.Command{
		Args:  args,
		Files: map[string]string{"system.md": t.SystemPrompt},
		Env: map[string]string{
			"ANTHROPIC_API_KEY":                        apiKey,
			"CLAUDE_CONFIG_DIR":                        configDirectory,
			"ANTHROPIC_BASE_URL":                       t.BaseURL,
			"CLAUDE_CODE_DISABLE_ATTACHMENTS":          "1", // disables @path expansion
			"CLAUDE_CODE_MAX_RETRIES":                  "2",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
			"DISABLE_AUTOUPDATER":                      "1",
		},
	}, nil
}
