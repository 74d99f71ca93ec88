package opencode

import (
	"strings"
	"testing"
	"time"

	"roundtable/adapters/engine/cli"
	"roundtable/adapters/engine/cli/clitest"
	"roundtable/rt"
)

func TestRecordedStreamsDecodeToReplyOrFailure(t *testing.T) {
	clitest.ReplayCases(t, Driver, []clitest.Case{
		{Name: "success", Usage: rt.Usage{Input: 100, Output: 20, USD: 0.0006}},
		{Name: "tool-use", Usage: rt.Usage{Input: 300, Output: 60, USD: 0.0018}, ReadsFile: true},
		{Name: "cut-recovered", Usage: rt.Usage{Input: 100, Output: 20, USD: 0.0006}},
		{Name: "401", ExitCode: 1, Cause: "opencode auth login"},
		{Name: "not-logged-in", ExitCode: 1, Cause: "opencode auth login"},
		{Name: "429", ExitCode: 1, Cause: "rate limited", Retry: true, RetryAfter: 3 * time.Second},
		{Name: "429-long", ExitCode: 143, Cause: "without an answer", Retry: true},
		{Name: "500", ExitCode: 1, Cause: "mock api_error", Retry: true},
		{Name: "529", ExitCode: 1, Cause: "overloaded_error", Retry: true},
		{Name: "cut", ExitCode: 1, Cause: "Connection reset", Retry: true},
		{Name: "sigterm", ExitCode: 143, Cause: "without an answer", Retry: true},
		{Name: "rejected-no-answer", Cause: "without an answer", Retry: true, Usage: rt.Usage{Input: 100, Output: 20, USD: 0.0006}},
	})
}

func TestExhaustedBudgetAbortsTurn(t *testing.T) {
	clitest.AssertBudgetAbort(t, Driver, rt.Usage{Input: 100, Output: 20, USD: 0.0006})
}

func TestAPIKeyIsAssignedToModelProvider(t *testing.T) {
	model, providers, err := resolveProvider(cli.Config{Model: "openrouter/qwen/qwen3", APIKey: "key"})
	if err != nil || model != "openrouter/qwen/qwen3" || providers["openrouter"].Options.APIKey != "key" {
		t.Errorf("actual %q, %+v, %v", model, providers, err)
	}
}

func TestAmbiguousModelIsRejected(t *testing.T) {
	for _, c := range []cli.Config{{BaseURL: "http://127.0.0.1/v1"}, {APIKey: "key"}, {Model: "qwen3"}} {
		if _, _, err := resolveProvider(c); err == nil || !strings.Contains(err.Error(), "the engine's model") {
			t.Errorf("%+v: unexpected error %v", c, err)
		}
	}
}
