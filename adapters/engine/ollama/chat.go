package ollama

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/bits"
	"net/http"
	"strings"

	"roundtable/adapters/engine/toolloop"
	"roundtable/internal/sliceutil"
	"roundtable/rt"
)

const (
	// replyTokens is the capacity that num_ctx leaves for a reply and its reasoning.
	replyTokens = 4096
	// maxEventBytes allows a maximum-size reply in one event with every byte escaped.
	maxEventBytes = 8 * rt.MaxReplyBytes
)

type chatRequest struct {
	Model    string          `json:"model"`
	Messages []message       `json:"messages"`
	Tools    []tool          `json:"tools,omitempty"`
	Format   json.RawMessage `json:"format,omitempty"`
	Think    json.RawMessage `json:"think,omitempty"` // a boolean or a level
	Stream   bool            `json:"stream"`
	// If Truncate or Shift were true, the server would silently drop text that exceeds num_ctx.
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
	Options  struct {
		NumCtx int `json:"num_ctx"`
	} `json:"options"`
}

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	Images     [][]byte   `json:"images,omitempty"`
	Thinking   string     `json:"thinking,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

type toolCall struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

type chatEvent struct {
	Message         message
	Error           string
	Done            bool
	DoneReason      string `json:"done_reason"`
	PromptEvalCount int    `json:"prompt_eval_count"`
	EvalCount       int    `json:"eval_count"`
}

// Complete implements toolloop.Client. If the token estimate was too low, it retries once with twice the num_ctx.
func (c *client) Complete(ctx context.Context, request toolloop.Request, completion *toolloop.Completion) error {
	body, err := c.buildChatRequest(request)
	if err != nil {
		return err
	}
	window := request.Model.ContextTokens
	body.Options.NumCtx = c.reserveContext(request.EstimateTokens()+replyTokens, window)
	err = c.streamChat(ctx, body, completion)
	if toolloop.IsContextOverflow(err) && body.Options.NumCtx != window && completion.Tokens.Input == 0 {
		body.Options.NumCtx = c.reserveContext(2*body.Options.NumCtx, window)
		err = c.streamChat(ctx, body, completion)
	}
	return err
}

// reserveContext returns a num_ctx of at least tokenCount, limited to a non-zero window. The server reloads the model
// whenever num_ctx changes, so the value is a power of two and never decreases.
func (c *client) reserveContext(tokenCount, window int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.contextTokens = max(c.contextTokens, 1<<bits.Len(uint(tokenCount-1)))
	return min(c.contextTokens, cmp.Or(window, c.contextTokens))
}

func (c *client) buildChatRequest(request toolloop.Request) (chatRequest, error) {
	body := chatRequest{Model: c.config.Model, Stream: true, Format: request.AnswerSchema}
	if !request.Model.LacksReasoning {
		body.Think = c.encodeEffort()
	}
	if !request.ForbidTools { // the API has no tool choice
		for _, t := range request.Tools {
			body.Tools = append(body.Tools, tool{Type: "function", Function: function(t)})
		}
	}
	if request.System != "" {
		body.Messages = append(body.Messages, message{Role: "system", Content: request.System})
	}
	images := sliceutil.Map(request.Images, func(image rt.Image) []byte { return image.Content })
	body.Messages = append(body.Messages, message{Role: "user", Content: request.Prompt, Images: images})
	for _, step := range request.Steps {
		var assistant message
		if err := json.Unmarshal(step.Message, &assistant); err != nil {
			return body, fmt.Errorf("decoding an earlier message: %w", err)
		}
		body.Messages = append(body.Messages, assistant)
		for i, call := range step.ToolCalls {
			body.Messages = append(body.Messages, message{Role: "tool", Content: step.Results[i], ToolName: call.Name, ToolCallID: call.ID})
		}
	}
	return body, nil
}

// encodeEffort returns the value of think. Only gpt-oss has levels.
func (c *client) encodeEffort() json.RawMessage {
	switch effort := c.config.Effort; {
	case effort == "":
		return nil
	case !strings.Contains(c.config.Model, "gpt-oss"):
		return fmt.Append(nil, effort != "none")
	case effort == "none", effort == "minimal", effort == "low":
		return json.RawMessage(`"low"`)
	case effort == "medium":
		return json.RawMessage(`"medium"`)
	}
	return json.RawMessage(`"high"`)
}

func (c *client) streamChat(ctx context.Context, body chatRequest, completion *toolloop.Completion) error {
	resp, err := c.http.Post(ctx, "/api/chat", body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	assistant := message{Role: "assistant"}
	var thinking strings.Builder
	scanner := bufio.NewScanner(resp.Body)
	scanner.Buffer(nil, maxEventBytes)
	for scanner.Scan() {
		var event chatEvent
		if err := json.Unmarshal(scanner.Bytes(), &event); err != nil {
			return err
		}
		if event.Error != "" {
			return toolloop.NewStreamError(scanner.Text())
		}
		if event.Message.Thinking != "" && thinking.Len() < rt.MaxReplyBytes {
			completion.ReportThinking()
			thinking.WriteString(event.Message.Thinking)
		}
		callBytes := 0
		for _, call := range event.Message.ToolCalls {
			assistant.ToolCalls = append(assistant.ToolCalls, call)
			completion.ToolCalls = append(completion.ToolCalls, toolloop.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: string(call.Function.Arguments)})
			callBytes += len(call.Function.Name) + len(call.Function.Arguments)
		}
		if err := cmp.Or(completion.AppendText(event.Message.Content), completion.CountBytes(callBytes)); err != nil {
			return err
		}
		if !event.Done {
			continue
		}
		completion.Tokens = toolloop.TokenCounts{Input: event.PromptEvalCount, Output: event.EvalCount}
		completion.Truncated = event.DoneReason != "stop"
		if event.PromptEvalCount >= body.Options.NumCtx-1 { // older servers ignore truncate
			return &toolloop.ServerError{Status: http.StatusRequestEntityTooLarge, Body: fmt.Sprintf("the prompt filled all %d tokens", body.Options.NumCtx)}
		}
		assistant.Content, assistant.Thinking = completion.Text(), thinking.String()
		completion.Message, err = json.Marshal(assistant)
		return err
	}
	return cmp.Or(scanner.Err(), io.ErrUnexpectedEOF)
}
