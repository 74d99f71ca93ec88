package bot_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
)

func TestChatWithoutSummaryIsAdoptedAsLabeledExcerpt(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Reply: func(_ context.Context, turn bottest.Call) *bottest.Reply {
			if strings.Contains(turn.Task, "Sum up this whole chat") {
				return &bottest.Reply{Err: bottest.ErrPermanent}
			}
			return &bottest.Reply{Text: "It takes a row lock. Then it writes. A third sentence."}
		}}.StartBot(t)
		fixture.SendAndExpectPrivate("mia", "chat --with ann,bob Why?", "A chat has one participant")
		fixture.SendCommand("mia", "chat --with cy How does checkout lock?")
		chatThread := fixture.ExpectThread("Chat", "cy")
		chatThread.ExpectMessage("It takes a row lock")
		chatThread.SendAndExpectPrivate("mia", "next", "one-to-one branch")
		chatThread.SendAndExpectPrivate("raj", "adopt", "Only a moderator")
		chatThread.SendCommand("mia", "adopt")
		harness.AssertNotContains(t, fixture.ExpectMessage("mia adopted the chat", "excerpt", "It takes a row lock. Then it writes.").Text, "third")
		chatThread.SendAndExpect("mia", "export", "exported the transcript")
		harness.AssertContains(t, chatThread.ExpectAttachment("# Chat: How does checkout lock?"), "A third sentence.")
	})
}

func TestABranchWithNoAnswerCannotBeAdopted(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Reply: func(context.Context, bottest.Call) *bottest.Reply { return &bottest.Reply{Err: bottest.ErrPermanent} }}.StartBot(t)
		fixture.SendCommand("mia", "chat Why?")
		chatThread := fixture.ExpectThread("Chat")
		moderatorPrompt := chatThread.ExpectMessage("Over to you")
		chatThread.SendAndExpectPrivate("mia", "adopt", "nothing to adopt")
		chatThread.ClickButton("mia", moderatorPrompt, "Archive")
		fixture.ExpectEdit(chatThread.Location.Thread, "Archived")
		assert.Len(t, fixture.ListMessages(), 1, "messages in the channel")
	})
}

func TestChildDecisionPropagatesToParentOnlyOnAdopt(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{}.StartBot(t)
		root := fixture.StartRoundtable("mia", "start --with bob,cy Shard orders?")
		root.ExpectMessage("Over to you")
		root.SendCommand("mia", "fork Which shard key suits orders?")
		child := fixture.ExpectThread("Roundtable", "Which shard key")
		child.ExpectMessage("Over to you")
		assert.Empty(t, fixture.FilterTurns(func(turn harness.Turn) bool { return turn.Name == "ann" }), "turns of ann, who is not a participant of the parent")
		child.ApproveFirstItem("Use the tenant as the shard key")
		record := child.ExpectMessage("Adopt posts the summary to the parent")

		root.SendAndExpect("mia", "next", "Over to you", "round 2")
		harness.AssertNotContains(t, fixture.GetLastPrompt("bob"), "tenant")
		root.SendCommand("mia", "fork Which shard key suits orders best?")
		fixture.ExpectThread("Roundtable", "orders best").ExpectMessage("Over to you")
		assert.Equal(t, 0, fixture.CountMessages("Related decisions"), "cards that point to a decision")

		child.ClickButton("mia", record, "Adopt")
		root.ExpectMessage("mia adopted the roundtable", "Use the tenant as the shard key")
		root.SendAndExpect("mia", "next", "Over to you", "round 3")
		harness.AssertContains(t, fixture.GetLastPrompt("bob"), "Use the tenant as the shard key")
		assert.Equal(t, 0, fixture.CountMessages("adopted the"), "summaries in the channel")
	})
}

func TestALinkedGitBranchIsReadAndInherited(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo := harness.NewShopRepo(t)
		repo.RunGit("switch", "-qc", "feature/pool")
		repo.CommitFiles(map[string]string{"db/orders.go": "const maxConnections = 80\n"})
		commit := repo.RunGit("rev-parse", "--short=7", "HEAD")
		repo.RunGit("switch", "-q", "main")
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), Projects: []bot.Project{bottest.NewProject(t, "shop", repo, "general")},
			Reply: func(_ context.Context, turn bottest.Call) *bottest.Reply {
				content, err := os.ReadFile(filepath.Join(turn.Dir, "db/orders.go"))
				return &bottest.Reply{Text: "I read " + string(content), Err: err}
			}}.StartBot(t)
		root := fixture.StartRoundtable("mia", "Shard orders?")
		root.ExpectMessage("maxConnections = 40")
		root.ExpectMessage("Over to you")
		assert.Zero(t, fixture.CountMessages("Uncommitted"), "warnings about a clean checkout")
		root.SendAndExpectPrivate("mia", "git no/such", "no/such")
		root.SendAndExpectPrivate("mia", "git --all", "--all")
		root.SendAndExpect("mia", "git feature/pool", "linked feature/pool", commit)
		root.SendAndExpect("mia", "next", "maxConnections = 80")

		root.SendCommand("mia", "chat How large is the pool?")
		child := fixture.ExpectThread("Chat", commit+" on feature/pool")
		child.ExpectMessage("maxConnections = 80")
		child.SendCommand("mia", "fork And the timeout?")
		fixture.ExpectThread("Chat", "And the timeout?", commit+" on feature/pool").ExpectMessage("maxConnections = 80")
		fixture.SendCommand("mia", "chat And on main?")
		fixture.ExpectThread("Chat", "on main.").ExpectMessage("maxConnections = 40")

		otherChannelThread := fixture.InChannel("random").StartRoundtable("mia", "Lunch?")
		otherChannelThread.SendAndExpectPrivate("mia", "git main", "reads no project")
	})
}
