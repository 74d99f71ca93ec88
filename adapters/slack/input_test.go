package slack_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

var errDatabase = errors.New("the database is down")

func TestCommandMarkupIsDecoded(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		const inputText = "Ask @raj & @here in #general: is a < b, &amp; <b>? See https://x.test/?a=1&b=2, @raj and @roundtable"
		f.SendCommand("mia", generalChannel, inputText+" [the RFC](https://x.test/rfc) [main.py](http://main.py)")
		actual := f.takeInputs(1)[0]
		assert.Equal(t, command.Input{
			Key: actual.Key, ReplyTo: actual.ReplyTo, Actor: f.newPerson("mia"), Location: f.toLocation(generalChannel),
			Text: inputText + " the RFC (https://x.test/rfc) main.py", Mentioned: []rt.Person{f.newPerson("raj")},
		}, actual)

		f.RedeliverLastEvent()
		assert.Equal(t, actual, f.takeInputs(1)[0])
		f.SendCommand("mia", generalChannel, inputText)
		assert.NotEqual(t, actual.Key, f.takeInputs(1)[0].Key, "two commands share a key")
	})
}

func TestDuplicateMessageEventsProduceEqualInputs(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		thread, raj := f.createThread("general"), []rt.Person{f.newPerson("raj")}
		for _, c := range []struct {
			location      chat.Location
			inputText     string
			deliveryCount int
			expected      command.Input
		}{
			{thread, "@roundtable steer ask @raj in #general", 2, command.Input{Text: "steer ask @raj in #general", Mentioned: raj}},
			{thread, "  @roundtable: next", 2, command.Input{Text: "next"}},
			{thread, "I trust @roundtable here", 2, command.Input{ThreadReply: "I trust @roundtable here"}},
			{thread, "@raj Q&A first?", 1, command.Input{ThreadReply: "@raj Q&A first?", Mentioned: raj}},
			{generalChannel, "@roundtable Should we shard?", 2, command.Input{Text: "Should we shard?"}},
			{generalChannel, "We could try @roundtable", 0, command.Input{}},
			{generalChannel, "Lunch?", 0, command.Input{}},
		} {
			f.SendComment("mia", c.location, c.inputText)
			userMessage := f.waitForMessage(func(m chat.Message) bool { return m.Text == c.inputText })
			c.expected.Key, c.expected.Actor, c.expected.Location = f.ChannelID("general")+":"+userMessage.ID, f.newPerson("mia"), f.toLocation(c.location)
			for _, actual := range f.takeInputs(c.deliveryCount) {
				assert.Equal(t, c.expected, actual)
			}
		}
	})
}

func TestBotPostsAndEditsAreIgnored(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		thread := f.createThread("general")
		f.SendCommand("mia", thread, "next")
		f.takeInputs(2)
		f.postMessage(thread, relay.Message{Key: "a", Speaker: "ann", Text: "a reply"})
		card := f.postMessage(thread, relay.Message{Key: "b", Text: "a card"})
		assert.Nil(t, f.adapter.EditMessage(t.Context(), f.toLocation(thread), rt.MessageID(card.ID), relay.Message{Text: "changed"}))
		f.EditMessage(f.waitForMessage(func(m chat.Message) bool { return m.Author == "mia" }), "@roundtable close")
		f.SendComment("raj", thread, "last")
		assert.Equal(t, "last", f.takeInputs(1)[0].ThreadReply)
	})
}

func TestMentionGetsOneResponseInItsThread(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		thread := f.createThread("general")
		f.setHandler(func(in command.Input) (moderator.Response, error) { return newCardResponse("re " + in.Text), nil })
		f.DropNextDelivery()
		f.SendCommand("mia", thread, "status")
		f.RedeliverLastEvent()
		assert.Equal(t, thread, f.waitForPrivateMessage("mia", "re status").Location)
		f.SendCommand("mia", thread, "brief")
		f.waitForPrivateMessage("mia", "re brief")
		assert.Equal(t, 1, len(f.filterMessages(func(m chat.Message) bool { return m.Text == "re status" })))
	})
}

func TestExternalUsersAreRejected(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		f.ShareExternally("general")
		f.MakeExternalUser("eve")
		f.MakeExternalUser("ole")
		thread := f.createThread("general")
		card := f.postMessage(thread, relay.Message{Key: "a", Text: "Vote", Buttons: []card.Button{{Label: "Approve", Action: "approve"}}})
		f.SendComment("eve", thread, "a remark")
		f.SendCommand("eve", thread, "close")
		f.ClickButton("ole", card, "Approve")
		f.waitForPrivateMessage("eve", "Only people of the workspace")
		f.waitForPrivateMessage("ole", "Only people of the workspace")
		f.takeInputs(0)

		f.SendCommand("mia", generalChannel, "moderator @eve")
		assert.Nil(t, f.takeInputs(1)[0].Mentioned)
	})
}

func TestFailedMessageIsNotAcknowledged(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		var failed atomic.Bool
		f.setHandler(func(command.Input) (moderator.Response, error) {
			if !failed.Swap(true) {
				return moderator.Response{}, errDatabase
			}
			return moderator.Response{}, nil
		})
		f.SendComment("mia", f.createThread("general"), "a remark")
		actual := f.takeInputs(2)
		assert.Equal(t, actual[0], actual[1])
	})
}

func TestFailedCommandRespondsWithRemediation(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		f.setResponse(moderator.Response{}, errDatabase)
		f.SendCommand("mia", generalChannel, "a topic")
		if response := f.waitForPrivateMessage("mia", "try again"); strings.Contains(response.Text, "database") {
			t.Errorf("response exposes the internal error: %q", response.Text)
		}

		f.MakePrivate("secret")
		f.setHandler(func(in command.Input) (moderator.Response, error) {
			_, err := f.adapter.IsExternallyShared(t.Context(), in.Location)
			return moderator.Response{}, fmt.Errorf("starting: %w", err)
		})
		f.SendCommand("raj", chat.Location{Channel: "secret"}, "a topic")
		f.waitForPrivateMessage("raj", "/invite @roundtable")
	})
}

func TestSlowCommandIsAcknowledgedAndBlocksOnlyItsChannel(t *testing.T) {
	forEachTransport(t, func(_ *testing.T, f *fixture) {
		entered, release := make(chan struct{}), make(chan struct{})
		f.setHandler(func(in command.Input) (moderator.Response, error) {
			if in.Text == "slow" {
				close(entered)
				<-release
			}
			return newCardResponse("did " + in.Text), nil
		})
		f.SendCommand("mia", generalChannel, "slow")
		<-entered
		f.SendCommand("mia", generalChannel, "behind")
		f.SendCommand("raj", chat.Location{Channel: "other"}, "elsewhere")
		f.waitForPrivateMessage("raj", "did elsewhere")
		f.takeInputs(2)

		close(release)
		f.waitForPrivateMessage("mia", "did slow")
		f.waitForPrivateMessage("mia", "did behind")
	}, withShortAckTimeout(t))
}

func TestLongResponseIsCompleteAndKeepsButtons(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		// The card splits into more messages than one response_url accepts.
		longCard := card.Card{Body: strings.Repeat(strings.Repeat("결정 ", 100)+"\n\n", 110), Buttons: []card.Button{{Label: "Start", Action: "start"}}}
		for user, location := range map[string]chat.Location{"mia": generalChannel, "raj": f.createThread("general")} {
			f.setResponse(moderator.Response{Card: &longCard}, nil)
			f.SendCommand(user, location, "list")
			last := f.waitForMessage(func(m chat.Message) bool { return m.Recipient == user && len(m.Buttons) > 0 })
			wordCount := 0
			for _, m := range f.filterMessages(func(m chat.Message) bool { return m.Recipient == user && m.Location == location }) {
				wordCount += strings.Count(m.Text, "결정")
			}
			assert.Equal(t, 11_000, wordCount)

			f.setHandler(func(in command.Input) (moderator.Response, error) {
				assert.Equal(t, f.toLocation(location), in.Location)
				return newCardResponse("clicked " + in.Action), nil
			})
			f.ClickButton(user, last, "Start")
			assert.Equal(t, location, f.waitForPrivateMessage(user, "clicked start").Location)
		}
	})
}

func TestResponseFallsBackWhenMarkdownIsRejected(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{RejectMarkdownResponses: true})
	f.setResponse(newCardResponse("**Help**"), nil)
	f.SendCommand("mia", generalChannel, "help")
	assert.Equal(t, "**Help**", f.waitForPrivateMessage("mia", "Help").Text)

	directConversation := slackfake.DM("raj", "mia")
	f.SendCommand("raj", directConversation, "help")
	plain := f.waitForPrivateMessage("raj", "Help")
	assert.Equal(t, "Help", plain.Text)
	assert.Equal(t, directConversation, plain.Location)
}

func (f *fixture) openForm(location chat.Location, form card.Form) chat.Message {
	f.t.Helper()
	f.setResponse(moderator.Response{Form: &form}, nil)
	f.ClickButton("mia", f.postMessage(location, relay.Message{Key: "a", Text: "Item 1", Buttons: []card.Button{{Label: "Block", Action: "ask", Style: card.StyleDanger}}}), "Block")
	assert.Equal(f.t, "ask", f.takeInputs(1)[0].Action)
	return f.waitForMessage(func(m chat.Message) bool { return m.FormTitle == form.Title })
}

var blockForm = card.Form{
	Title: "Block item 1", Description: "Shard now", Action: "block 1",
	Fields: []card.Field{{Name: "reason", Label: "Why"}, {Name: "fix", Label: "Instead", InitialValue: "Wait"}},
}

func TestFormStaysOpenUntilItIsAccepted(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		thread := f.createThread("general")
		form := f.openForm(thread, blockForm)
		assert.Equal(t, "Shard now\nWhy\nInstead\nWait", form.Text)

		f.setResponse(moderator.Response{Rejected: true, Reason: "A block needs a reason.", Card: &card.Card{Body: "unused"}}, nil)
		f.SubmitForm("mia", form, "  ", "x")
		assert.Equal(t, form.FormTitle, f.waitForPrivateMessage("mia", "A block needs a reason.").FormTitle)
		f.setResponse(moderator.Response{}, errDatabase)
		f.SubmitForm("mia", form, "no rollback", "x")
		assert.Equal(t, form.FormTitle, f.waitForPrivateMessage("mia", "try again").FormTitle)
		f.takeInputs(2)

		f.setResponse(newCardResponse("Counted"), nil)
		f.SubmitForm("mia", form, "a &amp; <b>", "later")
		actual := f.takeInputs(1)[0]
		assert.Equal(t, command.Input{
			Key: actual.Key, ReplyTo: actual.ReplyTo, Actor: f.newPerson("mia"), Location: f.toLocation(thread), Action: "block 1",
			Values: []command.ArgValue{{Name: "reason", Text: "a &amp; <b>"}, {Name: "fix", Text: "later"}},
		}, actual)
		assert.Equal(t, thread, f.waitForPrivateMessage("mia", "Counted").Location)
		assert.Equal(t, 1, len(f.filterMessages(func(m chat.Message) bool { return m.Recipient == "mia" })))
	})
}

func TestFailureAfterFormClosesEchoesSubmittedText(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{}, withShortAckTimeout(t))
	form, release := f.openForm(f.createThread("general"), blockForm), make(chan struct{})
	f.setHandler(func(command.Input) (moderator.Response, error) { <-release; return moderator.Response{}, errDatabase })
	f.SubmitForm("mia", form, "no *rollback* plan", "x")
	close(release)
	assert.Empty(t, f.waitForPrivateMessage("mia", "no *rollback* plan").FormTitle)
}

func TestFormOpensForTheLongestText(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	text := strings.Repeat("가", rt.MaxTextChars)
	form := f.openForm(generalChannel, card.Form{Title: "Revise", Description: text, Fields: []card.Field{{Name: "text", Label: "Text", InitialValue: text}}})
	assert.Contains(t, form.Text, "too long for a Slack form", "the form does not explain why its field is empty")
}

func TestThreadsWorkInPrivateChannelsAndTheAppsDM(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		f.MakePrivate("secret")
		f.InviteBot("secret")
		for _, channel := range []string{"secret", slackfake.DM("mia").Channel} {
			f.SendComment("mia", f.createThread(channel), "see #secret")
			assert.Equal(t, "see #"+f.ChannelID("secret"), f.takeInputs(1)[0].ThreadReply)
		}
	})
}
