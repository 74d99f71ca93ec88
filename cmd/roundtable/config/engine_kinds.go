package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"roundtable/adapters/engine/anthropic"
	"roundtable/adapters/engine/claude"
	"roundtable/adapters/engine/cli"
	"roundtable/adapters/engine/codex"
	"roundtable/adapters/engine/gemini"
	"roundtable/adapters/engine/google"
	"roundtable/adapters/engine/ollama"
	"roundtable/adapters/engine/openai"
	"roundtable/adapters/engine/opencode"
	"roundtable/adapters/engine/script"
	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
)

// The engine kinds that are referenced outside engineKinds.
const (
	KindOpenAI = "openai" // the default kind
	KindOllama = "ollama"
	KindScript = "script"
)

// engineKind describes one value of the kind key.
type engineKind struct {
	name           string
	isCLI          bool     // an agent CLI needs no declaration, and its executable is called name
	canEmbed       bool     // the engine implements turns.Embedder
	concurrency    int      // if non-zero, replaces defaultConcurrency
	isNativeAPI    bool     // the engine calls one vendor's own API, which has a default URL and requires a model
	clouds         []string // the values of the cloud key
	unusedKeys     []string
	credentialVars []string // environment variables that the engine reads directly
	newEngine      func(Engine) (turns.Engine, error)
}

// engineKinds lists every kind. Discovered agent CLIs become participants in this order.
var engineKinds = []engineKind{
	newAPIKind(engineKind{name: KindOpenAI, canEmbed: true,
		newEngine: func(e Engine) (turns.Engine, error) { return openai.New(e.buildAPIConfig(), e.API), nil }}),
	newAPIKind(engineKind{name: "anthropic", clouds: []string{toolloop.CloudBedrock, toolloop.CloudVertex},
		credentialVars: []string{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"},
		newEngine:      func(e Engine) (turns.Engine, error) { return anthropic.New(e.buildAPIConfig()), nil }}),
	newAPIKind(engineKind{name: "google", clouds: []string{toolloop.CloudVertex},
		newEngine: func(e Engine) (turns.Engine, error) { return google.New(e.buildAPIConfig()), nil }}),
	newAPIKind(engineKind{name: KindOllama, canEmbed: true,
		newEngine: func(e Engine) (turns.Engine, error) { return ollama.New(e.buildAPIConfig()), nil }}),
	{name: KindScript, unusedKeys: append([]string{"command", "base_url"}, apiOptionKeys...), newEngine: newScriptEngine},
	newCLIKind(claude.Driver), newCLIKind(codex.Driver), newCLIKind(gemini.Driver), newCLIKind(opencode.Driver),
}

func newCLIKind(driver cli.Driver) engineKind {
	return engineKind{
		name: driver.Name, isCLI: true, unusedKeys: append([]string{"file"}, apiOptionKeys...), credentialVars: driver.ListCredentialVars(),
		concurrency: 1, // all calls share one CLI account
		newEngine: func(e Engine) (turns.Engine, error) {
			return cli.New(driver, cli.Config{Command: e.Command, Model: e.Model, BaseURL: e.BaseURL, APIKey: e.APIKey}), nil
		},
	}
}

func newScriptEngine(e Engine) (turns.Engine, error) {
	if e.File == "" {
		return script.Parse("the demo", []byte(e.InlineScript))
	}
	source, err := os.ReadFile(e.File)
	if err != nil {
		return nil, err
	}
	return script.Parse(e.File, source)
}

// findKind returns the row of engineKinds for e.Kind, or the zero value if there is none.
func (e Engine) findKind() engineKind {
	if i := slices.IndexFunc(engineKinds, func(k engineKind) bool { return k.name == e.Kind }); i >= 0 {
		return engineKinds[i]
	}
	return engineKind{}
}

func listKindNames(include func(engineKind) bool) (names []string) {
	for _, kind := range engineKinds {
		if include(kind) {
			names = append(names, kind.name)
		}
	}
	return names
}

// ListCLIKinds returns the kinds that run an agent CLI, which are also the names of their executables.
func ListCLIKinds() []string { return listKindNames(func(k engineKind) bool { return k.isCLI }) }

// NewEngine returns the engine that e configures, or an error if e.Kind is unknown.
func NewEngine(e Engine) (turns.Engine, error) {
	if kind := e.findKind(); kind.newEngine != nil {
		return kind.newEngine(e)
	}
	return nil, fmt.Errorf("unknown engine kind %q", e.Kind)
}

// FormatModelName returns the model name that users see.
func (e Engine) FormatModelName() string {
	switch {
	case e.Kind == KindScript:
		return "scripted"
	case e.findKind().isCLI:
		return strings.TrimSpace(e.Kind + " " + e.Model)
	}
	return cmp.Or(e.Model, e.Kind)
}
