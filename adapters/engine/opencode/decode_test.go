package opencode

import (
	"testing"

	"roundtable/adapters/engine/cli/clitest"
)

func TestOnlyStopIsComplete(t *testing.T) {
	for _, reason := range []string{"length", "other", "abort"} {
		if result, err := clitest.ReplayEdited(t, Driver, `"reason":"stop"`, `"reason":"`+reason+`"`); err != nil || !result.Truncated {
			t.Errorf("reason %q: result %+v, error %v", reason, result, err)
		}
	}
	for _, reason := range []string{"unknown", "error", "content-filter"} {
		if result, err := clitest.ReplayEdited(t, Driver, `"reason":"stop"`, `"reason":"`+reason+`"`); err == nil {
			t.Errorf("reason %q returned %+v", reason, result)
		}
	}
}
