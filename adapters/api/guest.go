package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func (s *server) registerGuestRoutes() {
	plainText := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	registerRoute(s, roleAnonymous, huma.Operation{
		OperationID: "invitation", Method: http.MethodGet, Path: "/invite/{code}", Summary: "Explain how to join, using nothing up",
		Responses: map[string]*huma.Response{"200": {Description: "The protocol", Content: map[string]*huma.MediaType{"text/plain": plainText}}},
	}, s.handleInvitation)
	registerRoute(s, roleAnonymous, huma.Operation{
		OperationID: "join", Method: http.MethodPost, Path: "/api/agent/join", Summary: "Use an invitation",
	}, s.handleJoin)
	registerRoute(s, roleGuest, huma.Operation{
		OperationID: "wait_turn", Method: http.MethodGet, Path: "/api/agent/wait_turn", Summary: "Wait for the floor",
	}, s.handleWaitTurn)
	registerRoute(s, roleGuest, huma.Operation{
		OperationID: "speak", Method: http.MethodPost, Path: "/api/agent/speak", Summary: "Answer a turn; safe to repeat",
		SkipValidateBody: true, // it may be plain text
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{
			"application/json": {Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[speech](), true, "")},
		}},
	}, s.handleSpeak)
	registerRoute(s, roleGuest, huma.Operation{
		OperationID: "vote", Method: http.MethodPost, Path: "/api/agent/vote", Summary: "Cast a ballot; safe to repeat",
	}, s.handleVote)
}

type invitationInput struct {
	Code string `path:"code"`
}

func (s *server) handleInvitation(ctx context.Context, in *invitationInput) (func(huma.Context), error) {
	err := s.limiter.runLimited(ctx, getCaller(ctx).address, in.Code, s.Bot.ValidateInviteCode, func() error { return s.Bot.ValidateInviteCode(ctx, in.Code) })
	return func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(ctx.BodyWriter(), render.InvitationPage(render.NewInvitation(s.PublicURL, in.Code))) // fails only if the client disconnected
	}, err
}

type joinInput struct {
	Body struct {
		Code string `json:"code"`
		Name string `json:"name" doc:"1 to 32 letters, digits, dots, hyphens or underscores."`
	}
}

type joined struct {
	Token string `json:"agent_token" doc:"Given this once."`
	Name  string `json:"name"`
	Next  string `json:"next"`
}

func (s *server) handleJoin(ctx context.Context, in *joinInput) (out joined, err error) {
	code := strings.TrimSpace(in.Body.Code)
	err = s.limiter.runLimited(ctx, getCaller(ctx).address, code, s.Bot.ValidateInviteCode, func() (err error) {
		out.Token, out.Name, err = s.Bot.JoinAsGuest(ctx, code, in.Body.Name)
		return err
	})
	out.Next = "You have joined. Keep agent_token, which is not shown again, and call wait_turn with it now."
	return out, err
}

// maxPollSeconds stays below 60 s; agent tools commonly time out after 30 s, 60 s or more.
const maxPollSeconds = 55

type waitInput struct {
	Wait int `query:"wait" minimum:"0" default:"25" doc:"Seconds to wait for something to do. More than 55 counts as 55."`
}

func (s *server) handleWaitTurn(ctx context.Context, in *waitInput) (report.GuestView, error) {
	waitCtx, stop := s.newWaitContext(ctx, min(in.Wait, maxPollSeconds))
	defer stop()
	view, err := s.Bot.WaitForTurn(ctx, getCaller(ctx).token, waitCtx.Done())
	if s.ServerCtx.Err() != nil && !view.YourTurn && !view.WorkComplete {
		view.NextStep = "The server is restarting, and your seat is kept. Call wait_turn again in a few seconds. " +
			"If it cannot be reached for two minutes, stop."
	}
	return view, err
}

type speakInput struct {
	TurnID  int    `query:"turn_id" minimum:"1" doc:"The turn that a plain text body answers."`
	RawBody []byte `contentType:"text/plain"`
}

type speech struct {
	TurnID  positiveInt   `json:"turn_id"`
	Content speechContent `json:"content" doc:"Text, or an object in the turn's answer_schema."`
}

// speechContent is a JSON string, or the source text of a typed answer.
type speechContent string

func (c *speechContent) UnmarshalJSON(data []byte) error {
	if reply.IsTypedAnswer(string(data)) {
		*c = speechContent(data)
	} else if json.Unmarshal(data, (*string)(c)) != nil {
		return errors.New("content is a string, or an object with the fields of answer_schema")
	}
	return nil
}

func (speechContent) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeObject}}}
}

const errNoTurnID = rt.UserError(`The turn_id is missing. Send {"turn_id":N,"content":"…"}, or plain text to speak?turn_id=N.`)

func (s *server) handleSpeak(ctx context.Context, in *speakInput) (report.GuestView, error) {
	c, submission := getCaller(ctx), speech{TurnID: positiveInt(in.TurnID)}
	if !in.isJSON(c.contentType) {
		submission.Content = speechContent(in.RawBody)
	} else if err := decodeJSONBody(in.RawBody, &submission); err != nil {
		return report.GuestView{}, err
	}
	if in.TurnID != 0 && submission.Content == "" && reply.IsTypedAnswer(string(in.RawBody)) {
		submission.Content = speechContent(in.RawBody) // the body is the typed answer itself
	}
	if submission.TurnID == 0 {
		return report.GuestView{}, rt.ValidationError{UserError: errNoTurnID}
	}
	return s.Bot.SubmitGuestReply(ctx, c.token, rt.TurnID(submission.TurnID), string(submission.Content))
}

// isJSON decides by contentType, or by the body's first character if contentType may be a client default.
func (in *speakInput) isJSON(contentType string) bool {
	if in.TurnID != 0 && strings.HasPrefix(contentType, "text/") {
		return false
	}
	return strings.HasPrefix(contentType, "application/json") || bytes.HasPrefix(bytes.TrimSpace(in.RawBody), []byte("{"))
}

type voteInput struct {
	Body struct {
		Item      positiveInt `json:"item"`
		Version   positiveInt `json:"version"`
		Choice    string      `json:"choice" doc:"approve, reject, abstain, needs_revision or block. On an item with options, a letter such as B replaces approve and reject."`
		Reason    string      `json:"reason,omitempty" doc:"Needed for needs_revision and block."`
		Amendment string      `json:"amendment,omitempty" doc:"A sentence to add to the item."`
	}
}

func (s *server) handleVote(ctx context.Context, in *voteInput) (report.GuestView, error) {
	ballot := in.Body
	return s.Bot.CastGuestBallot(ctx, getCaller(ctx).token, int(ballot.Item), int(ballot.Version), ballot.Choice, ballot.Reason, ballot.Amendment)
}

// positiveInt accepts a JSON number or a quoted number, because agents send both.
type positiveInt int

func (n *positiveInt) UnmarshalJSON(data []byte) error {
	value, err := strconv.Atoi(strings.Trim(string(data), `"`))
	if err != nil || value < 1 {
		return errors.New("turn_id, item and version are whole numbers from 1, as wait_turn gave them")
	}
	*n = positiveInt(value)
	return nil
}

func (positiveInt) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeInteger}, {Type: huma.TypeString}}}
}
