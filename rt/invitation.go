package rt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// Invitation allows one guest to join. Only the hash of its code is stored.
type Invitation struct {
	Hash      string    `json:"hash"`
	ExpiresAt time.Time `json:"expires_at"`
}

// AddInvitation stores hash, the hash of a new invitation code.
func (b *Branch) AddInvitation(hash string) error {
	if err := cmp.Or(b.requireOpen(), b.requireNoReviewInProgress()); err != nil {
		return err
	}
	if b.Revision != nil && !b.AllowExternalUsers {
		return Message{Kind: ErrInvitationForbidden, Name: b.Revision.Project}
	}
	b.Invitations = slices.DeleteFunc(b.Invitations, func(i Invitation) bool { return b.isDue(i.ExpiresAt) })
	if len(b.Participants)+len(b.Invitations) >= MaxParticipants {
		return Message{Kind: ErrInvitationLimit, Limit: MaxParticipants}
	}
	b.Invitations = append(b.Invitations, Invitation{hash, b.now.Add(InvitationTTL)})
	return nil
}

// HasValidInvitation reports whether the invitation with hash is unused and unexpired at time now.
func (b *Branch) HasValidInvitation(hash string, now time.Time) bool {
	return b.RunState.AcceptsTurns() && slices.ContainsFunc(b.Invitations, func(i Invitation) bool { return i.Hash == hash && now.Before(i.ExpiresAt) })
}

var guestNamePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,31}$`)

// AddGuest consumes the invitation codeHash, adds a guest and returns its normalized name. The guest is not eligible for items
// that are already open. The names in configured are reserved, because those participants may have replied earlier or be added
// later.
func (b *Branch) AddGuest(codeHash, name, tokenHash string, configured ...Participant) (string, error) {
	if !b.HasValidInvitation(codeHash, b.now) {
		return "", ErrInvalidInvitation
	}
	name = strings.Join(strings.Fields(reply.Sanitize(name)), "-")
	if !guestNamePattern.MatchString(name) {
		return "", ValidationError{ErrInvalidGuestName}
	}
	if b.isNameTaken(name, configured) {
		return "", Message{Kind: ErrGuestNameTaken, Name: name}
	}
	if err := b.appendParticipant(Participant{Name: name, Model: "guest"}); err != nil {
		return "", err
	}
	participant := b.ParticipantByName(name)
	participant.TokenHash, participant.OnlineUntil = tokenHash, b.now.Add(presenceTTL)
	b.Invitations = slices.DeleteFunc(b.Invitations, func(i Invitation) bool { return i.Hash == codeHash })
	b.postJoinNotice(Message{Kind: NoticeGuestJoined, Name: name})
	b.enqueueEdit(openingSeq)
	return name, nil
}

func (b *Branch) isNameTaken(name string, configured []Participant) bool {
	reserved := slices.Concat(b.ParticipantNames(), []string{AllKeyword, GuestsKeyword, "moderator", "roundtable"},
		sliceutil.Map(configured, func(p Participant) string { return p.Name }),
		sliceutil.Map(slices.Concat(b.Moderators, b.JoinedVoters), func(p Person) string { return p.Name }))
	for _, item := range b.Items {
		reserved = append(reserved, VoterNames(item.Voters)...)
	}
	return slices.ContainsFunc(reserved, func(other string) bool { return strings.EqualFold(other, name) })
}
