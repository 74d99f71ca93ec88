// Package turns executes granted turns: it acquires a turn, builds its prompt, calls the engine and applies the reply to the
// branch.
package turns

import (
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"time"

	"roundtable/rt"
)

// Engine runs a model.
type Engine interface {
	// Run makes one attempt and returns after all of its work has stopped. It must not call report concurrently or after returning.
	// Result.Usage is valid even if the error is non-nil.
	Run(ctx context.Context, req Request, report func(Progress)) (Result, error)
}

// MaterialEngine is an Engine that can receive more than the prompt's text.
type MaterialEngine interface {
	// AcceptsImages reports whether the model supports Request.Images. It may send a request to the server.
	AcceptsImages(ctx context.Context) bool
	// ReadsLongDocuments reports whether the model supports the tools that read Request.Material.
	ReadsLongDocuments() bool
}

// Embedder computes one embedding vector per text.
type Embedder interface {
	EmbedTexts(ctx context.Context, texts []string) ([][]float32, error)
}

// Request is the engine input for one turn.
type Request struct {
	System string
	Prompt string
	// SharedPrefixBytes is the length of the prefix of Prompt that is the same in all turns of the branch, or 0 if unknown.
	SharedPrefixBytes int
	// ShortenPrompt, if non-nil, rebuilds Prompt within maxBytes by omitting optional history. ok is false if the required text does not fit.
	ShortenPrompt func(maxBytes int) (prompt string, ok bool)
	// Images contains the images that Prompt references, in order.
	Images []rt.Image
	// Material, if non-nil, contains the text of each document under rt.MaterialDirectory. NeedsMaterial is true if Prompt has only
	// the outline of one of them.
	Material      fs.FS
	NeedsMaterial bool
	// OutlinePrompt, if non-nil, is ShortenPrompt with outlines in place of the documents, which the model must then read in Material.
	OutlinePrompt func(maxBytes int) (prompt string, ok bool)
	// AnswerSchema, if set, is a strict JSON schema for Result.Text. An engine that cannot enforce it returns plain text.
	AnswerSchema json.RawMessage
	// Dir is the only directory that the model may read. It is empty without code access.
	Dir string
	// AllowWrite permits the model to create, modify and delete files in Dir, and nothing else.
	AllowWrite bool
	// CheckBudget, if non-nil, is called with the attempt's cumulative usage before each model call after the first. An error aborts
	// the attempt.
	CheckBudget func(rt.Usage) error

	Participant string
	Purpose     rt.TurnPurpose
	Round       int // 0 outside a round
	Item        int // for a vote, with its Version
	Version     int
}

// Progress is the state of a running turn.
type Progress struct {
	// Text is the partial reply. It is reset if a tool call follows it.
	Text string
	// Activity is a short status, such as "reading db/orders.go". It is empty while the model generates text.
	Activity string
}

// Result is a completed reply.
type Result struct {
	Text string
	// Usage is zero if the provider reported none.
	Usage rt.Usage
	// FilesRead lists the files that the model read, relative to Request.Dir.
	FilesRead []string
	// Truncated is set if the reply did not end normally: it reached the token limit, or the finish reason is unknown.
	Truncated bool
	// NoAccess is the reason, as a short phrase, why the model could not read Request.Dir.
	NoAccess string
	// Scripted is set if Text was read from a file, at no cost.
	Scripted bool
	// UsedOutline is true if the prompt came from Request.OutlinePrompt.
	UsedOutline bool
}

// Failure is a classified engine error. Errors of other types are not retried.
type Failure struct {
	// Cause is a one-sentence message for the thread, including the fix if there is one.
	Cause string
	// Retryable is set if another attempt may succeed.
	Retryable bool
	// Status is the server's HTTP status, or 0 if it is unknown.
	Status int
	// RetryAfter is the delay that the server requested, or zero.
	RetryAfter time.Duration
	// IsContentRejected is set if the engine is available, but rejected this prompt or its reply. No fallback engine is used.
	IsContentRejected bool
}

func (f *Failure) Error() string { return f.Cause }

// isOverloaded reports whether the server is rate limiting or temporarily unavailable. Anthropic uses status 529 for that.
func (f *Failure) isOverloaded() bool {
	return f.Retryable && (f.Status == http.StatusTooManyRequests || f.Status > http.StatusNotImplemented)
}

// ProgressEvent reports a turn's progress to an in-process display.
type ProgressEvent struct {
	Branch      rt.BranchID
	Turn        rt.TurnID
	Participant string
	Progress
	// Done is set on the last report of an attempt.
	Done bool
}
