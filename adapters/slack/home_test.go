package slack_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/adapters/slack"
	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/rt"
)

func TestHomeTabShowsTheInboxAsText(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		f.setResponse(moderator.Response{Card: &card.Card{Body: "unused"}, LinkLists: []card.LinkList{
			{Heading: "Waiting on you", Links: []card.Link{{Label: "*Shard* <!channel>?", URL: "https://home.slack.test/a", Detail: "your ballot"}, {Label: "New", Detail: "next"}}},
			{Heading: "More wait."},
		}}, nil)
		f.OpenHome("mia", "messages")
		f.OpenHome("mia", "home")
		home := f.waitForPrivateMessage("mia", "Waiting on you")
		assert.Equal(t, slackfake.HomeChannel, home.Location.Channel)
		assert.Equal(t, "Waiting on you\n*Shard* <!channel>? · your ballot\nNew · next\nMore wait.\n", home.Text)
		input := f.takeInputs(1)[0]
		assert.Equal(t, "inbox", input.Command)
		assert.Equal(t, f.newPerson("mia"), input.Actor)

		f.setResponse(moderator.Response{}, errors.New("the database is down"))
		f.OpenHome("mia", "home")
		assert.Equal(t, home.ID, f.waitForPrivateMessage("mia", "try again").ID)
	})
}

func TestFilterReadableChecksChannelMembership(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	f.MakePrivate("secret")
	f.InviteBot("secret")
	f.MakeGuest("zoe")
	f.SetMembers("secret", "mia")
	f.SetMembers("random", "mia")
	var branches []*rt.Branch
	for _, channel := range []string{"general", "random", "secret", "@mia"} {
		branches = append(branches, &rt.Branch{BranchConfig: rt.BranchConfig{Topic: channel, Creator: f.newPerson("mia"), Location: f.toLocation(chat.Location{Channel: channel})}})
	}
	for user, expected := range map[string][]*rt.Branch{"mia": branches, "raj": branches[:2], "zoe": branches[:1]} {
		assert.Equal(t, expected, must(f.adapter.FilterReadable(t.Context(), f.newPerson(user), branches))(t), user)
	}
}

func TestFilterReadableReportsAMissingScope(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{Manifest: strings.Replace(slack.BuildManifest(""), `"groups:read",`, "", 1)})
	readable, err := f.adapter.FilterReadable(t.Context(), f.newPerson("mia"), []*rt.Branch{{BranchConfig: rt.BranchConfig{Location: f.toLocation(generalChannel)}}})
	assert.Empty(t, readable)
	assertErrorKind(t, err, relay.Unauthorized, "roundtable manifest slack")
}
