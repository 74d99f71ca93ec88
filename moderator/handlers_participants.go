package moderator

import (
	"roundtable/moderator/render"
	"roundtable/rt"
)

func addParticipant(inv *Invocation, b *rt.Branch) error {
	p, err := inv.Settings.findParticipant(inv.Names[0])
	if err != nil {
		return err
	}
	return b.AddParticipant(inv.Actor, p)
}

func inviteGuest(inv *Invocation, b *rt.Branch) error {
	if err := inv.Settings.requirePublicURL(); err != nil {
		return err
	}
	code := NewSecret(b.ID)
	_, hash := ParseSecret(code)
	inv.Invitation = new(render.NewInvitation(inv.Settings.PublicURL, code))
	return b.AddInvitation(hash)
}
