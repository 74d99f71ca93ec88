package moderator

import (
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

// NewMissingDocumentsError returns the error for a command in branch that refers to the omitted documents.
func NewMissingDocumentsError(omitted []rt.DocumentRef, branch rt.BranchID, canContinue bool) error {
	remedy := "Try again with another copy"
	if canContinue {
		remedy = "Send it again with another copy attached, or go on without it"
	}
	text := render.DescribeOmittedDocuments(omitted) + " Nothing has been done yet. " + remedy + "."
	return command.MissingDocumentsError{UserError: rt.UserError(text), Branch: branch, CanContinue: canContinue}
}

// attachDocuments adds inv.Documents to b. An omitted document rejects the command unless AllowMissingDocuments is set.
func (inv *Invocation) attachDocuments(b *rt.Branch) error {
	omitted, err := b.AttachDocuments(inv.Actor, inv.Documents)
	if len(omitted) == 0 || inv.AllowMissingDocuments {
		return err
	}
	return NewMissingDocumentsError(omitted, b.ID, inv.Spec != command.Attach || len(omitted) < len(inv.Documents))
}

// addAttachmentComment handles the optional text of attach. Apply has already added the documents.
func addAttachmentComment(inv *Invocation, b *rt.Branch) error {
	if inv.Text == "" {
		return nil
	}
	return b.AddComment(inv.Actor, inv.Text, inv.AlreadyPosted)
}
