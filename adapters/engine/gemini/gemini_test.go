package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/adapters/engine/cli/clitest"
	"roundtable/rt"
)

func TestRecordedStreamsDecodeToReplyOrFailure(t *testing.T) {
	clitest.ReplayCases(t, Driver, []clitest.Case{
		{Name: "success", Usage: rt.Usage{Input: 100, Output: 20}},
		{Name: "tool-use", Usage: rt.Usage{Input: 300, Output: 60}, ReadsFile: true},
		{Name: "401", ExitCode: 145, Cause: "set GEMINI_API_KEY"},
		{Name: "not-logged-in", ExitCode: 41, Cause: "set GEMINI_API_KEY"},
		{Name: "429", ExitCode: 173, Cause: "rate limited", Retry: true, RetryAfter: 3 * time.Second},
		{Name: "429-long", ExitCode: 173, Cause: "rate limited", Retry: true, RetryAfter: 10 * time.Minute},
		{Name: "500", ExitCode: 244, Cause: "failed: mock api_error.", Retry: true},
		{Name: "529", ExitCode: 17, Cause: "overloaded_error", Retry: true},
		{Name: "cut", ExitCode: 1, Cause: "terminated", Retry: true},
		{Name: "sigterm", ExitCode: 143, Cause: "cancelled", Retry: true},
	})
}

func TestExhaustedBudgetAbortsTurn(t *testing.T) {
	clitest.AssertBudgetAbort(t, Driver, rt.Usage{})
}

func writeGeminiFile(t *testing.T, dir, name string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, ".gemini"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".gemini", name), nil, 0o600))
}

func TestEnvFileOutsideUserConfigDirIsRejected(t *testing.T) {
	t.Setenv("GEMINI_CLI_HOME", "")
	home := t.TempDir()
	turn := cli.Turn{UserHomeDir: home, ProjectDir: filepath.Join(home, "snapshot", "docs")}
	writeGeminiFile(t, home, ".env")
	if _, err := buildCommand(turn); err != nil {
		t.Errorf("the user's file: %v", err)
	}
	writeGeminiFile(t, filepath.Dir(turn.ProjectDir), ".env")
	if _, err := buildCommand(turn); err == nil || !strings.Contains(err.Error(), "snapshot/.gemini/.env") {
		t.Errorf("the project's file: %v", err)
	}
}

func TestGoogleLoginIsUsedUnlessAPIKeyIsSet(t *testing.T) {
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "")
	home := t.TempDir()
	writeGeminiFile(t, home, "oauth_creds.json")
	for key, expected := range map[string]string{"": "oauth-personal", "key": "gemini-api-key"} {
		t.Setenv("GEMINI_API_KEY", key)
		if actual := selectAuthType(cli.Turn{}, filepath.Join(home, ".gemini")); actual != expected {
			t.Errorf("with key %q: actual %s", key, actual)
		}
	}
}
