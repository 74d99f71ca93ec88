package discordfake

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
)

// failureCounter counts Errorf calls instead of failing the test.
type failureCounter struct {
	testing.TB
	failures atomic.Int32
}

func (l *failureCounter) Errorf(string, ...any) { l.failures.Add(1) }

// sendRequest sends one request with discordgo and returns Discord's error code, or 0.
func sendRequest(t *testing.T, f *Fake, method, path string, body any) int {
	t.Helper()
	s, _ := discordgo.New("Bot " + Token)
	_, err := s.Request(method, f.URL()+"/api/v9"+path, body)
	if apiErr, ok := errors.AsType[*discordgo.RESTError](err); ok {
		return apiErr.Message.Code
	}
	require.NoError(t, err)
	return 0
}

func TestInvalidRequestsFailTheTest(t *testing.T) {
	const messages, commands = "/channels/CHANNEL/messages", "/applications/" + appID + "/guilds/" + GuildID + "/commands"
	yesButton := component{Type: button, Style: 1, Label: "Yes", CustomID: "yes"}
	newOption := func(kind int, name string, required bool, options ...object) object {
		return object{"type": kind, "name": name, "description": "d", "required": required, "options": options}
	}
	newRootCommand := func(options ...object) []object { return []object{newOption(slashCommand, "root", false, options...)} }
	var subcommands []object
	for n := range 26 {
		subcommands = append(subcommands, newOption(subcommandOption, fmt.Sprint("c", n), false))
	}
	for name, c := range map[string]struct {
		method, path string
		body         any
		code         int
	}{
		"2000 code points":  {"POST", messages, object{"content": strings.Repeat("😀", 2000)}, 0},
		"2001 code points":  {"POST", messages, object{"content": strings.Repeat("가", 2001)}, 50035},
		"blank":             {"POST", messages, object{"content": " "}, 50006},
		"long nonce":        {"POST", messages, object{"content": "a", "nonce": strings.Repeat("n", 26)}, 50035},
		"repeated button":   {"POST", messages, object{"components": []component{{Type: actionRow, Components: []component{yesButton, yesButton}}}}, 50035},
		"parsed and listed": {"POST", messages, object{"content": "a", "allowed_mentions": allowedMentions{Parse: []string{"users"}, Users: []string{"1"}}}, 50035},
		"25 subcommands":    {"PUT", commands, newRootCommand(subcommands[:25]...), 0},
		"26 subcommands":    {"PUT", commands, newRootCommand(subcommands...), 50035},
		"capital":           {"PUT", commands, newRootCommand(newOption(subcommandOption, "Next", false)), 50035},
		"required last":     {"PUT", commands, newRootCommand(newOption(stringOption, "a", false), newOption(stringOption, "b", true)), 50035},
		"bare beside a sub": {"PUT", commands, newRootCommand(newOption(stringOption, "topic", false), subcommands[0]), 50035},
		"group in a group":  {"PUT", commands, newRootCommand(newOption(groupOption, "a", false, newOption(groupOption, "b", false))), 50035},
		"unknown token":     {"POST", "/interactions/1/none/callback", object{"type": 6}, 10062},
	} {
		t.Run(name, func(t *testing.T) {
			tb := &failureCounter{TB: t}
			f := New(tb, Options{})
			code := sendRequest(t, f, c.method, strings.Replace(c.path, "CHANNEL", f.ChannelID("general"), 1), c.body)
			if expected := min(c.code, 1); code != c.code || int(tb.failures.Load()) != expected || len(f.Rejections()) != expected {
				t.Errorf("code %d, expected %d; rejections %q", code, c.code, f.Rejections())
			}
		})
	}
}

func TestRequestBodiesAreValidatedAgainstSchema(t *testing.T) {
	if schemas, _ := loadSchemas(); schemas == nil {
		t.Skipf("%s is absent", specFile)
	}
	f := New(&failureCounter{TB: t}, Options{})
	if code := sendRequest(t, f, "POST", "/channels/"+f.ChannelID("general")+"/messages", object{"content": "a", "tts": "yes"}); code != 50035 {
		t.Errorf("got code %d", code)
	}
}

func TestEditNotifiesMentionsAndUnfurlsByDefault(t *testing.T) {
	f := New(t, Options{})
	path := "/channels/" + f.ChannelID("general") + "/messages"
	getMessage := func() chat.Message {
		messages, _ := f.WaitForMessages(t.Context(), func([]chat.Message) bool { return true })
		return messages[0]
	}
	content := "@here <@" + f.UserID("mia") + "> https://example.com"
	sendRequest(t, f, "POST", path, object{"content": content, "allowed_mentions": allowedMentions{}})
	if mentions := getMessage().Mentions; len(mentions) > 0 || f.UnfurlCount() != 1 {
		t.Fatalf("the post mentioned %v, with %d previews", mentions, f.UnfurlCount())
	}
	sendRequest(t, f, "PATCH", path+"/"+getMessage().ID, object{"content": content})
	if m := getMessage(); !slices.Equal(m.Mentions, []string{"@here", "mia"}) || m.EditCount != 1 {
		t.Errorf("after the edit: %+v", m)
	}
}

func TestCallbackTypeMustMatchInteraction(t *testing.T) {
	f := New(&failureCounter{TB: t}, Options{})
	sendCallbacks := func(kind int, bodies ...object) (codes []int) {
		id := getWithLock(f, func() string {
			i := &interaction{kind: kind, id: f.newID(), user: f.ensureUser("mia"), channel: f.ensureChannel("general", textChannel), sentAt: time.Now(), pendingCallbacks: 1}
			f.interactions[i.id] = i
			return i.id
		})
		for _, body := range bodies {
			codes = append(codes, sendRequest(t, f, "POST", "/interactions/"+id+"/"+id+"/callback", body))
		}
		return codes
	}
	input := component{Type: textInput, Style: 2, CustomID: "text", Label: "Text"}
	modal := object{"type": callbackModal, "data": object{"title": "T", "custom_id": "a", "components": []component{{Type: actionRow, Components: []component{input}}}}}
	for name, c := range map[string]struct{ actual, expected []int }{
		"modal":                 {sendCallbacks(interactionCommand, modal), []int{0}},
		"modal after a defer":   {sendCallbacks(interactionCommand, object{"type": callbackDeferredMessage}, modal), []int{0, 40060}},
		"modal after a modal":   {sendCallbacks(interactionModalSubmit, modal), []int{50035}},
		"update for a command":  {sendCallbacks(interactionCommand, object{"type": callbackDeferredUpdate}), []int{50035}},
		"defer of autocomplete": {sendCallbacks(interactionAutocomplete, object{"type": callbackDeferredMessage}), []int{50035}},
	} {
		if !slices.Equal(c.actual, c.expected) {
			t.Errorf("%s: codes %v, expected %v", name, c.actual, c.expected)
		}
	}
}

func TestRenderTextRemovesMarkup(t *testing.T) {
	f := New(t, Options{})
	for content, expected := range map[string]string{
		"## **Approved** by <@" + f.UserID("mia") + ">": "Approved by @mia",
		"a \\*b\\* *c* snake_case_name\n-# small":       "a *b* c snake_case_name\nsmall",
		"```go\nx **= 2 // \\*\n```\n`a_b_`":            "x **= 2 // \\*\na_b_",
		"[the record](<https://example.com/a_b_>)":      "the record (https://example.com/a_b_)",
	} {
		if actual := getWithLock(f, func() string { return f.renderText(content) }); actual != expected {
			t.Errorf("%q renders as %q, expected %q", content, actual, expected)
		}
	}
}
