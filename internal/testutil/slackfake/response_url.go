package slackfake

import (
	"encoding/json"
	"io"
	"net/http"
	"time"

	"roundtable/internal/testutil/chat"
)

// responseHook is a response_url. It allows 5 uses in 30 minutes, regardless of the bot's channel membership.
type responseHook struct {
	user           *user
	channel        *channel
	clickedMessage *message
	expiresAt      time.Time
	useCount       int
}

func (s *Slack) newResponseURL(sender *user, c *channel, clicked *message) string {
	id := s.newID("hook-")
	s.responseHooks[id] = &responseHook{user: sender, channel: c, clickedMessage: clicked, expiresAt: time.Now().Add(30 * time.Minute)}
	return s.server.URL + "/respond/" + id
}

func (s *Slack) serveResponseURL(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch h := s.responseHooks[r.PathValue("id")]; {
	case h == nil || time.Now().After(h.expiresAt):
		http.Error(w, "expired_url", http.StatusNotFound)
	case h.useCount == 5:
		http.Error(w, "used_url", http.StatusNotFound)
	default:
		h.useCount++
		if err := s.recordRejection("response_url", s.postResponse(h.user, h.channel, h.clickedMessage, body)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(w, "ok")
	}
}

// postResponse adds an ephemeral response to the channel c. Slack documents thread delivery only for public responses.
func (s *Slack) postResponse(recipient *user, c *channel, clicked *message, body []byte) error {
	var response struct {
		Text    string
		Blocks  json.RawMessage
		Type    string `json:"response_type"`
		Replace *bool  `json:"replace_original"`
	}
	if err := json.Unmarshal(body, &response); err != nil {
		return newValidationError("invalid_payload", "%v", err)
	}
	if response.Type == "in_channel" {
		s.reportViolation("a private answer is shown to the whole channel")
	}
	if clicked != nil && (response.Replace == nil || *response.Replace) {
		s.reportViolation("without replace_original:false, an answer overwrites the clicked message")
	}
	content, err := s.parseMessage(response.Text, response.Blocks)
	if err != nil {
		return err
	}
	if s.options.RejectMarkdownResponses && content.markdownBytes > 0 {
		return newAPIError("invalid_blocks")
	}
	m := &message{Message: chat.Message{ID: s.newTimestamp(), Location: chat.Location{Channel: c.name}, Recipient: recipient.name}, channel: c, ephemeral: true}
	m.setContent(content)
	s.addMessage(m)
	return nil
}
