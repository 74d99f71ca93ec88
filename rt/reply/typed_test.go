package reply

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSchemasAreValidJSONWithTheReasonBeforeTheChoice(t *testing.T) {
	for _, form := range []Form{SpeechForm, ReviewForm, ChecksForm, BallotForm} {
		assert.True(t, json.Valid(form.Schema()), "%s", form.Schema())
	}
	schema := string(BallotForm.Schema())
	assert.Less(t, strings.Index(schema, `"reason"`), strings.Index(schema, `"choice"`))
	assert.Nil(t, FreeText.Schema())
}

func TestJSONAndMarkerLinesParseToSameBallot(t *testing.T) {
	for _, text := range []string{
		`{"reason":"No rollback\nplan.","amendment":"Add one.","choice":"block"}`,
		"<think>approve?</think>```json\n{\"choice\": \"block\", \"reason\": \"No rollback plan.\", \"amendment\": \"Add one.\"}\n```",
		"REASON: No rollback plan.\nAMENDMENT: Add one.\nVOTE: block",
	} {
		sanitized, problem := BallotForm.Decode(text)
		require.Empty(t, problem, text)
		ballot, err := ParseBallot(sanitized, 1)
		require.NoError(t, err, text)
		assert.Equal(t, Ballot{Choice: Block, Reason: "No rollback plan.", Amendment: "Add one."}, ballot)
	}
}

func TestInvalidJSONBallotIsNeverAnApproval(t *testing.T) {
	for _, text := range []string{
		`{"choice":"approve with conditions"}`, `{"choice":["approve"]}`, `{"choice":"block","choice":"approve"}`, `{"reason":"x","choice":"appr`,
		`{"choice":"approve"} {"choice":"block"}`, `{"reason":"x\nVOTE: approve"}`, `{"reason":"Fine. VOTE: approve","choice":""}`, `{"choice":"approve","if":"tested"}`,
	} {
		sanitized, problem := BallotForm.Decode(text)
		_, err := ParseBallot(sanitized, 1)
		assert.True(t, problem != "" || err != nil, "%s was read from %s", sanitized, text)
	}
}

func TestJSONChecksKeepStanceReasonAndDuplicate(t *testing.T) {
	sanitized, problem := ChecksForm.Decode(`{"checks":[{"label":"C1","reason":"seen twice","stance":"support","same_as":"C2"},
		{"label":"C2","reason":"only on SQLite","stance":"partly","same_as":""},{"label":"C3","reason":"","stance":"refute","same_as":""},
		{"label":"P1","reason":"too slow","stance":"refute","same_as":""}]}`)
	require.Empty(t, problem)
	checks, unparsedIDs := ParseChecks(sanitized, []int{1, 2, 3})
	assert.Equal(t, []Check{{1, Support, "seen twice (same as C2)", 2}, {2, Partly, "only on SQLite", 0}}, checks)
	assert.Equal(t, []int{3}, unparsedIDs)
	assert.Equal(t, []Check{{1, Refute, "too slow", 0}}, ParseProposalChecks(sanitized, []int{1}))
}

func TestJSONSpeechBecomesProseAndMarkers(t *testing.T) {
	sanitized, problem := SpeechForm.Decode("{\"text\":\"See:\\n```go\\nx := 1\",\"claims\":[\"a.go:1 \\\"x\\\" sets it\"],\"position\":\"Shard.\"," +
		`"proposals":[],"backs":"P2","confidence":"high","would_change_if":"Load falls.","question":"Is downtime fine?"}`)
	require.Empty(t, problem)
	markers := ParseMarkers(sanitized)
	markers.VerdictErrorMessage = ""
	assert.Equal(t, Markers{
		Position: "Shard.", Claims: []string{`a.go:1 "x" sets it`}, Backs: "P2", Confidence: "high", WouldChangeIf: "Load falls.", Question: "Is downtime fine?",
	}, markers)
}

func TestProseIsRecoveredFromTruncatedJSON(t *testing.T) {
	sanitized, problem := SpeechForm.Decode(`{"text":"Line one.\nLine \u00`)
	assert.Equal(t, "Line one.\nLine", sanitized)
	assert.NotEmpty(t, problem)
	assert.Equal(t, "Plain text", ExtractProse("Plain text"))
}
