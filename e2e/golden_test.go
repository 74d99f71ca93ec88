package e2e

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pgtest"
	"roundtable/internal/testutil/slackfake"
)

func TestFiveRoundsEndInAnAdoptedDecision(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		runFiveRoundsScenario(t, p, path.Base(t.Name()), "", func(*harness.Server) {})
	})
}

func TestFiveRoundsMatchGoldenOverSignedHTTPOnPostgres(t *testing.T) {
	t.Parallel()
	slack := slackfake.New(t, slackfake.Options{RateLimitMultiplier: rateLimitMultiplier, HTTP: true})
	runFiveRoundsScenario(t, slack, "slack", pgtest.CreateDatabase(t), func(bot *harness.Server) { slack.SetRequestURL(bot.URL + "/slack") })
}

func runFiveRoundsScenario(t *testing.T, p chat.Platform, golden, database string, connect func(*harness.Server)) {
	script, _ := filepath.Abs("testdata/five_rounds.toml")
	home := harness.NewHome(t, fmt.Sprintf(`listen = "127.0.0.1:0"
		participants = [
			{name = "ann", role = "proposer"},
			{name = "bob"},
			{name = "sam", role = "synthesizer", standby = true},
		]
		[engines.play]
		kind = "script"
		file = %q
		%s`, script, p.Config()))
	home.Env = append(p.Env(), "ROUNDTABLE_DATABASE="+database)
	connect(home.StartServer())
	p.WaitForBot()
	general := harness.NewConversation(t, p, "general")

	thread := general.StartRoundtable("mia", "start --mode sequential Should we shard the orders database?")
	thread.ExpectMessage("Over to you", "round 1")
	thread.SendComment("raj", "The November sale freezes all migrations.")
	general.SendCommand("mia", "steer Focus on the cost of migrating")
	promptCard := thread.ExpectMessage("Over to you", "round 3")
	thread.SendCommand("mia", "add sam")
	thread.ExpectMessage("seated sam")
	thread.FillForm("mia", promptCard, "Steer", "Agree on a trigger for sharding")
	summary := thread.ExpectMessage("PROPOSAL:")
	thread.ExpectMessage("Over to you", "round 5")

	thread.SendCommand("raj", "join")
	thread.ExpectMessage("raj joined")
	thread.ClickButton("mia", summary, "Vote on P1")
	poll := thread.ExpectMessage("Item 1 waits for mia and raj")
	thread.ClickButton("mia", poll, "Approve")
	thread.FillForm("raj", poll, "Block", "There is no rollback plan.")
	verdict := thread.ExpectMessage("Item 1: blocked")

	thread.FillForm("mia", verdict, "Revise", "Move the reports to a read replica behind a flag, and shard when writes double.")
	poll = thread.ExpectMessage("Item 1, version 2 waits for mia and raj")
	thread.ClickButton("raj", poll, "Approve")
	thread.SendCommand("mia", "vote approve")
	thread.ExpectMessage("Item 1, version 2: approved")
	thread.ClickButton("mia", thread.ExpectMessage("Adopt posts the summary"), "Adopt")
	general.ExpectMessage("mia adopted the roundtable")
	general.ExpectEdit(thread.Location.Thread, "Adopted")

	public := slices.DeleteFunc(general.WaitUntil("", func([]chat.Message) bool { return true }), func(m chat.Message) bool { return m.Recipient != "" })
	assertGolden(t, "five_rounds_"+golden, harness.FormatTranscript(public))
}
