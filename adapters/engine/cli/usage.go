package cli

import (
	"math"

	"roundtable/rt"
)

// The prices of a cache read and of a cache write as multiples of the input price. A CLI does not report them. The read rate is that of
// the current Anthropic, OpenAI and Google models; only Anthropic charges for writes.
const (
	cacheReadRate  = 0.1
	cacheWriteRate = 1.25
)

// NewUsage returns the usage of model calls. input includes cacheRead and cacheWrite.
func NewUsage(input, cacheRead, cacheWrite, output int) rt.Usage {
	usage := rt.Usage{Input: input, CachedInput: cacheRead, Output: output}
	if cacheRead+cacheWrite > 0 {
		weighted := float64(input-cacheRead-cacheWrite) + float64(cacheRead)*cacheReadRate + float64(cacheWrite)*cacheWriteRate
		usage.BudgetInput = max(1, int(math.Round(weighted)))
	}
	return usage
}

// getUsage returns s.Usage, with the unpriced flag set if the CLI reported tokens without a cost.
func (s *Stream) getUsage() rt.Usage {
	usage := s.Usage
	usage.Unpriced = usage.Tokens() > 0 && usage.USD == 0
	return usage
}
