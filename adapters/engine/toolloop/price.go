package toolloop

import (
	"cmp"
	"math"

	"roundtable/rt"
)

// TokenCounts holds the billable input, output and cache token counts of model calls.
type TokenCounts struct {
	// Input includes CacheRead and CacheWrite.
	Input, CacheRead, CacheWrite int
	// Output includes reasoning tokens.
	Output int

	isEstimated bool
}

// CacheRates are the prices of a cache read and a cache write as multiples of the input price. Zero means unknown.
type CacheRates struct{ Read, Write float64 }

// Price is a model's list price, in dollars per million tokens.
type Price struct {
	Input, Output float64
	CacheRates    CacheRates
}

// PriceOverride holds the configured prices, in dollars per million tokens. A nil field is not configured.
type PriceOverride struct{ Input, CachedInput, CacheWrite, Output *float64 }

// calculateUsage returns the usage and cost of c. Precedence is the configured prices, then c.ReportedUSD, then listPrice.
func (e *Engine) calculateUsage(c *Completion, listPrice *Price) rt.Usage {
	if e.traits.IsFree || c.FromOllama && !IsOllamaCloud(e.config) {
		listPrice = &Price{}
	}
	override, price, tokens := e.config.Price, *cmp.Or(listPrice, &Price{}), c.Tokens
	input, output := *cmp.Or(override.Input, &price.Input), *cmp.Or(override.Output, &price.Output)
	readRate := cmp.Or(price.CacheRates.Read, e.traits.CacheRates.Read, 1)
	writeRate := cmp.Or(price.CacheRates.Write, e.traits.CacheRates.Write, 1)
	cacheRead, cacheWrite := *cmp.Or(override.CachedInput, new(input*readRate)), *cmp.Or(override.CacheWrite, new(input*writeRate))
	if input > 0 {
		readRate, writeRate = cacheRead/input, cacheWrite/input
	}
	weighInput := func(uncached, read, write float64) float64 {
		return float64(tokens.Input-tokens.CacheRead-tokens.CacheWrite)*uncached + float64(tokens.CacheRead)*read + float64(tokens.CacheWrite)*write
	}

	usage := rt.Usage{Input: tokens.Input, CachedInput: tokens.CacheRead, Output: tokens.Output, Estimated: tokens.isEstimated}
	if tokens.CacheRead+tokens.CacheWrite > 0 {
		usage.BudgetInput = max(1, int(math.Round(weighInput(1, readRate, writeRate))))
	}
	if c.ReportedUSD != nil && override == (PriceOverride{}) {
		usage.USD = *c.ReportedUSD
	} else {
		usage.USD = (weighInput(input, cacheRead, cacheWrite) + float64(tokens.Output)*output) / 1e6
		usage.Unpriced = usage.Tokens() > 0 && listPrice == nil && (override.Input == nil || override.Output == nil)
	}
	return usage
}
