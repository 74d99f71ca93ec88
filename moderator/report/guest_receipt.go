package report

import (
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Receipt describes the data that was recorded from a guest's reply or ballot.
type Receipt struct {
	Position  string        `json:"position,omitempty"`
	Claims    []LabeledText `json:"claims,omitempty"`
	Proposals []LabeledText `json:"proposals,omitempty"`
	// Backs holds proposal labels, or the name of a participant whose position the reply backs.
	Backs     []string `json:"backs,omitempty"`
	Withdraws []string `json:"withdraws,omitempty"`
	// OmittedCount is the number of claims and proposals that were over the limits for one reply.
	OmittedCount int           `json:"omitted,omitempty"`
	Verdict      reply.Verdict `json:"verdict,omitempty"`
	// Stances maps the label of a claim or a proposal to the guest's stance on it.
	Stances           map[string]reply.Stance `json:"stances,omitempty"`
	Ballot            *RecordedBallot         `json:"ballot,omitempty"`
	CitationsNotFound []string                `json:"citations_not_found,omitempty"`
	// Problem is the reason why the reply, or part of it, could not be used.
	Problem string `json:"problem,omitempty"`
}

// LabeledText is a claim or a proposal with its label, such as "C7".
type LabeledText struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// RecordedBallot is a guest's ballot on one version of an item.
type RecordedBallot struct {
	Item      int          `json:"item"`
	Version   int          `json:"version"`
	Choice    reply.Choice `json:"choice"`
	Reason    string       `json:"reason,omitempty"`
	Amendment string       `json:"amendment,omitempty"`
	Advisory  bool         `json:"advisory,omitempty"`
}

func newRecordedBallot(item *rt.Item, b *rt.Ballot) *RecordedBallot {
	return &RecordedBallot{item.Number, item.Version, b.Choice, b.Reason, b.Amendment, b.Advisory}
}

// NewBallotReceipt returns the receipt for the ballot of guestName on itemNumber, or nil if there is no such ballot.
func NewBallotReceipt(b *rt.Branch, guestName string, itemNumber int) *Receipt {
	if item, err := b.FindItem(itemNumber); err == nil {
		if ballot := sliceutil.Find(item.Ballots, func(b rt.Ballot) bool { return !b.Voter.IsHuman() && b.Voter.Name == guestName }); ballot != nil {
			return &Receipt{Ballot: newRecordedBallot(item, ballot)}
		}
	}
	return nil
}

// NewReplyReceipt returns the receipt for the latest reply of guestName to turnID, or nil if log has none. It reads stored state
// only, so that a repeated request gets the same receipt.
func NewReplyReceipt(b *rt.Branch, log rt.Log, guestName string, turnID rt.TurnID) *Receipt {
	for i, e := range slices.Backward(log) {
		if e.Reply == nil || e.Reply.GuestTurnID != turnID || e.Author != guestName || e.Kind == rt.EntryInheritedReply {
			continue
		}
		receipt := newReceipt(e.Reply)
		if e.Reply.Purpose == rt.PurposeCheck {
			receipt.Stances = collectStances(log.FindRound(b, e.Reply.RequestSeq), guestName)
		}
		if turn := b.FindTurn(turnID); turn != nil {
			receipt.Problem = turn.ParseError
		} else if e.Kind == rt.EntryRawReply && i+1 < len(log) && log[i+1].Author == guestName {
			receipt.addResult(log[i+1])
		}
		return receipt
	}
	return nil
}

func newReceipt(r *rt.Reply) *Receipt {
	formatProposalLabel := func(id int) string { return rt.Proposal{ID: id}.Label() }
	receipt := &Receipt{
		Position: r.Position, OmittedCount: r.OmittedCount, Verdict: r.Verdict,
		Claims:            mapSlice(r.Claims, func(c rt.Claim) LabeledText { return LabeledText{c.Label(), c.Text} }),
		Proposals:         mapSlice(r.Proposals, func(p rt.Proposal) LabeledText { return LabeledText{p.Label(), p.Text} }),
		Backs:             mapSlice(r.BackedProposalIDs, formatProposalLabel),
		Withdraws:         mapSlice(r.WithdrawnProposalIDs, formatProposalLabel),
		CitationsNotFound: mapSlice(sliceutil.Filter(r.Citations, func(c rt.Citation) bool { return !c.Found }), rt.Citation.FormatStatus),
	}
	if r.BackedParticipant != "" {
		receipt.Backs = append(receipt.Backs, r.BackedParticipant)
	}
	return receipt
}

// addResult adds the ballot or the failure in e, the entry that follows a raw reply.
func (r *Receipt) addResult(e rt.Entry) {
	if e.Kind == rt.EntryBallot {
		r.Ballot = newRecordedBallot(e.Item, e.Ballot)
	} else if e.Kind == rt.EntryTurnFailed && e.Message != nil {
		r.Problem = e.Message.Text
	}
}

func collectStances(round rt.Round, checker string) map[string]reply.Stance {
	stances := map[string]reply.Stance{}
	addStance := func(label string, checks []rt.ClaimCheck) {
		if check := sliceutil.Find(checks, func(c rt.ClaimCheck) bool { return c.Checker == checker }); check != nil {
			stances[label] = check.Stance
		}
	}
	for _, claim := range round.Claims {
		addStance(claim.Label(), claim.Checks)
	}
	for _, proposal := range round.Proposals {
		addStance(proposal.Label(), proposal.Checks)
	}
	return stances
}
