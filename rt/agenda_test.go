package rt_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/reply"
)

// newVotingFixture returns a branch with item 1 open and no ballots.
func newVotingFixture(t testingT, specs ...string) *fixture {
	t.Helper()
	fx := newFixtureAfterFirstRound(t, specs...)
	fx.mustApply(proposeItem("Shard in Q3"))
	return fx
}

func newBlockedFixture(t testingT) *fixture {
	t.Helper()
	fx := newVotingFixture(t, "ann", "bob")
	fx.submitReply("ann", formatBallot(reply.Approve))
	fx.submitReply("bob", "VOTE: block\nREASON: no rollback plan")
	fx.mustApply(castBallot(mia, 1, reply.Approve, ""))
	return fx
}

func TestBallotsDetermineOutcome(t *testing.T) {
	const yes, no, abstain = reply.Approve, reply.Reject, reply.Abstain
	for expected, cases := range map[rt.Outcome][][3]reply.Choice{
		rt.Blocked:       {{yes, yes, reply.Block}, {reply.Block, reply.NeedsRevision, no}},
		rt.NeedsRevision: {{yes, reply.NeedsRevision, yes}, {no, no, reply.NeedsRevision}},
		rt.Approved:      {{no, no, yes}, {abstain, abstain, yes}},
		rt.Rejected:      {{no, yes, no}, {yes, yes, no}},
		rt.Tied:          {{yes, yes, abstain}, {abstain, abstain, abstain}},
	} {
		for _, choices := range cases {
			fx := newVotingFixture(t, "ann", "bob")
			fx.submitReply("ann", formatBallot(choices[0]))
			fx.submitReply("bob", formatBallot(choices[1]))
			assert.Equal(t, rt.Undecided, fx.Items[0].Outcome, "before the last ballot")
			fx.mustApply(castBallot(mia, 0, choices[2], "on balance"))
			assert.Equal(t, expected, fx.Items[0].Outcome, fmt.Sprint(choices))
			assert.Equal(t, expected.IsDecided(), fx.RunState == rt.Paused, "paused")
		}
	}
}

func TestBlockAndNeedsRevisionNeedAReason(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	for _, choice := range []reply.Choice{reply.Block, reply.NeedsRevision} {
		for _, reason := range []string{"", " \n\t", "\u200b\u00a0"} {
			fx.assertUserError(castBallot(mia, 1, choice, reason), "Try: vote 1 "+string(choice))
		}
		fx.submitReply("ann", "VOTE: "+string(choice))
	}
	assert.Empty(t, fx.Items[0].Ballots, "ballots")
}

func TestEligibleVotersAreFixedWhenItemOpens(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(addVoter(raj))
	fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Shard", ExtraVoters: []rt.Person{zoe, mia}}))
	fx.mustApply(addVoter(rt.Person{ID: "U4", Name: "kim"}))
	fx.mustApply(addParticipant("bob"))
	fx.mustApply(reviseItem(1, "Shard later"))
	assert.Equal(t, "ann mia raj zoe", formatList(rt.VoterNames(fx.Items[0].EligibleVoters())), "eligible voters")
	fx.mustApply(proposeItem("Add replicas"))
	assert.Equal(t, "ann bob mia raj kim", formatList(rt.VoterNames(fx.Items[1].EligibleVoters())), "the next eligible voters")
}

func TestVoterHasOneBallotAndMayChangeItUntilTheItemCloses(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	renamed := mia
	renamed.Name = "mia.k"
	fx.mustApply(castBallot(mia, 1, reply.Block, "too soon"))
	fx.mustApply(castBallot(renamed, 1, reply.Approve, ""))
	assert.Len(t, fx.Items[0].Ballots, 1, "ballots")
	fx.voteAll(reply.Approve)
	assert.Equal(t, rt.Approved, fx.Items[0].Outcome, "outcome")
	fx.assertUserError(castBallot(mia, 1, reply.Reject, ""), "is over")
}

func TestIneligibleVoterBallotIsAdvisory(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	fx.mustApply(castBallot(rt.Person{ID: "U9", Name: "ann"}, 1, reply.Reject, "I object"))
	fx.voteAll(reply.Approve)
	fx.mustApply(castBallot(mia, 1, reply.Approve, ""))
	item := fx.findLastEntry(rt.EntryRecord).Record.Items[0]
	assert.Equal(t, rt.Approved, item.Outcome, "outcome")
	assert.True(t, item.Ballots[2].Advisory, "advisory")
}

func TestBallotWithoutANumberNeedsOneOpenItem(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	fx.mustApply(proposeItem("Add replicas"))
	fx.assertUserError(castBallot(mia, 0, reply.Approve, ""), "Say which")
	fx.assertUserError(castBallot(mia, 3, reply.Approve, ""), "no item 3")
}

func TestParticipantBallotsAreHiddenUntilAllVoteTurnsEnd(t *testing.T) {
	fx := newVotingFixture(t, "ann", "bob")
	assert.False(t, fx.findTurn("ann").AllowsPreview(), "previewed")
	fx.submitReply("ann", formatBallot(reply.Approve))
	assert.Empty(t, fx.Items[0].VisibleBallots(), "shown")
	fx.submitReply("bob", formatBallot(reply.Reject))
	assert.Len(t, fx.Items[0].VisibleBallots(), 2, "shown")
}

func TestUnparsableBallotIsRetriedOnceThenReportedMissing(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	fx.mustApply(castBallot(mia, 1, reply.Approve, ""))
	fx.submitReply("ann", "VOTE: I would not approve this")
	assertContains(t, fx.buildPrompt("ann"), "once more")
	fx.submitReply("ann", "VOTE: approve\nVOTE: reject")
	assert.Equal(t, "", fx.formatActiveTurnNames(), "active turns")
	assert.Equal(t, "ann", formatList(rt.VoterNames(fx.findLastEntry(rt.EntryPartialTally).Item.MissingVoters())), "missing")
	assert.Equal(t, rt.Undecided, fx.Items[0].Outcome, "outcome")
}

func TestUnattendedRunDefersItemAndListsMissingVoters(t *testing.T) {
	fx := newFixtureWithConfig(t, rt.BranchConfig{Unattended: true, PendingItemText: "Shard"}, parseParticipants("ann", "bob"))
	fx.finishRound()
	fx.submitReply("ann", formatBallot(reply.Approve))
	fx.failAttempt("bob", rt.Failure{Cause: "It timed out."})
	assert.Equal(t, rt.Deferred, fx.Items[0].Outcome, "outcome")
	assertContains(t, fx.Items[0].Override.Reason, "No ballot from bob")
}

func TestOnlyIdleVoterCanBeExcluded(t *testing.T) {
	fx := newVotingFixture(t, "ann", "bob")
	fx.submitReply("ann", formatBallot(reply.Approve))
	fx.assertUserError(excludeVoter(1, "ann", "I disagree"), "has voted")
	fx.assertUserError(excludeVoter(1, "bob", "Too slow"), "still answering")
	fx.failAttempt("bob", permanentFailure)
	fx.assertUserError(excludeVoter(1, "bob", " "), "reason")
	fx.mustApply(excludeVoter(1, "bob", "Its engine is down"))
	fx.mustApply(castBallot(mia, 1, reply.Approve, ""))
	item := fx.findLastEntry(rt.EntryRecord).Record.Items[0]
	assert.Equal(t, rt.Approved, item.Outcome, "outcome")
	assert.Equal(t, "Its engine is down", item.Exclusions[0].Reason, "exclusion")
}

func TestLastVoterCannotBeExcluded(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	fx.failAttempt("ann", permanentFailure)
	fx.mustApply(excludeVoter(1, "ann", "Its engine is down"))
	fx.assertUserError(excludeVoter(1, "mia", "Away"), "last voter")
}

func TestRemoveKeepsBallotsCastAndRecordsAnExclusion(t *testing.T) {
	fx := newVotingFixture(t, "ann", "bob", "cat")
	fx.submitReply("ann", formatBallot(reply.Block))
	fx.mustApply(removeParticipant("ann"))
	fx.mustApply(removeParticipant("bob"))
	fx.voteAll(reply.Approve)
	fx.mustApply(castBallot(mia, 1, reply.Approve, ""))
	assert.Equal(t, rt.Blocked, fx.Items[0].Outcome, "outcome")
	assert.Equal(t, "bob", fx.Items[0].Exclusions[0].Voter.Name, "excluded")
}

func TestReviseResetsBallotsAndKeepsObjectionsInPrompt(t *testing.T) {
	fx := newBlockedFixture(t)
	fx.mustApply(reviseItem(1, "Shard behind a flag"))
	assert.Equal(t, 2, fx.Items[0].Version, "version")
	assert.Empty(t, fx.Items[0].Ballots, "ballots")
	assertContains(t, fx.buildPrompt("ann"), "Shard behind a flag", "no rollback plan")
	fx.mustApply(reviseItem(1, "Shard behind two flags"))
	assertContains(t, fx.buildPrompt("ann"), "no rollback plan")
	assert.Len(t, fx.log.ListVersions(fx.Items[0]), 3, "versions")
}

func TestParticipantsBallotOnAnOlderVersionIsNotCounted(t *testing.T) {
	fx := newVotingFixture(t, "ann")
	old := fx.beginTurn("ann")
	fx.mustApply(reviseItem(1, "Shard behind a flag"))
	fx.endTurn(old, formatBallot(reply.Approve))
	assert.Empty(t, fx.Items[0].Ballots, "ballots")
}

func TestOverrideRequiresReasonAndRecordsPreviousOutcome(t *testing.T) {
	for _, outcome := range []rt.Outcome{rt.Approved, rt.Rejected, rt.Deferred} {
		fx := newBlockedFixture(t)
		fx.assertUserError(overrideOutcome(1, outcome, " "), "reason")
		fx.mustApply(overrideOutcome(1, outcome, "Our risk"))
		item := fx.findLastEntry(rt.EntryRecord).Record.Items[0]
		assert.Equal(t, outcome, item.Outcome, "outcome")
		assert.Equal(t, rt.Override{Actor: "mia", Reason: "Our risk", PreviousOutcome: rt.Blocked}, *item.Override, "override")
	}
}

func newProposalFixture(t testingT) *fixture {
	fx := newFixture(t, rt.Deliberative, "ann")
	fx.submitReply("ann", "PROPOSAL: Shard in Q3\nPROPOSAL: Add replicas\nPROPOSAL: Archive old orders")
	return fx
}

func TestItemsAreCreatedFromOneOrAllProposals(t *testing.T) {
	fx := newProposalFixture(t)
	fx.mustApply(promoteProposal(2))
	fx.assertUserError(promoteProposal(2), "already item 1")
	assert.Len(t, fx.log.ListUnvotedProposals(fx.Items), 2, "never voted on")
	fx.mustApply(promoteProposal(0))
	assert.Len(t, fx.Items, 3, "items")
	assert.Empty(t, fx.log.ListUnvotedProposals(fx.Items), "never voted on")
}

func TestCreateItemsFromProposalsSkipsExistingItem(t *testing.T) {
	fx := newProposalFixture(t)
	fx.mustApply(proposeItem("Add replicas"))
	fx.mustApply(promoteProposal(0))
	assert.Len(t, fx.Items, 3, "items")
}

func TestItemCountIsLimitedToFifty(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	for i := range rt.MaxItems {
		fx.mustApply(proposeItem(fmt.Sprint("Option ", i)))
	}
	fx.assertUserError(proposeItem("One more"), "at most 50")
}

func TestHiddenObjectionIsNotListed(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann", "bob")
	fx.mustApply(proposeItem("Shard"))
	fx.submitReply("ann", formatBallot(reply.Block))
	assert.Empty(t, fx.Items[0].Objections(), "objections")
}

func TestPersonWithParticipantNameGetsVoterNameSuffix(t *testing.T) {
	sameNamePerson := rt.Person{ID: "U9", Name: "ann"}
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Shard", ExtraVoters: []rt.Person{sameNamePerson}}))
	assert.Equal(t, "ann, mia and ann (person)", rt.JoinWithAnd(rt.VoterNames(fx.Items[0].MissingVoters())), "missing")
	fx.mustApply(castBallot(sameNamePerson, 1, reply.Approve, ""))
	assert.Equal(t, "ann (person)", fx.Items[0].Ballots[0].Voter.Name, "voter")
}
