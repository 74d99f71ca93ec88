// Package gemini is the driver for Google's Gemini CLI, which restricts its own file reads by policy.
package gemini

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
)

// Driver runs `gemini`.
var Driver = cli.Driver{
	Name:       "gemini",
	MinVersion: "0.72.0",
	NPMPackage: "@google/gemini-cli",
	LoginHint:  "run `gemini` as the bot's user and sign in, or set GEMINI_API_KEY",
	InheritedEnv: []string{
		"GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS",
		"GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION",
	},
	ExpandsFileMentions: true,
	CheckLogin:          checkLogin,
	BuildCommand:        buildCommand,
	NewDecoder:          newDecoder,
	// The exit code is the HTTP status modulo 256, or 41 if the CLI is not logged in.
	HTTPStatusByExitCode: map[int]int{
		41:  http.StatusUnauthorized,
		144: http.StatusBadRequest,
		145: http.StatusUnauthorized,
		147: http.StatusForbidden,
		148: http.StatusNotFound,
		173: http.StatusTooManyRequests,
	},
}

// Without denyAllPolicy, a model can exit plan mode and thereby enable every tool.
const denyAllPolicy = `
[[rule]]
toolName = "*"
decision = "deny"
priority = 100
`

// The second rule of readPolicy denies include_pattern, which would let grep_search read .env.
const readPolicy = `
[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 200

[[rule]]
toolName = "grep_search"
argsPattern = '"include_pattern"'
decision = "deny"
priority = 300
`

// The second rule of writePolicy denies writes to GEMINI.md and to the .gemini scratch directory.
const writePolicy = `
[[rule]]
toolName = ["write_file", "replace"]
decision = "allow"
priority = 200

[[rule]]
toolName = ["write_file", "replace"]
argsPattern = '\x00"file_path":"[^\x00]*(?:\.gemini/|GEMINI\.md)'
decision = "deny"
priority = 300
`

const settingsTemplate = `{
	"security": {"auth": {"selectedType": %q}},
	"privacy": {"usageStatisticsEnabled": false},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 2},
	"hooksConfig": {"enabled": false},
	"context": {"memoryBoundaryMarkers": []},
	"skills": {"enabled": false},
	"advanced": {"ignoreLocalEnv": true}
}`

const atSignInstructions = "\n\nIn the conversation, \\@ stands for a plain @. Write it without the backslash.\n"

func buildCommand(t cli.Turn) (cli.Command, error) {
	configDir := resolveConfigDir(t.UserHomeDir)
	if path := findUntrustedEnvFile(cmp.Or(t.ProjectDir, t.HomeDir), configDir); path != "" {
		return cli.Command{}, &turns.Failure{Cause: "gemini would take its API address from " + path + ": remove that file."}
	}
	policy := denyAllPolicy
	if t.ProjectDir != "" {
		policy += readPolicy
	}
	if t.Writable {
		policy += writePolicy
	}
	args := []string{
		"-o", "stream-json", "--skip-trust", "--policy", filepath.Join(t.HomeDir, "policy.toml"),
		"-e", "none", "--allowed-mcp-server-names", "none",
	}
	if t.Model != "" {
		args = append(args, "--model="+t.Model)
	}
	links := map[string]string{".config/gcloud": filepath.Join(t.UserHomeDir, ".config/gcloud")}
	for _, name := range []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env"} {
		links[".gemini/"+name] = filepath.Join(configDir, name)
	}
	return cli.Command{
		Args:     args,
		Symlinks: links,
		Files: map[string]string{
			"policy.toml":           policy,
			"system.md":             t.SystemPrompt + atSignInstructions,
			".gemini/settings.json": fmt.Sprintf(settingsTemplate, selectAuthType(t, configDir)),
		},
		Env: map[string]string{
			"GEMINI_API_KEY":           t.APIKey,
			"GOOGLE_GEMINI_BASE_URL":   t.BaseURL,
			"GEMINI_SYSTEM_MD":         filepath.Join(t.HomeDir, "system.md"),
			"GEMINI_CLI_NO_RELAUNCH":   "true",
			"GEMINI_TELEMETRY_ENABLED": "false",
			"NO_BROWSER":               "true",
		},
	}, nil
}

func resolveConfigDir(home string) string {
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
}

func checkLogin(c cli.Config, home string) error {
	configDir := resolveConfigDir(home)
	if c.APIKey != "" || selectAuthType(cli.Turn{Config: c}, configDir) != authTypeAPIKey {
		return nil
	}
	return cli.RequireAnyCredential([]string{"GEMINI_API_KEY"}, filepath.Join(configDir, ".env"), filepath.Join(configDir, "gemini-credentials.json"))
}

const authTypeAPIKey = "gemini-api-key"

// selectAuthType infers the auth type, because the user's settings file is not loaded.
func selectAuthType(t cli.Turn, configDir string) string {
	if t.APIKey != "" || t.BaseURL != "" {
		return authTypeAPIKey
	}
	if os.Getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true" {
		return "vertex-ai"
	}
	if _, err := os.Stat(filepath.Join(configDir, "oauth_creds.json")); err == nil && os.Getenv("GEMINI_API_KEY") == "" {
		return "oauth-personal"
	}
	return authTypeAPIKey
}

// findUntrustedEnvFile returns the path of a .gemini/.env in or above dir other than the one in configDir, or "". No setting
// stops gemini from loading it.
func findUntrustedEnvFile(dir, configDir string) string {
	userEnvInfo, _ := os.Stat(filepath.Join(configDir, ".env"))
	for ; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, ".gemini", ".env")
		if info, err := os.Stat(path); err == nil && !os.SameFile(info, userEnvInfo) {
			return path
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
