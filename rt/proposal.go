package rt

import (
	"fmt"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// maxCheckedProposals is the number of each participant's latest proposals that a cross-check shows.
const maxCheckedProposals = 2

// Proposal is a participant's suggestion that is not yet an item.
type Proposal struct {
	ID     int    `json:"id"`
	Author string `json:"author"`
	Text   string `json:"text"`
}

// Label returns the proposal's display ID, such as "P3".
func (p Proposal) Label() string { return fmt.Sprintf("P%d", p.ID) }

// CheckedProposal is a proposal in a cross-check, with the stances received so far.
type CheckedProposal struct {
	Proposal
	// IsPosition is true if Text is the position of an author who made no proposal. Its ID is then valid only in this round.
	IsPosition bool         `json:"is_position,omitempty"`
	Checks     []ClaimCheck `json:"checks,omitempty"`
}

// applyBacking stores in r the proposals or the participant that backs names. It ignores a proposal made after turn was granted.
func (b *Branch) applyBacking(turn Turn, backs string, r *Reply) {
	r.BackedProposalIDs = sliceutil.Filter(reply.ParseProposalIDs(backs), func(id int) bool { return id > 0 && id <= turn.LastVisibleProposalID })
	if firstWord, _, _ := strings.Cut(backs, " "); r.BackedProposalIDs == nil {
		if names := reply.FindMentionedNames(firstWord, b.ParticipantNames()); len(names) == 1 && names[0] != turn.Participant {
			r.BackedParticipant, r.LastVisibleSeq = names[0], turn.LastVisibleSeq
		}
	}
}

// applyProposals stores the proposals that markers make, withdraw and repeat, in the branch state and in r.
func (b *Branch) applyProposals(author string, markers reply.Markers, r *Reply) {
	withdrawnIDs := reply.ParseProposalIDs(markers.Withdraws)
	for _, p := range slices.Clone(b.Proposals) {
		if p.Author == author && slices.Contains(withdrawnIDs, p.ID) {
			r.WithdrawnProposalIDs = append(r.WithdrawnProposalIDs, p.ID)
			b.WithdrawnProposals = append(b.WithdrawnProposals[max(0, len(b.WithdrawnProposals)+1-maxProposals):], p)
			b.Proposals = slices.DeleteFunc(b.Proposals, func(other Proposal) bool { return other.ID == p.ID })
		}
	}
	r.OmittedCount = max(0, len(markers.Proposals)-maxProposalsPerReply)
	for _, text := range markers.Proposals[:min(len(markers.Proposals), maxProposalsPerReply)] {
		text = reply.Truncate(text, MaxMarkerChars)
		if existing := sliceutil.Find(b.Proposals, func(p Proposal) bool { return strings.EqualFold(p.Text, text) }); existing != nil {
			r.BackedProposalIDs = append(r.BackedProposalIDs, existing.ID)
		} else if !slices.ContainsFunc(b.Items, func(i Item) bool { return i.hasText(text) }) {
			b.Counters.ProposalCount++
			proposal := Proposal{ID: b.Counters.ProposalCount, Author: author, Text: text}
			b.Proposals, r.Proposals = append(b.Proposals, proposal), append(r.Proposals, proposal)
		}
	}
	b.Proposals = b.Proposals[max(0, len(b.Proposals)-maxProposals):]
}

// listProposalsToCheck returns each participant's latest pending proposals, or its position if it has none.
func (b *Branch) listProposalsToCheck() (checked []CheckedProposal) {
	if b.Kind != KindRoundtable {
		return nil
	}
	lastID := b.Counters.ProposalCount
	for _, participant := range b.Participants {
		proposals := sliceutil.Filter(b.Proposals, func(p Proposal) bool { return p.Author == participant.Name })
		for _, proposal := range proposals[max(0, len(proposals)-maxCheckedProposals):] {
			checked = append(checked, CheckedProposal{Proposal: proposal})
		}
		if proposals == nil && participant.Position != "" {
			lastID++
			checked = append(checked, CheckedProposal{Proposal: Proposal{lastID, participant.Name, participant.Position}, IsPosition: true})
		}
	}
	return checked
}
