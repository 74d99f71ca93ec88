package report

import (
	"roundtable/rt"
	"roundtable/rt/summary"
)

// Summary is the public JSON representation of a summary.Summary.
type Summary struct {
	// Text is the summary as the cards display it, in Markdown.
	Text             string `json:"text"`
	ParticipantCount int    `json:"panel_size"`
	IsSingleModel    bool   `json:"single_model"`
	IsChecked        bool   `json:"checked"`
	// IsTied is true if several answers have the most backers. Otherwise the first of Answers leads.
	IsTied         bool           `json:"tied"`
	Answers        []Answer       `json:"answers"`
	OtherSide      *Answer        `json:"other_side,omitempty"`
	Reasons        []SummaryClaim `json:"reasons"`
	Doubts         []SummaryClaim `json:"doubts"`
	UncheckedCount int            `json:"unchecked_claims"`
	Questions      []Question     `json:"questions"`
}

// Answer is a proposal or, if Proposal is empty, a position.
type Answer struct {
	Proposal   string       `json:"proposal,omitempty"`
	Author     string       `json:"author"`
	Text       string       `json:"text"`
	IsExcerpt  bool         `json:"excerpt,omitempty"`
	Backers    []string     `json:"backers"`
	Objections []ClaimCheck `json:"objections"`
}

// SummaryClaim is a claim with the IDs of its duplicates.
type SummaryClaim struct {
	Claim
	Duplicates []string `json:"duplicates,omitempty"`
}

// Question is a participant's question for the team.
type Question struct {
	Participant string `json:"participant"`
	Text        string `json:"text"`
}

// newSummary returns nil if b is not a roundtable.
func newSummary(b *rt.Branch, log rt.Log) *Summary {
	if b.Kind != rt.KindRoundtable {
		return nil
	}
	s := summary.Build(b, log)
	result := &Summary{
		ParticipantCount: s.ParticipantCount, IsSingleModel: s.IsSingleModel, IsChecked: s.IsChecked, IsTied: len(s.Tied) > 0, UncheckedCount: s.UncheckedCount,
		Answers: mapSlice(s.Answers, newAnswer), Reasons: mapSlice(s.Reasons, newSummaryClaim), Doubts: mapSlice(s.Doubts, newSummaryClaim),
		Questions: mapSlice(s.Questions, func(q summary.Question) Question { return Question(q) }),
	}
	if s.OtherSide != nil {
		result.OtherSide = new(newAnswer(*s.OtherSide))
	}
	return result
}

func newAnswer(a summary.Answer) Answer {
	result := Answer{Author: a.Author, Text: a.Text, IsExcerpt: a.IsExcerpt, Backers: a.Backers, Objections: mapSlice(a.Objections, newClaimCheck)}
	if a.ProposalID != 0 {
		result.Proposal = rt.Proposal{ID: a.ProposalID}.Label()
	}
	return result
}

func newSummaryClaim(group rt.ClaimGroup) SummaryClaim {
	return SummaryClaim{newClaim(group.Claim), mapSlice(group.Duplicates, rt.Claim.Label)}
}
