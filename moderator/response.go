package moderator

import (
	"errors"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
)

// Response is the private response to an Input. If Card and Form are nil, the result appears in the thread.
type Response struct {
	Card *card.Card
	// Form is set only in response to a click or a shortcut, never to a form.
	Form *card.Form
	// Rejected is true if nothing changed. Card gives the reason and echoes any text entered in a form.
	Rejected bool
	// Reason is the error as one line of plain text, for display in a form that stays open.
	Reason string
	// ArgError is the part of Reason that describes an invalid argument, if any.
	ArgError string
	// IsValidationError is true if the input itself was invalid, as opposed to the branch state or permissions.
	IsValidationError bool
	// NeedsConfirmation is true if Card asks whether to run the rejected input anyway, so it must be shown even for a form.
	NeedsConfirmation bool
	// Branch is the branch that the input acted on or created, if any.
	Branch rt.BranchID
	// LinkLists holds the content of Card for an inbox.
	LinkLists []card.LinkList
	// Invitation is the invitation that Card displays, if any.
	Invitation *report.Invitation
}

// NewErrorResponse returns the private response for userErr. storePending is true if the response has buttons that resume in,
// which the caller must then store under id.
func NewErrorResponse(in command.Input, userErr rt.Sentence, cause error, inBranch bool, capabilities render.PlatformCapabilities, id string) (response Response, storePending bool) {
	_, invalid := errors.AsType[rt.ValidationError](cause)
	usageErr, _ := errors.AsType[command.UsageError](cause)
	missingErr, _ := errors.AsType[command.MissingDocumentsError](cause)
	rejection := render.Rejection(in, userErr, cause, inBranch, capabilities, id)
	return Response{Card: &rejection, Rejected: true, NeedsConfirmation: missingErr.CanContinue, IsValidationError: invalid, ArgError: usageErr.Problem, Reason: rt.CollapseWhitespace(userErr.Error())}, len(rejection.Buttons) > 0
}
