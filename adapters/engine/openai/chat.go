package openai

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"roundtable/adapters/engine/toolloop"
	"roundtable/rt"
)

// chatClient implements toolloop.Client. It uses the SDK's shared types and event decoder, but not its root package. That
// package's messages cannot represent other servers' extensions, and importing it links every beta API into the binary.
type chatClient struct {
	server
	usageUnsupported atomic.Bool // set after the server rejects stream_options
}

type chatRequest struct {
	Model           string                                `json:"model"`
	Messages        []json.Marshaler                      `json:"messages"`
	Stream          bool                                  `json:"stream"`
	StreamOptions   streamOptions                         `json:"stream_options,omitzero"`
	Tools           []chatTool                            `json:"tools,omitempty"`
	ToolChoice      string                                `json:"tool_choice,omitempty"`
	ResponseFormat  *shared.ResponseFormatJSONSchemaParam `json:"response_format,omitempty"`
	ReasoningEffort string                                `json:"reasoning_effort,omitempty"`
	MaxTokens       int                                   `json:"max_tokens,omitempty"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type chatTool struct {
	Type     string                         `json:"type"`
	Function shared.FunctionDefinitionParam `json:"function"`
}

var usageUnsupportedPattern = regexp.MustCompile(`stream_options|include_usage`)

// Complete implements toolloop.Client.
func (c *chatClient) Complete(ctx context.Context, request toolloop.Request, completion *toolloop.Completion) error {
	const path = "/chat/completions"
	body := c.buildRequest(request)
	resp, err := c.http.Post(ctx, path, body)
	if body.StreamOptions.IncludeUsage && toolloop.IsInvalidRequest(err) && toolloop.MatchesServerError(err, usageUnsupportedPattern) {
		// Only a successful retry proves that stream_options was the cause: an error can quote the whole request.
		body.StreamOptions.IncludeUsage = false
		if resp, err = c.http.Post(ctx, path, body); err == nil {
			c.usageUnsupported.Store(true)
		}
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return (&chatStream{completion: completion, stepIndex: len(request.Steps)}).read(resp)
}

func (c *chatClient) buildRequest(request toolloop.Request) chatRequest {
	body := chatRequest{
		Model: c.config.Model, Messages: c.buildMessages(request), ReasoningEffort: c.config.Effort, MaxTokens: request.MaxOutputTokens,
		Stream: true, StreamOptions: streamOptions{IncludeUsage: !c.usageUnsupported.Load()},
	}
	for _, tool := range request.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: param.NewOpt(tool.Description)}
		function.SetExtraFields(map[string]any{"parameters": tool.Parameters}) // a map would reorder the properties
		body.Tools = append(body.Tools, chatTool{Type: "function", Function: function})
	}
	if request.ForbidTools {
		body.ToolChoice = "none"
	}
	if len(request.AnswerSchema) > 0 {
		body.ResponseFormat = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: schemaName, Strict: param.NewOpt(true), Schema: request.AnswerSchema},
		}
	}
	return body
}

func (c *chatClient) buildMessages(request toolloop.Request) (messages []json.Marshaler) {
	// OpenRouter caches prompts for Anthropic's models only at content parts with cache_control. Other servers cache implicitly.
	usesCacheMarks := strings.HasPrefix(c.config.Model, "anthropic/") && strings.HasSuffix("."+toolloop.ParseHostname(c.config.BaseURL), ".openrouter.ai")
	marksLastMessage := usesCacheMarks && len(request.Tools) > 0 && !request.ForbidTools
	if request.System != "" {
		messages = append(messages, inputMessage{role: "system", parts: []textPart{{text: request.System}}})
	}
	prompt := inputMessage{role: "user", images: request.Images}
	prefix, suffix := request.SplitPrompt()
	for _, part := range []textPart{{prefix, usesCacheMarks}, {suffix, marksLastMessage}} {
		if part.text != "" {
			prompt.parts = append(prompt.parts, part)
		}
	}
	messages = append(messages, prompt)
	for stepIndex, step := range request.Steps {
		messages = append(messages, step.Message)
		for i, call := range step.ToolCalls {
			isLast := stepIndex == len(request.Steps)-1 && i == len(step.ToolCalls)-1
			messages = append(messages, inputMessage{role: "tool", toolCallID: call.ID, parts: []textPart{{step.Results[i], marksLastMessage && isLast}}})
		}
	}
	return messages
}

// inputMessage is a system, user or tool message.
type inputMessage struct {
	role, toolCallID string
	images           []rt.Image
	parts            []textPart
}

type textPart struct {
	text              string
	isCacheBreakpoint bool
}

// MarshalJSON encodes the content as one string, which all servers accept, unless it has an image or a cache breakpoint.
func (m inputMessage) MarshalJSON() ([]byte, error) {
	var text strings.Builder
	parts, hasBreakpoint := make([]contentPart, len(m.parts)), false
	for i, part := range m.parts {
		text.WriteString(part.text)
		if parts[i] = (contentPart{Type: "text", Text: part.text}); part.isCacheBreakpoint {
			parts[i].CacheControl, hasBreakpoint = json.RawMessage(`{"type":"ephemeral"}`), true
		}
	}
	for i, image := range m.images {
		parts = slices.Insert(parts, i, contentPart{Type: "image_url", ImageURL: &imageURL{toolloop.FormatDataURL(image)}})
	}
	if hasBreakpoint || len(m.images) > 0 {
		return json.Marshal(encodedMessage[[]contentPart]{m.role, parts, m.toolCallID})
	}
	return json.Marshal(encodedMessage[string]{m.role, text.String(), m.toolCallID})
}

type encodedMessage[Content string | []contentPart] struct {
	Role       string  `json:"role"`
	Content    Content `json:"content"`
	ToolCallID string  `json:"tool_call_id,omitempty"`
}
