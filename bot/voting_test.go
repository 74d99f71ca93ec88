package bot_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
)

func TestInvalidVotingCommandsChangeNothing(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		thread := bottest.Options{Participants: bottest.NewParticipants("ann", "bob")}.StartBot(t).RunFirstRound()
		for line, expected := range map[string]string{
			"choose Shard":                              "2 to 10 options, and this has 1",
			"choose Shard now | shard  now.":            "Options A and B are the same",
			"choose Shard || Wait":                      "option B",
			"choose Run `cat a | wc`":                   "outside any code",
			"choose Run `cat a | wc | Wait":             "never closed",
			"choose 1|2|3|4|5|6|7|8|9|10|11":            "this has 11",
			"choose P7 | P8":                            "No such proposal",
			"propose --deadline 3 days Shard":           "such as 12h, 3d or 1w",
			"propose --deadline -1h Shard":              "not in the future",
			"propose --deadline 2020-01-01 Shard":       "a time from now",
			"propose --deadline 400d Shard":             "at most 365 days",
			"propose --voters @raj --quorum 3 Shard it": "A quorum of 3 is more than",
			"remind": "Nothing has been put to the vote",
		} {
			thread.SendAndExpectPrivate("mia", line, expected)
		}
		thread.SendAndExpect("mia", "choose --approvers @raj Run `cat a | wc` | Wait", "Item 1", "A: Run cat a | wc", "B: Wait")
		for line, expected := range map[string]string{
			"vote 1 approve": "from A to B", "vote 1 C": "from A to B", "vote 1 A or B": "one option's letter", "decide 1 approve Go": "Name the one",
			"decide 1 C Go": "no option C", "revise 1 Only this": "this has 1", "voter 1 @raj": "already a voter", "exclude 1 @raj Away": "is an approver",
		} {
			thread.SendAndExpectPrivate("mia", line, expected)
		}
	})
}

func TestCompetingProposalsAreOfferedAndComparedAsOneChoice(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), ReplyText: func(_ context.Context, turn harness.Turn) string {
			switch turn.Item {
			case 2:
				return ""
			case 1:
				return map[string]string{"ann": "REASON: It scales.\nAGAINST B: Replicas lag.\nVOTE: A", "bob": "REASON: It scales.\nVOTE: A"}[turn.Name]
			}
			if turn.Name == "bob" {
				time.Sleep(time.Second) // on the fake clock, so that ann's proposal is P1
			}
			return "POSITION: The view of " + turn.Name + ".\nPROPOSAL: " + map[string]string{"ann": "Shard now", "bob": "Add a replica"}[turn.Name]
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start Should we shard?")
		thread.ClickButton("mia", thread.ExpectMessage("Over to you"), "Choose P1 | P2")
		item := thread.ExpectMessage("Item 1 waits for mia", "A: Shard now", "Backed by ann and bob", "Objection, ann: Replicas lag.")
		thread.SendComment("mia", "B")
		thread.ClickButton("mia", thread.ExpectPrivateMessage("mia", "Cast it as one?"), "Vote B on item 1")
		harness.AssertContains(t, thread.ExpectRecord(), "Item 1: approved, option B", "Add a replica", "Dissent")
		thread.ExpectEdit(item.ID, "Voting is over: approved, option B")
		assert.Zero(t, thread.CountMessages("waits for"), "cards besides the item's own")

		thread.SendAndExpect("mia", "propose Start in May", "Item 2 waits for mia")
	})
}

func TestChannelDeadlineNotifiesModeratorOnceAndTalliesAtQuorum(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), Configure: func(c *bot.Config) {
			c.Settings.VotePeriodByChannel = map[string]time.Duration{"general": 25 * time.Hour}
		}}.StartBot(t)
		thread := fixture.RunFirstRound()
		item := thread.SendAndExpect("mia", "propose --voters @raj,@lee Shard in Q3", "Item 1 waits for", "Quorum: 0 of 2")
		thread.SendAndExpect("mia", "voter 1 @zoe", "mia added zoe")
		thread.ClickButton("mia", item, "Approve")
		thread.ClickButton("raj", item, "Approve")
		assert.Equal(t, []string{"lee", "zoe"}, thread.SendAndExpect("mia", "remind", "Item 1 waits for lee and zoe").Mentions)

		fixture.StopWorkers()
		time.Sleep(26 * time.Hour)
		fixture.StartWorkers()
		assert.Equal(t, []string{"mia"}, thread.ExpectMessage("passed its deadline", "The quorum is 3, and 2 voted").Mentions)
		fixture.RestartBot()
		thread.ClickButton("zoe", item, "Reject")
		harness.AssertContains(t, thread.ExpectRecord(), "Item 1: approved", "No ballot from lee")
		assert.Equal(t, 1, thread.CountMessages("passed its deadline"))
		assert.Contains(t, thread.ExportFile("mia", thread), "was added by mia")
	})
}
