package gemini

import (
	"testing"

	"roundtable/adapters/engine/cli/clitest"
)

func TestWarningAfterLastTextSetsTruncated(t *testing.T) {
	const warning = `{"type":"error","severity":"warning","message":"Loop detected"}` + "\n"
	for nextEvent, expectedCut := range map[string]bool{`{"type":"result"`: true, `{"type":"message"`: false} {
		if result, err := clitest.ReplayEdited(t, Driver, nextEvent, warning+nextEvent); err != nil || result.Truncated != expectedCut {
			t.Errorf("warning before %s: result %+v, error %v", nextEvent, result, err)
		}
	}
}
