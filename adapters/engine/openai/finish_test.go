package openai

import (
	"strings"
	"testing"

	"roundtable/internal/testutil/modelfake"
)

func TestOnlyNormalFinishReasonsAreComplete(t *testing.T) {
	for reason, expectedCut := range map[string]bool{
		"stop": false, "STOP": false, "end_turn": false, "eos": false,
		"length": true, "abort": true, "model_length": true, "insufficient_system_resource": true, "tool_calls": true,
	} {
		// A later "stop" does not cancel the first reason.
		result, _ := runTurn(t, newEngineWithStream(t, formatDeltaEvent("VOTE: approve")+strings.Replace(stopEvent, "stop", reason, 1)+stopEvent+doneEvent), baseRequest)
		if result.Truncated != expectedCut {
			t.Errorf("finish_reason %q: Cut = %t", reason, result.Truncated)
		}
	}
}

func TestRefusalDeltaFailsTheAttempt(t *testing.T) {
	engine := newEngineWithStream(t, formatDeltaEvent("VOTE: approve")+`data: {"choices":[{"delta":{"refusal":"I cannot help."}}]}`+"\n\n"+stopEvent+doneEvent)
	assertContains(t, runFailingTurn(t, engine, baseRequest).Cause, "refused to answer (I cannot help)")
}

func TestEveryTurnWithoutToolsReportsNoAccess(t *testing.T) {
	const message = "Function tools with reasoning_effort are not supported for gpt-6-luna in /v1/chat/completions."
	engine, _ := newEngineWithReplies(t, modelfake.Reply{Status: 400, Text: message}, finalReply)
	for range 2 {
		result, _ := runTurn(t, engine, newProjectRequest(t))
		assertEqual(t, result.NoAccess, reasonToolsRefused)
	}
	result, _ := runTurn(t, engine, baseRequest)
	assertEqual(t, result.NoAccess, "")
}

func TestServerErrorDoesNotDisableToolsOrUsage(t *testing.T) {
	for _, message := range []string{"No replica is available to support tools", "upstream failed for stream_options"} {
		engine, server := newEngineWithReplies(t, modelfake.Reply{Status: 503, Text: message}, finalReply)
		assertEqual(t, runFailingTurn(t, engine, newProjectRequest(t)).Retryable, true)
		result, _ := runTurn(t, engine, newProjectRequest(t))
		assertEqual(t, result.NoAccess, "")
		assertEqual(t, len(server.Requests()[1].Tools), 3)
		assertEqual(t, server.Requests()[1].IncludeUsage, true)
	}
}

func TestLlamaCppWithoutJinjaDisablesToolsForOneTurn(t *testing.T) {
	engine, _ := newEngineWithReplies(t, modelfake.Reply{Status: 500, Text: "tools param requires --jinja flag"}, finalReply)
	for _, expected := range []string{reasonToolsRefused, ""} {
		result, _ := runTurn(t, engine, newProjectRequest(t))
		assertEqual(t, result.NoAccess, expected)
	}
}
