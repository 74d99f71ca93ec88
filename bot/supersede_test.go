package bot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

const shardingTopic = "Should we shard the orders database?"

func findThreadBranchID(t *testing.T, fixture *bottest.Fixture, thread *harness.Conversation) string {
	t.Helper()
	id, err := fixture.DB.FindBranchByThread(t.Context(), rt.Location{Platform: bottest.PlatformName, Channel: thread.Location.Channel, Thread: thread.Location.Thread})
	require.NoError(t, err)
	return string(id)
}

func TestSupersededDecisionIsLabeledInCardRecordSearchAndPrompts(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		old := fixture.CreateDecision(shardingTopic, "Wait until writes double")
		earlier := fixture.StartRoundtable("mia", "How do we shard the orders database?")
		earlier.ExpectMessage("Over to you")
		successor := fixture.CreateDecision(shardingTopic, "Shard by region")
		successorID := findThreadBranchID(t, fixture, successor)

		messages := successor.ListMessages()
		successor.ClickButton("mia", messages[len(messages)-1], "Supersede: Should we shard the orders…")
		successor.ExpectMessage("mia recorded that this decision supersedes")
		old.ExpectMessage("no longer holds", successorID)
		old.ExpectEdit(old.Location.Thread, "Superseded on", successorID)
		harness.AssertContains(t, old.ExportFile("mia", old), `status: "superseded by `+successorID)
		fixture.SendAndExpectPrivate("raj", "search writes double", "superseded by", successorID)

		earlier.SendAndExpect("mia", "next", "Over to you", "round 2")
		assert.Regexp(t, "SUPERSEDED.*approved: Wait until writes double", fixture.GetLastPrompt("ann"))
		askQuestionAndWait(old, "mia", "ann", "Does this hold?")
		assert.Regexp(t, "SUPERSEDED.*Item 1 was approved", fixture.GetLastPrompt("ann"))
	})
}

func TestSupersedeRejectsCyclesAndOtherUsersBranches(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		first, second, third := fixture.CreateDecision("Which queue?", "Kafka"), fixture.CreateDecision("Which broker?", "NATS"), fixture.CreateDecision("Which bus?", "None")
		hidden, undecided := fixture.InChannel("secret").CreateDecision("Which vendor?", "Acme"), fixture.RunFirstRound()
		buildCommand := func(thread *harness.Conversation) string {
			return "supersede " + findThreadBranchID(t, fixture, thread)
		}

		second.SendAndExpect("mia", "moderator @raj", "made raj a moderator")
		second.SendAndExpectPrivate("raj", buildCommand(first), "moderates both")
		second.SendAndExpectPrivate("mia", buildCommand(hidden), "No record in this channel")
		second.SendAndExpectPrivate("mia", "supersede unknown", "No record in this channel")
		second.SendAndExpectPrivate("mia", buildCommand(second), "cannot supersede itself")
		second.SendAndExpectPrivate("mia", buildCommand(undecided), "nothing to supersede")
		undecided.SendAndExpectPrivate("mia", buildCommand(first), "Only a decision")
		assert.Zero(t, first.CountMessages("no longer holds"))

		second.SendAndExpect("mia", buildCommand(first), "supersedes “Which queue?”")
		third.SendAndExpectPrivate("mia", buildCommand(first), "already been superseded")
		third.SendAndExpect("mia", buildCommand(second), "supersedes “Which broker?”")
		first.SendAndExpectPrivate("mia", buildCommand(third), "has been superseded")
		assert.Zero(t, third.CountMessages("no longer holds"))
	})
}

func TestSupersededChildIsLabeledInParentPrompts(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		parent := fixture.RunFirstRound()
		child := parent.CreateDecision("fork Which key?", "Use the customer ID")
		child.SendAndExpect("mia", "adopt", "adopted")
		fixture.CreateDecision("Which column?", "Use the region").SendCommand("mia", "supersede "+findThreadBranchID(t, fixture, child))
		parent.ExpectMessage("“Which key?”", "superseded")
		parent.SendAndExpect("mia", "next", "Over to you", "round 2")
		assert.Regexp(t, "SUPERSEDED.*Use the customer ID", fixture.GetLastPrompt("ann"))
	})
}
