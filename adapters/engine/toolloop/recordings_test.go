package toolloop_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"roundtable/adapters/engine/anthropic"
	"roundtable/adapters/engine/google"
	"roundtable/adapters/engine/openai"
	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/corpus"
	"roundtable/internal/testutil/vendorfake"
)

type exchange struct {
	Protocol    vendorfake.Protocol
	Status      int
	ContentType string `json:"content_type"`
	Body        string
}

// expectation is the content of a recorded stream, extracted with JSON paths instead of the clients' code.
type expectation struct {
	text, errorMessage string
	callNames          []string
	arguments          string // of all calls
	signatures         []string
	tokens             toolloop.TokenCounts
	truncated          bool
}

// TestRecordedExchangesAreDecoded replays real traffic. It omits responses that were not streamed, since every client streams.
func TestRecordedExchangesAreDecoded(t *testing.T) {
	rows, err := corpus.ReadRows[struct{ Exchanges []exchange }]("vendor-exchanges.jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("vendor-exchanges.jsonl is absent")
	}
	require.NoError(t, err)
	for rowIndex, row := range rows {
		for i, e := range row.Exchanges {
			if e.Status != http.StatusOK || strings.Contains(e.ContentType, "event-stream") {
				t.Run(fmt.Sprint(rowIndex, ".", i, "/", e.Protocol), e.replay)
			}
		}
	}
}

func (e exchange) replay(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", e.ContentType)
		w.WriteHeader(e.Status)
		_, _ = io.WriteString(w, e.Body)
	}))
	defer server.Close()
	config := toolloop.Config{BaseURL: server.URL, Model: "recorded", ContextTokens: 100_000}
	expected := e.extractExpectation()
	if expected.errorMessage != "" {
		failure := runFailingTurn(t, newEngine(e.Protocol, config), turns.Request{Prompt: "Go on."})
		assert.Contains(t, failure.Cause, strings.TrimSuffix(expected.errorMessage[:min(len(expected.errorMessage), 100)], "."))
		assert.Equal(t, e.Status == http.StatusTooManyRequests || strings.Contains(e.Body, "tool_use_failed"), failure.Retryable)
		if e.Status != http.StatusOK {
			assert.Equal(t, e.Status, failure.Status)
		}
		return
	}
	client := map[vendorfake.Protocol]toolloop.Client{
		vendorfake.Anthropic: anthropic.NewClient(config), vendorfake.Gemini: google.NewClient(config),
		vendorfake.Responses: openai.NewClient(config, openai.Responses), vendorfake.Chat: openai.NewClient(config, openai.Chat),
	}[e.Protocol]
	completion := toolloop.NewCompletion(func(turns.Progress) {})
	require.NoError(t, client.Complete(t.Context(), toolloop.Request{Prompt: "Go on."}, completion))
	actual := expectation{text: completion.Text(), tokens: completion.Tokens, truncated: completion.Truncated, signatures: expected.signatures}
	for _, call := range completion.ToolCalls {
		actual.callNames, actual.arguments = append(actual.callNames, call.Name), actual.arguments+call.Arguments
		assert.True(t, gjson.Valid(call.Arguments), call.Arguments)
		for _, signature := range expected.signatures {
			assert.Contains(t, string(completion.Message), signature)
		}
	}
	normalize := strings.NewReplacer(" ", "", "{}", "").Replace
	actual.arguments, expected.arguments = normalize(actual.arguments), normalize(expected.arguments)
	assert.Equal(t, expected, actual)
}

func (e exchange) extractExpectation() (x expectation) {
	if e.Status != http.StatusOK {
		return expectation{errorMessage: gjson.Get(e.Body, "error.message").Str}
	}
	var events []string
	for line := range strings.Lines(e.Body) {
		if data, ok := strings.CutPrefix(line, "data:"); ok && gjson.Valid(data) {
			events = append(events, data)
		}
	}
	stream := gjson.Parse("[" + strings.Join(events, ",") + "]")
	getValues := func(path string) (values []string) {
		for _, value := range stream.Get(path + `|@flatten:{"deep":true}`).Array() {
			if value.String() != "" {
				values = append(values, value.String())
			}
		}
		return values
	}
	joinValues := func(path string) string { return strings.Join(getValues(path), "") }
	getLastInt := func(path string) int { return int(stream.Get(path + "|@reverse|0").Int()) }
	x.errorMessage = joinValues("#.error.message")
	switch e.Protocol {
	case vendorfake.Anthropic:
		x.text, x.signatures = joinValues("#.delta.text"), getValues("#.delta.signature")
		x.callNames = getValues(`#(content_block.type=="tool_use")#.content_block.name`)
		for _, index := range getValues(`#(content_block.type=="tool_use")#.index`) {
			x.arguments += joinValues("#(index==" + index + ")#.delta.partial_json")
		}
		getCount := func(key string) int { return cmp.Or(getLastInt("#.usage."+key), getLastInt("#.message.usage."+key)) }
		read, written := getCount("cache_read_input_tokens"), getCount("cache_creation_input_tokens")
		x.tokens = toolloop.TokenCounts{Input: getCount("input_tokens") + read + written, CacheRead: read, CacheWrite: written, Output: getCount("output_tokens")}
		x.truncated = joinValues("#.delta.stop_reason") != "end_turn" && joinValues("#.delta.stop_reason") != "tool_use"
	case vendorfake.Responses:
		stream = stream.Get("@reverse|0.response")
		for _, message := range stream.Get(`output.#(type=="message")#`).Array() {
			if message.Get("phase").Str != "commentary" {
				x.text += message.Get("content.0.text").Str
			}
		}
		x.callNames, x.arguments = getValues(`output.#(type=="function_call")#.name`), joinValues(`output.#(type=="function_call")#.arguments`)
		getCount := func(key string) int { return int(stream.Get("usage." + key).Int()) }
		x.tokens = toolloop.TokenCounts{
			Input: getCount("input_tokens"), Output: getCount("output_tokens"),
			CacheRead: getCount("input_tokens_details.cached_tokens"), CacheWrite: getCount("input_tokens_details.cache_write_tokens"),
		}
		stream = gjson.Parse("[" + strings.Join(events, ",") + "]")
		x.signatures = getValues(`#(type=="response.output_item.done")#.item.encrypted_content`)
	case vendorfake.Gemini:
		const parts = "#.candidates.0.content.parts"
		x.text, x.signatures = joinValues(parts+".#(thought!=~true)#.text"), getValues(parts+".#(functionCall)#.thoughtSignature")
		x.callNames, x.arguments = getValues(parts+".#.functionCall.name"), joinValues(parts+".#.functionCall.args")
		input := getLastInt("#.usageMetadata.promptTokenCount") + getLastInt("#.usageMetadata.toolUsePromptTokenCount")
		x.tokens = toolloop.TokenCounts{Input: input, CacheRead: getLastInt("#.usageMetadata.cachedContentTokenCount"), Output: getLastInt("#.usageMetadata.totalTokenCount") - input}
	case vendorfake.Chat:
		for _, content := range stream.Get("#.choices.0.delta.content").Array() {
			x.text += cmp.Or(content.Str, content.Get(`#(type=="text").text`).Str)
		}
		const calls = "#.choices.0.delta.tool_calls.#"
		x.callNames, x.arguments, x.signatures = getValues(calls+".function.name"), joinValues(calls+".function.arguments"), getValues(calls+".extra_content.google.thought_signature")
		input := getLastInt("#.usage.prompt_tokens")
		x.tokens = toolloop.TokenCounts{
			Input: input, Output: getLastInt("#.usage.total_tokens") - input,
			CacheRead: getLastInt("#.usage.prompt_tokens_details.cached_tokens"), CacheWrite: getLastInt("#.usage.prompt_tokens_details.cache_write_tokens"),
		}
		x.truncated = strings.Contains(joinValues("#.choices.0.finish_reason"), "length")
	}
	return x
}
