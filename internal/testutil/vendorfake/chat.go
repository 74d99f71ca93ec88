package vendorfake

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
)

// routeChat combines the strictest known behavior of chat completion servers: Gemini's signatures and token counts,
// Bedrock gateways' tool history rule, and Groq's rule on response formats.
func (s *Server) routeChat(mux *http.ServeMux) string {
	mux.Handle("POST /v1/chat/completions", s.newHandler(endpoint{parse: parseChat, cacheRule: promptCache.applyImplicitPrefix, write: writeChat}))
	return "/v1"
}

func parseChat(req *Request) error {
	body := req.Body
	errs := []error{validateKeys(body, "model", "messages", "stream", "stream_options", "tools", "tool_choice", "response_format", "reasoning_effort")}
	req.Model, req.Schema = body.Get("model").Str, body.Get("response_format.json_schema.schema").Raw
	req.ToolsForbidden = body.Get("tool_choice").Str == "none"
	for _, tool := range body.Get("tools").Array() {
		req.Tools = append(req.Tools, tool.Get("function.name").Str)
		req.addBlock(tool.Raw, false)
	}
	var calls callTracker
	for _, message := range body.Get("messages").Array() {
		text := cmp.Or(message.Get("content").Str, message.Get(`content.#(type=="text").text`).Str)
		req.addBlock(text, false)
		switch message.Get("role").Str {
		case "system":
			req.System = text
		case "user":
			req.Prompt = text
		case "tool":
			errs = append(errs, calls.addResult(req, message.Get("tool_call_id").Str, text))
		default:
			errs = append(errs, calls.checkComplete())
			if message.Get("tool_calls.0.extra_content.google.thought_signature").Str != thoughtSignature {
				errs = append(errs, errSignatureMissing)
			}
			for _, call := range message.Get("tool_calls").Array() {
				calls.addCall(call.Get("id").Str)
				req.addBlock(call.Get("function.arguments").Str, false)
			}
		}
	}
	switch hasTools := len(req.Tools) > 0; {
	case !hasTools && len(req.ToolResults) > 0:
		errs = append(errs, errors.New("a tool history requires tools"))
	case hasTools && req.Schema != "":
		errs = append(errs, errors.New("response_format cannot be combined with tools"))
	case hasTools && gpt56Pattern.MatchString(req.Model):
		errs = append(errs, errors.New("this model takes function tools only at /v1/responses"))
	}
	return errors.Join(append(errs, calls.checkComplete())...)
}

func writeChat(w http.ResponseWriter, req Request, reply Reply, bill Bill) {
	sendDelta := func(delta object) { writeEvent(w, object{"choices": []object{{"delta": delta}}}) }
	sendDelta(object{"role": "assistant", "reasoning": "Reasoning."})
	textKey, finishReason := "content", "stop"
	if reply.Refused {
		textKey = "refusal"
	}
	for line := range strings.Lines(reply.Text) {
		sendDelta(object{textKey: line})
	}
	for i, call := range reply.ToolCalls {
		fragment := object{"id": formatCallID(req, i), "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}}
		if i == 0 {
			fragment["extra_content"] = object{"google": object{"thought_signature": thoughtSignature}}
		}
		sendDelta(object{"tool_calls": []object{fragment}})
		finishReason = "tool_calls"
	}
	switch {
	case reply.Unfinished:
		return
	case reply.Truncated:
		finishReason = "length"
	}
	writeEvent(w, object{"choices": []object{{"delta": object{}, "finish_reason": finishReason}}, "usage": object{
		"prompt_tokens": bill.Input, "prompt_tokens_details": object{"cached_tokens": bill.CacheRead},
		"completion_tokens": bill.Output - ThinkingTokens, "total_tokens": bill.Input + bill.Output,
	}})
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}
