package rt

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

const (
	// InvitationTTL is how long an invitation is valid.
	InvitationTTL = 30 * time.Minute
	// A guest is online for presenceTTL after a poll, which covers the time between polls. The branch state is rewritten only when
	// less than presenceRenewalThreshold remains.
	presenceTTL              = 5 * time.Minute
	presenceRenewalThreshold = 3 * time.Minute
)

// IsGuest reports whether the participant is an external terminal agent rather than an engine.
func (p ParticipantState) IsGuest() bool { return p.TokenHash != "" }

// IsOnline reports whether the participant can be granted a turn.
func (p ParticipantState) IsOnline() bool { return !p.IsGuest() || !p.OnlineUntil.IsZero() }

// FindGuestByTokenHash returns the guest with tokenHash, or ErrInvalidGuestToken.
func (b *Branch) FindGuestByTokenHash(tokenHash string) (*ParticipantState, error) {
	if participant := sliceutil.Find(b.Participants, func(p ParticipantState) bool { return p.IsGuest() && p.TokenHash == tokenHash }); participant != nil {
		return participant, nil
	}
	return nil, ErrInvalidGuestToken
}

// FindActiveTurn returns the running turn of guest, else its first granted turn, else nil.
func (b *Branch) FindActiveTurn(guest *ParticipantState) *Turn {
	return cmp.Or(
		sliceutil.Find(b.Turns, func(t Turn) bool { return t.Participant == guest.Name && t.Running }),
		sliceutil.Find(b.Turns, func(t Turn) bool { return t.Participant == guest.Name }))
}

// ListItemsAwaitingBallot returns the open items that lack a ballot from guest.
func (b *Branch) ListItemsAwaitingBallot(guest *ParticipantState) []*Item {
	return sliceutil.Filter(b.listOpenItems(), func(i *Item) bool { return Voter{Name: guest.Name}.isIn(i.MissingVoters()) })
}

// IsGuestDone reports whether the branch has ended and guest has no pending turn or ballot.
func (b *Branch) IsGuestDone(guest *ParticipantState) bool {
	return !b.RunState.AcceptsTurns() && b.FindActiveTurn(guest) == nil && len(b.ListItemsAwaitingBallot(guest)) == 0
}

// PollRequiresWrite reports whether RecordPoll must run at time now. If not, the poll is read-only.
func (b *Branch) PollRequiresWrite(guest *ParticipantState, now time.Time) bool {
	turn := b.FindActiveTurn(guest)
	return !b.IsGuestDone(guest) && (guest.OnlineUntil.Sub(now) < presenceRenewalThreshold || turn != nil && !turn.Running)
}

// RecordPoll renews the presence of guest and starts its next turn.
func (b *Branch) RecordPoll(guest *ParticipantState) {
	if turn := b.FindActiveTurn(guest); turn != nil && !turn.Running {
		turn.Attempt++
		turn.Running, turn.Deadline = true, b.now.Add(b.TurnTimeout)
		b.enqueueEdit(turn.RequestSeq)
	}
	b.renewPresence(guest)
}

// renewPresence extends guest.OnlineUntil. With a running turn it extends at least to the turn's deadline, even if the turn is
// stopped later.
func (b *Branch) renewPresence(guest *ParticipantState) {
	if b.IsGuestDone(guest) {
		return
	}
	if !guest.IsOnline() {
		b.postNotice(Message{Kind: NoticeGuestOnline, Name: guest.Name})
		b.enqueueEdit(openingSeq)
	}
	guest.OnlineUntil = b.now.Add(presenceTTL)
	if timer := b.getGuestDeadline(guest); timer.After(guest.OnlineUntil) {
		guest.OnlineUntil = timer
	}
}

// SubmitGuestReply ends the turn id of guest with result.
func (b *Branch) SubmitGuestReply(guest *ParticipantState, id TurnID, result TurnResult) error {
	turn := b.FindTurn(id)
	switch {
	case turn == nil || turn.Participant != guest.Name || !turn.Running:
		return Message{Kind: ErrTurnNotActive, Number: int(id)}
	case reply.DetectErrorText(result.Text) != "":
		return ValidationError{Message{Kind: ErrUnusableGuestReply, Text: reply.DetectErrorText(result.Text)}}
	}
	firstEntryIndex := len(b.change.Entries)
	b.EndTurn(*turn, result)
	for _, entry := range b.change.Entries[firstEntryIndex:] {
		if entry.Kind == EntryReply || entry.Kind == EntryRawReply {
			entry.Reply.GuestTurnID = id
		}
	}
	b.renewPresence(guest)
	return nil
}

// CastGuestBallot records the ballot of guest on one item version. It does not require a turn.
func (b *Branch) CastGuestBallot(guest *ParticipantState, number, version int, choice reply.Choice, reason, amendment string) error {
	voter, reason, amendment := Voter{Name: guest.Name}, strings.TrimSpace(reason), CollapseWhitespace(amendment)
	if item, err := b.FindItem(number); err == nil && item.Version == version {
		if existing := item.findBallot(voter); existing != nil && existing.Choice == choice && existing.Reason == reason && existing.Amendment == amendment {
			return nil // idempotent retry, possibly of the ballot that closed the item
		}
	}
	item, err := b.findOpenItem(number)
	if err != nil {
		return err
	}
	if version != item.Version {
		return Message{Kind: ErrStaleItemVersion, Number: item.Number, Count: item.Version, Version: version}
	}
	ballot := Ballot{Voter: voter, Choice: choice, Reason: reason, Amendment: amendment, Advisory: !voter.isIn(item.EligibleVoters())}
	if err := b.validateBallot(item, ballot); err != nil {
		return err
	}
	if amendment != "" {
		if err := validateText("amendment", amendment, MaxReasonChars); err != nil {
			return err
		}
	}
	b.recordBallot(item, ballot)
	b.revokeTurns(func(t Turn) bool { return t.Item == item.Number && t.Participant == guest.Name })
	b.renewPresence(guest)
	return nil
}

// getGuestDeadline returns the deadline of the running turn of guest, or else guest.OnlineUntil.
func (b *Branch) getGuestDeadline(guest *ParticipantState) time.Time {
	if turn := b.FindActiveTurn(guest); turn != nil && turn.Running {
		return turn.Deadline
	}
	return guest.OnlineUntil
}

// expireGuests fails the turns of guests that have timed out or gone offline, so that they block nothing.
func (b *Branch) expireGuests() {
	for i := range b.Participants {
		guest := &b.Participants[i]
		if !guest.IsGuest() || !b.isDue(b.getGuestDeadline(guest)) {
			continue
		}
		if turn := b.FindActiveTurn(guest); turn != nil && turn.Running {
			b.recordTurnFailure(*turn, Message{Kind: FailureGuestTimeout, Duration: b.TurnTimeout})
		}
		if !b.isDue(guest.OnlineUntil) {
			continue
		}
		guest.OnlineUntil = time.Time{}
		b.postNotice(Message{Kind: NoticeGuestOffline, Name: guest.Name})
		b.enqueueEdit(openingSeq)
		for _, turn := range sliceutil.Filter(b.Turns, func(t Turn) bool { return t.Participant == guest.Name }) {
			b.releaseTurn(turn, ParticipantFailed)
		}
		b.PendingAnswers = slices.DeleteFunc(b.PendingAnswers, func(a PendingAnswer) bool { return a.Participant == guest.Name })
		if roundParticipant := b.findRoundParticipant(Turn{Round: b.Round.Number, Participant: guest.Name}); roundParticipant != nil && roundParticipant.Status == ParticipantWaiting {
			roundParticipant.Status = ParticipantFailed
		}
	}
}
