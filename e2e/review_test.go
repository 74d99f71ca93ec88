package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
)

func TestRunExitsWithThreeUnlessTheReviewPasses(t *testing.T) {
	t.Parallel()
	repo, fixture := harness.NewRepoWithRemote(t), botOptions{participants: []string{"ann"}, replyText: harness.ReviewPoolChange}.newFixture(t)
	runReview := func(args ...string) harness.Result {
		cmd := fixture.home.NewCommand(append([]string{"run", "--config", filepath.Join(fixture.home.Dir, "roundtable.toml")}, args...)...)
		cmd.Dir = repo.Dir
		return harness.RunCommand(t, cmd)
	}
	harness.CommitOnBranch(repo, "pool", harness.BuildPoolFiles("-1"))
	sarifPath := filepath.Join(t.TempDir(), "review.sarif")
	failed := runReview("--review", "pool", "--sarif", sarifPath)
	assertExit(t, failed, 3, "verdict is fail")
	harness.AssertContains(t, failed.Stdout, "Review of pool: fail", "ann-2", "no upper bound")
	sarif, err := os.ReadFile(sarifPath)
	require.NoError(t, err)
	harness.AssertContains(t, string(sarif), `"level": "error"`, `"uri": "db/orders.go"`, "no upper bound")

	harness.CommitOnBranch(repo, "pool", harness.BuildPoolFiles("80"))
	type report struct{ Review struct{ Verdict string } }
	assert.Equal(t, "pass", parseJSON[report](t, requireSuccess(t, runReview("--json", "--review", "pool"))).Review.Verdict, "verdict")
	harness.AssertContains(t, fixture.GetLastPrompt("ann-2"), "no upper bound")

	harness.CommitOnBranch(repo, "pool", map[string]string{"logo.png": "\x00"})
	assertExit(t, runReview("--review", "pool"), 3, "verdict is conditional")
	assertExit(t, runReview("--review", "no-such"), 2, "no branch or commit")
	assertExit(t, runReview("--review", "pool", "A topic"), 2, "leave out the topic")
	assertExit(t, fixture.home.RunBinary("run", "--review", "pool"), 2, "not in a git repository")
}
