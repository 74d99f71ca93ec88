package openai

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"roundtable/adapters/engine/toolloop"
	"roundtable/internal/testutil/modelfake"
)

func TestDefaultAPIDependsOnHost(t *testing.T) {
	for baseURL, expected := range map[string]API{
		"": Responses, "https://api.openai.com/v1": Responses, "https://eu.api.openai.com/v1": Responses,
		"https://shop.openai.azure.com/openai/v1":                                     Responses,
		"https://shop.openai.azure.com/openai/deployments/gpt?api-version=2024-10-21": Chat,
		"https://api.openai.com.test/v1":                                              Chat,
		"http://127.0.0.1:11434/v1":                                                   Chat,
	} {
		assert.Equal(t, expected, selectAPI(toolloop.Config{BaseURL: baseURL}), baseURL)
	}
}

func TestRejectedSchemaFallsBackToPlainText(t *testing.T) {
	engine, server := newEngineWithReplies(t, modelfake.Reply{Status: 400}, finalReply)
	req := baseRequest
	req.AnswerSchema = json.RawMessage(`{"type":"object"}`)
	for range 2 {
		result, _ := runTurn(t, engine, req)
		assert.Equal(t, "No.", result.Text)
	}
	var schemas []string
	for _, call := range server.Requests() {
		schemas = append(schemas, call.AnswerSchema)
	}
	assert.Equal(t, []string{`{"type":"object"}`, "", ""}, schemas)
}

func TestFinalStepOmitsToolsIfToolChoiceFails(t *testing.T) {
	manyReads := modelfake.Reply{}
	for range 12 {
		manyReads.ToolCalls = append(manyReads.ToolCalls, readRowsReply.ToolCalls...)
	}
	for name, reply := range map[string]modelfake.Reply{"rejected": {Status: 400}, "ignored": readOrdersReply} {
		engine, server := newEngineWithReplies(t, manyReads, reply, finalReply)
		result, _ := runTurn(t, engine, newProjectRequest(t))
		assert.Equal(t, "No.", result.Text, name)
		assert.True(t, server.Requests()[1].ToolsForbidden, name)
		assert.Empty(t, server.Requests()[2].Tools, name)
	}
}

func TestReasoningIsReturnedInItsOriginalField(t *testing.T) {
	for expected, deltas := range map[string][]string{
		`"reasoning_content":"ab"`: {`"reasoning_content":"a"`, `"reasoning_content":"b"`},
		`"reasoning":"ab"`:         {`"reasoning":"a"`, `"reasoning":"b"`},
		`"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]}]`: {`"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]}]`},
		`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"}]`: {
			`"reasoning_details":[{"type":"reasoning.text","text":"a"}]`, `"reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s"}]`,
		},
	} {
		engine := newEngineWithHandler(t, func(w http.ResponseWriter, body string) {
			if strings.Contains(body, "tool_call_id") {
				assert.Contains(t, gjson.Get(body, "messages.2").Raw, expected)
				fmt.Fprint(w, formatDeltaEvent("No.")+doneEvent)
				return
			}
			for _, delta := range append(deltas, `"tool_calls":[{"id":"a","function":{"name":"list"}}]`) {
				fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{%s}}]}\n\n", delta)
			}
			fmt.Fprint(w, doneEvent)
		})
		result, _ := runTurn(t, engine, newProjectRequest(t))
		assert.Equal(t, "No.", result.Text)
	}
}

func TestOpenRouterRequestsForClaudeHaveCacheBreakpoints(t *testing.T) {
	request := toolloop.Request{
		Prompt: "Material. Task.", SharedPrefixBytes: 9, Tools: []toolloop.Tool{{Name: "read"}},
		Steps: []toolloop.Step{{Message: json.RawMessage(`{}`), ToolCalls: []toolloop.ToolCall{{ID: "a"}}, Results: []string{"text"}}},
	}
	for model, expected := range map[string]int{"anthropic/claude-sonnet-5": 3, "openai/gpt-5": 0} {
		client := chatClient{server: server{config: toolloop.Config{BaseURL: "https://openrouter.ai/api/v1", Model: model}}}
		messages, err := json.Marshal(client.buildMessages(request))
		assert.NoError(t, err)
		assert.Equal(t, expected, strings.Count(string(messages), `"cache_control":{"type":"ephemeral"}`), model)
	}
}

func TestOllamaAndOpenRouterUseServerSpecificPricing(t *testing.T) {
	for event, expectedUSD := range map[string]float64{
		formatUsage("fp_ollama", 7, 0): 0,
		`data: {"usage":{"prompt_tokens":7,"completion_tokens":1,"cost":0.25,"is_byok":false}}` + "\n\n": 0.25,
	} {
		result, _ := runTurn(t, newEngineWithStream(t, formatDeltaEvent("Yes.")+stopEvent+event+doneEvent), baseRequest)
		assert.Equal(t, expectedUSD, result.Usage.USD)
		assert.False(t, result.Usage.Unpriced)
	}
}
