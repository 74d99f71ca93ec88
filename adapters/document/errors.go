package document

import "fmt"

// Reason classifies why Convert rejected a file.
type Reason string

// The values of Error.Reason.
const (
	ReasonEmpty       Reason = "empty"
	ReasonNoText      Reason = "no_text"
	ReasonEncrypted   Reason = "encrypted"
	ReasonCorrupt     Reason = "corrupt"
	ReasonUnsupported Reason = "unsupported"
	ReasonTooLarge    Reason = "too_large"
	ReasonTimeout     Reason = "timeout"
)

// Error reports a file that Convert rejected.
type Error struct {
	Reason Reason
	// Message states the cause and the remediation, in lower case without a final period. It never contains the file's name or text,
	// so it needs no escaping.
	Message string
}

func (e *Error) Error() string { return e.Message }

func newError(reason Reason, format string, args ...any) error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func newSizeError(subject string, limitBytes int) error {
	return newError(ReasonTooLarge, "%s is over the limit of %d MB; attach a smaller part of it", subject, limitBytes/1_000_000)
}
