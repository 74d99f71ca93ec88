// Package modelfake is an OpenAI-compatible model server on loopback. A request that the real API would reject fails the test.
package modelfake

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Request is one chat completion request.
type Request struct {
	Model, System, Prompt string
	// APIKey is the bearer token, if one was sent.
	APIKey string
	// Tools lists the names of the available tools.
	Tools []string
	// ToolsForbidden is set if tool_choice is "none".
	ToolsForbidden bool
	// AnswerSchema is the JSON schema in response_format, or empty.
	AnswerSchema string
	// ToolResults holds the results of all the turn's tool calls so far, oldest first.
	ToolResults []string
	// IncludeUsage is the value of stream_options.include_usage.
	IncludeUsage bool
	// TextBytes is the size of the text in all messages, without JSON or tool definitions.
	TextBytes  int
	ReceivedAt time.Time
}

// Reply is the model's response. Its usage is rt.EstimateUsage of Request.TextBytes and Text.
type Reply struct {
	// Text is streamed word by word, before any ToolCalls. If Status is set, Text is the error message.
	Text      string
	ToolCalls []ToolCall
	// Status, if nonzero, is the HTTP status with which the request fails.
	Status int
	// RetryAfter is the Retry-After header sent with Status, rounded up to whole seconds.
	RetryAfter time.Duration
	// Truncated ends the reply with the finish reason "length".
	Truncated bool
	// DropConnection aborts the connection after Text, before the stream ends.
	DropConnection bool
}

// ToolCall is the model's request to run a tool. Arguments is JSON.
type ToolCall struct{ Name, Arguments string }

// Server is a running model server.
type Server struct {
	t       testing.TB
	url     string
	respond func(context.Context, Request) Reply

	embeddedCount  atomic.Int64
	failEmbeddings atomic.Bool

	mu       sync.Mutex
	requests []Request
}

// New starts a server that is closed at test cleanup. It calls respond concurrently. respond may block: its context is canceled
// when the client disconnects or the test ends.
func New(t testing.TB, respond func(ctx context.Context, r Request) Reply) *Server {
	s := &Server{t: t, respond: respond}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.handleChat)
	mux.HandleFunc("POST /v1/embeddings", s.handleEmbeddings)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.url = server.URL + "/v1"
	return s
}

// URL is the base URL, ending in /v1.
func (s *Server) URL() string { return s.url }

// Requests returns all chat requests received so far, in arrival order, including those in progress.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// rejectRequest responds with 400 and fails the test, unless err is errClientDisconnected.
func (s *Server) rejectRequest(w http.ResponseWriter, err error) {
	if !errors.Is(err, errClientDisconnected) {
		s.t.Errorf("modelfake: bad request: %v", err)
	}
	writeError(w, http.StatusBadRequest, err.Error())
}

// jsonObject is a JSON object in a response. The wire format is written by hand, so that it cannot share bugs with the client
// library.
type jsonObject = map[string]any

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, jsonObject{"error": jsonObject{"message": message, "type": "error", "param": nil, "code": nil}})
}

func writeJSON(w http.ResponseWriter, status int, body jsonObject) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have disconnected
}
