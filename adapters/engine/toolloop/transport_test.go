package toolloop

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestConcurrentStreamsReuseConnections(t *testing.T) {
	const concurrency, batchCount = 200, 3
	defer func(previous time.Duration) { drainTimeout = previous }(drainTimeout)
	drainTimeout = time.Minute // so that a loaded machine does not cause drain timeouts
	var arrived sync.WaitGroup
	var connectionCount atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived.Done()
		arrived.Wait()
		fmt.Fprint(w, "data: [DONE]\n\n")
		w.(http.Flusher).Flush()
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connectionCount.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	client := NewHTTPClient(Config{})
	for range batchCount {
		arrived.Add(concurrency)
		var batch sync.WaitGroup
		for range concurrency {
			batch.Go(func() {
				if resp, err := client.Get(server.URL); assert.NoError(t, err) {
					assert.NoError(t, resp.Body.Close())
				}
			})
		}
		batch.Wait()
	}
	assert.EqualValues(t, concurrency, connectionCount.Load())
}

func TestRedirectToAnotherHostIsNotFollowed(t *testing.T) {
	var requestCount atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	_, err := NewHTTPClient(Config{}).Get(server.URL) //nolint:bodyclose // the client closes the body of a rejected redirect
	assert.ErrorIs(t, err, errRedirected)
	assert.EqualValues(t, 1, requestCount.Load())
}
