package claude

import (
	"testing"
	"time"

	"roundtable/adapters/engine/cli/clitest"

	"roundtable/rt"
)

func TestRecordedStreamsDecodeToReplyOrFailure(t *testing.T) {
	clitest.ReplayCases(t, Driver, []clitest.Case{
		{Name: "success", Usage: rt.Usage{Input: 100, Output: 20, USD: 0.0004}},
		{Name: "tool-use", Usage: rt.Usage{Input: 300, Output: 60, USD: 0.0012}, ReadsFile: true},
		{Name: "cut-recovered", Usage: rt.Usage{Input: 200, Output: 21, USD: 0.00065}},
		{Name: "401", ExitCode: 1, Cause: "claude auth login"},
		{Name: "not-logged-in", ExitCode: 1, Cause: "claude auth login"},
		{Name: "429", ExitCode: 1, Cause: "rate limited", Retry: true, RetryAfter: 3118 * time.Millisecond},
		{Name: "429-long", ExitCode: 1, Cause: "rate limited", Retry: true},
		{Name: "500", ExitCode: 1, Cause: "500 mock api_error", Retry: true},
		{Name: "529", ExitCode: 1, Cause: "529", Retry: true},
		{Name: "cut", ExitCode: 1, Cause: "Connection dropped", Retry: true, Usage: rt.Usage{Input: 1100, Output: 11, USD: 0.00253}},
		{Name: "sigterm", ExitCode: 143, Cause: "without an answer: exit status 143", Retry: true, Usage: rt.Usage{Input: 100}},
		{Name: "slash-prompt", Cause: "/init isn't available"},
	})
}

func TestExhaustedBudgetAbortsTurn(t *testing.T) {
	clitest.AssertBudgetAbort(t, Driver, rt.Usage{Input: 100, Output: 20})
}
