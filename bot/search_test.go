package bot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

func TestRelatedDecisionsAreInCardAndInPromptsAfterDrafts(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: []rt.Participant{
			{Name: "ann"}, {Name: "bob"}, {Name: "eve", Blind: true},
		}}.StartBot(t)
		fixture.CreateDecision("Should we shard the orders database?", "Wait until writes double")
		fixture.SendCommand("mia", "Is it time to shard the orders database?")
		laterThread := fixture.ExpectThread("Is it time", "Related decisions", "Should we shard the orders database?", "approved: Wait until writes double")
		laterThread.ExpectMessage("Over to you")
		harness.AssertNotContains(t, fixture.GetLastPrompt("ann")+fixture.GetLastPrompt("bob"), "writes double")
		laterThread.SendAndExpect("mia", "next", "Over to you", "round 2")
		harness.AssertContains(t, fixture.GetLastPrompt("ann"), "Related decisions", "approved: Wait until writes double")
		harness.AssertNotContains(t, fixture.GetLastPrompt("eve"), "writes double")

		fixture.StartRoundtable("mia", "Which logo do we print on the mugs?")
		assert.Equal(t, 1, fixture.CountMessages("Related decisions"), "cards that point to a decision")
	})
}

func TestCrossChannelSearchRequiresShareRecords(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo := harness.NewShopRepo(t)
		shopProject := bottest.NewProject(t, "shop", repo, "dev", "ops")
		shopProject.ShareRecords = true
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), Projects: []bot.Project{shopProject, bottest.NewProject(t, "site", repo, "web", "design")}}.StartBot(t)
		const topic = "Should we shard the orders database?"
		fixture.InChannel("dev").CreateDecision(topic, "Wait until writes double")
		fixture.InChannel("web").CreateDecision(topic, "Shard by region")

		ops := fixture.InChannel("ops")
		harness.AssertNotContains(t, ops.SendAndExpectPrivate("raj", "search shard", "Wait until writes double").Text, "region")
		ops.SendAndExpectPrivate("raj", "list", "no roundtables yet")
		ops.SendCommand("raj", topic)
		ops.ExpectThread("Related decisions", "Wait until writes double")
		for _, name := range []string{"design", "general"} {
			channel := fixture.InChannel(name)
			channel.SendAndExpectPrivate(name+"er", "search shard", "No record")
			channel.StartRoundtable("zoe", topic)
			assert.Equal(t, 0, channel.CountMessages("Related decisions"), "related decisions in "+name)
		}
	})
}

func TestPrivateProjectIsHiddenFromBranchWithGuests(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), Projects: []bot.Project{bottest.NewProject(t, "shop", harness.NewShopRepo(t), "general")}}.StartBot(t)
		fixture.CreateDecision("Should we shard the orders database?", "Wait until writes double")
		open := fixture.StartRoundtable("mia", "start --with ann,guests Should we shard the orders database?")
		assert.Equal(t, 0, fixture.CountMessages("Related decisions"), "cards that point to a decision")
		// Adopting the chat would expose its summary to the guests.
		open.SendCommand("mia", "chat What is in the code?")
		fixture.ExpectThread("Chat", "No code access: guests may take part")
	})
}

func TestSearchMatchesKoreanWordsWithAnySuffix(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		fixture.CreateDecision("주문 데이터베이스를 샤딩해야 할까요?", "읽기 복제본을 먼저 추가한다")
		fixture.CreateDecision("로고 색상을 바꿀까요?", "파란색을 유지한다")
		for _, query := range []string{"샤딩", "데이터베이스", "복제본은"} {
			harness.AssertNotContains(t, fixture.SendAndExpectPrivate("raj", "search "+query, query, "주문 데이터베이스를", "읽기 복제본을").Text, "로고")
		}
		fixture.SendAndExpectPrivate("raj", "search 결제", "No record")
	})
}
