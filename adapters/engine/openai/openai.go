// Package openai is the engine for OpenAI's Responses API, directly or through Azure, and for any server that implements
// chat completions, such as llama.cpp, vLLM and OpenRouter.
package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/option"

	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
)

// API selects the protocol.
type API string

// The values of API. DefaultAPI is Responses at OpenAI's and Azure's hosts, and Chat elsewhere.
const (
	DefaultAPI API = ""
	Responses  API = "responses"
	Chat       API = "chat"
)

const defaultBaseURL = "https://api.openai.com/v1"

// New returns an engine for config. It does not contact the server.
func New(config toolloop.Config, api API) *toolloop.EmbeddingEngine {
	s := newServer(config)
	if api == DefaultAPI {
		api = selectAPI(config)
	}
	// A gateway that uses a vendor's model ID is assumed to charge that vendor's price.
	traits := toolloop.Traits{Providers: []string{"openai", "azure", "anthropic", "gemini"}}
	if api == Responses {
		traits.SchemaMode, traits.CacheRates.Read = toolloop.SchemaWithTools, 0.1
		traits.ContextRemedy = "Use a model with a larger context window"
	} else {
		// Many servers would apply a response format to tool calls too, and so prevent them.
		traits.SchemaMode, traits.IsGeneric = toolloop.SchemaAsTool, true
		traits.ContextRemedy = "Raise the server's context size (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size; vLLM: --max-model-len), use a model with a larger one"
	}
	return &toolloop.EmbeddingEngine{Engine: toolloop.New(config, traits, s.newClient(api)), EmbedBatch: s.embedBatch}
}

// NewClient returns the client of api, which is Responses or Chat.
func NewClient(config toolloop.Config, api API) toolloop.Client {
	return newServer(config).newClient(api)
}

// selectAPI returns the default API. Azure has no Responses endpoint under a deployment's URL.
func selectAPI(config toolloop.Config) API {
	if isOpenAI(config) || isAzureHost(config) && !strings.Contains(config.BaseURL, "/deployments/") {
		return Responses
	}
	return Chat
}

func isOpenAI(config toolloop.Config) bool {
	return strings.HasSuffix("."+toolloop.ParseHostname(config.ResolveBaseURL(defaultBaseURL)), ".api.openai.com")
}

func isAzureHost(config toolloop.Config) bool {
	host := toolloop.ParseHostname(config.BaseURL)
	return slices.ContainsFunc([]string{".openai.azure.com", ".openai.azure.us", ".cognitiveservices.azure.com"},
		func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

// isAzure also recognizes a gateway to Azure, by its query string.
func isAzure(config toolloop.Config) bool {
	return isAzureHost(config) || strings.Contains(config.BaseURL, "api-version=")
}

// server holds the connection and the endpoints that both APIs share.
type server struct {
	config toolloop.Config
	http   toolloop.JSONClient
}

func newServer(config toolloop.Config) server {
	client := toolloop.NewJSONClient(config, config.ResolveBaseURL(defaultBaseURL))
	if config.APIKey != "" && isAzure(config) {
		client.Header.Set("Api-Key", config.APIKey)
	}
	return server{config: config, http: client}
}

func (s server) newClient(api API) toolloop.Client {
	if api != Responses {
		return &chatClient{server: s}
	}
	options := []option.RequestOption{option.WithHTTPClient(s.http.HTTPClient), option.WithMaxRetries(0), option.WithBaseURL(s.http.BaseURL)}
	for name := range s.http.Header {
		options = append(options, option.WithHeader(name, s.http.Header.Get(name)))
	}
	return &responsesClient{server: s, options: options}
}

// listedModel is an entry of /models, with the fields in which servers report the context window.
type listedModel struct {
	ID               string
	OwnedBy          string `json:"owned_by"`
	MaxModelLen      int    `json:"max_model_len"`      // vLLM
	ContextLength    int    `json:"context_length"`     // OpenRouter
	ContextWindow    int    `json:"context_window"`     // Groq
	MaxContextLength int    `json:"max_context_length"` // Mistral
	Meta             struct {
		NCtx int `json:"n_ctx"` // llama.cpp
	}
}

// DescribeModel implements toolloop.Client.
func (s server) DescribeModel(ctx context.Context) (toolloop.Model, error) {
	resp, err := s.http.Get(ctx, "/models")
	if toolloop.IsEndpointMissing(err) {
		return toolloop.Model{}, nil
	} else if err != nil {
		return toolloop.Model{}, err
	}
	defer resp.Body.Close()
	var list struct{ Data []listedModel }
	err = json.NewDecoder(resp.Body).Decode(&list)
	if _, isOtherSchema := errors.AsType[*json.UnmarshalTypeError](err); isOtherSchema {
		return toolloop.Model{}, nil
	} else if err != nil {
		return toolloop.Model{}, toolloop.ErrWrongServer
	}
	var names []string
	for _, m := range list.Data {
		// Allow for Ollama's :latest tag, Gemini's models/ prefix, and llama.cpp, which accepts any name.
		if name := s.config.Model; m.ID == name || m.ID == name+":latest" || m.ID == "models/"+name || m.OwnedBy == "llamacpp" {
			return toolloop.Model{ContextTokens: max(m.MaxModelLen, m.ContextLength, m.ContextWindow, m.MaxContextLength, m.Meta.NCtx)}, nil
		}
		names = append(names, m.ID)
	}
	if isAzure(s.config) { // it lists base models, not deployments
		return toolloop.Model{}, nil
	}
	return toolloop.Model{}, &turns.Failure{Cause: fmt.Sprintf("The server does not list the model %q (it has [%s]). Install it there, or change the engine's model.",
		s.config.Model, s.config.SanitizeMessage(strings.Join(names, ", ")))}
}

func (s server) embedBatch(ctx context.Context, texts []string) ([][]float32, error) {
	type embedding struct {
		Index     int
		Embedding []float32
	}
	resp, err := s.http.Post(ctx, "/embeddings", struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{s.config.Model, texts})
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var response struct{ Data []embedding }
	if err := json.NewDecoder(resp.Body).Decode(&response); err != nil {
		return nil, err
	}
	slices.SortStableFunc(response.Data, func(a, b embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, len(response.Data))
	for i, item := range response.Data {
		vectors[i] = item.Embedding
	}
	return vectors, nil
}
