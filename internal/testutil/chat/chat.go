// Package chat defines the API shared by the Slack and Discord fakes, so that one test scenario runs on both.
package chat

import (
	"context"
	"slices"
	"sync"
)

// Platform is a fake chat platform that simulates user actions. Users and channels are identified by name ("mia", "general") and
// created on first use; "@raj" in a text mentions that user. A method returns once the bot has acknowledged the event, and fails
// the test if the real platform would reject the action. A missing acknowledgement also fails the test, unless the fake's Lossy
// option is set.
type Platform interface {
	Client

	// Config returns the bot's TOML section for this fake, and Env its tokens as NAME=value.
	Config() string
	Env() []string
	// ChannelID and UserID return the IDs used in a config file.
	ChannelID(name string) string
	UserID(name string) string
	// WaitForBot blocks until the bot can receive events.
	WaitForBot()

	// SendCommandWithFile sends a command with file attached.
	SendCommandWithFile(user string, location Location, line string, file File) (acknowledged bool)
	// InvokeShortcut selects label from the context menu of message.
	InvokeShortcut(user string, message Message, label string) (acknowledged bool)
	// PostMessage posts a plain message. In a roundtable's thread, the Slack adapter treats it as a comment.
	PostMessage(user string, location Location, text string, files ...File) Message

	// FailNextRequests responds to the next API requests, of any kind, with statuses, an HTML body and a Retry-After of one second.
	// The requests have no other effect.
	FailNextRequests(statuses ...int)
	// BlockNextPost delays storing and responding to the next post until release is called, even if the client exits first. Later
	// posts are not delayed.
	BlockNextPost() (arrived <-chan struct{}, release func())
}

// Client is the part of a fake platform that sends a user's input and reads messages.
type Client interface {
	// SendCommand sends line, such as "steer Focus on cost", by the platform's command mechanism for location.
	SendCommand(user string, location Location, line string) (acknowledged bool)
	// SendComment sends text to a thread as a comment, which does not steer the roundtable.
	SendComment(user string, location Location, text string) (acknowledged bool)
	ClickButton(user string, message Message, label string) (acknowledged bool)
	// SubmitForm submits form with values in field order.
	SubmitForm(user string, form Message, values ...string) (acknowledged bool)
	// WaitForMessages behaves as MessageLog.WaitForMessages.
	WaitForMessages(ctx context.Context, condition func([]Message) bool) ([]Message, error)
}

// Location identifies a channel by name, or a thread in that channel.
type Location struct {
	Channel string
	Thread  string // the id of the thread's first message
}

// File is an attachment uploaded by a user.
type File struct{ Name, Content string }

// Message is the current visible state of a post, a private response or a form.
type Message struct {
	ID       string
	Location Location
	// Author is a user's name, a participant's name, or empty for the bot's own cards.
	Author string
	// Recipient is the only user who can see the message, or empty if it is public.
	Recipient string
	// Text is all visible text, including footers, with mentions as "@name".
	Text string
	// Buttons lists the labels of the buttons, then of the menu's options. The last MenuSize of them are options.
	Buttons  []string
	MenuSize int
	// Mentions lists every user or group ("@everyone") notified by any version of the message.
	Mentions []string
	// FormTitle is the title of an open form. A validation error in the form is appended to Text.
	FormTitle string
	// FileContent is the content of the first attachment.
	FileContent string
	EditCount   int
}

// MessageLog stores all messages of a fake platform, oldest first. The zero value is ready to use.
type MessageLog struct {
	mu       sync.Mutex
	messages []Message
	changed  chan struct{}
}

// PutMessage appends m, or replaces the message with the same ID.
func (l *MessageLog) PutMessage(m Message) {
	l.applyChange(func() {
		for i := len(l.messages) - 1; i >= 0; i-- {
			if l.messages[i].ID == m.ID {
				l.messages[i] = m
				return
			}
		}
		l.messages = append(l.messages, m)
	})
}

// DeleteMessage removes the message with the given id.
func (l *MessageLog) DeleteMessage(id string) {
	l.applyChange(func() {
		l.messages = slices.DeleteFunc(l.messages, func(m Message) bool { return m.ID == id })
	})
}

func (l *MessageLog) applyChange(apply func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	apply()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// WaitForMessages returns the messages once they satisfy condition, or the current messages and an error when ctx is done.
func (l *MessageLog) WaitForMessages(ctx context.Context, condition func([]Message) bool) ([]Message, error) {
	for {
		l.mu.Lock()
		messages := slices.Clone(l.messages)
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		changed := l.changed
		l.mu.Unlock()

		if condition(messages) {
			return messages, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return messages, ctx.Err()
		}
	}
}
