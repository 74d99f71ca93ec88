package toolloop

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"roundtable/bot/turns"
	"roundtable/rt"
)

// Failures that a Client returns.
var (
	// ErrWrongServer means that the response is not in the API's format.
	ErrWrongServer = &turns.Failure{Cause: "The server did not answer as a model server does. Check the engine's kind and base_url, which for kind openai usually ends in /v1."}
	// ErrContentFiltered means that the vendor blocked the prompt or the reply.
	ErrContentFiltered = &turns.Failure{Cause: "The model server's content filter stopped the reply.", IsContentRejected: true}
	// ErrGenerationFailed means that the finish reason reports an error.
	ErrGenerationFailed = &turns.Failure{Cause: "The model server failed in mid-reply.", Retryable: true}
)

var errReplyTooLong = &turns.Failure{Cause: fmt.Sprintf("The reply grew past the limit of %d KB and was stopped.", rt.MaxReplyBytes/1000), IsContentRejected: true}

// CredentialsError means that the cloud's default credentials could not be loaded or exchanged for a token.
type CredentialsError struct{ Err error }

func (e *CredentialsError) Error() string { return "loading cloud credentials: " + e.Err.Error() }

// classifyError converts err from an API call to a *turns.Failure with a user-facing cause, or to the error of ctx.
func (e *Engine) classifyError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*turns.Failure](err); ok {
		return failure
	}
	if serverErr, ok := errors.AsType[*ServerError](err); ok {
		failure := e.classifyServerError(serverErr)
		failure.Status = serverErr.Status
		return failure
	}
	if truncation, ok := errors.AsType[*truncationError](err); ok {
		return turns.NewOverflowFailure(truncation.Error(), e.traits.ContextRemedy)
	}
	if credentialsErr, ok := errors.AsType[*CredentialsError](err); ok {
		return &turns.Failure{ // retryable, because token services have outages
			Cause:     fmt.Sprintf("Cannot sign in to %s (%s). %s.", e.config.Cloud, e.config.SanitizeMessage(credentialsErr.Err.Error()), e.formatKeyRemediation()),
			Retryable: true,
		}
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return &turns.Failure{ // omits the URL, which can contain a secret
			Cause:     fmt.Sprintf("Cannot reach the model server (%s). Check that it is running, and the engine's base_url.", e.config.SanitizeMessage(urlErr.Err.Error())),
			Retryable: !untrusted && urlErr.Op != "parse",
		}
	}
	if errors.Is(err, bufio.ErrTooLong) {
		return errReplyTooLong
	}
	return &turns.Failure{Cause: fmt.Sprintf("The model server's reply broke off (%s).", e.config.SanitizeMessage(err.Error())), Retryable: true}
}

func (e *Engine) classifyServerError(err *ServerError) *turns.Failure {
	detail := strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", err.Status, e.config.SanitizeMessage(err.extractMessage())), ": ")
	newFailure := func(format string, args ...any) *turns.Failure {
		return &turns.Failure{Cause: fmt.Sprintf(format, args...)}
	}
	newRetryableFailure := func(format string) *turns.Failure {
		return &turns.Failure{Cause: fmt.Sprintf(format, detail), Retryable: true, RetryAfter: err.getRetryAfter()}
	}
	switch {
	case err.isKeyInvalid(): // omits the body, in which servers echo parts of the key
		return newFailure("The model server wants a valid API key (HTTP %d). %s.", err.Status, e.formatKeyRemediation())
	case err.Status == http.StatusPaymentRequired, quotaExhaustedPattern.MatchString(err.Body):
		return newFailure("The account is out of quota (%s). Add credit, or use another engine.", detail)
	case err.Status == http.StatusForbidden:
		return newFailure("The model server denied access (%s). %s that may use %q.", detail, e.formatKeyRemediation(), e.config.Model)
	case err.Status == http.StatusNotFound && e.traits.IsGeneric:
		return newFailure("The model %q was not found (%s). Check the engine's model, and its base_url, which usually ends in /v1.", e.config.Model, detail)
	case err.Status == http.StatusNotFound:
		return newFailure("The model %q was not found (%s). Check the engine's model and base_url.", e.config.Model, detail)
	case IsContextOverflow(err):
		return turns.NewOverflowFailure(detail, e.traits.ContextRemedy)
	case err.Status == http.StatusTooManyRequests:
		return newRetryableFailure("The model server is limiting requests (%s).")
	case err.isToolCallMalformed():
		return newRetryableFailure("The model made a malformed tool call (%s).")
	case err.Status == http.StatusRequestTimeout, err.Status >= http.StatusInternalServerError && err.Status != http.StatusNotImplemented:
		return newRetryableFailure("The model server failed (%s).")
	}
	return newFailure("The model server refused the request (%s). Check the engine's model and base_url.", detail)
}

func (e *Engine) formatKeyRemediation() string {
	switch {
	case e.config.KeyEnv != "":
		return fmt.Sprintf("Set %s to a key", e.config.KeyEnv)
	case e.config.Cloud == CloudBedrock:
		return "Give the bot AWS credentials"
	case e.config.Cloud == CloudVertex:
		return "Give the bot Google application default credentials"
	}
	return "Set the engine's api_key_env to a variable with a key"
}

// minSecretBytes is the length from which a header value is redacted. Shorter values would match ordinary words.
const minSecretBytes = 12

// SanitizeMessage redacts the API key and the header values from text, and truncates it to one line of 240 bytes.
func (c Config) SanitizeMessage(text string) string {
	if c.APIKey != "" {
		text = strings.ReplaceAll(text, c.APIKey, "[key]")
	}
	for _, value := range c.Headers {
		if value = strings.TrimPrefix(value, "Bearer "); len(value) >= minSecretBytes {
			text = strings.ReplaceAll(text, value, "[header]")
		}
	}
	return truncateBytes(strings.TrimSuffix(strings.Join(strings.Fields(text), " "), "."), 240)
}

// truncateBytes returns at most limit bytes of text as valid UTF-8, plus an ellipsis if it was truncated.
func truncateBytes(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
