package toolloop

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"roundtable/bot/turns"
	"roundtable/rt"
)

const (
	// Token estimates assume bytesPerToken, which overestimates prose and approximates code and CJK text.
	bytesPerToken = 3
	// maxBytesPerToken is the ratio at which a prompt must still exceed the window to be rejected without a model call.
	maxBytesPerToken = 5
	// messageOverheadTokens covers a message's role and delimiters.
	messageOverheadTokens = 8

	maxReservedOutputTokens = 16_000
	// minResultBytes is the smallest output limit with which a tool is run. It exceeds one line of maxLineBytes.
	minResultBytes = maxLineBytes + 100
)

// EstimateTokens returns a conservative estimate of the input tokens of r.
func (r Request) EstimateTokens() int {
	tokenCount := len(r.AnswerSchema)/bytesPerToken + len(r.Images)*imageTokens
	for text := range r.iterateTexts {
		tokenCount += len(text)/bytesPerToken + messageOverheadTokens
	}
	for _, tool := range r.Tools {
		tokenCount += (len(tool.Description)+len(tool.Parameters))/bytesPerToken + messageOverheadTokens
	}
	return tokenCount
}

// getInputLimit returns the part of the context window that is not reserved for the reply.
func (m Model) getInputLimit() int {
	return m.ContextTokens - min(m.ContextTokens/4, maxReservedOutputTokens)
}

// fitPrompt shortens the prompt to fit a known context window. It first tries to leave capacity for tool results, then
// only for the reply, then to replace the documents with outlines. It returns a *turns.Failure if the required text cannot fit.
func (t *turn) fitPrompt() error {
	window := t.model.ContextTokens
	if window == 0 {
		return nil
	}
	request := t.buildRequest()
	request.Prompt = ""
	overhead := request.EstimateTokens()
	availableTokens := t.model.getInputLimit() - overhead
	maxBytes := (window - overhead) * maxBytesPerToken
	limits := []int{availableTokens * bytesPerToken, availableTokens * (bytesPerToken + 1)}
	if t.canUseTools() {
		resultBytes := min(t.profile.maxBytes, limits[0]/3)
		limits = append([]int{limits[0] - resultBytes}, limits...)
	}
	for _, limit := range limits {
		if len(t.req.Prompt) <= limit || t.shortenPrompt(limit) {
			return nil
		}
	}
	if t.switchToOutline(availableTokens*bytesPerToken*2/3) || len(t.req.Prompt) <= maxBytes || t.shortenPrompt(maxBytes) {
		return nil
	}
	detail := fmt.Sprintf("it has about %s tokens, and the window has %s",
		humanize.Comma(int64(rt.EstimateUsage(len(t.req.System)+len(t.req.Prompt), 0).Input)), humanize.Comma(int64(window)))
	return turns.NewOverflowFailure(detail, t.engine.traits.ContextRemedy)
}

// shortenPrompt replaces the prompt with one of at most maxBytes, and reports whether that was possible.
func (t *turn) shortenPrompt(maxBytes int) bool {
	if t.req.ShortenPrompt == nil || maxBytes <= 0 {
		return false
	}
	prompt, ok := t.req.ShortenPrompt(maxBytes)
	if !ok || len(prompt) > maxBytes {
		return false
	}
	if prefix, _ := t.buildRequest().SplitPrompt(); !strings.HasPrefix(prompt, prefix) {
		t.req.SharedPrefixBytes = 0
	}
	t.req.Prompt = prompt
	return true
}

// getResultLimit returns the output limit, in bytes, of the next tool call, when usedTokens of the window are in use.
func (t *turn) getResultLimit(usedTokens int) int {
	if t.model.ContextTokens == 0 {
		return maxResultBytes
	}
	return min(maxResultBytes, (t.model.getInputLimit()-usedTokens)*bytesPerToken)
}

// recoverFromOverflow reduces the next request after the server reported a context overflow, and reports whether it did.
// It drops the last step's read results, or else a third of the prompt or its documents, at most once in a turn.
func (t *turn) recoverFromOverflow() bool {
	if t.hasOverflowed {
		return false
	}
	t.hasOverflowed = true
	if len(t.steps) == 0 {
		maxBytes := len(t.req.Prompt) * 2 / 3
		return t.shortenPrompt(maxBytes) || t.switchToOutline(maxBytes)
	}
	latestResults := t.steps[len(t.steps)-1].results
	for i := range latestResults {
		if !latestResults[i].modifiedFiles {
			latestResults[i] = toolResult{text: resultDroppedMessage}
		}
	}
	t.isFinalStep = true
	return true
}
