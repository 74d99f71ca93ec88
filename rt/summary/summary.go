// Package summary derives a roundtable's leading answer, supporting claims and disputed claims from the log. It is deterministic
// and calls no model.
package summary

import (
	"cmp"
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/reply"
)

const maxReasons = 3

// Summary is the state of a debate.
type Summary struct {
	ParticipantCount int
	// IsSingleModel is true if several participants all run on one model, so that their agreement is weak evidence.
	IsSingleModel bool
	// IsChecked is true once a cross-check has ended.
	IsChecked bool
	// Answers holds every answer that has a backer, the leader first. Tied holds the others with as many backers as the leader.
	Answers, Tied []Answer
	// OtherSide is the highest-ranked answer with a backer that is not in Answers[0].Backers, or nil.
	OtherSide *Answer
	// Reasons holds promoted claims by the leader's backers. Doubts holds the contested, rejected and partly true claims.
	Reasons, Doubts []rt.ClaimGroup
	// UncheckedCount is the number of claims that nobody has checked.
	UncheckedCount int
	Questions      []Question
}

// Question is a participant's question for the team.
type Question struct{ Participant, Text string }

// Build returns the summary of log. It reads only the participants from b.
func Build(b *rt.Branch, log rt.Log) Summary {
	s := Summary{
		ParticipantCount: len(b.Participants), IsSingleModel: hasSingleModel(b.Participants),
		Answers: ListAnswers(b.ParticipantNames(), log), Questions: listQuestions(b.ParticipantNames(), log),
		IsChecked: slices.ContainsFunc(log, func(e rt.Entry) bool { return e.Kind == rt.EntryRoundEnded && e.RoundSnapshot.Kind == rt.CheckRound }),
	}
	var leaderBackers []string
	if len(s.Answers) > 0 {
		leaderBackers = s.Answers[0].Backers
		s.Tied = sliceutil.Filter(s.Answers[1:], func(a Answer) bool { return len(a.Backers) == len(leaderBackers) })
		s.OtherSide = sliceutil.Find(s.Answers, func(a Answer) bool {
			return slices.ContainsFunc(a.Backers, func(name string) bool { return !slices.Contains(leaderBackers, name) })
		})
	}
	s.addClaims(log.ListClaims(), leaderBackers)
	return s
}

func (s *Summary) addClaims(claims []rt.Claim, leaderBackers []string) {
	for _, group := range rt.GroupClaims(claims) {
		members := append([]rt.Claim{group.Claim}, group.Duplicates...)
		caveatIndex := slices.IndexFunc(members, func(c rt.Claim) bool { return len(c.ChecksWithStance(reply.Partly)) > 0 })
		switch {
		case group.Result == rt.Struck:
		case group.Result == rt.Contested, group.Result == rt.Refuted:
			s.Doubts = append(s.Doubts, group)
		case caveatIndex >= 0:
			members[0], members[caveatIndex] = members[caveatIndex], members[0]
			s.Doubts = append(s.Doubts, rt.ClaimGroup{Claim: members[0], Duplicates: members[1:]})
		case group.Result == rt.Unverified:
			s.UncheckedCount += len(sliceutil.Filter(members, func(c rt.Claim) bool { return len(c.Checks) == 0 }))
		case slices.ContainsFunc(members, func(c rt.Claim) bool { return slices.Contains(leaderBackers, c.Author) }):
			s.Reasons = append(s.Reasons, group)
		}
	}
	doubtOrder := []rt.ClaimResult{rt.Contested, rt.Refuted, rt.Unverified, rt.Promoted}
	slices.SortStableFunc(s.Doubts, func(x, y rt.ClaimGroup) int {
		return slices.Index(doubtOrder, x.Result) - slices.Index(doubtOrder, y.Result)
	})
	// Sort claims that several participants made independently first, then by scoreCitations.
	slices.SortStableFunc(s.Reasons, func(x, y rt.ClaimGroup) int {
		return cmp.Or(len(y.Duplicates)-len(x.Duplicates), scoreCitations(y.Claim)-scoreCitations(x.Claim))
	})
	s.Reasons = s.Reasons[:min(len(s.Reasons), maxReasons)]
}

// scoreCitations returns -1 if a citation of c was not found, 0 if it has none, and otherwise 1.
func scoreCitations(c rt.Claim) int {
	if slices.ContainsFunc(c.Citations, func(citation rt.Citation) bool { return !citation.Found }) {
		return -1
	}
	return min(len(c.Citations), 1)
}

func hasSingleModel(participants []rt.ParticipantState) bool {
	return len(participants) > 1 && !slices.ContainsFunc(participants, func(p rt.ParticipantState) bool {
		return p.Model != participants[0].Model || p.Scripted || p.IsGuest()
	})
}

// listQuestions returns the distinct questions in the latest round reply of each of names.
func listQuestions(names []string, log rt.Log) (questions []Question) {
	latest := map[string]string{}
	for _, e := range log {
		if e.Kind == rt.EntryReply && e.Reply.Purpose == rt.PurposeSpeak {
			latest[e.Author] = e.Reply.Question
		}
	}
	for _, name := range names {
		if text := latest[name]; text != "" && !slices.ContainsFunc(questions, func(q Question) bool { return q.Text == text }) {
			questions = append(questions, Question{name, text})
		}
	}
	return questions
}
