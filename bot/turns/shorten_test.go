package turns

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortenPromptReducesHistoryUntilPromptFits(t *testing.T) {
	buildPrompt := func(historyChars int) string { return strings.Repeat("x", 100+historyChars) }
	for maxBytes, expectedLength := range map[int]int{2000: 1100, 700: 600, 100: 100, 99: 100} {
		text, ok := shortenPrompt(buildPrompt, 1000, maxBytes)
		assert.Len(t, text, expectedLength)
		assert.Equal(t, maxBytes >= 100, ok, "maxBytes %d", maxBytes)
	}
}
