package rt_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

const guestTimeout = 15 * time.Minute

// newGuestFixture returns a branch before its first round, with guests added after engines.
func newGuestFixture(t testingT, mode rt.Mode, engines []string, guests ...string) *fixture {
	t.Helper()
	fx := newFixtureWithConfig(t, rt.BranchConfig{Mode: mode, AwaitGuests: true, TurnTimeout: guestTimeout}, parseParticipants(engines...))
	for _, name := range guests {
		fx.addGuest(name)
	}
	return fx
}

func (fx *fixture) addGuest(name string) {
	fx.t.Helper()
	fx.mustApply(addInvitation("code of " + name))
	fx.mustApply(redeemInvitation("code of "+name, name))
}

func addInvitation(code string) mutation {
	return func(b *rt.Branch) error { return b.AddInvitation(code) }
}

func redeemInvitation(code, name string) mutation {
	return func(b *rt.Branch) error {
		_, err := b.AddGuest(code, name, "token of "+name, parseParticipants("zed")...)
		return err
	}
}

func asGuest(name string, action func(*rt.Branch, *rt.ParticipantState) error) mutation {
	return func(b *rt.Branch) error {
		guest, err := b.FindGuestByTokenHash("token of " + name)
		if err != nil {
			return err
		}
		return action(b, guest)
	}
}

func pollAsGuest(name string) mutation {
	return asGuest(name, func(b *rt.Branch, g *rt.ParticipantState) error { b.RecordPoll(g); return nil })
}

func replyAsGuest(name string, turn rt.TurnID, text string) mutation {
	return asGuest(name, func(b *rt.Branch, g *rt.ParticipantState) error {
		return b.SubmitGuestReply(g, turn, rt.TurnResult{Text: text})
	})
}

func voteAsGuest(name string, item, version int, choice reply.Choice) mutation {
	return asGuest(name, func(b *rt.Branch, g *rt.ParticipantState) error {
		return b.CastGuestBallot(g, item, version, choice, "", "")
	})
}

// pollForTurn polls as the guest name and returns the ID of its running turn.
func (fx *fixture) pollForTurn(name string) rt.TurnID {
	fx.t.Helper()
	fx.mustApply(pollAsGuest(name))
	return fx.FindActiveTurn(fx.ParticipantByName(name)).ID
}

func (fx *fixture) isGuestDone(name string) bool { return fx.IsGuestDone(fx.ParticipantByName(name)) }

func TestInvitationIsSingleUseAndExpires(t *testing.T) {
	fx := newGuestFixture(t, "", nil)
	fx.mustApply(addInvitation("first"))
	fx.mustApply(addInvitation("second"))
	fx.assertUserError(redeemInvitation("wrong", "gus"), "wrong, used or expired")

	fx.advanceClock(rt.InvitationTTL - time.Second)
	fx.mustApply(redeemInvitation("first", "gus"))
	fx.assertUserError(redeemInvitation("first", "hal"), "wrong, used or expired")
	fx.advanceClock(time.Second)
	fx.assertUserError(redeemInvitation("second", "hal"), "wrong, used or expired")
}

func TestRejectedNameDoesNotConsumeInvitation(t *testing.T) {
	fx := newGuestFixture(t, "", []string{"ann"})
	fx.mustApply(addInvitation("code"))
	for name, expectedMessage := range map[string]string{
		"ANN": "taken", "mia": "taken", "all": "taken",
		"": "1 to 32", "@everyone": "1 to 32", "a,b": "1 to 32", strings.Repeat("x", 33): "1 to 32",
	} {
		fx.assertUserError(redeemInvitation("code", name), expectedMessage)
	}
	fx.mustApply(redeemInvitation("code", "Claude Code"))
	assert.Equal(t, "ann Claude-Code", formatList(fx.ParticipantNames()), "seats")
}

func TestUnusedInvitationsCountTowardParticipantLimitUntilExpiry(t *testing.T) {
	fx := newGuestFixture(t, "", []string{"ann"})
	for i := range rt.MaxParticipants - 1 {
		fx.mustApply(addInvitation(buildDefaultReply("code", i)))
	}
	fx.assertUserError(addInvitation("more"), "at most 12")
	fx.advanceClock(rt.InvitationTTL)
	fx.mustApply(addInvitation("more"))
}

func TestOfflineGuestDoesNotBlockRound(t *testing.T) {
	fx := newGuestFixture(t, rt.Sequential, nil, "gus", "hal")
	fx.mustApply(startNextRound)
	fx.advanceClock(4 * time.Minute)
	fx.mustApply(pollAsGuest("hal"))
	assert.Equal(t, "gus", fx.formatActiveTurnNames(), "floor")
	assert.Equal(t, time.Minute, fx.NextTimerAt().Sub(fx.now), "the timer")

	fx.advanceClock(time.Minute)
	fx.mustApply(replyAsGuest("hal", fx.pollForTurn("hal"), "Shard."))
	assert.Equal(t, rt.Waiting, fx.RunState, "state")
	fx.mustApply(proposeItem("Shard"))
	assert.Equal(t, "hal mia", formatList(rt.VoterNames(fx.Items[0].Voters)), "voters")

	fx.mustApply(pollAsGuest("gus"))
	fx.mustApply(retryTurns)
	assert.Equal(t, "hal gus", fx.formatActiveTurnNames(), "active turns after reconnecting")
}

func TestGuestWithRunningTurnStaysOnline(t *testing.T) {
	runCases(t, map[string]func(rt.TurnID) mutation{
		"and speaks":     func(turn rt.TurnID) mutation { return replyAsGuest("gus", turn, formatBallot(reply.Approve)) },
		"and votes":      func(rt.TurnID) mutation { return voteAsGuest("gus", 1, 1, reply.Approve) },
		"and is stopped": func(rt.TurnID) mutation { return stopTurns },
	}, func(t *testing.T, ends func(rt.TurnID) mutation) {
		fx := newGuestFixture(t, "", nil, "gus")
		fx.mustApply(proposeItem("Shard"))
		turn := fx.pollForTurn("gus")
		fx.advanceClock(guestTimeout - time.Minute)
		fx.mustApply(ends(turn))
		fx.advanceClock(time.Second)
		assert.Equal(t, "", fx.formatActiveTurnNames(), "floor")
		assert.True(t, fx.ParticipantByName("gus").IsOnline(), "online")
	})
}

func TestGuestTurnTimeoutStartsAtPoll(t *testing.T) {
	fx := newGuestFixture(t, "", nil, "gus")
	fx.mustApply(startNextRound)
	fx.advanceClock(time.Minute)
	turn := fx.pollForTurn("gus")
	fx.advanceClock(guestTimeout - time.Second)
	fx.mustApply(pollAsGuest("gus"))
	assert.Equal(t, "gus", fx.formatActiveTurnNames(), "floor")

	// The reply is past the deadline although no timer has fired yet.
	fx.now = fx.now.Add(time.Second)
	fx.assertUserError(replyAsGuest("gus", turn, "Shard."), "do not have the floor")
	fx.advanceClock(0)
	assertContains(t, render.EntryText(fx.findLastEntry(rt.EntryTurnFailed)), "did not answer within 15m")
	assert.Equal(t, rt.Waiting, fx.RunState, "state")
}

func TestIdleGuestPollsThrottleStateWrites(t *testing.T) {
	fx := newGuestFixture(t, "", nil, "gus")
	writes := 0
	for range 144 { // an hour of polls
		if fx.advanceClock(25 * time.Second); fx.PollRequiresWrite(fx.ParticipantByName("gus"), fx.now) {
			writes++
			fx.mustApply(pollAsGuest("gus"))
		}
		assert.True(t, fx.ParticipantByName("gus").IsOnline(), "online")
	}
	assert.Equal(t, 28, writes, "writes")
}

func TestLateGuestJoinsNextRoundAndIsIneligibleForOpenItems(t *testing.T) {
	fx := newGuestFixture(t, "", []string{"ann"})
	fx.mustApply(startNextRound)
	fx.mustApply(proposeItem("Shard"))
	fx.addGuest("gus")
	assert.Equal(t, "ann ann", fx.formatActiveTurnNames(), "floor")
	assert.Empty(t, fx.ListItemsAwaitingBallot(fx.ParticipantByName("gus")), "pending ballots")
	fx.mustApply(voteAsGuest("gus", 1, 1, reply.Reject))
	assert.True(t, fx.Items[0].Ballots[0].Advisory, "advisory")

	fx.finishRound()
	fx.voteAll(reply.Approve)
	fx.mustApply(startNextRound)
	assert.Equal(t, "ann gus", fx.formatActiveTurnNames(), "floor")
}

func TestGuestBallotAppliesToOneItemVersion(t *testing.T) {
	fx := newGuestFixture(t, "", nil, "gus")
	fx.mustApply(proposeItem("Shard"))
	fx.mustApply(reviseItem(1, "Shard in May"))
	fx.assertUserError(voteAsGuest("gus", 1, 1, reply.Approve), "at version 2")
	fx.assertUserError(voteAsGuest("gus", 1, 2, reply.Block), "needs a reason")
	fx.mustApply(castBallot(mia, 1, reply.Approve, ""))
	fx.mustApply(voteAsGuest("gus", 1, 2, reply.Approve))

	entries := len(fx.log)
	fx.mustApply(voteAsGuest("gus", 1, 2, reply.Approve))
	assert.Len(t, fx.log, entries, "entries after a repeat of the last ballot")
	fx.assertUserError(voteAsGuest("gus", 1, 2, reply.Reject), "is over")
}

// newPausedGuestFixture returns a paused branch in which gus has a running turn and hal has no ballot on the optional item 2.
func newPausedGuestFixture(t *testing.T) (fx *fixture, replyTurn rt.TurnID) {
	fx = newGuestFixture(t, rt.Sequential, nil, "gus", "hal", "ida")
	fx.mustApply(startNextRound)
	replyTurn = fx.pollForTurn("gus")
	fx.mustApply(proposeItem("Shard"))
	fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Add a replica", Optional: true}))
	fx.mustApply(voteAsGuest("gus", 2, 1, reply.Approve))
	fx.mustApply(voteAsGuest("ida", 2, 1, reply.Approve))
	fx.mustApply(overrideOutcome(1, rt.Approved, "It is time"))
	assert.Equal(t, rt.Paused, fx.RunState, "state")
	return fx, replyTurn
}

func TestGuestsFinishWithinGracePeriodAndGetNoNewTurns(t *testing.T) {
	fx, replyTurn := newPausedGuestFixture(t)
	granted := fx.Counters.LastTurnID
	assert.Equal(t, "false false true", formatList([]bool{fx.isGuestDone("gus"), fx.isGuestDone("hal"), fx.isGuestDone("ida")}), "released")
	assert.False(t, fx.ParticipantByName("ida").IsOnline(), "ida is online")

	fx.advanceClock(rt.GracePeriod - time.Second)
	fx.mustApply(pollAsGuest("hal"))
	fx.mustApply(replyAsGuest("gus", replyTurn, "Shard."))
	fx.assertUserError(voteAsGuest("ida", 2, 1, reply.Reject), "only missing ballots")
	fx.mustApply(voteAsGuest("hal", 2, 1, reply.Approve))
	for _, name := range fx.ParticipantNames() {
		fx.mustApply(pollAsGuest(name))
		assert.True(t, fx.isGuestDone(name), name+" is released")
		assert.False(t, fx.ParticipantByName(name).IsOnline(), name+" is online")
	}
	assert.Equal(t, granted, fx.Counters.LastTurnID, "turns granted")
}

func TestEveryGuestIsDoneAfterGracePeriod(t *testing.T) {
	fx, replyTurn := newPausedGuestFixture(t)
	assert.Equal(t, rt.GracePeriod, fx.NextTimerAt().Sub(fx.now), "the timer")
	fx.advanceClock(rt.GracePeriod)
	fx.assertUserError(replyAsGuest("gus", replyTurn, "Shard."), "do not have the floor")
	fx.assertUserError(voteAsGuest("hal", 2, 1, reply.Approve), "is over")
	assert.Equal(t, rt.Deferred, fx.Items[1].Outcome, "item 2")
	assert.True(t, fx.isGuestDone("gus") && fx.isGuestDone("hal"), "released")
	assert.True(t, fx.NextTimerAt().IsZero(), "no timer is left")
}

func TestPollAfterResumeMarksGuestOnline(t *testing.T) {
	fx := newGuestFixture(t, "", nil, "gus")
	fx.mustApply(closeBranch)
	fx.mustApply(resumeBranch)
	fx.assertUserError(startNextRound, "No participant is here")
	fx.mustApply(pollAsGuest("gus"))
	fx.mustApply(startNextRound)
	assert.Equal(t, "gus", fx.formatActiveTurnNames(), "floor")
}

func TestGuestCannotUseConfiguredParticipantName(t *testing.T) {
	fx := newGuestFixture(t, "", nil)
	fx.mustApply(addInvitation("code"))
	fx.assertUserError(redeemInvitation("code", "Zed"), "is taken")
}

func TestDraftsStayIsolatedAfterQuestionBeforeFirstRound(t *testing.T) {
	fx := newGuestFixture(t, "", []string{"ann", "bob", "cat"})
	fx.mustApply(askQuestion("Are you there?", "ann"))
	fx.submitReply("ann", "I am, and I would shard.")
	fx.assertUserError(startSynthesisRound, "nothing to sum up")
	fx.mustApply(startNextRound)
	assert.Equal(t, rt.DraftRound, fx.Round.Kind, "round")
	assertNotContains(t, fx.buildPrompt("bob"), "I would shard")
}

func TestUsageEstimateExcludesGuests(t *testing.T) {
	fx := newGuestFixture(t, rt.Deliberative, []string{"ann"}, "gus")
	fx.mustApply(startNextRound)
	fx.submitReply("ann", "Shard now.")
	fx.mustApply(replyAsGuest("gus", fx.pollForTurn("gus"), "Wait a year."))
	assert.Equal(t, turnUsage.Tokens(), fx.EstimateNextRoundUsage().Tokens(), "forecast")
}
