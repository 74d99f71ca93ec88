package toolloop_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/vendorfake"
	"roundtable/rt"
)

func TestImagesAreSentOnlyIfModelAcceptsImages(t *testing.T) {
	imagePaths := map[vendorfake.Protocol]string{
		vendorfake.Anthropic: "messages.0.content.0.source.data", vendorfake.Responses: "input.0.content.0.image_url",
		vendorfake.Gemini: "contents.0.parts.0.inlineData.data", vendorfake.Chat: "messages.0.content.0.image_url.url", vendorfake.Ollama: "messages.0.images.0",
	}
	forEachVendor(t, func(t *testing.T, v vendor) {
		for _, acceptsImages := range []bool{true, false} {
			var request vendorfake.Request
			engine, _ := v.startEngine(t, toolloop.Config{APIKey: testKey, AcceptsImages: &acceptsImages}, func(r vendorfake.Request) vendorfake.Reply {
				request = r
				return vendorfake.Reply{Text: "A chart."}
			})
			runTurn(t, engine, turns.Request{Prompt: "What is this?", Images: []rt.Image{{MediaType: "image/png", Content: []byte("pixels")}}})
			assert.Contains(t, request.Body.Raw, "What is this?")
			if acceptsImages {
				assert.Contains(t, request.Body.Get(imagePaths[v.protocol]).String(), "cGl4ZWxz")
			} else {
				assert.NotContains(t, request.Body.Raw, "cGl4ZWxz")
				assert.Contains(t, request.System, "cannot see the images")
			}
		}
	})
	assert.True(t, newEngine(vendorfake.Anthropic, toolloop.Config{Model: "claude-sonnet-4-5"}).AcceptsImages(t.Context()))
	assert.False(t, newEngine(vendorfake.Chat, toolloop.Config{Model: "unknown"}).AcceptsImages(t.Context()))
}

func TestMaterialExceedingContextWindowIsReadWithTools(t *testing.T) {
	text := strings.Repeat("Orders grow.\n", 10_000) + "The limit is 40 shards.\n"
	forEachVendor(t, func(t *testing.T, v vendor) {
		engine, _ := v.startEngine(t, toolloop.Config{APIKey: testKey, ContextTokens: 8000}, func(r vendorfake.Request) vendorfake.Reply {
			if len(r.ToolResults) == 0 && r.CanCallTools() {
				return vendorfake.Reply{ToolCalls: []vendorfake.ToolCall{{Name: "search", Arguments: `{"pattern":"limit"}`}}}
			}
			return vendorfake.Reply{Text: r.Prompt + strings.Join(r.ToolResults, "")}
		})
		result := runTurn(t, engine, turns.Request{
			Prompt: text, Material: fstest.MapFS{"@material/rfc.pdf": {Data: []byte(text)}},
			OutlinePrompt: func(int) (string, bool) { return "The outline. ", true },
		})
		assert.True(t, result.UsedOutline)
		assert.Contains(t, result.Text, "The outline. @material/rfc.pdf:10001: The limit is 40 shards.")
	})
}
