package google

import (
	"encoding/json"
	"fmt"

	"google.golang.org/genai"

	"roundtable/adapters/engine/toolloop"
)

var (
	thinkingTokensByEffort = map[string]int32{"none": 0, "minimal": 512, "low": 2048, "medium": 8192, "high": 24_576, "xhigh": 24_576, "max": 24_576}
	thinkingLevelByEffort  = map[string]genai.ThinkingLevel{
		"none": genai.ThinkingLevelMinimal, "minimal": genai.ThinkingLevelMinimal, "low": genai.ThinkingLevelLow, "medium": genai.ThinkingLevelMedium,
		"high": genai.ThinkingLevelHigh, "xhigh": genai.ThinkingLevelHigh, "max": genai.ThinkingLevelHigh,
	}
)

// buildContents sets no cache breakpoints in request: Gemini caches a repeated prefix implicitly.
func buildContents(request toolloop.Request) ([]*genai.Content, error) {
	var parts []*genai.Part
	for _, image := range request.Images {
		parts = append(parts, genai.NewPartFromBytes(image.Content, image.MediaType))
	}
	contents := []*genai.Content{genai.NewContentFromParts(append(parts, genai.NewPartFromText(request.Prompt)), genai.RoleUser)}
	for _, step := range request.Steps {
		var message genai.Content
		if err := json.Unmarshal(step.Message, &message); err != nil {
			return nil, fmt.Errorf("decoding an earlier message: %w", err)
		}
		results := &genai.Content{Role: genai.RoleUser}
		for i, call := range step.ToolCalls {
			results.Parts = append(results.Parts, &genai.Part{FunctionResponse: &genai.FunctionResponse{
				ID: call.ID, Name: call.Name, Response: map[string]any{"output": step.Results[i]},
			}})
		}
		contents = append(contents, &message, results)
	}
	return contents, nil
}

func (c *Client) buildConfig(request toolloop.Request) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{}
	if request.System != "" {
		config.SystemInstruction = genai.NewContentFromText(request.System, genai.RoleUser)
	}
	if len(request.Tools) > 0 {
		functions := &genai.Tool{}
		for _, tool := range request.Tools {
			functions.FunctionDeclarations = append(functions.FunctionDeclarations,
				&genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.Parameters})
		}
		config.Tools = []*genai.Tool{functions}
	}
	if request.ForbidTools {
		config.ToolConfig = &genai.ToolConfig{FunctionCallingConfig: &genai.FunctionCallingConfig{Mode: genai.FunctionCallingConfigModeNone}}
	}
	if len(request.AnswerSchema) > 0 {
		config.ResponseMIMEType = "application/json"
		// The SDK would sort the keys of ResponseJsonSchema, and the model generates the properties in their order.
		config.HTTPOptions = &genai.HTTPOptions{ExtraBody: map[string]any{"generationConfig": map[string]any{"responseJsonSchema": request.AnswerSchema}}}
	}
	switch effort := c.config.Effort; {
	case effort == "":
	case gemini2Pattern.MatchString(c.config.Model):
		config.ThinkingConfig = &genai.ThinkingConfig{ThinkingBudget: new(thinkingTokensByEffort[effort])}
	default:
		config.ThinkingConfig = &genai.ThinkingConfig{ThinkingLevel: thinkingLevelByEffort[effort]}
	}
	return config
}
