package rt

// Platform identifies a chat platform, such as "slack".
type Platform string

// Local is the platform of the web UI and the API, which read the log directly and receive no posts.
const Local Platform = "local"

// Terminal is the prefix of the platform of each terminal session, which prints a card once and cannot edit it.
const Terminal Platform = "terminal"

// Location identifies a channel, or a thread in a channel.
type Location struct {
	Platform  Platform `json:"platform"`
	Workspace string   `json:"workspace,omitempty"`
	Channel   string   `json:"channel"`
	Thread    string   `json:"thread,omitempty"`
}

// ChannelLocation returns l without its thread.
func (l Location) ChannelLocation() Location {
	l.Thread = ""
	return l
}

// LocalChannel is the channel of all Local branches. A project's config grants them access by its channel ID.
var LocalChannel = Location{Platform: Local, Channel: "LOCAL"}

// MessageID is a platform-assigned message identifier.
type MessageID string

// Checkpoint is a copy of the message that a branch was started from.
type Checkpoint struct {
	Message MessageID `json:"message"`
	Author  string    `json:"author"`
	Text    string    `json:"text"`
	// FromParticipant is true if a participant wrote the message.
	FromParticipant bool `json:"from_participant,omitempty"`
}

// SearchScope returns the visibility key for records at location: the channel, or the thread if private is true.
func SearchScope(location Location, private bool) string {
	if private {
		return location.Channel + "/" + location.Thread
	}
	return location.Channel
}

// SetThread stores the thread that the platform opened for the branch.
func (b *Branch) SetThread(thread string) { b.Location.Thread = thread }

// IsVisibleAt reports whether location is in the branch's channel or, for a private branch, is its thread.
func (b *Branch) IsVisibleAt(location Location) bool {
	if b.Private {
		return location == b.Location
	}
	return location.ChannelLocation() == b.Location.ChannelLocation()
}
