package vendorfake

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

const thoughtSignature = "c2lnbmF0dXJl"

var errSignatureMissing = errors.New("the first function call of a step lacks its thought signature")

func (s *Server) routeGemini(mux *http.ServeMux) string {
	handler := s.newHandler(endpoint{parse: parseGemini, cacheRule: promptCache.applyImplicitPrefix, write: writeGemini})
	mux.Handle("POST /v1beta/models/{model}", handler)
	mux.Handle("POST /v1beta1/projects/{project}/locations/{region}/publishers/google/models/{model}", handler)
	mux.HandleFunc("GET /v1beta/models/{model}", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, object{"inputTokenLimit": ContextTokens, "outputTokenLimit": 8192})
	})
	return ""
}

func parseGemini(req *Request) error {
	body := req.Body
	errs := []error{validateKeys(body, "contents", "systemInstruction", "tools", "toolConfig", "generationConfig")}
	req.Model = strings.TrimSuffix(req.Model, ":streamGenerateContent")
	req.System, req.Schema = body.Get("systemInstruction.parts.0.text").Str, body.Get("generationConfig.responseJsonSchema").Raw
	req.ToolsForbidden = body.Get("toolConfig.functionCallingConfig.mode").Str == "NONE"
	for _, tool := range body.Get("tools.0.functionDeclarations").Array() {
		req.Tools = append(req.Tools, tool.Get("name").Str)
	}
	if strings.HasPrefix(req.Model, "gemini-2") && (req.Schema != "" && len(req.Tools) > 0 || body.Get("generationConfig.thinkingConfig.thinkingLevel").Exists()) {
		errs = append(errs, errors.New("this model supports neither thinkingLevel nor a JSON response with function calling"))
	}
	req.addBlock(req.System+body.Get("tools").Raw, false)
	var calls callTracker
	for _, content := range body.Get("contents").Array() {
		if content.Get("role").Str == "model" {
			errs = append(errs, calls.checkComplete())
			if content.Get("parts.#(functionCall).thoughtSignature").Str != thoughtSignature {
				errs = append(errs, errSignatureMissing)
			}
		}
		for _, part := range content.Get("parts").Array() {
			text := cmp.Or(part.Get("text").Str, part.Get("functionResponse.response.output").Str)
			req.addBlock(text+part.Get("functionCall.args").Raw, false)
			switch {
			case part.Get("functionCall").Exists():
				calls.addCall(part.Get("functionCall.name").Str)
			case part.Get("functionResponse").Exists():
				errs = append(errs, calls.addResult(req, part.Get("functionResponse.name").Str, text))
			case part.Get("inlineData.data").Str != "" && part.Get("inlineData.mimeType").Str != "":
			case text == "":
				errs = append(errs, errors.New("a part has no data"))
			case content.Get("role").Str == "user":
				req.Prompt += text
			}
		}
	}
	return errors.Join(append(errs, calls.checkComplete())...)
}

func writeGemini(w http.ResponseWriter, _ Request, reply Reply, bill Bill) {
	sendPart := func(part object, finishReason string) {
		candidate := object{"content": object{"role": "model", "parts": []object{part}}}
		if finishReason != "" {
			candidate["finishReason"] = finishReason
		}
		writeEvent(w, object{"candidates": []object{candidate}, "usageMetadata": object{
			"promptTokenCount": bill.Input, "cachedContentTokenCount": bill.CacheRead,
			"candidatesTokenCount": bill.Output - ThinkingTokens, "thoughtsTokenCount": ThinkingTokens,
		}})
	}
	for line := range strings.Lines(reply.Text) {
		sendPart(object{"text": line}, "")
	}
	for i, call := range reply.ToolCalls {
		part := object{"functionCall": object{"name": call.Name, "args": json.RawMessage(call.Arguments)}}
		if i == 0 {
			part["thoughtSignature"] = thoughtSignature
		}
		sendPart(part, "")
	}
	switch {
	case reply.Unfinished:
	case reply.Truncated:
		sendPart(object{"text": ""}, "MAX_TOKENS")
	case reply.Refused:
		sendPart(object{"text": ""}, "SAFETY")
	default:
		sendPart(object{"text": ""}, "STOP")
	}
}
