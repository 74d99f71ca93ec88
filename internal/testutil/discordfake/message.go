package discordfake

import (
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"roundtable/internal/sliceutil"
	"roundtable/internal/testutil/chat"
)

// Message flags.
const (
	flagNoEmbeds  = 1 << 2
	flagHasThread = 1 << 5
	flagEphemeral = 1 << 6
)

// Component types.
const (
	actionRow   = 1
	button      = 2
	selectMenu  = 3
	textInput   = 4
	textDisplay = 10
	container   = 17
	label       = 18
)

type message struct {
	id             string
	channel        *channel
	author         *user
	recipient      string // name of the only user who can see it
	content        string
	embeds         []embed
	flags          int
	files          []*attachment
	starterMessage *message // set on a thread's starter notice
	forward        *message // the message that this one forwards
	mentions       []string
	// layouts holds the components of each version, because a user may click an outdated version.
	layouts [][]component
}

type component struct {
	Type       int          `json:"type"`
	CustomID   string       `json:"custom_id,omitempty"`
	Label      string       `json:"label,omitempty"`
	Style      int          `json:"style,omitempty"`
	Value      string       `json:"value,omitempty"`
	Content    string       `json:"content,omitempty"`
	MaxLength  int          `json:"max_length,omitempty"`
	Components []component  `json:"components,omitempty"`
	Options    []menuOption `json:"options,omitempty"`
}

type menuOption struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

type embed struct {
	Type        string `json:"type"`
	Description string `json:"description"`
}

// messageParams is the body of a create or edit request. Omitted fields are nil.
type messageParams struct {
	Content         *string          `json:"content"`
	Components      *[]component     `json:"components"`
	Embeds          []embed          `json:"embeds"`
	Flags           *int             `json:"flags"`
	AllowedMentions *allowedMentions `json:"allowed_mentions"`
	Nonce           string           `json:"nonce"`
	EnforceNonce    bool             `json:"enforce_nonce"`
}

type allowedMentions struct {
	Parse []string `json:"parse"`
	Users []string `json:"users"`
	Roles []string `json:"roles"`
}

func isLengthInRange(text string, minimum, maximum int) bool {
	n := utf8.RuneCountInString(text)
	return n >= minimum && n <= maximum
}

func getValueOrDefault[T any](pointer *T, fallback T) T {
	if pointer == nil {
		return fallback
	}
	return *pointer
}

func (m *message) currentLayout() []component {
	if len(m.layouts) == 0 {
		return nil
	}
	return m.layouts[len(m.layouts)-1]
}

// writeMessage validates d and saves it as the next version of m, creating m if it has no ID.
func (f *Fake) writeMessage(m *message, d messageParams, file *attachment) *apiError {
	content, layout := strings.TrimSpace(getValueOrDefault(d.Content, m.content)), getValueOrDefault(d.Components, m.currentLayout())
	flags, allowed := getValueOrDefault(d.Flags, m.flags), getValueOrDefault(d.AllowedMentions, allowedMentions{Parse: []string{"users", "roles", "everyone"}})
	switch {
	case !isLengthInRange(content, 0, 2000):
		return newValidationError("content is over 2000 characters")
	case content == "" && len(d.Embeds) == 0 && len(layout) == 0 && file == nil && len(m.files) == 0:
		return newAPIError(http.StatusBadRequest, 50006, "Cannot send an empty message").markViolation()
	case len(d.Embeds) > 0 && f.options.DenyEmbeds:
		return newAPIError(http.StatusForbidden, 50013, "Missing Permissions")
	case len(d.Embeds) > 10, !isLengthInRange(joinDescriptions(d.Embeds, ""), 0, 6000),
		slices.ContainsFunc(d.Embeds, func(e embed) bool { return !isLengthInRange(e.Description, 1, 4096) }):
		return newValidationError("embeds are over 10, over 6000 characters in total, or have a description outside 1 to 4096")
	case !isLengthInRange(d.Nonce, 0, 25):
		return newValidationError("nonce is over 25 characters")
	case m.flags&^flags != 0:
		return newValidationError("flags %d drop some of the message's %d", flags, m.flags)
	case len(allowed.Users) > 100,
		len(allowed.Users) > 0 && slices.Contains(allowed.Parse, "users"),
		len(allowed.Roles) > 0 && slices.Contains(allowed.Parse, "roles"):
		return newValidationError("allowed_mentions is too long, or both parses and lists a kind")
	}
	if apiErr := validateButtons(layout); apiErr != nil {
		return apiErr
	}
	if m.id == "" {
		m.id = f.newID()
		f.addMessage(m)
	}
	m.content, m.flags, m.layouts = content, flags, append(m.layouts, layout)
	if d.Embeds != nil {
		m.embeds = sliceutil.Map(d.Embeds, func(e embed) embed { return embed{"rich", e.Description} })
	}
	if file != nil {
		m.files = []*attachment{f.storeFile(file)}
	}
	for _, name := range f.listNotified(content, allowed) {
		if !slices.Contains(m.mentions, name) {
			m.mentions = append(m.mentions, name)
		}
	}
	if flags&flagNoEmbeds == 0 && bareLinkPattern.MatchString(content) {
		f.counts.unfurls++
	}
	f.log.PutMessage(f.renderMessage(m))
	return nil
}

func joinDescriptions(embeds []embed, separator string) string {
	return strings.Join(sliceutil.Map(embeds, func(e embed) string { return e.Description }), separator)
}

func isValidMenu(menu component) bool {
	return isLengthInRange(menu.CustomID, 1, 100) && len(menu.Options) >= 1 && len(menu.Options) <= 25 &&
		!slices.ContainsFunc(menu.Options, func(o menuOption) bool { return !isLengthInRange(o.Label, 1, 100) || !isLengthInRange(o.Value, 1, 100) })
}

func validateButtons(rows []component) *apiError {
	if len(rows) > 5 {
		return newValidationError("over 5 rows of components")
	}
	used := map[string]bool{}
	for _, row := range rows {
		if row.Type != actionRow || len(row.Components) < 1 || len(row.Components) > 5 {
			return newValidationError("a row must hold 1 to 5 buttons")
		}
		for _, b := range row.Components {
			if b.Type == selectMenu {
				if len(row.Components) > 1 || !isValidMenu(b) || used[b.CustomID] {
					return newValidationError("a select menu needs its own row, a unique custom_id and 1 to 25 options of 1 to 100 characters")
				}
			} else if b.Type != button || b.Style < 1 || b.Style > 4 || !isLengthInRange(b.Label, 1, 80) || !isLengthInRange(b.CustomID, 1, 100) || used[b.CustomID] {
				return newValidationError("button %q needs a style, a label of 1 to 80 and a unique custom_id of 1 to 100", b.Label)
			}
			used[b.CustomID] = true
		}
	}
	return nil
}

func (f *Fake) addMessage(m *message) {
	f.messages[m.id] = m
	m.channel.history = append(m.channel.history, m)
}

func (f *Fake) removeMessage(m *message) {
	delete(f.messages, m.id)
	for _, file := range m.files {
		delete(f.files, file.id)
	}
	m.channel.history = slices.DeleteFunc(m.channel.history, func(other *message) bool { return other == m })
	f.log.DeleteMessage(m.id)
}

// renderMessage returns m as displayed to users.
func (f *Fake) renderMessage(m *message) chat.Message {
	rendered := chat.Message{
		ID: m.id, Location: m.channel.location(), Author: m.author.Name, Recipient: m.recipient,
		Mentions: slices.Clone(m.mentions), EditCount: max(len(m.layouts)-1, 0),
	}
	content := m.content
	if len(m.embeds) > 0 && m.flags&flagNoEmbeds == 0 {
		content = strings.TrimSpace(content + "\n" + joinDescriptions(m.embeds, "\n"))
	}
	if m.author.ID == botID {
		rendered.Author = ""
		if header := authorHeaderPattern.FindStringSubmatch(content); header != nil {
			rendered.Author, content = f.renderText(header[1]), content[len(header[0]):]
		}
	}
	rendered.Text = f.renderText(content)
	for _, row := range m.currentLayout() {
		for _, b := range row.Components {
			if b.Type == button {
				rendered.Buttons = append(rendered.Buttons, b.Label)
			}
			for _, option := range b.Options {
				rendered.Buttons = append(rendered.Buttons, option.Label)
				rendered.MenuSize++
			}
		}
	}
	if len(m.files) > 0 {
		rendered.FileContent = m.files[0].content
	}
	return rendered
}

func (f *Fake) encodeMessage(m *message) object {
	layout, attachments, mentions := m.currentLayout(), []object{}, []*user{}
	if f.faults.newComponents {
		layout = append(slices.Clone(layout), component{Type: container})
	}
	for _, file := range m.files {
		attachments = append(attachments, f.encodeFile(file))
	}
	for _, match := range mentionPattern.FindAllStringSubmatch(m.content, -1) {
		if u := f.users[match[2]]; u != nil {
			mentions = append(mentions, u)
		}
	}
	snapshots := []object{}
	if m.forward != nil {
		original := f.encodeMessage(m.forward)
		snapshots = append(snapshots, object{"message": object{
			"type": 0, "content": original["content"], "attachments": original["attachments"], "mentions": original["mentions"],
		}})
	}
	return object{
		"id": m.id, "type": 0, "channel_id": m.channel.id, "author": m.author, "flags": m.flags,
		"content": strings.ReplaceAll(m.content, "\u200b", ""), // Discord may remove characters
		"embeds":  append([]embed{}, m.embeds...), "components": layout, "attachments": attachments, "mentions": mentions, "message_snapshots": snapshots,
	}
}

// encodeHistoryMessage encodes m for the history. Users' content is omitted without the Message Content intent, unless it
// mentions the bot.
func (f *Fake) encodeHistoryMessage(m *message) object {
	const threadStarter = 21
	o := f.encodeMessage(m)
	if m.starterMessage != nil {
		o["type"], o["referenced_message"] = threadStarter, nil
		if f.messages[m.starterMessage.id] != nil {
			o["referenced_message"] = f.encodeHistoryMessage(m.starterMessage)
		}
	}
	if m.author.ID != botID && !f.options.MessageContent && !strings.Contains(m.content, "<@"+botID+">") {
		o["content"], o["attachments"] = "", []object{}
		if m.forward != nil {
			o["message_snapshots"] = []object{{"message": object{"type": 0, "content": ""}}}
		}
	}
	return o
}
