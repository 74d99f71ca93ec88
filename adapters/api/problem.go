package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/store"
)

// problem is the response body of every failed request.
type problem struct {
	Reason   string `json:"error" doc:"What was wrong."`
	NextStep string `json:"next" doc:"What to do now."`

	status  int
	headers http.Header
}

func (p *problem) Error() string           { return p.Reason }
func (p *problem) GetStatus() int          { return p.status }
func (p *problem) GetHeaders() http.Header { return p.headers }

func (p *problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	maps.Copy(w.Header(), p.headers)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(p.status)
	_ = huma.DefaultJSONFormat.Marshal(w, p) // fails only if the client disconnected
}

const nextStepCorrectRequest = "Nothing has changed. Correct the request and send it again."

var (
	bearerChallengeHeader = http.Header{"Www-Authenticate": {"Bearer"}}

	errNotOperator = &problem{status: http.StatusUnauthorized, headers: bearerChallengeHeader, Reason: "This route needs the operator's token.",
		NextStep: "Send ROUNDTABLE_API_TOKEN, or the token that serve printed, in the header “Authorization: Bearer TOKEN”."}
	errNoToken = &problem{status: http.StatusUnauthorized, headers: bearerChallengeHeader, Reason: "No token was sent.",
		NextStep: "Call again with the agent_token from join in the header “Authorization: Bearer TOKEN”."}
	errInvalidGuestToken = &problem{status: http.StatusUnauthorized, headers: bearerChallengeHeader, Reason: render.DescribeMessage(rt.Message{Kind: rt.ErrInvalidGuestToken}).Text,
		NextStep: "Check that this is exactly the agent_token from join. If it is, stop calling, and tell your user."}
	errInvalidInvitation = &problem{status: http.StatusNotFound, Reason: render.DescribeMessage(rt.Message{Kind: rt.ErrInvalidInvitation}).Text,
		NextStep: "If you have already joined, call wait_turn with your agent_token. Otherwise stop calling, and tell your user."}
)

// convertError converts err to a problem. An internal error is logged with the route pattern, not the URL, which may contain an
// invite code.
func (s *server) convertError(ctx context.Context, op *huma.Operation, requiredRole role, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	userErr, isUserErr := render.DescribeError(err)
	_, invalid := errors.AsType[rt.ValidationError](err)
	p := &problem{status: http.StatusConflict, Reason: userErr.Error(), NextStep: "Nothing has changed. Do as the error says."}
	switch {
	case errors.Is(err, rt.ErrInvalidGuestToken):
		return errInvalidGuestToken
	case errors.Is(err, rt.ErrInvalidInvitation):
		return errInvalidInvitation
	case invalid:
		p.status, p.NextStep = http.StatusUnprocessableEntity, nextStepCorrectRequest
	case isUserErr && requiredRole == roleGuest:
		p.NextStep = "Nothing has changed. Call wait_turn now to learn what is due."
	case isUserErr:
	case errors.Is(err, store.ErrNotFound):
		p.status, p.Reason, p.NextStep = http.StatusNotFound, "There is no roundtable with this id.", "Use the id that POST /api/roundtables returned."
	default:
		if ctx.Err() == nil {
			s.Log.Error("handling an API request", "route", op.Path, "error", err)
		}
		p.status, p.Reason = http.StatusInternalServerError, "The bot has a fault, which is in its log."
		p.NextStep = "Send the same request again in a few seconds. If it still fails after two minutes, stop."
	}
	return p
}

// huma.NewError is the only hook for huma's own errors, and it is process-wide.
func init() { huma.NewError = newRequestError }

// newRequestError describes a request rejected before its handler ran. It omits the values, which may be long or secret.
func newRequestError(status int, message string, errs ...error) huma.StatusError {
	var details []string
	for _, err := range errs[:min(len(errs), 5)] {
		if d, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			details = append(details, reply.Truncate(d.Location+": "+d.Message, 200))
		}
	}
	if len(details) > 0 {
		message = strings.Join(details, "; ")
	}
	p := &problem{status: status, Reason: "The request does not fit this route (" + message + ").", NextStep: nextStepCorrectRequest}
	switch status {
	case http.StatusBadRequest:
		p.Reason = "The body must be one JSON object (" + message + ")."
		if message == "request body is required" {
			p.Reason = "The body is empty."
		}
	case http.StatusRequestEntityTooLarge:
		p.Reason = fmt.Sprintf("The body is over the limit of %d MB. Shorten it.", maxBodyBytes/1_000_000)
	case http.StatusRequestTimeout:
		p.Reason, p.NextStep = fmt.Sprintf("The body did not arrive within %s.", transferTimeout), "Nothing has changed. Send the request again."
	case http.StatusInternalServerError: // handlers convert their own errors, so this is a truncated body
		p.status, p.Reason, p.NextStep = http.StatusBadRequest, "The body was cut short.", "Nothing has changed. Send the request again."
	}
	return p
}

// decodeJSONBody unmarshals a raw body that huma did not parse.
func decodeJSONBody(body []byte, target any) error {
	if err := json.Unmarshal(body, target); err != nil {
		return newRequestError(http.StatusBadRequest, reply.Truncate(err.Error(), 200))
	}
	return nil
}
