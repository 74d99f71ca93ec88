package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
)

func isSummaryTurn(turn harness.Turn) bool {
	return strings.Contains(turn.Task, "Sum up this whole chat")
}

// openShortcutForm invokes the shortcut label on message and returns its form.
func (m *fixture) openShortcutForm(p fakePlatform, message chat.Message, label string) (form chat.Message) {
	before := len(m.ListAllMessages())
	p.InvokeShortcut("mia", message, label)
	m.WaitUntil("a form", func(messages []chat.Message) bool {
		return slices.ContainsFunc(messages[before:], func(m chat.Message) bool { form = m; return m.FormTitle != "" })
	})
	return form
}

func TestRFCProducesSearchableDecision(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: twoParticipants, replyText: func(_ context.Context, turn harness.Turn) string {
			switch {
			case isSummaryTurn(turn):
				return "A replica costs little, and buys a year."
			case strings.Contains(turn.Task, "Answer the topic"):
				return "A replica needs one more host."
			}
			return ""
		}}.startBot(t, p)
		rfc := p.PostMessage("raj", fixture.Location, "Here is the RFC on sharding.", chat.File{Name: "rfc.md", Content: "# RFC 12\nSplit orders by customer."})
		p.SubmitForm("mia", fixture.openShortcutForm(p, rfc, "Start roundtable"), "Should we shard the orders database?")
		branch := fixture.ExpectThread("Roundtable", "Material read: rfc.md")
		bob := branch.ExpectMessage("bob speaks in round 1")
		branch.ExpectMessage("Over to you")
		harness.AssertContains(t, fixture.GetPrompt(t, "ann", 1), "Split orders by customer.", "Here is the RFC on sharding.")

		p.SubmitForm("mia", fixture.openShortcutForm(p, bob, "Start chat"), "What would a replica cost?")
		chatThread := fixture.ExpectThread("Chat", "A branch of", "bob")
		branch.ExpectMessage("mia opened a chat from here")
		chatThread.ExpectMessage("A replica needs one more host.")
		harness.AssertContains(t, fixture.GetLastPrompt("bob"), "bob speaks in round 1", "ann speaks in round 1")
		answer := chatThread.SendAndExpect("mia", "ask bob And to run it?", "bob gives an answer")
		harness.AssertContains(t, fixture.GetLastPrompt("bob"), "A replica needs one more host.", "> And to run it?")

		branch.SendAndExpect("mia", "next", "Over to you", "round 2")
		harness.AssertNotContains(t, fixture.GetPrompt(t, "ann", 2)+fixture.GetPrompt(t, "bob", 2), "replica")

		chatThread.ClickButton("mia", answer, "Adopt")
		branch.ExpectMessage("mia adopted the chat", "A replica costs little, and buys a year.")
		harness.AssertContains(t, fixture.GetLastPrompt("bob"), "A replica needs one more host.", "And to run it?", "bob gives an answer")
		chatThread.SendAndExpectPrivate("mia", "adopt", "already been adopted")
		branch.SendAndExpect("mia", "next", "Over to you", "round 3")
		harness.AssertContains(t, fixture.GetPrompt(t, "ann", 3), "A replica costs little, and buys a year.")
		harness.AssertNotContains(t, fixture.GetPrompt(t, "ann", 3), "one more host")

		branch.ApproveFirstItem("Add a read replica before sharding")
		branch.ClickButton("mia", branch.ExpectMessage("Adopt posts the summary"), "Adopt")
		fixture.ExpectMessage("mia adopted the roundtable", "Approved: Add a read replica before sharding", "Key Positions", "The view of ann")
		branch.SendAndExpectPrivate("mia", "adopt", "already been adopted")
		assert.Equal(t, 1, fixture.CountMessages("adopted the"), "summaries in the channel")
		fixture.SendAndExpectPrivate("zoe", "search replica", "Should we shard the orders database?", "approved: Add a read replica", "What would a replica cost?")
	})
}

func TestEndingABranchArchivesItsDescendantsAndStopsTheirTurns(t *testing.T) {
	t.Parallel()
	t.Run("adopt on discord and postgres", func(t *testing.T) {
		t.Parallel()
		runDescendantsScenario(t, newDiscord(t), newPostgresOptions(t), "adopt", "Adopted")
	})
	t.Run("archive on slack and sqlite", func(t *testing.T) {
		t.Parallel()
		runDescendantsScenario(t, newSlack(t), botOptions{}, "archive", "Archived")
	})
}

func runDescendantsScenario(t *testing.T, p fakePlatform, c botOptions, command, status string) {
	modelBarrier := harness.NewBarrier()
	c.participants, c.replyText = twoParticipants, func(ctx context.Context, turn harness.Turn) string {
		if strings.Contains(turn.Prompt, "Topic:\n> Deepest") {
			modelBarrier.Wait(ctx)
		}
		return ""
	}
	fixture := c.startBot(t, p)
	root := fixture.StartRoundtable("mia", "Shard orders?")
	root.ExpectMessage("Over to you")
	root.SendCommand("raj", "fork --as chat Which key?")
	child := fixture.ExpectThread("Chat", "Which key?")
	child.ExpectMessage("gives an answer")
	child.SendCommand("raj", "fork --as roundtable Deepest question?")
	grandchild := fixture.ExpectThread("Roundtable", "Deepest question?")
	harness.WaitForCalls(t, 2, modelBarrier.Reached)
	fixture.SendCommand("zoe", "chat Unrelated?")
	fixture.ExpectThread("Chat", "Unrelated?").ExpectMessage("gives an answer")

	assertOutline(t, fixture.SendAndExpectPrivate("mia", "list", "Branches", "Roundtables"), "Unrelated?", "Shard orders?", " Which key?", "  Deepest question?")
	waitingSection, _, _ := strings.Cut(fixture.SendAndExpectPrivate("raj", "status", "Waiting on you").Text, "Open")
	harness.AssertContains(t, waitingSection, "Which key?")
	harness.AssertNotContains(t, waitingSection, "Shard orders?", "Deepest question?")

	confirmation := root.SendAndExpectPrivate("mia", command, "would also stop and archive", "Which key?", "Deepest question?")
	root.ClickButton("mia", confirmation, strings.ToUpper(command[:1])+command[1:]+" anyway")
	harness.WaitForCalls(t, 2, modelBarrier.Canceled)
	fixture.ExpectEdit(root.Location.Thread, status)
	fixture.ExpectEdit(child.Location.Thread, "Archived")
	fixture.ExpectEdit(grandchild.Location.Thread, "Archived")
	child.ExpectMessage("This chat was archived")
	grandchild.ExpectMessage("Decision record")
	child.SendAndExpectPrivate("raj", "adopt", "can no longer change")
	child.SendAndExpectPrivate("raj", "fork Once more?", "can no longer change")
	grandchild.SendAndExpectPrivate("raj", "resume", "can no longer change")
	listResponse := fixture.SendAndExpectPrivate("mia", "list", "Archive")
	harness.AssertNotContains(t, listResponse.Text, "Roundtables")
	assertOutline(t, listResponse, "Unrelated?", "Shard orders?", " Which key?", "  Deepest question?")
}

// assertOutline checks that list contains titles in order. Each leading space in a title is one nesting level.
func assertOutline(t *testing.T, list chat.Message, titles ...string) {
	t.Helper()
	rest, indents := list.Text, map[int]int{}
	for _, title := range titles {
		before, after, found := strings.Cut(rest, strings.TrimSpace(title))
		level, line := len(title)-len(strings.TrimSpace(title)), before[strings.LastIndex(before, "\n")+1:]
		indents[level] = len(line) - len(strings.TrimLeft(line, " \u00a0\u2003"))
		if rest = after; !found || level > 0 && indents[level] <= indents[level-1] {
			t.Fatalf("%q is missing or has the wrong order or indentation in:\n%s", title, list.Text)
		}
	}
}

func TestThreadReplyMatchingCommandSuggestsIt(t *testing.T) {
	t.Parallel()
	fixture := botOptions{participants: twoParticipants}.startBot(t, newSlack(t))
	thread := fixture.StartRoundtable("mia", "Shard orders?")
	thread.SendAndExpect("mia", "close", "Adopt posts the summary")
	thread.SendAndExpectPrivate("mia", "next", "reopen it with: resume (write @roundtable before it)")
	thread.SendComment("mia", "Resume")
	thread.ClickButton("mia", thread.ExpectPrivateMessage("mia", "Did you mean the command “resume”?"), "Yes, resume")
	thread.ExpectMessage("mia reopened")
}

func TestBranchSurvivesDeletionOfCheckpointMessage(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: twoParticipants}.startBot(t, p)
		message := p.PostMessage("raj", fixture.Location, "Checkout timed out twice today.")
		form := fixture.openShortcutForm(p, message, "Start chat")
		if discord, ok := p.(interface{ DeleteMessage(string) }); ok {
			discord.DeleteMessage(message.ID)
		} else {
			p.DeleteThread(chat.Location{Channel: "general", Thread: message.ID})
		}
		p.SubmitForm("mia", form, "Why might that be?")
		chatThread := fixture.ExpectThread("Chat")
		chatThread.ExpectMessage("ann gives an answer")
		harness.AssertContains(t, fixture.GetLastPrompt("ann"), "The message by raj", "Checkout timed out twice today.")
		chatThread.SendCommand("mia", "adopt")
		fixture.ExpectMessage("mia adopted the chat")
	})
}
