package harness

import (
	"slices"
	"strings"

	"roundtable/internal/testutil/chat"
)

// RunFirstRound starts a deliberative roundtable as mia, waits for round 1 to finish, and returns the thread.
func (r *Conversation) RunFirstRound() *Conversation {
	r.t.Helper()
	thread := r.StartRoundtable("mia", "start --mode deliberative Shard orders?")
	thread.ExpectMessage("Over to you after round 1")
	return thread
}

// ApproveFirstItem proposes text as item 1 and has the participants and mia approve it.
func (r *Conversation) ApproveFirstItem(text string) {
	r.t.Helper()
	r.SendAndExpect("mia", "propose "+text, "Item 1 waits for mia")
	r.SendAndExpect("mia", "vote approve", "Item 1: approved")
}

// CreateDecision runs a roundtable on topic that approves item, and returns its thread.
func (r *Conversation) CreateDecision(topic, item string) *Conversation {
	r.t.Helper()
	thread := r.StartRoundtable("mia", topic)
	thread.ExpectMessage("Over to you")
	thread.ApproveFirstItem(item)
	thread.ExpectMessage("Adopt posts the summary")
	return thread
}

// ExpectAttachment waits for a file at r.Location that contains text, and returns its content.
func (r *Conversation) ExpectAttachment(text string) (content string) {
	r.t.Helper()
	r.WaitUntil("a file with "+text, func(messages []chat.Message) bool {
		return slices.ContainsFunc(messages, func(m chat.Message) bool {
			content = m.FileContent
			return m.Location == r.Location && strings.Contains(m.FileContent, text)
		})
	})
	return content
}

// ExpectFormError waits for an error that contains reason. Slack shows it in the form, and Discord in a message.
func (r *Conversation) ExpectFormError(user, reason string) (response chat.Message) {
	r.t.Helper()
	r.WaitUntil("a form error with "+reason, func(messages []chat.Message) bool {
		return slices.ContainsFunc(messages, func(m chat.Message) bool {
			response = m
			return m.Recipient == user && ContainsAll(m.Text, reason)
		})
	})
	return response
}
