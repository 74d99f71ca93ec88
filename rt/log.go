package rt

import (
	"cmp"
	"slices"
	"sync"

	"roundtable/internal/sliceutil"
	"roundtable/rt/ranking"
)

// Log is a branch's entries, oldest first.
type Log []Entry

// Append returns l with entries added. Each entry is indexed for ranking lazily, at most once.
func (l Log) Append(entries ...Entry) Log {
	for _, e := range entries {
		text := e.Text
		e.RankingDoc = sync.OnceValue(func() *ranking.Doc { return ranking.NewDoc(text) })
		l = append(l, e)
	}
	return l
}

// FilterByKind returns the entries of the given kind.
func (l Log) FilterByKind(kind EntryKind) Log {
	return sliceutil.Filter(l, func(e Entry) bool { return e.Kind == kind })
}

// Position is a participant's stated opinion on the topic.
type Position struct {
	Participant string `json:"participant"`
	Text        string `json:"text"`
	// IsExcerpt is true if no position was stated and Text is an excerpt of a reply.
	IsExcerpt bool `json:"is_excerpt,omitempty"`
	// InitialText is the participant's first position, if it has since declared a change.
	InitialText string `json:"initial_text,omitempty"`
}

const noPosition = "(stated no position)"

// LatestPositions returns each participant's latest position, in the order of participants and then of first reply.
func (l Log) LatestPositions(participants []ParticipantState) []Position {
	positions := sliceutil.Map(participants, func(p ParticipantState) Position { return Position{Participant: p.Name} })
	for _, e := range l.FilterByKind(EntryReply) {
		p := sliceutil.Find(positions, func(p Position) bool { return p.Participant == e.Author })
		if p == nil {
			positions = append(positions, Position{Participant: e.Author})
			p = &positions[len(positions)-1]
		}
		switch r := e.Reply; {
		case r.Position != "":
			p.Text, p.IsExcerpt, p.InitialText = r.Position, false, cmp.Or(p.InitialText, r.PreviousPosition)
		case r.Excerpt != "" && (p.IsExcerpt || p.Text == "" || p.Text == noPosition):
			p.Text, p.IsExcerpt = r.Excerpt, true
		case p.Text == "" && r.Purpose == PurposeSpeak:
			p.Text = noPosition
		}
	}
	for i, p := range positions {
		if p.InitialText == p.Text || hasSameTokens(p.InitialText, p.Text) {
			positions[i].InitialText = ""
		}
	}
	return sliceutil.Filter(positions, func(p Position) bool { return p.Text != "" })
}

// ListClaims returns the latest state of every claim, ordered by ID.
func (l Log) ListClaims() []Claim {
	var claims []Claim
	indexByID := map[int]int{}
	for _, e := range l {
		switch e.Kind {
		case EntryReply:
			for _, claim := range e.Reply.Claims {
				indexByID[claim.ID] = len(claims)
				claims = append(claims, claim)
			}
		case EntryRoundEnded:
			for _, claim := range e.RoundSnapshot.Claims {
				if i, ok := indexByID[claim.ID]; ok {
					claims[i] = claim
				}
			}
		case EntryStruck:
			if i, ok := indexByID[e.Claim]; ok {
				claims[i].Result, claims[i].Strike = Struck, &Override{Actor: e.Author, Reason: e.Text}
			}
		}
	}
	return claims
}

// FindClaim returns the latest state of the claim id, or a user error.
func (l Log) FindClaim(id int) (Claim, error) {
	claims := l.ListClaims()
	if claim := findClaim(claims, id); claim != nil {
		return *claim, nil
	}
	return Claim{}, Message{Kind: ErrClaimNotFound, Number: id, Count: len(claims)}
}

// ListUnvotedProposals returns the proposals that match no element of items.
func (l Log) ListUnvotedProposals(items []Item) []Proposal {
	var proposals []Proposal
	for _, e := range l.FilterByKind(EntryReply) {
		proposals = append(proposals, sliceutil.Filter(e.Reply.Proposals, func(p Proposal) bool {
			return !slices.ContainsFunc(items, func(i Item) bool { return i.ProposalID == p.ID || i.hasText(p.Text) })
		})...)
	}
	return proposals
}

// FindRound returns the latest state of the round that started at startSeq.
func (l Log) FindRound(b *Branch, startSeq int) Round {
	if b.Round.StartSeq == startSeq {
		return b.Round
	}
	for _, e := range slices.Backward(l) {
		if e.Kind == EntryRoundEnded && e.RoundSnapshot.StartSeq == startSeq {
			return *e.RoundSnapshot
		}
	}
	return *l[startSeq-1].RoundSnapshot
}
