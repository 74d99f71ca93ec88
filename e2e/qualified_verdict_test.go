package e2e

import (
	"context"
	"path/filepath"
	"testing"

	"roundtable/internal/testutil/harness"
)

func TestRunReviewExitsWithThreeOnQualifiedPass(t *testing.T) {
	t.Parallel()
	const verdictLine = "VERDICT: pass only if the SQL injection is fixed"
	buildReply := func(context.Context, harness.Turn) string { return "POSITION: The query is unsafe.\n" + verdictLine }
	repo, fixture := harness.NewRepoWithRemote(t), botOptions{participants: []string{"ann"}, replyText: buildReply}.newFixture(t)
	harness.CommitOnBranch(repo, "pool", harness.BuildPoolFiles("80"))

	cmd := fixture.home.NewCommand("run", "--config", filepath.Join(fixture.home.Dir, "roundtable.toml"), "--review", "pool")
	cmd.Dir = repo.Dir
	assertExit(t, harness.RunCommand(t, cmd), 3, "verdict is conditional")
	harness.AssertContains(t, fixture.GetLastPrompt("ann"), "could not be used")
}
