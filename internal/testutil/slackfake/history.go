package slackfake

import "roundtable/internal/testutil/chat"

// LoadHistory adds the users, channels and messages of history. Call it before the bot connects.
func (s *Slack) LoadHistory(history chat.History) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, id := range history.UserIDs {
		s.users.add(name, id, &user{id: id, name: name, team: TeamID})
	}
	for name, id := range history.ChannelIDs {
		s.channels.add(name, id, &channel{id: id, name: name, kind: "channels"})
	}
	for _, saved := range history.Messages {
		m := &message{
			Message: chat.Message{ID: saved.ID, Location: chat.Location{Channel: saved.Channel, Thread: saved.Thread}, Recipient: saved.Recipient, Text: saved.Text},
			channel: s.ensureChannel(saved.Channel), ephemeral: saved.Recipient != "", buttonVersions: make([][]button, 1),
			payload: object{"type": "message", "bot_id": botID, "user": s.ensureUser(botName).id, "team": TeamID, "text": saved.Text},
		}
		for _, b := range saved.Buttons {
			m.Buttons = append(m.Buttons, b.Label)
			m.buttonVersions[0] = append(m.buttonVersions[0], button{label: b.Label, actionID: b.Action, value: b.Value})
		}
		s.addMessage(m)
	}
}
