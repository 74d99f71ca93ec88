package openai

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestCheckReportsConfigurationErrors(t *testing.T) {
	for _, c := range []struct {
		status         int
		body, expected string
	}{
		{200, `{"data":[{"id":"other"},{"id":"qwen3"}]}`, "<nil>"},
		{200, `{"data":[{"id":"qwen3:latest"}]}`, "<nil>"},
		{200, `{"data":[{"id":"m.gguf","owned_by":"llamacpp"}]}`, "<nil>"},
		{200, `[{"id":"qwen3"}]`, "<nil>"},
		{404, `not found`, "<nil>"},
		{200, `{"data":[{"id":"qwen3:8b"}]}`, `does not list the model "qwen3" (it has [qwen3:8b])`},
		{200, `{"data":null}`, "does not list"},
		{200, `<html>`, "base_url"},
		{401, `bad key ` + testKey, "Set MODEL_KEY"},
		{503, `loading`, "failed (HTTP 503: loading)"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assertEqual(t, r.URL.Path+" "+r.Header.Get("Authorization"), "/models Bearer "+testKey)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		actual := fmt.Sprint(newTestEngine(server.URL).Check(t.Context()))
		server.Close()
		assertContains(t, actual, c.expected)
		assertEqual(t, strings.Contains(actual, testKey), false)
	}
}

func TestCheckReportsUnreachableServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	assertContains(t, fmt.Sprint(newTestEngine(server.URL).Check(t.Context())), "Cannot reach")
}
