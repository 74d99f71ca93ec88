package summary

import (
	"cmp"
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Option is one option of a choice, with the evidence for and against it.
type Option struct {
	Letter reply.Choice
	Text   string
	// Ballots holds the visible ballots for the option.
	Ballots []rt.Ballot
	// Reason is a promoted claim that one of Ballots cites, or else one by the author of the option's proposal. It may be nil.
	Reason *rt.Claim
	// Objector and Objection are empty if nobody has objected.
	Objector, Objection string
}

// CompareOptions returns the options of item, with their evidence from log and from the visible ballots.
func CompareOptions(participantNames []string, log rt.Log, item rt.Item) (options []Option) {
	answers, ballots := ListAnswers(participantNames, log), item.VisibleBallots()
	promoted := sliceutil.Filter(log.ListClaims(), func(c rt.Claim) bool { return c.Result == rt.Promoted && len(c.ChecksWithStance(reply.Partly)) == 0 })
	slices.SortStableFunc(promoted, func(x, y rt.Claim) int { return scoreCitations(y) - scoreCitations(x) })
	for index, text := range item.Options {
		option := Option{Letter: reply.FormatOptionLetter(index), Text: text}
		option.Ballots = sliceutil.Filter(ballots, func(b rt.Ballot) bool { return b.Choice == option.Letter })
		answer := cmp.Or(sliceutil.Find(answers, func(a Answer) bool { return a.Text == text }), &Answer{})
		isCited := func(c rt.Claim) bool {
			return slices.ContainsFunc(option.Ballots, func(b rt.Ballot) bool { return slices.Contains(reply.ParseClaimRefs(b.Reason), c.ID) })
		}
		option.Reason = cmp.Or(sliceutil.Find(promoted, isCited), sliceutil.Find(promoted, func(c rt.Claim) bool { return c.Author == answer.Author }))

		// A cross-check's refutation outranks an objection in a ballot, which outranks a cross-check's caveat.
		objections := sliceutil.Filter(answer.Objections, func(c rt.ClaimCheck) bool { return c.Stance == reply.Refute })
		for _, ballot := range ballots {
			if ballot.Objection.Option == option.Letter {
				objections = append(objections, rt.ClaimCheck{Checker: ballot.Voter.Name, Reason: ballot.Objection.Text})
			}
		}
		if objections = append(objections, answer.Objections...); len(objections) > 0 {
			option.Objector, option.Objection = objections[0].Checker, objections[0].Reason
		}
		options = append(options, option)
	}
	return options
}

// ListCompetingProposalIDs returns the IDs of the competing proposals in pending, in ascending order, or nil if there are fewer
// than 2. A proposal competes if one of its Backers backs no higher-ranked proposal.
func (s Summary) ListCompetingProposalIDs(pending []rt.Proposal) (ids []int) {
	var backers []string
	for _, answer := range s.Answers {
		isPending := slices.ContainsFunc(pending, func(p rt.Proposal) bool { return p.ID == answer.ProposalID })
		if isPending && slices.ContainsFunc(answer.Backers, func(name string) bool { return !slices.Contains(backers, name) }) {
			ids, backers = append(ids, answer.ProposalID), append(backers, answer.Backers...)
		}
	}
	if len(ids) < 2 {
		return nil
	}
	return slices.Sorted(slices.Values(ids[:min(len(ids), reply.MaxOptions)]))
}
