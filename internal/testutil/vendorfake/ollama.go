package vendorfake

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// ToollessOllamaModel is the name of a model without the tools and thinking capabilities.
const ToollessOllamaModel = "gemma3"

func (s *Server) routeOllama(mux *http.ServeMux) string {
	mux.Handle("POST /api/chat", s.newHandler(endpoint{parse: parseOllama, write: writeOllama}))
	mux.HandleFunc("POST /api/show", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Model string }
		capabilities := []string{"completion"}
		if json.NewDecoder(r.Body).Decode(&body) == nil && body.Model != ToollessOllamaModel {
			capabilities = append(capabilities, "tools", "thinking")
		}
		writeJSON(w, object{"capabilities": capabilities, "model_info": object{"general.architecture": "llama", "llama.context_length": ContextTokens}})
	})
	return ""
}

func parseOllama(req *Request) error {
	body := req.Body
	errs := []error{validateKeys(body, "model", "messages", "stream", "tools", "format", "think", "truncate", "shift", "options")}
	req.Model, req.Schema = body.Get("model").Str, body.Get("format").Raw
	for _, tool := range body.Get("tools").Array() {
		req.Tools = append(req.Tools, tool.Get("function.name").Str)
		req.addBlock(tool.Raw, false)
	}
	var calls callTracker
	for _, message := range body.Get("messages").Array() {
		text := message.Get("content").Str
		req.addBlock(text, false)
		switch message.Get("role").Str {
		case "system":
			req.System = text
		case "user":
			req.Prompt = text
		case "tool":
			errs = append(errs, calls.addResult(req, message.Get("tool_name").Str, text))
		}
		for _, call := range message.Get("tool_calls").Array() {
			calls.addCall(call.Get("function.name").Str)
			if !call.Get("function.arguments").IsObject() {
				errs = append(errs, errors.New("tool call arguments must be an object"))
			}
		}
	}
	switch contextTokens := int(body.Get("options.num_ctx").Int()); {
	case body.Get("truncate").Type != gjson.False, body.Get("shift").Type != gjson.False:
		errs = append(errs, errors.New("without truncate and shift set to false, text is silently dropped"))
	case contextTokens <= countTokens(req.joinBlocks()), contextTokens > ContextTokens:
		errs = append(errs, fmt.Errorf("num_ctx %d is smaller than the prompt or larger than the model's window", contextTokens))
	case req.Model == ToollessOllamaModel && (len(req.Tools) > 0 || body.Get("think").Bool()):
		errs = append(errs, errors.New("this model supports neither tools nor thinking"))
	case len(req.Tools) > 0 && req.Schema != "":
		errs = append(errs, errors.New("a format prevents tool calls"))
	}
	return errors.Join(append(errs, calls.checkComplete())...)
}

func writeOllama(w http.ResponseWriter, _ Request, reply Reply, bill Bill) {
	for line := range strings.Lines(reply.Text) {
		writeJSON(w, object{"message": object{"role": "assistant", "content": line}, "done": false})
	}
	for _, call := range reply.ToolCalls {
		function := object{"name": call.Name, "arguments": json.RawMessage(call.Arguments)}
		writeJSON(w, object{"message": object{"role": "assistant", "tool_calls": []object{{"function": function}}}, "done": false})
	}
	doneReason := "stop"
	if reply.Truncated {
		doneReason = "length"
	}
	if !reply.Unfinished {
		writeJSON(w, object{"done": true, "done_reason": doneReason, "prompt_eval_count": bill.Input, "eval_count": bill.Output})
	}
}
