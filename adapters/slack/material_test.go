package slack_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/adapters/internal/platform"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator"
	"roundtable/moderator/command"
)

func TestSlowConversionIsAcknowledgedAndDoesNotBlockItsChannel(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		entered, release := make(chan struct{}), make(chan struct{})
		signalEntry := sync.OnceFunc(func() { close(entered) })
		f.setHandler(func(in command.Input) (moderator.Response, error) {
			if len(in.Files) > 0 {
				signalEntry()
				<-release
			}
			return newCardResponse("did " + in.Text), nil
		})
		assert.True(t, f.SendCommandWithFile("mia", generalChannel, "slow", rfcFile), "acknowledged")
		<-entered
		f.SendCommand("raj", generalChannel, "behind")
		f.waitForPrivateMessage("raj", "did behind")
		close(release)
		f.waitForPrivateMessage("mia", "slow")
	}, withShortAckTimeout(t))
}

func TestCanvasIsFetchedAsHTML(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	canvas := chat.File{Name: "Plan" + slackfake.CanvasSuffix, Content: `<div class="quip-canvas-content"><h1>Plan</h1></div>`}
	attachment := f.attachFile(canvas)
	assert.Equal(t, "Plan.html", attachment.Name)
	assert.Equal(t, canvas.Content, string(must(f.adapter.FetchAttachment(t.Context(), attachment))(t)))

	canvas.Content = "<!DOCTYPE html><title>Sign in</title>"
	_, err := f.adapter.FetchAttachment(t.Context(), f.attachFile(canvas))
	assert.ErrorIs(t, err, platform.ErrWebPage)
}
