package toolloop

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"roundtable/bot/turns"
)

// ServerError is an error that the server sent as an HTTP status or as a stream event.
type ServerError struct {
	Status     int
	Body       string
	RetryAfter time.Duration
}

func (e *ServerError) Error() string { return fmt.Sprint("HTTP ", e.Status) }

// errorBody is the union of the vendors' error formats. Gateways forward them unchanged, so any client can receive any of them.
type errorBody struct {
	Message, Detail string
	Type            string
	Code            json.RawMessage // an HTTP status or a string
	StatusCode      int             `json:"status_code"`
	Details         []struct{ Reason, RetryDelay string }
	Metadata        struct{ Raw string } // the upstream error, from OpenRouter
}

// statusByErrorCode maps the codes and types of Anthropic's, OpenAI's and Bedrock's stream errors to HTTP statuses.
var statusByErrorCode = map[string]int{
	"invalid_request_error": http.StatusBadRequest, "invalid_prompt": http.StatusBadRequest, "context_length_exceeded": http.StatusBadRequest,
	"authentication_error": http.StatusUnauthorized, "billing_error": http.StatusPaymentRequired,
	"permission_error": http.StatusForbidden, "not_found_error": http.StatusNotFound, "request_too_large": http.StatusRequestEntityTooLarge,
	"rate_limit_error": http.StatusTooManyRequests, "rate_limit_exceeded": http.StatusTooManyRequests, "too_many_requests": http.StatusTooManyRequests,
	"server_is_overloaded": http.StatusServiceUnavailable, "overloaded_error": 529,
	"validationException": http.StatusBadRequest, "throttlingException": http.StatusTooManyRequests, "serviceUnavailableException": http.StatusServiceUnavailable,
}

// NewStreamError returns the error in the stream event data. Its status is 500 unless data implies another.
func NewStreamError(data string) *ServerError {
	err := &ServerError{Body: data}
	body := err.parseBody()
	var numericCode int
	if json.Unmarshal(body.Code, &numericCode) != nil || numericCode < 400 || numericCode > 599 {
		numericCode = 0
	}
	err.Status = cmp.Or(numericCode, body.StatusCode, statusByErrorCode[body.getCode()], statusByErrorCode[body.Type], http.StatusInternalServerError)
	return err
}

func (b errorBody) getCode() string { return strings.Trim(string(b.Code), `"`) }

// parseBody decodes Body as each known format in turn. Each decodes only the fields that match it.
func (e *ServerError) parseBody() errorBody {
	data := json.RawMessage(e.Body)
	var array []json.RawMessage
	if json.Unmarshal(data, &array) == nil && len(array) > 0 { // Gemini wraps its errors in an array
		data = array[0]
	}
	var body errorBody
	var envelope struct{ Error json.RawMessage }
	_ = json.Unmarshal(data, &body)
	_ = json.Unmarshal(data, &envelope)
	_ = json.Unmarshal(envelope.Error, &body)
	if body.Message == "" {
		_ = json.Unmarshal(envelope.Error, &body.Message)
	}
	return body
}

// extractMessage returns the human-readable message in Body.
func (e *ServerError) extractMessage() string {
	if strings.HasPrefix(strings.TrimSpace(e.Body), "<") { // a proxy's error page
		return http.StatusText(e.Status)
	}
	body := e.parseBody()
	message := cmp.Or(body.Message, body.Detail, e.Body)
	if raw := body.Metadata.Raw; raw != "" {
		message += ": " + (&ServerError{Status: e.Status, Body: strings.TrimPrefix(raw, "data:")}).extractMessage()
	}
	return message
}

// getRetryAfter returns the delay from the response header, or else Gemini's retryDelay.
func (e *ServerError) getRetryAfter() time.Duration {
	delay := e.RetryAfter
	for _, detail := range e.parseBody().Details {
		if parsed, err := time.ParseDuration(detail.RetryDelay); err == nil && delay == 0 {
			delay = max(parsed, 0)
		}
	}
	return delay
}

// isKeyInvalid reports whether the server rejected the credentials. Gemini does so with status 400.
func (e *ServerError) isKeyInvalid() bool {
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusBadRequest && invalidKeyPattern.MatchString(e.Body)
}

// isToolCallMalformed reports whether the server rejected the model's own tool call, as Groq does.
func (e *ServerError) isToolCallMalformed() bool { return e.parseBody().getCode() == "tool_use_failed" }

// These errors have no standard code across servers, so they are matched by message.
var (
	invalidKeyPattern     = regexp.MustCompile(`API_KEY_INVALID|API key (not valid|expired)|pass a valid API key`)
	quotaExhaustedPattern = regexp.MustCompile(`(?i)insufficient_quota|insufficient (balance|credits)|credit balance`)
	// Chat completions has no capability query, so without Config.DisableTools only an error indicates missing tool support.
	toolsUnsupportedPattern = regexp.MustCompile(`(?i)support (tool|function)|tools? (param|choice) requires|` +
		`(unsupported|unknown|unrecognized) [a-z ]*\W+tools\b|\b(tools?|function calling)\b[^.]{0,40}\bnot (supported|enabled)`)
	// llama.cpp without --jinja rejects tools with status 500.
	jinjaRequiredPattern = regexp.MustCompile(`tools param requires --jinja`)
)

// MatchesServerError reports whether err is a *ServerError, other than a 429, whose body matches pattern.
func MatchesServerError(err error, pattern *regexp.Regexp) bool {
	serverErr, ok := errors.AsType[*ServerError](err)
	return ok && serverErr.Status != http.StatusTooManyRequests && pattern.MatchString(serverErr.Body)
}

// hasStatus reports whether err is a *ServerError with one of statuses.
func hasStatus(err error, statuses ...int) bool {
	serverErr, ok := errors.AsType[*ServerError](err)
	return ok && slices.Contains(statuses, serverErr.Status)
}

// IsInvalidRequest reports whether the server rejected the request's parameters, rather than the account or the model's output.
func IsInvalidRequest(err error) bool {
	serverErr, ok := errors.AsType[*ServerError](err)
	return ok && hasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) &&
		!serverErr.isKeyInvalid() && !serverErr.isToolCallMalformed() && !quotaExhaustedPattern.MatchString(serverErr.Body)
}

// IsContextOverflow reports whether err means that the request exceeded the context window.
func IsContextOverflow(err error) bool {
	_, isTruncated := errors.AsType[*truncationError](err)
	return isTruncated || hasStatus(err, http.StatusRequestEntityTooLarge) || MatchesServerError(err, turns.ContextOverflow)
}

// isClientError reports whether err is a *ServerError that an identical request would cause again.
func isClientError(err error) bool {
	serverErr, ok := errors.AsType[*ServerError](err)
	return ok && serverErr.Status < http.StatusInternalServerError && !hasStatus(err, http.StatusRequestTimeout, http.StatusTooManyRequests)
}

func areToolsUnsupported(err error) bool {
	return isClientError(err) && MatchesServerError(err, toolsUnsupportedPattern) || MatchesServerError(err, jinjaRequiredPattern)
}

// IsEndpointMissing reports whether err can mean that the server does not implement the requested path.
func IsEndpointMissing(err error) bool {
	return hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented)
}
