package rt

import (
	"slices"
	"time"
)

// maxSupersededDecisions bounds Branch.Supersedes.
const maxSupersededDecisions = 20

// DecisionLink refers to the other branch of a supersede command.
type DecisionLink struct {
	ID       BranchID `json:"id"`
	Location Location `json:"location"`
	// Title is empty if the readers of the link may not see the other branch.
	Title    string    `json:"title,omitempty"`
	LinkedAt time.Time `json:"linked_at"`
}

func (b *Branch) newLinkTo(other *Branch) DecisionLink {
	link := DecisionLink{ID: other.ID, Location: other.Location, LinkedAt: b.now}
	// link.Title must not disclose the topic of a project without AllowExternalUsers to guests of b.
	isConfidential := func(branch *Branch) bool { return branch.Revision != nil && !branch.AllowExternalUsers }
	if other.IsVisibleAt(b.Location) && (!isConfidential(other) || isConfidential(b)) {
		link.Title = other.Title()
	}
	return link
}

// WithoutTitle returns a copy of l for readers in other channels, or nil if l is nil.
func (l *DecisionLink) WithoutTitle() *DecisionLink {
	if l == nil {
		return nil
	}
	return &DecisionLink{ID: l.ID, Location: l.Location, LinkedAt: l.LinkedAt}
}

// HasDecision reports whether an item is approved or rejected. A child's decision counts only once the child is adopted.
func (b *Branch) HasDecision() bool {
	return (b.Parent == "" || b.MergeStatus == Adopted) && slices.ContainsFunc(b.Items, func(i Item) bool { return i.Outcome.IsDecided() })
}

// CheckCanSupersede returns a user error unless b has a decision that is not superseded. This prevents cycles in the
// DecisionLink graph.
func (b *Branch) CheckCanSupersede() error {
	switch {
	case b.SupersededBy != nil:
		return Message{Kind: ErrSuperseded, Name: string(b.SupersededBy.ID)}
	case b.MergeStatus == Archived:
		return ErrFinal
	case !b.HasDecision():
		return ErrNoDecision
	case len(b.Supersedes) == maxSupersededDecisions:
		return Message{Kind: ErrSupersedeLimit, Limit: maxSupersededDecisions}
	}
	return nil
}

// Supersede records that the decisions of b replace those of old. The same transaction must call old.MarkSuperseded.
func (b *Branch) Supersede(actor Person, old *Branch) error {
	if old.ID == b.ID {
		return ValidationError{ErrSupersedeSelf}
	}
	switch err := b.CheckCanSupersede(); {
	case err != nil:
		return err
	case old.SupersededBy != nil:
		return Message{Kind: ErrAlreadySuperseded, OldName: string(old.ID), Name: string(old.SupersededBy.ID)}
	case !old.HasDecision():
		return Message{Kind: ErrNothingToSupersede, Name: string(old.ID)}
	}
	link := b.newLinkTo(old)
	b.Supersedes = append(b.Supersedes, link)
	b.postNotice(Message{Kind: NoticeSupersedes, Actor: actor.Name, Name: string(link.ID), Text: link.Title})
	b.enqueueEdit(openingSeq)
	return nil
}

// MarkSuperseded records that successor has replaced the decisions of b. It also notifies the parent, which holds b's summary.
func (b *Branch) MarkSuperseded(actor Person, successor *Branch) {
	link := b.newLinkTo(successor)
	b.SupersededBy = &link
	b.postNotice(Message{Kind: NoticeSuperseded, Actor: actor.Name, Name: string(link.ID), Text: link.Title})
	b.enqueueEdit(openingSeq)
	b.change.ParentMutations = append(b.change.ParentMutations, func(parent *Branch) error {
		parent.postNotice(Message{Kind: NoticeChildSuperseded, Name: string(b.ID), Text: b.Title()})
		return nil
	})
}

// ListSupersededChildren returns the adopted children whose decisions have since been superseded.
func (l Log) ListSupersededChildren() (ids []BranchID) {
	for _, e := range l {
		if e.Message != nil && e.Message.Kind == NoticeChildSuperseded {
			ids = append(ids, BranchID(e.Message.Name))
		}
	}
	return ids
}
