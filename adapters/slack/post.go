package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"roundtable/adapters/internal/platform"
	"roundtable/adapters/markdown"
	"roundtable/bot/relay"
	"roundtable/rt"
)

// GetRateLimits returns Slack's documented rate limits for op. Bursts are small because their size is undocumented.
func (a *Adapter) GetRateLimits(location rt.Location, op relay.Op) []relay.RateLimit {
	newLimit := func(key string, perMinute, burst int) relay.RateLimit {
		return relay.RateLimit{Key: key, Interval: platform.ScaleInterval(time.Minute/time.Duration(perMinute), a.config.RateLimitMultiplier), Burst: burst}
	}
	switch op {
	case relay.OpEdit:
		return []relay.RateLimit{newLimit("edit", 50, 5)}
	case relay.OpFind:
		return []relay.RateLimit{newLimit("find", 50, 5)}
	default:
		return []relay.RateLimit{newLimit("post:"+location.Channel, 60, 5), newLimit("post", 300, 20)}
	}
}

// PostMessage sends a message or a file. For a file it returns the file ID, because Slack does not return the containing
// message's ID.
func (a *Adapter) PostMessage(ctx context.Context, location rt.Location, m relay.Message) (rt.MessageID, error) {
	send := a.sendChatMessage
	if m.File != nil {
		send = a.uploadFile
	}
	return a.callWithAutoJoin(ctx, location, func() (string, error) { return send(ctx, location, m) })
}

// callWithAutoJoin runs call, and on not_in_channel joins the channel and retries once. It does not join if location is a
// thread: the bot was a member then, so it was removed deliberately.
func (a *Adapter) callWithAutoJoin(ctx context.Context, location rt.Location, call func() (string, error)) (rt.MessageID, error) {
	id, err := call()
	if location.Thread == "" && extractErrorCode(err) == "not_in_channel" {
		if _, _, _, err = a.api.JoinConversationContext(ctx, location.Channel); err == nil {
			id, err = call()
		}
	}
	return rt.MessageID(id), a.classifyError(err)
}

func (a *Adapter) sendChatMessage(ctx context.Context, location rt.Location, m relay.Message) (string, error) {
	options := []slackgo.MsgOption{
		newContentOption(m, location.Thread),
		newThreadOption(location),
		slackgo.MsgOptionDisableLinkUnfurl(),
		slackgo.MsgOptionDisableMediaUnfurl(),
	}
	if m.Key != "" {
		options = append(options, slackgo.MsgOptionMetadata(slackgo.SlackMetadata{
			EventType: "roundtable_post", EventPayload: map[string]any{"key": m.Key},
		}))
	}
	if m.Speaker != "" {
		options = append(options, slackgo.MsgOptionUsername(m.Speaker))
	}
	_, ts, posted, err := a.api.PostMessageWithResponseContext(ctx, location.Channel, options...)
	switch {
	case err != nil:
		return "", err
	case ts == "":
		return "", errors.New("no timestamp in Slack's response")
	case posted.ThreadTimestamp != location.Thread:
		// Slack can post a reply to a deleted thread in the parent channel.
		if _, _, err := a.api.DeleteMessageContext(ctx, location.Channel, ts); err != nil {
			a.config.Log.Warn("deleting a Slack reply posted outside its thread", "channel", location.Channel, "error", a.classifyError(err))
		}
		return "", slackgo.SlackErrorResponse{Err: "thread_not_found"}
	}
	return ts, nil
}

func newThreadOption(location rt.Location) slackgo.MsgOption {
	if location.Thread == "" {
		return slackgo.MsgOptionCompose()
	}
	return slackgo.MsgOptionTS(location.Thread)
}

// EditMessage replaces the content of message id with m.
func (a *Adapter) EditMessage(ctx context.Context, location rt.Location, id rt.MessageID, m relay.Message) error {
	if location.Thread == string(id) {
		location = location.ChannelLocation()
	}
	// chat.update cannot disable unfurling, so Slack would fetch URLs in partial model output.
	m.Text = markdown.DisableSlackLinks(m.Text, a.formatPermalinkPrefix())
	// Unlike chat.postMessage, chat.update parses the text by default.
	_, _, _, err := a.api.UpdateMessageContext(ctx, location.Channel, string(id), newContentOption(m, location.Thread), slackgo.MsgOptionParse(false))
	return a.classifyError(err)
}

// DeleteMessage removes the bot's message or file id. It returns nil if id is already deleted.
func (a *Adapter) DeleteMessage(ctx context.Context, location rt.Location, id rt.MessageID) (err error) {
	if isTimestamp(id) {
		_, _, err = a.api.DeleteMessageContext(ctx, location.Channel, string(id))
	} else {
		err = a.api.DeleteFileContext(ctx, string(id))
	}
	switch extractErrorCode(err) {
	case "message_not_found", "file_not_found", "file_deleted":
		return nil
	}
	return a.classifyError(err)
}

// isTimestamp reports whether id is a message timestamp rather than a file ID.
func isTimestamp(id rt.MessageID) bool { return strings.Contains(string(id), ".") }

// OpenThread returns rootMessageID without an API call: Slack identifies a thread by its root message.
func (a *Adapter) OpenThread(_ context.Context, _ rt.Location, rootMessageID rt.MessageID, _ string) (string, error) {
	return string(rootMessageID), nil
}

// FormatLink returns the permalink of message id. If id is a file ID, it links to the thread.
func (a *Adapter) FormatLink(location rt.Location, id rt.MessageID) string {
	link := a.formatPermalinkPrefix() + location.Channel
	if !isTimestamp(id) {
		id = ""
	}
	ts := cmp.Or(string(id), location.Thread)
	if ts != "" {
		link += "/p" + strings.Replace(ts, ".", "", 1)
	}
	if location.Thread != "" && ts != location.Thread {
		link += fmt.Sprintf("?thread_ts=%s&cid=%s", location.Thread, location.Channel)
	}
	return link
}

func (a *Adapter) formatPermalinkPrefix() string {
	return strings.TrimSuffix(a.identity.URL, "/") + "/archives/"
}
