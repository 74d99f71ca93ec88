package command

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBudgetAcceptsTokensAndDollars(t *testing.T) {
	for text, expected := range map[string]Args{
		"$5": {USD: 5}, "5$": {USD: 5}, "5 USD": {USD: 5}, "5usd": {USD: 5}, "$ 5": {USD: 5}, "5 $": {USD: 5}, "USD 5": {USD: 5}, "US$5": {USD: 5},
		"$5 USD": {USD: 5}, "5 dollars.": {USD: 5}, "$2.50": {USD: 2.5}, "$.50": {USD: 0.5}, "$1,000": {USD: 1000},
		"5": {Number: 5}, "500k": {Number: 500_000}, "500k $5": {Number: 500_000, USD: 5}, "5000 $5": {Number: 5000, USD: 5},
	} {
		cmd, err := Parse(Input{Text: "budget " + text}, ParseContext{InBranch: true})
		assert.NoError(t, err, text)
		assert.Equal(t, expected, cmd.Args, text)
	}
	for _, text := range []string{"$0", "$-5", "-$5", "$", "$2,50", "2.50", "$5k", "$NaN", "$1e9", "€5", "5 EUR", "5 5", "$5 is too little"} {
		_, err := Parse(Input{Text: "budget " + text}, ParseContext{InBranch: true})
		assert.ErrorAs(t, err, new(UsageError), text)
	}
}
