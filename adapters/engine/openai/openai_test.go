package openai

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/modelfake"
	"roundtable/rt"
)

const (
	testKey   = "sk-test-0123456789"
	stopEvent = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"
	doneEvent = "data: [DONE]\n\n"
)

var baseRequest = turns.Request{System: "Be brief.", Prompt: "Should we shard?"}

func newTestEngine(url string) *toolloop.EmbeddingEngine {
	return New(toolloop.Config{BaseURL: url, Model: "qwen3", APIKey: testKey, KeyEnv: "MODEL_KEY"}, DefaultAPI)
}

// newEngineWithReplies returns an engine whose fake server sends replies in order, then repeats the last one.
func newEngineWithReplies(t *testing.T, replies ...modelfake.Reply) (*toolloop.EmbeddingEngine, *modelfake.Server) {
	var served atomic.Int64
	server := modelfake.New(t, func(context.Context, modelfake.Request) modelfake.Reply {
		return replies[min(int(served.Add(1)), len(replies))-1]
	})
	return newTestEngine(server.URL()), server
}

// newEngineWithHandler returns an engine whose server responds with handle.
func newEngineWithHandler(t *testing.T, handle func(w http.ResponseWriter, body string)) *toolloop.EmbeddingEngine {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		handle(w, string(body))
	}))
	t.Cleanup(server.Close)
	return newTestEngine(server.URL)
}

func newEngineWithStream(t *testing.T, stream string) *toolloop.EmbeddingEngine {
	return newEngineWithHandler(t, func(w http.ResponseWriter, _ string) { fmt.Fprint(w, stream) })
}

func formatDeltaEvent(text string) string {
	return fmt.Sprintf(`data: {"choices":[{"delta":{"content":%q}}]}`+"\n\n", text)
}

func runTurn(t *testing.T, engine turns.Engine, req turns.Request) (result turns.Result, reports []turns.Progress) {
	t.Helper()
	result, err := engine.Run(t.Context(), req, func(p turns.Progress) { reports = append(reports, p) })
	if err != nil {
		t.Fatal(err)
	}
	return result, reports
}

func runFailingTurn(t *testing.T, engine turns.Engine, req turns.Request) *turns.Failure {
	t.Helper()
	result, err := engine.Run(t.Context(), req, func(turns.Progress) {})
	failure, ok := errors.AsType[*turns.Failure](err)
	if !ok || result.Text != "" {
		t.Fatalf("actual %q and %v, expected only a failure", result.Text, err)
	}
	return failure
}

func assertEqual[T any](t *testing.T, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual   %#v\nexpected %#v", actual, expected)
	}
}

func assertContains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q does not contain %q", text, part)
	}
}

func TestReplyStreamsWithItsUsage(t *testing.T) {
	engine, server := newEngineWithReplies(t, modelfake.Reply{Text: "Not yet, 아직."})
	result, reports := runTurn(t, engine, baseRequest)
	assertEqual(t, result, turns.Result{Text: "Not yet, 아직.", Usage: rt.Usage{Input: 7, Output: 4, Unpriced: true}})
	assertEqual(t, reports, []turns.Progress{{Text: "Not "}, {Text: "Not yet, "}, {Text: "Not yet, 아직."}})
	actual := server.Requests()[0]
	assertEqual(t, actual, modelfake.Request{
		Model: "qwen3", APIKey: testKey, System: baseRequest.System, Prompt: baseRequest.Prompt, IncludeUsage: true, TextBytes: 25, ReceivedAt: actual.ReceivedAt,
	})
}

func TestReplyAtTokenLimitIsMarkedTruncated(t *testing.T) {
	engine, _ := newEngineWithReplies(t, modelfake.Reply{Text: "First,", Truncated: true})
	result, _ := runTurn(t, engine, baseRequest)
	assertEqual(t, result.Truncated, true)
}

func TestModelNameIsNotValidatedByClient(t *testing.T) {
	_, server := newEngineWithReplies(t, modelfake.Reply{Text: "Yes."})
	for i, name := range []string{"davinci", "gpt-6-sol", `odd "name"`} {
		runTurn(t, New(toolloop.Config{BaseURL: server.URL() + "/", Model: name}, DefaultAPI), turns.Request{Prompt: `"model":""`, Dir: t.TempDir()})
		actual := server.Requests()[i]
		assertEqual(t, []string{actual.Model, actual.Prompt, actual.APIKey}, []string{name, `"model":""`, ""})
	}
}

func TestNonstandardStreamsAreParsed(t *testing.T) {
	for name, stream := range map[string]string{
		"keep-alives":      strings.Repeat(": waiting\n\n", 1000) + formatDeltaEvent("Yes.") + stopEvent + doneEvent,
		"no DONE":          formatDeltaEvent("Yes.") + stopEvent,
		"no blank lines":   strings.ReplaceAll(formatDeltaEvent("Yes.")+stopEvent+doneEvent, "\n\n", "\n"),
		"no finish reason": formatDeltaEvent("Yes.") + doneEvent,
		"CRLF, no space":   strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(formatDeltaEvent("Yes.") + stopEvent + doneEvent),
		"null error":       `data: {"choices":[{"delta":{"content":"Yes."}}],"error":null}` + "\n\ndata:\n\n" + doneEvent,
		"reasoning":        `data: {"choices":[{"delta":{"reasoning_content":"Hm."}}]}` + "\n\n" + formatDeltaEvent("Yes.") + doneEvent,
	} {
		t.Run(name, func(t *testing.T) {
			result, _ := runTurn(t, newEngineWithStream(t, stream), baseRequest)
			assertEqual(t, result, turns.Result{Text: "Yes.", Usage: rt.Usage{Input: 7, Output: 1, Estimated: true, Unpriced: true}})
		})
	}
}

func TestStreamOpenAfterDoneDoesNotBlockTurn(t *testing.T) {
	engine := newEngineWithHandler(t, func(w http.ResponseWriter, _ string) {
		fmt.Fprint(w, formatDeltaEvent("Yes.")+stopEvent+doneEvent)
		w.(http.Flusher).Flush()
		<-t.Context().Done()
	})
	result, _ := runTurn(t, engine, baseRequest)
	assertEqual(t, result.Text, "Yes.")
}

func TestRejectedStreamOptionsAreNotResent(t *testing.T) {
	var rejectedCount atomic.Int64
	engine := newEngineWithHandler(t, func(w http.ResponseWriter, body string) {
		if strings.Contains(body, "stream_options") {
			rejectedCount.Add(1)
			http.Error(w, `{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`, http.StatusUnprocessableEntity)
			return
		}
		fmt.Fprint(w, formatDeltaEvent("Yes.")+stopEvent+doneEvent)
	})
	for range 2 {
		result, _ := runTurn(t, engine, baseRequest)
		assertEqual(t, result, turns.Result{Text: "Yes.", Usage: rt.Usage{Input: 7, Output: 1, Estimated: true, Unpriced: true}})
	}
	assertEqual(t, rejectedCount.Load(), 1)
}

func TestServerErrorsIncludeRemediation(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, cause string
		retry       bool
	}{
		{400, `{"object":"error","message":"bad role"}`, "(HTTP 400: bad role). Check the engine's model", false},
		{400, `{"error":{"message":"request (9000 tokens) exceeds the available context size"}}`, "lower history_chars", false},
		{401, `{"error":{"message":"Incorrect API key: sk-test-***6789"}}`, "(HTTP 401). Set MODEL_KEY", false},
		{402, ``, "out of quota (HTTP 402)", false},
		{403, `{"error":"` + testKey + ` may not"}`, `[key] may not). Set MODEL_KEY to a key that may use "qwen3"`, false},
		{404, "404 page not found\n", `"qwen3" was not found (HTTP 404: 404 page not found)`, false},
		{429, `{"error":{"message":"Check your plan.","code":"insufficient_quota"}}`, "out of quota", false},
		{429, `{"error":{"message":"Slow down."}}`, "limiting requests (HTTP 429: Slow down)", true},
		{500, strings.Repeat("x", 230) + testKey + strings.Repeat("가", 1<<20), "x[key]가…", true},
		{502, "<html><body>nginx</body></html>", "(HTTP 502: Bad Gateway)", true},
	} {
		t.Run(fmt.Sprint(c.status), func(t *testing.T) {
			actual := runFailingTurn(t, newEngineWithHandler(t, func(w http.ResponseWriter, _ string) { http.Error(w, c.body, c.status) }), baseRequest)
			assertContains(t, actual.Cause, c.cause)
			assertEqual(t, actual.Retryable, c.retry)
			assertEqual(t, strings.Contains(actual.Cause, "sk-test"), false)
		})
	}
}

func TestRetryAfterIsReadInSecondsOrAsADate(t *testing.T) {
	engine, _ := newEngineWithReplies(t, modelfake.Reply{Status: 429, RetryAfter: 7 * time.Second})
	assertEqual(t, runFailingTurn(t, engine, baseRequest).RetryAfter, 7*time.Second)

	formatDate := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
	for header, expected := range map[string]time.Duration{formatDate(time.Hour): time.Hour, formatDate(-time.Hour): 0, "-5": 0, "soon": 0, "NaN": 0} {
		engine := newEngineWithHandler(t, func(w http.ResponseWriter, _ string) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		assertEqual(t, runFailingTurn(t, engine, baseRequest).RetryAfter.Round(time.Minute), expected)
	}
}

func TestIncompleteStreamIsAFailure(t *testing.T) {
	for _, c := range []struct {
		suffix, cause string
		retry         bool
	}{
		{"", "broke off", true},
		{`data: {"choi`, "broke off", true},
		{": ping\n\n" + `data: {"error":{"message":"Overloaded"}}` + "\n\n" + doneEvent, "Overloaded", true},
		{`data: {"id":"1","error":{"code":400,"message":"Bad input"}}` + "\n\n", "Bad input", false},
		{strings.Replace(stopEvent, "stop", "error", 1) + doneEvent, "mid-reply", true},
		{strings.Replace(stopEvent, "stop", "content_filter", 1) + doneEvent, "content filter", false},
		{strings.Repeat(formatDeltaEvent(strings.Repeat("x", 1000)), 201) + stopEvent + doneEvent, "200 KB", false},
		{"data: " + strings.Repeat("x", 33<<20), "200 KB", false},
	} {
		actual := runFailingTurn(t, newEngineWithStream(t, formatDeltaEvent("Half an ")+c.suffix), baseRequest)
		assertContains(t, actual.Cause, c.cause)
		assertEqual(t, actual.Retryable, c.retry)
	}
	engine, _ := newEngineWithReplies(t, modelfake.Reply{Text: "Half an", DropConnection: true})
	assertEqual(t, runFailingTurn(t, engine, baseRequest).Retryable, true)
}

func TestWrongServerErrorNamesBaseURL(t *testing.T) {
	htmlFailure := runFailingTurn(t, newEngineWithHandler(t, func(w http.ResponseWriter, _ string) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<html>Welcome</html>")
	}), baseRequest)
	assertContains(t, htmlFailure.Cause, "base_url")
	assertEqual(t, htmlFailure.Retryable, false)

	abortingServer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer abortingServer.Close()
	connectionFailure := runFailingTurn(t, newTestEngine(abortingServer.URL+"/secret-path"), baseRequest)
	assertContains(t, connectionFailure.Cause, "base_url")
	assertEqual(t, connectionFailure.Retryable, true)
	assertEqual(t, strings.Contains(connectionFailure.Cause, "secret-path"), false)
}

func TestCancellationAbortsRequestOnClientAndServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	handlerDone := make(chan struct{})
	server := modelfake.New(t, func(ctx context.Context, _ modelfake.Request) modelfake.Reply {
		cancel()
		<-ctx.Done()
		close(handlerDone)
		return modelfake.Reply{}
	})
	_, err := newTestEngine(server.URL()).Run(ctx, baseRequest, func(turns.Progress) {})
	assertEqual(t, err, context.Canceled)
	<-handlerDone
}

func TestEmbeddingsPreserveInputOrder(t *testing.T) {
	engine, server := newEngineWithReplies(t)
	texts := append(slices.Repeat([]string{"shard the orders"}, 70), "unrelated words", "Orders: shard THE")
	vectors, err := turns.Embedder(engine).EmbedTexts(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) {
		t.Fatalf("got %d vectors, %v", len(vectors), err)
	}
	assertEqual(t, slices.Equal(vectors[0], vectors[70]), false)
	assertEqual(t, vectors[71], vectors[0])

	server.FailEmbeddings(true)
	_, err = engine.EmbedTexts(t.Context(), texts)
	assertContains(t, fmt.Sprint(err), "HTTP 503")
	assertEqual(t, server.EmbeddedCount(), len(texts))

	shuffled := newEngineWithStream(t, `{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}]}`)
	vectors, _ = shuffled.EmbedTexts(t.Context(), texts[:2])
	assertEqual(t, vectors, [][]float32{{1}, {2}})
	_, err = shuffled.EmbedTexts(t.Context(), texts[:3])
	assertContains(t, fmt.Sprint(err), "2 vectors for 3 texts")
}
