// Package ollama is the engine for Ollama's own API, which unlike its chat completions endpoint can size the context
// window for each request and disable the truncation of prompts.
package ollama

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"roundtable/adapters/engine/toolloop"
)

// New returns an engine for config. It does not contact the server.
func New(config toolloop.Config) *toolloop.EmbeddingEngine {
	c := &client{
		config: config,
		http:   toolloop.NewJSONClient(config, strings.TrimSuffix(config.ResolveBaseURL(parseHost("")), "/v1")),
	}
	traits := toolloop.Traits{
		SchemaMode:       toolloop.SchemaAfterTools, // a format would prevent tool calls
		IsSelfDescribing: true,
		IsFree:           !toolloop.IsOllamaCloud(config),
		ContextRemedy:    "Raise the engine's context_tokens if it is set, use a model with a larger context window",
	}
	return &toolloop.EmbeddingEngine{Engine: toolloop.New(config, traits, c), EmbedBatch: c.embedBatch}
}

// client implements toolloop.Client.
type client struct {
	config toolloop.Config
	http   toolloop.JSONClient

	mu            sync.Mutex
	contextTokens int // the largest num_ctx so far
}

// modelRequest is the body of /api/show and /api/embed.
type modelRequest struct {
	Model string   `json:"model"`
	Input []string `json:"input,omitempty"`
}

// queryModel posts a modelRequest to path and decodes the response.
func queryModel[Response any](ctx context.Context, c *client, path string, input []string) (response Response, err error) {
	resp, err := c.http.Post(ctx, path, modelRequest{Model: c.config.Model, Input: input})
	if err != nil {
		return response, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&response)
	return response, err
}

// DescribeModel implements toolloop.Client.
func (c *client) DescribeModel(ctx context.Context) (toolloop.Model, error) {
	info, err := queryModel[struct {
		Capabilities []string
		ModelInfo    map[string]json.RawMessage `json:"model_info"`
	}](ctx, c, "/api/show", nil)
	if err != nil {
		return toolloop.Model{}, err
	}
	isMissing := func(capability string) bool { // older servers list none
		return len(info.Capabilities) > 0 && !slices.Contains(info.Capabilities, capability)
	}
	model := toolloop.Model{LacksTools: isMissing("tools"), LacksReasoning: isMissing("thinking"), AcceptsImages: slices.Contains(info.Capabilities, "vision")}
	// A missing key leaves the context window unknown.
	var architecture string
	_ = json.Unmarshal(info.ModelInfo["general.architecture"], &architecture)
	_ = json.Unmarshal(info.ModelInfo[architecture+".context_length"], &model.ContextTokens)
	return model, nil
}

func (c *client) embedBatch(ctx context.Context, texts []string) ([][]float32, error) {
	response, err := queryModel[struct{ Embeddings [][]float32 }](ctx, c, "/api/embed", texts)
	return response.Embeddings, err
}
