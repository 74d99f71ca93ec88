package reply

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var databaseOptions = []string{"Shard now", "Add a replica", "Wait"}

func TestOptionBallotAcceptsOnlyOneUnqualifiedLetter(t *testing.T) {
	for text, expected := range map[string]Choice{
		"VOTE: B": "B", "**VOTE:** **b**.": "B", "VOTE: Option C": "C", "VOTE: I vote for A": "A", "VOTE: B (Add a replica)": "B",
		"VOTE: B: add a replica.": "B", "VOTE: B\nVOTE: B": "B", "VOTE: abstain": Abstain, "REASON: No rollback.\nVOTE: block": Block,
		"VOTE: I abstain": Abstain, "AGAINST A: Rejected, as it needs downtime.\nVOTE: B": "B",

		"VOTE: approve": "", "VOTE: reject": "", "VOTE: D": "", "VOTE: A or B": "", "VOTE: A/B": "", "VOTE: B?": "", "VOTE: ~~B~~": "", "VOTE: A\nVOTE: B": "",
		"VOTE: B if the load test passes": "", "VOTE: A block is needed": "", "VOTE: B (Shard now)": "", "VOTE: not B": "",
		"VOTE: B\nVOTE: abstain": "", "VOTE: block": "", "VOTE 2: B": "", "I like B.": "", "VOTE: B\nVOTE: approve": "",
	} {
		ballot, err := ParseOptionBallot(text, 1, databaseOptions)
		assert.Equal(t, expected, ballot.Choice, text)
		assert.Equal(t, expected == "", err != nil, "%s: %v", text, err)
	}
}

func TestTypedOptionBallotHasTheLettersOfItsItem(t *testing.T) {
	form := NewBallotForm(len(databaseOptions))
	assert.Contains(t, string(form.Schema()), `"enum":["A","B","C","abstain","needs_revision","block"]`)
	text, problem := form.Decode(`{"reason":"It is cheap.","objection":"It needs downtime.","against":"A","choice":"B"}`)
	require.Empty(t, problem)
	ballot, err := ParseOptionBallot(text, 1, databaseOptions)
	require.NoError(t, err)
	assert.Equal(t, Ballot{Choice: "B", Reason: "It is cheap.", Objection: OptionObjection{Option: "A", Text: "It needs downtime."}}, ballot)
}

func TestCutOptionRejectsAmbiguousLetters(t *testing.T) {
	for text, expected := range map[string][2]string{
		"B": {"B", ""}, "b cheaper": {"B", "cheaper"}, "option A: it is fast": {"A", "it is fast"}, "B, I think": {"B", "I think"}, "a": {"A", ""},
		"A or B": {"", "A or B"}, "A, B": {"", "A, B"}, "a replica is best": {"", "a replica is best"}, "I'd wait": {"", "I'd wait"}, "K": {"", "K"},
	} {
		choice, rest, _ := CutOption(text)
		assert.Equal(t, expected, [2]string{string(choice), rest}, text)
	}
}
