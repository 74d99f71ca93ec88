package rt

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// StartCheckRound starts a round that cross-checks the new and contested claims.
func (b *Branch) StartCheckRound() error {
	if err := cmp.Or(b.requireNoActiveRound(), b.checkRoundLimit()); err != nil {
		return err
	}
	if !b.HasCheckableClaims() {
		return ErrNoCheckableClaims
	}
	b.startRound(CheckRound)
	return nil
}

// HasCheckableClaims reports whether any open claim has an eligible checker.
func (b *Branch) HasCheckableClaims() bool { return len(b.listCheckers()) > 0 }

func (b *Branch) listCheckers() []ParticipantState {
	return sliceutil.Filter(b.listNonBlindParticipants(), func(p ParticipantState) bool {
		return slices.ContainsFunc(b.Claims, func(c Claim) bool { return c.Author != p.Name })
	})
}

// assignChecks sets turn.ClaimIDs and turn.ProposalIDs to those in b.Round by other authors, shuffled with a per-participant
// seed.
func (b *Branch) assignChecks(turn *Turn) {
	for _, claim := range b.Round.Claims {
		if claim.Author != turn.Participant {
			turn.ClaimIDs = append(turn.ClaimIDs, claim.ID)
		}
	}
	for _, proposal := range b.Round.Proposals {
		if proposal.Author != turn.Participant {
			turn.ProposalIDs = append(turn.ProposalIDs, proposal.ID)
		}
	}
	seed := fnv.New64a()
	fmt.Fprint(seed, b.ID, turn.Participant)
	rng := rand.New(rand.NewPCG(seed.Sum64(), uint64(b.Round.Number)))
	for _, ids := range [][]int{turn.ClaimIDs, turn.ProposalIDs} {
		rng.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	}
}

// replaceCheck returns checks with check added, replacing any earlier element by checker.
func replaceCheck(checks []ClaimCheck, checker string, check reply.Check, citations []Citation) []ClaimCheck {
	return append(slices.DeleteFunc(checks, func(c ClaimCheck) bool { return c.Checker == checker }), ClaimCheck{
		Checker: checker, Stance: check.Stance, Citations: filterCitations(check.Reason, citations), SameAs: check.SameAs,
		Reason: reply.Truncate(CollapseWhitespace(check.Reason), MaxMarkerChars),
	})
}

func (b *Branch) handleCheckReply(turn *Turn, result TurnResult) {
	checks, unparsedIDs := reply.ParseChecks(result.Text, turn.ClaimIDs)
	problem := reply.DescribeUnparsedChecks(result.Text, unparsedIDs)
	proposalChecks := reply.ParseProposalChecks(result.Text, turn.ProposalIDs)
	if defect := result.describeDefect(); defect != "" {
		checks, proposalChecks, unparsedIDs, problem = nil, nil, turn.ClaimIDs, defect
	} else if len(checks)+len(proposalChecks) > 0 {
		turn.ProposalIDs = nil // a retry does not request the missing stances on proposals
	}
	turn.HasParsedChecks = turn.HasParsedChecks || len(checks) > 0
	for _, check := range checks {
		if claim := findClaim(b.Round.Claims, check.ID); claim != nil {
			claim.Checks = replaceCheck(claim.Checks, turn.Participant, check, result.Citations)
		}
	}
	for _, check := range proposalChecks {
		proposal := sliceutil.Find(b.Round.Proposals, func(p CheckedProposal) bool { return p.ID == check.ID })
		proposal.Checks = replaceCheck(proposal.Checks, turn.Participant, check, result.Citations)
	}
	if len(unparsedIDs) > 0 && b.retryAfterParseError(turn, problem) {
		turn.ClaimIDs = unparsedIDs
		return
	}
	if !turn.HasParsedChecks {
		b.recordTurnFailure(*turn, Message{Kind: FailureChecksUnparsable, Text: problem})
		return
	}
	b.releaseTurn(*turn, ParticipantDone)
}

// tallyClaims computes the result of each claim in the round. A claim stays open if it is Contested, or Unverified with a check
// still missing.
func (b *Branch) tallyClaims() []Claim {
	order := b.ParticipantNames()
	for i := range b.Round.Claims {
		claim := &b.Round.Claims[i]
		slices.SortStableFunc(claim.Checks, func(x, y ClaimCheck) int {
			return slices.Index(order, x.Checker) - slices.Index(order, y.Checker)
		})
		if claim.Result = claim.computeResult(); claim.Result == Refuted {
			b.dismissClaim(*claim)
		}
		b.Claims = slices.DeleteFunc(b.Claims, func(c Claim) bool { return c.ID == claim.ID })
		awaitsCheck := claim.Result == Unverified && len(claim.Checks) < b.countExpectedChecks(*claim)
		if claim.Result == Contested || awaitsCheck {
			b.Claims = append(b.Claims, claim.withObjectionsOnly())
		}
	}
	slices.SortFunc(b.Claims, func(x, y Claim) int { return x.ID - y.ID })
	return sliceutil.Map(b.Round.Claims, func(c Claim) Claim {
		c.Checks = slices.Clone(c.Checks)
		return c
	})
}

func (b *Branch) countExpectedChecks(c Claim) int {
	return len(sliceutil.Filter(b.Round.Participants, func(p RoundParticipant) bool { return p.Name != c.Author }))
}

// HasTooFewChecks reports whether no claim in r has the two checks required for promotion.
func (r Round) HasTooFewChecks() bool {
	return !slices.ContainsFunc(r.Claims, func(c Claim) bool { return len(c.Checks) >= 2 })
}

func (r Round) hasOnlySettledClaims() bool {
	return !slices.ContainsFunc(r.Claims, func(c Claim) bool { return c.Result == Contested || c.Result == Unverified })
}
