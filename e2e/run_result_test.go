package e2e

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
)

func TestRunRequiresApprovalAndSavesTheRecord(t *testing.T) {
	t.Parallel()
	home := botOptions{participants: []string{"ann"}, replyText: func(_ context.Context, turn harness.Turn) string {
		if turn.Item != 0 && harness.ContainsAll(turn.Prompt, "Drop the backups") {
			return "VOTE: block\nREASON: No rollback."
		}
		return ""
	}}.newFixture(t).home
	directory := t.TempDir()
	assertExit(t, home.RunBinary("run", "--require-approval", "Shard orders?"), 2, "--propose")
	assertExit(t, home.RunBinary("run", "--save", filepath.Join(directory, "absent"), "Shard orders?"), 2, "absent")
	assertExit(t, home.RunBinary("run", "--require-approval", "--save", directory, "--propose", "Add a replica", "Shard orders?"), 0, "shard-orders.md")
	assertExit(t, home.RunBinary("run", "--require-approval", "--save", directory, "--propose", "Drop the backups", "Shard orders?"), 3, "not approved")

	first, err := os.ReadFile(filepath.Join(directory, "shard-orders.md"))
	require.NoError(t, err)
	harness.AssertContains(t, string(first), `status: "accepted"`, `Chosen option: "Add a replica"`)
	files, err := os.ReadDir(directory)
	require.NoError(t, err)
	assert.Len(t, files, 2)
}
