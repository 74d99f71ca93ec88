// Package vendorfake provides a loopback server for each model API. Each server rejects the requests that its vendor
// rejects, requires its reasoning signatures back, and bills by its vendor's caching rules.
package vendorfake

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Protocol identifies a model API.
type Protocol string

// The values of Protocol.
const (
	Anthropic Protocol = "anthropic" // also Bedrock's and Vertex AI's routes
	Responses Protocol = "responses"
	Gemini    Protocol = "gemini" // also Vertex AI's route
	Chat      Protocol = "chat"
	Ollama    Protocol = "ollama"
)

// ThinkingTokens is the number of reasoning tokens that each reply is billed for.
const ThinkingTokens = 40

// ContextTokens is the context window that the servers report.
const ContextTokens = 131_072

// Request is one model call.
type Request struct {
	Model, System, Prompt string
	// Tools names the declared tools, and ToolsForbidden is set if the model must not call them.
	Tools          []string
	ToolsForbidden bool
	// ToolResults holds the results of all the turn's tool calls so far, oldest first.
	ToolResults []string
	// Schema is the JSON schema of the structured output, or empty.
	Schema string
	URL    *url.URL
	Header http.Header
	Body   gjson.Result

	blocks []block
}

// CanCallTools reports whether the model may call a tool.
func (r Request) CanCallTools() bool { return len(r.Tools) > 0 && !r.ToolsForbidden }

// Reply is the model's response.
type Reply struct {
	Text      string
	ToolCalls []ToolCall
	// Truncated ends the reply at the output token limit.
	Truncated bool
	// Refused ends the reply with the vendor's refusal stop reason. Ollama has no such stop reason.
	Refused bool
	// Unfinished ends the stream before its last event.
	Unfinished bool
	// Status, if set, is sent with Text as the raw body and with Header.
	Status int
	Header http.Header
}

// ToolCall is the model's request to run a tool. Arguments is JSON.
type ToolCall struct{ Name, Arguments string }

// Server is a running model server.
type Server struct {
	// URL is the base URL in the form that the protocol's engine takes.
	URL string

	t       testing.TB
	respond func(Request) Reply

	mu       sync.Mutex
	requests []Request
	cache    promptCache
	bill     Bill
}

// endpoint implements one protocol's model call.
type endpoint struct {
	// parse populates req from req.Body, and returns an error if the vendor would reject it.
	parse func(req *Request) error
	// cacheRule returns the cached tokens of req, and updates cache.
	cacheRule func(cache promptCache, req Request) (read, written int)
	write     func(w http.ResponseWriter, req Request, reply Reply, bill Bill)
}

// New starts a server that stops with the test. It calls respond concurrently. A request that the vendor would
// reject fails the test.
func New(t testing.TB, protocol Protocol, respond func(Request) Reply) *Server {
	s := &Server{t: t, respond: respond, cache: promptCache{}}
	mux := http.NewServeMux()
	basePath := map[Protocol]func(*http.ServeMux) string{
		Anthropic: s.routeAnthropic, Responses: s.routeResponses, Gemini: s.routeGemini, Chat: s.routeChat, Ollama: s.routeOllama,
	}[protocol](mux)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + basePath
	return s
}

// Requests returns the accepted model calls so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Bill returns the total of all model calls so far.
func (s *Server) Bill() Bill {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bill
}

var toolNamePattern = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func (s *Server) newHandler(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client disconnected
		}
		req := Request{URL: r.URL, Header: r.Header, Body: gjson.ParseBytes(body), Model: r.PathValue("model")}
		err = e.parse(&req)
		if !gjson.ValidBytes(body) || req.Model == "" || req.Prompt == "" {
			err = errors.Join(err, errors.New("the body must be JSON with a model and a prompt"))
		}
		if slices.ContainsFunc(req.Tools, func(name string) bool { return !toolNamePattern.MatchString(name) }) {
			err = errors.Join(err, fmt.Errorf("tool names %q must match %s", req.Tools, toolNamePattern))
		}
		if err != nil {
			s.t.Errorf("vendorfake: invalid request: %v", err)
			w.WriteHeader(http.StatusBadRequest)
			writeJSON(w, object{"error": object{"type": "invalid_request_error", "message": err.Error()}})
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, req)
		s.mu.Unlock()
		reply := s.respond(req)
		if reply.Status != 0 {
			maps.Copy(w.Header(), reply.Header)
			w.WriteHeader(reply.Status)
			_, _ = io.WriteString(w, reply.Text)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		e.write(w, req, reply, s.chargeCall(e, req, reply))
	}
}

// validateKeys returns an error if value has a key outside allowed.
func validateKeys(value gjson.Result, allowed ...string) error {
	for key := range value.Map() {
		if !slices.Contains(allowed, key) {
			return fmt.Errorf("unknown parameter %q", key)
		}
	}
	return nil
}

// callTracker verifies that each tool call is followed by its result.
type callTracker struct{ pendingIDs []string }

func (c *callTracker) addCall(id string) { c.pendingIDs = append(c.pendingIDs, id) }

func (c *callTracker) addResult(req *Request, id, text string) error {
	index := slices.Index(c.pendingIDs, id)
	if index < 0 || text == "" {
		return fmt.Errorf("the result for %q is empty or has no tool call", id)
	}
	c.pendingIDs = slices.Delete(c.pendingIDs, index, index+1)
	req.ToolResults = append(req.ToolResults, text)
	return nil
}

func (c *callTracker) checkComplete() error {
	if len(c.pendingIDs) > 0 {
		return fmt.Errorf("tool calls %q have no result", c.pendingIDs)
	}
	return nil
}

// formatCallID returns the ID of the reply's tool call at index.
func formatCallID(req Request, index int) string {
	return fmt.Sprint("call_", len(req.ToolResults)+index)
}

// object is an outgoing JSON object. The wire formats are encoded manually, so that they cannot share bugs with the SDKs.
type object = map[string]any

// The writers ignore errors, because a client may disconnect.

func writeJSON(w http.ResponseWriter, body object) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func writeEvent(w io.Writer, event object) {
	if eventType, ok := event["type"]; ok {
		_, _ = fmt.Fprintf(w, "event: %s\n", eventType)
	}
	data, _ := json.Marshal(event)
	_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
}
