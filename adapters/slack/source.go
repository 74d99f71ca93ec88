package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"roundtable/adapters/internal/platform"
	"roundtable/bot/relay"
	"roundtable/moderator/command"
	"roundtable/rt"
)

const fileHost = "https://files.slack.com"

var (
	errDeleted      = errors.New("it was deleted or hidden")
	errExternalFile = errors.New("it is stored outside Slack")
)

// sourceMessage is a Slack message that a branch can start from.
type sourceMessage struct {
	messageBody
	Subtype, User, Username, TS string

	Thread   string                `json:"thread_ts"`
	BotID    string                `json:"bot_id"`
	Bot      struct{ Name string } `json:"bot_profile"`
	Metadata slackgo.SlackMetadata
}

type fileList []struct {
	ID, Name, Title, Filetype string
	Size                      int
}

func isCanvas(filetype string) bool { return filetype == "quip" || filetype == "canvas" }

// canvasMarker is the class of the root element in the HTML of a canvas.
const canvasMarker = "quip-canvas-content"

// toAttachments references files by ID, the only field that Slack sends for a deleted file or one in a shared channel.
func (files fileList) toAttachments() []command.Attachment {
	var attachments []command.Attachment
	for _, f := range files {
		name := cmp.Or(f.Name, f.ID)
		if isCanvas(f.Filetype) { // the extension makes the converter accept an HTML fragment
			name = cmp.Or(f.Title, name) + ".html"
		}
		attachments = append(attachments, command.Attachment{Name: name, SizeBytes: f.Size, Ref: f.ID})
	}
	return attachments
}

// buildCheckpoint converts m to an rt.Checkpoint with its markup decoded.
func (a *Adapter) buildCheckpoint(ctx context.Context, m sourceMessage) rt.Checkpoint {
	author, text := cmp.Or(m.Username, m.Bot.Name), m.Text+m.renderEmbedded()
	if author == "" {
		sender, _ := a.getMember(ctx, m.User) // on error, fall back to the user ID
		author = cmp.Or(sender.Name, m.User)
	}
	if m.BotID != "" { // in an app's message, Text is only the notification preview
		text = cmp.Or(renderNodes(m.Blocks, "\n"), m.Text) + m.renderAttachments()
	}
	text, _ = a.decodeMarkup(ctx, text)
	if m.BotID == a.identity.BotID {
		text = strings.ReplaceAll(text, "\u200b", "")
		if first, rest, _ := strings.Cut(text, "\n"); strings.Trim(first, "*") == m.Username {
			text = strings.TrimSpace(rest) // strip the speaker header
		}
	}
	return rt.Checkpoint{Message: rt.MessageID(m.TS), Author: author, Text: text}
}

// ReadThread returns the messages of the thread at location, oldest first. Error messages are short and user-facing.
func (a *Adapter) ReadThread(ctx context.Context, location rt.Location) ([]command.ThreadMessage, error) {
	if location.Thread == "" {
		return nil, platform.ErrNoThread
	}
	var messages []sourceMessage
	for cursor := ""; ; {
		page, nextCursor, err := a.fetchHistoryPage(ctx, location, "", cursor)
		if err != nil {
			return nil, a.describeReadError(err)
		}
		if cursor != "" { // every page repeats the thread's root message
			page = slices.DeleteFunc(page, func(m sourceMessage) bool { return m.TS == location.Thread })
		}
		if messages = append(messages, page...); len(messages) >= platform.MaxThreadMessages {
			return nil, platform.ErrThreadTooLong
		}
		if cursor = nextCursor; cursor == "" {
			break
		}
	}
	var thread []command.ThreadMessage
	for _, m := range messages {
		unixSeconds, _ := strconv.ParseFloat(m.TS, 64) // Slack generates the timestamp
		message := command.ThreadMessage{Checkpoint: a.buildCheckpoint(ctx, m), SentAt: time.Unix(int64(unixSeconds), 0), Files: m.listFiles()}
		if message.Text = strings.TrimSpace(message.Text); (message.Text != "" || len(message.Files) > 0) && m.Subtype != "tombstone" {
			thread = append(thread, message)
		}
	}
	return thread, nil
}

// fetchAttachments fetches the files of the message at ts. It returns an error only if a retry can succeed.
func (a *Adapter) fetchAttachments(ctx context.Context, location rt.Location, ts string) ([]command.Attachment, error) {
	location.Thread = cmp.Or(location.Thread, ts)
	unixSeconds, _, _ := strings.Cut(ts, ".")
	page, _, err := a.fetchHistoryPage(ctx, location, unixSeconds, "")
	if err = a.classifyError(err); relay.IsTransient(err) {
		return nil, fmt.Errorf("reading a mention's files: %w", err)
	} else if err != nil {
		a.config.Log.Warn("fetching a mention's files", "channel", location.Channel, "error", err)
	}
	for _, m := range page {
		if m.TS == ts {
			return m.listFiles(), nil
		}
	}
	return nil, nil
}

// FetchAttachment downloads attachment, truncated to platform.MaxDownloadBytes. Error messages are short and user-facing.
func (a *Adapter) FetchAttachment(ctx context.Context, attachment command.Attachment) ([]byte, error) {
	file, _, _, err := a.api.GetFileInfoContext(ctx, attachment.Ref, 0, 0)
	switch {
	case err != nil:
		return nil, a.describeReadError(err)
	case file.Mode == "tombstone", file.Mode == "hidden_by_limit":
		return nil, errDeleted
	case file.IsExternal, !platform.IsHostedBy(file.URLPrivate, fileHost, a.config.APIURL):
		return nil, errExternalFile
	}
	content, contentType, err := platform.DownloadFile(ctx, file.URLPrivate, a.config.BotToken)
	// Slack serves its sign-in page with status 200. Only the length distinguishes it from an HTML file. A canvas is rendered on
	// request, so its length differs too.
	isCanvasContent := isCanvas(file.Filetype) && bytes.Contains(content, []byte(canvasMarker))
	if strings.HasPrefix(contentType, "text/html") && !isCanvasContent && len(content) != min(file.Size, platform.MaxDownloadBytes) {
		return nil, platform.ErrWebPage
	}
	return content, err
}

// describeReadError converts err from a thread or file read to a short user-facing error.
func (a *Adapter) describeReadError(err error) error {
	switch extractErrorCode(err) {
	case "file_deleted", "thread_not_found":
		return errDeleted
	case "file_not_found", "not_visible", "access_denied", "channel_not_found", "not_in_channel":
		return errors.New("the bot cannot see it; invite the bot to the channel")
	}
	err = a.classifyError(err)
	a.config.Log.Warn("reading a thread or file from Slack", "error", err)
	if relayErr, ok := errors.AsType[*relay.Error](err); ok && relayErr.Kind == relay.Unauthorized {
		return errors.New("the Slack app needs reinstalling from its current manifest")
	}
	return errors.New("no answer from Slack; try again")
}
