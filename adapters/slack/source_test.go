package slack_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/slack"
	"roundtable/bot/relay"
	"roundtable/internal/sliceutil"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

var rfcFile = chat.File{Name: "rfc.md", Content: "# 샤딩\n\nSplit by tenant."}

func (f *fixture) attachFile(file chat.File) command.Attachment {
	f.t.Helper()
	f.SendCommandWithFile("mia", generalChannel, "Review this", file)
	return f.takeInputs(2)[0].Files[0]
}

func TestShortcutOpensAFormOnTheMessage(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		sourceMessage := f.PostMessage("raj", generalChannel, "@li wants a < b & [this](https://x.test/a)", rfcFile)
		for _, shortcut := range command.ListShortcuts() {
			f.setResponse(moderator.Response{Form: &card.Form{Title: shortcut.Label, Action: "go", Fields: []card.Field{{Name: "topic", Label: "Topic"}}}}, nil)
			f.InvokeShortcut("mia", sourceMessage, shortcut.Label)
			form := f.waitForMessage(func(m chat.Message) bool { return m.FormTitle == shortcut.Label })
			actual := f.takeInputs(1)[0]
			assert.Equal(t, command.Input{
				Key: actual.Key, ReplyTo: actual.ReplyTo, Actor: f.newPerson("mia"), Location: f.toLocation(generalChannel), Command: shortcut.Command,
				SourceMessage: &rt.Checkpoint{Message: rt.MessageID(sourceMessage.ID), Author: "raj", Text: "@li wants a < b & this (https://x.test/a)"},
				Files:         []command.Attachment{{Name: rfcFile.Name, SizeBytes: len(rfcFile.Content), Ref: actual.Files[0].Ref}},
			}, actual)

			f.setResponse(moderator.Response{}, nil)
			f.SubmitForm("mia", form, "Shard?")
			actual = f.takeInputs(1)[0]
			assert.Equal(t, []any{"go", f.toLocation(generalChannel), []command.ArgValue{{Name: "topic", Text: "Shard?"}}}, []any{actual.Action, actual.Location, actual.Values})
		}
	})
}

func TestShortcutResponseUsesTargetMessageLocation(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	root := f.PostMessage("raj", generalChannel, "Shard?")
	thread := chat.Location{Channel: "general", Thread: root.ID}
	reply := f.PostMessage("li", thread, "Not yet")
	f.takeInputs(1)
	f.setHandler(func(in command.Input) (moderator.Response, error) {
		return newCardResponse("re " + in.SourceMessage.Author), nil
	})
	for _, target := range []chat.Message{root, reply} {
		f.InvokeShortcut("mia", target, "Start chat")
		assert.Equal(t, target.Location, f.waitForPrivateMessage("mia", "re "+target.Author).Location)
		assert.Equal(t, f.toLocation(thread), f.takeInputs(1)[0].Location)
	}
}

func TestBotMessagesAreReadAsDisplayed(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	thread := f.createThread("general")
	longText := strings.Repeat("Shard by tenant. ", 30) + "Done."
	body := "## Plan\n\n" + longText + "\n\nUse `a<b` & **not** <T> @here, see [the RFC](https://x.test/rfc).\n\n" +
		"1. one\n2. two\n\n```go\nif a < b {}\n```\n\n| k | v |\n|---|---|\n| x | 1 |"
	reply := f.postMessage(thread, relay.Message{Key: "a", Speaker: "ann", Text: f.adapter.SplitCard(card.Card{Body: body})[0]})
	plain := f.postMessage(thread, relay.Message{Key: "b", Speaker: "bo", Text: "a <@U1> b", Plain: true})
	card := f.postMessage(thread, relay.Message{
		Key: "c", Text: "Your turn", Note: "a < b", Mentions: []rt.Person{f.newPerson("mia")}, Buttons: []card.Button{{Label: "Next", Action: "next"}},
	})
	expected := []rt.Checkpoint{
		{Message: rt.MessageID(reply.ID), Author: "ann", Text: "Plan\n" + longText + "\nUse `a<b` & not <T> @here, see the RFC (https://x.test/rfc).\n" +
			"1. one\n2. two\n```\nif a < b {}\n```\n| k | v |\n| x | 1 |"},
		{Message: rt.MessageID(plain.ID), Author: "bo", Text: "a <@U1> b"},
		{Message: rt.MessageID(card.ID), Author: "roundtable", Text: "Your turn\n@mia\na < b"},
	}
	for i, target := range []chat.Message{reply, plain, card} {
		f.InvokeShortcut("mia", target, "Start roundtable")
		assert.Equal(t, expected[i], *f.takeInputs(1)[0].SourceMessage)
	}
	assert.Equal(t, expected, extractCheckpoints(must(f.adapter.ReadThread(t.Context(), f.toLocation(thread)))(t))[1:])
}

func TestMentionAttachmentIsInBothEvents(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		f.ShareExternally("partners")
		for _, location := range []chat.Location{generalChannel, f.createThread("general"), {Channel: "partners"}} {
			f.SendCommandWithFile("mia", location, "start Review this", rfcFile)
			actual := f.takeInputs(2)
			assert.Equal(t, actual[1], actual[0])
			assert.Equal(t, []any{"start Review this", f.newPerson("mia")}, []any{actual[0].Text, actual[0].Actor})
			assert.Equal(t, rfcFile.Content, string(must(f.adapter.FetchAttachment(t.Context(), actual[0].Files[0]))(t)))
		}
	})
}

func TestMissingMentionAttachmentsAreFetched(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{OmitMentionFiles: true})
	for _, location := range []chat.Location{generalChannel, f.createThread("general")} {
		f.SendCommandWithFile("mia", location, "Is this plan sound?", rfcFile)
		actual := f.takeInputs(2)
		assert.Equal(t, actual[1], actual[0])
		assert.Equal(t, 1, len(actual[0].Files))
	}
}

func TestDownloadIsBoundedAndAcceptsHTMLFiles(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	for _, content := range []string{"", "<!DOCTYPE html><p>RFC", strings.Repeat("x", rt.MaxFileBytes+2)} {
		actual := must(f.adapter.FetchAttachment(t.Context(), f.attachFile(chat.File{Name: "rfc.html", Content: content})))(t)
		assert.Equal(t, true, string(actual) == content[:min(len(content), rt.MaxFileBytes+1)])
	}
}

func TestUnreadableFileReportsCauseAndContactsNoOtherHost(t *testing.T) {
	t.Parallel()
	otherServer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("unexpected request to another host: %s", r.URL)
	}))
	defer otherServer.Close()
	f := startFixture(t, slackfake.Options{})
	for fault, expected := range map[slackfake.FileFault]string{
		{Tombstone: true}:             "deleted",
		{External: true}:              "outside Slack",
		{URL: otherServer.URL}:        "outside Slack",
		{RedirectTo: otherServer.URL}: "sign-in",
		{SignIn: true}:                "sign-in",
	} {
		f.InjectFileFault(rfcFile.Name, fault)
		_, err := f.adapter.FetchAttachment(t.Context(), f.attachFile(rfcFile))
		require.ErrorContains(t, err, expected)
	}
	file := f.attachFile(chat.File{Name: "other.md", Content: "text"})
	f.FailNextRequests(503)
	_, err := f.adapter.FetchAttachment(t.Context(), file)
	require.ErrorContains(t, err, "try again")
	f.RemoveBot("general")
	_, err = f.adapter.FetchAttachment(t.Context(), file)
	require.ErrorContains(t, err, "invite the bot")

	outdatedApp := startFixture(t, slackfake.Options{Manifest: strings.Replace(slack.BuildManifest(""), `"files:read",`, "", 1)})
	_, err = outdatedApp.adapter.FetchAttachment(t.Context(), outdatedApp.attachFile(rfcFile))
	require.ErrorContains(t, err, "reinstalling")
	assert.Equal(t, 1, len(outdatedApp.Rejections()))
}

func TestThreadReadIsCompleteOrFails(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	var expected []rt.Checkpoint
	thread := generalChannel
	for n := range 499 {
		sourceMessage := f.PostMessage("raj", thread, fmt.Sprint("@li point ", n))
		expected = append(expected, rt.Checkpoint{Message: rt.MessageID(sourceMessage.ID), Author: "raj", Text: sourceMessage.Text})
		thread.Thread = string(expected[0].Message)
	}
	assert.Equal(t, expected, extractCheckpoints(must(f.adapter.ReadThread(t.Context(), f.toLocation(thread)))(t)))

	readThread := func(location chat.Location) error {
		_, err := f.adapter.ReadThread(t.Context(), f.toLocation(location))
		return err
	}
	f.PostMessage("raj", thread, "one too many")
	require.ErrorContains(t, readThread(thread), "500 messages or more")
	require.ErrorContains(t, readThread(generalChannel), "not in a thread")
	f.DeleteThread(thread)
	require.ErrorContains(t, readThread(thread), "deleted")
}

func TestChannelLookupReturnsLocationOrUserError(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	f.RemoveBot("general")
	f.MakePrivate("secret")
	f.ArchiveChannel("old")
	assert.Equal(t, f.toLocation(generalChannel), must(f.adapter.ResolveChannel(t.Context(), f.ChannelID("general")))(t))
	for _, id := range []string{"", "#general", "C9999", f.ChannelID("secret"), f.ChannelID("old"), f.ChannelID("@mia")} {
		_, err := f.adapter.ResolveChannel(t.Context(), id)
		if _, isUserError := errors.AsType[rt.UserError](err); !isUserError {
			t.Errorf("%q: expected a user error, actual %v", id, err)
		}
	}
	f.FailNextRequests(429)
	_, err := f.adapter.ResolveChannel(t.Context(), f.ChannelID("general"))
	assertErrorKind(t, err, relay.Transient, "")
}

func TestDeleteRemovesOnlyTheDuplicateAndIsIdempotent(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	thread := f.createThread("general")
	for n, m := range []relay.Message{{Key: "a", Speaker: "ann", Text: "hello"}, {Key: "b", File: &relay.File{Name: "b.md", Content: "whole"}}} {
		must(f.tryPost(thread, m))(t)
		duplicateID := must(f.tryPost(thread, m))(t)
		for range 2 {
			assert.Nil(t, f.adapter.DeleteMessage(t.Context(), f.toLocation(thread), duplicateID))
		}
		assert.Equal(t, n+1, len(f.filterMessages(func(m chat.Message) bool { return m.Location == thread })))
	}
}

func extractCheckpoints(messages []command.ThreadMessage) []rt.Checkpoint {
	return sliceutil.Map(messages, func(m command.ThreadMessage) rt.Checkpoint { return m.Checkpoint })
}
