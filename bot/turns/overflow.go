package turns

import (
	"fmt"
	"regexp"
)

// ContextOverflow matches the messages in which servers and agent CLIs reject a prompt that exceeds the model's context.
var ContextOverflow = regexp.MustCompile(`(?i)context[ _]?(length|size|window|overflow)|(prompt|input) (is )?too (long|large)|` +
	`maximum prompt length|input token count\b.{0,20} exceeds|reduce the length of the (messages|prompt)`)

// NewOverflowFailure reports a prompt that exceeds the model's context. detail is the reported error, and remedy names
// the engine's setting, as a sentence without its period. The failure is not retried.
func NewOverflowFailure(detail, remedy string) *Failure {
	return &Failure{IsContentRejected: true, Cause: fmt.Sprintf("The prompt is too long for the model's context (%s). %s, or lower history_chars or the material. "+
		"A moderator can remove a steering note with `strike N1 REASON`.", detail, remedy)}
}
