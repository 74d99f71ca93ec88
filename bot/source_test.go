package bot_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/moderator/command"
	"roundtable/rt"
)

func TestEachDistinctResultIsPostedToSourceThreadOnce(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		_, err := fixture.Bot.Handle(t.Context(), command.Input{
			Key: "shortcut", Actor: bottest.NewPerson("mia"), Location: rt.Location{Platform: bottest.PlatformName, Channel: "general"},
			Command: "start", Values: []command.ArgValue{{Name: "topic", Text: "Shard orders?"}}, SourceMessage: &rt.Checkpoint{Message: "rfc", Author: "raj", Text: "An RFC"},
		})
		require.NoError(t, err)
		thread, source := fixture.ExpectThread("Shard orders?"), fixture.WithLocation(chat.Location{Channel: "general", Thread: "rfc"})
		thread.ExpectMessage("Over to you")
		thread.ApproveFirstItem("Add a replica")
		source.ExpectMessage("Result of the roundtable", "Approved: Add a replica")
		thread.SendCommand("mia", "resume")
		thread.SendCommand("mia", "close")
		thread.SendCommand("mia", "decide 1 reject It costs too much")
		source.ExpectMessage("Rejected: Add a replica")
		synctest.Wait()
		assert.Len(t, source.ListMessages(), 2)
	})
}

func TestDeletedSourceThreadDoesNotCloseTheRoundtable(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann")}.StartBot(t)
		fixture.Platform.SetFault(func(_ relay.Op, m relay.Message) error {
			if harness.ContainsAll(m.Text, "Result of the roundtable") {
				return &relay.Error{Kind: relay.Unreachable, Err: assert.AnError}
			}
			return nil
		})
		thread := fixture.WithLocation(chat.Location{Channel: "general", Thread: "deleted"}).CreateDecision("start Should we shard?", "Add a replica")
		thread.ExpectPrivateMessage("mia", "could not post the result")
		thread.SendAndExpect("mia", "resume", "reopened")
	})
}
