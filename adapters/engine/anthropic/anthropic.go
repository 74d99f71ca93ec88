// Package anthropic is the engine for Anthropic's Messages API, directly or through Amazon Bedrock or Vertex AI.
package anthropic

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"roundtable/adapters/engine/internal/vertex"
	"roundtable/adapters/engine/toolloop"
)

// New returns an engine for config. It does not contact the server or load cloud credentials.
func New(config toolloop.Config) *toolloop.Engine {
	traits := toolloop.Traits{
		Providers:     []string{"anthropic"},
		CacheRates:    toolloop.CacheRates{Read: 0.1, Write: 1.25},
		SchemaMode:    toolloop.SchemaWithTools,
		ContextRemedy: "Use a model with a larger context window",
	}
	if config.Cloud == toolloop.CloudBedrock { // regional prices differ
		traits.Providers = append(traits.Providers, "bedrock", "bedrock-europe")
	}
	return toolloop.New(config, traits, NewClient(config))
}

// Client implements toolloop.Client.
type Client struct {
	config toolloop.Config
	// authorize verifies cloud credentials and returns the options of a request. The SDK's services are built
	// from these alone, because sdk.NewClient would add keys, profiles and URLs from the environment.
	authorize func(ctx context.Context) ([]option.RequestOption, error)
}

// NewClient returns a Client for config.
func NewClient(config toolloop.Config) *Client {
	httpClient := toolloop.NewHTTPClient(config)
	buildOptions := func(platformOptions ...option.RequestOption) []option.RequestOption {
		options := append([]option.RequestOption{option.WithHTTPClient(httpClient), option.WithMaxRetries(0)}, platformOptions...)
		for name, value := range config.Headers {
			options = append(options, option.WithHeader(name, value))
		}
		return options
	}
	c := &Client{config: config}
	switch config.Cloud {
	case toolloop.CloudBedrock:
		loadConfig := sync.OnceValues(func() (aws.Config, error) { return loadAWSConfig(config) })
		c.authorize = func(ctx context.Context) ([]option.RequestOption, error) {
			awsConfig, err := loadConfig()
			if err == nil && awsConfig.BearerAuthTokenProvider == nil {
				_, err = awsConfig.Credentials.Retrieve(ctx) // cached until it expires
			}
			if err != nil {
				return nil, &toolloop.CredentialsError{Err: err}
			}
			baseURL := config.ResolveBaseURL("https://bedrock-runtime." + config.Region + ".amazonaws.com")
			return buildOptions(bedrock.WithConfig(awsConfig), option.WithBaseURL(baseURL)), nil
		}
	case toolloop.CloudVertex:
		transport := vertex.Authorize(httpClient)
		c.authorize = func(ctx context.Context) ([]option.RequestOption, error) {
			_, err := transport.FetchToken(ctx)
			return buildOptions(buildVertexOptions(config)...), err
		}
	default:
		options := []option.RequestOption{option.WithBaseURL(config.ResolveBaseURL("https://api.anthropic.com"))}
		if config.APIKey != "" {
			options = append(options, option.WithAPIKey(config.APIKey))
		}
		c.authorize = func(context.Context) ([]option.RequestOption, error) { return buildOptions(options...), nil }
	}
	return c
}

// loadAWSConfig uses config.APIKey as a Bedrock API key if it is set, and otherwise the default credential chain.
func loadAWSConfig(config toolloop.Config) (aws.Config, error) {
	if config.APIKey != "" {
		return aws.Config{Region: config.Region, BearerAuthTokenProvider: bedrock.NewStaticBearerTokenProvider(config.APIKey)}, nil
	}
	return awsconfig.LoadDefaultConfig(context.Background(), awsconfig.WithRegion(config.Region))
}

// buildVertexOptions moves the model from the body to the path. The SDK's vertex package does the same, but links all
// of google.golang.org/api's transport.
func buildVertexOptions(config toolloop.Config) []option.RequestOption {
	path := fmt.Sprintf("/projects/%s/locations/%s/publishers/anthropic/models/%s:streamRawPredict", config.CloudProject, config.Region, config.Model)
	return []option.RequestOption{
		option.WithBaseURL(vertex.ResolveBaseURL(config)),
		option.WithJSONDel("model"),
		option.WithJSONSet("anthropic_version", "vertex-2023-10-16"),
		option.WithHeaderDel("anthropic-version"),
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			req.URL.Path = strings.TrimSuffix(req.URL.Path, "/messages") + path
			return next(req)
		}),
	}
}

var modelNotFoundPattern = regexp.MustCompile(`"model: `)

// DescribeModel implements toolloop.Client. The clouds and many gateways have no model endpoint.
func (c *Client) DescribeModel(ctx context.Context) (toolloop.Model, error) {
	options, err := c.authorize(ctx)
	if err != nil || c.config.Cloud != "" {
		return toolloop.Model{}, err
	}
	models := sdk.NewModelService(options...)
	info, err := models.Get(ctx, c.config.Model, sdk.ModelGetParams{})
	switch {
	case err == nil:
		return toolloop.Model{ContextTokens: int(info.MaxInputTokens), MaxOutputTokens: int(info.MaxTokens)}, nil
	case toolloop.IsEndpointMissing(err) && c.config.BaseURL != "" && !toolloop.MatchesServerError(err, modelNotFoundPattern):
		return toolloop.Model{}, nil
	}
	return toolloop.Model{}, err
}
