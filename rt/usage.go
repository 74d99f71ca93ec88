package rt

import "cmp"

// Usage is the token count and cost of model calls.
type Usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
	// CachedInput is the part of Input that was read from the vendor's cache.
	CachedInput int `json:"cached_input_tokens,omitempty"`
	// BudgetInput is Input weighted by the cache prices. It is zero if nothing was cached.
	BudgetInput int `json:"budget_input_tokens,omitempty"`
	// USD is the cost of the tokens whose price is known.
	USD float64 `json:"cost_usd,omitempty"`
	// Unpriced is true if some tokens have no known price, so that USD is a lower bound.
	Unpriced bool `json:"unpriced,omitempty"`
	// Estimated is true if any token count was estimated instead of reported by the engine.
	Estimated bool `json:"estimated,omitempty"`
}

// Tokens returns the sum of input and output tokens.
func (u Usage) Tokens() int { return u.Input + u.Output }

// BudgetTokens returns the tokens that count against a token budget, in which cached input is weighted by its price.
func (u Usage) BudgetTokens() int { return cmp.Or(u.BudgetInput, u.Input) + u.Output }

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	sum := Usage{
		Input: u.Input + v.Input, Output: u.Output + v.Output, CachedInput: u.CachedInput + v.CachedInput,
		USD: u.USD + v.USD, Unpriced: u.Unpriced || v.Unpriced, Estimated: u.Estimated || v.Estimated,
	}
	if u.BudgetInput+v.BudgetInput > 0 { // the input of an operand without BudgetInput counts in full
		sum.BudgetInput = cmp.Or(u.BudgetInput, u.Input) + cmp.Or(v.BudgetInput, v.Input)
	}
	return sum
}

// EstimateUsage is the fallback for an engine that reports no usage. It assumes 4 bytes per token, which approximates both
// English and Korean (3 bytes per character).
func EstimateUsage(promptBytes, replyBytes int) Usage {
	return Usage{Input: (promptBytes + 3) / 4, Output: (replyBytes + 3) / 4, Estimated: true}
}
