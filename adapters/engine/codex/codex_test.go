package codex

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/adapters/engine/cli/clitest"
	"roundtable/rt"
)

func TestRecordedStreamsDecodeToReplyOrFailure(t *testing.T) {
	clitest.ReplayCases(t, Driver, []clitest.Case{
		{Name: "success", Usage: rt.Usage{Input: 100, Output: 20}},
		{Name: "tool-use", Usage: rt.Usage{Input: 300, Output: 60}, ReadsFile: true},
		{Name: "cut-recovered", Usage: rt.Usage{Input: 100, Output: 20}},
		{Name: "401", ExitCode: 1, Cause: "codex login"},
		{Name: "not-logged-in", ExitCode: 1, Cause: "codex login"},
		{Name: "missing-key", ExitCode: 1, Cause: "codex login"},
		{Name: "429", ExitCode: 1, Cause: "rate limited", Retry: true},
		{Name: "429-long", ExitCode: 1, Cause: "rate limited", Retry: true},
		{Name: "500", ExitCode: 1, Cause: "high demand", Retry: true},
		{Name: "529", ExitCode: 1, Cause: "overloaded_error", Retry: true},
		{Name: "cut", ExitCode: 1, Cause: "stream disconnected", Retry: true},
		{Name: "sigterm", ExitCode: 1, Cause: "without an answer", Retry: true},
	})
}

func TestExhaustedBudgetAbortsTurn(t *testing.T) {
	clitest.AssertBudgetAbort(t, Driver, rt.Usage{})
}

func TestStoredLoginTakesPrecedenceOverOpenAIKey(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	t.Setenv("CODEX_API_KEY", "")
	t.Setenv("OPENAI_API_KEY", "general")
	withoutLogin, _ := buildCommand(cli.Turn{})
	require.NoError(t, os.WriteFile(filepath.Join(home, "auth.json"), nil, 0o600))
	withLogin, _ := buildCommand(cli.Turn{})
	if actual := []string{withoutLogin.Env["CODEX_API_KEY"], withLogin.Env["CODEX_API_KEY"]}; !slices.Equal(actual, []string{"general", ""}) {
		t.Errorf("the keys without and with a login are %q", actual)
	}
}
