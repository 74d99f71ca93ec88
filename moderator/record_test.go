package moderator_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"roundtable/moderator/render"
	"roundtable/rt"
)

func (fx *fixture) exportText(asJSON bool) string {
	return render.ExportFile(fx.Branch, fx.log, asJSON).Content
}

// Each command contains a unique token, which both exports must include once the command is accepted.
func TestExportsKeepEveryBallotOverrideAndNote(t *testing.T) {
	commands := []string{
		"vote 1 approve", "vote 1 reject", "vote 1 block", "vote 2 approve", "vote 2 needs_revision", "steer", "steer", "comment", "ask all",
		"propose", "propose --optional", "revise 1", "revise 2", "defer 1", "decide 1 approve", "decide 1 reject", "decide 2 approve", "strike N1",
	}
	rapid.Check(t, func(t *rapid.T) {
		fx := newFixtureAfterFirstRound(t)
		var tokens []string
		t.Repeat(map[string]func(*rapid.T){
			"text": func(t *rapid.T) {
				token := fmt.Sprintf("token%dx", len(tokens))
				if !fx.sendText(drawOne(t, mia, mia, mia, raj), drawOne(t, commands...)+" "+token).Rejected {
					tokens = append(tokens, token)
				}
			},
			"control": func(t *rapid.T) { fx.sendText(mia, drawOne(t, "resume", "next", "stop", "close", "retry")) },
			"turn": func(t *rapid.T) {
				drawOne(t, fx.Turns...)
				fx.runRandomTurn(t)
			},
			"time": func(*rapid.T) {
				fx.now = fx.now.Add(time.Minute)
				_ = fx.applyMutation(func(*rt.Branch) error { return nil })
			},
			"": func(t *rapid.T) {
				assertContains(t, fx.exportText(false), tokens...)
				assertContains(t, fx.exportText(true), tokens...)
			},
		})
	})
}

func TestRecordKeepsAnItemsIndentation(t *testing.T) {
	const item = "Use this config:\npool:\n  size: 10\n  hosts:\n    - db_1"
	fx := newFixtureAfterFirstRound(t)
	fx.sendText(mia, "propose "+item)
	fx.sendText(mia, "close")
	assertContains(t, fx.exportText(false), "```\n"+item+"\n```")
}

func TestRecordShowsParticipantsAsAdviceAndDissent(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.sendText(mia, "propose Shard")
	fx.submitAllReplies("VOTE: approve\nREASON: it scales")
	fx.sendText(mia, "vote reject")
	assertContains(t, fx.exportText(false), "Item 1: rejected", "People: 1 reject · Participants (advice): 2 approve", "## Dissent\n\n- Item 1: **ann** · approve")
	assertContains(t, fx.exportText(true), `"decided_by": "people"`)
}

func TestRecordIncludesReplyModelAndMissingAccess(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.sendText(mia, "next")
	fx.runTurn(func(b *rt.Branch, turn rt.Turn) {
		b.EndTurn(turn, rt.TurnResult{Text: "POSITION: Shard right now.", Model: "newer", NoAccessReason: "its server refused tools"})
	})
	fx.sendText(mia, "close")
	assertContains(t, fx.exportText(false), "**ann** · newer · earlier model", "**ann** had no code access: its server refused tools", "**bob** gave no answer in round 2")
	assertContains(t, fx.exportText(true), `"model": "newer"`, `"no_code_access": "its server refused tools"`)
}

func TestOnlyADeclaredChangeOfPositionIsShown(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.sendText(mia, "next")
	fx.submitReply("POSITION: We should shard at once.")
	fx.submitReply("POSITION: Wait a year.\nCHANGED: the load is low")
	assertContains(t, fx.exportText(false), "**ann**: We should shard at once.\n", "**bob**: Wait a year. *Changed from:* Shard now.")
}
