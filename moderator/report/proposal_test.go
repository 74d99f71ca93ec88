package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestProposalsIncludeLatestStancesAndWithdrawal(t *testing.T) {
	proposal := rt.Proposal{ID: 1, Author: "ann", Text: "Shard."}
	newTally := func(stance reply.Stance, isPosition bool) rt.Entry {
		checked := rt.CheckedProposal{Proposal: proposal, IsPosition: isPosition, Checks: []rt.ClaimCheck{{Checker: "bob", Stance: stance}}}
		return rt.Entry{Kind: rt.EntryRoundEnded, RoundSnapshot: &rt.Round{Proposals: []rt.CheckedProposal{checked}}}
	}
	proposals := listProposals(rt.Log{
		{Kind: rt.EntryReply, Reply: &rt.Reply{Proposals: []rt.Proposal{proposal}}},
		newTally(reply.Support, false), newTally(reply.Refute, false), newTally(reply.Pass, true),
		{Kind: rt.EntryReply, Reply: &rt.Reply{WithdrawnProposalIDs: []int{1}}},
	})
	assert.Equal(t, []Proposal{{"P1", "ann", "Shard.", true, []ClaimCheck{newClaimCheck(rt.ClaimCheck{Checker: "bob", Stance: reply.Refute})}}}, proposals)
}
