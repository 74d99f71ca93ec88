// Package google is the engine for the Gemini API, directly or through Vertex AI.
package google

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"sync"

	"google.golang.org/genai"

	"roundtable/adapters/engine/internal/vertex"
	"roundtable/adapters/engine/toolloop"
)

// gemini2Pattern matches the models before Gemini 3. They take a thinking budget, and reject a request with both a schema and
// tools.
var gemini2Pattern = regexp.MustCompile(`gemini-[12]\.`)

// New returns an engine for config. It does not contact the server or load cloud credentials.
func New(config toolloop.Config) *toolloop.Engine {
	traits := toolloop.Traits{
		Providers:     []string{"gemini", "vertexai"},
		CacheRates:    toolloop.CacheRates{Read: 0.1},
		SchemaMode:    toolloop.SchemaWithTools,
		ContextRemedy: "Use a model with a larger context window",
	}
	if gemini2Pattern.MatchString(config.Model) {
		traits.SchemaMode = toolloop.SchemaAfterTools
	}
	return toolloop.New(config, traits, NewClient(config))
}

// Client implements toolloop.Client.
type Client struct {
	config          toolloop.Config
	vertexTransport *vertex.Transport // nil for the Gemini API
	getSDK          func() (*genai.Client, error)
}

// NewClient returns a Client for config. It sets every SDK option that would otherwise be read from the environment.
func NewClient(config toolloop.Config) *Client {
	c := &Client{config: config}
	sdkConfig := &genai.ClientConfig{HTTPClient: toolloop.NewHTTPClient(config)}
	if config.Cloud == toolloop.CloudVertex {
		c.vertexTransport = vertex.Authorize(sdkConfig.HTTPClient)
		sdkConfig.Backend, sdkConfig.Project, sdkConfig.Location = genai.BackendVertexAI, config.CloudProject, config.Region
		sdkConfig.HTTPOptions = genai.HTTPOptions{BaseURL: vertex.ResolveBaseURL(config), APIVersion: "v1beta1"}
	} else {
		// The SDK requires a key, even for a gateway that uses none.
		sdkConfig.Backend, sdkConfig.APIKey = genai.BackendGeminiAPI, cmp.Or(config.APIKey, "unused")
		sdkConfig.HTTPOptions = genai.HTTPOptions{BaseURL: config.ResolveBaseURL("https://generativelanguage.googleapis.com"), APIVersion: "v1beta"}
	}
	sdkConfig.HTTPOptions.Headers = http.Header{}
	for name, value := range config.Headers {
		sdkConfig.HTTPOptions.Headers.Set(name, value)
	}
	c.getSDK = sync.OnceValues(func() (*genai.Client, error) { return genai.NewClient(context.Background(), sdkConfig) })
	return c
}

var modelNotFoundPattern = regexp.MustCompile(`"NOT_FOUND"`)

// DescribeModel implements toolloop.Client. Vertex AI does not report token limits, so only its credentials are verified.
func (c *Client) DescribeModel(ctx context.Context) (toolloop.Model, error) {
	if c.vertexTransport != nil {
		_, err := c.vertexTransport.FetchToken(ctx)
		return toolloop.Model{}, err
	}
	sdk, err := c.getSDK()
	if err != nil {
		return toolloop.Model{}, err
	}
	info, err := sdk.Models.Get(ctx, c.config.Model, nil)
	switch {
	case err == nil:
		return toolloop.Model{ContextTokens: int(info.InputTokenLimit), MaxOutputTokens: int(info.OutputTokenLimit)}, nil
	case toolloop.IsEndpointMissing(err) && !toolloop.MatchesServerError(err, modelNotFoundPattern): // a gateway
		return toolloop.Model{}, nil
	}
	return toolloop.Model{}, err
}
