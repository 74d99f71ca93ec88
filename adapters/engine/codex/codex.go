// Package codex is the driver for OpenAI's Codex CLI. Codex reads files by running commands in its own read-only sandbox, which
// exposes /etc, so it also runs inside bubblewrap.
package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"roundtable/adapters/engine/cli"
)

// Driver runs `codex`.
var Driver = cli.Driver{
	Name:         "codex",
	MinVersion:   "0.177.4",
	NPMPackage:   "@openai/codex",
	LoginHint:    "run `codex login` as the bot's user, or set CODEX_API_KEY",
	InheritedEnv: apiKeyVars,
	HelperFiles:  []string{"codex-code-mode-host", "../codex-package.json", "../codex-path", "../codex-resources"},
	// Codex's sandbox must work inside bubblewrap. Otherwise every read fails while the turn still succeeds.
	SandboxProbeArgs: []string{"sandbox", "--", "true"},
	HasDeleteTool:    true,
	CheckLogin:       checkLogin,
	BuildCommand:     buildCommand,
	NewDecoder:       newDecoder,
}

const schemaFileName = "answer-schema.json"

var apiKeyVars = []string{"CODEX_API_KEY", "OPENAI_API_KEY"}

func resolveLoginFile(home string) string {
	return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "auth.json")
}

func checkLogin(c cli.Config, home string) error {
	if c.APIKey != "" || c.BaseURL != "" { // A gateway may need no key.
		return nil
	}
	return cli.RequireAnyCredential(apiKeyVars, resolveLoginFile(home))
}

func buildCommand(t cli.Turn) (cli.Command, error) {
	loginPath := resolveLoginFile(t.UserHomeDir)
	key := cmp.Or(t.APIKey, os.Getenv("CODEX_API_KEY"))
	if _, err := os.Stat(loginPath); err != nil { // Codex does not read OPENAI_API_KEY itself.
		key = cmp.Or(key, os.Getenv("OPENAI_API_KEY"))
	}

	// Never add --sandbox: it silently replaces the permission profile.
	args := []string{"exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules"}
	for _, setting := range buildConfigOverrides(t, key != "") {
		args = append(args, "-c", setting)
	}
	disabledFeatures := []string{
		"hooks", "plugins", "apps", "view_image", "image_generation", "browser_use", "computer_use",
		"shell_snapshot", "unbounded_connection_retries",
	}
	if t.ProjectDir == "" {
		disabledFeatures = append(disabledFeatures, "shell_tool")
	}
	for _, feature := range disabledFeatures {
		args = append(args, "--disable", feature)
	}
	files := map[string]string{}
	if t.AnswerSchema != nil {
		files[schemaFileName] = string(t.AnswerSchema)
		args = append(args, "--output-schema", filepath.Join(t.HomeDir, schemaFileName))
	}
	if t.Model != "" {
		args = append(args, "--model="+t.Model)
	}
	return cli.Command{
		Args:     append(args, "-"),
		Files:    files,
		Env:      map[string]string{"CODEX_API_KEY": key},
		Symlinks: map[string]string{".codex/auth.json": loginPath},
	}, nil
}

func buildConfigOverrides(t cli.Turn, hasKey bool) []string {
	readRules := `":minimal"="read"`
	for _, path := range t.InstallPaths {
		readRules += "," + quoteTOML(path) + `="read"`
	}
	access := "read"
	if t.Writable {
		access = "write"
	}
	overrides := []string{
		`approval_policy="never"`, `web_search="disabled"`, "agents.enabled=false", "project_doc_max_bytes=0",
		`shell_environment_policy.inherit="core"`, "analytics.enabled=false", "check_for_update_on_startup=false",
		`default_permissions="debate"`,
		"permissions.debate.filesystem={glob_scan_max_depth=8," + readRules + `,":workspace_roots"={"."=` + quoteTOML(access) + `,"**/.env*"="deny"}}`,
		"developer_instructions=" + quoteTOML(t.SystemPrompt),
	}
	if t.BaseURL == "" {
		return overrides
	}
	auth := ""
	if hasKey {
		auth = `,env_key="CODEX_API_KEY"`
	}
	return append(overrides, `model_provider="gateway"`, fmt.Sprintf(
		`model_providers.gateway={name="gateway",base_url=%s,wire_api="responses",request_max_retries=0,stream_max_retries=2%s}`,
		quoteTOML(t.BaseURL), auth))
}

// quoteTOML encodes text as a TOML string. JSON escapes are a subset of TOML's.
func quoteTOML(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
