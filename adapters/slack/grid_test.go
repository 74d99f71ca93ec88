package slack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator/card"
	"roundtable/rt"
)

func TestGridMemberHasOneIdentityInEveryWorkspace(t *testing.T) {
	t.Parallel()
	for _, team := range []string{"T0SIBLING", slackfake.EnterpriseID} {
		f := startFixture(t, slackfake.Options{Grid: true})
		thread := f.createThread("general")
		card := f.postMessage(thread, relay.Message{Key: "a", Text: "Vote", Buttons: []card.Button{{Label: "Approve", Action: "approve"}}})
		for _, user := range []string{"mia", "raj", "li", "kim"} {
			f.SetTeam(user, team)
		}
		f.ClickButton("mia", card, "Approve")
		assert.Equal(t, f.newPerson("mia"), f.takeInputs(1)[0].Actor)
		f.SendComment("raj", thread, "a remark")
		assert.Equal(t, f.newPerson("raj"), f.takeInputs(1)[0].Actor)
		f.SendCommand("li", generalChannel, "moderator @kim")
		input := f.takeInputs(1)[0]
		assert.Equal(t, []rt.Person{f.newPerson("kim"), f.newPerson("li")}, append(input.Mentioned, input.Actor))

		f.MakeExternalUser("eve")
		f.ClickButton("eve", card, "Approve")
		f.waitForPrivateMessage("eve", "Only people of the workspace")
		f.takeInputs(0)
	}
}
