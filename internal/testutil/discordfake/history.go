package discordfake

import (
	"slices"

	"roundtable/internal/testutil/chat"
)

// LoadHistory adds the users, channels, threads and messages of history. Call it before the bot connects.
func (f *Fake) LoadHistory(history chat.History) {
	f.withLock(func() {
		for name, id := range history.UserIDs {
			f.users[id] = &user{ID: id, Name: name, roles: []string{}}
		}
		for name, id := range history.ChannelIDs {
			f.channels[id] = &channel{id: id, name: name, guild: GuildID, kind: textChannel}
		}
		for _, saved := range history.Messages {
			m := &message{id: saved.ID, channel: f.loadChannel(history, saved), author: f.users[botID], recipient: saved.Recipient, content: saved.Text}
			if saved.Recipient != "" {
				m.flags = flagEphemeral
			}
			row := component{Type: actionRow}
			for _, b := range saved.Buttons {
				row.Components = append(row.Components, component{Type: button, Label: b.Label, CustomID: b.Action})
			}
			m.layouts = [][]component{{row}}
			f.addMessage(m)
			f.log.PutMessage(f.renderMessage(m))
		}
	})
}

// loadChannel returns the channel or thread of saved, and creates the thread on its first use.
func (f *Fake) loadChannel(history chat.History, saved chat.SavedMessage) *channel {
	parent := f.ensureChannel(saved.Channel, textChannel)
	if saved.Thread == "" {
		return parent
	}
	if thread := f.channels[saved.Thread]; thread != nil {
		return thread
	}
	if root := f.messages[saved.Thread]; root != nil {
		root.flags |= flagHasThread
	}
	kind := publicThread
	if slices.Contains(history.PrivateThreads, saved.Thread) {
		kind = privateThread
	}
	return f.newThread(saved.Thread, parent, kind, "a thread")
}
