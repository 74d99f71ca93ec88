package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/slack-go/slack/slackutilsx"

	"roundtable/moderator/command"
)

// messageBody is the content of a message, in an event, a shortcut or the history.
type messageBody struct {
	Text        string
	Files       fileList
	Blocks      []blockNode
	Attachments []attachment
}

// attachment is a pasted table, a forwarded message, an app's card or a link preview.
type attachment struct {
	messageBody
	Pretext, Title string
	Fields         []struct{ Title, Value string }

	Author        string                          `json:"author_name"`
	SourceURL     string                          `json:"from_url"`
	IsShare       bool                            `json:"is_share"`
	IsMessageLink bool                            `json:"is_msg_unfurl"`
	IsAppUnfurl   bool                            `json:"is_app_unfurl"`
	MessageBlocks []struct{ Message messageBody } `json:"message_blocks"`
}

// UnmarshalJSON skips a field of an unexpected type, so that it does not discard the message.
func (a *attachment) UnmarshalJSON(data []byte) error {
	type rawAttachment attachment
	_ = json.Unmarshal(data, (*rawAttachment)(a))
	return nil
}

// renderAttachments returns the markup of the attachments, with a blank line before each.
func (m messageBody) renderAttachments() string {
	var text string
	for _, a := range m.Attachments {
		if part := a.renderMarkup(); part != "" {
			text += "\n\n" + part
		}
	}
	return text
}

// renderEmbedded returns the markup of the tables and attachments that the Text of a person's message omits.
func (m messageBody) renderEmbedded() string {
	var text string
	for _, block := range m.Blocks {
		if block.Type == "table" {
			text += "\n\n" + block.renderTable()
		}
	}
	return text + m.renderAttachments()
}

// renderMarkup returns "" if a is a link preview, which is not user-authored content.
func (a attachment) renderMarkup() string {
	if a.IsShare || a.IsMessageLink {
		return a.renderForwarded()
	}
	if a.SourceURL != "" || a.IsAppUnfurl {
		return ""
	}
	lines := []string{a.Pretext, a.Title, a.Text, renderNodes(a.Blocks, "\n")}
	for _, field := range a.Fields {
		lines = append(lines, field.Title+": "+field.Value)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// renderForwarded returns a block quote, so that the forwarded text is never parsed as a command.
func (a attachment) renderForwarded() string {
	text := a.Text + a.renderEmbedded()
	// The original blocks are preferred, because the text of an app's message is only its notification.
	for _, original := range a.MessageBlocks {
		if blocks := renderNodes(original.Message.Blocks, "\n"); blocks != "" {
			text = blocks + cmp.Or(a.renderAttachments(), original.Message.renderAttachments())
		}
	}
	if text == "" {
		text = renderNodes(a.Blocks, "\n")
	}
	heading := "Forwarded message:"
	if a.Author != "" {
		heading = "Forwarded from " + slackutilsx.EscapeMessage(a.Author) + ":"
	}
	return "&gt; " + strings.ReplaceAll(strings.TrimSpace(heading+"\n"+strings.TrimSpace(text)), "\n", "\n&gt; ")
}

// listFiles returns the files of m and of the forwarded messages in its attachments.
func (m messageBody) listFiles() []command.Attachment {
	files := m.Files.toAttachments()
	for _, a := range m.Attachments {
		files = append(files, a.listFiles()...)
	}
	return files
}
