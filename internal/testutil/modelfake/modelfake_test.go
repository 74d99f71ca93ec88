package modelfake_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/modelfake"
)

// failureCounter counts calls to Errorf instead of failing the test.
type failureCounter struct {
	testing.TB
	count atomic.Int64
}

func (c *failureCounter) Errorf(string, ...any) { c.count.Add(1) }

func TestInvalidRequestFailsTheTest(t *testing.T) {
	const (
		prefix = `{"model":"m","stream":true,"messages":[{"role":"user","content":"Hi"}`
		call   = `,{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{}"}}]}`
		result = `,{"role":"tool","tool_call_id":"a","content":"text"}`
	)
	counter := &failureCounter{TB: t}
	server := modelfake.New(counter, func(context.Context, modelfake.Request) modelfake.Reply { return modelfake.Reply{} })
	for body, valid := range map[string]bool{
		prefix + call + result + `]}`: true,
		prefix + call + `]}`:          false,
		prefix + result + `]}`:        false,
		prefix + strings.Replace(call, "{}", "{", 1) + result + `]}`: false,
		prefix + `,{"role":"system","content":"Late"}]}`:             false,
		prefix + `],"colour":"red"}`:                                 false,
		strings.Replace(prefix, `"m"`, `""`, 1) + `]}`:               false,
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL()+"/chat/completions", strings.NewReader(body))
		req.Header.Set("Content-Type", "application/json")
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		resp.Body.Close()
		if testFailed := counter.count.Swap(0) > 0; testFailed == valid || (resp.StatusCode == http.StatusOK) != valid {
			t.Errorf("%s: status %d, test failed: %v", body, resp.StatusCode, testFailed)
		}
	}
}
