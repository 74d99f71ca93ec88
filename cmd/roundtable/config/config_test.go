package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/cmd/roundtable/config"
)

type fakeEnv map[string]string

func (e fakeEnv) get(name string) string { return e[name] }

// loadConfig loads text as ./roundtable.toml in a temporary working directory.
func loadConfig(t *testing.T, text string, e fakeEnv) (config.Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("roundtable.toml", []byte(text), 0o600))
	return config.Load("", e.get)
}

func mustLoadConfig(t *testing.T, text string, e fakeEnv) config.Config {
	t.Helper()
	c, err := loadConfig(t, text, e)
	require.NoError(t, err)
	return c
}

func getAbsolutePath(path string) string {
	path, _ = filepath.Abs(path)
	return path
}

// assertConfigEqual compares the exported fields of actual and expected.
func assertConfigEqual(t *testing.T, actual, expected config.Config) {
	t.Helper()
	for _, field := range reflect.VisibleFields(reflect.TypeOf(actual)) {
		if !field.IsExported() {
			continue
		}
		actualValue, expectedValue := reflect.ValueOf(actual).FieldByIndex(field.Index), reflect.ValueOf(expected).FieldByIndex(field.Index)
		if !reflect.DeepEqual(actualValue.Interface(), expectedValue.Interface()) {
			t.Errorf("%s:\n  actual %+v\nexpected %+v", field.Name, actualValue, expectedValue)
		}
	}
}

func TestMissingFileYieldsDefaults(t *testing.T) {
	t.Chdir(t.TempDir())
	actual, err := config.Load("", fakeEnv{}.get)
	require.NoError(t, err)
	assertConfigEqual(t, actual, config.Config{
		Database: getAbsolutePath("roundtable.db"), ListenAddress: "127.0.0.1:8787", MaxHistoryChars: 6000,
		BudgetTokens: 2_000_000, DailyTokenLimit: 50_000_000, TurnTimeout: 15 * time.Minute, MaxRounds: 20,
		Slack:   config.Slack{APIURL: "https://slack.com/api/", RateLimitMultiplier: 1},
		Discord: config.Discord{APIURL: "https://discord.com", RateLimitMultiplier: 1},
		Engines: map[string]config.Engine{}, Projects: map[string]config.Project{},
	})
	if secrets := actual.ListSecrets(); len(secrets) > 0 {
		t.Errorf("secrets: %q", secrets)
	}
}

func TestExplicitConfigPathMustExist(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := config.Load("roundtable.toml", fakeEnv{}.get); err == nil || !strings.Contains(err.Error(), "roundtable.toml") {
		t.Errorf("unexpected error %v", err)
	}
}

func TestEveryKeyIsRead(t *testing.T) {
	actual, err := config.Load("testdata/full.toml", fakeEnv{
		"HOME": "/home/mia", "LOCAL_KEY": "key\n", "DISCORD_BOT_TOKEN": "d", "ROUNDTABLE_API_TOKEN": "operator",
		"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_APP_TOKEN": "xapp-1", "SLACK_SIGNING_SECRET": "s",
	}.get)
	require.NoError(t, err)
	assertConfigEqual(t, actual, config.Config{
		Database: getAbsolutePath("testdata/state/debates.db"), ListenAddress: "0.0.0.0:9000", MaxHistoryChars: 2400,
		Admins: []string{"slack:U123", "discord:456"}, BudgetTokens: 100_000, DailyTokenLimit: 900_000,
		Mode: "sequential", TurnTimeout: 90 * time.Second, MaxRounds: 7, EmbeddingEngine: "local",
		PublicURL: "https://example.com/roundtable", APIToken: "operator", RetentionDays: 90,
		Slack:   config.Slack{APIURL: "http://127.0.0.1:1/api/", RateLimitMultiplier: 0.5, BotToken: "xoxb-1", AppToken: "xapp-1", SigningSecret: "s"},
		Discord: config.Discord{APIURL: "http://127.0.0.1:2", RateLimitMultiplier: 2, Guilds: []string{"123"}, Roles: []string{"789"}, Token: "d"},
		Engines: map[string]config.Engine{
			"local":  {Kind: "openai", BaseURL: "http://127.0.0.1:11434/v1", Model: "qwen3", APIKeyEnv: "LOCAL_KEY", APIKey: "key", Concurrency: 3},
			"sonnet": {Kind: "claude", Command: "/home/mia/bin/claude", Concurrency: 1},
			"demo":   {Kind: "script", File: getAbsolutePath("testdata/demo.txt"), Concurrency: 8},
			"codex":  {Kind: "codex", Concurrency: 1},
		},
		Participants: []config.Participant{
			{Name: "zoë", Engine: "local", Role: "reviewer", Blind: true, DraftDir: "docs", MaxTokens: 300},
			{Name: "지수", Engine: "codex", Standby: true},
		},
		Projects: map[string]config.Project{
			"shop": {Path: "/srv/shop", Channels: []string{"C123", "LOCAL"}, AllowExternalUsers: true, AllowImplement: true, ShareRecords: true},
		},
	})
}

func TestSampleFileLoads(t *testing.T) {
	c, err := config.Load("testdata/sample.toml", fakeEnv{}.get)
	require.NoError(t, err)
	if c.PublicURL != "" || c.Engines["local"].Concurrency != 3 || len(c.Participants) != 1 || c.Projects["shop"].Path != "/srv/shop" {
		t.Errorf("actual value is %+v", c)
	}
}

func TestRetentionCanBeDisabled(t *testing.T) {
	if actual := mustLoadConfig(t, "retention_days = 0", nil).RetentionDays; actual != 0 {
		t.Errorf("actual value is %d", actual)
	}
}

func TestVariablesOverrideTheFile(t *testing.T) {
	c, err := config.Load("testdata/full.toml", fakeEnv{
		"HOME": "/home/mia", "LOCAL_KEY": "key", "ROUNDTABLE_DATABASE": "here.db", "ROUNDTABLE_MODE": "Crosscheck",
		"ROUNDTABLE_CONCURRENCY": "5", "ROUNDTABLE_TURN_TIMEOUT": "1h", "ROUNDTABLE_MAX_ROUNDS": "3", "ROUNDTABLE_LISTEN": ":81",
	}.get)
	require.NoError(t, err)
	if c.Database != getAbsolutePath("here.db") || c.Mode != "crosscheck" || c.TurnTimeout != time.Hour || c.MaxRounds != 3 || c.ListenAddress != ":81" {
		t.Errorf("actual value is %+v", c)
	}
	for name, e := range c.Engines {
		if e.Concurrency != 5 {
			t.Errorf("%s has concurrency %d", name, e.Concurrency)
		}
	}
}

func TestOmittedNamesAndKindsAreInferred(t *testing.T) {
	c := mustLoadConfig(t, `
		participants = [{engine = "Gemini"}, {name = "ann"}]
		[engines.claude]
		command = "claude-next"`, nil)
	expected := []config.Participant{{Name: "gemini", Engine: "gemini"}, {Name: "ann", Engine: "claude"}}
	if !slices.Equal(c.Participants, expected) {
		t.Errorf("actual value is %+v", c.Participants)
	}
	if e := c.Engines["claude"]; e.Kind != "claude" || e.Command != "claude-next" {
		t.Errorf("actual value is %+v", e)
	}
}

func TestLoadNormalizesEncodingsAndLineEndings(t *testing.T) {
	const text = "[[participants]]\nname = \"zoë\"\nengine = \"claude\"\n"
	utf16 := "\xff\xfe"
	for _, r := range text {
		utf16 += string([]byte{byte(r), 0})
	}
	for name, content := range map[string]string{
		"byte-order mark": "\ufeff" + text,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"decomposed":      strings.ReplaceAll(text, "ë", "e\u0308"),
	} {
		if actual := mustLoadConfig(t, content, nil).Participants; len(actual) != 1 || actual[0].Name != "zoë" {
			t.Errorf("%s: actual value is %+v", name, actual)
		}
	}
}

func formatParticipantsTOML(n int, extra string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "[[participants]]\nname = 'p%d'\nengine = 'claude'\n", i)
	}
	return b.String() + extra
}

func TestStandbyParticipantsAreExemptFromLimit(t *testing.T) {
	if actual := mustLoadConfig(t, formatParticipantsTOML(13, "standby = true"), nil).Participants; len(actual) != 13 {
		t.Errorf("participant count is %d", len(actual))
	}
}

func TestValidationErrorIncludesLineAndKey(t *testing.T) {
	const (
		engineTOML      = "[engines.a]\nbase_url = 'http://localhost'\n"
		participantTOML = "[[participants]]\nengine = 'claude'\n"
	)
	for text, expected := range map[string]string{
		"\nmode = sequential":                                    "2: mode: not valid TOML at column 8: unexpected U+0073 's'; put text in straight quotes",
		"mode = “sequential”":                                    "1: mode: not valid TOML at column 8: unexpected U+201C",
		"mode =\u00a0'sequential'":                               "1: mode: not valid TOML at column 7: unexpected U+00A0",
		"mode: 'sequential'":                                     "1: mode: not valid TOML",
		"max_rounds = 1\nmax_rounds = 2":                         "2: max_rounds: not valid TOML",
		"\n\nhistory_char = 5":                                   `3: history_char: unknown key; did you mean "history_chars"?`,
		"[Slack]":                                                `1: Slack: unknown key; did you mean "slack"?`,
		"[slack]\nzzzzzz = 1":                                    "2: slack.zzzzzz: unknown key; the choices are api_url, pace",
		"[slack]\nmax_rounds = 1":                                "2: slack.max_rounds: unknown key here; max_rounds belongs above",
		"[slack]\nbot_token = 'x'":                               "2: slack.bot_token: unknown key; set the environment variable SLACK_BOT_TOKEN",
		"history_chars = '6000'":                                 "1: history_chars: must be a whole number",
		"budget_tokens = 0":                                      "1: budget_tokens: must be a whole number, 1 or more",
		"retention_days = -1":                                    "1: retention_days: must be a whole number, 0 or more",
		"retention_days = '30'":                                  "1: retention_days: must be a whole number",
		"public_url = 'example.com'":                             "1: public_url: must be a URL",
		"public_url = 'https://me:pw@a.test'":                    "1: public_url: must have no password",
		"api_token = 'x'":                                        "1: api_token: unknown key; set the environment variable ROUNDTABLE_API_TOKEN",
		"listen = 'localhost'":                                   "1: listen: must be a host and a port",
		"listen = 8787":                                          "1: listen: must be text in quotes",
		"mode = 'cross-check'":                                   `1: mode: cannot be "cross-check"; did you mean "crosscheck"?`,
		"turn_timeout = 15":                                      "1: turn_timeout: must be a length of time",
		"database = 'mysql://db/x'":                              "1: database: must be a file's path, or a URL",
		"admins = 'slack:U1'":                                    "1: admins: must be a list",
		"admins = [\n'slack:U1',\n'U2']":                         "3: admins: each item must be",
		"slack = true":                                           "1: slack: must be a table",
		"slack.pace = nan":                                       "1: slack.pace: must be a number above 0",
		"slack.api_url = 'slack.com'":                            "1: slack.api_url: must be a URL",
		"[discord]\nguilds = [123]":                              "2: discord.guilds: each item must be in quotes",
		"[engines]\nkind = 'claude'":                             "2: engines.kind: must be under a heading such as [engines.NAME]",
		"[[engines]]":                                            "1: engines: must be tables under headings",
		"\n[engines.a]":                                          "2: engines.a.base_url: is missing",
		"[engines.a]\nkind = 'script'":                           "1: engines.a.file: is missing",
		"[engines.a]\nkind = 'cluade'":                           `2: engines.a.kind: cannot be "cluade"; did you mean "claude"?`,
		engineTOML + "command = 'x'":                             `3: engines.a.command: is not used by an engine of kind "openai"`,
		engineTOML + "api_key_env = 'MY_KEY'":                    "3: engines.a.api_key_env: the variable MY_KEY is empty",
		"embedding = 'claude'\n[engines.claude]":                 `1: embedding: must name an engine of kind "openai"`,
		"[participants]\nname = 'a'":                             "1: participants: must be a list of tables",
		"participants = ['claude']":                              "1: participants: must be a list of tables",
		"[[participants]]\nname = 'a'":                           "1: participants.engine: is missing",
		"participants = [\n{engine = 'gemeni'}]":                 `2: participants.engine: there is no engine "gemeni"; did you mean "gemini"?`,
		participantTOML + "role = 'boss'":                        `3: participants.role: cannot be "boss"; the choices are critic,`,
		participantTOML + "blind = 'yes'":                        "3: participants.blind: must be true or false",
		participantTOML + "evidence = 'docs/../..'":              "3: participants.evidence: must be a folder inside the project",
		participantTOML + "name = 'ann lee'":                     `3: participants.name: "ann lee" must be one word`,
		participantTOML + "name = '@ann'":                        `3: participants.name: "@ann" must be one word`,
		participantTOML + "name = 'ALL'":                         `3: participants.name: "ALL" means every participant`,
		formatParticipantsTOML(1, participantTOML+"name = 'P0'"): `6: participants.name: "P0" is already the name of the participant on line 2`,
		formatParticipantsTOML(13, ""):                           "37: participants: at most 12 can be seated",
		"[projects.a]":                                           "1: projects.a.path: is missing",
		"[projects.a]\npath = '~/a'":                             "2: projects.a.path: starts with ~, but HOME is not set",
		"[projects.a]\npath='.'\nchannels=['#x']":                "3: projects.a.channels: each item must be in quotes, and a channel's id",

		participantTOML + "name = '" + strings.Repeat("가", 33) + "'": "3: participants.name: must be at most 32 characters",
	} {
		_, err := loadConfig(t, text, nil)
		if err == nil || !strings.HasPrefix(err.Error(), "roundtable.toml:"+expected) {
			t.Errorf("%s\n  actual %v\nexpected roundtable.toml:%s", text, err, expected)
		}
	}
}

func TestValidationErrorIncludesEnvVarName(t *testing.T) {
	for expected, e := range map[string]fakeEnv{
		"ROUNDTABLE_MODE: cannot be":               {"ROUNDTABLE_MODE": "fast"},
		"ROUNDTABLE_CONCURRENCY: must be":          {"ROUNDTABLE_CONCURRENCY": "0"},
		"ROUNDTABLE_MAX_ROUNDS: must be":           {"ROUNDTABLE_MAX_ROUNDS": "many"},
		"ROUNDTABLE_TURN_TIMEOUT: must be":         {"ROUNDTABLE_TURN_TIMEOUT": "15"},
		"ROUNDTABLE_API_TOKEN: must be at least 8": {"ROUNDTABLE_API_TOKEN": "1234567"},
	} {
		if _, err := loadConfig(t, "", e); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("error is %v, expected prefix %s", err, expected)
		}
	}
}

func TestIncompleteTokensFailOnlyCheckPlatforms(t *testing.T) {
	for _, e := range []fakeEnv{
		nil, {"DISCORD_BOT_TOKEN": "d"},
		{"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_APP_TOKEN": "xapp-1"}, {"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_SIGNING_SECRET": "s"},
	} {
		if err := mustLoadConfig(t, "", e).CheckPlatforms(); err != nil {
			t.Errorf("%v: %v", e, err)
		}
	}
	for expected, e := range map[string]fakeEnv{
		"SLACK_APP_TOKEN: holds a bot token":     {"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_APP_TOKEN": "xoxb-1"},
		"SLACK_BOT_TOKEN: needs SLACK_APP_TOKEN": {"SLACK_BOT_TOKEN": "xoxb-1"},
		"SLACK_BOT_TOKEN: is empty":              {"SLACK_APP_TOKEN": "xapp-1"},
		"SLACK_BOT_TOKEN: holds an app token":    {"SLACK_BOT_TOKEN": "xapp-1", "SLACK_APP_TOKEN": "xoxb-1"},
	} {
		if err := mustLoadConfig(t, "", e).CheckPlatforms(); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("error is %v, expected prefix %s", err, expected)
		}
	}
}

func TestValidationErrorsAreSortedByLine(t *testing.T) {
	_, err := loadConfig(t, "nonsense = 1\nmax_rounds = -1\nlisten = 'x'", nil)
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != 3 || !slices.IsSorted(lines) {
		t.Errorf("unexpected error %v", err)
	}
}

func TestValidationErrorOmitsSecrets(t *testing.T) {
	const secret = "9F86D081884C7D659A2FEAA0C55AD015"
	for _, text := range []string{
		"engines.claude.api_key_env = 'sk-%s'",
		"engines.claude.api_key_env = 'gsk_%s'",
		"engines.claude.api_key_env = 'A%s'",
		"engines.claude.api_key_env = sk-%s",
		"engines.claude.api_key = '%s'",
		"engines.claude.base_url = 'me:%s@host'",
		"database = 'postgres://me:%s%%@db/x'",
		"database = 'host=db password=%s'",
		"database = 'postgres://me:%s@db/x",
	} {
		if _, err := loadConfig(t, fmt.Sprintf(text, secret), nil); err == nil || strings.Contains(strings.ToUpper(err.Error()), secret) {
			t.Errorf("%s: unexpected error %v", text, err)
		}
	}
}

func TestListSecretsReturnsAllConfiguredSecrets(t *testing.T) {
	c := mustLoadConfig(t, `
		database = "postgres://me:p%40ss@db/x?sslpassword=in+query"
		engines.a = {base_url = "https://me:basic@host/v1", api_key_env = "A_KEY"}`,
		fakeEnv{
			"A_KEY": "api-key-1", "SLACK_BOT_TOKEN": "xoxb-1", "SLACK_APP_TOKEN": "xapp-1", "SLACK_SIGNING_SECRET": "signing",
			"DISCORD_BOT_TOKEN": "discord", "OPENROUTER_API_KEY": "or", "ANTHROPIC_API_KEY": "api-key-1-longer", "ROUNDTABLE_API_TOKEN": "operator-token",
		})
	expected := []string{"api-key-1-longer", "operator-token", "api-key-1", "in query", "in+query", "discord", "signing", "p%40ss", "xapp-1", "xoxb-1", "basic", "p@ss", "or"}
	if actual := c.ListSecrets(); !slices.Equal(actual, expected) {
		t.Errorf("actual value is %q", actual)
	}
}

func FuzzEveryErrorHasLocation(f *testing.F) {
	full, _ := os.ReadFile("testdata/full.toml")
	f.Add(full)
	f.Add([]byte("participants = [{name = 'a', x = [[1], {y.z = 2}]}]\n[[a.b]]\n[a.b.c]\n[[a.b]]"))
	file := filepath.Join(f.TempDir(), "f.toml")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(file, data, 0o600))
		if _, err := config.Load(file, fakeEnv{}.get); err != nil && !strings.HasPrefix(err.Error(), file+":") {
			t.Error(err)
		}
	})
}
