package clis

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
)

// modelReply is one response of the mock model. Each reports 100 input and 20 output tokens.
type modelReply struct {
	text   string
	calls  []toolCall
	status int  // an HTTP error
	stall  bool // never responds
}

type toolCall struct {
	tool string
	args any // an object, or a string for a free-form tool
}

type object = map[string]any

// mockModel implements the wire formats of all four CLIs.
type mockModel struct {
	url     string
	stalled chan struct{}

	mu        sync.Mutex
	bodies    []string
	headers   []http.Header
	callCount int // model calls only
}

// newModel returns a model that responds with replies in order, repeating the last one.
func newModel(t *testing.T, replies ...modelReply) *mockModel {
	return newModelFunc(t, func(n int, _ string) modelReply { return replies[min(n, len(replies)-1)] })
}

func newModelFunc(t *testing.T, respond func(n int, body string) modelReply) *mockModel {
	m := &mockModel{stalled: make(chan struct{}, 10)}
	formats := map[string]func(eventWriter, modelReply){
		"messages": writeAnthropicMessages, "responses": writeOpenAIResponses, "completions": writeChatCompletions,
		"streamGenerateContent": writeGeminiContent,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		format := formats[path.Base(strings.ReplaceAll(r.URL.Path, ":", "/"))]
		m.mu.Lock()
		m.bodies, m.headers = append(m.bodies, r.URL.Path+"\n"+string(body)), append(m.headers, r.Header)
		n := m.callCount
		if format != nil {
			m.callCount++
		}
		m.mu.Unlock()
		if format == nil {
			http.NotFound(w, r)
			return
		}
		switch next := respond(n, string(body)); {
		case next.stall:
			m.stalled <- struct{}{}
			<-r.Context().Done()
		case next.status != 0:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(next.status)
			fmt.Fprintf(w, `{"type":"error","error":{"type":"error","code":%d,"message":"the mock refuses"}}`, next.status)
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			format(eventWriter{w, n}, next)
		}
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// hasReceived reports whether any request path or body contained text.
func (m *mockModel) hasReceived(text string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Contains(strings.Join(m.bodies, "\n"), text)
}

// hasReceivedHeader reports whether any request header contained credential.
func (m *mockModel) hasReceivedHeader(credential string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Contains(fmt.Sprint(m.headers), credential)
}

func (m *mockModel) countCalls() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.callCount
}

// eventWriter writes the server-sent events of the reply at replyIndex.
type eventWriter struct {
	w          io.Writer
	replyIndex int
}

func (e eventWriter) writeData(value object) { fmt.Fprintf(e.w, "data: %s\n\n", encodeJSON(value)) }

func (e eventWriter) writeEvent(name string, value object) {
	value["type"] = name
	fmt.Fprintf(e.w, "event: %s\n", name)
	e.writeData(value)
}

func (e eventWriter) formatID(kind string, i int) string {
	return fmt.Sprintf("%s_%d_%d", kind, e.replyIndex, i)
}

func encodeJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func writeAnthropicMessages(e eventWriter, r modelReply) {
	e.writeEvent("message_start", object{"message": object{
		"id": e.formatID("msg", 0), "type": "message", "role": "assistant", "model": "claude-sonnet-5-6", "content": []any{},
		"usage": object{"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1},
	}})
	writeBlock := func(i int, start, delta object) {
		e.writeEvent("content_block_start", object{"index": i, "content_block": start})
		e.writeEvent("content_block_delta", object{"index": i, "delta": delta})
		e.writeEvent("content_block_stop", object{"index": i})
	}
	writeBlock(0, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.text})
	stop := "end_turn"
	for i, c := range r.calls {
		stop = "tool_use"
		writeBlock(i+1, object{"type": "tool_use", "id": e.formatID("toolu", i), "name": c.tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encodeJSON(c.args)})
	}
	e.writeEvent("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 20}})
	e.writeEvent("message_stop", object{})
}

func writeOpenAIResponses(e eventWriter, r modelReply) {
	e.writeEvent("response.created", object{"response": object{"id": e.formatID("resp", 0)}})
	e.writeEvent("response.output_item.done", object{"output_index": 0, "item": object{
		"type": "message", "id": e.formatID("msg", 0), "role": "assistant", "content": []object{{"type": "output_text", "text": r.text}},
	}})
	for i, c := range r.calls {
		e.writeEvent("response.output_item.done", object{"output_index": i + 1, "item": object{
			"type": "custom_tool_call", "id": e.formatID("ctc", i), "call_id": e.formatID("call", i), "name": c.tool, "input": c.args,
		}})
	}
	e.writeEvent("response.completed", object{"response": object{"id": e.formatID("resp", 0), "usage": object{
		"input_tokens": 100, "input_tokens_details": object{"cached_tokens": 40}, "output_tokens": 20, "total_tokens": 120,
	}}})
}

func writeChatCompletions(e eventWriter, r modelReply) {
	delta, stop := object{"content": r.text}, "stop"
	var calls []object
	for i, c := range r.calls {
		calls = append(calls, object{"index": i, "id": e.formatID("call", i), "type": "function", "function": object{"name": c.tool, "arguments": encodeJSON(c.args)}})
		delta["tool_calls"], stop = calls, "tool_calls"
	}
	e.writeData(object{"id": e.formatID("chat", 0), "choices": []object{{"index": 0, "delta": delta, "finish_reason": stop}}, "usage": object{
		"prompt_tokens": 100, "prompt_tokens_details": object{"cached_tokens": 40}, "completion_tokens": 20, "total_tokens": 120,
	}})
	fmt.Fprint(e.w, "data: [DONE]\n\n")
}

func writeGeminiContent(e eventWriter, r modelReply) {
	parts := []object{{"text": r.text}}
	for _, c := range r.calls {
		parts = append(parts, object{"functionCall": object{"name": c.tool, "args": c.args}})
	}
	e.writeData(object{
		"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 15, "thoughtsTokenCount": 5, "totalTokenCount": 120,
		},
	})
}
