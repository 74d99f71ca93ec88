package bottest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"roundtable/bot/turns"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/rt"
)

// ErrPermanent is an engine failure that is not retried.
var ErrPermanent = &turns.Failure{Cause: "The server rejected the request."}

// Call is one call of the fake engine.
type Call struct {
	harness.Turn
	// Dir is the directory that the participant may read, or empty.
	Dir            string
	ReportProgress func(turns.Progress)
	// EngineRequest is the complete input of the engine.
	EngineRequest turns.Request
}

// Reply is the fake engine's response to a Call.
type Reply struct {
	Text      string
	Truncated bool
	// Files (path to content) is written to Call.Dir, even if Err is set.
	Files map[string]string
	Err   error
}

// engine is a turns.Engine that records its requests and returns the replies that Options selects.
type engine struct {
	reply     func(context.Context, Call) *Reply
	replyText func(context.Context, harness.Turn) string

	mu       sync.Mutex
	requests []modelfake.Request
}

// Run implements turns.Engine.
func (e *engine) Run(ctx context.Context, req turns.Request, report func(turns.Progress)) (turns.Result, error) {
	request := modelfake.Request{System: req.System, Prompt: req.Prompt, TextBytes: len(req.System) + len(req.Prompt), ReceivedAt: time.Now()}
	e.mu.Lock()
	e.requests = append(e.requests, request)
	e.mu.Unlock()

	reply := e.selectReply(ctx, Call{harness.ParseTurn(request), req.Dir, report, req})
	for path, content := range reply.Files {
		if !req.AllowWrite {
			return turns.Result{}, os.ErrPermission
		}
		if err := os.WriteFile(filepath.Join(req.Dir, path), []byte(content), 0o600); err != nil {
			return turns.Result{}, err
		}
	}
	if ctx.Err() != nil {
		return turns.Result{}, ctx.Err()
	}
	usage := rt.EstimateUsage(request.TextBytes, len(reply.Text))
	return turns.Result{Usage: rt.Usage{Input: usage.Input, Output: usage.Output}, Text: reply.Text, Truncated: reply.Truncated}, reply.Err
}

func (e *engine) selectReply(ctx context.Context, call Call) Reply {
	if e.reply != nil {
		if reply := e.reply(ctx, call); reply != nil {
			return *reply
		}
	}
	if e.replyText != nil {
		if text := e.replyText(ctx, call.Turn); text != "" {
			return Reply{Text: text}
		}
	}
	return Reply{Text: call.BuildDefaultReply()}
}

func (e *engine) listRequests() []modelfake.Request {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.requests)
}
