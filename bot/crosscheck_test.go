package bot_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

func TestFalseClaimIsRejectedAndLabeled(t *testing.T) {
	drafts := map[string]string{
		"ann": "POSITION: Shard now.\nCLAIM 1: The pool allows 400 connections, see db/orders.go:3 \"maxConnections = 400\".",
		"bob": "POSITION: Wait.\nCLAIM 1: Sharding is already planned, see docs/plan.md:1 \"planned for spring\".",
		"cy":  "POSITION: Wait.\nCLAIM 1: Replicas are enough, see ../../etc/passwd:1.",
	}
	checkClaim := func(checker, claim string) string {
		switch {
		case strings.Contains(claim, "400"):
			return map[string]string{"bob": "REFUTE It allows 40.", "cy": "REFUTE It allows 64."}[checker]
		case strings.Contains(claim, "Replicas") && checker == "ann":
			return "REFUTE Writes do not go to replicas."
		}
		return "SUPPORT I looked."
	}
	bottest.Run(t, func(t *testing.T) {
		// With concurrency 1, claims are numbered in participant order.
		fixture := bottest.Options{MaxConcurrency: 1, Projects: []bot.Project{bottest.NewProject(t, "shop", harness.NewShopRepo(t), "general")},
			ReplyText: func(_ context.Context, turn harness.Turn) string {
				switch {
				case turn.Round == 1:
					return drafts[turn.Name]
				case turn.Round > 1 && turn.Name == "ann":
					return "bob is right about the pool.\nCHANGED: The pool is smaller than I said.\nPOSITION: Wait until spring."
				case turn.Round > 1:
					return "I stand by it.\nPOSITION: Wait."
				}
				return turn.BuildCheckReply(func(claim string) string { return checkClaim(turn.Name, claim) })
			}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.ExpectMessage("db/orders.go:3 not found", "It reads const maxConnections = 40", "0 of 1 citation found")
		harness.AssertNotContains(t, thread.ExpectMessage("1 of 1 citation found").Text, "docs/plan.md:1 found")
		thread.ExpectMessage("etc/passwd:1 not found: no such file")
		tally := thread.ExpectMessage("Tally of round 2: 1 contested, 1 rejected and 1 promoted")
		contested, rejected, _ := strings.Cut(tally.Text, "Rejected")
		harness.AssertContains(t, contested, "C3 (cy)", "ann refutes: Writes do not go to replicas.", "bob supports")
		harness.AssertContains(t, rejected, "C1 (ann)", "db/orders.go:3 not found", "bob refutes: It allows 40.", "The refuters give different figures")
		for _, turn := range fixture.FilterTurns(func(turn harness.Turn) bool { return turn.Claims["C1"] != "" }) {
			harness.AssertContains(t, turn.Task, "db/orders.go:3 not found", "const maxConnections = 40")
		}
		thread.ExpectMessage("Over to you after round 2")

		thread.FillForm("mia", tally, "Steer on C3", "On C3: how many writes are there?")
		thread.ExpectMessage("Changed position. Before: Shard now.", "answers bob")
		thread.ExpectMessage("Over to you after round 4")
		harness.AssertContains(t, fixture.GetPrompt(t, "bob", 4), "C1 was rejected", "C2 holds", "C3 by cy is contested", "Writes do not go to replicas.")

		thread.SendAndExpect("mia", "check", "Tally of round 5: 1 contested")
		thread.ClickButton("mia", tally, "Vote on C3")
		thread.ExpectMessage("Item 1 · optional", "Replicas are enough")
		thread.SendAndExpect("mia", "strike C3 It cites nothing real", "mia struck C3")
		thread.SendAndExpectPrivate("mia", "check", "No new or contested claim")

		thread.SendAndExpectPrivate("raj", "brief", "ann: Wait until spring.", "Changed from:", "Shard now.")
		for _, conversation := range []*harness.Conversation{thread, fixture.Conversation} {
			stats := conversation.SendAndExpectPrivate("raj", "stats", "Refutation rate: 50% (4 of 8 checks)", "1 rejected, 1 promoted", "1 struck",
				"Citations found: 33% (1 of 3 citations)", "Position changes: 1")
			harness.AssertNotContains(t, stats.Text, "only agreed")
		}
		thread.SendCommand("mia", "close")
		_, claims, _ := strings.Cut(thread.ExpectFullRecord("mia"), "Rejected")
		harness.AssertContains(t, claims, "C1 (ann)", "db/orders.go:3 not found", "Recount at the source", "docs/plan.md:1 found", "Struck by mia: It cites nothing real")
	})
}

func TestUnanimousParticipantsStopEarlyWithWarning(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{ReplyText: func(_ context.Context, turn harness.Turn) string {
			if turn.Round == 1 && turn.Name == "cy" {
				return "# My view\n\nHello everyone!\n\nSee main.go v1.2. It fails! Then more.\n\nCLAIM 1: Orders grow\nby 12% a month."
			}
			return ""
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "start --rounds 6 Shard orders?")
		thread.ExpectMessage("Tally of round 2: 3 promoted", "No checker verified the figures in C")
		thread.SendAndExpectPrivate("mia", "details", "Orders grow by 12% a month.", "Rests on a figure: recount at the source")
		thread.ExpectMessage("Over to you after round 2")
		assert.Equal(t, 0, thread.CountMessages("SUPPORT"), "checks posted as replies")
		thread.SendAndExpectPrivate("mia", "stats", "This panel has only agreed")
		harness.AssertNotContains(t, thread.SendAndExpectPrivate("mia", "brief", "cy (excerpt): See main.go v1.2. It fails!").Text, "Hello", "Then more")
		assert.Len(t, fixture.Requests(), 6, "model calls")
	})
}

func TestLooselyFormattedChecksParseAndSelfChecksAreIgnored(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		var asked atomic.Int32
		fixture := bottest.Options{MaxConcurrency: 1, ReplyText: func(_ context.Context, turn harness.Turn) string {
			switch {
			case len(turn.Claims) == 0:
				return ""
			case turn.Name == "ann":
				return "**C3** - refute: The index is gone.\n| C2 | SUPPORT | I looked. |\nC1: SUPPORT mine\nC9: REFUTE unseen"
			case turn.Name == "bob":
				return "C1: SUPPORT I looked.\nC3: PASS"
			}
			asked.Add(1)
			return "C1: REFUTE\nC2: SUPPORT I looked."
		}}.StartBot(t)
		tally := fixture.StartRoundtable("mia", "Shard orders?").ExpectMessage("Tally of round 2: 1 contested, 1 promoted and 1 unverified")
		harness.AssertContains(t, tally.Text, "ann refutes: The index is gone.")
		harness.AssertNotContains(t, tally.Text, "mine", "unseen", "cy refutes")
		assert.EqualValues(t, 2, asked.Load(), "times asked for a refutation's reason")
	})
}

func TestDraftCheckAndBlindPromptsExcludeHiddenEntries(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		first := harness.NewBarrier()
		codes := map[string]string{"ann": "amber", "bob": "beryl", "cy": "coral", "dee": "denim"}
		fixture := bottest.Options{Participants: []rt.Participant{
			{Name: "ann"}, {Name: "bob"}, {Name: "cy"}, {Name: "dee", Blind: true},
		}, MaxConcurrency: 1, ReplyText: func(ctx context.Context, turn harness.Turn) string {
			first.Wait(ctx)
			code := codes[turn.Name]
			switch {
			case turn.Item > 0:
				return "VOTE: approve\nREASON: " + code + "-ballot"
			case len(turn.Claims) > 0:
				return turn.BuildCheckReply(func(string) string { return "SUPPORT I read " + code + "-check." })
			}
			return code + "-prose\nPOSITION: " + code + "-position\nCLAIM 1: " + code + "-claim"
		}}.StartBot(t)
		thread := fixture.StartRoundtable("mia", "Shard orders?")
		thread.SendComment("raj", "raj-comment")
		close(first.Release)
		thread.ExpectMessage("Over to you after round 2")
		thread.SendAndExpect("mia", "steer mia-note", "Over to you after round 4")
		thread.SendAndExpect("mia", "propose --optional first-item", "Item 1 waits for mia")
		thread.SendAndExpect("mia", "vote approve mia-ballot", "Item 1: approved")
		thread.SendAndExpect("mia", "ask ann,dee mia-question", "mia asks")
		thread.ExpectMessage("denim-prose", "to the moderator's question")
		thread.SendAndExpect("mia", "propose second-item", "Item 2 waits for mia")

		calls := fixture.FilterTurns(func(harness.Turn) bool { return true })
		assert.Len(t, calls, 4+3+4+4+2+4, "calls: drafts, checks, replies, ballots, answers, ballots")
		for _, turn := range calls {
			harness.AssertNotContains(t, turn.Prompt, "-ballot", "-check")
			switch {
			case turn.Round == 1:
				harness.AssertNotContains(t, turn.Prompt, "-prose", "-position", "-claim", "raj-comment")
			case len(turn.Claims) > 0:
				assert.Len(t, turn.Claims, 3, "claims shown to "+turn.Name)
				harness.AssertNotContains(t, turn.Prompt[:strings.LastIndex(turn.Prompt, "You are ")], "-prose", "raj-comment", codes[turn.Name], "ann:", "bob", "dee")
			case turn.Name == "dee":
				harness.AssertContains(t, turn.Prompt, "Shard orders?", "mia-note", "denim-prose")
				harness.AssertNotContains(t, turn.Prompt, "amber", "beryl", "coral", "holds:", "raj-comment", "was approved")
			default:
				harness.AssertContains(t, turn.Prompt, "mia-note", "raj-comment", "denim-position", "holds: amber-claim")
			}
			if turn.Name == "dee" {
				assert.Empty(t, turn.Claims, "claims shown to a blind participant")
			}
		}
		harness.AssertContains(t, calls[len(calls)-1].Task, "second-item")
	})
}

func TestStruckClaimIsNotRecreatedWhenRepeated(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		thread := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t).RunFirstRound()
		thread.SendAndExpect("mia", "strike C1 That table is gone", "mia struck C1")
		thread.SendAndExpect("mia", "next", "Over to you after round 2")
		thread.SendCommand("mia", "close")
		harness.AssertNotContains(t, thread.ExpectRecord(), "C2")
	})
}
