package discord

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"roundtable/adapters/internal/platform"
	"roundtable/moderator/command"
	"roundtable/rt"
)

var (
	errExternalFile           = errors.New("it is stored outside Discord")
	errHistoryForbidden       = errors.New("the bot may not read its history; attach the text as a file")
	errNoMessageContentIntent = errors.New("people's messages are hidden from the bot on Discord; attach the text as a file")
)

type attachment struct {
	Filename string `json:"filename"`
	Size     int    `json:"size"`
	URL      string `json:"url"`
}

func (f attachment) toModeratorAttachment() command.Attachment {
	return command.Attachment{Name: f.Filename, SizeBytes: f.Size, Ref: f.URL}
}

var (
	speakerLinePattern = regexp.MustCompile(`^` + speakerPrefix + ` \*\*(.+)\*\*(?:\n|$)`)
	// renderedMarkupPattern matches the escapes and subtext prefixes that rendering adds, and code spans, which are preserved.
	renderedMarkupPattern = regexp.MustCompile("(?ms)\\\\([[:punct:]])|^-# |(```.+?```|`[^`]+`)")
)

// listFiles returns the attachments of r and of the forwarded messages in r.Snapshots.
func (r receivedMessage) listFiles() (files []command.Attachment) {
	for _, file := range r.Attachments {
		files = append(files, file.toModeratorAttachment())
	}
	for _, snapshot := range r.Snapshots {
		files = append(files, snapshot.Message.listFiles()...)
	}
	return files
}

// renderText returns the content and embeds of r, and each of r.Snapshots as a block quote.
func (r receivedMessage) renderText() string {
	text := r.Content
	for _, embed := range r.Embeds {
		if embed.Type == discordgo.EmbedTypeRich { // app content, not a link preview
			text += "\n" + strings.TrimSpace(embed.Title+"\n"+embed.Description)
			for _, field := range embed.Fields {
				text += "\n" + field.Name + ": " + field.Value
			}
		}
	}
	resolved := resolvedData{Users: map[string]user{}}
	for _, u := range r.Mentions {
		resolved.Users[u.ID] = u
	}
	text, _ = resolved.decodeMarkup(text)
	for _, snapshot := range r.Snapshots {
		if forwarded := strings.TrimSpace(snapshot.Message.renderText()); forwarded != "" {
			text += "\n\n> Forwarded message:\n> " + strings.ReplaceAll(forwarded, "\n", "\n> ")
		}
	}
	return text
}

// buildCheckpoint converts m to an rt.Checkpoint with its markup decoded.
func (a *Adapter) buildCheckpoint(m receivedMessage) rt.Checkpoint {
	author, text := m.Author.formatHandle(), strings.TrimSpace(m.renderText())
	if m.Author.ID == a.selfID {
		text = renderedMarkupPattern.ReplaceAllString(strings.ReplaceAll(text, "\u200b", ""), "$1$2")
		if line := speakerLinePattern.FindStringSubmatch(text); line != nil {
			author, text = line[1], text[len(line[0]):]
		}
	}
	return rt.Checkpoint{Message: rt.MessageID(m.ID), Author: author, Text: strings.TrimSpace(text)}
}

// ReadThread returns the messages of the thread at location, oldest first. Error messages are short and user-facing.
func (a *Adapter) ReadThread(ctx context.Context, location rt.Location) ([]command.ThreadMessage, error) {
	messages, err := a.fetchThreadMessages(ctx, location)
	if err != nil {
		return nil, err
	}
	var thread []command.ThreadMessage
	hasEmptyMessages := false
	for _, m := range messages {
		if m.Type == discordgo.MessageTypeThreadStarterMessage && m.Referenced != nil {
			m = *m.Referenced
		}
		if !slices.Contains(userMessageTypes, m.Type) {
			continue
		}
		sentAt, _ := discordgo.SnowflakeTimestamp(m.ID) // Discord generates the ID
		if message := (command.ThreadMessage{Checkpoint: a.buildCheckpoint(m), SentAt: sentAt, Files: m.listFiles()}); message.Text != "" || len(message.Files) > 0 {
			thread = append(thread, message)
		} else if m.Author.ID != a.selfID {
			hasEmptyMessages = true
		}
	}
	if hasEmptyMessages { // caused by a missing Message Content intent, or by an image-only message
		app, err := a.fetchApplication(ctx)
		if err != nil {
			return nil, a.describeReadError(err)
		}
		if app.Flags&messageContentFlags == 0 {
			return nil, errNoMessageContentIntent
		}
	}
	return thread, nil
}

// userMessageTypes lists the message types that are not Discord system messages.
var userMessageTypes = []discordgo.MessageType{
	discordgo.MessageTypeDefault, discordgo.MessageTypeReply, discordgo.MessageTypeChatInputCommand, discordgo.MessageTypeContextMenuCommand,
}

func (a *Adapter) fetchThreadMessages(ctx context.Context, location rt.Location) ([]receivedMessage, error) {
	if location.Thread == "" {
		return nil, platform.ErrNoThread
	}
	var messages []receivedMessage
	for afterID := int64(0); len(messages) < platform.MaxThreadMessages; afterID = parseSnowflake(messages[len(messages)-1].ID) {
		page, err := a.fetchHistoryPage(ctx, location, afterID)
		switch messages = append(messages, page...); {
		case err != nil:
			return nil, a.describeReadError(err)
		case len(messages) == 0: // Discord returns an empty list without the Read Message History permission
			return nil, errHistoryForbidden
		case len(page) < pageSize:
			return messages, nil
		}
	}
	return nil, platform.ErrThreadTooLong
}

// describeReadError converts err from a thread read to a short user-facing error.
func (a *Adapter) describeReadError(err error) error {
	switch {
	case hasCode(err, codeUnknownChannel):
		return errors.New("it was deleted")
	case hasCode(err, codeNoAccess, codeNoPermission):
		return errHistoryForbidden
	}
	a.cfg.Log.Warn("reading a thread", "error", err)
	return errors.New("no answer from Discord; try again")
}

// FetchAttachment downloads attachment, truncated to platform.MaxDownloadBytes. The URL is signed, so no token is sent. Error
// messages are short and user-facing.
func (a *Adapter) FetchAttachment(ctx context.Context, attachment command.Attachment) ([]byte, error) {
	if !platform.IsHostedBy(attachment.Ref, "https://cdn.discordapp.com", "https://media.discordapp.net", a.cfg.APIURL) {
		return nil, errExternalFile
	}
	content, _, err := platform.DownloadFile(ctx, attachment.Ref, "")
	return content, err
}
