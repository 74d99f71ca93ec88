package discord_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot/relay"
	"roundtable/internal/sliceutil"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

var rfcFile = chat.File{Name: "rfc.md", Content: "# 샤딩\n\nSplit by tenant."}

func (r *fixture) downloadFile(file command.Attachment) string {
	r.t.Helper()
	content, err := r.adapter.FetchAttachment(r.t.Context(), file)
	require.NoError(r.t, err)
	return string(content)
}

// openThread posts a message as the bot and returns a new thread on it.
func (r *fixture) openThread() chat.Location {
	r.t.Helper()
	rootMessage := r.postMessage(generalChannel, relay.Message{Text: "Topic"})
	id, err := r.adapter.OpenThread(r.t.Context(), r.toLocation(generalChannel), rt.MessageID(rootMessage.ID), "Topic")
	require.NoError(r.t, err)
	return chat.Location{Channel: "general", Thread: id}
}

func TestMessageCommandOpensAFormOnTheMessage(t *testing.T) {
	r := newListeningFixture(t)
	r.UseNewComponents()
	r.setHandler(handleCommentForm)
	thread := r.CreateThread("general")
	sourceMessage := r.PostMessage("raj", thread, "@li wants to shard <:fire:123>", rfcFile, chat.File{Name: "empty.txt"})
	for _, shortcut := range command.ListShortcuts() {
		r.InvokeShortcut("mia", sourceMessage, shortcut.Label)
		actual := r.lastInput()
		assert.Equal(t, command.Input{
			Key: actual.Key, ReplyTo: actual.ReplyTo, Actor: r.newPerson("mia"), Location: r.toLocation(thread), Command: shortcut.Command,
			SourceMessage: &rt.Checkpoint{Message: rt.MessageID(sourceMessage.ID), Author: "raj", Text: "@li wants to shard :fire:"},
			Files:         []command.Attachment{{Name: rfcFile.Name, SizeBytes: len(rfcFile.Content), Ref: actual.Files[0].Ref}, {Name: "empty.txt", Ref: actual.Files[1].Ref}},
		}, actual)
		assert.Equal(t, rfcFile.Content, r.downloadFile(actual.Files[0]))

		r.SubmitForm("mia", r.waitForPrivateMessage("mia", "Your comment"), "Shard?")
		actual = r.lastInput()
		assert.Equal(t, []any{"submit:b1", r.toLocation(thread), []command.ArgValue{{Name: "text", Text: "Shard?"}}}, []any{actual.Action, actual.Location, actual.Values})
	}
}

func TestBotMessagesAreReadAsDisplayed(t *testing.T) {
	r := newListeningFixture(t)
	thread := r.openThread()
	const body = "Use <T> when 2 * 3 @here, and `a\\*b`.\n\n```go\nx := \"\\\\\"\n```"
	reply := r.postMessage(thread, relay.Message{Speaker: "ann_b", Text: r.adapter.SplitCard(card.Card{Body: body})[0]})
	card := r.postMessage(thread, relay.Message{Text: "Your turn", Note: "a < b", Mentions: []rt.Person{r.newPerson("mia")}, Buttons: commentCard.Buttons})
	expected := []rt.Checkpoint{
		{Message: rt.MessageID(thread.Thread), Author: "roundtable", Text: "Topic"},
		{Message: rt.MessageID(reply.ID), Author: "ann_b", Text: body},
		{Message: rt.MessageID(card.ID), Author: "roundtable", Text: "Your turn\n@mia\na < b"},
	}
	for n, target := range []chat.Message{reply, card} {
		r.InvokeShortcut("mia", target, "Start chat")
		assert.Equal(t, expected[n+1], *r.lastInput().SourceMessage)
	}
	actual, err := r.adapter.ReadThread(t.Context(), r.toLocation(thread))
	require.NoError(r.t, err)
	assert.Equal(t, expected, extractCheckpoints(actual))

	r.InvokeShortcut("mia", r.PostMessage("eve", generalChannel, "💬 **ann**\nI agree"), "Start chat")
	assert.Equal(t, "eve", r.lastInput().SourceMessage.Author)
}

func TestAttachmentOptionIsAFileAndFetchIsBounded(t *testing.T) {
	r := newListeningFixture(t)
	largeFile := chat.File{Name: "dump.txt", Content: strings.Repeat("x", rt.MaxFileBytes+2)}
	r.SendCommandWithFile("mia", generalChannel, "start Review this", largeFile)
	in := r.lastInput()
	assert.Equal(t, []command.ArgValue{{Name: "topic", Text: "Review this"}}, in.Values)
	assert.Equal(t, []command.Attachment{{Name: largeFile.Name, SizeBytes: len(largeFile.Content), Ref: in.Files[0].Ref}}, in.Files)
	assert.Equal(t, rt.MaxFileBytes+1, len(r.downloadFile(in.Files[0])))
}

func TestUnreadableFileReportsCauseAndContactsNoOtherHost(t *testing.T) {
	r := newListeningFixture(t)
	otherServer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("unexpected request to another host: %s", r.URL)
	}))
	defer otherServer.Close()
	sourceMessage := r.PostMessage("raj", generalChannel, "See this", rfcFile)
	r.InvokeShortcut("mia", sourceMessage, "Start chat")
	link := r.lastInput().Files[0].Ref
	downloadURL := func(link string) error {
		_, err := r.adapter.FetchAttachment(t.Context(), command.Attachment{Ref: link})
		return err
	}
	for _, other := range []string{otherServer.URL, "", "%", strings.Replace(otherServer.URL, "//", "//cdn.discordapp.com@", 1)} {
		require.ErrorContains(t, downloadURL(other), "outside Discord")
	}
	r.DeleteMessage(sourceMessage.ID)
	require.ErrorContains(t, downloadURL(link), "deleted")
	r.RedirectFiles(otherServer.URL)
	require.ErrorContains(t, downloadURL(link), "web page")
}

func TestThreadReadIsCompleteOrFails(t *testing.T) {
	r := newFixture(t, discordfake.Options{MessageContent: true, RateLimitMultiplier: 1e6})
	thread := r.CreateThread("general")
	fileOnly := r.PostMessage("raj", thread, "", rfcFile)
	expected := []rt.Checkpoint{{Message: rt.MessageID(fileOnly.ID), Author: "raj"}}
	for n := range 498 {
		sourceMessage := r.PostMessage("raj", thread, fmt.Sprint("@li point ", n))
		expected = append(expected, rt.Checkpoint{Message: rt.MessageID(sourceMessage.ID), Author: "raj", Text: sourceMessage.Text})
	}
	actual, err := r.adapter.ReadThread(t.Context(), r.toLocation(thread))
	require.NoError(r.t, err)
	assert.Equal(t, expected, extractCheckpoints(actual))

	r.PostMessage("raj", thread, "one too many")
	_, err = r.adapter.ReadThread(t.Context(), r.toLocation(thread))
	require.ErrorContains(t, err, "500 messages or more")
}

func TestUnreadableThreadReportsRemediation(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	readThread := func(location chat.Location) error {
		_, err := r.adapter.ReadThread(t.Context(), r.toLocation(location))
		return err
	}
	thread := r.openThread()
	r.PostMessage("raj", thread, "@roundtable can read this one")
	r.PostMessage("raj", thread, "but not this")
	require.ErrorContains(t, readThread(thread), "hidden from the bot on Discord; attach the text as a file")
	require.ErrorContains(t, readThread(generalChannel), "not in a thread")
	r.RemoveBot("general")
	require.ErrorContains(t, readThread(thread), "may not read its history")
	r.DeleteThread(thread)
	require.ErrorContains(t, readThread(thread), "deleted")
}

func TestChannelLookupReturnsLocationOrUserError(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	location, err := r.adapter.ResolveChannel(t.Context(), r.ChannelID("general"))
	require.NoError(r.t, err)
	assert.Equal(t, r.toLocation(generalChannel), location)
	r.RemoveBot("secret")
	r.CreateForumPost("raj", "ideas", "Sharding")
	for _, id := range []string{
		"", "general", "123", location.Channel + "/messages", strings.Repeat("9", 30) + "/messages",
		r.ChannelID("secret"), r.ChannelID("ideas"), r.ChannelID(discordfake.OtherGuildChannel), r.CreatePrivateThread("general").Thread,
	} {
		_, err := r.adapter.ResolveChannel(t.Context(), id)
		if _, isUserError := errors.AsType[rt.UserError](err); !isUserError {
			t.Errorf("%q: expected a user error, actual %v", id, err)
		}
	}
}

func TestLateDuplicateIsDeletedAndDeleteIsIdempotent(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	thread := r.CreateThread("general")
	arrived, release := r.BlockNextPost()
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-arrived; cancel() }()
	_, err := r.adapter.PostMessage(ctx, r.toLocation(thread), relay.Message{Key: "held", Text: "hello"})
	assertUnknownOutcome(t, err)
	originalMessage := r.postMessage(thread, relay.Message{Text: "hello"})
	release()
	duplicateID := rt.MessageID(r.waitForMessage(func(m chat.Message) bool { return m.ID > originalMessage.ID }).ID)

	r.FailNextRequests(429)
	assertErrorKind(t, r.adapter.DeleteMessage(t.Context(), r.toLocation(thread), duplicateID), relay.Transient, "")
	for range 2 {
		require.NoError(r.t, r.adapter.DeleteMessage(t.Context(), r.toLocation(thread), duplicateID))
	}
	assert.Equal(t, []chat.Message{originalMessage}, r.listMessages())
	r.DeleteThread(thread)
	require.NoError(r.t, r.adapter.DeleteMessage(t.Context(), r.toLocation(thread), duplicateID))
}

func TestUnacknowledgedCommandIsReportedWhenLossy(t *testing.T) {
	r := newFixture(t, discordfake.Options{AllowUnacknowledged: true})
	r.startListening()
	assert.Equal(t, true, r.SendCommand("mia", generalChannel, "status"))
	r.waitUntil("placeholder deletion", func() bool { return r.CountDeferredResponses() == 0 }) // otherwise the DELETE would consume the injected fault
	r.FailNextRequests(502)
	assert.Equal(t, false, r.SendCommand("mia", generalChannel, "next"))
}

func TestRolesRestrictOnlyCommandsThatRequireRole(t *testing.T) {
	r := newFixture(t, discordfake.Options{Roles: []string{"staff"}})
	r.startListening()
	for _, spec := range command.ListSpecs() {
		initialCount := len(r.listInputs())
		r.SendCommand("raj", generalChannel, spec.Example)
		if denied := len(r.listInputs()) == initialCount; denied != spec.RequiresRole {
			t.Errorf("%s: denied is %v", spec.Name, denied)
		}
	}
}

func extractCheckpoints(messages []command.ThreadMessage) []rt.Checkpoint {
	return sliceutil.Map(messages, func(m command.ThreadMessage) rt.Checkpoint { return m.Checkpoint })
}
