package bot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/bottest"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

func TestButtonWorksOnlyWhereBranchIsVisible(t *testing.T) {
	secret := rt.Location{Platform: bottest.PlatformName, Channel: "general", Thread: "secret"}
	for name, c := range map[string]struct {
		start     command.Input
		elsewhere rt.Location
	}{
		"another channel":          {command.Input{Location: generalChannel}, rt.Location{Platform: bottest.PlatformName, Channel: "random"}},
		"outside a private thread": {command.Input{Location: secret, UseCurrentThread: true, Private: true}, generalChannel},
	} {
		t.Run(name, func(t *testing.T) {
			f := newInputFixture(t)
			c.start.Text = "start Shard orders?"
			renderCtx, err := f.Bot.LoadRenderContext(t.Context(), f.sendInput(c.start).Branch)
			require.NoError(t, err)
			comment := render.Post(rt.OpeningPost, renderCtx).Buttons[0].Action
			response := f.sendInput(command.Input{Location: c.elsewhere, Action: comment})
			assert.True(t, response.Rejected, "from elsewhere: %+v", response)
			response = f.sendInput(command.Input{Location: c.start.Location, Action: comment})
			assert.NotNil(t, response.Form, "from the branch's location: %+v", response)
		})
	}
}

func TestForkInheritsEngineParticipantsButNotGuests(t *testing.T) {
	f := newInputFixture(t)
	parent := f.sendInput(command.Input{Location: generalChannel, Text: "start --with bob,guests Shard orders?"}).Branch
	code := f.sendInput(command.Input{Location: generalChannel, Branch: parent, Text: "invite"}).Invitation.Code
	_, _, err := f.Bot.JoinAsGuest(t.Context(), code, "ann")
	require.Error(t, err, "joining with a configured participant's name")
	if _, _, err := f.Bot.JoinAsGuest(t.Context(), code, "gus"); err != nil {
		t.Fatal(err)
	}
	child, err := f.Bot.GetBranch(t.Context(), f.sendInput(command.Input{Location: generalChannel, Branch: parent, Text: "fork And replicas?"}).Branch)
	require.NoError(t, err)
	assert.Equal(t, []string{"bob"}, child.ParticipantNames())
}
