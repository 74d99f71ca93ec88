package opencode

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
)

func buildTestCommand(t *testing.T, model, path, content string) (cli.Command, error) {
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_STATE_HOME", "")
	home := t.TempDir()
	require.NoError(t, os.CopyFS(home, fstest.MapFS{path: {Data: []byte(content)}}))
	return buildCommand(cli.Turn{Config: cli.Config{Model: model}, UserHomeDir: home})
}

func TestTurnWithoutExplicitModelIsRejected(t *testing.T) {
	for _, c := range []struct{ model, path, content, expected string }{
		{"a/engine", configFiles[0], `{"model":"a/user"}`, "a/engine"},
		{"", configFiles[1], `{"model":"a/user",} // comment`, "a/user"},
		{"", ".local/state/opencode/model.json", `{"recent":[{"providerID":"a","modelID":"recent"}]}`, "a/recent"},
		{"", configFiles[0], `{}`, ""},
		{"", configFiles[0], `{"model":"{env:UNSET}"}`, ""},
		{"a/engine", configFiles[0], `{"mcp":`, ""},
	} {
		command, err := buildTestCommand(t, c.model, c.path, c.content)
		if (err != nil) != (c.expected == "") || err == nil && !slices.Contains(command.Args, "--model="+c.expected) {
			t.Errorf("%+v: actual %q, %v", c, command.Args, err)
		}
	}
}

func TestUserConfigIsCopiedWithoutMCPServers(t *testing.T) {
	for _, path := range configFiles {
		command, err := buildTestCommand(t, "a/m", path, `{"mcp":{"x":{"type":"local"}}, /* comment */ "provider":{"a":{}}}`)
		if err != nil || command.Files[path] != `{"provider":{"a":{}}}` || command.Symlinks[path] != "" {
			t.Errorf("%s: actual %+v, %v", path, command, err)
		}
	}
}
