package modelfake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"

	"roundtable/rt"
)

func (s *Server) handleChat(w http.ResponseWriter, r *http.Request) {
	req, err := parseChatRequest(r)
	if err != nil {
		s.rejectRequest(w, err)
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, req)
	s.mu.Unlock()

	reply := s.respond(r.Context(), req)
	if r.Context().Err() != nil {
		return
	}
	if reply.Status != 0 {
		if reply.RetryAfter > 0 {
			w.Header().Set("Retry-After", fmt.Sprint(int(math.Ceil(reply.RetryAfter.Seconds()))))
		}
		writeError(w, reply.Status, cmp.Or(reply.Text, http.StatusText(reply.Status)))
		return
	}
	streamWriter{w, req}.writeReply(reply)
}

// streamWriter writes one reply as server-sent events. It ignores write errors, because the client may disconnect.
type streamWriter struct {
	w   http.ResponseWriter
	req Request
}

func (s streamWriter) writeReply(reply Reply) {
	s.w.Header().Set("Content-Type", "text/event-stream")
	s.writeDelta(jsonObject{"role": "assistant", "content": ""})
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		s.writeDelta(jsonObject{"content": word})
	}
	_ = http.NewResponseController(s.w).Flush()
	if reply.DropConnection {
		panic(http.ErrAbortHandler)
	}
	finishReason := "stop"
	for i, call := range reply.ToolCalls {
		s.writeToolCall(i, call)
		finishReason = "tool_calls"
	}
	if reply.Truncated {
		finishReason = "length"
	}
	s.writeChunk([]jsonObject{{"index": 0, "delta": jsonObject{}, "finish_reason": finishReason}}, nil)
	if s.req.IncludeUsage {
		usage := rt.EstimateUsage(s.req.TextBytes, len(reply.Text))
		s.writeChunk([]jsonObject{}, jsonObject{"prompt_tokens": usage.Input, "completion_tokens": usage.Output, "total_tokens": usage.Tokens()})
	}
	_, _ = fmt.Fprint(s.w, "data: [DONE]\n\n")
}

// writeToolCall sends the ID and name of call first, then its arguments in fragments.
func (s streamWriter) writeToolCall(index int, call ToolCall) {
	id := fmt.Sprint("call_", len(s.req.ToolResults)+index)
	s.writeDelta(jsonObject{"tool_calls": []jsonObject{{"index": index, "id": id, "type": "function", "function": jsonObject{"name": call.Name}}}})
	for fragment := range strings.SplitAfterSeq(call.Arguments, ":") {
		s.writeDelta(jsonObject{"tool_calls": []jsonObject{{"index": index, "function": jsonObject{"arguments": fragment}}}})
	}
}

func (s streamWriter) writeDelta(delta jsonObject) {
	s.writeChunk([]jsonObject{{"index": 0, "delta": delta, "finish_reason": nil}}, nil)
}

func (s streamWriter) writeChunk(choices []jsonObject, usage jsonObject) {
	data, _ := json.Marshal(jsonObject{"object": "chat.completion.chunk", "model": s.req.Model, "choices": choices, "usage": usage})
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", data)
}
