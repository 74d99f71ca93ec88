package rt

import (
	"slices"

	"roundtable/internal/sliceutil"
)

// Mode determines which replies a participant's prompt includes.
type Mode string

// Mode values.
const (
	Sequential   Mode = "sequential"
	Deliberative Mode = "deliberative"
	Crosscheck   Mode = "crosscheck"
)

// RoundKind is the type of a round.
type RoundKind string

// RoundKind values.
const (
	DraftRound     RoundKind = "draft" // the first round
	DebateRound    RoundKind = "debate"
	CheckRound     RoundKind = "check"
	SynthesisRound RoundKind = "synthesis"
	SteeringRound  RoundKind = "steering"
)

// Round is one turn per participant, or a batch of steering notes.
type Round struct {
	Number       int                `json:"number"`
	Kind         RoundKind          `json:"kind"`
	InProgress   bool               `json:"in_progress,omitempty"`
	StartSeq     int                `json:"start_seq"` // sequence number of its EntryRoundStarted
	Participants []RoundParticipant `json:"participants,omitempty"`
	// CheckFollows is true for a draft round that started with a cross-check scheduled after it.
	CheckFollows bool `json:"check_follows,omitempty"`
	// IsRetry is true for a round that retries Branch.MissedDrafts.
	IsRetry bool `json:"is_retry,omitempty"`
	// Claims holds the claims being checked, with the checks received so far.
	Claims    []Claim           `json:"claims,omitempty"`
	Proposals []CheckedProposal `json:"proposals,omitempty"`
}

// RoundParticipant is a participant's state in one round.
type RoundParticipant struct {
	Name   string            `json:"name"`
	Status ParticipantStatus `json:"status"`
	// Sequential is true if the turn starts after the preceding turns end and sees their replies.
	Sequential bool  `json:"sequential,omitempty"`
	Usage      Usage `json:"usage"`
}

// ParticipantStatus is a participant's progress in a round.
type ParticipantStatus string

// ParticipantStatus values.
const (
	ParticipantWaiting ParticipantStatus = "waiting"
	ParticipantRunning ParticipantStatus = "running"
	ParticipantDone    ParticipantStatus = "done"
	ParticipantFailed  ParticipantStatus = "failed"
	ParticipantStopped ParticipantStatus = "stopped"
)

// UnansweredNames returns the participants whose turns failed or were stopped.
func (r Round) UnansweredNames() []string {
	return sliceutil.Map(sliceutil.Filter(r.Participants, RoundParticipant.isUnanswered), func(p RoundParticipant) string { return p.Name })
}

func (p RoundParticipant) isUnanswered() bool {
	return p.Status == ParticipantFailed || p.Status == ParticipantStopped
}

// Usage returns the total usage of the round's participants.
func (r Round) Usage() Usage {
	var sum Usage
	for _, roundParticipant := range r.Participants {
		sum = sum.Add(roundParticipant.Usage)
	}
	return sum
}

func (r Round) hasReplies() bool {
	return slices.ContainsFunc(r.Participants, func(p RoundParticipant) bool { return p.Status == ParticipantDone })
}

func (r Round) cloneWithoutClaims() *Round {
	r.Participants, r.Claims, r.Proposals = slices.Clone(r.Participants), nil, nil
	return &r
}

func (b *Branch) startRound(kind RoundKind) {
	b.Counters.RoundCount++
	round := Round{Kind: kind, Participants: b.selectRoundParticipants(kind), CheckFollows: kind == DraftRound && b.Mode == Crosscheck && b.AutoRoundsLeft > 0}
	switch {
	case kind == CheckRound:
		round.Claims, round.Proposals = sliceutil.Map(b.Claims, Claim.withObjectionsOnly), b.listProposalsToCheck()
	case kind == DraftRound, kind == DebateRound && b.Kind != KindReview:
		b.MissedDrafts = nil // every participant has a turn in this round
	}
	b.startRoundWith(round)
}

func (b *Branch) startRoundWith(round Round) {
	round.Number, round.InProgress = b.Round.Number+1, true
	b.Round = round
	b.Round.StartSeq = b.appendEntry(Entry{Kind: EntryRoundStarted, RoundSnapshot: b.Round.cloneWithoutClaims()})
}

// selectRoundParticipants returns the participants of a round of the given kind, in turn order.
func (b *Branch) selectRoundParticipants(kind RoundKind) []RoundParticipant {
	participants := b.listOnlineParticipants()
	switch kind {
	case CheckRound:
		participants = b.listCheckers()
	case SynthesisRound:
		participants = b.listNonBlindParticipants()
		index := max(0, slices.IndexFunc(participants, func(p ParticipantState) bool { return p.Role.IsSynthesizer() }))
		participants = participants[index : index+1]
	}
	isSequential := b.Mode == Sequential && kind != CheckRound
	var regularParticipants, synthesizers []RoundParticipant
	for _, participant := range participants {
		roundParticipant := RoundParticipant{Name: participant.Name, Status: ParticipantWaiting, Sequential: isSequential}
		isSynthesizer := participant.Role.IsSynthesizer() && !participant.Blind
		if isSynthesizer && (isSequential || kind == DebateRound) {
			roundParticipant.Sequential = true
			synthesizers = append(synthesizers, roundParticipant)
		} else {
			regularParticipants = append(regularParticipants, roundParticipant)
		}
	}
	return append(regularParticipants, synthesizers...)
}

// advanceRound grants the turns that can start, and ends the round when none is active.
func (b *Branch) advanceRound() {
	for b.Round.InProgress && !b.grantRoundTurns() {
		b.endRound()
		b.startAutoRound()
	}
}

// grantRoundTurns grants the turns that can start, and reports whether the round has an active turn.
func (b *Branch) grantRoundTurns() bool {
	hasActiveTurn := slices.ContainsFunc(b.Round.Participants, func(p RoundParticipant) bool { return p.Status == ParticipantRunning })
	for i := range b.Round.Participants {
		roundParticipant := &b.Round.Participants[i]
		if roundParticipant.Status != ParticipantWaiting || roundParticipant.Sequential && hasActiveTurn {
			continue
		}
		turn := Turn{Participant: roundParticipant.Name, Purpose: PurposeSpeak, Round: b.Round.Number, RequestSeq: b.Round.StartSeq, LastVisibleSeq: b.Round.StartSeq}
		switch {
		case b.Round.Kind == CheckRound:
			turn.Purpose = PurposeCheck
			if b.assignChecks(&turn); len(turn.ClaimIDs) == 0 {
				roundParticipant.Status = ParticipantDone // all of its claims were struck
				continue
			}
		case b.Round.Kind == SynthesisRound:
			turn.Purpose = PurposeSummarize
		case roundParticipant.Sequential:
			turn.LastVisibleSeq, turn.Sequential = b.Counters.EntryCount, true
		}
		turn.Draft = b.Round.Kind == DraftRound
		b.grantTurn(turn)
		roundParticipant.Status, hasActiveTurn = ParticipantRunning, true
	}
	return hasActiveTurn
}

func (b *Branch) endRound() {
	b.Round.InProgress = false
	b.change.promptModerator = true
	entry := Entry{Kind: EntryRoundEnded, RoundSnapshot: b.Round.cloneWithoutClaims()}
	if b.Round.Kind == CheckRound {
		entry.RoundSnapshot.Claims = b.tallyClaims()
		entry.RoundSnapshot.Proposals = sliceutil.Map(b.Round.Proposals, func(p CheckedProposal) CheckedProposal {
			p.Checks = slices.Clone(p.Checks)
			return p
		})
		if b.isReviewInProgress() {
			b.CheckedFindings = mergeClaims(b.CheckedFindings, entry.RoundSnapshot.Claims)
		}
	}
	if b.Round.Kind == DraftRound {
		b.recordMissedDrafts()
	}
	b.appendEntry(entry)
	b.enqueueEdit(b.Round.StartSeq)
}
