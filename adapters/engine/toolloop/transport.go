package toolloop

import (
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"roundtable/bot/turns"
)

const (
	maxIdleConnections = 1024
	maxErrorBytes      = 16 << 10
	maxRedirects       = 10
)

// drainTimeout bounds the wait for a finished stream to close, so that its connection can be reused.
var drainTimeout = 100 * time.Millisecond

var errRedirected = &turns.Failure{Cause: "The model server redirected the request to another host or in a loop. Set the engine's base_url to the final address."}

// ResolveBaseURL returns BaseURL without its query string and final slash, or defaultURL if BaseURL is empty.
func (c Config) ResolveBaseURL(defaultURL string) string {
	if c.BaseURL == "" {
		return defaultURL
	}
	address, _, _ := strings.Cut(c.BaseURL, "?")
	return strings.TrimRight(address, "/")
}

// NewHTTPClient returns the HTTP client for a vendor's SDK. It appends the query string of config.BaseURL to each request,
// and returns a *ServerError for an error status, so that all vendors' errors are classified from the same data.
func NewHTTPClient(config Config) *http.Client {
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConns, pool.MaxIdleConnsPerHost = maxIdleConnections, maxIdleConnections
	_, query, _ := strings.Cut(config.BaseURL, "?")
	return &http.Client{
		Transport: &transport{pool: pool, query: query},
		// net/http would forward API key headers other than Authorization to any host.
		CheckRedirect: func(req *http.Request, previous []*http.Request) error {
			if req.URL.Hostname() != previous[0].URL.Hostname() || len(previous) >= maxRedirects {
				return errRedirected
			}
			return nil
		},
	}
}

type transport struct {
	pool  http.RoundTripper
	query string
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.Contains(req.URL.RawQuery, t.query) {
		req = req.Clone(req.Context())
		req.URL.RawQuery = strings.TrimPrefix(req.URL.RawQuery+"&"+t.query, "&")
	}
	resp, err := t.pool.RoundTrip(req)
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode >= http.StatusBadRequest:
		defer resp.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // on a read error, the status is sufficient
		return nil, &ServerError{Status: resp.StatusCode, Body: string(body), RetryAfter: parseRetryAfter(resp.Header)}
	case resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		_ = resp.Body.Close()
		return nil, ErrWrongServer
	}
	resp.Body = drainingBody{resp.Body}
	return resp, nil
}

// parseRetryAfter parses OpenAI's and Azure's Retry-After-Ms, or else Retry-After in seconds or as an HTTP date.
func parseRetryAfter(header http.Header) time.Duration {
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && milliseconds > 0 {
		return time.Duration(min(milliseconds, math.MaxInt32) * float64(time.Millisecond))
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// drainingBody reads to EOF when it is closed, which connection reuse requires.
type drainingBody struct{ io.ReadCloser }

func (b drainingBody) Close() error {
	defer time.AfterFunc(drainTimeout, func() { _ = b.ReadCloser.Close() }).Stop()
	_, _ = io.CopyN(io.Discard, b.ReadCloser, maxErrorBytes)
	return b.ReadCloser.Close()
}
