package rt

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// UserError is a sentence for the user from another package. This package returns a Message instead. No state has changed.
type UserError string

func (e UserError) Error() string { return string(e) }

// UserErrorf returns a UserError with a formatted message.
func UserErrorf(format string, args ...any) error { return UserError(fmt.Sprintf(format, args...)) }

// Sentence is text for the user that can end with a suggested command. As an error, it is a UserError.
type Sentence struct{ Text, Command string }

func (s Sentence) Error() string {
	if s.Command == "" {
		return s.Text
	}
	return s.Text + ": " + s.Command
}

func (s Sentence) Unwrap() error { return UserError(s.Error()) }

// ValidationError wraps a user error that is caused by the input itself, not by branch state or permissions.
type ValidationError struct{ UserError error }

func (e ValidationError) Error() string { return e.UserError.Error() }
func (e ValidationError) Unwrap() error { return e.UserError }

// ValidationErrorf returns a ValidationError with a formatted message.
func ValidationErrorf(format string, args ...any) error {
	return ValidationError{UserErrorf(format, args...)}
}

// IsUserError reports whether err wraps a UserError or a Message.
func IsUserError(err error) bool {
	return errors.As(err, new(UserError)) || errors.As(err, new(MessageKind))
}

// validateText returns a ValidationError if text is blank or exceeds limit characters. fieldName, such as "topic", appears in
// the message.
func validateText(fieldName, text string, limit int) error {
	if IsBlank(text) {
		return ValidationError{Message{Kind: ErrEmptyText, Name: fieldName}}
	}
	if n := utf8.RuneCountInString(text); n > limit {
		return ValidationError{Message{Kind: ErrTextTooLong, Name: fieldName, Count: n, Limit: limit}}
	}
	return nil
}
