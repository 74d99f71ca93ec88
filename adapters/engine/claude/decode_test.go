package claude

import (
	"strings"
	"testing"

	"roundtable/adapters/engine/cli/clitest"
)

func TestOnlyNormalStopReasonsAreComplete(t *testing.T) {
	for reason, expectedCut := range map[string]bool{"stop_sequence": false, "max_tokens": true, "pause_turn": true, "model_context_window_exceeded": true} {
		if result, err := clitest.ReplayEdited(t, Driver, "end_turn", reason); err != nil || result.Truncated != expectedCut {
			t.Errorf("stop_reason %q: result %+v, error %v", reason, result, err)
		}
	}
	if result, err := clitest.ReplayEdited(t, Driver, "end_turn", "refusal"); err == nil {
		t.Errorf("a refusal returned %+v", result)
	}
}

func TestContextOverflowErrorSuggestsStrikeCommand(t *testing.T) {
	_, err := clitest.ReplayEdited(t, Driver, `"is_error":false`, `"is_error":true,"errors":["Prompt is too long"],"api_error_status":413`)
	if err == nil || !strings.Contains(err.Error(), "`strike N1 REASON`") {
		t.Errorf("the error is %v", err)
	}
}
