package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"roundtable/bot/turns"
	"roundtable/internal/testutil/modelfake"
	"roundtable/rt"
)

var (
	englishDocument = strings.Repeat("The orders table grows by a third each year. ", 600) // 27 KB
	chineseDocument = strings.Repeat("订单表每年增长三分之一。", 750)
)

func formatUsage(fingerprint string, promptTokens, cachedTokens int) string {
	return fmt.Sprintf(`data: {"system_fingerprint":%q,"usage":{"prompt_tokens":%d,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":%d}}}`+"\n\n",
		fingerprint, promptTokens, cachedTokens)
}

func TestTruncatedPromptFailsAndNamesTheSetting(t *testing.T) {
	for name, c := range map[string]struct {
		prompt, fingerprint  string
		promptTokens, cached int
	}{
		"far below":          {prompt: englishDocument, promptTokens: 1500},
		"27 KB":              {prompt: englishDocument, promptTokens: 4096},
		"27 KB, from cache":  {prompt: englishDocument, promptTokens: 4096, cached: 4000},
		"slightly too long":  {prompt: englishDocument[:18_000], promptTokens: 4095},
		"CJK":                {prompt: chineseDocument, promptTokens: 3100},
		"custom Ollama size": {prompt: englishDocument, fingerprint: "fp_ollama", promptTokens: 6000},
	} {
		t.Run(name, func(t *testing.T) {
			engine := newEngineWithStream(t, formatDeltaEvent("VERDICT: pass")+stopEvent+formatUsage(c.fingerprint, c.promptTokens, c.cached)+doneEvent)
			actual := runFailingTurn(t, engine, turns.Request{Prompt: c.prompt})
			for _, part := range []string{fmt.Sprint(c.promptTokens, " tokens"), "OLLAMA_CONTEXT_LENGTH", "`strike N1 REASON`"} {
				assertContains(t, actual.Cause, part)
			}
			assertEqual(t, actual.Retryable, false)
		})
	}
}

func TestCompletePromptIsNotReportedAsTruncated(t *testing.T) {
	for name, c := range map[string]struct {
		prompt                             string
		promptTokens, cached, requestCount int
	}{
		"English":                  {englishDocument, 6001, 0, 1},
		"CJK":                      {chineseDocument, 5001, 0, 1},
		"CJK at four characters":   {chineseDocument, 2250, 0, 2},
		"white space":              {strings.Repeat(strings.Repeat(" ", 100)+"x\n", 500), 1501, 0, 1},
		"cache excluded":           {englishDocument, 1500, 4500, 1},
		"constant small count":     {englishDocument, 100, 0, 1},
		"no count":                 {englishDocument, 0, 0, 1},
		"equal to a context size":  {englishDocument[:18_000], 4096, 0, 2},
		"count above prompt bytes": {"Yes or no?", 4096, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var requestCount atomic.Int64
			engine := newEngineWithHandler(t, func(w http.ResponseWriter, body string) {
				requestCount.Add(1)
				fmt.Fprint(w, formatDeltaEvent("Yes.")+stopEvent+formatUsage("", c.promptTokens+strings.Count(body, " x x")*2, c.cached)+doneEvent)
			})
			result, _ := runTurn(t, engine, turns.Request{Prompt: c.prompt})
			assertEqual(t, result.Text, "Yes.")
			assertEqual(t, int(requestCount.Load()), c.requestCount)
		})
	}
}

func TestProbeRespectsTheBudget(t *testing.T) {
	budgetErr := errors.New("budget spent")
	req := turns.Request{Prompt: englishDocument, CheckBudget: func(rt.Usage) error { return budgetErr }}
	result, err := newEngineWithStream(t, formatDeltaEvent("Yes.")+stopEvent+formatUsage("", 4096, 0)+doneEvent).Run(t.Context(), req, func(turns.Progress) {})
	assertEqual(t, err, budgetErr)
	assertEqual(t, result.Usage.Input, 4096)
}

func TestAnswerIsDiscardedWhenOllamaDropsThePromptForToolResults(t *testing.T) {
	engine := newEngineWithHandler(t, func(w http.ResponseWriter, body string) {
		var request struct{ Messages []struct{ Content string } }
		if err := json.Unmarshal([]byte(body), &request); err != nil {
			t.Error(err)
		}
		switch {
		case len(request.Messages) == 2:
			fmt.Fprint(w, `data: {"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{\"path\":\"db/rows.csv\"}"}}]}}]}`+"\n\n"+doneEvent)
		case strings.Contains(body, resultDroppedMessage):
			fmt.Fprint(w, formatDeltaEvent("With the prompt.")+stopEvent+formatUsage("fp_ollama", 100+len(request.Messages[1].Content)/2, 0)+doneEvent)
		default:
			fmt.Fprint(w, formatDeltaEvent("Without the prompt.")+stopEvent+formatUsage("fp_ollama", 3901, 0)+doneEvent)
		}
	})
	result, _ := runTurn(t, engine, newProjectRequest(t))
	assertEqual(t, result.Text, "With the prompt.")
	assertEqual(t, result.FilesRead, nil)
}

func TestRejectedPromptErrorSuggestsStrikeCommand(t *testing.T) {
	for _, message := range []string{
		"This model's maximum context length is 4096 tokens.", "prompt is too long: 210000 tokens", "Input is too long for requested model.",
		"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
	} {
		engine, _ := newEngineWithReplies(t, modelfake.Reply{Status: 400, Text: message})
		assertContains(t, runFailingTurn(t, engine, baseRequest).Cause, "`strike N1 REASON`")
	}
}
