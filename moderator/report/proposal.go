package report

import (
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
)

// Proposal is a participant's proposal with each checker's latest stance on it.
type Proposal struct {
	ID          string       `json:"id"`
	Author      string       `json:"author"`
	Text        string       `json:"text"`
	IsWithdrawn bool         `json:"withdrawn,omitempty"`
	Checks      []ClaimCheck `json:"checks"`
}

// listProposals returns every proposal in log, including those that nobody backs.
func listProposals(log rt.Log) []Proposal {
	var proposals []rt.Proposal
	var withdrawnIDs []int
	checksByID := map[int][]rt.ClaimCheck{}
	for _, e := range log {
		switch e.Kind {
		case rt.EntryReply:
			proposals, withdrawnIDs = append(proposals, e.Reply.Proposals...), append(withdrawnIDs, e.Reply.WithdrawnProposalIDs...)
		case rt.EntryRoundEnded:
			for _, p := range sliceutil.Filter(e.RoundSnapshot.Proposals, func(p rt.CheckedProposal) bool { return !p.IsPosition }) {
				for _, check := range p.Checks {
					checksByID[p.ID] = append(slices.DeleteFunc(checksByID[p.ID], func(c rt.ClaimCheck) bool { return c.Checker == check.Checker }), check)
				}
			}
		}
	}
	return mapSlice(proposals, func(p rt.Proposal) Proposal {
		return Proposal{p.Label(), p.Author, p.Text, slices.Contains(withdrawnIDs, p.ID), mapSlice(checksByID[p.ID], newClaimCheck)}
	})
}
