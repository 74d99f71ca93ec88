package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCachedTokensAreWeightedByTheirPrice(t *testing.T) {
	assert.Equal(t, 100+80+125+20, NewUsage(1000, 800, 100, 20).BudgetTokens())
	assert.Equal(t, 1020, NewUsage(1000, 0, 0, 20).BudgetTokens())
}
