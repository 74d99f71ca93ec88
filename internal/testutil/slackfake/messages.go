package slackfake

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"roundtable/internal/testutil/chat"
)

// pageSize is small so that tests detect a client that ignores the pagination cursor.
const pageSize = 15

type message struct {
	chat.Message
	channel *channel
	// payload is the message's API representation. It is replaced, never mutated, after it has been sent.
	payload        object
	metadata       json.RawMessage
	buttonVersions [][]button // indexed by Edits
	ephemeral      bool
	locked         bool
}

func (m *message) rootID() string { return cmp.Or(m.Location.Thread, m.ID) }

func (m *message) setContent(c renderedContent) {
	m.Text, m.Buttons, m.MenuSize = c.text(), nil, 0
	for _, b := range c.buttons {
		m.Buttons = append(m.Buttons, b.label)
		if b.isOption {
			m.MenuSize++
		}
	}
	m.buttonVersions = append(m.buttonVersions, c.buttons)
	m.Mentions = slices.Clone(m.Mentions)
	for _, name := range c.mentions {
		if !slices.Contains(m.Mentions, name) {
			m.Mentions = append(m.Mentions, name)
		}
	}
}

func (s *Slack) findMessage(c *channel, ts string) *message {
	for _, m := range slices.Backward(s.messages) {
		if m.ID == ts && m.channel == c {
			return m
		}
	}
	return nil
}

func (s *Slack) hasReplies(root *message) bool {
	return slices.ContainsFunc(s.messages, func(m *message) bool { return m.Location.Thread == root.ID && !m.ephemeral })
}

func (s *Slack) addMessage(m *message) {
	m.payload = mergeObjects(m.payload, object{"ts": m.ID})
	if m.Location.Thread != "" {
		m.payload["thread_ts"] = m.Location.Thread
	}
	s.messages = append(s.messages, m)
	s.log.PutMessage(m.Message)
}

// recordEdit applies fields to m and returns the message_changed event.
func (s *Slack) recordEdit(m *message, fields object) object {
	previous := m.payload
	m.payload = mergeObjects(previous, fields, object{"edited": object{"ts": s.newTimestamp()}})
	m.EditCount++
	s.log.PutMessage(m.Message)
	return object{"type": "message", "subtype": "message_changed", "hidden": true, "ts": s.newTimestamp(), "message": m.payload, "previous_message": previous}
}

func (s *Slack) removeMessages(shouldRemove func(*message) bool) {
	s.messages = slices.DeleteFunc(s.messages, func(m *message) bool {
		if shouldRemove(m) {
			s.log.DeleteMessage(m.ID)
		}
		return shouldRemove(m)
	})
}

// newBotMessage returns an empty bot message at the location that Slack resolves channelID and thread to.
func (s *Slack) newBotMessage(channelID, thread string) (*message, error) {
	c, err := s.getJoinedChannel(channelID)
	if err != nil {
		return nil, err
	}
	switch root := s.findMessage(c, thread); {
	case c.archived:
		return nil, newAPIError("is_archived")
	case thread == "":
	case root == nil && s.options.StrictThreads:
		return nil, newAPIError("thread_not_found")
	case root == nil:
		thread = ""
	case root.locked:
		return nil, newAPIError("restricted_action_thread_locked")
	case root.Location.Thread != "":
		return nil, newValidationError("cannot_reply_to_message", "thread_ts is a reply's")
	}
	return &message{
		Message: chat.Message{ID: s.newTimestamp(), Location: chat.Location{Channel: c.name, Thread: thread}, Recipient: c.owner},
		channel: c,
		payload: object{"type": "message", "bot_id": botID, "user": s.ensureUser(botName).id, "team": TeamID},
	}, nil
}

// publishMessage stores the bot's message m and sends its event to the bot.
func (s *Slack) publishMessage(m *message) error {
	s.addMessage(m)
	s.echoMessage(m.channel, m.payload)
	if s.faults.dropResponse {
		s.faults.dropResponse = false
		return errResponseDropped
	}
	return nil
}

var eventTypePattern = regexp.MustCompile(`^[\w-]+$`)

func (s *Slack) postMessage(c apiRequest) (object, error) {
	channelID := c.Get("channel")
	if recipient := s.users.byID[channelID]; recipient != nil {
		channelID = s.ensureChannel(DM(recipient.name).Channel).id
	}
	m, err := s.newBotMessage(channelID, c.Get("thread_ts"))
	if err != nil {
		return nil, err
	}
	if err := s.checkRateLimit("posts to "+channelID, 60, 5); err != nil {
		return nil, err
	}
	if s.faults.postsToReject > 0 {
		s.faults.postsToReject--
		return nil, newAPIError("invalid_blocks")
	}
	content, err := s.parseRequestContent(c)
	if err != nil {
		return nil, err
	}
	if content.hasLinks && (c.isTrue("unfurl_links") || c.isTrue("unfurl_media") || !c.Has("unfurl_links") || !c.Has("unfurl_media")) {
		s.reportViolation("a link would unfurl in %.80q", content.text())
	}
	if m.Author = c.Get("username"); m.Author != "" {
		if err := s.requireScope("chat:write.customize"); err != nil {
			return nil, err
		}
		m.payload = object{"type": "message", "subtype": "bot_message", "bot_id": botID, "username": m.Author}
	}
	if c.Has("metadata") {
		var metadata struct {
			Type string `json:"event_type"`
		}
		if m.metadata = []byte(c.Get("metadata")); json.Unmarshal(m.metadata, &metadata) != nil {
			return nil, newValidationError("invalid_metadata_format", "%s", m.metadata)
		}
		if !eventTypePattern.MatchString(metadata.Type) {
			m.metadata = nil
		}
	}
	m.payload["text"], m.payload["blocks"] = c.Get("text"), expandBlocks(c.Get("blocks"))
	m.setContent(content)
	err = s.publishMessage(m)
	return object{"channel": channelID, "ts": m.ID, "message": m.payload}, err
}

func (s *Slack) postEphemeral(c apiRequest) (object, error) {
	m, err := s.newBotMessage(c.Get("channel"), c.Get("thread_ts"))
	if err != nil {
		return nil, err
	}
	recipient := s.users.byID[c.Get("user")]
	if recipient == nil {
		return nil, newAPIError("user_not_in_channel")
	}
	content, err := s.parseRequestContent(c)
	if err != nil {
		return nil, err
	}
	m.Recipient, m.ephemeral = recipient.name, true
	m.setContent(content)
	if m.Location.Thread == "" || s.hasReplies(s.findMessage(m.channel, m.Location.Thread)) {
		s.addMessage(m)
	}
	return object{"message_ts": m.ID}, nil
}

// getBotMessage returns the message that c identifies. It fails with errorCode if the bot is not the author.
func (s *Slack) getBotMessage(c apiRequest, errorCode string) (*message, error) {
	ch, err := s.getJoinedChannel(c.Get("channel"))
	if err != nil {
		return nil, err
	}
	m := s.findMessage(ch, c.Get("ts"))
	if m == nil || m.ephemeral {
		return nil, newAPIError("message_not_found")
	}
	if m.payload["bot_id"] == nil {
		return nil, newValidationError(errorCode, "it is %s's", m.Author)
	}
	return m, nil
}

func (s *Slack) updateMessage(c apiRequest) (object, error) {
	m, err := s.getBotMessage(c, "cant_update_message")
	if err != nil {
		return nil, err
	}
	if size := len(c.Get("text")); size > maxTextLength {
		return nil, newValidationError("msg_too_long", "text of %d bytes", size)
	}
	content, err := s.parseRequestContent(c)
	if err != nil {
		return nil, err
	}
	m.Author = "" // an edit resets a custom username
	m.setContent(content)
	s.echoMessage(m.channel, s.recordEdit(m, object{"text": c.Get("text"), "blocks": expandBlocks(c.Get("blocks"))}))
	return object{"channel": m.channel.id, "ts": m.ID, "message": m.payload}, nil
}

func (s *Slack) deleteMessage(c apiRequest) (object, error) {
	m, err := s.getBotMessage(c, "cant_delete_message")
	if err != nil {
		return nil, err
	}
	s.removeMessages(func(other *message) bool { return other == m })
	s.echoMessage(m.channel, object{"type": "message", "subtype": "message_deleted", "hidden": true, "ts": s.newTimestamp(), "deleted_ts": m.ID})
	return object{"channel": m.channel.id, "ts": m.ID}, nil
}

func (s *Slack) parseRequestContent(c apiRequest) (renderedContent, error) {
	if c.isTrue("link_names") || c.Get("parse") == "full" {
		s.reportViolation("link_names and parse=full turn any @name into a ping")
	}
	if utf8.RuneCountInString(c.Get("text")) > maxTextLength {
		return renderedContent{}, newValidationError("msg_too_long", "Slack would split the text into several messages")
	}
	return s.parseMessage(c.Get("text"), []byte(c.Get("blocks")))
}

// listHistory lists a channel newest first, or a thread oldest first with its root message on every page.
func (s *Slack) listHistory(c apiRequest) (object, error) {
	ch, err := s.getJoinedChannel(c.Get("channel"))
	if err != nil {
		return nil, err
	}
	if err := s.requireScope(ch.kind + ":history"); err != nil {
		return nil, err
	}
	thread := c.Get("ts")
	if thread != "" && s.findMessage(ch, thread) == nil {
		return nil, newAPIError("thread_not_found")
	}
	oldest, err := strconv.ParseFloat(cmp.Or(c.Get("oldest"), "0"), 64)
	if err != nil || oldest < 0 {
		return nil, newValidationError("invalid_ts_oldest", "%q", c.Get("oldest"))
	}
	matches := []object{}
	for _, m := range s.messages {
		timestamp, _ := strconv.ParseFloat(m.ID, 64)
		if m.channel == ch && !m.ephemeral && (m.ID == thread || m.Location.Thread == thread && timestamp > oldest) {
			payload := m.payload
			if c.isTrue("include_all_metadata") && m.metadata != nil {
				payload = mergeObjects(payload, object{"metadata": m.metadata})
			}
			matches = append(matches, payload)
		}
	}
	if thread == "" {
		slices.Reverse(matches)
	}
	start, _ := strconv.Atoi(c.Get("cursor"))
	end, next := min(start+pageSize, len(matches)), ""
	if end < len(matches) {
		next = strconv.Itoa(end)
	}
	page := matches[min(start, end):end]
	if thread != "" && start > 0 {
		page = slices.Concat(matches[:1], page)
	}
	return object{"messages": page, "has_more": next != "", "response_metadata": object{"next_cursor": next}}, nil
}
