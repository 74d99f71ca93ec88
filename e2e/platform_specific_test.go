package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator/command"
)

// These tests cover features specific to one platform.

func TestSlackWorksOrReportsRemediationInEveryChannelType(t *testing.T) {
	t.Parallel()
	slack := newSlack(t)
	fixture := botOptions{participants: twoParticipants}.startBot(t, slack)

	slack.RemoveBot("public")
	harness.NewConversation(t, slack, "public").StartRoundtable("mia", "Shard orders?").ExpectMessage("Over to you")
	fixture.WithLocation(slackfake.DM("mia")).SendAndExpectPrivate("mia", "Shard orders?", "Over to you")

	slack.MakePrivate("secret")
	secret := harness.NewConversation(t, slack, "secret")
	secret.SendAndExpectPrivate("mia", "Shard orders?", "/invite @roundtable")
	slack.InviteBot("secret")
	secret.StartRoundtable("mia", "Shard orders?").ExpectMessage("Over to you")
	fixture.WithLocation(slackfake.DM("lee", "raj")).SendAndExpectPrivate("raj", "Shard orders?", "direct messages")
}

func TestSlackHandlesRetryAndIgnoresEditsAndExternalUsers(t *testing.T) {
	t.Parallel()
	slack := newSlack(t)
	slack.ShareExternally("general")
	slack.MakeExternalUser("eve")
	fixture := botOptions{participants: twoParticipants}.startBot(t, slack)
	thread := fixture.RunFirstRound()

	slack.DropNextDelivery()
	thread.SendAndExpect("mia", "steer Focus on cost", "Over to you after round 3")
	slack.EditMessage(thread.ListMessagesBy("mia")[0], "@roundtable steer Focus on risk")
	thread.SendComment("eve", "Buy our database.")
	poll := thread.SendAndExpect("mia", "propose Shard in Q3", "Item 1 waits for mia")
	thread.ClickButton("eve", poll, "Reject")
	thread.ExpectPrivateMessage("eve", "Only people of the workspace")

	thread.ClickButton("mia", poll, "Approve")
	harness.AssertNotContains(t, thread.ExpectFullRecord("mia"), "risk", "eve ", "commented")
}

func TestDiscordWorksOrReportsRemediationInEveryChannelType(t *testing.T) {
	t.Parallel()
	discord := discordfake.New(t, discordfake.Options{RateLimitMultiplier: rateLimitMultiplier, Roles: []string{"staff"}})
	discord.GrantRole("mia", "staff")
	fixture := botOptions{participants: twoParticipants}.startBot(t, discord)
	fixture.SendAndExpectPrivate("raj", "Shard orders?", "Only some roles")
	fixture.WithLocation(chat.Location{Channel: discordfake.DM}).SendAndExpectPrivate("mia", "Shard orders?", "do not run in direct messages")
	fixture.WithLocation(chat.Location{Channel: discordfake.OtherGuildChannel}).SendAndExpectPrivate("mia", "Shard orders?", "does not serve this server")
	discord.RemoveBot("secret")
	// The failing post waits until the command's placeholder is deleted, because a follow-up message would replace the placeholder.
	_, releasePost := discord.BlockNextPost()
	secret := harness.NewConversation(t, discord, "secret")
	secret.SendCommand("mia", "Shard orders?")
	require.Eventually(t, func() bool { return discord.CountDeferredResponses() == 0 }, harness.Timeout, 5*time.Millisecond)
	releasePost()
	secret.ExpectPrivateMessage("mia", "Give the bot View Channel")

	post := fixture.WithLocation(discord.CreateForumPost("mia", "ideas", "Sharding"))
	post.SendAndExpect("mia", "Shard orders?", "Over to you after round 1")
	post.SendAndExpectPrivate("mia", "start Drop the cache?", "Start it from a channel")
	post.SendAndExpectPrivate("raj", "join", "Only some roles")

	discord.InvokeShortcut("mia", discord.PostMessage("raj", fixture.Location, "The cache hides our bugs."), "Start roundtable")
	discord.SubmitForm("mia", fixture.ExpectForm("mia"), "Does the cache hide our bugs?")
	thread := fixture.ExpectThread("🏛️ Roundtable", "Does the cache hide our bugs?")
	thread.ExpectMessage("Over to you after round 1")
	discord.ArchiveThread(thread.Location)
	fixture.SendCommand("mia", "propose Drop the cache")
	thread.ExpectMessage("Item 1 waits for mia")

	for name, testCase := range map[string][3]string{"ask": {"names", "ann,", "ann,bob"}, "defer": {"item", "cache", "1"}} {
		suggestions := discord.Autocomplete("mia", thread.Location, name, command.ArgValue{Name: testCase[0], Text: testCase[1]})
		if len(suggestions) != 1 || suggestions[0].Text != testCase[2] {
			t.Errorf("%s offers %v for %q, expected %s", name, suggestions, testCase[1], testCase[2])
		}
	}
}

func TestDiscordReconnectsAfterHeartbeatTimeout(t *testing.T) {
	t.Parallel()
	discord := discordfake.New(t, discordfake.Options{RateLimitMultiplier: rateLimitMultiplier, HeartbeatInterval: 200 * time.Millisecond})
	fixture := botOptions{participants: twoParticipants}.startBot(t, discord)
	discord.SilenceSockets()
	fixture.RunFirstRound()
	assert.GreaterOrEqual(t, discord.IdentifyCount(), 2, "the bot answered without signing in again")
}
