package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"roundtable/adapters/engine/toolloop"
)

// Complete implements toolloop.Client.
func (c *Client) Complete(ctx context.Context, request toolloop.Request, completion *toolloop.Completion) error {
	options, err := c.authorize(ctx)
	if err != nil {
		return err
	}
	messages := sdk.NewMessageService(options...)
	stream := messages.NewStreaming(ctx, c.buildParams(request))
	defer stream.Close()
	var message sdk.Message
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return err
		}
		usage := message.Usage // input_tokens excludes the cached tokens
		completion.Tokens = toolloop.TokenCounts{
			Input:     int(usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens),
			CacheRead: int(usage.CacheReadInputTokens), CacheWrite: int(usage.CacheCreationInputTokens), Output: int(usage.OutputTokens),
		}
		if event.Type == "message_stop" {
			return finishCompletion(message, completion)
		}
		if event.ContentBlock.Type == "thinking" {
			completion.ReportThinking()
		}
		if err := cmp.Or(completion.AppendText(event.ContentBlock.Text+event.Delta.Text), completion.CountBytes(len(event.Delta.PartialJSON))); err != nil {
			return err
		}
	}
	return convertStreamError(stream.Err())
}

// finishCompletion copies the stop reason and the tool calls of message to completion.
func finishCompletion(message sdk.Message, completion *toolloop.Completion) (err error) {
	var replay []sdk.ContentBlockParamUnion
	for _, block := range message.Content {
		switch {
		case block.Type == "tool_use":
			completion.ToolCalls = append(completion.ToolCalls, toolloop.ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
			input := block.Input
			if !json.Valid(input) { // truncated by max_tokens
				input = json.RawMessage("{}")
			}
			replay = append(replay, sdk.NewToolUseBlock(block.ID, input, block.Name))
		case block.Type == "thinking":
			replay = append(replay, sdk.NewThinkingBlock(block.Signature, block.Thinking))
		case block.Type == "redacted_thinking":
			replay = append(replay, sdk.NewRedactedThinkingBlock(block.Data))
		case strings.TrimSpace(block.Text) != "": // the API rejects blank text blocks
			replay = append(replay, sdk.NewTextBlock(block.Text))
		}
	}
	switch message.StopReason {
	case sdk.StopReasonEndTurn, sdk.StopReasonStopSequence:
	case sdk.StopReasonToolUse:
		completion.Truncated = len(completion.ToolCalls) == 0
	case sdk.StopReasonRefusal:
		completion.Refusal = cmp.Or(message.StopDetails.Explanation, "stop reason: refusal")
	default:
		completion.Truncated = true
	}
	completion.Message, err = json.Marshal(sdk.NewAssistantMessage(replay...))
	return err
}

// convertStreamError returns the error of a stream that ended before message_stop.
func convertStreamError(err error) error {
	if err == nil {
		return io.ErrUnexpectedEOF
	}
	if apiErr, ok := errors.AsType[*sdk.Error](err); ok {
		return toolloop.NewStreamError(apiErr.RawJSON())
	}
	return err
}
