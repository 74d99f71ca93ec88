package google

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"google.golang.org/genai"

	"roundtable/adapters/engine/toolloop"
)

// Complete implements toolloop.Client.
func (c *Client) Complete(ctx context.Context, request toolloop.Request, completion *toolloop.Completion) error {
	sdk, err := c.getSDK()
	if err != nil {
		return err
	}
	contents, err := buildContents(request)
	if err != nil {
		return err
	}
	message := genai.Content{Role: genai.RoleModel}
	isFinished := false
	for chunk, err := range sdk.Models.GenerateContentStream(ctx, c.config.Model, contents, c.buildConfig(request)) {
		if apiErr, ok := errors.AsType[genai.APIError](err); ok {
			body, _ := json.Marshal(apiErr) // it was decoded from JSON
			return toolloop.NewStreamError(string(body))
		} else if err != nil {
			return err
		}
		if usage := chunk.UsageMetadata; usage != nil && usage.PromptTokenCount > 0 { // running totals
			completion.Tokens = toolloop.TokenCounts{
				Input: int(usage.PromptTokenCount + usage.ToolUsePromptTokenCount), CacheRead: int(usage.CachedContentTokenCount),
				Output: int(usage.CandidatesTokenCount + usage.ThoughtsTokenCount),
			}
		}
		if chunk.PromptFeedback != nil && chunk.PromptFeedback.BlockReason != "" {
			return toolloop.ErrContentFiltered
		}
		for _, candidate := range chunk.Candidates {
			if err := applyCandidate(candidate, &message, completion); err != nil {
				return err
			}
			isFinished = isFinished || candidate.FinishReason != ""
		}
	}
	if !isFinished {
		return io.ErrUnexpectedEOF
	}
	completion.Message, err = json.Marshal(message)
	return err
}

// applyCandidate adds the parts of candidate to completion, and with their thought signatures to message.
func applyCandidate(candidate *genai.Candidate, message *genai.Content, completion *toolloop.Completion) error {
	var parts []*genai.Part
	if candidate.Content != nil {
		parts = candidate.Content.Parts
	}
	for _, part := range parts {
		var err error
		switch call := part.FunctionCall; {
		case call != nil:
			arguments := []byte("{}")
			if call.Args != nil {
				arguments, _ = json.Marshal(call.Args) // they were decoded from JSON
			}
			completion.ToolCalls = append(completion.ToolCalls, toolloop.ToolCall{ID: call.ID, Name: call.Name, Arguments: string(arguments)})
			err = completion.CountBytes(len(call.Name) + len(arguments))
		case part.Text == "": // the API rejects a part without data
			continue
		case part.Thought:
			completion.ReportThinking()
		default:
			err = completion.AppendText(part.Text)
		}
		if err != nil {
			return err
		}
		message.Parts = append(message.Parts, part)
	}
	switch candidate.FinishReason {
	case "", genai.FinishReasonStop:
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonBlocklist, genai.FinishReasonProhibitedContent, genai.FinishReasonSPII:
		return toolloop.ErrContentFiltered
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonUnexpectedToolCall:
		return toolloop.ErrGenerationFailed
	default:
		completion.Truncated = true
	}
	return nil
}
