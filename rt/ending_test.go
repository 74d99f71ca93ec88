package rt_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func newPausedFixture(t testingT) *fixture {
	t.Helper()
	fx := newVotingFixture(t, "ann")
	fx.mustApply(overrideOutcome(1, rt.Approved, "Our risk"))
	return fx
}

// newPausedMidTurnFixture pauses a sequential round while ann's turn is running and bob's is waiting.
func newPausedMidTurnFixture(t testingT) (*fixture, rt.Turn) {
	t.Helper()
	fx := newFixtureWithConfig(t, rt.BranchConfig{Mode: rt.Sequential, AutoRoundsLeft: 3}, parseParticipants("ann", "bob"))
	replyTurn := fx.beginTurn("ann")
	fx.mustApply(proposeItem("Shard in Q3"))
	fx.mustApply(overrideOutcome(1, rt.Approved, "Our risk"))
	return fx, replyTurn
}

func (fx *fixture) isPosted(e rt.Entry) bool {
	return slices.Contains(fx.posts, rt.Post{Entry: e.Seq, Card: rt.MainCard})
}

func TestLastRequiredItemPausesAndWritesTheRecordInOneChange(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	fx.mustApply(proposeItem("Add replicas"))
	fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Rename the table", Optional: true}))
	fx.mustApply(overrideOutcome(1, rt.Approved, "Our risk"))
	assert.True(t, fx.RunState.AcceptsTurns(), "open with a required item left")
	fx.mustApply(overrideOutcome(2, rt.Deferred, "Later"))
	assert.Equal(t, rt.Paused, fx.RunState, "state")
	assert.True(t, fx.isPosted(fx.findLastEntry(rt.EntryRecord)), "record posted")
	for _, r := range []mutation{startNextRound, startCheckRound, retryTurns, startSynthesisRound, addSteeringNote("More"), reviseItem(3, "More")} {
		fx.assertUserError(r, "resume")
	}
	fx.mustApply(proposeItem("More"))
	assert.Equal(t, rt.Running, fx.RunState, "state after another item is proposed")
}

func TestSettlingOptionalItemDoesNotPauseBranch(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Rename the table", Optional: true}))
	fx.mustApply(overrideOutcome(1, rt.Approved, "Harmless"))
	assert.Equal(t, rt.Waiting, fx.RunState, "state")
}

func TestRunningTurnCanFinishWithinGracePeriod(t *testing.T) {
	fx, replyTurn := newPausedMidTurnFixture(t)
	fx.advanceClock(rt.GracePeriod - time.Second)
	fx.endTurn(replyTurn, "POSITION: Shard with care.")
	assert.Equal(t, 1, fx.Counters.ReplyCount, "replies")
	assert.Equal(t, "", fx.formatActiveTurnNames(), "active turns")
	assert.Equal(t, 2, fx.findLastEntry(rt.EntryRecord).Record.Version, "version")
	assert.True(t, fx.isPosted(fx.findLastEntry(rt.EntryRecord)), "posted")
}

func TestReplyAfterGracePeriodIsDroppedBeforeTimerFires(t *testing.T) {
	fx, replyTurn := newPausedMidTurnFixture(t)
	assert.EqualValues(t, 30*time.Second, fx.NextTimerAt().Sub(fx.now), "timer")
	fx.now = fx.NextTimerAt()
	fx.endTurn(replyTurn, "POSITION: Shard with care.")
	assert.Equal(t, 0, fx.Counters.ReplyCount, "replies")
}

func TestCrashedTurnIsNotRestartedAfterPause(t *testing.T) {
	fx, replyTurn := newPausedMidTurnFixture(t)
	_, started := fx.tryBeginTurn(replyTurn.ID)
	assert.False(t, started, "begun")
}

func TestGracePeriodAcceptsMissingBallotsThenDefersOpenItems(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	fx.mustApply(addVoter(raj))
	fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Rename the table", Optional: true}))
	fx.mustApply(overrideOutcome(1, rt.Approved, "Our risk"))
	fx.voteAll(reply.Approve)
	fx.mustApply(castBallot(mia, 2, reply.Approve, ""))
	fx.assertUserError(castBallot(mia, 2, reply.Reject, ""), "only missing ballots")
	fx.advanceClock(rt.GracePeriod)
	fx.assertUserError(castBallot(raj, 2, reply.Approve, ""), "is over")
	item := fx.findLastEntry(rt.EntryRecord).Record.Items[1]
	assert.Equal(t, rt.Deferred, item.Outcome, "outcome")
	assert.Len(t, item.Ballots, 2, "ballots")
	assertContains(t, item.Override.Reason, "No ballot from raj")
}

func TestEveryChangeAfterThePauseWritesANewRecord(t *testing.T) {
	runCases(t, map[string][]mutation{
		"override":        {overrideOutcome(1, rt.Rejected, "Second thoughts")},
		"new moderator":   {addModerator(raj)},
		"new participant": {resumeBranch, addParticipant("bob"), closeBranch},
	}, func(t *testing.T, rules []mutation) {
		fx := newPausedFixture(t)
		for _, r := range rules {
			fx.mustApply(r)
		}
		assert.Equal(t, 2, fx.findLastEntry(rt.EntryRecord).Record.Version, "version")
	})
}

func TestClosingDefersUnsettledItemsAndWritesRecord(t *testing.T) {
	runCases(t, map[string]mutation{
		"close": closeBranch, "adopt": adoptBranch, "lost thread": func(b *rt.Branch) error { b.MarkUnreachable(); return nil },
	}, func(t *testing.T, end mutation) {
		fx := newBlockedFixture(t)
		fx.mustApply(startNextRound)
		fx.mustApply(addSteeringNote("A queued note"))
		fx.mustApply(end)
		assert.Equal(t, rt.Closed, fx.RunState, "state")
		assert.Equal(t, "", fx.formatActiveTurnNames(), "active turns")
		item := fx.findLastEntry(rt.EntryRecord).Record.Items[0]
		assert.Equal(t, rt.Deferred, item.Outcome, "outcome")
		assert.Equal(t, rt.Blocked, item.Override.PreviousOutcome, "over")
		assert.Equal(t, "A queued note", fx.findLastEntry(rt.EntryNoteQueued).Text, "the note")
	})
}

func TestResumeReopens(t *testing.T) {
	fx := newPausedFixture(t)
	fx.mustApply(resumeBranch)
	fx.assertUserError(resumeBranch, "already open")
	fx.mustApply(startNextRound)
	assertContains(t, fx.buildPrompt("ann"), "Item 1 was approved: Shard in Q3")
}

func TestAdoptedRoundtableRejectsEveryMutation(t *testing.T) {
	runCases(t, map[string]mutation{
		"adopt": adoptBranch, "resume": resumeBranch, "next": startNextRound, "comment": addComment("Late"), "join": addVoter(raj),
		"decide": overrideOutcome(1, rt.Rejected, "No"), "budget": setBudget(5), "moderator": addModerator(raj), "add": addParticipant("bob"),
	}, func(t *testing.T, r mutation) {
		fx := newPausedFixture(t)
		fx.mustApply(adoptBranch)
		fx.assertUserError(r, "adopted")
		assert.Len(t, fx.log.FilterByKind(rt.EntrySummarySent), 1, "summaries")
	})
}

func TestLatestPositionsFallBackToExcerpt(t *testing.T) {
	fx := newFixture(t, rt.Deliberative, "ann", "bob", "cat")
	fx.submitReply("cat", "POSITION: "+strings.Repeat("샤딩 반대 ", 100))
	fx.submitReply("bob", "# My view\n\nSee main.go v1.2. It fails. Nothing else matters.")
	fx.submitReply("ann", "POSITION: Shard now.")
	fx.mustApply(startNextRound)
	fx.submitReply("ann", "POSITION: Wait a year.\nCHANGED: the load is low")
	fx.submitReply("cat", "I have nothing to add.")
	positions := fx.log.LatestPositions(fx.Participants)
	assert.Equal(t, rt.Position{Participant: "ann", Text: "Wait a year.", InitialText: "Shard now."}, positions[0], "ann")
	assert.Equal(t, rt.Position{Participant: "bob", Text: "See main.go v1.2. It fails.", IsExcerpt: true}, positions[1], "bob")
	assertContains(t, positions[2].Text, "샤딩 반대")
	assert.LessOrEqual(t, utf8.RuneCountInString(positions[2].Text), 300, "at most 300 characters")
}

func TestQueuedNoteIsInFinalRecord(t *testing.T) {
	fx := newFixture(t, rt.Deliberative, "ann")
	fx.mustApply(addSteeringNote("Focus on cost"))
	fx.mustApply(proposeItem("Shard"))
	fx.mustApply(overrideOutcome(1, rt.Approved, "Our risk"))
	fx.mustApply(closeBranch)
	assertContains(t, formatList(fx.log[:fx.findLastEntry(rt.EntryRecord).Seq].FilterByKind(rt.EntryNoteQueued)), "Focus on cost")
}

func TestSummaryDestinationIsExistingThread(t *testing.T) {
	fx := newFixtureWithConfig(t, rt.BranchConfig{UsesExistingThread: true, Private: true}, parseParticipants("ann"))
	fx.finishRound()
	fx.mustApply(adoptBranch)
	assertContains(t, render.EntryText(fx.findLastEntry(rt.EntryNotice)), "goes to this thread")
}
