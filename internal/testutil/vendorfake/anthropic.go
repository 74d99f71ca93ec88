package vendorfake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/tidwall/gjson"
)

const maxAnthropicBreakpoints = 4

func (s *Server) routeAnthropic(mux *http.ServeMux) string {
	handler := s.newHandler(endpoint{parse: parseAnthropic, cacheRule: promptCache.applyBreakpoints, write: writeAnthropic})
	mux.Handle("POST /v1/messages", handler)
	mux.Handle("POST /model/{model}/invoke-with-response-stream", handler)
	mux.Handle("POST /v1/projects/{project}/locations/{region}/publishers/anthropic/models/{model}", handler)
	mux.HandleFunc("GET /v1/models/{model}", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, object{"type": "model", "max_input_tokens": ContextTokens, "max_tokens": 8192})
	})
	return ""
}

func isBedrock(req Request) bool { return strings.HasPrefix(req.URL.Path, "/model/") }

// signThinking binds a thinking block to the tools, the system prompt and the prompt.
func signThinking(req Request) string { return hashText(fmt.Sprint(req.Tools, req.System, req.Prompt)) }

func validateAnthropicOptions(req *Request) error {
	body := req.Body
	keys := []string{"max_tokens", "messages", "system", "tools", "tool_choice", "thinking", "output_config"}
	var isStream bool
	switch {
	case isBedrock(*req):
		keys, isStream = append(keys, "anthropic_version", "anthropic_beta"), body.Get("anthropic_version").Exists()
	case req.Model != "":
		req.Model, isStream = strings.CutSuffix(req.Model, ":streamRawPredict")
		keys, isStream = append(keys, "anthropic_version", "stream"), isStream && body.Get("anthropic_version").Exists()
	default:
		req.Model = body.Get("model").Str
		keys, isStream = append(keys, "model", "stream"), body.Get("stream").Bool() && req.Header.Get("Anthropic-Version") != ""
	}
	switch budget := body.Get("thinking.budget_tokens"); {
	case !isStream:
		return errors.New("the request must stream and name an API version")
	case body.Get("max_tokens").Int() <= budget.Int(), budget.Exists() && budget.Int() < 1024:
		return errors.New("max_tokens must exceed thinking.budget_tokens, which must be at least 1024")
	case strings.Contains(req.Model, "-4-5") && body.Get("thinking.type").Str == "adaptive":
		return errors.New("this model does not support adaptive thinking")
	case body.Get("tool_choice").Exists() && !body.Get("tools").Exists():
		return errors.New("tool_choice requires tools")
	case strings.Count(body.Raw, `"cache_control":`) > maxAnthropicBreakpoints:
		return errors.New("too many blocks with cache_control")
	}
	return validateKeys(body, keys...)
}

func parseAnthropic(req *Request) error {
	body := req.Body
	errs := []error{validateAnthropicOptions(req)}
	req.Schema, req.ToolsForbidden = body.Get("output_config.format.schema").Raw, body.Get("tool_choice.type").Str == "none"
	for _, tool := range body.Get("tools").Array() {
		req.Tools = append(req.Tools, tool.Get("name").Str)
		req.addBlock(tool.Raw, false)
		if tool.Get("input_schema.type").Str != "object" {
			errs = append(errs, errors.New("input_schema must be of type object"))
		}
	}
	req.blocks = append(req.blocks, block{cacheKey: req.Schema})
	for _, part := range body.Get("system").Array() {
		req.System += part.Get("text").Str
		req.addBlock(part.Get("text").Str, part.Get("cache_control").Exists())
	}
	// A change of these options invalidates the cached messages.
	req.blocks = append(req.blocks, block{cacheKey: body.Get("tool_choice").Raw + body.Get("thinking").Raw})
	var calls callTracker
	for _, message := range body.Get("messages").Array() {
		if message.Get("role").Str == "assistant" {
			errs = append(errs, calls.checkComplete())
			if first := message.Get("content.0"); first.Get("signature").Str != signThinking(*req) || !first.Get("thinking").Exists() {
				errs = append(errs, errors.New("the thinking block is missing, or is bound to a different conversation"))
			}
		}
		for _, part := range message.Get("content").Array() {
			errs = append(errs, parseAnthropicBlock(req, &calls, message.Get("role").Str, part))
		}
	}
	if len(req.ToolResults) > 0 && len(req.Tools) == 0 {
		errs = append(errs, errors.New("a tool history requires tools"))
	}
	return errors.Join(append(errs, calls.checkComplete())...)
}

func parseAnthropicBlock(req *Request, calls *callTracker, role string, part gjson.Result) error {
	text := cmp.Or(part.Get("text").Str, part.Get("content.0.text").Str, part.Get("input").Raw)
	req.addBlock(text, part.Get("cache_control").Exists())
	switch part.Get("type").Str {
	case "tool_use":
		calls.addCall(part.Get("id").Str)
		if !part.Get("input").IsObject() {
			return errors.New("tool_use.input must be an object")
		}
	case "tool_result":
		return calls.addResult(req, part.Get("tool_use_id").Str, text)
	case "text":
		if strings.TrimSpace(text) == "" {
			return errors.New("a text block must not be blank")
		}
		if role == "user" {
			req.Prompt += text
		}
	}
	return nil
}

func writeAnthropic(w http.ResponseWriter, req Request, reply Reply, bill Bill) {
	sendEvent := func(event object) { writeEvent(w, event) }
	if isBedrock(req) {
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		sendEvent = func(event object) {
			data, _ := json.Marshal(event)
			message := eventstream.Message{}
			message.Payload, _ = json.Marshal(object{"bytes": data})
			message.Headers.Set(":message-type", eventstream.StringValue("event"))
			message.Headers.Set(":event-type", eventstream.StringValue("chunk"))
			_ = eventstream.NewEncoder().Encode(w, message)
		}
	}
	index := 0
	sendBlock := func(start object, deltas ...object) {
		sendEvent(object{"type": "content_block_start", "index": index, "content_block": start})
		for _, delta := range deltas {
			sendEvent(object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		sendEvent(object{"type": "content_block_stop", "index": index})
		index++
	}
	sendEvent(object{"type": "message_start", "message": object{"role": "assistant", "content": []object{}, "usage": object{
		"input_tokens": bill.Input - bill.CacheRead - bill.CacheWrite, "cache_read_input_tokens": bill.CacheRead,
		"cache_creation_input_tokens": bill.CacheWrite, "output_tokens": 1,
	}}})
	sendBlock(object{"type": "thinking", "thinking": "", "signature": ""}, object{"type": "signature_delta", "signature": signThinking(req)})
	var deltas []object
	for line := range strings.Lines(reply.Text) {
		deltas = append(deltas, object{"type": "text_delta", "text": line})
	}
	sendBlock(object{"type": "text", "text": ""}, deltas...)
	stopReason := "end_turn"
	for i, call := range reply.ToolCalls {
		stopReason = "tool_use"
		sendBlock(object{"type": "tool_use", "id": formatCallID(req, i), "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": call.Arguments})
	}
	switch {
	case reply.Unfinished:
		return
	case reply.Truncated:
		stopReason = "max_tokens"
	case reply.Refused:
		stopReason = "refusal"
	}
	sendEvent(object{"type": "message_delta", "delta": object{"stop_reason": stopReason}, "usage": object{"output_tokens": bill.Output}})
	sendEvent(object{"type": "message_stop"})
}
