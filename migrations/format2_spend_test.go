package migrations

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFormat1UsageWithTokensIsUnpriced(t *testing.T) {
	const stored = `{"spent":{"input_tokens":9,"output_tokens":0},"seats":[{"spent":{"input_tokens":0,"output_tokens":0}}]}`
	assert.JSONEq(t, `{"kind":"roundtable","total_usage":{"input_tokens":9,"output_tokens":0,"unpriced":true},
		"participants":[{"total_usage":{"input_tokens":0,"output_tokens":0}}]}`, string(ConvertToFormat2("Branch", []byte(stored))))
}
