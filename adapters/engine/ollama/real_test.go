package ollama

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
)

// TestRealOllamaReadsWholePromptOrFails needs a model with a window of at least 8,192 tokens. Run:
// ROUNDTABLE_TEST_OLLAMA_URL=http://127.0.0.1:11434 ROUNDTABLE_TEST_MODEL=NAME go test ./adapters/engine/ollama -run RealOllama
func TestRealOllamaReadsWholePromptOrFails(t *testing.T) {
	config := toolloop.Config{BaseURL: os.Getenv("ROUNDTABLE_TEST_OLLAMA_URL"), Model: os.Getenv("ROUNDTABLE_TEST_MODEL")}
	if config.BaseURL == "" || config.Model == "" {
		t.Skip("set ROUNDTABLE_TEST_OLLAMA_URL and ROUNDTABLE_TEST_MODEL to call a real Ollama")
	}
	runTurn := func(ctx context.Context, prompt string) (turns.Result, error) {
		schema := `{"type":"object","properties":{"vote":{"enum":["approve","reject"]}},"required":["vote"],"additionalProperties":false}`
		return New(config).Run(ctx, turns.Request{Prompt: prompt, AnswerSchema: json.RawMessage(schema)}, func(turns.Progress) {})
	}
	require.NoError(t, New(config).Check(t.Context()))

	// The prompt exceeds Ollama's default context of 4,096 tokens.
	result, err := runTurn(t.Context(), strings.Repeat("The orders table grows by a third each year. ", 450)+"Vote on sharding it.")
	require.NoError(t, err)
	assert.Greater(t, result.Usage.Input, 4400)
	assert.Regexp(t, `^\{\s*"vote"\s*:`, result.Text, "a very small model may not finish the object")
	assert.False(t, result.Usage.Unpriced || result.Usage.Estimated)

	// Each character is a token, so the prompt passes the estimate and only the server can reject it.
	config.ContextTokens = 2048
	_, err = runTurn(t.Context(), strings.Repeat("7 ", 1500))
	assert.ErrorContains(t, err, "too long for the model's context (HTTP")
}
