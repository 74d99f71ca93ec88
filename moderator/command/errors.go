package command

import (
	"errors"
	"fmt"

	"roundtable/rt"
	"roundtable/rt/reply"
)

// AmbiguousBranchError is returned if a command sent in a channel matches several Branches.
type AmbiguousBranchError struct{ Branches []*rt.Branch }

func (e AmbiguousBranchError) Error() string { return e.Unwrap().Error() }

func (AmbiguousBranchError) Unwrap() error {
	return rt.UserError("Several roundtables are open here. Which one is that for?")
}

// OpenDescendantsError is returned for an unconfirmed command that would archive open descendants of Branch.
type OpenDescendantsError struct {
	rt.UserError
	Branch rt.BranchID
	Spec   *Spec
}

func (e OpenDescendantsError) Unwrap() error { return e.UserError }

// UsageError is returned for a known command with invalid arguments.
type UsageError struct {
	rt.ValidationError
	Spec *Spec
	// Problem is the part of the message that describes the invalid argument.
	Problem string
}

func (e UsageError) Unwrap() error { return e.ValidationError }

func newUsageError(spec *Spec, problem string) error {
	reason := fmt.Sprintf("That does not fit the command “%s”: %s. Try", spec.Name, problem)
	return UsageError{rt.ValidationError{UserError: rt.Sentence{Text: reason, Command: spec.Example}}, spec, problem}
}

// TypoError is returned for text that is probably a mistyped command.
type TypoError struct {
	rt.UserError
	Suggested *Spec
}

func (e TypoError) Unwrap() error { return e.UserError }

// ErrStart identifies an error for text that was already parsed as a topic, so resubmitting it as a topic would fail again.
var ErrStart = errors.New("starting a roundtable")

// TruncateForError returns text as one line of at most 60 characters, for quoting in an error message.
func TruncateForError(text string) string { return rt.CollapseWhitespace(reply.Truncate(text, 60)) }

// MissingDocumentsError is returned if a command would make model calls without a document that it refers to.
type MissingDocumentsError struct {
	rt.UserError
	// Branch is the branch in which the command was given, if any.
	Branch rt.BranchID
	// CanContinue is true if the user may confirm the command without the document.
	CanContinue bool
}

func (e MissingDocumentsError) Unwrap() error { return e.UserError }
