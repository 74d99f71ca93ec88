package rt

import "slices"

// Person is a human on one platform.
type Person struct {
	Platform  Platform `json:"platform"`
	Workspace string   `json:"workspace,omitempty"`
	ID        string   `json:"id"`
	// Name is a handle without spaces. It is mutable, so Key does not include it.
	Name string `json:"name"`
}

// Operator is the user of the API token. It moderates every branch and is not an eligible voter.
var Operator = Person{Platform: Local, ID: "operator", Name: "operator"}

// Key returns an identifier that is unique across platforms and workspaces.
func (p Person) Key() string {
	return string(p.Platform) + ":" + p.Workspace + ":" + p.ID
}

// Is reports whether p and other have the same Key.
func (p Person) Is(other Person) bool { return p.Key() == other.Key() }

// IsIn reports whether people contains p.
func (p Person) IsIn(people []Person) bool { return slices.ContainsFunc(people, p.Is) }

// AddModerator makes person a moderator of the branch.
func (b *Branch) AddModerator(actor, person Person) error {
	switch {
	case b.MergeStatus != Active:
		return ErrFinal
	case person.IsIn(b.Moderators):
		return Message{Kind: ErrAlreadyModerator, Name: person.Name}
	case len(b.Moderators) == maxPeople:
		return Message{Kind: ErrModeratorLimit, Limit: maxPeople}
	}
	b.Moderators = append(b.Moderators, person)
	b.postRecordNotice(Message{Kind: NoticeModeratorAdded, Actor: actor.Name, Name: person.Name})
	b.enqueueEdit(openingSeq)
	return nil
}

// AddVoter makes person an eligible voter on items opened after this call.
func (b *Branch) AddVoter(person Person) error {
	if err := b.requireOpen(); err != nil {
		return err
	}
	switch {
	case person.Is(Operator):
		return ErrOperatorCannotJoin
	case person.IsIn(b.JoinedVoters) || person.IsIn(b.Moderators):
		return ErrAlreadyVoter
	case len(b.JoinedVoters) == maxPeople:
		return Message{Kind: ErrJoinedVoterLimit, Limit: maxPeople}
	}
	b.JoinedVoters = append(b.JoinedVoters, person)
	b.postJoinNotice(Message{Kind: NoticeVoterJoined, Name: person.Name})
	return nil
}

// IsModerator reports whether p is a moderator of the branch.
func (b *Branch) IsModerator(p Person) bool { return p.IsIn(b.Moderators) }
