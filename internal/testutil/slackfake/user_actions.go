package slackfake

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"roundtable/internal/testutil/chat"
)

// SendCommand sends line as a slash command. Threads do not support slash commands, so if location.Thread is set it mentions the
// bot.
func (s *Slack) SendCommand(user string, location chat.Location, line string) bool {
	s.t.Helper()
	if location.Thread != "" {
		return s.SendComment(user, location, "@"+botName+" "+line)
	}
	ack, acknowledged := s.performAction(func() []delivery {
		sender, c := s.ensureUser(user), s.ensureChannel(location.Channel)
		if sender.external || !s.useScope("commands") {
			s.t.Fatalf("slackfake: %s has no /roundtable command", user)
		}
		name := c.name
		if c.kind == "im" {
			name = "directmessage"
		}
		return []delivery{{kind: slashCommand, payload: object{
			"team_id": sender.team, "api_app_id": appID, "is_enterprise_install": "false",
			"channel_id": c.id, "channel_name": name, "user_id": sender.id, "user_name": sender.name,
			"command": "/roundtable", "text": s.encodeUserText(line, true),
			"response_url": s.newResponseURL(sender, c, nil), "trigger_id": s.newTrigger(sender, location),
		}}}
	})
	if len(ack) > 0 {
		s.withLock(func() {
			_ = s.recordRejection("a command's acknowledgement", s.postResponse(s.ensureUser(user), s.ensureChannel(location.Channel), nil, ack))
		})
	}
	return acknowledged
}

// SendCommandWithFile sends line and file in a message that mentions the bot, because slash commands accept no attachments.
func (s *Slack) SendCommandWithFile(user string, location chat.Location, line string, file chat.File) bool {
	s.t.Helper()
	_, acknowledged := s.postUserMessage(user, location, "@"+botName+" "+line, nil, file)
	return acknowledged
}

// SendComment posts text as PostMessage does, and reports whether the bot acknowledged the event.
func (s *Slack) SendComment(user string, location chat.Location, text string) bool {
	s.t.Helper()
	_, acknowledged := s.postUserMessage(user, location, text, nil)
	return acknowledged
}

// PostMessage posts text and files as user at location. In text, "@roundtable" mentions
// the bot, and "[label](url)" is a link.
func (s *Slack) PostMessage(user string, location chat.Location, text string, files ...chat.File) chat.Message {
	s.t.Helper()
	posted, _ := s.postUserMessage(user, location, text, nil, files...)
	return posted
}

// PostMessageWithAttachments posts text with attachments, a JSON array that encodes, for example, a table or a forwarded
// message.
func (s *Slack) PostMessageWithAttachments(user string, location chat.Location, text, attachments string) chat.Message {
	s.t.Helper()
	posted, _ := s.postUserMessage(user, location, text, json.RawMessage(attachments))
	return posted
}

func (s *Slack) postUserMessage(user string, location chat.Location, text string, attachments json.RawMessage, files ...chat.File) (posted chat.Message, acknowledged bool) {
	s.t.Helper()
	_, acknowledged = s.performAction(func() []delivery {
		c := s.ensureChannel(location.Channel)
		if location.Thread != "" && s.findMessage(c, location.Thread) == nil {
			s.t.Fatalf("slackfake: there is no thread at %v", location)
		}
		m := &message{Message: chat.Message{ID: s.newTimestamp(), Location: location, Author: user, Text: text}, channel: c}
		m.payload = object{"type": "message", "user": s.ensureUser(user).id, "team": s.ensureUser(user).team, "text": s.encodeUserText(text, false)}
		if c.shared {
			m.payload["user_team"] = s.ensureUser(user).team
		}
		if attachments != nil {
			m.payload["attachments"] = attachments
		}
		if len(files) > 0 {
			var shared []object
			for _, f := range files {
				shared = append(shared, s.shareFile(s.newID("F"), f, m))
			}
			m.FileContent, m.payload["files"], m.payload["subtype"] = files[0].Content, shared, "file_share"
			delete(m.payload, "team")
		}
		s.addMessage(m)
		posted = m.Message
		copies := slices.Concat(s.newMentionEvent(m), s.newMessageEvent(c, m.payload))
		for i := range copies {
			copies[i].dropFirstAttempt = s.faults.loseDelivery
		}
		s.faults.loseDelivery = false
		return copies
	})
	return posted, acknowledged
}

// InvokeShortcut invokes the manifest's shortcut with label on targetMessage.
func (s *Slack) InvokeShortcut(user string, targetMessage chat.Message, label string) bool {
	s.t.Helper()
	_, acknowledged := s.performAction(func() []delivery {
		m := s.findMessage(s.ensureChannel(targetMessage.Location.Channel), targetMessage.ID)
		i := slices.IndexFunc(s.shortcuts, func(c shortcut) bool { return c.Name == label })
		if m == nil || m.ephemeral || i < 0 || s.ensureUser(user).external || !s.useScope("commands") {
			s.t.Fatalf("slackfake: %s has no shortcut %q on message %s", user, label, targetMessage.ID)
		}
		payload := mergeObjects(m.payload)
		if s.hasReplies(m) {
			payload["thread_ts"] = m.ID
		}
		return []delivery{{kind: interactive, payload: mergeObjects(s.newInteraction("message_action", user, m.Location), object{
			"callback_id": s.shortcuts[i].Callback, "channel": object{"id": m.channel.id, "name": m.channel.name},
			"message": payload, "message_ts": m.ID, "response_url": s.newResponseURL(s.ensureUser(user), m.channel, nil),
		})}}
	})
	return acknowledged
}

// EditMessage sets the text of a user's message. If text mentions the bot, app_mention is sent again.
func (s *Slack) EditMessage(original chat.Message, text string) {
	s.t.Helper()
	s.performAction(func() []delivery {
		m := s.findMessage(s.ensureChannel(original.Location.Channel), original.ID)
		if m == nil || m.payload["bot_id"] != nil {
			s.t.Fatalf("slackfake: nobody can edit message %s", original.ID)
		}
		m.Text = text
		changed := s.recordEdit(m, object{"text": s.encodeUserText(text, false)})
		return slices.Concat(s.newMentionEvent(m), s.newMessageEvent(m.channel, changed))
	})
}

// ClickButton clicks the button with label in the version of targetMessage, even if the message has since been edited.
func (s *Slack) ClickButton(user string, targetMessage chat.Message, label string) bool {
	s.t.Helper()
	_, acknowledged := s.performAction(func() []delivery {
		m := s.findMessage(s.ensureChannel(targetMessage.Location.Channel), targetMessage.ID)
		if m == nil || m.Recipient != "" && m.Recipient != user {
			s.t.Fatalf("slackfake: %s cannot see message %s", user, targetMessage.ID)
		}
		buttons := m.buttonVersions[targetMessage.EditCount]
		i := slices.IndexFunc(buttons, func(b button) bool { return b.label == label })
		if i < 0 {
			s.t.Fatalf("slackfake: no button %q among %q", label, targetMessage.Buttons)
		}
		action := object{"block_id": buttons[i].blockID, "action_id": buttons[i].actionID, "action_ts": s.newTimestamp()}
		if buttons[i].isOption {
			action["type"], action["selected_option"] = "static_select", object{"value": buttons[i].value}
		} else {
			action["type"], action["value"] = "button", buttons[i].value
		}
		payload := s.newInteraction("block_actions", user, m.Location)
		container := object{"type": "message", "message_ts": m.ID, "channel_id": m.channel.id, "is_ephemeral": m.ephemeral}
		// Slack does not store ephemeral messages, so their payload has no thread_ts.
		if !m.ephemeral {
			payload["message"] = m.payload
			if m.Location.Thread != "" || s.hasReplies(m) {
				container["thread_ts"] = m.rootID()
			}
		}
		maps.Copy(payload, object{
			"container": container, "channel": object{"id": m.channel.id, "name": m.channel.name},
			"response_url": s.newResponseURL(s.ensureUser(user), m.channel, m),
			"actions":      []object{action},
		})
		return []delivery{{kind: interactive, payload: payload}}
	})
	return acknowledged
}

// performAction delivers a user action and returns the last acknowledgement payload. acknowledged is true if any delivery was
// acknowledged.
func (s *Slack) performAction(buildDeliveries func() []delivery) (ack json.RawMessage, acknowledged bool) {
	s.t.Helper()
	if !s.waitForBot() && !s.options.AllowUnacknowledged {
		s.t.Fatalf("slackfake: %v", errNotConnected)
	}
	var deliveries []delivery
	s.withLock(func() {
		deliveries = buildDeliveries()
		s.transport.lastDeliveries = deliveries
	})
	for _, d := range deliveries {
		if payload, ok := s.deliverWithRetries(d); ok {
			ack, acknowledged = payload, true
		}
	}
	return ack, acknowledged
}

func (s *Slack) newInteraction(kind, user string, location chat.Location) object {
	sender := s.ensureUser(user)
	return object{
		"type": kind, "api_app_id": appID, "team": object{"id": TeamID}, "trigger_id": s.newTrigger(sender, location),
		"user": object{"id": sender.id, "username": sender.name, "name": sender.name, "team_id": sender.team},
	}
}

func (s *Slack) newMentionEvent(m *message) []delivery {
	text, _ := m.payload["text"].(string)
	mentioned := strings.Contains(text, "<@"+s.ensureUser(botName).id+">")
	if !mentioned || m.channel.botAbsent || m.channel.kind == "im" || !s.isSubscribed("app_mention", "app_mentions:read") {
		return nil
	}
	payload := mergeObjects(m.payload)
	if s.options.OmitMentionFiles {
		delete(payload, "files")
		delete(payload, "subtype")
	}
	return s.newEvent(m.channel, payload, object{"type": "app_mention"})
}

func (s *Slack) newMessageEvent(c *channel, payload object) []delivery {
	if c.botAbsent || !s.isSubscribed("message."+c.kind, c.kind+":history") {
		return nil
	}
	return s.newEvent(c, payload, object{"channel_type": strings.TrimSuffix(c.kind, "s")})
}

func (s *Slack) newEvent(c *channel, payload, extra object) []delivery {
	return []delivery{{kind: eventsAPI, payload: object{
		"type": "event_callback", "team_id": TeamID, "api_app_id": appID, "event_id": s.newID("Ev"),
		"event_time": time.Now().Unix(), "is_ext_shared_channel": c.shared,
		"event": mergeObjects(payload, extra, object{"channel": c.id, "event_ts": payload["ts"]}),
	}}}
}

func mergeObjects(objects ...object) object {
	result := object{}
	for _, o := range objects {
		maps.Copy(result, o)
	}
	return result
}

var (
	entityEncoder        = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	composerTokenPattern = regexp.MustCompile(`\[([^\]]+)\]\((https?://[^\s)]+)\)|https?://\S*[\w/]|\B[@#]\w([\w.-]*\w)?`)
)

// encodeUserText encodes text as Slack's composer does. includeNames adds names to mentions, as in slash commands.
func (s *Slack) encodeUserText(text string, includeNames bool) string {
	return composerTokenPattern.ReplaceAllStringFunc(entityEncoder.Replace(text), func(token string) string {
		name, label := token[1:], ""
		if includeNames {
			label = "|" + name
		}
		switch token[0] {
		case '[':
			link := composerTokenPattern.FindStringSubmatch(token)
			return "<" + link[2] + "|" + link[1] + ">"
		case '#':
			if c := s.channels.byName[name]; c != nil {
				return "<#" + c.id + label + ">"
			}
			return token
		case '@':
			if groupMentionPattern.MatchString(token) {
				return "<!" + name + ">"
			}
			if group, ok := s.userGroups[name]; ok {
				return "<!subteam^" + group.id + "|@" + name + ">"
			}
			return "<@" + s.ensureUser(name).id + label + ">"
		}
		return "<" + token + ">"
	})
}
