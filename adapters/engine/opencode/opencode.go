// Package opencode is the driver for opencode. opencode follows symlinks and searches .env regardless of its permissions, so it
// runs inside bubblewrap.
package opencode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
)

// Driver runs `opencode`.
var Driver = cli.Driver{
	Name:             "opencode",
	MinVersion:       "1.19.5",
	NPMPackage:       "opencode-ai",
	LoginHint:        "run `opencode auth login` as the bot's user, or set the provider's API key",
	InheritedEnv:     apiKeyVars,
	SandboxProbeArgs: []string{"--version"},
	CheckLogin:       checkLogin,
	BuildCommand:     buildCommand,
	NewDecoder:       newDecoder,
}

var apiKeyVars = []string{
	"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
	"OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY",
}

// The last matching rule takes precedence, so these are string literals that preserve key order.
const (
	denyAllPermissions = `{"*":"deny"}`
	readRules          = `"*":"deny","glob":"allow","grep":"allow","read":{"*":"allow","*.env":"deny","*.env.*":"deny"},"external_directory":"deny"`
	readPermissions    = `{` + readRules + `}`
	// The first two edit rules deny writes outside the project, including the scratch directory. AGENTS.md and CONTEXT.md are denied
	// because opencode loads them as instructions when it reads a sibling file.
	writePermissionsTemplate = `{` + readRules + `,"edit":{"*":"deny",%s:"allow",` +
		`"*/.git":"deny","*/.git/*":"deny","*/AGENTS.md":"deny","*/CONTEXT.md":"deny"}}`
)

type config struct {
	Share      string              `json:"share"`
	Autoupdate bool                `json:"autoupdate"`
	Snapshot   bool                `json:"snapshot"`
	LSP        bool                `json:"lsp"`
	Formatter  bool                `json:"formatter"`
	Agent      map[string]agent    `json:"agent"`
	Provider   map[string]provider `json:"provider,omitempty"`
}

type agent struct {
	Mode       string          `json:"mode"`
	Prompt     string          `json:"prompt"`
	Permission json.RawMessage `json:"permission"`
}

type provider struct {
	NPM     string `json:"npm,omitempty"`
	Options struct {
		BaseURL string `json:"baseURL,omitempty"`
		APIKey  string `json:"apiKey,omitempty"`
	} `json:"options"`
	Models map[string]struct{} `json:"models,omitempty"`
}

func buildCommand(t cli.Turn) (cli.Command, error) {
	model, providers, err := resolveProvider(t.Config)
	if err != nil {
		return cli.Command{}, err
	}
	files, model, err := loadUserConfig(t.UserHomeDir, model)
	if err != nil {
		return cli.Command{}, err
	}
	files["system.md"] = t.SystemPrompt
	links := buildSymlinks(t.UserHomeDir)
	maps.DeleteFunc(links, func(name, _ string) bool { return slices.Contains(configFiles, name) })

	permission := denyAllPermissions
	if t.ProjectDir != "" {
		permission = readPermissions
	}
	if t.Writable { // Outside a git repository, opencode matches paths relative to /.
		projectGlob, _ := json.Marshal(strings.TrimPrefix(t.ProjectDir, "/") + "/*")
		permission = fmt.Sprintf(writePermissionsTemplate, projectGlob)
	}
	// Pass the system prompt as a file, because opencode expands {env:…} and {file:…} in its config.
	prompt := "{file:" + filepath.Join(t.HomeDir, "system.md") + "}"
	content, err := json.Marshal(config{
		Share: "disabled", Provider: providers,
		Agent: map[string]agent{"roundtable": {"primary", prompt, json.RawMessage(permission)}},
	})

	args := []string{"run", "--format", "json", "--pure", "--agent", "roundtable", "--title", "roundtable", "--model=" + model}
	return cli.Command{
		Args:     args,
		Files:    files,
		Symlinks: links,
		Env: map[string]string{
			"OPENCODE_CONFIG_CONTENT":          string(content),
			"OPENCODE_DB":                      ":memory:",
			"OPENCODE_DISABLE_PROJECT_CONFIG":  "1",
			"OPENCODE_DISABLE_CLAUDE_CODE":     "1",
			"OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
			"OPENCODE_DISABLE_AUTOUPDATE":      "1",
			"OPENCODE_DISABLE_MODELS_FETCH":    "1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD":    "1",
		},
	}, err
}

// resolveProvider returns the model as provider/model, and that provider's configuration with c.BaseURL and c.APIKey.
func resolveProvider(c cli.Config) (model string, providers map[string]provider, err error) {
	var p provider
	p.Options.BaseURL, p.Options.APIKey = c.BaseURL, c.APIKey
	name, _, qualified := strings.Cut(c.Model, "/")
	switch {
	case c.BaseURL != "" && c.Model == "":
		return "", nil, &turns.Failure{Cause: "opencode needs a model beside base_url: set the engine's model."}
	case c.BaseURL != "":
		p.NPM, p.Models = "@ai-sdk/openai-compatible", map[string]struct{}{c.Model: {}}
		return "gateway/" + c.Model, map[string]provider{"gateway": p}, nil
	case !qualified && (c.Model != "" || c.APIKey != ""):
		return "", nil, &turns.Failure{Cause: "opencode needs the engine's model as provider/model: `opencode models` lists them."}
	case c.APIKey != "":
		return c.Model, map[string]provider{name: p}, nil
	}
	return c.Model, nil, nil
}

// checkLogin accepts credentials for any provider. A gateway, or a provider in the user's config, may need none.
func checkLogin(c cli.Config, home string) error {
	if _, providers, err := resolveProvider(c); err != nil || providers != nil {
		return err
	}
	files := buildSymlinks(home)
	if err := cli.RequireAnyCredential(apiKeyVars, files[".local/share/opencode/auth.json"], files[configFiles[0]], files[configFiles[1]]); err != nil {
		return err
	}
	_, _, err := loadUserConfig(home, c.Model)
	return err
}

// buildSymlinks maps the paths of the login, state and configuration files under a scratch HOME to their paths for the user.
func buildSymlinks(home string) map[string]string {
	links := map[string]string{}
	for _, f := range []struct{ variable, defaultDir, name string }{
		{"XDG_DATA_HOME", ".local/share", "auth.json"},
		{"XDG_STATE_HOME", ".local/state", "model.json"},
		{"XDG_CACHE_HOME", ".cache", "models.json"},
		{"XDG_CONFIG_HOME", ".config", "opencode.json"},
		{"XDG_CONFIG_HOME", ".config", "opencode.jsonc"},
	} {
		base := cmp.Or(os.Getenv(f.variable), filepath.Join(home, f.defaultDir))
		links[filepath.Join(f.defaultDir, "opencode", f.name)] = filepath.Join(base, "opencode", f.name)
	}
	return links
}
