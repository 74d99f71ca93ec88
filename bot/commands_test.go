package bot_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
)

func TestUserErrorsArePrivateAndChangeNoState(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), Configure: func(c *bot.Config) { c.Settings.MaxRounds = 2 }}.StartBot(t)
		fixture.SendAndExpectPrivate("mia", "next", "No roundtable is open in this channel", "start TOPIC")
		fixture.SendAndExpectPrivate("mia", "list", "no roundtables yet")
		fixture.SendAndExpectPrivate("mia", "start --with ann,zed Shard?", "No participant is called zed", "ann and bob")
		fixture.SendAndExpectPrivate("mia", "start --rounds 3 Shard?", "at most 2 rounds", "max_rounds")
		fixture.SendAndExpectPrivate("mia", "start --mode crosscheck --with ann Shard?", "needs two participants")
		fixture.SendAndExpectPrivate("mia", "start --project shop Shard?", "can read no project", "general")
		assert.Empty(t, fixture.ListMessages(), "messages in the channel")

		thread := fixture.StartRoundtable("mia", "start --rounds 2 Shard?")
		moderatorPrompt := thread.ExpectMessage("Over to you after round 2")
		for _, rejected := range [][2]string{
			{"next", "has had its 2 rounds. Still open: 2 unverified claims"},
			{"stop", "Nothing is running"},
			{"retry", "nothing to retry"},
			{"resume", "already open"},
			{"join", "You already have a ballot"},
			{"add bob", "bob is already seated"},
			{"remove zed", "Nobody called zed is seated"},
			{"ask zed Why?", "At the table: ann and bob"},
			{"strike C9 Wrong", "There is no claim C9"},
			{"vote 1 approve", "Nothing has been put to the vote yet"},
			{"propose P4", "No such proposal"},
			{"moderator @mia", "mia already moderates"},
			{"budget 9m", "Only an admin"},
		} {
			thread.SendAndExpectPrivate("mia", rejected[0], rejected[1])
		}
		thread.SendAndExpectPrivate("raj", "close", "Only a moderator can use “close” here: mia")
		thread.ClickButton("raj", moderatorPrompt, "Steer")
		thread.ExpectPrivateMessage("raj", "Only a moderator can use “steer”")

		// Posts are ordered, so any post caused by a rejected command would precede this one.
		thread.SendAndExpect("raj", "join", "raj joined")
		botMessages := thread.ListMessages()
		assert.Equal(t, moderatorPrompt.ID, botMessages[len(botMessages)-2].ID, "the message before the join")
		assert.Len(t, fixture.Requests(), 4, "model calls")
	})
}

func TestChannelCommandResolvesAmongMultipleRoundtables(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), Configure: func(c *bot.Config) { c.Settings.Admins = []string{"test:root"} }}.StartBot(t)
		startRoundtable := func(user, topic string) *harness.Conversation {
			thread := fixture.StartRoundtable(user, topic)
			thread.ExpectMessage("Over to you after round 1")
			return thread
		}
		orders, cache := startRoundtable("mia", "Shard orders?"), startRoundtable("raj", "Drop the cache?")
		fixture.SendAndExpectPrivate("raj", "steer Think of Mondays", "Drop the cache?")
		cache.ExpectMessage("raj steers", "Think of Mondays")

		queue := startRoundtable("mia", "Replace the queue?")
		disambiguation := fixture.SendAndExpectPrivate("mia", "steer Focus on cost", "Which one is that for?")
		assert.Len(t, disambiguation.Buttons, 2, "choices")
		label := disambiguation.Buttons[slices.IndexFunc(disambiguation.Buttons, func(b string) bool { return harness.ContainsAll(b, "Shard orders?") })]
		fixture.ClickButton("mia", disambiguation, label)
		orders.ExpectMessage("mia steers", "Focus on cost")
		fixture.ClickButton("mia", disambiguation, label)
		fixture.ExpectPrivateMessage("mia", "already been done")

		fixture.SendAndExpectPrivate("mia", "status", "Waiting on you", "Replace the queue?", "your next step as moderator")
		queue.SendAndExpect("root", "budget 9m", "root set the budget to 9")
		queue.SendAndExpect("root", "close", "root closed the roundtable")
		assert.Equal(t, 0, queue.CountMessages("Focus on cost"), "notes in the other thread")
		fixture.SendAndExpectPrivate("lee", "list", "Shard orders?", "Drop the cache?", "Waiting", "Replace the queue?", "Closed")
		fixture.InChannel("random").SendAndExpectPrivate("mia", "next", "No roundtable is open in this channel")
	})
}

func TestParticipantsItemsAndOpenRoundtablesHaveLimits(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		names := []string{"ann"}
		for n := range 12 {
			names = append(names, fmt.Sprint("p", n))
		}
		fixture := bottest.Options{Participants: bottest.NewParticipants(names...), Configure: func(c *bot.Config) { c.Settings.DefaultParticipants = names[:1] }}.StartBot(t)
		fixture.SendAndExpectPrivate("mia", "start --with ann,p0,p1,p2,p3,p4,p5,p6,p7,p8,p9,p10,p11 Shard?", "at most 12 participants")

		var thread *harness.Conversation
		for n := range 20 {
			thread = fixture.StartRoundtable("mia", fmt.Sprintf("Topic %d?", n))
		}
		fixture.SendAndExpectPrivate("mia", "One more?", "20 open roundtables")
		for n := range 50 {
			thread.SendCommand("mia", fmt.Sprintf("propose Step %d", n))
		}
		thread.ExpectMessage("Item 50 waits for mia")
		thread.SendAndExpectPrivate("mia", "propose One more", "at most 50 items")
		thread.SendAndExpectPrivate("mia", "remove ann", "ann is the only participant")
		thread.SendAndExpect("mia", "close", "mia closed")
		fixture.StartRoundtable("mia", "One more?")
	})
}

func TestCommandLikeTextReturnsSuggestedActions(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob")}.StartBot(t)
		thread := fixture.RunFirstRound()

		typo := thread.SendAndExpectPrivate("mia", "stear focus on cost", "Did you mean “steer”?")
		usageResponse := thread.SendAndExpectPrivate("mia", "close enough, I think", "does not fit the command “close”")
		fixture.SendAndExpectPrivate("mia", "next quarter's roadmap", "does not fit the command “next”")
		fixture.SendAndExpectPrivate("mia", "start --mode sequental Shard?", "crosscheck, deliberative, sequential")
		offer := fixture.SendAndExpectPrivate("mia", "close the legacy API?", "does not fit the command “close”")
		thread.SendAndExpectPrivate("mia", "status", "Waiting", "round 1")

		thread.ClickButton("mia", usageResponse, "Send it as a comment")
		thread.SendCommand("raj", "what about the cache?")
		thread.ExpectPrivateMessage("raj", "Noted as a comment")
		thread.ClickButton("mia", typo, "Yes, steer")
		thread.ExpectMessage("Over to you after round 3")
		harness.AssertContains(t, fixture.GetPrompt(t, "ann", 3), "focus on cost", "close enough, I think", "what about the cache?")

		fixture.ClickButton("mia", offer, "Start it as a topic")
		fixture.ExpectThread("close the legacy API?").ExpectMessage("Over to you after round 1")
	})
}
