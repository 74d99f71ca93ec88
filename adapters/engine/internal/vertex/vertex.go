// Package vertex implements Vertex AI's endpoint resolution and authentication for all vendors' models.
package vertex

import (
	"context"
	"net/http"
	"sync"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"roundtable/adapters/engine/toolloop"
)

// ResolveBaseURL returns config.BaseURL, or else the endpoint of config.Region.
func ResolveBaseURL(config toolloop.Config) string {
	switch config.Region {
	case "global":
		return config.ResolveBaseURL("https://aiplatform.googleapis.com")
	case "us", "eu":
		return config.ResolveBaseURL("https://aiplatform." + config.Region + ".rep.googleapis.com")
	}
	return config.ResolveBaseURL("https://" + config.Region + "-aiplatform.googleapis.com")
}

// Transport authorizes requests with Google's application default credentials, which it loads on first use.
type Transport struct {
	base            http.RoundTripper
	loadCredentials func() (*auth.Credentials, error)
}

// Authorize installs a Transport in client, and returns it.
func Authorize(client *http.Client) *Transport {
	transport := &Transport{base: client.Transport, loadCredentials: sync.OnceValues(func() (*auth.Credentials, error) {
		return credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}})
	})}
	client.Transport = transport
	return transport
}

// FetchToken returns a cached or new access token, or a *toolloop.CredentialsError.
func (t *Transport) FetchToken(ctx context.Context) (string, error) {
	source, err := t.loadCredentials()
	if err != nil {
		return "", &toolloop.CredentialsError{Err: err}
	}
	token, err := source.Token(ctx)
	if err != nil {
		return "", &toolloop.CredentialsError{Err: err}
	}
	return token.Value, nil
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	token, err := t.FetchToken(req.Context())
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	return t.base.RoundTrip(req)
}
