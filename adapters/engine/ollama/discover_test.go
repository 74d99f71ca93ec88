package ollama

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOllamaHostIsParsedInEveryFormat(t *testing.T) {
	for value, expected := range map[string]string{
		"":                         "http://127.0.0.1:11434",
		"gpu":                      "http://gpu:11434",
		`"gpu:1234"`:               "http://gpu:1234",
		":1234":                    "http://127.0.0.1:1234",
		"gpu:66000":                "http://gpu:11434",
		"0.0.0.0":                  "http://127.0.0.1:11434",
		"[::]:1234":                "http://[::1]:1234",
		"::1":                      "http://[::1]:11434",
		"[::1]":                    "http://[::1]:11434",
		"http://gpu/":              "http://gpu:80",
		"https://gpu.test/ollama/": "https://gpu.test:443/ollama",
	} {
		assert.Equal(t, expected, parseHost(value))
	}
}

func TestOllamaListsOnlyLocalChatModels(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/tags", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"models":[
			{"name":"qwen3:latest","capabilities":["completion","tools"]},
			{"name":"painter:latest","capabilities":["image"]},
			{"name":"big:cloud","capabilities":["completion"],"remote_host":"https://cloud.test"},
			{"name":"llama3.2:3b","details":{"family":"llama"}},
			{"name":"all-minilm:latest","details":{"family":"bert"}},
			{"name":"embeddinggemma:latest","details":{"family":"gemma3"}}]}`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	baseURL, models, err := ListModels(t.Context(), strings.TrimPrefix(server.URL, "http://"))
	assert.NoError(t, err)
	assert.Equal(t, server.URL, baseURL)
	assert.Equal(t, []string{"qwen3:latest", "llama3.2:3b"}, models)

	_, _, err = ListModels(t.Context(), server.URL+"/elsewhere")
	assert.ErrorContains(t, err, "HTTP 404")
}
