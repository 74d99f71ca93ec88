package modelfake

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

type chatBody struct {
	Model         string
	Messages      []message
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ToolChoice     string `json:"tool_choice"`
	ResponseFormat struct {
		Type       string
		JSONSchema struct {
			Name   string
			Strict bool
			Schema json.RawMessage
		} `json:"json_schema"`
	} `json:"response_format"`
	Tools []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        map[string]json.RawMessage
		}
	}
}

type message struct {
	Role       string
	Content    string
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID, Type string
		Function ToolCall
	} `json:"tool_calls"`
}

// errClientDisconnected means that the client disconnected during the request, which does not fail the test.
var errClientDisconnected = errors.New("client disconnected")

// decodeBody reads the body to EOF, because net/http detects a client disconnect only after that.
func decodeBody(r *http.Request, target any) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return errClientDisconnected
	}
	if contentType := r.Header.Get("Content-Type"); contentType != "application/json" {
		return fmt.Errorf("content type %q is not JSON", contentType)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(target)
}

func parseChatRequest(r *http.Request) (Request, error) {
	req := Request{ReceivedAt: time.Now(), APIKey: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")}
	var body chatBody
	if err := decodeBody(r, &body); err != nil {
		return req, err
	}
	if body.Model == "" || !body.Stream {
		return req, errors.New("model and stream must be set")
	}
	req.Model, req.IncludeUsage = body.Model, body.StreamOptions.IncludeUsage
	req.ToolsForbidden, req.AnswerSchema = body.ToolChoice == "none", string(body.ResponseFormat.JSONSchema.Schema)
	for _, tool := range body.Tools {
		if tool.Type != "function" || tool.Function.Name == "" || string(tool.Function.Parameters["type"]) != `"object"` {
			return req, fmt.Errorf("tool %q is not a function that takes an object", tool.Function.Name)
		}
		req.Tools = append(req.Tools, tool.Function.Name)
	}
	err := req.parseMessages(body.Messages)
	return req, err
}

func (r *Request) parseMessages(messages []message) error {
	var pendingCallIDs []string
	for i, m := range messages {
		if m.Content == "" && len(m.ToolCalls) == 0 {
			return fmt.Errorf("message %d has no content", i)
		}
		r.TextBytes += len(m.Content)
		switch {
		case m.Role == "tool" && slices.Contains(pendingCallIDs, m.ToolCallID):
			pendingCallIDs = slices.DeleteFunc(pendingCallIDs, func(id string) bool { return id == m.ToolCallID })
			r.ToolResults = append(r.ToolResults, m.Content)
		case len(pendingCallIDs) > 0:
			return fmt.Errorf("message %d does not answer the tool calls %q", i, pendingCallIDs)
		case m.Role == "system" && i == 0:
			r.System = m.Content
		case m.Role == "user":
			r.Prompt = m.Content
		case m.Role == "assistant":
			for _, call := range m.ToolCalls {
				if call.ID == "" || call.Type != "function" || !json.Valid([]byte(call.Function.Arguments)) {
					return fmt.Errorf("message %d has a malformed tool call", i)
				}
				pendingCallIDs = append(pendingCallIDs, call.ID)
			}
		default:
			return fmt.Errorf("message %d cannot have the role %q", i, m.Role)
		}
	}
	if r.Prompt == "" || len(pendingCallIDs) > 0 {
		return errors.New("the messages need a prompt, and a result for every tool call")
	}
	return nil
}
