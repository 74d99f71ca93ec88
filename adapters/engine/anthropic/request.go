package anthropic

import (
	"cmp"
	"encoding/base64"
	"regexp"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"roundtable/adapters/engine/toolloop"
)

const (
	defaultMaxTokens = 32_000
	// maxMaxTokens exceeds rt.MaxReplyBytes in tokens. Bedrock reserves max_tokens from the account's quota.
	maxMaxTokens      = 64_000
	minThinkingTokens = 1024
)

// budgetThinkingPattern matches the models before Claude 4.6, which take a thinking budget instead of adaptive thinking.
var budgetThinkingPattern = regexp.MustCompile(`^claude-(3.*|[a-z]+-4(-[015])?)$`)

var thinkingTokensByEffort = map[string]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_000, "xhigh": 24_000, "max": 32_000}

// buildParams sets up to three cache breakpoints: after the shared prefix, and in each of the last two user messages.
// The older of those reads the previous call's entry even if many blocks follow it.
func (c *Client) buildParams(request toolloop.Request) sdk.MessageNewParams {
	maxTokens := min(cmp.Or(request.MaxOutputTokens, request.Model.MaxOutputTokens, defaultMaxTokens), maxMaxTokens)
	if window := request.Model.ContextTokens; window > 0 {
		maxTokens = min(maxTokens, max(window-request.EstimateTokens(), minThinkingTokens))
	}
	params := sdk.MessageNewParams{Model: c.config.Model, MaxTokens: int64(maxTokens)}
	c.applyEffort(&params)
	if request.System != "" {
		params.System = []sdk.TextBlockParam{{Text: request.System}}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description), InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Parameters),
		}})
	}
	if request.ForbidTools {
		params.ToolChoice.OfNone = &sdk.ToolChoiceNoneParam{}
	}
	if len(request.AnswerSchema) > 0 {
		params.OutputConfig.Format.SetExtraFields(map[string]any{"schema": request.AnswerSchema})
		params.OutputConfig.Format.Type = "json_schema"
	}

	// A cache write costs more than uncached input, so the last message gets a breakpoint only if another call can follow.
	setCacheBreakpoint := func(blocks []sdk.ContentBlockParamUnion, stepCount int) {
		if len(request.Tools) > 0 && !request.ForbidTools && stepCount >= len(request.Steps)-1 {
			*blocks[len(blocks)-1].GetCacheControl() = sdk.NewCacheControlEphemeralParam()
		}
	}
	var blocks []sdk.ContentBlockParamUnion
	for _, image := range request.Images {
		blocks = append(blocks, sdk.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Content)))
	}
	prefix, suffix := request.SplitPrompt()
	if prefix != "" {
		blocks = append(blocks, sdk.ContentBlockParamUnion{OfText: &sdk.TextBlockParam{Text: prefix, CacheControl: sdk.NewCacheControlEphemeralParam()}})
	}
	if suffix != "" || prefix == "" {
		blocks = append(blocks, sdk.NewTextBlock(suffix))
	}
	setCacheBreakpoint(blocks, 0)
	params.Messages = []sdk.MessageParam{sdk.NewUserMessage(blocks...)}
	for stepIndex, step := range request.Steps {
		results := make([]sdk.ContentBlockParamUnion, len(step.ToolCalls))
		for i, call := range step.ToolCalls {
			results[i] = sdk.NewToolResultBlock(call.ID, step.Results[i], false)
		}
		setCacheBreakpoint(results, stepIndex+1)
		params.Messages = append(params.Messages, param.Override[sdk.MessageParam](step.Message), sdk.NewUserMessage(results...))
	}
	return params
}

func (c *Client) applyEffort(params *sdk.MessageNewParams) {
	switch effort := c.config.Effort; {
	case effort == "":
	case effort == "none":
		params.Thinking.OfDisabled = &sdk.ThinkingConfigDisabledParam{}
	case budgetThinkingPattern.MatchString(toolloop.NormalizeModelID(c.config.Model)):
		// The API requires budget_tokens to be less than max_tokens.
		if budget := min(int64(thinkingTokensByEffort[effort]), params.MaxTokens/2); budget >= minThinkingTokens {
			params.Thinking = sdk.ThinkingConfigParamOfEnabled(budget)
		}
	default:
		if effort == "minimal" {
			effort = "low"
		}
		params.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{}
		params.OutputConfig.Effort = sdk.OutputConfigEffort(effort)
	}
}
