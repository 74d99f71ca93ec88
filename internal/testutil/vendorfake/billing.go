package vendorfake

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
)

const (
	minCachedTokens = 1024
	// lookbackBlocks is the number of blocks before a breakpoint that Anthropic searches for a cache entry.
	lookbackBlocks = 20
	// implicitCacheStep is the granularity of an implicit cache, in tokens.
	implicitCacheStep = 128
)

// Bill contains token counts, at four bytes per token.
type Bill struct {
	// Input includes CacheRead and CacheWrite, and Output includes ThinkingTokens.
	Input, CacheRead, CacheWrite, Output int
}

// Price is in dollars per million tokens.
type Price struct{ Input, CacheRead, CacheWrite, Output float64 }

// CalculateUSD returns the cost of b at price.
func (b Bill) CalculateUSD(price Price) float64 {
	return (float64(b.Input-b.CacheRead-b.CacheWrite)*price.Input + float64(b.CacheRead)*price.CacheRead +
		float64(b.CacheWrite)*price.CacheWrite + float64(b.Output)*price.Output) / 1e6
}

// block is a part of the model's input. cacheKey is unbilled text that a cache entry must also match.
type block struct {
	text, cacheKey string
	isBreakpoint   bool
}

func (r *Request) addBlock(text string, isBreakpoint bool) {
	r.blocks = append(r.blocks, block{text: text, isBreakpoint: isBreakpoint})
}

func (r Request) joinBlocks() string {
	var text strings.Builder
	for _, b := range r.blocks {
		text.WriteString(b.text)
	}
	return text.String()
}

func countTokens(text string) int { return (len(text) + 3) / 4 }

func hashText(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// promptCache holds the hashes of the cached prefixes. Entries do not expire.
type promptCache map[string]bool

func (s *Server) chargeCall(e endpoint, req Request, reply Reply) Bill {
	bill := Bill{Input: countTokens(req.joinBlocks()), Output: countTokens(reply.Text) + ThinkingTokens}
	for _, call := range reply.ToolCalls {
		bill.Output += countTokens(call.Arguments)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.cacheRule != nil {
		bill.CacheRead, bill.CacheWrite = e.cacheRule(s.cache, req)
	}
	s.bill = Bill{s.bill.Input + bill.Input, s.bill.CacheRead + bill.CacheRead, s.bill.CacheWrite + bill.CacheWrite, s.bill.Output + bill.Output}
	return bill
}

// applyBreakpoints writes an entry at each breakpoint, and reads the longest entry that ends at or shortly before one.
func (c promptCache) applyBreakpoints(req Request) (read, written int) {
	hash, sizeBytes, cachedTokens := req.Model, 0, 0
	for i, b := range req.blocks {
		hash, sizeBytes = hashText(hash+b.cacheKey+b.text), sizeBytes+len(b.text)
		lookbackWindow := req.blocks[i:min(i+lookbackBlocks, len(req.blocks))]
		if c[hash] && slices.ContainsFunc(lookbackWindow, func(b block) bool { return b.isBreakpoint }) {
			read = sizeBytes / 4
		}
		if b.isBreakpoint && sizeBytes/4 >= minCachedTokens {
			c[hash], cachedTokens = true, sizeBytes/4
		}
	}
	return read, max(cachedTokens-read, 0)
}

// applyImplicitPrefix returns as read the token count of the longest cached prefix of req. Cache writes are not billed.
func (c promptCache) applyImplicitPrefix(req Request) (read, written int) {
	hash, tokenCount := req.Model, 0
	for chunk := range slices.Chunk([]byte(req.joinBlocks()), 4*implicitCacheStep) {
		hash, tokenCount = hashText(hash+string(chunk)), tokenCount+len(chunk)/4
		if c[hash] && tokenCount >= minCachedTokens {
			read = tokenCount
		}
		c[hash] = true
	}
	return read, 0
}
