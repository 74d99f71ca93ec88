package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPort = "11434"
	listTimeout = 2 * time.Second
)

// ListModels returns the base URL of an Ollama server and its local chat models, in the server's order. host has the
// format of OLLAMA_HOST; empty means Ollama's default.
func ListModels(ctx context.Context, host string) (baseURL string, models []string, err error) {
	server := parseHost(host)
	installed, err := fetchTags(ctx, server)
	if err != nil {
		return "", nil, fmt.Errorf("listing the models of Ollama at %s: %w", server, err)
	}
	for _, m := range installed {
		// Skip cloud models, which would send the project to a remote host without the user's consent.
		if m.isChatModel() && m.RemoteHost == "" {
			models = append(models, m.Name)
		}
	}
	return server, models, nil
}

type installedModel struct {
	Name         string
	RemoteHost   string `json:"remote_host"`
	Capabilities []string
	Details      struct{ Family string }
}

func (m installedModel) isChatModel() bool {
	if len(m.Capabilities) > 0 { // only newer servers list them
		return slices.Contains(m.Capabilities, "completion")
	}
	return !strings.Contains(strings.ToLower(m.Name), "embed") && !strings.Contains(m.Details.Family, "bert")
}

func fetchTags(ctx context.Context, server string) ([]installedModel, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, server+"/api/tags", nil)
	if err != nil {
		return nil, err
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d", resp.StatusCode)
	}
	var tags struct{ Models []installedModel }
	err = json.NewDecoder(io.LimitReader(resp.Body, 4<<20)).Decode(&tags)
	return tags.Models, err
}

// parseHost parses [scheme://][host][:port][/path] as Ollama does. The port defaults to the scheme's if value has a
// scheme, and otherwise to defaultPort.
func parseHost(value string) string {
	value = strings.Trim(value, "\"' \t\r\n")
	scheme, fallbackPort := "http", defaultPort
	if explicitScheme, rest, ok := strings.Cut(value, "://"); ok {
		scheme, fallbackPort, value = explicitScheme, "80", rest
		if scheme == "https" {
			fallbackPort = "443"
		}
	}
	address, path, _ := strings.Cut(value, "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		port = fallbackPort
	}
	// The server reads the same variable, so it often contains a wildcard listen address.
	switch ip, _ := netip.ParseAddr(host); ip {
	case netip.IPv4Unspecified():
		host = ""
	case netip.IPv6Unspecified():
		host = "::1"
	}
	server := url.URL{Scheme: scheme, Host: net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), Path: strings.TrimRight(path, "/")}
	return server.String()
}
