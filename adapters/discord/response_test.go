package discord_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

var commentCard = relay.Message{Text: "Round 1 is over.", Buttons: []card.Button{{Label: "Comment", Action: "comment:b1"}}}

func handleCommentForm(in command.Input) (moderator.Response, error) {
	if len(in.Values) > 0 {
		return moderator.Response{}, nil
	}
	return moderator.Response{Form: &card.Form{
		Title: "Comment", Description: "On *round* 1", Action: "submit:b1", Fields: []card.Field{{Name: "text", Label: "Your comment"}},
	}}, nil
}

func TestEveryCommandIsParsedWithItsArguments(t *testing.T) {
	r := newListeningFixture(t)
	for _, spec := range command.ListSpecs() {
		var values []command.ArgValue
		for _, arg := range spec.Args {
			if arg.Kind == command.ArgFile {
				continue
			}
			text := map[command.ArgKind]string{
				command.ArgText: "what's \"left\"\nof 주문?", command.ArgWord: "main", command.ArgName: "ann,bo", command.ArgNumber: "2000000",
				command.ArgBool: "true", command.ArgPerson: "@raj", command.ArgPeople: "@raj @li",
			}[arg.Kind]
			if arg.Kind == command.ArgEnum {
				text = arg.Choices[0]
			}
			values = append(values, command.ArgValue{Name: arg.Name, Text: text})
		}
		r.RunCommand("mia", generalChannel, spec.Name, values...)
		in := r.lastInput()
		isMissing := func(v command.ArgValue) bool { return !slices.Contains(in.Values, v) }
		if in.Command != spec.Name || len(in.Values) != len(values) || slices.ContainsFunc(values, isMissing) {
			t.Errorf("%s %v arrived as %s %v", spec.Name, values, in.Command, in.Values)
		}
		if r.SendCommand("mia", generalChannel, spec.Example); r.lastInput().Command != spec.Name {
			t.Errorf("%q arrived as %s", spec.Example, r.lastInput().Command)
		}
	}
}

func TestInputHasSenderAndLocation(t *testing.T) {
	r := newListeningFixture(t)
	for _, c := range []struct {
		location                  chat.Location
		useCurrentThread, private bool
	}{
		{generalChannel, false, false},
		{r.CreateThread("general"), false, false},
		{r.CreatePrivateThread("general"), true, true},
		{r.CreateForumPost("raj", "ideas", "Sharding"), true, false},
	} {
		r.SendCommand("mia", c.location, "Should @raj shard?")
		actual := r.lastInput()
		expected := command.Input{
			Key: actual.Key, ReplyTo: actual.ReplyTo, Actor: r.newPerson("mia"), Location: r.toLocation(c.location), UseCurrentThread: c.useCurrentThread, Private: c.private, Command: "start",
			Values: []command.ArgValue{{Name: "topic", Text: "Should @raj shard?"}}, Mentioned: []rt.Person{r.newPerson("raj")},
		}
		if !reflect.DeepEqual(actual, expected) || actual.Key == "" {
			t.Errorf("in %v:\nactual   %+v\nexpected %+v", c.location, actual, expected)
		}
	}
}

func TestExistingForumIsDetectedOnConnect(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	post := r.CreateForumPost("raj", "ideas", "Sharding")
	r.startListening()
	r.SendCommand("mia", post, "Should we shard?")
	assert.True(t, r.lastInput().UseCurrentThread, "UseCurrentThread is not set")
}

func TestPersonOptionIsAHandleAndAMention(t *testing.T) {
	r := newListeningFixture(t)
	r.SendCommand("mia", generalChannel, "moderator @raj")
	if in := r.lastInput(); in.Values[0].Text != "@raj" || !slices.Equal(in.Mentioned, []rt.Person{r.newPerson("raj")}) {
		t.Errorf("unexpected value %+v", in)
	}
}

func TestClickOpensFormAndSubmissionHasFieldValues(t *testing.T) {
	for _, newComponents := range []bool{false, true} {
		t.Run(fmt.Sprint("new components ", newComponents), func(t *testing.T) {
			r := newListeningFixture(t)
			if newComponents {
				r.UseNewComponents()
			}
			r.setHandler(handleCommentForm)
			thread := r.CreateThread("general")
			r.ClickButton("raj", r.postMessage(thread, commentCard), "Comment")
			if in, form := r.lastInput(), r.waitForPrivateMessage("raj", "On *round* 1"); in.Action != "comment:b1" || form.FormTitle != "Comment" {
				t.Fatalf("%+v opened %+v", in, form)
			}
			r.SendComment("li", thread, "two\nlines")
			in := r.lastInput()
			if in.Action != "submit:b1" || in.Command != "" || !slices.Equal(in.Values, []command.ArgValue{{Name: "text", Text: "two\nlines"}}) {
				t.Errorf("unexpected value %+v", in)
			}
			if slices.ContainsFunc(r.listMessages(), func(m chat.Message) bool { return m.Recipient == "li" }) {
				t.Errorf("an empty response produced messages: %+v", r.listMessages())
			}
		})
	}
}

func TestFormAcceptsTextOfAnyLength(t *testing.T) {
	r := newListeningFixture(t)
	r.setResponse(moderator.Response{Form: &card.Form{
		Title: "Revise", Description: strings.Repeat("*", rt.MaxTextChars), Action: "revise",
		Fields: []card.Field{{Name: "text", Label: "New text", InitialValue: strings.Repeat("old ", 5000)}},
	}})
	r.ClickButton("mia", r.postMessage(generalChannel, commentCard), "Comment")
	form := r.waitForPrivateMessage("mia", "New text")
	assert.NotContains(t, form.Text, "old", "the field contains truncated text")
}

func TestLongResponseIsEphemeralAndComplete(t *testing.T) {
	r := newListeningFixture(t)
	body := strings.Repeat("@everyone 주문 데이터베이스를 나눕니다.\n\n", 2000)
	r.setResponse(moderator.Response{Card: &card.Card{Body: body, Buttons: commentCard.Buttons}})
	r.SendCommand("mia", generalChannel, "export")
	last := r.waitForMessage(func(m chat.Message) bool { return len(m.Buttons) > 0 })
	if last.FileContent != body || len(r.listMessages()) != 4 {
		t.Errorf("%d messages, with %d of %d bytes attached", len(r.listMessages()), len(last.FileContent), len(body))
	}
	for _, m := range r.listMessages() {
		if m.Recipient != "mia" || len(m.Mentions) > 0 {
			t.Errorf("a part went to %q and pinged %v", m.Recipient, m.Mentions)
		}
	}
	r.setResponse(moderator.Response{})
	if r.ClickButton("mia", last, "Comment"); r.lastInput().Action != "comment:b1" {
		t.Errorf("unexpected value %+v", r.lastInput())
	}
}

func TestSlowResponseIsDeferred(t *testing.T) {
	t.Parallel()
	card := moderator.Response{Card: &card.Card{Body: "At last."}}
	form, _ := handleCommentForm(command.Input{})
	sendCommand := func(r *fixture) { r.SendCommand("mia", generalChannel, "status") }
	clickButton := func(r *fixture) { r.ClickButton("mia", r.postMessage(generalChannel, commentCard), "Comment") }
	for name, c := range map[string]struct {
		sendInput func(*fixture)
		response  moderator.Response
		expected  string
	}{
		"command": {sendCommand, card, "At last."},
		"click":   {clickButton, card, "At last."},
		"form":    {clickButton, form, "try again"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newListeningFixture(t)
			acknowledged := make(chan struct{})
			r.setHandler(func(command.Input) (moderator.Response, error) {
				<-acknowledged
				return c.response, nil
			})
			c.sendInput(r)
			close(acknowledged)
			r.waitForPrivateMessage("mia", c.expected)
		})
	}
}

func TestEmptyResponseLeavesNoMessage(t *testing.T) {
	r := newListeningFixture(t)
	r.SendCommand("mia", generalChannel, "next")
	r.waitUntil("placeholder deletion", func() bool { return r.CountDeferredResponses() == 0 })
	if len(r.listMessages()) > 0 {
		t.Errorf("unexpected value %+v", r.listMessages())
	}
}

func TestUndeletablePlaceholderIsEditedToDone(t *testing.T) {
	r := newListeningFixture(t)
	acknowledged := make(chan struct{})
	r.setHandler(func(command.Input) (moderator.Response, error) {
		<-acknowledged
		return moderator.Response{}, nil
	})
	r.SendCommand("mia", generalChannel, "next")
	r.FailNextRequests(503)
	close(acknowledged)
	r.waitForPrivateMessage("mia", "Done.")
}

func TestRejectedFormFallsBackToPlainForm(t *testing.T) {
	r := newFixture(t, discordfake.Options{AllowUnacknowledged: true}) // with Lossy, the fake stops waiting at the first rejection
	r.startListening()
	r.setHandler(handleCommentForm)
	card := r.postMessage(generalChannel, commentCard)

	r.RejectNextForms(1)
	r.ClickButton("raj", card, "Comment")
	r.SubmitForm("raj", r.waitForPrivateMessage("raj", "Your comment"), "no rollback plan")
	if in := r.lastInput(); len(in.Values) != 1 || in.Values[0].Text != "no rollback plan" {
		t.Errorf("unexpected value %+v", in)
	}
	r.ClickButton("li", card, "Comment")
	if form := r.waitForPrivateMessage("li", "Your comment"); form.Text != "Your comment" {
		t.Errorf("a later form has the rejected text again: %q", form.Text)
	}

	r.RejectNextForms(1)
	r.ClickButton("mia", card, "Comment")
	r.waitForPrivateMessage("mia", "/roundtable")
}

func TestInternalErrorEchoesSubmittedText(t *testing.T) {
	r := newListeningFixture(t)
	r.setHandler(func(command.Input) (moderator.Response, error) {
		return moderator.Response{}, errors.New("disk full")
	})
	r.SendCommand("mia", generalChannel, "steer Focus on cost")
	if m := r.waitForPrivateMessage("mia", "Focus on cost"); strings.Contains(m.Text, "disk full") || !strings.Contains(r.readLog(), "disk full") {
		t.Errorf("expected the cause only in the log: %q\n%s", m.Text, r.readLog())
	}
}

func TestRedeliveredEventKeepsItsKey(t *testing.T) {
	r := newListeningFixture(t)
	r.SendCommand("mia", generalChannel, "next")
	r.RedeliverLastEvent()
	if in := r.listInputs(); len(in) != 2 || in[0].Key != in[1].Key || len(r.listMessages()) != 0 {
		t.Errorf("inputs %+v, messages %+v", in, r.listMessages())
	}
}

func TestUnauthorizedInputIsRejectedWithReason(t *testing.T) {
	r := newFixture(t, discordfake.Options{Roles: []string{"staff"}})
	r.startListening()
	r.SendCommand("dee", chat.Location{Channel: discordfake.DM}, "status")
	r.waitForPrivateMessage("dee", "direct messages")
	r.SendCommand("eve", chat.Location{Channel: discordfake.OtherGuildChannel}, "status")
	r.waitForPrivateMessage("eve", "[discord] guilds")
	r.GrantRole("raj", "guest")
	r.SendCommand("raj", generalChannel, "start Should we shard?")
	r.waitForPrivateMessage("raj", "[discord] roles")
	r.SendCommand("li", generalChannel, "join")
	r.waitForPrivateMessage("li", "[discord] roles")
	r.InvokeShortcut("sam", r.PostMessage("sam", generalChannel, "Shard?"), "Start roundtable")
	r.waitForPrivateMessage("sam", "[discord] roles")
	if len(r.listInputs()) > 0 {
		t.Fatalf("the bot received %+v", r.listInputs())
	}

	r.SendCommand("raj", generalChannel, "status")
	r.GrantRole("mia", "staff")
	r.SendCommand("mia", generalChannel, "start Should we shard?")
	if len(r.listInputs()) != 2 {
		t.Errorf("the bot received %+v", r.listInputs())
	}
}

func TestSuggestionsRespectDiscordLimits(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	r.suggestions = []command.Suggestion{{Label: "too long", Text: strings.Repeat("x", 101)}}
	for n := range 40 {
		r.suggestions = append(r.suggestions, command.Suggestion{Label: strings.Repeat("😀", 100), Text: fmt.Sprint("ann", n)})
	}
	r.startListening()
	partialValue := command.ArgValue{Name: "with", Text: "an"}
	choices := r.Autocomplete("mia", generalChannel, "start", partialValue)
	if len(choices) != 25 || choices[0].Text != "ann0" {
		t.Errorf("unexpected choices %+v", choices)
	}
	if in := r.lastInput(); r.suggestedArg != "with" || in.Command != "start" || !slices.Equal(in.Values, []command.ArgValue{partialValue}) {
		t.Errorf("asked for %q with %+v", r.suggestedArg, in)
	}
	if choices := r.Autocomplete("eve", chat.Location{Channel: discordfake.OtherGuildChannel}, "start", partialValue); len(choices) > 0 {
		t.Errorf("another server was unexpected choices %+v", choices)
	}
}
