package toolloop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/vendorfake"
)

func TestOversizedPromptFailsBeforeAnyModelCall(t *testing.T) {
	for expectedWindow, c := range map[string]struct {
		vendor        vendor
		contextTokens int
	}{
		"8,000":   {vendors[0], 8000},
		"200,000": {vendors[1], 0},
		"131,072": {vendor{protocol: vendorfake.Anthropic, model: "uncataloged"}, 0},
	} {
		engine, server := c.vendor.startEngine(t, toolloop.Config{ContextTokens: c.contextTokens}, respondWithReadsThenAnswer)
		req := turns.Request{Prompt: strings.Repeat("word ", 250_000), ShortenPrompt: func(int) (string, bool) { return "", false }}
		failure := runFailingTurn(t, engine, req)
		assert.Contains(t, failure.Cause, "the window has "+expectedWindow)
		assert.Contains(t, failure.Cause, "history_chars")
		assert.Empty(t, server.Requests())
	}
}

func TestPromptAndToolResultsAreFittedToWindow(t *testing.T) {
	const contextTokens = 8000
	forEachVendor(t, func(t *testing.T, v vendor) {
		engine, server := v.startEngine(t, toolloop.Config{ContextTokens: contextTokens}, func(r vendorfake.Request) vendorfake.Reply {
			if r.CanCallTools() {
				return vendorfake.Reply{ToolCalls: []vendorfake.ToolCall{readCall}}
			}
			return vendorfake.Reply{Text: "No."}
		})
		req := newProjectRequest(t)
		fullPrompt := strings.Repeat("history ", 10_000)
		req.Prompt, req.ShortenPrompt = fullPrompt, func(maxBytes int) (string, bool) { return fullPrompt[:maxBytes], true }
		assert.Equal(t, []string{"orders.go"}, runTurn(t, engine, req).FilesRead)
		requests := server.Requests()
		last := requests[len(requests)-1]
		results := strings.Join(last.ToolResults, "")
		assert.Contains(t, results, "to go on, read from line")
		assert.InDelta(t, contextTokens*2/3, (len(last.Prompt)+len(results))/4, contextTokens/12)
	})
}

func TestRequiredTextMayUseCapacityOfToolResults(t *testing.T) {
	engine, _ := vendors[0].startEngine(t, toolloop.Config{ContextTokens: 4500}, respondWithReadsThenAnswer)
	assert.NotEmpty(t, runTurn(t, engine, newProjectRequest(t)).Text)
}

func TestOverflowErrorShortensPromptOnce(t *testing.T) {
	engine, server := vendors[0].startEngine(t, toolloop.Config{}, newStaticResponder(vendorfake.Reply{Status: 400, Text: "prompt is too long"}))
	req := turns.Request{Prompt: "123456789", ShortenPrompt: func(maxBytes int) (string, bool) { return "123456789"[:maxBytes], true }}
	assert.Contains(t, runFailingTurn(t, engine, req).Cause, "too long for the model's context")
	require.Len(t, server.Requests(), 2)
	assert.Equal(t, "123456", server.Requests()[1].Prompt)
}

func TestOllamaContextGrowsWithPromptAndAfterOverflow(t *testing.T) {
	engine, server := vendors[7].startEngine(t, toolloop.Config{}, func(r vendorfake.Request) vendorfake.Reply {
		if r.Prompt == "dense" && r.Body.Get("options.num_ctx").Int() < 65_536 {
			return vendorfake.Reply{Status: 400, Text: `{"error":"the input length exceeds the context length"}`}
		}
		return vendorfake.Reply{Text: "No."}
	})
	for _, prompt := range []string{"short", strings.Repeat("word ", 10_000), "dense", strings.Repeat("word ", 100_000)} {
		runTurn(t, engine, turns.Request{Prompt: prompt})
	}
	var sizes []int64
	for _, r := range server.Requests() {
		sizes = append(sizes, r.Body.Get("options.num_ctx").Int())
	}
	assert.Equal(t, []int64{8192, 32_768, 32_768, 65_536, vendorfake.ContextTokens}, sizes)
}

func TestPromptIsSplitOnlyIntoValidBlocks(t *testing.T) {
	for prefixBytes, expectedPrefix := range map[int]string{-1: "", 0: "", 1: "", 4: " 가", 5: " 가", 7: " 가나\n", 99: " 가나\n"} {
		prefix, suffix := toolloop.Request{Prompt: " 가나\n", SharedPrefixBytes: prefixBytes}.SplitPrompt()
		assert.Equal(t, expectedPrefix, prefix)
		assert.Equal(t, " 가나\n", prefix+suffix)
	}
}
