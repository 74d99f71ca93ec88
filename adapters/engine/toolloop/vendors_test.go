package toolloop_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/anthropic"
	"roundtable/adapters/engine/google"
	"roundtable/adapters/engine/ollama"
	"roundtable/adapters/engine/openai"
	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/vendorfake"
)

const (
	testKey      = "sk-test-0123456789"
	ballotSchema = `{"type":"object","properties":{"reason":{"type":"string"},"choice":{"type":"string"}},"required":["reason","choice"],"additionalProperties":false}`
	ballotJSON   = `{"reason":"r","choice":"approve"}`
)

type vendor struct {
	protocol vendorfake.Protocol
	model    string
	price    vendorfake.Price
	// effortPath is the JSON path at which effort "high" has effortValue.
	effortPath, effortValue string
}

var vendors = []vendor{
	{vendorfake.Anthropic, "claude-opus-5", vendorfake.Price{Input: 5, CacheRead: 0.5, CacheWrite: 6.25, Output: 25}, "output_config.effort", "high"},
	{vendorfake.Anthropic, "claude-sonnet-4-5", vendorfake.Price{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15}, "thinking.budget_tokens", "16000"},
	{vendorfake.Responses, "gpt-5.6-sol", vendorfake.Price{Input: 5, CacheRead: 0.5, CacheWrite: 6.25, Output: 30}, "reasoning.effort", "high"},
	{vendorfake.Responses, "gpt-5.4", vendorfake.Price{Input: 2.5, CacheRead: 0.25, Output: 15}, "reasoning.effort", "high"},
	{vendorfake.Gemini, "gemini-3-pro-preview", vendorfake.Price{Input: 2, CacheRead: 0.2, Output: 12}, "generationConfig.thinkingConfig.thinkingLevel", "HIGH"},
	{vendorfake.Gemini, "gemini-2.5-pro", vendorfake.Price{Input: 1.25, CacheRead: 0.125, Output: 10}, "generationConfig.thinkingConfig.thinkingBudget", "24576"},
	{vendorfake.Chat, "gemini-3.7-flash", vendorfake.Price{Input: 0.75, CacheRead: 0.075, Output: 3.75}, "reasoning_effort", "high"},
	{vendorfake.Ollama, "qwen3", vendorfake.Price{}, "think", "true"},
}

func forEachVendor(t *testing.T, test func(t *testing.T, v vendor)) {
	for _, v := range vendors {
		t.Run(string(v.protocol)+"/"+v.model, func(t *testing.T) { test(t, v) })
	}
}

func newEngine(protocol vendorfake.Protocol, config toolloop.Config) *toolloop.Engine {
	switch protocol {
	case vendorfake.Anthropic:
		return anthropic.New(config)
	case vendorfake.Gemini:
		return google.New(config)
	case vendorfake.Ollama:
		return ollama.New(config).Engine
	}
	return openai.New(config, openai.API(protocol)).Engine
}

// startEngine returns an engine for config and its server.
func (v vendor) startEngine(t *testing.T, config toolloop.Config, respond func(vendorfake.Request) vendorfake.Reply) (*toolloop.Engine, *vendorfake.Server) {
	server := vendorfake.New(t, v.protocol, respond)
	config.BaseURL, config.Model = server.URL+config.BaseURL, v.model
	return newEngine(v.protocol, config), server
}

func newStaticResponder(reply vendorfake.Reply) func(vendorfake.Request) vendorfake.Reply {
	return func(vendorfake.Request) vendorfake.Reply { return reply }
}

var readCall = vendorfake.ToolCall{Name: "read", Arguments: `{"path":"orders.go"}`}

// respondWithReadsThenAnswer makes parallel tool calls, and then answers.
func respondWithReadsThenAnswer(r vendorfake.Request) vendorfake.Reply {
	if len(r.ToolResults) == 0 && r.CanCallTools() {
		return vendorfake.Reply{Text: "Looking.", ToolCalls: []vendorfake.ToolCall{readCall, {Name: "list", Arguments: "{}"}}}
	}
	return vendorfake.Reply{Text: "One shard.\nSee orders.go:1."}
}

func newProjectRequest(t *testing.T) turns.Request {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "orders.go"), []byte(strings.Repeat("const shards = 1\n", 300)), 0o600))
	material := strings.Repeat("The orders table grows by a third each year. ", 301)
	return turns.Request{System: "Be brief.", Prompt: material + "Should we shard?", SharedPrefixBytes: len(material), Dir: dir}
}

func runTurn(t *testing.T, engine turns.Engine, req turns.Request) turns.Result {
	t.Helper()
	result, err := engine.Run(t.Context(), req, func(turns.Progress) {})
	require.NoError(t, err)
	return result
}

func runFailingTurn(t *testing.T, engine turns.Engine, req turns.Request) *turns.Failure {
	t.Helper()
	result, err := engine.Run(t.Context(), req, func(turns.Progress) {})
	failure, ok := errors.AsType[*turns.Failure](err)
	require.True(t, ok, "expected a *turns.Failure, actual %v", err)
	assert.Empty(t, result.Text)
	return failure
}

func TestTurnStreamsReadsFilesAndReportsBilledUsage(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		config := toolloop.Config{APIKey: testKey, Effort: "high", Headers: map[string]string{"X-Team": "shop"}}
		engine, server := v.startEngine(t, config, respondWithReadsThenAnswer)
		req := newProjectRequest(t)
		var reports []turns.Progress
		result, err := engine.Run(t.Context(), req, func(p turns.Progress) { reports = append(reports, p) })
		require.NoError(t, err)
		assert.Equal(t, "One shard.\nSee orders.go:1.", result.Text)
		assert.Equal(t, []string{"orders.go"}, result.FilesRead)
		assert.False(t, result.Truncated)
		assert.Subset(t, reports, []turns.Progress{{Activity: "reading orders.go"}, {Text: "One shard.\n"}})

		require.Len(t, server.Requests(), 2)
		last := server.Requests()[1]
		assert.Equal(t, req.Prompt, last.Prompt)
		assert.Contains(t, last.ToolResults[0], "1: const shards = 1")
		assert.Equal(t, "shop", last.Header.Get("X-Team"))
		assert.Contains(t, fmt.Sprint(last.Header), testKey)
		assert.Equal(t, v.effortValue, last.Body.Get(v.effortPath).String())

		bill, usage := server.Bill(), result.Usage
		assert.Equal(t, []int{bill.Input, bill.CacheRead, bill.Output}, []int{usage.Input, usage.CachedInput, usage.Output})
		assert.InDelta(t, bill.CalculateUSD(v.price), usage.USD, 1e-9)
		assert.False(t, usage.Unpriced || usage.Estimated)
		if v.protocol != vendorfake.Ollama {
			assert.Greater(t, usage.CachedInput, req.SharedPrefixBytes/4-128)
			bill.Output = 0
			assert.InDelta(t, bill.CalculateUSD(v.price)*1e6/v.price.Input, usage.BudgetInput, 2)
		}
	})
}

func TestLaterTurnReadsSharedPrefixFromCache(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		engine, _ := v.startEngine(t, toolloop.Config{}, respondWithReadsThenAnswer)
		req := newProjectRequest(t)
		req.Dir = ""
		assert.Zero(t, runTurn(t, engine, req).Usage.BudgetInput)
		req.Prompt = req.Prompt[:req.SharedPrefixBytes] + "Vote now."
		if usage := runTurn(t, engine, req).Usage; v.protocol != vendorfake.Ollama {
			assert.InDelta(t, req.SharedPrefixBytes/4, usage.CachedInput, 128)
		}
	})
}

func TestAnswerFollowsSchemaWithAndWithoutTools(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		engine, server := v.startEngine(t, toolloop.Config{}, func(r vendorfake.Request) vendorfake.Reply {
			switch reply := respondWithReadsThenAnswer(r); {
			case len(reply.ToolCalls) > 0:
				return reply
			case r.Schema != "":
				assert.JSONEq(t, ballotSchema, r.Schema)
				return vendorfake.Reply{Text: ballotJSON}
			case r.Tools[len(r.Tools)-1] == "answer":
				return vendorfake.Reply{ToolCalls: []vendorfake.ToolCall{{Name: "answer", Arguments: ballotJSON}}}
			default:
				return reply
			}
		})
		req := newProjectRequest(t)
		req.AnswerSchema = json.RawMessage(ballotSchema)
		result := runTurn(t, engine, req)
		assert.Equal(t, turns.Result{Text: ballotJSON, FilesRead: []string{"orders.go"}, Usage: result.Usage}, result)
		req.Dir = ""
		assert.Equal(t, ballotJSON, runTurn(t, engine, req).Text)
		requests := server.Requests()
		assert.Regexp(t, `"reason":\{.*"choice":\{`, requests[len(requests)-1].Schema, "the order of the properties is the order of generation")
	})
}

func TestStepLimitForcesAnswer(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		engine, server := v.startEngine(t, toolloop.Config{}, func(r vendorfake.Request) vendorfake.Reply {
			if r.CanCallTools() {
				return vendorfake.Reply{ToolCalls: []vendorfake.ToolCall{readCall}}
			}
			return vendorfake.Reply{Text: "No."}
		})
		assert.Equal(t, "No.", runTurn(t, engine, newProjectRequest(t)).Text)
		assert.Len(t, server.Requests(), 12)
	})
}

func TestAbnormalFinishReasonIsNeverACompleteAnswer(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		req := turns.Request{Prompt: "Vote."}
		engine, _ := v.startEngine(t, toolloop.Config{}, newStaticResponder(vendorfake.Reply{Text: "VOTE: approve", Truncated: true}))
		assert.True(t, runTurn(t, engine, req).Truncated)

		engine, _ = v.startEngine(t, toolloop.Config{}, newStaticResponder(vendorfake.Reply{Text: "VOTE: approve", Unfinished: true}))
		assert.True(t, runFailingTurn(t, engine, req).Retryable)

		engine, _ = v.startEngine(t, toolloop.Config{}, newStaticResponder(vendorfake.Reply{Text: strings.Repeat("x", 200_001)}))
		assert.Contains(t, runFailingTurn(t, engine, req).Cause, "200 KB")

		if v.protocol != vendorfake.Ollama {
			engine, _ = v.startEngine(t, toolloop.Config{}, newStaticResponder(vendorfake.Reply{Text: "VOTE: approve", Refused: true}))
			assert.Regexp(t, "refused to answer|content filter", runFailingTurn(t, engine, req).Cause)
		}
	})
}

func TestErrorsAndDelaysAreClassified(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		for _, c := range []struct {
			reply     vendorfake.Reply
			cause     string
			retryable bool
			delay     time.Duration
		}{
			{vendorfake.Reply{Status: 529, Text: `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`}, "(HTTP 529: Overloaded)", true, 0},
			{vendorfake.Reply{Status: 429, Header: http.Header{"Retry-After": {"7"}}}, "limiting", true, 7 * time.Second},
			{vendorfake.Reply{Status: 429, Header: http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}}, "limiting", true, 250 * time.Millisecond},
			{vendorfake.Reply{Status: 429, Text: `[{"error":{"code":429,"message":"Quota","details":[{},{"retryDelay":"34.5s"}]}}]`}, "(HTTP 429: Quota)", true, 34_500 * time.Millisecond},
			{vendorfake.Reply{Status: 400, Text: `{"error":{"code":400,"details":[{"reason":"API_KEY_INVALID"}]}}`}, "Set MODEL_KEY", false, 0},
			{vendorfake.Reply{Status: 400, Text: `{"error":{"message":"Your credit balance is too low"}}`}, "out of quota", false, 0},
			{vendorfake.Reply{Status: 403, Text: `{"message":"` + testKey + ` and gateway-secret-value"}`}, "[key] and [header]", false, 0},
		} {
			config := toolloop.Config{APIKey: testKey, KeyEnv: "MODEL_KEY", Headers: map[string]string{"X-Token": "gateway-secret-value"}}
			engine, server := v.startEngine(t, config, newStaticResponder(c.reply))
			failure := runFailingTurn(t, engine, turns.Request{Prompt: "Vote."})
			assert.Contains(t, failure.Cause, c.cause)
			assert.Equal(t, turns.Failure{Cause: failure.Cause, Retryable: c.retryable, Status: c.reply.Status, RetryAfter: c.delay}, *failure)
			assert.Len(t, server.Requests(), 1, "the SDK must not retry")
		}
	})
}

func TestStreamErrorEventIsClassified(t *testing.T) {
	for _, c := range []struct {
		vendor         vendor
		stream         string
		expectedStatus int
	}{
		{vendors[0], "event: error\n" + `data: {"type":"error","error":{"type":"overloaded_error","message":"Busy"}}`, 529},
		{vendors[0], "event: error\n" + `data: {"type":"error","error":{"type":"throttlingException","message":"Busy"}}`, 429},
		{vendors[2], `data: {"type":"error","code":"rate_limit_exceeded","message":"Busy"}`, 429},
		{vendors[2], `data: {"type":"error","error":{"code":"rate_limit_exceeded","message":"Busy"}}`, 429},
		{vendors[2], `data: {"type":"response.failed","response":{"status":"failed","error":{"code":"server_error","message":"Busy"}}}`, 500},
		{vendors[4], `data: {"error":{"code":503,"message":"Busy"}}`, 503},
		{vendors[7], `{"error":"Busy"}`, 500},
	} {
		engine, _ := c.vendor.startEngine(t, toolloop.Config{}, newStaticResponder(vendorfake.Reply{Status: 200, Text: c.stream + "\n\n"}))
		failure := runFailingTurn(t, engine, turns.Request{Prompt: "Vote."})
		assert.Contains(t, failure.Cause, fmt.Sprintf("(HTTP %d: Busy)", c.expectedStatus))
		assert.True(t, failure.Retryable)
	}
}

func TestDisabledToolsAreReported(t *testing.T) {
	for v, config := range map[vendor]toolloop.Config{
		{protocol: vendorfake.Ollama, model: vendorfake.ToollessOllamaModel}: {Effort: "high"},
		{protocol: vendorfake.Chat, model: "small"}:                          {DisableTools: true},
	} {
		engine, server := v.startEngine(t, config, respondWithReadsThenAnswer)
		assert.NotEmpty(t, runTurn(t, engine, newProjectRequest(t)).NoAccess)
		assert.Len(t, server.Requests(), 1)
		_, err := engine.CheckToolCall(t.Context())
		assert.ErrorContains(t, err, "cannot read files")
	}
}

func TestChecksPassOnWorkingServer(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		engine, server := v.startEngine(t, toolloop.Config{}, func(r vendorfake.Request) vendorfake.Reply {
			if len(r.ToolResults) > 0 {
				return vendorfake.Reply{Text: r.ToolResults[0]}
			}
			return vendorfake.Reply{ToolCalls: []vendorfake.ToolCall{{Name: "read", Arguments: `{"path":"code.txt"}`}}}
		})
		require.NoError(t, engine.Check(t.Context()))
		assert.Empty(t, server.Requests())
		usage, err := engine.CheckToolCall(t.Context())
		require.NoError(t, err)
		assert.Less(t, usage.Tokens(), 1000)

		engine, _ = v.startEngine(t, toolloop.Config{}, newStaticResponder(vendorfake.Reply{Text: "I have no tools."}))
		_, err = engine.CheckToolCall(t.Context())
		assert.ErrorContains(t, err, "did not return the file's content")
	})
}
