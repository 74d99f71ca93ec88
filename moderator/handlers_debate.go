package moderator

import (
	"fmt"
	"strings"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

func addComment(inv *Invocation, b *rt.Branch) error {
	if inv.AlreadyPosted {
		inv.Confirmation.Text = "Noted as a comment for the next round."
	}
	return b.AddComment(inv.Actor, inv.Text, inv.AlreadyPosted)
}

func steerBranch(inv *Invocation, b *rt.Branch) error {
	switch {
	case b.Kind == rt.KindImplementation:
		return b.RequestRework(inv.Actor, inv.Text)
	case b.Kind.IsOneToOne():
		return b.AskQuestion(inv.Actor, b.ParticipantNames(), inv.Text)
	case b.Round.InProgress:
		inv.Confirmation.Text = fmt.Sprintf("Your note is queued until round %d ends.", b.Round.Number)
	}
	return b.AddSteeringNote(inv.Actor, inv.Text)
}

func askQuestion(inv *Invocation, b *rt.Branch) error {
	// In a chat the entire line is the question, so strip a leading participant name.
	if name, rest := command.CutWord(inv.Text); b.Kind.IsOneToOne() && rest != "" && strings.EqualFold(name, b.Participants[0].Name) {
		inv.Text = rest
	}
	if !inv.canModerate(b) {
		return b.AskTeammateQuestion(inv.Actor, inv.Names, inv.Text)
	}
	return b.AskQuestion(inv.Actor, inv.Names, inv.Text)
}

func strikeClaimOrNote(inv *Invocation, b *rt.Branch) error {
	if inv.Claim == 0 {
		return b.StrikeNote(inv.Actor, inv.Log, inv.Number, inv.Text)
	}
	claim, err := inv.Log.FindClaim(inv.Claim)
	if err != nil {
		return err
	}
	return b.StrikeClaim(inv.Actor, claim, inv.Text)
}

// OfferQuestion returns a card that suggests sending a comment as a question to the participant that it addresses, or nil if
// there is none. The caller must store pending under id.
func (inv *Invocation) OfferQuestion(b *rt.Branch, in command.Input, id string) (offer *card.Card, pending command.Input) {
	name, question := command.ParseInformalQuestion(inv.Text)
	participant := b.ParticipantByName(name)
	if inv.Spec != command.Comment || inv.Actor.Is(rt.Operator) || participant == nil || b.CheckAcceptsQuestions() != nil {
		return nil, command.Input{}
	}
	return render.QuestionOffer(b, participant.Name, id), command.Input{
		Actor: in.Actor, Location: in.Location, Branch: in.Branch,
		Command: command.Ask.Name, Values: []command.ArgValue{{Name: "names", Text: participant.Name}, {Name: "text", Text: question}},
	}
}
