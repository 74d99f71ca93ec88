// Package platform holds code shared by the Slack and Discord adapters.
package platform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"roundtable/rt"
)

// ScaleInterval divides interval by the configured rate limit multiplier.
func ScaleInterval(interval time.Duration, multiplier float64) time.Duration {
	return time.Duration(float64(interval) / multiplier)
}

// MaxThreadMessages is five pages of Discord messages, which fit in one rate limit window.
const MaxThreadMessages = 500

// Short user-facing reasons why a thread or file was not read. None includes a URL, which may be a credential.
var (
	ErrNoThread      = errors.New("the message is not in a thread")
	ErrThreadTooLong = fmt.Errorf("it has %d messages or more; attach the relevant part as a file", MaxThreadMessages)
	ErrWebPage       = errors.New("a sign-in or other web page came in its place")

	errFileNotFound = errors.New("it was deleted, or its link has expired")
	errDownload     = errors.New("the download failed")
)

// IsHostedBy reports whether link has the scheme, host and port of one of sites.
func IsHostedBy(link string, sites ...string) bool {
	u, err := url.Parse(link)
	return err == nil && slices.ContainsFunc(sites, func(site string) bool {
		s, err := url.Parse(site)
		return err == nil && s.Scheme == u.Scheme && s.Host == u.Host
	})
}

// NewTransport returns a dedicated transport for one adapter. Threads post concurrently, so it keeps more idle connections per
// host than the default two.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return transport
}

// MaxDownloadBytes exceeds the file size limit by one, so that an oversized file is detected.
const MaxDownloadBytes = rt.MaxFileBytes + 1

// downloadClient rejects redirects, which could lead to any host and which a readable file does not need.
var downloadClient = &http.Client{
	Timeout:       30 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return ErrWebPage },
}

// DownloadFile returns up to MaxDownloadBytes from link, and the content type. token is an optional bearer token.
func DownloadFile(ctx context.Context, link, token string) (content []byte, contentType string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, "", errDownload
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := downloadClient.Do(request)
	if errors.Is(err, ErrWebPage) {
		return nil, "", ErrWebPage
	}
	if err != nil {
		return nil, "", errDownload
	}
	defer response.Body.Close()
	content, err = io.ReadAll(io.LimitReader(response.Body, MaxDownloadBytes))
	switch {
	case response.StatusCode == http.StatusNotFound:
		return nil, "", errFileNotFound
	case err != nil, response.StatusCode != http.StatusOK:
		return nil, "", errDownload
	}
	return content, response.Header.Get("Content-Type"), nil
}
