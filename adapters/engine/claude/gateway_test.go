package claude

import (
	"testing"

	"roundtable/adapters/engine/cli"
)

func TestStoredLoginIsNotSentToBaseURL(t *testing.T) {
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "")
	for _, c := range []struct{ baseURL, key, inheritedKey, expectedKey, expectedDirectory string }{
		{"", "", "", "", ""},
		{"http://gateway.test", "", "", placeholderKey, "/scratch/.claude"},
		{"http://gateway.test", "key", "", "key", "/scratch/.claude"},
		{"http://gateway.test", "", "inherited", "", "/scratch/.claude"},
	} {
		t.Setenv("ANTHROPIC_API_KEY", c.inheritedKey)
		command, err := buildCommand(cli.Turn{Config: cli.Config{BaseURL: c.baseURL, APIKey: c.key}, HomeDir: "/scratch"})
		if err != nil || command.Env["ANTHROPIC_API_KEY"] != c.expectedKey || command.Env["CLAUDE_CONFIG_DIR"] != c.expectedDirectory {
			t.Errorf("%+v: actual %v, %v", c, command.Env, err)
		}
	}
}
