package openai

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"roundtable/adapters/engine/toolloop"
)

// schemaName labels the answer schema, as both APIs require.
const schemaName = "answer"

// cacheBreakpointPattern matches GPT-5.6 and later. They cache only at breakpoints, and earlier models reject those.
var cacheBreakpointPattern = regexp.MustCompile(`gpt-(5\.([6-9]|\d\d)|[6-9])`)

// responsesClient implements toolloop.Client. It is stateless: the vendor stores no response.
type responsesClient struct {
	server
	options []option.RequestOption // the only ones: a service reads nothing from the environment
}

func (c *responsesClient) buildParams(request toolloop.Request) (responses.ResponseNewParams, error) {
	prefix, suffix := request.SplitPrompt()
	params := responses.ResponseNewParams{
		Model: c.config.Model,
		Store: param.NewOpt(false),
		// The key routes requests with the same prefix to the same cache.
		PromptCacheKey: param.NewOpt(fmt.Sprintf("%.16x", sha256.Sum256([]byte(request.System+cmp.Or(prefix, suffix))))),
	}
	if !request.Model.LacksReasoning {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	params.Reasoning.Effort = shared.ReasoningEffort(c.config.Effort)
	if request.System != "" {
		params.Instructions = param.NewOpt(request.System)
	}
	for _, tool := range request.Tools {
		function := &responses.FunctionToolParam{Name: tool.Name, Description: param.NewOpt(tool.Description), Strict: param.NewOpt(false)}
		function.SetExtraFields(map[string]any{"parameters": tool.Parameters})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: function})
	}
	if request.ForbidTools {
		params.ToolChoice.OfToolChoiceMode = param.NewOpt(responses.ToolChoiceOptionsNone)
	}
	if len(request.AnswerSchema) > 0 {
		params.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{Name: schemaName, Strict: param.NewOpt(true)}
		params.Text.Format.OfJSONSchema.SetExtraFields(map[string]any{"schema": request.AnswerSchema}) // a map would reorder the properties
	}

	var parts responses.ResponseInputMessageContentListParam
	for _, image := range request.Images {
		parts = append(parts, responses.ResponseInputContentUnionParam{OfInputImage: &responses.ResponseInputImageParam{
			ImageURL: param.NewOpt(toolloop.FormatDataURL(image)), Detail: responses.ResponseInputImageDetailAuto,
		}})
	}
	if prefix != "" && cacheBreakpointPattern.MatchString(c.config.Model) { // the implicit breakpoint covers the tool history
		parts = append(parts, responses.ResponseInputContentUnionParam{OfInputText: &responses.ResponseInputTextParam{
			Text: prefix, PromptCacheBreakpoint: responses.ResponseInputTextPromptCacheBreakpointParam{Mode: "explicit"},
		}})
	} else {
		suffix = request.Prompt
	}
	prompt := responses.ResponseInputItemParamOfMessage(request.Prompt, responses.EasyInputMessageRoleUser)
	if len(parts) > 0 {
		if suffix != "" {
			parts = append(parts, responses.ResponseInputContentParamOfInputText(suffix))
		}
		prompt = responses.ResponseInputItemParamOfMessage(parts, responses.EasyInputMessageRoleUser)
	}
	input := responses.ResponseInputParam{prompt}
	for _, step := range request.Steps {
		var items []json.RawMessage
		if err := json.Unmarshal(step.Message, &items); err != nil {
			return params, fmt.Errorf("decoding earlier output items: %w", err)
		}
		for _, item := range items {
			input = append(input, param.Override[responses.ResponseInputItemUnionParam](item))
		}
		for i, call := range step.ToolCalls {
			output := responses.ResponseInputItemParamOfFunctionCallOutput(step.Results[i])
			output.OfFunctionCallOutput.CallID = param.NewOpt(call.ID)
			input = append(input, output)
		}
	}
	params.Input.OfInputItemList = input
	return params, nil
}

// Complete implements toolloop.Client.
func (c *responsesClient) Complete(ctx context.Context, request toolloop.Request, completion *toolloop.Completion) error {
	params, err := c.buildParams(request)
	if err != nil {
		return err
	}
	service := responses.NewResponseService(c.options...)
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	var items []responses.ResponseOutputItemUnion
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_item.added":
			if event.Item.Type == "reasoning" {
				completion.ReportThinking()
			}
		case "response.output_item.done":
			if items = append(items, event.Item); event.Item.Phase == "commentary" {
				completion.ResetText()
			}
		case "response.output_text.delta":
			err = completion.AppendText(event.Delta)
		case "response.function_call_arguments.delta", "response.refusal.delta":
			err = completion.CountBytes(len(event.Delta))
		case "response.completed", "response.incomplete", "response.failed":
			if len(items) == 0 {
				items = event.Response.Output
			}
			return finishResponse(event.Response, items, completion)
		case "error":
			return toolloop.NewStreamError(event.RawJSON())
		}
		if err != nil {
			return err
		}
	}
	if streamErr, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return toolloop.NewStreamError(string(streamErr.Event.Data))
	}
	return cmp.Or(stream.Err(), io.ErrUnexpectedEOF)
}

// finishResponse copies the usage and status of response, and the tool calls in items, to completion.
func finishResponse(response responses.Response, items []responses.ResponseOutputItemUnion, completion *toolloop.Completion) (err error) {
	usage := response.Usage
	completion.Tokens = toolloop.TokenCounts{
		Input: int(usage.InputTokens), Output: int(usage.OutputTokens),
		CacheRead: int(usage.InputTokensDetails.CachedTokens), CacheWrite: int(usage.InputTokensDetails.CacheWriteTokens),
	}
	switch {
	case response.Status == responses.ResponseStatusFailed:
		return toolloop.NewStreamError(response.Error.RawJSON())
	case response.IncompleteDetails.Reason == "content_filter":
		return toolloop.ErrContentFiltered
	}
	completion.Truncated = response.Status != responses.ResponseStatusCompleted
	var replay []json.RawMessage
	for i, item := range items {
		for _, part := range item.Content {
			if part.Type == "refusal" {
				completion.Refusal = cmp.Or(part.Refusal, "no reason given")
			}
		}
		if item.Type == "function_call" {
			call := item.AsFunctionCall()
			completion.ToolCalls = append(completion.ToolCalls, toolloop.ToolCall{ID: call.CallID, Name: call.Name, Arguments: call.Arguments})
		}
		// The API rejects a reasoning item that is last, or that only refers to stored content.
		if item.Type != "reasoning" || i < len(items)-1 && (item.EncryptedContent != "" || len(item.Content) > 0) {
			replay = append(replay, json.RawMessage(item.RawJSON()))
		}
	}
	completion.Message, err = json.Marshal(replay)
	return err
}
