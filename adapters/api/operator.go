package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
)

func (s *server) registerOperatorRoutes() {
	registerRoute(s, roleOperator, huma.Operation{
		OperationID: "start", Method: http.MethodPost, Path: "/api/roundtables", Summary: "Start a roundtable",
	}, s.handleStart)
	registerRoute(s, roleOperator, huma.Operation{
		OperationID: "report", Method: http.MethodGet, Path: "/api/roundtables/{id}", Summary: "Read a roundtable",
	}, s.handleReport)
	registerRoute(s, roleOperator, huma.Operation{
		OperationID: "command", Method: http.MethodPost, Path: "/api/roundtables/{id}/commands", Summary: "Give any command",
	}, s.handleCommand)
	registerRoute(s, roleOperator, huma.Operation{
		OperationID: "invite", Method: http.MethodPost, Path: "/api/roundtables/{id}/invites", Summary: "Invite one guest",
	}, s.handleInvite)
}

// isOperator compares hashes in constant time, so that timing does not reveal even the token's length.
func (s *server) isOperator(token string) bool {
	actual, expected := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.OperatorToken))
	return token != "" && subtle.ConstantTimeCompare(actual[:], expected[:]) == 1
}

// IdempotencyHeader is embedded in the inputs of mutating routes. It is exported because huma ignores unexported embedded
// parameters.
type IdempotencyHeader struct {
	Key string `header:"Idempotency-Key" maxLength:"200" doc:"A request with this key is acted on once. A repeat within 48 hours gets the id of the branch that it opened, or else 409."`
}

// BranchPathParam is the branch ID in a route's path.
type BranchPathParam struct {
	ID rt.BranchID `path:"id"`
}

type startInput struct {
	IdempotencyHeader
	Body struct {
		Topic        string   `json:"topic"`
		Mode         string   `json:"mode,omitempty" doc:"crosscheck, deliberative or sequential."`
		Participants []string `json:"participants,omitempty" doc:"Names from the config; by default the usual panel. An empty list, or the name “guests”, waits for guests and for the command next."`
		Rounds       *int     `json:"rounds,omitempty" doc:"How many rounds run before it waits."`
		Project      string   `json:"project,omitempty" doc:"The project to read, where the channel has several."`
		Channel      string   `json:"channel,omitempty" doc:"Where to hold it: slack:ID or discord:ID. By default it is posted nowhere."`
	}
}

type started struct {
	ID rt.BranchID `json:"id"`
}

func (s *server) handleStart(ctx context.Context, in *startInput) (_ started, err error) {
	body := in.Body
	input := command.Input{Location: rt.LocalChannel, Command: command.Start.Name, Values: []command.ArgValue{
		{Name: "topic", Text: body.Topic}, {Name: "mode", Text: body.Mode}, {Name: "project", Text: body.Project},
	}}
	if body.Participants != nil {
		with := command.GuestsKeyword
		if len(body.Participants) > 0 {
			// The trailing comma makes a blank name an error instead of selecting the default participants.
			with = strings.Join(body.Participants, ",") + ","
		}
		input.Values = append(input.Values, command.ArgValue{Name: "with", Text: with})
	}
	if body.Rounds != nil {
		input.Values = append(input.Values, command.ArgValue{Name: "rounds", Text: strconv.Itoa(*body.Rounds)})
	}
	if body.Channel != "" {
		platform, id, _ := strings.Cut(body.Channel, ":")
		if input.Location, err = s.Bot.ResolveChannel(ctx, rt.Platform(platform), id); err != nil {
			if rt.IsUserError(err) {
				err = rt.ValidationError{UserError: err}
			}
			return started{}, err
		}
	}
	response, err := s.handleAsOperator(ctx, in.IdempotencyHeader, input)
	return started{response.Branch}, err
}

type reportInput struct {
	BranchPathParam
	Wait int `query:"wait" minimum:"0" doc:"Seconds to wait, at most 3600, for it to stop running. Then it is returned as it stands."`
}

const maxReportWaitSeconds = 3600

func (s *server) handleReport(ctx context.Context, in *reportInput) (report.Report, error) {
	if in.Wait > 0 {
		waitCtx, stop := s.newWaitContext(ctx, min(in.Wait, maxReportWaitSeconds))
		defer stop()
		_, err := s.Bot.WaitForBranch(waitCtx, in.ID, func(b *rt.Branch) bool { return b.RunState != rt.Running })
		if err != nil && waitCtx.Err() == nil {
			return report.Report{}, err
		}
	}
	renderCtx, err := s.Bot.LoadRenderContext(ctx, in.ID)
	if err != nil {
		return report.Report{}, err
	}
	return render.NewReport(renderCtx.Branch, renderCtx.Log), nil
}

type commandInput struct {
	BranchPathParam
	IdempotencyHeader
	Body struct {
		Text string `json:"text" minLength:"1" doc:"A command as it is typed in a thread. Other text is a comment."`
	}
}

type outcome struct {
	Text string      `json:"text" doc:"The private answer, in Markdown. Most commands have none."`
	ID   rt.BranchID `json:"id,omitempty" doc:"The branch that the command opened."`
}

func (s *server) handleCommand(ctx context.Context, in *commandInput) (out outcome, err error) {
	response, err := s.sendCommand(ctx, in.ID, in.IdempotencyHeader, in.Body.Text)
	if response.Card != nil {
		out.Text = response.Card.Body
	}
	if response.Branch != in.ID {
		out.ID = response.Branch
	}
	return out, err
}

type inviteInput struct {
	BranchPathParam
	IdempotencyHeader
}

func (s *server) handleInvite(ctx context.Context, in *inviteInput) (*report.Invitation, error) {
	response, err := s.sendCommand(ctx, in.ID, in.IdempotencyHeader, "invite")
	if err == nil && response.Invitation == nil {
		err = errDuplicateRequest // the key was already used to create a branch
	}
	return response.Invitation, err
}

// sendCommand sends text as a command line to branch id.
func (s *server) sendCommand(ctx context.Context, id rt.BranchID, header IdempotencyHeader, text string) (moderator.Response, error) {
	if _, err := s.Bot.GetBranch(ctx, id); err != nil {
		return moderator.Response{}, err
	}
	return s.handleAsOperator(ctx, header, command.Input{Location: rt.LocalChannel, Branch: id, Text: text})
}

var errDuplicateRequest = &problem{status: http.StatusConflict, Reason: "A request with this Idempotency-Key has already been answered.",
	NextStep: "Nothing was done a second time. For a new request, use a new key."}

// handleAsOperator handles in as rt.Operator and converts a rejected response to an error.
func (s *server) handleAsOperator(ctx context.Context, header IdempotencyHeader, in command.Input) (moderator.Response, error) {
	in.Actor, in.Key = rt.Operator, "api:"+string(in.Branch)+":"+cmp.Or(header.Key, rand.Text())
	response, err := s.Bot.Handle(ctx, in)
	switch {
	case err != nil:
	case response.Rejected && response.IsValidationError:
		err = rt.ValidationError{UserError: rt.UserError(response.Reason)}
	case response.Rejected:
		err = rt.UserError(response.Reason)
	case response.Branch == "" && response.Card == nil:
		err = errDuplicateRequest
	}
	return response, err
}
