package discord

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/bwmarrin/discordgo"

	"roundtable/moderator/command"
	"roundtable/rt"
)

// interaction replaces the library's type, which omits the channel and loses the data or token if a component type is unknown.
type interaction struct {
	ID      string                    `json:"id"`
	Type    discordgo.InteractionType `json:"type"`
	Token   string                    `json:"token"`
	GuildID string                    `json:"guild_id"`
	Channel channel                   `json:"channel"`
	Member  struct {
		User  user     `json:"user"`
		Roles []string `json:"roles"`
	} `json:"member"`
	// Message is set for a button click, and for the submission of a form that a click opened.
	Message *struct{} `json:"message"`
	Data    struct {
		Name       string        `json:"name"`
		Options    []optionValue `json:"options"`
		TargetID   string        `json:"target_id"`
		Resolved   resolvedData  `json:"resolved"`
		CustomID   string        `json:"custom_id"`
		Components []component   `json:"components"`
		Values     []string      `json:"values"` // the selected options of a menu
	} `json:"data"`
}

type channel struct {
	ID       string                `json:"id"`
	Type     discordgo.ChannelType `json:"type"`
	GuildID  string                `json:"guild_id"`
	ParentID string                `json:"parent_id"`
}

type user struct {
	ID       string `json:"id"`
	Username string `json:"username"`
}

// formatHandle replaces spaces, which an app's username can contain, with underscores.
func (u user) formatHandle() string { return strings.ReplaceAll(u.Username, " ", "_") }

type namedObject struct {
	Name string `json:"name"`
}

// resolvedData maps the IDs in an interaction to their objects.
type resolvedData struct {
	Users       map[string]user            `json:"users"`
	Roles       map[string]namedObject     `json:"roles"`
	Channels    map[string]namedObject     `json:"channels"`
	Messages    map[string]receivedMessage `json:"messages"`
	Attachments map[string]attachment      `json:"attachments"`
}

// optionValue is a subcommand group, subcommand or argument as submitted by the user.
type optionValue struct {
	Name    string                                 `json:"name"`
	Type    discordgo.ApplicationCommandOptionType `json:"type"`
	Value   json.RawMessage                        `json:"value"`
	Focused bool                                   `json:"focused"`
	Options []optionValue                          `json:"options"`
}

// receivedMessage is a message in a Discord API response or event.
type receivedMessage struct {
	ID          string                   `json:"id"`
	Type        discordgo.MessageType    `json:"type"`
	Author      user                     `json:"author"`
	Content     string                   `json:"content"`
	Mentions    []user                   `json:"mentions"`
	Attachments []attachment             `json:"attachments"`
	Embeds      []discordgo.MessageEmbed `json:"embeds"`
	Referenced  *receivedMessage         `json:"referenced_message"`
	Components  []component              `json:"components"`
	// Snapshots are the messages that this one forwards. They have no author.
	Snapshots []struct {
		Message receivedMessage `json:"message"`
	} `json:"message_snapshots"`
}

type component struct {
	CustomID   string      `json:"custom_id"`
	Value      string      `json:"value"`
	Components []component `json:"components"` // of an action row
	Component  *component  `json:"component"`  // of a label
}

// flattenComponents returns the buttons and inputs in layout, recursively.
func flattenComponents(layout []component) []component {
	var leaves []component
	for _, c := range layout {
		if c.Component != nil {
			c = *c.Component
		}
		if c.CustomID != "" {
			leaves = append(leaves, c)
		}
		leaves = append(leaves, flattenComponents(c.Components)...)
	}
	return leaves
}

// findSubcommand returns the invoked subcommand, descending into its group if it has one.
func (i *interaction) findSubcommand() optionValue {
	selected := optionValue{Options: i.Data.Options}
	for selected.Type != discordgo.ApplicationCommandOptionSubCommand && len(selected.Options) > 0 {
		selected = selected.Options[0]
	}
	return selected
}

func (a *Adapter) buildInput(i *interaction) command.Input {
	in := command.Input{
		Key:      i.ID,
		Actor:    i.newPerson(i.Member.User),
		Location: rt.Location{Platform: Platform, Workspace: i.GuildID, Channel: i.Channel.ID},
		ReplyTo:  i.Token,
		Action:   i.Data.CustomID,
	}
	if i.Data.CustomID == menuCustomID && len(i.Data.Values) > 0 {
		in.Action = i.Data.Values[0]
	}
	if (&discordgo.Channel{Type: i.Channel.Type}).IsThread() {
		in.Location.Channel, in.Location.Thread = i.Channel.ParentID, i.Channel.ID
		in.Private = i.Channel.Type == discordgo.ChannelTypeGuildPrivateThread
		// A forum cannot receive an opening card, and a private thread's topic must not appear in the parent channel.
		in.UseCurrentThread = a.isForum(i.Channel.ParentID) || in.Private
	}
	if target, ok := i.Data.Resolved.Messages[i.Data.TargetID]; ok {
		in.Command, in.SourceMessage = findShortcutCommand(i.Data.Name), new(a.buildCheckpoint(target))
		in.Files = target.listFiles()
		return in
	}
	for _, field := range flattenComponents(i.Data.Components) {
		in.Values = append(in.Values, command.ArgValue{Name: field.CustomID, Text: field.Value})
	}
	selected := i.findSubcommand()
	in.Command = selected.Name
	for _, arg := range selected.Options {
		if arg.Type == discordgo.ApplicationCommandOptionAttachment {
			if file, ok := i.Data.Resolved.Attachments[arg.formatValue()]; ok { // absent during autocomplete, which precedes the upload
				in.Files = append(in.Files, file.toModeratorAttachment())
			}
			continue
		}
		text, users := i.Data.Resolved.decodeMarkup(arg.formatValue())
		in.Values = append(in.Values, command.ArgValue{Name: arg.Name, Text: text})
		in.MentionedGroups = append(in.MentionedGroups, i.Data.Resolved.listMentionedRoles(arg.formatValue())...)
		for _, u := range users {
			in.Mentioned = append(in.Mentioned, i.newPerson(u))
		}
	}
	return in
}

// findShortcutCommand returns the command for label. A stale label is returned unchanged, and is later rejected as an unknown
// command.
func findShortcutCommand(label string) string {
	for _, shortcut := range command.ListShortcuts() {
		if shortcut.Label == label {
			return shortcut.Command
		}
	}
	return label
}

// formatValue returns the argument in text command syntax.
func (o optionValue) formatValue() string {
	var text string
	if json.Unmarshal(o.Value, &text) != nil {
		return string(o.Value) // a number or a boolean
	}
	if o.Type == discordgo.ApplicationCommandOptionUser {
		return "<@" + text + ">"
	}
	return text
}

func (i *interaction) newPerson(u user) rt.Person {
	return rt.Person{Platform: Platform, Workspace: i.GuildID, ID: u.ID, Name: u.formatHandle()}
}

var mentionPattern = regexp.MustCompile(`<(@!?|@&|#|a?:\w+:)(\d+)>`)

// decodeMarkup converts the mentions and custom emoji in text to names, and returns the mentioned users. An unresolved ID is
// used as the name.
func (data resolvedData) decodeMarkup(text string) (string, []user) {
	var users []user
	text = mentionPattern.ReplaceAllStringFunc(text, func(match string) string {
		parts := mentionPattern.FindStringSubmatch(match)
		switch kind, id := parts[1], parts[2]; kind {
		case "@", "@!":
			u := user{ID: id, Username: cmp.Or(data.Users[id].Username, id)}
			users = append(users, u)
			return "@" + u.formatHandle()
		case "@&":
			return "@" + cmp.Or(data.Roles[id].Name, id)
		case "#":
			return "#" + cmp.Or(data.Channels[id].Name, id)
		default:
			return strings.TrimPrefix(kind, "a")
		}
	})
	return text, users
}
