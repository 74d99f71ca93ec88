package toolloop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// JSONClient sends requests with the bearer token and the headers of a Config. The caller must close each response body.
type JSONClient struct {
	HTTPClient *http.Client
	BaseURL    string
	Header     http.Header
}

// NewJSONClient returns a JSONClient that uses NewHTTPClient.
func NewJSONClient(config Config, baseURL string) JSONClient {
	header := http.Header{}
	if config.APIKey != "" {
		header.Set("Authorization", "Bearer "+config.APIKey)
	}
	for name, value := range config.Headers {
		header.Set(name, value)
	}
	return JSONClient{HTTPClient: NewHTTPClient(config), BaseURL: baseURL, Header: header}
}

// Get requests path.
func (c JSONClient) Get(ctx context.Context, path string) (*http.Response, error) {
	return c.send(ctx, http.MethodGet, path, nil)
}

// Post sends body to path as JSON.
func (c JSONClient) Post(ctx context.Context, path string, body any) (*http.Response, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	return c.send(ctx, http.MethodPost, path, bytes.NewReader(data))
}

func (c JSONClient) send(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.BaseURL+path, body)
	if err != nil {
		return nil, err
	}
	if req.Header = c.Header.Clone(); body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return c.HTTPClient.Do(req)
}
