// Package api is the bot's HTTP API, with routes for operator commands and for guest turns.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
)

// Bot is the service behind the API. Its methods return store.ErrNotFound for an unknown branch.
type Bot interface {
	Handle(context.Context, command.Input) (moderator.Response, error)
	ResolveChannel(ctx context.Context, platform rt.Platform, id string) (rt.Location, error)
	GetBranch(context.Context, rt.BranchID) (*rt.Branch, error)
	LoadRenderContext(context.Context, rt.BranchID) (render.Context, error)
	WaitForBranch(ctx context.Context, id rt.BranchID, ready func(*rt.Branch) bool) (*rt.Branch, error)

	ValidateInviteCode(ctx context.Context, code string) error
	JoinAsGuest(ctx context.Context, code, name string) (token, guestName string, err error)
	AuthenticateGuest(ctx context.Context, token string) error
	WaitForTurn(ctx context.Context, token string, timeout <-chan struct{}) (report.GuestView, error)
	SubmitGuestReply(ctx context.Context, token string, turn rt.TurnID, text string) (report.GuestView, error)
	CastGuestBallot(ctx context.Context, token string, item, version int, choice, reason, amendment string) (report.GuestView, error)
}

// Config holds the API's dependencies and settings.
type Config struct {
	Bot Bot
	// OperatorToken is the operator's bearer token. If it is empty, operator routes reject every request.
	OperatorToken string
	// PublicURL is the bot's external base URL.
	PublicURL string
	// ServerCtx is cancelled when shutdown begins, which completes all long polls immediately.
	ServerCtx context.Context
	Log       *slog.Logger
}

const (
	maxBodyBytes = 1_000_000
	// transferTimeout applies separately to reading a request body and to writing a response.
	transferTimeout = 10 * time.Second
)

type server struct {
	Config
	api     huma.API
	mux     *http.ServeMux
	limiter *rateLimiter
}

// Register adds the routes under /api/ and /invite/.
func Register(mux *http.ServeMux, c Config) {
	config := huma.DefaultConfig("Roundtable", "1")
	// These defaults would serve a page that loads external scripts, and add "$schema" to every response.
	config.DocsPath, config.SchemasPath, config.OpenAPIPath, config.CreateHooks = "", "", "", nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", getSchemaName)
	config.Transformers = []huma.Transformer{setWriteDeadline}
	config.Servers = []*huma.Server{{URL: c.PublicURL}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		string(roleOperator): {Type: "http", Scheme: "bearer", Description: "ROUNDTABLE_API_TOKEN, or the token that serve printed."},
		string(roleGuest):    {Type: "http", Scheme: "bearer", Description: "The agent_token that join returned."},
	}
	s := &server{Config: c, api: humago.New(mux, config), mux: mux, limiter: newRateLimiter()}
	s.registerOperatorRoutes()
	s.registerGuestRoutes()

	mux.HandleFunc("GET /api/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.api.OpenAPI()) // fails only if the client disconnected
	})
	s.rejectOtherMethods("/api/", "", &problem{status: http.StatusNotFound,
		Reason: "There is no such route.", NextStep: "Check the address against " + c.PublicURL + "/api/openapi.json."})
}

// schemaNames maps Go type names to their published OpenAPI names, from which clients generate code.
var schemaNames = map[string]string{
	"Participant": "ReportParticipant", "Round": "ReportRound", "Turn": "ReportTurn", "Claim": "ReportClaim", "Item": "ReportItem",
	"ItemVersion": "ReportVersion", "ItemOutcome": "ReportOutcome", "Ballot": "ReportBallot", "Position": "ReportPosition",
	"ReviewResult": "Judgement", "ReviewerVerdict": "Opinion", "Finding": "Claim", "ClaimCheck": "Finding", "Override": "Ruling",
}

func getSchemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	return cmp.Or(schemaNames[name], name)
}

// role is the kind of token that a route requires.
type role string

const (
	roleAnonymous role = ""
	roleOperator  role = "operator"
	roleGuest     role = "guest"
)

// jsonResponse is a response with a JSON body.
type jsonResponse[T any] struct{ Body T }

// registerRoute registers handle for op and converts its errors to problem responses.
func registerRoute[In, Out any](s *server, requiredRole role, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	op.MaxBodyBytes, op.BodyReadTimeout = maxBodyBytes, transferTimeout
	op.Middlewares = huma.Middlewares{s.newAuthMiddleware(requiredRole)}
	if requiredRole != roleAnonymous {
		op.Security = []map[string][]string{{string(requiredRole): {}}}
	}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*jsonResponse[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.convertError(ctx, &op, requiredRole, err)
		}
		return &jsonResponse[Out]{out}, nil
	})
	s.rejectOtherMethods(op.Path, op.Method, &problem{status: http.StatusMethodNotAllowed, headers: http.Header{"Allow": {op.Method}},
		Reason: "This route takes " + op.Method + ".", NextStep: "Call it again with " + op.Method + "."})
}

// rejectOtherMethods responds with p to every method on path other than except. The mux's default response has no next step.
func (s *server) rejectOtherMethods(path, except string, p *problem) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if method != except {
			s.mux.Handle(method+" "+path, p)
		}
	}
}

// callerInfo holds the request data that is available before the body is read.
type callerInfo struct {
	address, token string
	// contentType is the Content-Type header as the client sent it, in lower case.
	contentType string
}

type callerKey struct{}

func getCaller(ctx context.Context) callerInfo { return ctx.Value(callerKey{}).(callerInfo) }

// newAuthMiddleware returns middleware that checks the token for requiredRole before the body is read.
func (s *server) newAuthMiddleware(requiredRole role) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		c := callerInfo{address: parseHost(r.RemoteAddr), contentType: strings.ToLower(r.Header.Get("Content-Type"))}
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
			c.token = strings.TrimSpace(token)
		}
		// curl sends a form Content-Type by default.
		r.Header.Set("Content-Type", "application/json")

		serve := func() error { next(huma.WithValue(ctx, callerKey{}, c)); return nil }
		var err error
		switch {
		case requiredRole == roleGuest && c.token == "":
			err = errNoToken
		case requiredRole == roleGuest:
			err = s.limiter.runLimited(r.Context(), c.address, c.token, s.Bot.AuthenticateGuest, serve)
		case requiredRole == roleOperator && !s.isOperator(c.token):
			err = s.limiter.recordAuthFailure(c.address, errNotOperator)
		default:
			err = serve()
		}
		if err != nil {
			s.convertError(r.Context(), ctx.Operation(), requiredRole, err).ServeHTTP(w, r)
		}
	}
}

// setWriteDeadline prevents a client that does not read from keeping its response in memory. The server's WriteTimeout would
// also count a long poll's wait.
func setWriteDeadline(ctx huma.Context, _ string, body any) (any, error) {
	_, w := humago.Unwrap(ctx)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout)) // fails only on a closed connection
	return body, nil
}

// newWaitContext returns a context that is cancelled after seconds, on client disconnect, or on shutdown.
func (s *server) newWaitContext(ctx context.Context, seconds int) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
	stop := context.AfterFunc(s.ServerCtx, cancel)
	return ctx, func() { stop(); cancel() }
}
