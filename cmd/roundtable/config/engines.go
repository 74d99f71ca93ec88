package config

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const defaultConcurrency = 8

// Engine configures how a model is run.
type Engine struct {
	Kind         string
	BaseURL      string // no trailing slash
	Model        string
	APIKeyEnv    string
	APIKey       string // the value of APIKeyEnv
	Command      string // overrides the CLI's default executable on PATH
	File         string // script path, for a script engine
	InlineScript string // the script text if File is empty; not a config key
	Concurrency  int
	Fallback     string // the name of the engine used when this one is unavailable, or empty
	APIOptions
}

func readEngine(name string, t *table) Engine {
	kind, baseURL, command, file := t.getSetting("kind"), t.getSetting("base_url"), t.getSetting("command"), t.getSetting("file")
	kindNames := listKindNames(func(engineKind) bool { return true })
	e := Engine{
		Kind:    kind.asEnum(kindNames...),
		BaseURL: baseURL.asURL(),
		Model:   t.getSetting("model").asString(),
		Command: command.asString(),
		File:    file.asPath(),
	}
	e.APIKeyEnv, e.APIKey = readAPIKey(t.getSetting("api_key_env"))
	if kind.isEmpty() {
		e.Kind = KindOpenAI
		// An engine that is named after a vendor and has a base_url uses that vendor's OpenAI-compatible endpoint.
		if slices.Contains(kindNames, name) && (!Engine{Kind: name}.findKind().isNativeAPI || baseURL.isEmpty()) {
			e.Kind = name
		}
	}
	if strings.ContainsRune(e.Command, filepath.Separator) {
		e.Command = command.asPath()
	}

	e.APIOptions = readAPIOptions(t, e)

	switch {
	case e.Kind == KindOpenAI && (e.API == "" && e.APIKey == "" || kind.isEmpty() && name != KindOpenAI):
		// BaseURL defaults to OpenAI's URL only if the engine explicitly selects OpenAI.
		baseURL.requireValue(`the server's address, such as "http://127.0.0.1:11434/v1"`)
	case e.findKind().isNativeAPI:
		t.peekSetting("model").requireValue("the model's name")
	case e.Kind == KindScript:
		file.requireValue("the script to replay")
	}
	for _, key := range e.findKind().unusedKeys {
		if s := t.peekSetting(key); !s.isEmpty() {
			s.addErrorf("is not used by an engine of kind %q", e.Kind)
		}
	}
	e.Concurrency = t.getSetting("concurrency").asPositiveInt(0)
	return e
}

// WithDefaults returns e, a configured or discovered engine, with its Concurrency resolved.
func (c Config) WithDefaults(e Engine) Engine {
	e.Concurrency = cmp.Or(c.concurrencyOverride, e.Concurrency, e.findKind().concurrency, defaultConcurrency)
	return e
}

// envVarNamePattern matches names that cannot be API keys and are therefore safe to include in errors.
var envVarNamePattern = regexp.MustCompile(`^[A-Z][A-Z0-9]{0,14}(_[A-Z0-9]{1,15})*$`)

func readAPIKey(s setting) (variable, key string) {
	variable = s.asString()
	if variable == "" {
		return "", ""
	}
	key = s.doc.getEnvSetting(variable).asString()
	switch {
	case key != "":
	case envVarNamePattern.MatchString(variable):
		s.addErrorf("the variable %s is empty or not set", variable)
	default:
		s.addErrorf(`must name an environment variable that is set, such as "OPENAI_API_KEY", and never hold the key itself`)
	}
	return variable, key
}

// resolveEngine returns the name of the engine that s references, case-insensitively. An undeclared agent CLI is added to
// engines.
func resolveEngine(s setting, engines map[string]Engine, declared []string) string {
	name := s.asString()
	if _, ok := engines[name]; ok {
		return name
	}
	choices := slices.Concat(declared, ListCLIKinds())
	switch i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, name) }); {
	case i >= 0:
		name = choices[i]
		if _, ok := engines[name]; !ok {
			engines[name] = Engine{Kind: name}
		}
	case name != "":
		s.addErrorf("there is no engine %q%s", name, formatSuggestion(name, choices))
	case len(declared) != 1:
		s.requireValue("one of " + strings.Join(choices, ", "))
	default:
		return declared[0]
	}
	return name
}
