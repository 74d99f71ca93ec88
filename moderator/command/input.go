package command

import (
	"time"

	"roundtable/rt"
)

// Input is one user event. Exactly one of Text, ThreadReply, Command and Action is set.
type Input struct {
	// Key is the idempotency key: equal across deliveries of one event, and unique within the platform.
	Key   string    `json:"key"`
	Actor rt.Person `json:"actor"`
	// Location is where the event occurred. An Action names its own branch, but a new branch still starts here.
	Location rt.Location `json:"location"`
	// Branch is set by an interface that addresses branches by ID instead of by thread.
	Branch rt.BranchID `json:"branch"`
	// ReplyTo is optional platform data for sending Actor a private message later.
	ReplyTo string `json:"reply_to"`

	// Text is a line addressed to the bot, with mentions converted to "@handle".
	Text string `json:"text"`
	// ThreadReply is a reply not addressed to the bot. It is a comment in a branch and is ignored elsewhere.
	ThreadReply string `json:"thread_reply"`
	// Command is a Spec.Name, from a platform that collects the arguments itself.
	Command string `json:"command"`
	// Action is a Button.Action or a Form.Action.
	Action string `json:"action"`

	// Values holds the arguments of Command, or the fields of a Form.
	Values []ArgValue `json:"values"`
	// Mentioned holds the users that the "@handle" strings in Text and Values refer to.
	Mentioned []rt.Person `json:"mentioned"`
	// MentionedGroups holds the Slack user groups or Discord roles that they refer to.
	MentionedGroups []Group `json:"mentioned_groups,omitempty"`
	// SourceMessage is the message that a shortcut was run on.
	SourceMessage *rt.Checkpoint `json:"source_message"`
	// Files lists the attachments of SourceMessage or of the command.
	Files []Attachment `json:"files"`
	// UseCurrentThread makes `start` use the thread at Location, if the platform cannot create another.
	UseCurrentThread bool `json:"use_current_thread"`
	// Private is true if the thread at Location is hidden from the rest of its channel.
	Private bool `json:"private"`

	// FromStartForm is true if the topic in Values comes from a start form, where users also type commands.
	FromStartForm bool `json:"from_start_form"`
	// IsCommand is true if the user has confirmed that Text is a command, not a topic or a comment.
	IsCommand bool `json:"is_command"`
	// EndsDescendants is true if the user has confirmed that the command may archive open descendants.
	EndsDescendants bool `json:"ends_descendants"`
	// AllowMissingDocuments is true if the user has confirmed that the command may run without the documents that cannot be read.
	AllowMissingDocuments bool `json:"allow_missing_documents"`
}

// Group is a platform's named set of users. Name has no "@", and may contain spaces.
type Group struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Attachment is a file on a platform. Its content is fetched on demand.
type Attachment struct {
	Name      string `json:"name"`
	SizeBytes int    `json:"size_bytes"`
	// Ref is the platform-specific handle for fetching the file.
	Ref string `json:"ref"`
}

// ThreadMessage is a message of a thread that is read as material.
type ThreadMessage struct {
	rt.Checkpoint
	SentAt time.Time
	Files  []Attachment
}

// Shortcut is a command in a message's context menu.
type Shortcut struct {
	Label   string // at most 24 characters
	Summary string // at most 50 characters
	Command string
}

// ListShortcuts returns all shortcuts. The response to each is a Form.
func ListShortcuts() []Shortcut {
	return []Shortcut{
		{"Start roundtable", "Debate this message and its files", "start"},
		{"Start chat", "Talk this message over with one participant", "chat"},
	}
}

// ArgValue is the name and unparsed text of one argument.
type ArgValue struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Suggestion is an autocomplete option for an argument.
type Suggestion struct {
	Label string // at most 100 characters
	Text  string
}
