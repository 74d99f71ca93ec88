package toolloop

import (
	"context"
	"fmt"
	"math/bits"
	"strings"
	"unicode"

	"roundtable/bot/turns"
)

const (
	// minContextTokens is the smallest context size that is detected. Lower counts come from
	// servers that report a constant, or only the tokens that they had not cached.
	minContextTokens = 1024
	// paddingTokens is the size of the text that a probe request appends to the prompt.
	paddingTokens = 64
)

// truncationError reports that the server answered after dropping part of the prompt.
type truncationError struct{ promptTokens int }

func (e *truncationError) Error() string {
	return fmt.Sprintf("the server cut it to %d tokens", e.promptTokens)
}

// checkTruncation returns a *truncationError if the server did not read all of request, to which c is the response. An
// inconclusive input token count is verified by probeTruncation.
func (t *turn) checkTruncation(ctx context.Context, request Request, c *Completion) error {
	if !t.engine.traits.IsGeneric || c.Tokens.isEstimated {
		return nil
	}
	minimum, sizeBytes := 0, 0
	for text := range request.iterateTexts {
		minimum += estimateMinimumTokens(text)
		sizeBytes += len(text)
	}
	reported := c.Tokens.Input
	plausible := reported >= minContextTokens-1
	upperBound := reported + c.Tokens.CacheRead + c.Tokens.CacheWrite // some gateways exclude cached tokens from their input count
	switch {
	case plausible && upperBound < minimum/2:
		return &truncationError{reported}
	case plausible && upperBound < minimum,
		isContextSize(reported, c.FromOllama) && reported < sizeBytes,
		// Ollama fits tool results by dropping earlier messages, the prompt first, which leaves an arbitrary count.
		c.FromOllama && reported > 0 && len(t.steps) > 0 && !c.callsProjectTools():
		return t.probeTruncation(ctx, request, c)
	}
	return nil
}

// probeTruncation repeats request with a padded prompt. A server that reads all of it reports more tokens than it did in c.
func (t *turn) probeTruncation(ctx context.Context, request Request, c *Completion) error {
	if err := t.checkBudget(); err != nil {
		return err
	}
	request.Prompt += strings.Repeat(" x", paddingTokens)
	if c.FromOllama { // hosted reasoning models reject max_tokens
		request.MaxOutputTokens = 1
	}
	probe, err := t.callModel(ctx, request, func(turns.Progress) {})
	if err != nil {
		return err
	}
	if probe.Tokens.Input-c.Tokens.Input < paddingTokens/4 {
		return &truncationError{c.Tokens.Input}
	}
	return nil
}

// isContextSize reports whether tokenCount is a common context size, or one less. If fromOllama is set, the size may be
// user-configured.
func isContextSize(tokenCount int, fromOllama bool) bool {
	for _, size := range []int{tokenCount, tokenCount + 1} {
		if size > minContextTokens && bits.OnesCount(uint(size)) == 1 || fromOllama && size > 1 && (size%512 == 0 || size%1000 == 0) {
			return true
		}
	}
	return false
}

// estimateMinimumTokens returns a lower bound on the tokens of text for common tokenizers: 1 per word, and 2 per 5 CJK
// characters. It is capped at 1 token per 4 bytes, which is what servers without a tokenizer report.
func estimateMinimumTokens(text string) int {
	const firstCJKRune = 0x2E80
	wordCount, cjkCount, inWord := 0, 0, false
	for _, r := range text {
		alphanumeric := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
		switch {
		case alphanumeric && r >= firstCJKRune:
			cjkCount++
		case alphanumeric && !inWord:
			wordCount++
		}
		inWord = alphanumeric
	}
	return min(wordCount+cjkCount*2/5, len(text)/4)
}
