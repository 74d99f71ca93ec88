package moderator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/moderator/card"
	"roundtable/moderator/render"
	"roundtable/rt"
)

func (fx *fixture) renderChannelCard() card.Card {
	return render.Post(rt.OpeningPost, fx.newRenderContext())
}

// newCheckedFixture returns a roundtable in which ann, bob and cat made P1 to P3 and C1 to C3, then answered checks in that order.
func newCheckedFixture(t *testing.T, checks ...string) *fixture {
	fx := newFixture(t, topic, rt.Crosscheck, 3)
	fx.submitReply("POSITION: Shard.\nCLAIM 1: Writes are the limit.\nPROPOSAL: Shard by customer.")
	assertContains(t, fx.renderChannelCard().Body, "unchecked", "ann: Shard.")
	fx.submitReply("POSITION: Replicate.\nCLAIM 1: Reports are slow.\nPROPOSAL: Add a replica.\nCONFIDENCE: low\nQUESTION: May reports be stale?")
	fx.submitReply("POSITION: Wait.\nCLAIM 1: Traffic is flat.\nPROPOSAL: Do nothing.")
	for _, check := range checks {
		fx.submitReply(check)
	}
	return fx
}

func TestSummaryReportsLeadingAnswerDisagreementAndTie(t *testing.T) {
	const annChecks, bobChecks, catChecks = "C2: SUPPORT seen\nC3: PARTLY only on weekdays\n", "C1: REFUTE the disk is idle\nC3: SUPPORT seen\n", "C1: PASS\nC2: SUPPORT seen\n"
	for name, test := range map[string]struct{ ann, bob, cat, expected string }{
		"unanimous":    {"P2: SUPPORT fine", "", "P2: SUPPORT fine", "**3 of 3 back** P2 (ann, bob and cat): Add a replica."},
		"split":        {"P2: REFUTE it hides the problem", "", "P2: SUPPORT fine", "**Split: 2 of 3 back** P2 (bob and cat): Add a replica.\n\n**Other side:** P1 (ann): Shard by customer.\n\n- ann objects: it hides the problem"},
		"tie":          {"P2: REFUTE no", "P1: REFUTE no", "P1: REFUTE no", "**Split, and a tie: 3 answers, each backed by 1 of 3**"},
		"not compared": {"", "", "", "**3 answers, not compared**"},
	} {
		t.Run(name, func(t *testing.T) {
			fx := newCheckedFixture(t, annChecks+test.ann, bobChecks+test.bob, catChecks+test.cat)
			text := render.NewReport(fx.Branch, fx.log).Summary.Text
			assertContains(t, text, test.expected, "C1, contested: Writes are the limit.", "*Caveat:* only on weekdays", "bob: May reports be stale?", "Low confidence: bob.", "all one model")
			assert.True(t, strings.HasPrefix(fx.findCard("Over to you").Body, text), "the hand-over card opens with the summary")
			assert.Contains(t, fx.renderChannelCard().Body, text)

			tally := fx.findCard("Tally of round 2").Body
			assertContains(t, tally, "1 promoted", "the disk is idle", "only on weekdays")
			assert.NotContains(t, tally, "Reports are slow")
			assertContains(t, fx.sendText(raj, "details C2").Card.Body, "Reports are slow", "ann **supports**: seen")
			assertRejected(t, fx.sendText(raj, "details C9"), "C9")
			fx.runCommands("close")
			assertContains(t, fx.findCard("Decision record").Body, "Nothing was decided", text)
		})
	}
}

func TestCardsStayWithinLimitsWithTwelveDistinctAnswers(t *testing.T) {
	for _, filler := range []string{strings.Repeat("a ", 140), strings.Repeat("incomprehensibilities ", 40), strings.Repeat("数", 900), strings.Repeat("*_ ", 90)} {
		fx := newFixture(t, strings.Repeat("topic ", 100), rt.Crosscheck, 3)
		var participants []rt.Participant
		for i := range rt.MaxParticipants {
			participants = append(participants, rt.Participant{Name: fmt.Sprintf("participant-with-a-long-name-%02d", i), Engine: "engine", Model: "model"})
		}
		b, change, err := rt.StartBranch(rt.BranchConfig{ID: fx.ID, Creator: mia, Topic: fx.Topic, Mode: rt.Crosscheck, MaxRounds: 20, Budget: fx.Budget}, participants, fx.now)
		require.NoError(t, err)
		fx.log = nil
		fx.saveChange(b, change)
		for i := range participants {
			fx.submitReply(fmt.Sprintf("POSITION: p%d %s\nCLAIM 1: c%[1]d %[2]s\nPROPOSAL: x%[1]d %[2]s\nCONFIDENCE: low\nQUESTION: q%[1]d %[2]s?", i, filler))
			assertMaxChars(t, "the channel card", fx.renderChannelCard().Body, 1_700)
		}
		var checks strings.Builder
		for i := range participants {
			fmt.Fprintf(&checks, "C%d: PARTLY not on Sundays\nP%[1]d: REFUTE wrong\n", i+1)
		}
		fx.submitAllReplies(checks.String())

		handOver := fx.findCard("Over to you")
		assertContains(t, handOver.Body, "12 answers, each backed by 1 of 12", "and 9 more", "In doubt", "Questions for you")
		assert.LessOrEqual(t, len(strings.Fields(handOver.Body)), 150)
		visible, _ := card.PartitionButtons(handOver.Buttons)
		assert.Len(t, visible, 4)
		assertMaxChars(t, "the channel card", fx.renderChannelCard().Body, 1_700)

		fx.runCommands("propose Wait.")
		fx.submitAllReplies("REASON: because " + filler + "\nVOTE: block")
		fx.runCommands("vote 1 approve", "revise 1 Wait longer.")
		fx.submitAllReplies("REASON: because " + filler + "\nVOTE: reject")
		fx.runCommands("vote 1 approve " + filler)
		record := fx.findCard("Decision record").Body
		assertContains(t, record, "Wait longer.", "Reasons", "Dissent", "Earlier objections")
		assert.LessOrEqual(t, len(strings.Fields(record)), 300)
	}
}

func TestUncheckedClaimsAreOfferedForACheckBeforeTheVote(t *testing.T) {
	fx := newFixture(t, topic, rt.Deliberative, 3)
	fx.submitAllReplies("POSITION: Shard.\nCLAIM 1: Writes are the limit.\nPROPOSAL: Shard by customer.")
	handOver := fx.findCard("Over to you")
	assert.Contains(t, handOver.Body, "Unchecked: 3 claims.")
	assert.Equal(t, card.StylePrimary, handOver.Buttons[0].Style)
	assert.Equal(t, []string{"check", "propose P1"}, []string{handOver.Buttons[0].CommandText, handOver.Buttons[1].CommandText})
}

func TestAmendmentBecomesARevisionWithOneClick(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3.", "vote 1 approve")
	assert.Contains(t, fx.renderChannelCard().Body, "Open vote on item 1")
	fx.submitReply("REASON: Fine.\nVOTE: approve")
	fx.submitReply("REASON: It has no way back.\nAMENDMENT: Keep a rollback script.\nVOTE: needs_revision")
	closed := fx.findCard("Keep a rollback script.")
	assertRejected(t, fx.clickButton(raj, closed.Buttons[0]), "Only a moderator")
	assertRejected(t, fx.sendText(mia, "amend 1 9"), "amendment")
	assertAccepted(t, fx.clickButton(mia, closed.Buttons[0]))
	assert.Equal(t, "Shard in Q3.\n\nKeep a rollback script.", fx.Items[0].Text)
	assertRejected(t, fx.clickButton(mia, closed.Buttons[0]), "has been revised")
	assertContains(t, fx.sendText(raj, "details 1").Card.Body, "Version 1", "It has no way back.")
}

func TestJoinNoticesInOneRoundShareCard(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	assertAccepted(t, fx.sendText(raj, "join"))
	postCount := len(fx.log.ListPosts(fx.Branch))
	assertAccepted(t, fx.sendText(admin, "join"))
	assert.Len(t, fx.log.ListPosts(fx.Branch), postCount)
	assert.True(t, fx.posts[len(fx.posts)-1].Edit)
	fx.findCard("raj and root joined, and vote on")
}
