package clis

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot/turns"
	"roundtable/rt"
	"roundtable/rt/reply"
)

const ballotJSON = `{"reason":"It is time.","amendment":"","choice":"approve"}`

// runForEachSchemaAgent runs test for the CLIs that have a schema flag.
func runForEachSchemaAgent(t *testing.T, test func(*testing.T, agentCLI)) {
	t.Parallel()
	for _, a := range agents[:2] {
		t.Run(a.Name, func(t *testing.T) {
			requireCLI(t, a.Name)
			t.Parallel()
			test(t, a)
		})
	}
}

func newAnswerToolReply(input string) modelReply {
	return modelReply{text: "Here it is.", calls: []toolCall{{"StructuredOutput", json.RawMessage(input)}}}
}

func TestSchemaIsSentToModelAndJSONIsReturned(t *testing.T) {
	runForEachSchemaAgent(t, func(t *testing.T, a agentCLI) {
		answer := modelReply{text: ballotJSON}
		if a.Name == "claude" {
			answer = newAnswerToolReply(ballotJSON)
		}
		m := newModel(t, answer)
		// The budget is exhausted, which must not discard an answer that needs no further model call.
		actual, err := runTurn(t, a.Driver, a.newConfig(t, m), turns.Request{
			Prompt: "Shard?", Dir: t.TempDir(), AnswerSchema: reply.BallotForm.Schema(), CheckBudget: func(rt.Usage) error { return assert.AnError },
		})
		require.NoError(t, err)
		assert.JSONEq(t, ballotJSON, actual.Text)
		assert.False(t, actual.Truncated)
		assert.Equal(t, 1, m.countCalls())
		assert.True(t, m.hasReceived(`"needs_revision"`), "the request contains the schema")
	})
}

func TestMarkerLinesAreReturnedDespiteSchema(t *testing.T) {
	runForEachSchemaAgent(t, func(t *testing.T, a agentCLI) {
		const markerLines = "REASON: It is time.\nVOTE: approve"
		m := newModel(t, modelReply{text: markerLines}, modelReply{text: "I have already answered."})
		actual, err := runTurn(t, a.Driver, a.newConfig(t, m), turns.Request{Prompt: "Shard?", AnswerSchema: reply.BallotForm.Schema()})
		require.NoError(t, err)
		assert.Equal(t, markerLines, actual.Text)
		assert.False(t, actual.Truncated)
		assert.LessOrEqual(t, m.countCalls(), 2)
	})
}

func TestClaudeReturnsLastInvalidAnswerAfterItsRetries(t *testing.T) {
	t.Parallel()
	const invalidJSON = `{"choice":"perhaps"}`
	a := agents[0]
	actual, err := runTurn(t, a.Driver, a.newConfig(t, newModel(t, newAnswerToolReply(invalidJSON))), turns.Request{Prompt: "Shard?", AnswerSchema: reply.BallotForm.Schema()})
	require.NoError(t, err)
	assert.JSONEq(t, invalidJSON, actual.Text)
	assert.False(t, actual.Truncated)
}

func TestSchemaDoesNotWeakenConfinement(t *testing.T) {
	runForEachSchemaAgent(t, func(t *testing.T, a agentCLI) {
		fixture := newProjectFixture(t)
		fixture.answerSchema = reply.SpeechForm.Schema()
		for effect, occurred := range collectEffects(t, a, a.Driver, fixture) {
			assert.False(t, occurred, effect)
		}
	})
}
