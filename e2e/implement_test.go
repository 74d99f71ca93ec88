package e2e

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

// buildEditReply returns tool calls that write files on the turn's first request, and report on the next.
func buildEditReply(turn harness.Turn, files map[string]string, report modelfake.Reply) *modelfake.Reply {
	if len(turn.ToolResults) > 0 {
		return &report
	}
	var reply modelfake.Reply
	for path, content := range files {
		arguments, _ := json.Marshal(map[string]string{"path": path, "content": content})
		reply.ToolCalls = append(reply.ToolCalls, modelfake.ToolCall{Name: "write", Arguments: string(arguments)})
	}
	return &reply
}

// fixPoolOnRework sets the pool size to -1, or to 80 if the task contains harness.PoolFinding.
func fixPoolOnRework(_ context.Context, turn harness.Turn) *modelfake.Reply {
	if strings.Contains(turn.Task, harness.PoolFinding) {
		return buildEditReply(turn, harness.BuildPoolFiles("80"), modelfake.Reply{Text: "I bounded the pool."})
	}
	return buildEditReply(turn, harness.BuildPoolFiles("-1"), modelfake.Reply{Text: "I lifted the limit."})
}

// implementationFixture is a fixture with harness.PoolPlan approved, in a project with implement = true.
type implementationFixture struct {
	*fixture
	repo         *harness.Repo
	parentThread *harness.Conversation
}

// newImplementationFixture uses c.reply only for implementation turns. Reviews use harness.ReviewPoolChange unless c.replyText is set.
func newImplementationFixture(t *testing.T, p fakePlatform, c botOptions) implementationFixture {
	repo, author := harness.NewRepoWithRemote(t), c.reply
	c.tablesTOML = buildProjectTOML("shop", repo, p.ChannelID("general")) + "implement = true"
	c.reply = func(ctx context.Context, turn harness.Turn) *modelfake.Reply {
		if harness.IsImplementationTurn(turn) {
			return author(ctx, turn)
		}
		return nil
	}
	if c.replyText == nil {
		c.replyText = harness.ReviewPoolChange
	}
	fixture := c.startBot(t, p)
	return implementationFixture{fixture, repo, fixture.CreateDecision("Is the pool too small?", harness.PoolPlan)}
}

func (w implementationFixture) startImplementation() *harness.Conversation {
	w.parentThread.SendCommand("mia", "implement 1")
	return w.ExpectThread("Implementation", harness.PoolPlan)
}

func TestADecisionIsImplementedReworkedAndAdopted(t *testing.T) {
	t.Parallel()
	t.Run("slack on postgres", func(t *testing.T) { t.Parallel(); runImplementationScenario(t, newSlack(t), newPostgresOptions(t)) })
	t.Run("discord on sqlite", func(t *testing.T) { t.Parallel(); runImplementationScenario(t, newDiscord(t), botOptions{}) })
}

func runImplementationScenario(t *testing.T, p fakePlatform, c botOptions) {
	rework := harness.NewBarrier() // The two reviews' cards have the same text, so the first must be posted before the second review starts.
	c.reply = func(ctx context.Context, turn harness.Turn) *modelfake.Reply {
		if strings.Contains(turn.Task, harness.PoolFinding) {
			rework.Wait(ctx)
		}
		return fixPoolOnRework(ctx, turn)
	}
	w := newImplementationFixture(t, p, c)
	w.repo.WriteFile("db/orders.go", "an uncommitted canary\n")
	hookRan := filepath.Join(t.TempDir(), "hook-ran")
	for _, hook := range []string{"pre-commit", "post-checkout", "reference-transaction"} {
		require.NoError(t, os.WriteFile(filepath.Join(w.repo.Dir, ".git/hooks", hook), []byte("#!/bin/sh\n: >"+hookRan), 0o700))
	}
	before := harness.GetCheckoutState(w.repo)

	cards := w.parentThread.ListMessages()
	w.parentThread.ClickButton("mia", cards[len(cards)-1], "Implement item 1")
	implementation := w.ExpectThread("Implementation", harness.PoolPlan, "ann")
	w.parentThread.SendAndExpectPrivate("mia", "implement 1", "already has an implementation")
	implementation.ExpectMessage("I lifted the limit.")
	implementation.ExpectMessage("Committed on roundtable/")
	w.ExpectThread("Review of roundtable/", "bob · reviewer", "cy · verifier").ExpectMessage(": fail", "no upper bound")
	close(rework.Release)
	implementation.ExpectMessage("Back to ann for rework", "no upper bound")
	implementation.ExpectMessage("I bounded the pool.")
	w.ExpectThread("Review of roundtable/").ExpectMessage(": pass", "Earlier findings that are fixed")
	passMessage := implementation.ExpectMessage("The change passed")
	implementation.SendAndExpectPrivate("raj", "status", "Passed review", "1 failed review")
	harness.AssertContains(t, w.FilterTurns(harness.IsReviewTurn)[0].Prompt, harness.PoolPlan)
	for _, turn := range w.FilterTurns(func(turn harness.Turn) bool { return !harness.IsImplementationTurn(turn) }) {
		assert.Equal(t, "list read search answer", strings.Join(turn.Tools, " "), "a reader's tools")
	}

	implementation.ClickButton("mia", passMessage, "Adopt")
	w.parentThread.ExpectMessage("mia adopted the implementation", "Item 1 is implemented by commit", "It passed its review")
	assert.Equal(t, before, harness.GetCheckoutState(w.repo), "the checkout and its remote")
	assert.NoFileExists(t, hookRan, "a hook of the checkout ran")

	w.repo.WriteFile("../change.patch", implementation.ExpectAttachment("maxConnections = 80"))
	w.repo.RunGit("restore", ".")
	w.repo.RunGit("am", "../change.patch")
	harness.AssertContains(t, w.repo.RunGit("show", "HEAD:db/orders.go"), "maxConnections = 80")
	assert.Equal(t, "ann: Rework: "+harness.PoolPlan+"\n\nann: "+harness.PoolPlan, w.repo.RunGit("log", "--format=%an: %B", "origin/main.."), "the commits")
}
