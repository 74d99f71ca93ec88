package e2e

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

func TestLongReplyIsDeliveredCompleteAndInOrder(t *testing.T) {
	repeatNumbered := func(format string, n int) (text string) {
		for i := range n {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		// The replies need from several Discord messages to several Slack messages; the last exceeds four messages on both.
		replies := map[string]string{
			"ann": "```go\n" + repeatNumbered("total += w%d // one more\n", 200) + "```",
			"bob": "| Name | Use |\n|---|---|\n" + repeatNumbered("| w%d | 주문 데이터 |\n", 150),
			"cy":  repeatNumbered("데이터베이스w%d ", 900),
			"dee": repeatNumbered("Paragraph w%d says a little more than the last.\n\n", 1500),
		}
		fixture := botOptions{participants: []string{"ann", "bob", "cy", "dee"}, replyText: func(_ context.Context, turn harness.Turn) string { return replies[turn.Name] }}.startBot(t, p)
		thread := fixture.RunFirstRound()
		markerPattern := regexp.MustCompile(`w\d+`)
		for name, reply := range replies {
			parts, displayedText := thread.ListMessagesBy(name), ""
			for _, m := range parts {
				if displayedText += m.Text + "\n"; m.FileContent != "" {
					displayedText = m.FileContent
				}
				if !utf8.ValidString(m.Text) || strings.Count(m.Text, "```")%2 != 0 {
					t.Errorf("a message by %s is not valid on its own:\n%s", name, m.Text)
				}
			}
			if len(parts) > 4 || !slices.Equal(markerPattern.FindAllString(displayedText, -1), markerPattern.FindAllString(reply, -1)) {
				t.Errorf("%s's reply came in %d messages as:\n%s", name, len(parts), displayedText)
			}
		}
		harness.AssertContains(t, harness.FormatTranscript(thread.ListMessagesBy("dee")), "the whole is attached", "round 1")
	})
}

func TestMentionsInModelAndUserTextDoNotNotify(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		mentionText := fmt.Sprintf("@everyone @here <!channel> <!here> <@%s> <@&9> <!subteam^S1>", p.UserID("raj"))
		fixture := botOptions{replyText: func(_ context.Context, turn harness.Turn) string {
			if len(turn.Claims) > 0 {
				return turn.BuildCheckReply(func(string) string { return "REFUTE " + mentionText })
			}
			if turn.Item > 0 {
				return "VOTE: block\nREASON: " + mentionText
			}
			return fmt.Sprintf("<think>private musing</think>%s\n\n`%[1]s`\n\nPOSITION: %[1]s\nCLAIM 1: %[1]s\nPROPOSAL: %[1]s", mentionText)
		}}.startBot(t, p)
		thread := fixture.StartRoundtable("mia", "Should @everyone and @raj shard?")
		thread.ExpectMessage("Over to you after round 2")
		thread.SendAndExpect("mia", "propose P1", "Item 1 waits for mia")
		p.RejectNextPosts(1)
		thread.SendAndExpect("mia", "ask ann Again?", "to the moderator's question")
		thread.SendCommand("mia", "adopt")
		fixture.ExpectMessage("Read the record", "Key Positions")
		for _, m := range fixture.ListAllMessages() {
			if m.Author != "mia" && slices.ContainsFunc(m.Mentions, func(name string) bool { return name != "mia" }) {
				t.Errorf("%q are pinged by:\n%s", m.Mentions, m.Text)
			}
			harness.AssertNotContains(t, m.Text, "private musing")
		}
	})
}

func TestDuplicateEventIsProcessedOnce(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: twoParticipants}.startBot(t, p)
		thread := fixture.RunFirstRound()
		p.RedeliverLastEvent()
		moderatorPrompt := thread.SendAndExpect("mia", "next", "Over to you after round 2")
		p.RedeliverLastEvent()
		thread.FillForm("mia", moderatorPrompt, "Steer", "Focus on cost")
		thread.ExpectMessage("Over to you after round 4")
		p.RedeliverLastEvent()
		thread.SendComment("raj", "Mind the sale.")
		p.RedeliverLastEvent()

		thread.SendCommand("mia", "close")
		record := thread.ExpectFullRecord("mia")
		assert.Equal(t, 2, strings.Count(record, "steered")+strings.Count(record, "commented"), "notes and comments in the record")
		assert.Len(t, fixture.ListMessages(), 1, "roundtables")
		assert.Len(t, fixture.model.Requests(), 6, "model calls")
	})
}

func TestPostIsDeliveredExactlyOnceDespitePlatformErrors(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		replies := make(chan string, 1)
		fixture := botOptions{participants: []string{"ann"}, replyText: func(ctx context.Context, _ harness.Turn) string {
			select {
			case text := <-replies:
				return text
			case <-ctx.Done():
				return ""
			}
		}}.startBot(t, p)
		p.DropNextResponse()
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		assert.Len(t, fixture.ListMessages(), 1, "opening cards")

		for i, fault := range []func(){p.DropNextResponse, func() { p.RejectNextPosts(1) }, func() { p.RejectNextPosts(2) }} {
			round := i + 1
			thread.ExpectMessage(fmt.Sprintf("Round %d ·", round))
			fault()
			replies <- fmt.Sprintf("Reply number %d, in **bold**.", round)
			thread.ClickButton("mia", thread.ExpectMessage(fmt.Sprintf("Over to you after round %d", round)), "Next round")
			copies := slices.DeleteFunc(thread.ListMessages(), func(m chat.Message) bool {
				isSummary := strings.Contains(m.Text, "Over to you")
				return isSummary || !harness.ContainsAll(m.Text+m.FileContent, fmt.Sprint("Reply number ", round))
			})
			assert.Len(t, copies, 1, fmt.Sprint("copies of reply ", round))
		}
	})
}

func TestUnreachableThreadCancelsTurnsAndKeepsRecord(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		barriers := map[string]harness.Barrier{"deleted": harness.NewBarrier(), "locked": harness.NewBarrier(), "removed": harness.NewBarrier()}
		stalled := harness.NewBarrier()
		fixture := botOptions{participants: twoParticipants, replyText: func(ctx context.Context, turn harness.Turn) string {
			for name, g := range barriers {
				if turn.Round == 2 && strings.Contains(turn.Prompt, name) {
					map[string]harness.Barrier{"ann": g, "bob": stalled}[turn.Name].Wait(ctx)
				}
			}
			return ""
		}}.startBot(t, p)
		for name, makeUnreachable := range map[string]func(chat.Location){
			"deleted": p.DeleteThread,
			"locked":  p.LockThread,
			"removed": func(location chat.Location) { p.RemoveBot(location.Channel) },
		} {
			thread := harness.NewConversation(t, p, name).StartRoundtable("mia", "start --rounds 5 What if it is "+name+"?")
			thread.ExpectMessage("Round 2 ·")
			harness.WaitForCalls(t, 1, barriers[name].Reached)
			harness.WaitForCalls(t, 1, stalled.Reached)
			makeUnreachable(thread.Location)
			close(barriers[name].Release)

			notice := fixture.ExpectPrivateMessage("mia", "I could not post the roundtable", name, "Its record is kept")
			harness.WaitForCalls(t, 1, stalled.Canceled)
			id := regexp.MustCompile(`roundtable export (\w+)`).FindStringSubmatch(notice.Text)[1]
			harness.AssertContains(t, fixture.home.RunBinary("export", id).Stdout, "Decision record: What if it is "+name, "The view of ann")
			assert.Equal(t, 0, thread.WithLocation(chat.Location{Channel: name}).CountMessages("speaks in round"), "replies posted outside the thread")
		}
		assert.Len(t, fixture.model.Requests(), 3*4, "model calls")
	})
}

func getReadyzStatus(t *testing.T, bot *harness.Server) int {
	t.Helper()
	response, err := http.Get(bot.URL + "/readyz")
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// pollReadyz polls /readyz until it returns status, because no event signals the change. It calls betweenAttempts after each
// mismatch.
func pollReadyz(t *testing.T, bot *harness.Server, status int, betweenAttempts func()) {
	t.Helper()
	deadline := time.Now().Add(harness.Timeout)
	for tick := time.Tick(5 * time.Millisecond); getReadyzStatus(t, bot) != status; <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("/readyz never returned status %d", status)
		}
		betweenAttempts()
	}
}

func TestDroppedSocketFailsReadyzAndReconnects(t *testing.T) {
	// With this multiplier, the reconnect delay is long enough to observe.
	runOnBothPlatformsAtRate(t, 10, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: []string{"ann"}}.startBot(t, p)
		thread := fixture.RunFirstRound()
		pollReadyz(t, fixture.bot, http.StatusOK, func() {})
		pollReadyz(t, fixture.bot, http.StatusServiceUnavailable, p.DropSockets)
		pollReadyz(t, fixture.bot, http.StatusOK, func() {})
		thread.SendAndExpect("mia", "next", "Over to you after round 2")
	})
}

func TestRevokedTokenStopsBotAndReportsSetting(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: twoParticipants}.startBot(t, p)
		fixture.RunFirstRound()
		p.RevokeToken()
		assert.Equal(t, 1, fixture.bot.Wait(), "exit code")
		setting, token, _ := strings.Cut(p.Env()[0], "=")
		harness.AssertContains(t, fixture.bot.Log(), setting)
		harness.AssertNotContains(t, fixture.bot.Log(), token)
	})
}

func TestOneProcessServesBothPlatformsInIsolation(t *testing.T) {
	t.Parallel()
	slack, discord := newSlack(t), newDiscord(t)
	barrier := harness.NewBarrier()
	botOptions{participants: twoParticipants, replyText: barrier.BlockRound(1)}.startBot(t, slack, discord)
	onSlack, onDiscord := harness.NewConversation(t, slack, "general"), harness.NewConversation(t, discord, "general")
	orders, cache := onSlack.StartRoundtable("mia", "Shard orders?"), onDiscord.StartRoundtable("mia", "Drop the cache?")
	harness.WaitForCalls(t, 4, barrier.Reached)
	close(barrier.Release)
	orders.ExpectMessage("Over to you after round 1")
	cache.ExpectMessage("Over to you after round 1")

	harness.AssertNotContains(t, onSlack.SendAndExpectPrivate("mia", "list", "Shard orders?").Text, "cache")
	onDiscord.SendCommand("mia", "adopt")
	onDiscord.ExpectMessage("mia adopted the roundtable", "Drop the cache?")
	orders.SendAndExpect("mia", "next", "Over to you after round 2")
}

func TestARoundtableStaysWithinTheDocumentedRateLimits(t *testing.T) {
	runOnBothPlatformsAtRate(t, 1, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: []string{"ann", "bob", "cy", "dee"}}.startBot(t, p)
		thread := fixture.RunFirstRound()
		thread.ExpectEdit(thread.ExpectMessage("Round 1 ·").ID, "This round:")
		assert.Equal(t, 0, p.RateLimitedCount(), "answers with status 429")
	})
}

func TestPostsPromptsAndLogsContainNoSecrets(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		const key = "sk-test-0123456789abcdef"
		_, token, _ := strings.Cut(p.Env()[0], "=")
		fixture := botOptions{engineTOML: `api_key_env = "MOCK_KEY"`, env: []string{"MOCK_KEY=" + key}, reply: func(_ context.Context, turn harness.Turn) *modelfake.Reply {
			if turn.Name == "cy" {
				return &modelfake.Reply{Status: 400, Text: "Bad request by " + turn.APIKey + " for " + token}
			}
			return &modelfake.Reply{Text: "I found " + key + ".\nPOSITION: Rotate " + token + " today."}
		}}.startBot(t, p)
		thread := fixture.StartRoundtable("mia", "start --mode deliberative Is "+token+" safe?")
		thread.ExpectMessage("cy could not answer", "Bad request by")
		thread.FillForm("mia", thread.ExpectMessage("Over to you after round 1"), "Steer", "And "+key+"?")
		thread.ExpectMessage("Over to you after round 3")
		thread.SendCommand("mia", "close")
		harness.AssertContains(t, thread.ExpectRecord(), "Rotate", "today")
		fixture.bot.Stop()

		written := slices.DeleteFunc(fixture.ListAllMessages(), func(m chat.Message) bool { return m.Author == "mia" })
		harness.AssertNotContains(t, harness.FormatTranscript(written)+fixture.bot.Log(), key, token)
		for _, r := range fixture.model.Requests() {
			assert.Equal(t, key, r.APIKey, "the key sent")
			harness.AssertNotContains(t, r.Prompt, key, token)
		}
	})
}
