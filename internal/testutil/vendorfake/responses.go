package vendorfake

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

const encryptedReasoning = "ZW5jcnlwdGVk"

// gpt56Pattern matches the models that cache at breakpoints and take tools only on the Responses API.
var gpt56Pattern = regexp.MustCompile(`^gpt-(5\.6|6)`)

func (s *Server) routeResponses(mux *http.ServeMux) string {
	mux.Handle("POST /v1/responses", s.newHandler(endpoint{parse: parseResponses, write: writeResponses,
		cacheRule: func(cache promptCache, req Request) (int, int) {
			if gpt56Pattern.MatchString(req.Model) {
				return cache.applyBreakpoints(req)
			}
			return cache.applyImplicitPrefix(req)
		}}))
	return "/v1"
}

func parseResponses(req *Request) error {
	body := req.Body
	errs := []error{validateKeys(body, "model", "stream", "store", "include", "instructions", "input", "tools", "tool_choice", "text", "reasoning", "prompt_cache_key")}
	req.Model, req.System = body.Get("model").Str, body.Get("instructions").Str
	req.Schema, req.ToolsForbidden = body.Get("text.format.schema").Raw, body.Get("tool_choice").Str == "none"
	if !body.Get("stream").Bool() || req.Schema != "" && body.Get("text.format.name").Str == "" {
		errs = append(errs, errors.New("stream and text.format.name are required"))
	}
	for _, tool := range body.Get("tools").Array() {
		req.Tools = append(req.Tools, tool.Get("name").Str)
		req.addBlock(tool.Raw, false)
		if tool.Get("parameters.type").Str != "object" || tool.Get("strict").Type != gjson.False {
			errs = append(errs, errors.New("a tool with optional parameters must be a non-strict object"))
		}
	}
	req.addBlock(req.Schema+req.System, false)
	var calls callTracker
	previousType := ""
	for _, item := range body.Get("input").Array() {
		itemType := item.Get("type").Str
		switch {
		case itemType == "reasoning":
			if item.Get("encrypted_content").Str != encryptedReasoning {
				errs = append(errs, errors.New("the reasoning item was not stored and has no encrypted_content"))
			}
		case itemType == "function_call":
			calls.addCall(item.Get("call_id").Str)
			req.addBlock(item.Get("arguments").Str, false)
			if previousType != "reasoning" && previousType != "message" && previousType != itemType {
				errs = append(errs, errors.New("a function_call lacks its reasoning item"))
			}
		case itemType == "function_call_output":
			errs = append(errs, calls.addResult(req, item.Get("call_id").Str, item.Get("output").Str))
			req.addBlock(item.Get("output").Str, false)
			if previousType == "reasoning" {
				errs = append(errs, errors.New("a reasoning item lacks its following item"))
			}
		case item.Get("role").Str == "user":
			for _, part := range item.Get("content").Array() {
				text, isBreakpoint := cmp.Or(part.Str, part.Get("text").Str), part.IsObject() && part.Get("prompt_cache_breakpoint").Exists()
				req.Prompt += text
				req.addBlock(text, isBreakpoint)
				if isBreakpoint && !gpt56Pattern.MatchString(req.Model) {
					errs = append(errs, errors.New("this model does not support prompt_cache_breakpoint"))
				}
			}
		}
		previousType = itemType
	}
	req.blocks[len(req.blocks)-1].isBreakpoint = true // the implicit breakpoint
	return errors.Join(append(errs, calls.checkComplete())...)
}

func writeResponses(w http.ResponseWriter, req Request, reply Reply, bill Bill) {
	var output []object
	sendItem := func(item object, text string) {
		writeEvent(w, object{"type": "response.output_item.added", "item": object{"type": item["type"]}})
		for line := range strings.Lines(text) {
			writeEvent(w, object{"type": "response.output_text.delta", "delta": line})
		}
		writeEvent(w, object{"type": "response.output_item.done", "item": item})
		output = append(output, item)
	}
	reasoning := object{"type": "reasoning", "id": "rs_1", "summary": []object{}}
	if req.Body.Get("include.0").Str == "reasoning.encrypted_content" {
		reasoning["encrypted_content"] = encryptedReasoning
	}
	sendItem(reasoning, "")
	if reply.Refused {
		sendItem(object{"type": "message", "role": "assistant", "content": []object{{"type": "refusal", "refusal": reply.Text}}}, "")
	} else if reply.Text != "" {
		sendItem(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}}, reply.Text)
	}
	for i, call := range reply.ToolCalls {
		sendItem(object{"type": "function_call", "call_id": formatCallID(req, i), "name": call.Name, "arguments": call.Arguments}, "")
	}
	status := "completed"
	if reply.Truncated {
		status = "incomplete"
	}
	if !reply.Unfinished {
		writeEvent(w, object{"type": "response." + status, "response": object{"status": status, "error": nil, "output": output, "usage": object{
			"input_tokens": bill.Input, "input_tokens_details": object{"cached_tokens": bill.CacheRead, "cache_write_tokens": bill.CacheWrite},
			"output_tokens": bill.Output, "output_tokens_details": object{"reasoning_tokens": ThinkingTokens},
		}}})
	}
}
