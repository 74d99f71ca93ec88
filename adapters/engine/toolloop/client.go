package toolloop

import (
	"context"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"roundtable/bot/turns"
	"roundtable/rt"
)

// Client translates between the loop and one vendor's API. It must be safe for concurrent use.
type Client interface {
	// Complete makes one model call, without retries after a transient error, and streams the response into c.
	// On error, c holds the partial response.
	Complete(ctx context.Context, request Request, c *Completion) error
	// DescribeModel returns what the server reports about the model, without a model call. It returns an error if the
	// server is unreachable, rejects the credentials or lacks the model, and a zero Model if it has no such endpoint.
	DescribeModel(ctx context.Context) (Model, error)
}

// Tool is a function that the model may call.
type Tool struct {
	Name, Description string
	// Parameters is a JSON schema of type object.
	Parameters json.RawMessage
}

// ToolCall is the model's request to run a Tool. Arguments is JSON text, which may be malformed.
type ToolCall struct{ ID, Name, Arguments string }

// Step is an earlier response with tool calls, and their results.
type Step struct {
	// Message is the Completion.Message of the response.
	Message   json.RawMessage
	ToolCalls []ToolCall
	// Results has one non-empty text for each of ToolCalls.
	Results []string

	text string // the response's text, for token estimates
}

// Request is the input of one model call.
type Request struct {
	Model          Model
	System, Prompt string
	// Images precede Prompt in the first user message.
	Images []rt.Image
	Steps  []Step
	Tools  []Tool
	// ForbidTools requires an answer. Tools stays declared, because some servers reject a tool history without it.
	ForbidTools bool
	// AnswerSchema, if set, is the strict JSON schema of the answer.
	AnswerSchema json.RawMessage
	// MaxOutputTokens is 0 for the client's default.
	MaxOutputTokens int
	// SharedPrefixBytes is the length of the prefix of Prompt that other turns also send, or 0.
	SharedPrefixBytes int
}

// SplitPrompt splits Prompt at the cache breakpoint. prefix is empty if there is none, and suffix is empty if all of
// Prompt is shared. Neither is only white space, which vendors reject as a content block.
func (r Request) SplitPrompt() (prefix, suffix string) {
	index := min(max(r.SharedPrefixBytes, 0), len(r.Prompt))
	for index > 0 && index < len(r.Prompt) && !utf8.RuneStart(r.Prompt[index]) {
		index--
	}
	prefix, suffix = r.Prompt[:index], r.Prompt[index:]
	switch {
	case strings.TrimSpace(prefix) == "":
		return "", r.Prompt
	case strings.TrimSpace(suffix) == "":
		return r.Prompt, ""
	}
	return prefix, suffix
}

// iterateTexts yields the text of every message in r.
func (r Request) iterateTexts(yield func(string) bool) {
	texts := []string{r.System, r.Prompt}
	for _, step := range r.Steps {
		texts = append(append(texts, step.text), step.Results...)
		for _, call := range step.ToolCalls {
			texts = append(texts, call.Arguments)
		}
	}
	for _, text := range texts {
		if !yield(text) {
			return
		}
	}
}

// Completion accumulates the streamed response of one model call.
type Completion struct {
	ToolCalls []ToolCall
	// Message is the response in the client's own encoding, with its reasoning items and signatures. It is required
	// only if there are ToolCalls, and is returned unchanged in Step.Message.
	Message json.RawMessage
	Tokens  TokenCounts
	// ReportedUSD is the cost of the call, if the server reports it.
	ReportedUSD *float64
	// Truncated is set if the finish reason is abnormal or unknown.
	Truncated bool
	// Refusal is the model's or the vendor's reason for not answering.
	Refusal string
	// FromOllama is set by a generic client if the server is Ollama, which truncates prompts without an error.
	FromOllama bool

	report     func(turns.Progress)
	text       strings.Builder
	sizeBytes  int // total of the text and the tool calls
	isThinking bool
}

// NewCompletion returns an empty Completion that reports its progress to report.
func NewCompletion(report func(turns.Progress)) *Completion { return &Completion{report: report} }

// Text returns the text received so far.
func (c *Completion) Text() string { return c.text.String() }

// AppendText adds delta to the text. It returns an error if the response exceeds rt.MaxReplyBytes.
func (c *Completion) AppendText(delta string) error {
	if delta != "" {
		c.isThinking = false
		c.text.WriteString(delta)
		c.report(turns.Progress{Text: c.text.String()}) // String does not copy
	}
	return c.CountBytes(len(delta))
}

// ResetText discards the text so far, because it was commentary.
func (c *Completion) ResetText() { c.text.Reset() }

// CountBytes records byteCount bytes of output. It returns an error if the response exceeds rt.MaxReplyBytes.
func (c *Completion) CountBytes(byteCount int) error {
	if c.sizeBytes += byteCount; c.sizeBytes > rt.MaxReplyBytes {
		return errReplyTooLong
	}
	return nil
}

// ReportThinking reports that the model is reasoning.
func (c *Completion) ReportThinking() {
	if !c.isThinking {
		c.isThinking = true
		c.report(turns.Progress{Text: c.text.String(), Activity: "thinking"})
	}
}

// callsProjectTools reports whether c has a tool call other than a final answer.
func (c *Completion) callsProjectTools() bool {
	for _, call := range c.ToolCalls {
		if call.Name != answerToolName {
			return true
		}
	}
	return false
}
