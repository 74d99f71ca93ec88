package bot_test

import (
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
)

func TestReviewRechecksFindingsOfPreviousFailedReview(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo := harness.NewRepoWithRemote(t)
		base, head := repo.RunGit("rev-parse", "--short=7", "HEAD"), harness.CommitOnBranch(repo, "pool", harness.BuildPoolFiles("-1"))
		repo.CommitFiles(map[string]string{"later.txt": "only on main\n"})
		// With one call at a time, the verifier starts after the reviewer has finished.
		fixture := bottest.Options{ReplyText: harness.ReviewPoolChange, MaxConcurrency: 1, Projects: []bot.Project{bottest.NewProject(t, "shop", repo, "general")}}.StartBot(t)
		fixture.SendCommand("mia", "review pool")
		first := fixture.ExpectThread("Review", "from "+base+" to "+head, "ann · reviewer", "bob · verifier")
		verdict := first.ExpectMessage("Review of pool: fail", "ann (reviewer) · fail", "bob (verifier) · pass", "confirmed (ann)", "db/orders.go:3", "1 of 1 citation found")
		assert.Equal(t, "mia", strings.Join(verdict.Mentions, " "), "mentioned users")
		harness.AssertContains(t, fixture.GetPrompt(t, "ann", 1), "+const maxConnections = -1", "plan_coverage")
		harness.AssertNotContains(t, fixture.GetPrompt(t, "bob", 1), "upper bound", "exhaust", "code_quality", "only on main")
		harness.AssertContains(t, fixture.GetLastPrompt("bob"), harness.PoolFinding)
		harness.AssertNotContains(t, fixture.GetLastPrompt("bob"), "exhaust")

		first.SendCommand("mia", "chat Why does that matter?")
		fixture.ExpectThread("Chat", "commit "+head).ExpectMessage("gives an answer")

		harness.CommitOnBranch(repo, "pool", map[string]string{"README.md": "A larger pool.\n"})
		fixture.SendCommand("mia", "review pool")
		fixture.ExpectThread("Review").ExpectMessage("Review of pool: fail", "Earlier findings that still stand", "no upper bound")
		harness.CommitOnBranch(repo, "pool", harness.BuildPoolFiles("80"))
		fixture.SendCommand("mia", "review pool")
		third := fixture.ExpectThread("Review")
		third.ClickButton("mia", third.ExpectMessage("Review of pool: pass", "Earlier findings that are fixed: 1"), "Adopt")
		fixture.ExpectMessage("mia adopted the review", "pass, with 0 findings standing")
		third.SendAndExpect("mia", "export", "mia exported")
		harness.AssertContains(t, third.ExpectAttachment("Review of pool: pass"), "Earlier findings that are fixed")
	})
}

func TestPullRequestIsFetchedWithoutModifyingCheckout(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo := harness.NewRepoWithRemote(t)
		head := harness.CommitOnBranch(repo, "pool", harness.BuildPoolFiles("80"))
		repo.RunGit("push", "-q", "origin", "pool:refs/pull/42/head")
		repo.RunGit("branch", "-qD", "pool")
		repo.WriteFile("db/orders.go", "an uncommitted canary\n")
		before := harness.GetCheckoutState(repo)
		fixture := bottest.Options{ReplyText: harness.ReviewPoolChange, Projects: []bot.Project{bottest.NewProject(t, "shop", repo, "general")}}.StartBot(t)
		for _, ref := range []string{"#42", "42", repo.RunGit("remote", "get-url", "origin") + "/pull/42"} {
			fixture.SendCommand("mia", "review "+ref)
			fixture.ExpectThread("Review of #42", head).ExpectMessage("Review of #42: pass")
		}
		harness.AssertNotContains(t, fixture.GetLastPrompt("ann"), "canary")
		assert.Equal(t, before, harness.GetCheckoutState(repo), "the checkout")
	})
}

func TestInvalidReviewTargetIsRejectedBeforeAnyModelCall(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo := harness.NewRepoWithRemote(t)
		harness.CommitOnBranch(repo, "logo", map[string]string{"logo.png": "\x89PNG\x00"})
		fixture := bottest.Options{Projects: []bot.Project{bottest.NewProject(t, "shop", repo, "general")}}.StartBot(t)
		for ref, reason := range map[string]string{
			"no-such": "no branch or commit", "#7": "no pull request #7", "-p": "looks like an option", "main": "nothing to review",
			"logo": `"logo.png" (binary)`, filepath.Join(t.TempDir(), "other") + "/pull/42": "another repository",
		} {
			fixture.SendAndExpectPrivate("mia", "review "+ref, reason)
		}
		fixture.InChannel("random").SendAndExpectPrivate("mia", "review logo", "needs a project")
		assert.Empty(t, fixture.Requests(), "model calls")
	})
}

func TestReviewWithUnreadFileDoesNotPass(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo, files := harness.NewRepoWithRemote(t), harness.BuildPoolFiles("80")
		files["logo.png"], files["generated.go"] = "\x89PNG\x00", strings.Repeat("var x = 1\n", 45_000)
		harness.CommitOnBranch(repo, "pool", files)
		fixture := bottest.Options{ReplyText: harness.ReviewPoolChange, Projects: []bot.Project{bottest.NewProject(t, "shop", repo, "general")}}.StartBot(t)
		fixture.SendCommand("mia", "review pool")
		fixture.ExpectThread("Review").ExpectMessage("Review of pool: conditional", "ann (reviewer) · pass", "bob (verifier) · pass",
			"Not read, so it cannot pass", "logo.png: binary", "generated.go: over the diff's limit")
	})
}

func TestReviewWithMissingVerdictDoesNotPass(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo, modelBarrier := harness.NewRepoWithRemote(t), harness.NewBarrier()
		harness.CommitOnBranch(repo, "pool", harness.BuildPoolFiles("80"))
		var verifier atomic.Pointer[bottest.Reply]
		fixture := bottest.Options{ReplyText: harness.ReviewPoolChange, Projects: []bot.Project{bottest.NewProject(t, "shop", repo, "general")}, Reply: func(ctx context.Context, turn bottest.Call) *bottest.Reply {
			if turn.Name != "bob" {
				return nil
			} else if verifier.Load() == nil {
				modelBarrier.Wait(ctx)
			}
			return verifier.Load()
		}}.StartBot(t)
		missing := []string{"Review of pool: conditional", "ann (reviewer) · pass", "bob (verifier) · no verdict"}
		fixture.SendCommand("mia", "review pool")
		thread := fixture.ExpectThread("Review")
		thread.ExpectMessage("ann finds it sound")
		thread.SendAndExpectPrivate("mia", "remove bob", "needs every verdict")
		thread.SendAndExpect("mia", "stop", missing...)
		for _, reply := range []bottest.Reply{{Err: bottest.ErrPermanent}, {Text: "Looks good to me."}, {Text: "VERDICT: pass\nVERDICT: fail"}} {
			verifier.Store(&reply)
			fixture.SendCommand("mia", "review pool")
			fixture.ExpectThread("Review").ExpectMessage(missing...)
		}
	})
}
