package discord_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/discordfake"
)

func TestForwardedMessageIsReadWithItsFiles(t *testing.T) {
	const expected = "> Forwarded message:\n> @li wants to shard\n> by tenant"
	for _, messageContent := range []bool{true, false} {
		t.Run("", func(t *testing.T) {
			r := newFixture(t, discordfake.Options{MessageContent: messageContent})
			r.startListening()
			r.waitForReadiness(true)
			thread := r.openThread()
			r.InvokeShortcut("mia", r.ForwardMessage("mia", thread, r.PostMessage("raj", generalChannel, "@li wants to shard\nby tenant", rfcFile)), "Start roundtable")
			input := r.lastInput()
			assert.Equal(t, expected, input.SourceMessage.Text)
			assert.Equal(t, rfcFile.Content, r.downloadFile(input.Files[0]))

			messages, err := r.adapter.ReadThread(t.Context(), r.toLocation(thread))
			if !messageContent {
				require.ErrorContains(t, err, "hidden from the bot")
				return
			}
			require.NoError(r.t, err)
			assert.Equal(t, expected, messages[len(messages)-1].Text)
			assert.Equal(t, "rfc.md", messages[len(messages)-1].Files[0].Name)
		})
	}
}
