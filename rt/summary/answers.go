package summary

import (
	"cmp"
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Answer is a proposal, or the position of a participant who made none.
type Answer struct {
	// ProposalID is 0 for a position.
	ProposalID   int
	Author, Text string
	// IsExcerpt is true if Text is the start of a reply that stated no position.
	IsExcerpt bool
	// Backers is in the order of the participants.
	Backers []string
	// Objections contains the checks of the answer whose stance is reply.Refute or reply.Partly.
	Objections []rt.ClaimCheck
}

// answerTracker replays the log to compute the Backers of each Answer.
type answerTracker struct {
	answers []*Answer
	// positions maps a participant to its current position, and primary to the answer that it last stated or named.
	positions, primary map[string]*Answer
	// snapshots maps a participant to its primary answer after each of its replies.
	snapshots map[string][]answerSnapshot
	// backedTexts maps an Answer to its Text at the time that a participant other than its Author last backed it.
	backedTexts map[*Answer]string
}

// answerSnapshot is an Answer with its Text as of the entry seq.
type answerSnapshot struct {
	seq    int
	answer *Answer
	text   string
}

// ListAnswers returns the answers that any of participantNames backs: most backers first, then fewest objections.
func ListAnswers(participantNames []string, log rt.Log) (answers []Answer) {
	tracker := answerTracker{positions: map[string]*Answer{}, primary: map[string]*Answer{}, snapshots: map[string][]answerSnapshot{}, backedTexts: map[*Answer]string{}}
	for _, e := range log {
		switch e.Kind {
		case rt.EntryReply:
			tracker.applyReply(e.Author, e.Reply)
			if primary := tracker.primary[e.Author]; primary != nil {
				tracker.snapshots[e.Author] = append(tracker.snapshots[e.Author], answerSnapshot{e.Seq, primary, primary.Text})
			}
		case rt.EntryRoundEnded:
			for _, proposal := range e.RoundSnapshot.Proposals {
				tracker.applyChecks(proposal)
			}
		}
	}
	for _, answer := range tracker.answers {
		answer.Backers = sliceutil.Filter(participantNames, func(name string) bool { return slices.Contains(answer.Backers, name) })
		// The Author may have paraphrased the position since, so use the text in backedTexts, which the other Backers received.
		if slices.ContainsFunc(answer.Backers, func(name string) bool { return name != answer.Author }) {
			answer.Text = cmp.Or(tracker.backedTexts[answer], answer.Text)
		}
		if answer.Backers != nil {
			answers = append(answers, *answer)
		}
	}
	// Drafts arrive in any order, so ties are broken by the index of Author in participantNames.
	slices.SortStableFunc(answers, func(x, y Answer) int {
		return cmp.Or(len(y.Backers)-len(x.Backers), len(x.Objections)-len(y.Objections),
			tracker.countPrimaryBackers(y)-tracker.countPrimaryBackers(x), slices.Index(participantNames, x.Author)-slices.Index(participantNames, y.Author))
	})
	return answers
}

// applyReply replaces the answers that author backs if r proposes or references an answer, or declares a change of position.
func (t *answerTracker) applyReply(author string, r *rt.Reply) {
	for _, id := range r.WithdrawnProposalIDs {
		t.withdrawProposal(author, id)
	}
	var backed []*Answer
	for _, proposal := range r.Proposals {
		answer := &Answer{ProposalID: proposal.ID, Author: author, Text: proposal.Text}
		t.answers, backed = append(t.answers, answer), append(backed, answer)
	}
	if r.Purpose != rt.PurposeSpeak {
		for _, answer := range backed {
			answer.setStance(rt.ClaimCheck{Checker: author, Stance: reply.Support})
		}
		return
	}
	backed = append(backed, sliceutil.Filter(t.answers, func(a *Answer) bool { return slices.Contains(r.BackedProposalIDs, a.ProposalID) })...)
	for _, snapshot := range slices.Backward(t.snapshots[r.BackedParticipant]) {
		if snapshot.seq <= r.LastVisibleSeq {
			backed, t.backedTexts[snapshot.answer] = append(backed, snapshot.answer), snapshot.text
			break
		}
	}
	// A retried draft follows its author's cross-check, but its prompt excludes the other answers, so the stances on them are
	// retained.
	keepsStances := t.snapshots[author] == nil && r.BackedProposalIDs == nil && r.BackedParticipant == ""
	position := t.updatePosition(author, r)
	if backed == nil {
		if r.PreviousPosition == "" && t.primary[author] != nil || position == nil {
			return
		}
		backed = []*Answer{position}
	}
	t.primary[author] = backed[0]
	for _, answer := range t.answers {
		answer.Backers = slices.DeleteFunc(answer.Backers, func(name string) bool { return name == author && !keepsStances })
	}
	for _, answer := range backed {
		answer.setStance(rt.ClaimCheck{Checker: author, Stance: reply.Support})
	}
}

// withdrawProposal removes the Backers of proposal id, except participants other than author that referenced it, possibly in the
// same round as the withdrawal.
func (t *answerTracker) withdrawProposal(author string, id int) {
	for _, answer := range t.answers {
		if answer.ProposalID == id {
			if t.primary[author] == answer {
				delete(t.primary, author)
			}
			answer.Backers = slices.DeleteFunc(answer.Backers, func(name string) bool { return t.primary[name] != answer })
		}
	}
}

// updatePosition returns the position of author after r, or nil if it has none. A paraphrase retains its Backers; a declared
// change resets them.
func (t *answerTracker) updatePosition(author string, r *rt.Reply) *Answer {
	position, text := t.positions[author], cmp.Or(r.Position, r.Excerpt)
	if text == "" || r.Position == "" && position != nil && !position.IsExcerpt {
		return position
	}
	if position == nil || r.PreviousPosition != "" {
		position = &Answer{Author: author}
		t.positions[author], t.answers = position, append(t.answers, position)
	}
	position.Text, position.IsExcerpt = text, r.Position == ""
	return position
}

func (t *answerTracker) applyChecks(proposal rt.CheckedProposal) {
	for _, answer := range t.answers {
		if proposal.IsPosition && answer == t.positions[proposal.Author] || !proposal.IsPosition && answer.ProposalID == proposal.ID {
			for _, check := range proposal.Checks {
				if answer.setStance(check); check.Stance == reply.Support {
					t.backedTexts[answer] = proposal.Text
				}
			}
		}
	}
}

// countPrimaryBackers returns the number of participants whose primary answer is a.
func (t *answerTracker) countPrimaryBackers(a Answer) (count int) {
	for _, primary := range t.primary {
		if primary.ProposalID == a.ProposalID && primary.Author == a.Author && primary.Text == a.Text {
			count++
		}
	}
	return count
}

// setStance replaces the earlier stance of check's author on a. It ignores reply.Pass.
func (a *Answer) setStance(check rt.ClaimCheck) {
	if check.Stance == reply.Pass {
		return
	}
	a.Backers = slices.DeleteFunc(a.Backers, func(name string) bool { return name == check.Checker })
	a.Objections = slices.DeleteFunc(a.Objections, func(c rt.ClaimCheck) bool { return c.Checker == check.Checker })
	if check.Stance == reply.Support {
		a.Backers = append(a.Backers, check.Checker)
	} else {
		a.Objections = append(a.Objections, check)
	}
}
