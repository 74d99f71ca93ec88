package report

import (
	"cmp"
	"slices"
	"time"

	"roundtable/rt"
)

var phaseNames = map[rt.Phase]string{
	rt.PhaseImplementing: "implementing", rt.PhaseInReview: "in review", rt.PhaseReworking: "reworking",
	rt.PhasePassed: "passed review", rt.PhaseNeedsInput: "stopped for a person",
}

// FormatPhase returns the public name of phase, for JSON and cards.
func FormatPhase(phase rt.Phase) string { return phaseNames[phase] }

// New builds a Report from the current state of b and its log. entryText is render.EntryText, which this package cannot import.
func New(b *rt.Branch, log rt.Log, entryText func(rt.Entry) string) Report {
	r := Report{
		ID: b.ID, Topic: b.Topic, State: b.RunState, Mode: b.Mode, Usage: convertUsage(b.TotalUsage),
		Kind: string(b.Kind), Status: b.MergeStatus, Parent: b.Parent, Review: newReviewResult(b.ReviewResult), Phase: FormatPhase(b.Phase), Participants: []Participant{},
		Rounds: []Round{}, OutOfRoundTurns: []Turn{},
		Summary: newSummary(b, log), Claims: mapSlice(log.ListClaims(), newClaim), Proposals: listProposals(log),
		Items:     mapSlice(b.Items, func(item rt.Item) Item { return newItem(item, log) }),
		Positions: mapSlice(log.LatestPositions(b.Participants), func(p rt.Position) Position { return Position{p.Participant, p.Text, p.IsExcerpt} }),
	}
	for _, p := range b.Participants {
		noAccessReason := ""
		if b.Revision != nil {
			noAccessReason = cmp.Or(p.NoAccessReason, p.LastNoAccessReason)
		}
		r.Participants = append(r.Participants, Participant{p.Name, p.Model, p.Role, p.IsOnline(), convertUsage(p.TotalUsage), noAccessReason})
	}
	for _, e := range log {
		e.Text = entryText(e)
		r.addEntry(b, log, e)
	}
	return r
}

func newItem(item rt.Item, log rt.Log) Item {
	result := Item{
		Number: item.Number, Version: item.Version, Text: item.Text, Outcome: item.Outcome, Override: (*Override)(item.Override),
		Ballots: newBallots(item.VisibleBallots()), MissingVoters: rt.VoterNames(item.MissingVoters()), DecidedBy: item.DecidedBy(),
		Options: item.Options, Chosen: item.Chosen, Quorum: item.Quorum, Sealed: item.IsSealed(),
		Approvers:   mapSlice(item.Approvers, func(p rt.Person) string { return p.Name }),
		AddedVoters: mapSlice(item.Additions, func(a rt.VoterAddition) string { return a.Voter.Name }),
	}
	if !item.Deadline.IsZero() {
		result.Deadline, result.Quorum = item.Deadline.UTC().Format(time.RFC3339), item.GetQuorum()
	}
	for _, v := range log.ListVersions(item) {
		history := mapSlice(v.ClosedStates, func(c rt.Item) ItemOutcome { return ItemOutcome{c.Outcome, (*Override)(c.Override)} })
		result.Versions = append(result.Versions, ItemVersion{v.Version, v.Text, v.Outcome, newBallots(v.VisibleBallots()), newBallots(v.ChangedBallots), history})
	}
	return result
}

func newBallots(ballots []rt.Ballot) []Ballot {
	return mapSlice(ballots, func(b rt.Ballot) Ballot {
		return Ballot{b.Voter.Name, b.Choice, b.Reason, b.Advisory, b.Voter.IsHuman(), b.Amendment}
	})
}

func (r *Report) addEntry(b *rt.Branch, log rt.Log, e rt.Entry) {
	turn := Turn{Participant: e.Author, Status: rt.ParticipantDone, Text: e.Text}
	if e.Reply != nil {
		turn.Scripted, turn.Citations, turn.FilesRead = e.Reply.Scripted, mapSlice(e.Reply.Citations, newCitation), e.Reply.FilesRead
		turn.Confidence, turn.WouldChangeIf, turn.Question = e.Reply.Confidence, e.Reply.WouldChangeIf, e.Reply.Question
		turn.Model, turn.NoCodeAccess, turn.Truncated = e.Reply.Model, e.Reply.NoAccessReason, e.Reply.Truncated
	}
	if e.Kind == rt.EntrySteeringNote || e.Kind == rt.EntryNoteQueued {
		note := log.FindNote(e)
		if turn.Strike = (*Override)(note.Strike); note.SteeringRound == 0 {
			r.OutOfRoundTurns = append(r.OutOfRoundTurns, turn)
		}
	}
	if e.Kind == rt.EntryTurnFailed {
		turn.Status, turn.Text, turn.Error = rt.ParticipantFailed, "", e.Text
	}
	switch {
	case e.Kind == rt.EntryRoundStarted:
		round := Round{Number: e.Round, Kind: e.RoundSnapshot.Kind, Turns: []Turn{}}
		for _, member := range log.FindRound(b, e.Seq).Participants {
			round.Turns = append(round.Turns, Turn{Participant: member.Name, Status: member.Status})
		}
		r.Rounds = append(r.Rounds, round)
	case e.Kind == rt.EntrySteeringNote:
		if len(r.Rounds) < e.Round {
			r.Rounds = append(r.Rounds, Round{Number: e.Round, Kind: rt.SteeringRound})
		}
		r.Rounds[e.Round-1].Turns = append(r.Rounds[e.Round-1].Turns, turn)
	case isOutOfRound(b, e):
		r.OutOfRoundTurns = append(r.OutOfRoundTurns, turn)
	case e.Reply != nil && e.Reply.Purpose != rt.PurposeVote:
		turns := r.Rounds[e.Round-1].Turns
		// The round's status takes precedence: a failed turn may have been retried, and an unparsable check counts as failed.
		i := slices.IndexFunc(turns, func(t Turn) bool { return t.Participant == e.Author })
		if i >= 0 && turns[i].Status == turn.Status {
			if turns[i].Text != "" {
				turn.Text = turns[i].Text + "\n" + turn.Text
			}
			turns[i] = turn
		}
	}
}

// isOutOfRound reports whether e is a question, an answer, a comment or a task outside any round.
func isOutOfRound(b *rt.Branch, e rt.Entry) bool {
	if e.Reply != nil {
		return b.Kind.IsOneToOne() || e.Reply.Purpose == rt.PurposeAnswer
	}
	return e.Kind == rt.EntryQuestion || e.Kind == rt.EntryComment || e.Kind == rt.EntryTaskAssigned && e.Text != ""
}

func newReviewResult(r *rt.ReviewResult) *ReviewResult {
	if r == nil {
		return nil
	}
	return &ReviewResult{
		Verdict: r.Verdict, Commit: r.Commit,
		ReviewerVerdicts: mapSlice(r.ReviewerVerdicts, func(v rt.ReviewerVerdict) ReviewerVerdict { return ReviewerVerdict(v) }),
		OmittedFiles:     mapSlice(r.OmittedFiles, func(o rt.Omission) Omission { return Omission(o) }),
		Findings:         newFindings(r.ListFindings()),
		Dropped:          newFindings(r.ListDroppedFindings()),
	}
}

// newFindings returns one element for each claim of groups, duplicates included, ordered by severity and then by ID.
func newFindings(groups []rt.Finding) (findings []Finding) {
	for _, group := range groups {
		for _, c := range group.ListClaims() {
			finding := Finding{
				ID: c.ID, Author: c.Author, Text: c.Text, Citations: mapSlice(c.Citations, newCitation), Result: c.Result, Strike: (*Override)(c.Strike),
				Checks: mapSlice(c.Checks, newClaimCheck), Severity: c.Severity, Status: group.Status, Finders: group.ListFinders(),
			}
			if c.ID != group.ID {
				finding.DuplicateOf = group.ID
			}
			findings = append(findings, finding)
		}
	}
	slices.SortFunc(findings, func(x, y Finding) int { return cmp.Or(x.Severity.Rank()-y.Severity.Rank(), x.ID-y.ID) })
	return findings
}

func newClaim(c rt.Claim) Claim {
	return Claim{c.Label(), c.Author, c.Text, c.Result, mapSlice(c.Checks, newClaimCheck), mapSlice(c.Citations, newCitation)}
}

func newClaimCheck(c rt.ClaimCheck) ClaimCheck {
	result := ClaimCheck{Checker: c.Checker, Stance: c.Stance, Reason: c.Reason, Citations: mapSlice(c.Citations, newCitation)}
	if c.SameAs != 0 {
		result.SameAs = rt.Claim{ID: c.SameAs}.Label()
	}
	return result
}

func newCitation(c rt.Citation) Citation {
	return Citation{c.RawPath, c.Path, c.StartLine, c.EndLine, c.Quote, c.Found, c.Lines, c.Problem, c.Page, c.Section}
}

// mapSlice never returns nil, so that an empty list is encoded as [] and not null.
func mapSlice[From, To any](values []From, convert func(From) To) []To {
	result := make([]To, len(values))
	for i, value := range values {
		result[i] = convert(value)
	}
	return result
}

func convertUsage(u rt.Usage) Usage {
	return Usage{Input: u.Input, CachedInput: u.CachedInput, Output: u.Output, USD: u.USD, CostComplete: !u.Unpriced, Estimated: u.Estimated}
}
