package reply

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReplyThatStartsWithJSONExampleIsText(t *testing.T) {
	text := "```json\n{\"pool_size\": 10}\n```\nThis pool is too small.\nVERDICT: fail"
	sanitized, problem := ReviewForm.Decode(text)
	assert.Empty(t, problem)
	assert.Equal(t, text, sanitized)
}

func TestSpeechWithSchemaViolationRetainsValidFields(t *testing.T) {
	sanitized, problem := SpeechForm.Decode(`{"text":"Prose.","withdraws":"","notes":"x","position":"Shard.","claims":["Writes are slow."]}`)
	assert.NotEmpty(t, problem)
	assert.Equal(t, "Prose.\n\nPOSITION: Shard.\nCLAIM 1: Writes are slow.", sanitized)
}

func TestJSONCheckIgnoresInvalidDuplicateAndKeepsItsOwnReason(t *testing.T) {
	sanitized, _ := ChecksForm.Decode(`{"checks":[{"label":"C1","reason":"It is 40.","stance":"refute","same_as":"C1"},
		{"label":"C2","reason":"","stance":"refute","same_as":"none"},{"label":"C3","reason":"It is 10.","stance":"","same_as":""}]}`)
	checks, unparsedIDs := ParseChecks(sanitized, []int{1, 2, 3})
	assert.Equal(t, []Check{{1, Refute, "It is 40.", 0}}, checks)
	assert.Equal(t, []int{2, 3}, unparsedIDs)
}

func TestEmptyJSONObjectIsAnEmptyReply(t *testing.T) {
	sanitized, _ := SpeechForm.Decode("{}")
	assert.Empty(t, sanitized)
}
