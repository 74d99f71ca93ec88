package rt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
)

func TestUsageSumCountsUncachedInputInFull(t *testing.T) {
	uncached, cached := rt.Usage{Input: 1000, Unpriced: true}, rt.Usage{Input: 1000, CachedInput: 900, BudgetInput: 190, USD: 1}
	assert.Equal(t, rt.Usage{Input: 2000, CachedInput: 900, BudgetInput: 1190, USD: 1, Unpriced: true}, uncached.Add(cached))
	assert.Zero(t, uncached.Add(uncached).BudgetInput)
}
