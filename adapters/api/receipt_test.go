package api_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// speakTwice answers the guest's next turn, and asserts that a repeat returns the same receipt and changes nothing.
func (f *fixture) speakTwice(id, token, body, contentType string) *report.Receipt {
	f.t.Helper()
	route := fmt.Sprint(speakRoute, "?turn_id=", f.mustSend(token, pollRoute, "").TurnID)
	receipt := f.mustSend(token, route, body, "Content-Type: "+contentType).Receipt
	require.NotNil(f.t, receipt)
	stateBefore := f.dumpStoredState(id)
	assert.Equal(f.t, receipt, f.mustSend(token, route, body, "Content-Type: "+contentType).Receipt)
	assert.Equal(f.t, stateBefore, f.dumpStoredState(id))
	return receipt
}

func TestGuestsGetReceiptsAndOutcome(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("crosscheck")
	ann, bob := f.joinGuest(id, "ann"), f.joinGuest(id, "bob")
	f.sendCommand(id, "next")
	assert.JSONEq(t, string(reply.SpeechForm.Schema()), string(f.mustSend(ann, pollRoute, "").AnswerSchema))
	f.mustSend(bob, pollRoute, "")

	assert.Equal(t, &report.Receipt{
		Position: "Shard.", Claims: []report.LabeledText{{Label: "C1", Text: "Writes are slow."}}, Proposals: []report.LabeledText{{Label: "P1", Text: "Use two shards."}},
	}, f.speakTwice(id, ann, `{"content":{"text":"It is time.","position":"Shard.","claims":["Writes are slow."],"proposals":["Use two shards."]}}`, "application/json"))
	assert.Equal(t, []report.LabeledText{{Label: "C2", Text: "Reads are fast."}}, f.speakTwice(id, bob, "POSITION: Wait.\nCLAIM 1: Reads are fast.", "text/plain").Claims)

	assert.Contains(t, f.speakTwice(id, ann, `{"checks":"none"}`, "text/plain").Problem, "did not fit the schema")
	assert.Equal(t, &report.Receipt{Stances: map[string]reply.Stance{"C2": reply.Refute}},
		f.speakTwice(id, ann, `{"checks":[{"label":"C2","reason":"They are slow.","stance":"refute"},{"label":"C9","stance":"support"}]}`, "application/json"))
	assert.Equal(t, map[string]reply.Stance{"C1": reply.Support, "P1": reply.Support}, f.speakTwice(id, bob, "C1: SUPPORT yes\nP1: SUPPORT yes", "text/plain").Stances)

	f.sendCommand(id, "propose Use two shards")
	expectedBallot := &report.RecordedBallot{Item: 1, Version: 1, Choice: reply.Approve, Reason: "Good.", Amendment: "Measure first."}
	assert.Equal(t, expectedBallot, f.speakTwice(id, ann, `{"reason":"Good.","amendment":"Measure first.","choice":"approve"}`, "text/plain").Ballot)
	for range 2 {
		assert.Equal(t, expectedBallot, f.mustSend(bob, voteRoute, `{"item":1,"version":1,"choice":"approve","reason":"Good.","amendment":"Measure first."}`).Receipt.Ballot)
	}

	f.sendCommand(id, "close")
	outcome := f.mustSend(ann, pollRoute, "").Outcome
	require.NotNil(t, outcome)
	require.Len(t, outcome.Items, 1)
	assert.Equal(t, rt.Approved, outcome.Items[0].Outcome)
	assert.Equal(t, []report.LeadingAnswer{{Text: "Use two shards.", Backers: []string{"ann", "bob"}}}, outcome.LeadingAnswers)
}

func TestReceiptExplainsUnusableBallotOnBothAttempts(t *testing.T) {
	f := newSQLiteFixture(t)
	id := f.startRoundtable("")
	ann := f.joinGuest(id, "ann")
	f.sendCommand(id, "propose Shard")
	for range 2 {
		receipt := f.speakTwice(id, ann, `{"choice":"approve","mood":"good"}`, "text/plain")
		assert.Contains(t, receipt.Problem, `unknown field "mood"`)
		assert.Nil(t, receipt.Ballot)
	}
}
