package chat

// History is the fake platform state that a database dump references. LoadHistory restores it so that the dump's threads can
// resume.
type History struct {
	// UserIDs and ChannelIDs are keyed by name.
	UserIDs        map[string]string `json:"user_ids"`
	ChannelIDs     map[string]string `json:"channel_ids"`
	PrivateThreads []string          `json:"private_threads"`
	Messages       []SavedMessage    `json:"messages"`
}

// SavedMessage is a message of the bot. Recipient is set on an ephemeral message.
type SavedMessage struct {
	ID        string        `json:"id"`
	Channel   string        `json:"channel"`
	Thread    string        `json:"thread,omitempty"`
	Recipient string        `json:"recipient,omitempty"`
	Text      string        `json:"text"`
	Buttons   []SavedButton `json:"buttons,omitempty"`
}

// SavedButton contains the strings in a button's click payload. Value is set only for Slack.
type SavedButton struct {
	Label  string `json:"label"`
	Action string `json:"action"`
	Value  string `json:"value,omitempty"`
}
