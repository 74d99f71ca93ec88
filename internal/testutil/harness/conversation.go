package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"roundtable/internal/testutil/chat"
)

// Conversation simulates users in one channel or thread of a fake platform. Each message satisfies at most one expectation.
type Conversation struct {
	t          testing.TB
	platform   chat.Client
	Location   chat.Location
	matchedIDs *sync.Map
}

// NewConversation returns the conversation in the named channel of platform.
func NewConversation(t testing.TB, platform chat.Client, name string) *Conversation {
	return &Conversation{t, platform, chat.Location{Channel: name}, &sync.Map{}}
}

// SendCommand sends line as a command from user.
func (r *Conversation) SendCommand(user, line string) { r.platform.SendCommand(user, r.Location, line) }

// SendComment sends text as a comment from user, which does not steer the roundtable.
func (r *Conversation) SendComment(user, text string) { r.platform.SendComment(user, r.Location, text) }

// StartRoundtable sends line, which must start a roundtable, and returns the roundtable's thread.
func (r *Conversation) StartRoundtable(user, line string) *Conversation {
	r.t.Helper()
	r.SendCommand(user, line)
	return r.ExpectThread("🏛️ Roundtable")
}

// ExpectThread waits for a new opening card that contains texts and for the first message in its thread, and returns the thread.
func (r *Conversation) ExpectThread(texts ...string) *Conversation {
	r.t.Helper()
	thread := r.WithLocation(chat.Location{Channel: r.Location.Channel})
	thread.Location.Thread = thread.ExpectMessage(texts...).ID
	thread.WaitUntil("a thread", func(messages []chat.Message) bool { return len(thread.filterPublic(messages)) > 0 })
	return thread
}

// WithLocation returns the conversation at location on the same platform.
func (r *Conversation) WithLocation(location chat.Location) *Conversation {
	return &Conversation{r.t, r.platform, location, r.matchedIDs}
}

// WaitUntil waits until the platform's messages satisfy condition, and fails the test after Timeout.
func (r *Conversation) WaitUntil(description string, condition func([]chat.Message) bool) []chat.Message {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), Timeout)
	defer cancel()
	messages, err := r.platform.WaitForMessages(ctx, condition)
	if err != nil {
		r.t.Fatalf("timed out waiting for %s, in:\n%s", description, FormatTranscript(messages))
	}
	return messages
}

func (r *Conversation) waitForMatch(description string, texts []string, match func(chat.Message) bool) (found chat.Message) {
	r.t.Helper()
	r.WaitUntil(fmt.Sprintf("%s with %q", description, texts), func(messages []chat.Message) bool {
		return slices.ContainsFunc(messages, func(m chat.Message) bool {
			found = m
			_, seen := r.matchedIDs.Load(m.ID)
			return !seen && match(m) && ContainsAll(m.Text, texts...)
		})
	})
	r.matchedIDs.Store(found.ID, nil)
	return found
}

// ContainsAll reports whether text, with markup removed, contains all of parts.
func ContainsAll(text string, parts ...string) bool {
	text = markupStripper.Replace(text)
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// One fake keeps the Markdown delimiters for emphasis and code, and the other removes them.
var markupStripper = strings.NewReplacer("**", "", "`", "", "\u200b", "")

// ExpectMessage waits for a new public message at r.Location that contains all of texts.
func (r *Conversation) ExpectMessage(texts ...string) chat.Message {
	r.t.Helper()
	return r.waitForMatch("a message", texts, func(m chat.Message) bool { return m.Location == r.Location && m.Recipient == "" })
}

// ExpectPrivateMessage waits for a new private message to user that contains all of texts.
func (r *Conversation) ExpectPrivateMessage(user string, texts ...string) chat.Message {
	r.t.Helper()
	return r.waitForMatch("a private message to "+user, texts, func(m chat.Message) bool { return m.Recipient == user && m.FormTitle == "" })
}

// SendAndExpect sends the command line and waits for a public message that contains all of texts.
func (r *Conversation) SendAndExpect(user, line string, texts ...string) chat.Message {
	r.t.Helper()
	r.SendCommand(user, line)
	return r.ExpectMessage(texts...)
}

// SendAndExpectPrivate sends the command line and waits for a private response that contains all of texts.
func (r *Conversation) SendAndExpectPrivate(user, line string, texts ...string) chat.Message {
	r.t.Helper()
	r.SendCommand(user, line)
	return r.ExpectPrivateMessage(user, texts...)
}

// ExportFile sends the export command in source and returns the content of the file posted at r.Location.
func (r *Conversation) ExportFile(user string, source *Conversation) string {
	r.t.Helper()
	source.SendCommand(user, "export")
	return r.waitForMatch("a file", nil, func(m chat.Message) bool { return m.Location == r.Location && m.Author == "" && m.FileContent != "" }).FileContent
}

// ExpectFullRecord waits for a new decision record and returns the export that user then requests.
func (r *Conversation) ExpectFullRecord(user string) string {
	r.t.Helper()
	r.ExpectRecord()
	return r.ExportFile(user, r)
}

// ExpectRecord waits for a new decision record and returns the concatenated text of its messages.
func (r *Conversation) ExpectRecord() string {
	r.t.Helper()
	last := r.ExpectMessage("Adopt posts the summary")
	var text string
	for _, m := range r.ListMessages() {
		if ContainsAll(m.Text, "Decision record:") {
			text = ""
		}
		if text += m.Text + "\n"; m.ID == last.ID {
			break
		}
	}
	return text
}

// OpenForm clicks the button with label and waits for its form.
func (r *Conversation) OpenForm(user string, message chat.Message, label string) chat.Message {
	r.t.Helper()
	r.platform.ClickButton(user, message, label)
	return r.ExpectForm(user)
}

// ExpectForm waits for a new form shown to user.
func (r *Conversation) ExpectForm(user string) chat.Message {
	r.t.Helper()
	return r.waitForMatch("a form for "+user, nil, func(m chat.Message) bool { return m.Recipient == user && m.FormTitle != "" })
}

// FillForm clicks the button with label and submits its form with values.
func (r *Conversation) FillForm(user string, message chat.Message, label string, values ...string) {
	r.t.Helper()
	r.platform.SubmitForm(user, r.OpenForm(user, message, label), values...)
}

// ClickButton clicks the button with label on message.
func (r *Conversation) ClickButton(user string, message chat.Message, label string) {
	r.platform.ClickButton(user, message, label)
}

// ExpectEdit waits until the message with the given id contains all of texts.
func (r *Conversation) ExpectEdit(id string, texts ...string) (found chat.Message) {
	r.t.Helper()
	r.WaitUntil(fmt.Sprintf("an edit with %q", texts), func(messages []chat.Message) bool {
		return slices.ContainsFunc(messages, func(m chat.Message) bool { found = m; return m.ID == id && ContainsAll(m.Text, texts...) })
	})
	return found
}

// ListMessages returns the current public messages at r.Location.
func (r *Conversation) ListMessages() []chat.Message { return r.filterPublic(r.ListAllMessages()) }

// ListAllMessages returns all messages on the platform, including private ones.
func (r *Conversation) ListAllMessages() []chat.Message {
	return r.WaitUntil("", func([]chat.Message) bool { return true })
}

// ListMessagesBy returns the messages at r.Location whose author is name. Slack uploads files under the bot's name, so a file is
// attributed to the author of the preceding message.
func (r *Conversation) ListMessagesBy(name string) (found []chat.Message) {
	author := ""
	for _, m := range r.ListMessages() {
		if m.Author != "" || m.FileContent == "" {
			author = m.Author
		}
		if author == name {
			found = append(found, m)
		}
	}
	return found
}

func (r *Conversation) filterPublic(messages []chat.Message) []chat.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m chat.Message) bool { return m.Location != r.Location || m.Recipient != "" })
}

// CountMessages returns the number of public messages at r.Location that contain text.
func (r *Conversation) CountMessages(text string) int {
	return len(slices.DeleteFunc(r.ListMessages(), func(m chat.Message) bool { return !ContainsAll(m.Text, text) }))
}

// FormatTranscript formats messages as human-readable text.
func FormatTranscript(messages []chat.Message) string {
	var out strings.Builder
	for _, m := range messages {
		header := "──── #" + m.Location.Channel
		if m.Location.Thread != "" {
			header = "──── thread"
		}
		for _, part := range [][2]string{{"", m.Author}, {"only for ", m.Recipient}, {"form ", m.FormTitle}, {"pings ", strings.Join(m.Mentions, " ")}} {
			if part[1] != "" {
				header += " · " + part[0] + part[1]
			}
		}
		fmt.Fprintf(&out, "%s\n%s\n", header, m.Text)
		if m.FileContent != "" {
			fmt.Fprintf(&out, "(a file of %d bytes)\n", len(m.FileContent))
		}
		visibleCount := len(m.Buttons) - m.MenuSize
		if visibleCount > 0 {
			fmt.Fprintf(&out, "[ %s ]\n", strings.Join(m.Buttons[:visibleCount], " ] [ "))
		}
		if m.MenuSize > 0 {
			fmt.Fprintf(&out, "[ More ▾ %s ]\n", strings.Join(m.Buttons[visibleCount:], " | "))
		}
		out.WriteString("\n")
	}
	return out.String()
}
