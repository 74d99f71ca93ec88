package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"roundtable/bot/turns"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// ReportedError is an error that a CLI reported in its event stream.
type ReportedError struct {
	Message string
	// HTTPStatus is the API's status code or the closest equivalent, or 0 if unknown.
	HTTPStatus int
	// RetryAfter is the delay that the server requested.
	RetryAfter time.Duration
	// IsRefusal is set if the model or a content filter declined to answer.
	IsRefusal bool
}

// classifyFailure builds the failure for a turn that ended without a reply. reported may be nil.
func (e *Engine) classifyFailure(reported *ReportedError, exit exitStatus) *turns.Failure {
	name, summary := e.driver.Name, "failed"
	if reported == nil {
		reported, summary = &ReportedError{}, "ended without an answer"
	}
	detail := e.sanitizeMessage(cmp.Or(reported.Message, exit.describeFailure()))
	switch status := cmp.Or(reported.HTTPStatus, e.driver.HTTPStatusByExitCode[exit.code]); {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return newPermanentFailure("%s could not log in (%s): %s.", name, detail, e.driver.LoginHint)
	case status == http.StatusTooManyRequests:
		summary = "is rate limited"
	case status == http.StatusRequestEntityTooLarge || turns.ContextOverflow.MatchString(reported.Message):
		return turns.NewOverflowFailure(name+": "+detail, "Set the engine's model to one with a larger context")
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusRequestTimeout:
		return newPermanentFailure("%s was refused: %s.", name, detail)
	}
	return &turns.Failure{Cause: fmt.Sprintf("%s %s: %s.", name, summary, detail), Retryable: true, Status: reported.HTTPStatus, RetryAfter: reported.RetryAfter}
}

var urlCredentialsPattern = regexp.MustCompile(`://[^/\s]*@`)

// sanitizeMessage redacts credentials from detail and truncates it to one line of 300 characters.
func (e *Engine) sanitizeMessage(detail string) string {
	secrets := []string{e.config.APIKey}
	for _, name := range e.driver.ListCredentialVars() {
		secrets = append(secrets, os.Getenv(name))
	}
	for _, secret := range secrets {
		if secret != "" {
			detail = strings.ReplaceAll(detail, secret, "[secret]")
		}
	}
	detail = urlCredentialsPattern.ReplaceAllString(detail, "://")
	return reply.Truncate(strings.TrimRight(rt.CollapseWhitespace(detail), "."), 300)
}

// newPermanentFailure returns a non-retryable failure.
func newPermanentFailure(format string, args ...any) *turns.Failure {
	return &turns.Failure{Cause: fmt.Sprintf(format, args...)}
}
