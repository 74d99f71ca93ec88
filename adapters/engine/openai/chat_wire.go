package openai

import (
	"github.com/segmentio/encoding/json"

	"roundtable/adapters/engine/toolloop"
)

// chatChunk holds the used fields of one stream event.
type chatChunk struct {
	Choices []struct {
		Delta        chatMessage `json:"delta"`
		FinishReason string      `json:"finish_reason"`
	} `json:"choices"`
	Usage       *chatUsage       `json:"usage"`
	Error       *json.RawMessage `json:"error"`
	Fingerprint string           `json:"system_fingerprint"`
}

// chatMessage is an assistant message, or a streamed fragment of one. Reasoning must be sent back in the JSON field in which it
// was received.
type chatMessage struct {
	Role             string            `json:"role"`
	Content          chatContent       `json:"content"`
	Refusal          string            `json:"refusal,omitempty"`
	ToolCalls        []chatToolCall    `json:"tool_calls,omitempty"`
	ReasoningContent string            `json:"reasoning_content,omitempty"` // DeepSeek, llama.cpp
	Reasoning        string            `json:"reasoning,omitempty"`         // vLLM, Ollama
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"` // OpenRouter
}

type chatToolCall struct {
	Index    int    `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"` // Gemini's thought signature
}

type reasoningDetail struct {
	Type      string `json:"type"`
	Index     int    `json:"index"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// chatContent is a string, or from Mistral's reasoning models an array of text and thinking parts.
type chatContent struct{ text, thinking string }

type contentPart struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Thinking     []contentPart   `json:"thinking,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
	ImageURL     *imageURL       `json:"image_url,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []contentPart
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.text += part.Text
		for _, thought := range part.Thinking {
			c.thinking += thought.Text
		}
	}
	return err
}

func (c chatContent) MarshalJSON() ([]byte, error) {
	switch {
	case c.thinking == "" && c.text == "":
		return []byte("null"), nil
	case c.thinking == "":
		return json.Marshal(c.text)
	}
	parts := []contentPart{{Type: "thinking", Thinking: []contentPart{{Type: "text", Text: c.thinking}}}}
	if c.text != "" {
		parts = append(parts, contentPart{Type: "text", Text: c.text})
	}
	return json.Marshal(parts)
}

type chatUsage struct {
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
	TotalTokens      int `json:"total_tokens"`
	Details          struct {
		CachedTokens     int `json:"cached_tokens"`
		CacheWriteTokens int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CacheRead  int `json:"cache_read_input_tokens"` // gateways to Anthropic
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheHits  int `json:"prompt_cache_hit_tokens"` // DeepSeek
	// OpenRouter reports the cost in USD. With a user-supplied vendor key, the cost is only OpenRouter's fee.
	Cost   json.RawMessage `json:"cost"`
	IsBYOK *bool           `json:"is_byok"`
}

// copyTo replaces the token counts of completion, since some servers send running totals.
func (u *chatUsage) copyTo(completion *toolloop.Completion) {
	tokens := toolloop.TokenCounts{
		Input:     u.PromptTokens,
		CacheRead: max(u.Details.CachedTokens, u.CacheRead, u.CacheHits), CacheWrite: max(u.Details.CacheWriteTokens, u.CacheWrite),
	}
	if cached := tokens.CacheRead + tokens.CacheWrite; cached > tokens.Input { // this server excludes them from prompt_tokens
		tokens.Input += cached
	}
	tokens.Output = max(u.CompletionTokens, u.TotalTokens-tokens.Input) // Gemini and xAI count reasoning only in total_tokens
	completion.Tokens = tokens
	var cost float64
	if u.IsBYOK != nil && !*u.IsBYOK && json.Unmarshal(u.Cost, &cost) == nil {
		completion.ReportedUSD = &cost
	}
}
