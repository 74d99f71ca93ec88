package openai

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/segmentio/encoding/json"

	"roundtable/adapters/engine/toolloop"
	"roundtable/rt"
)

// normalFinishReasons are the values, in lower case, with which servers end a complete answer. Some send none.
var normalFinishReasons = []string{"", "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed"}

// chatStream assembles one chat completion from its chunks.
type chatStream struct {
	completion *toolloop.Completion
	stepIndex  int // makes generated call IDs unique in the turn

	calls                                 []*partialToolCall
	reasoningContent, reasoning, thinking strings.Builder
	reasoningDetails                      []reasoningDetail
	reasoningBytes                        int
	isFinished, expectsToolCalls          bool
}

type partialToolCall struct {
	chatToolCall
	arguments strings.Builder
}

func (s *chatStream) read(resp *http.Response) error {
	// The blank line terminates a last event that lacks one.
	decoder := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(io.MultiReader(resp.Body, strings.NewReader("\n\n")))})
	isStream := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
	for decoder.Next() {
		isStream = true
		for line := range bytes.Lines(decoder.Event().Data) { // some servers omit the blank line between events
			switch data := bytes.TrimSpace(line); string(data) {
			case "":
			case "[DONE]":
				return s.finishCompletion()
			default:
				if err := s.applyChunk(data); err != nil {
					return err
				}
			}
		}
	}
	switch {
	case s.isFinished: // some servers send a finish reason or [DONE], but not both
		return s.finishCompletion()
	case !isStream:
		return toolloop.ErrWrongServer
	}
	return cmp.Or(decoder.Err(), io.ErrUnexpectedEOF)
}

func (s *chatStream) applyChunk(data []byte) error {
	var chunk chatChunk // an event can contain a single word, so decoding dominates a turn's CPU time
	if err := json.Unmarshal(data, &chunk); err != nil {
		return err
	}
	c := s.completion
	if chunk.Usage != nil {
		chunk.Usage.copyTo(c)
	}
	if chunk.Error != nil {
		return toolloop.NewStreamError(string(data))
	}
	c.FromOllama = c.FromOllama || chunk.Fingerprint == "fp_ollama"
	for _, choice := range chunk.Choices {
		if err := s.applyDelta(choice.Delta); err != nil {
			return err
		}
		reason := strings.ToLower(choice.FinishReason)
		s.isFinished = s.isFinished || reason != ""
		switch {
		case reason == "content_filter":
			return toolloop.ErrContentFiltered
		case reason == "error":
			return toolloop.ErrGenerationFailed
		case reason == "tool_calls":
			s.expectsToolCalls = true
		case !slices.Contains(normalFinishReasons, reason):
			c.Truncated = true
		}
	}
	return nil
}

func (s *chatStream) applyDelta(delta chatMessage) error {
	s.applyReasoning(delta)
	s.completion.Refusal += delta.Refusal
	sizeBytes := len(delta.Refusal)
	for _, fragment := range delta.ToolCalls {
		sizeBytes += len(fragment.ID) + len(fragment.Function.Name) + len(fragment.Function.Arguments)
		call := s.findOrAddToolCall(fragment)
		call.Function.Name = cmp.Or(call.Function.Name, fragment.Function.Name)
		call.arguments.WriteString(fragment.Function.Arguments)
		if len(fragment.ExtraContent) > 0 && string(fragment.ExtraContent) != "null" {
			call.ExtraContent = fragment.ExtraContent
		}
	}
	return cmp.Or(s.completion.AppendText(delta.Content.text), s.completion.CountBytes(sizeBytes))
}

// applyReasoning retains up to rt.MaxReplyBytes of reasoning, to return it with the tool results.
func (s *chatStream) applyReasoning(delta chatMessage) {
	sizeBytes := len(delta.ReasoningContent) + len(delta.Reasoning) + len(delta.Content.thinking)
	for _, detail := range delta.ReasoningDetails {
		sizeBytes += len(detail.Text) + len(detail.Summary) + len(detail.Data) + len(detail.Signature)
	}
	if sizeBytes == 0 || s.reasoningBytes > rt.MaxReplyBytes {
		return
	}
	s.reasoningBytes += sizeBytes
	s.completion.ReportThinking()
	s.reasoningContent.WriteString(delta.ReasoningContent)
	s.reasoning.WriteString(delta.Reasoning)
	s.thinking.WriteString(delta.Content.thinking)
	for _, detail := range delta.ReasoningDetails {
		if count := len(s.reasoningDetails); count > 0 && detail.Data == "" {
			if last := &s.reasoningDetails[count-1]; last.Type == detail.Type && last.Index == detail.Index && last.Signature == "" {
				last.Text, last.Summary, last.Signature = last.Text+detail.Text, last.Summary+detail.Summary, detail.Signature
				continue
			}
		}
		s.reasoningDetails = append(s.reasoningDetails, detail)
	}
}

// findOrAddToolCall returns the call that fragment continues, or adds a new one. A new ID takes precedence over the index,
// which some servers omit or always set to 0. Without IDs, a name after complete arguments starts a new call.
func (s *chatStream) findOrAddToolCall(fragment chatToolCall) *partialToolCall {
	for _, call := range slices.Backward(s.calls) {
		if call.Index != fragment.Index {
			continue
		}
		if fragment.Function.Name == "" || fragment.ID != "" && fragment.ID == call.ID || fragment.ID == "" && !json.Valid([]byte(call.arguments.String())) {
			return call
		}
	}
	call := &partialToolCall{chatToolCall: chatToolCall{Index: fragment.Index, ID: fragment.ID}}
	s.calls = append(s.calls, call)
	return call
}

func (s *chatStream) finishCompletion() (err error) {
	c := s.completion
	if len(s.calls) == 0 {
		c.Truncated = c.Truncated || s.expectsToolCalls
		return nil
	}
	message := chatMessage{
		Role: "assistant", Content: chatContent{text: c.Text(), thinking: s.thinking.String()},
		ReasoningContent: s.reasoningContent.String(), Reasoning: s.reasoning.String(), ReasoningDetails: s.reasoningDetails,
	}
	for i, partial := range s.calls {
		call := partial.chatToolCall
		call.Index, call.Type, call.ID = 0, "function", cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", s.stepIndex, i))
		call.Function.Arguments = partial.arguments.String()
		c.ToolCalls = append(c.ToolCalls, toolloop.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		if !json.Valid([]byte(call.Function.Arguments)) { // servers reject invalid JSON arguments in the history
			call.Function.Arguments = "{}"
		}
		message.ToolCalls = append(message.ToolCalls, call)
	}
	c.Message, err = json.Marshal(message)
	return err
}
