package slack

import (
	"context"
	"errors"

	slackgo "github.com/slack-go/slack"

	"roundtable/bot/relay"
	"roundtable/moderator/card"
	"roundtable/rt"
)

// privateSender sends a message that is visible to one user.
type privateSender func(context.Context, relay.Message) error

// SendPrivateMessage sends content to the response_url replyTo, and falls back to a direct message to recipient.
func (a *Adapter) SendPrivateMessage(ctx context.Context, recipient rt.Person, replyTo string, content card.Card) error {
	responseURLSender, directMessageSender := a.newResponseURLSender(replyTo), a.newDirectMessageSender(recipient)
	return a.sendPrivateCard(ctx, content, responseURLSender, withPlainText(responseURLSender), directMessageSender, withPlainText(directMessageSender))
}

// sendResponse sends content privately at the location of in. A response_url works in channels that the bot has not joined, but
// cannot send an ephemeral message to a thread.
func (a *Adapter) sendResponse(ctx context.Context, in request, content card.Card) {
	primary, fallback := a.newResponseURLSender(in.ReplyTo), a.newEphemeralSender(in.Actor, in.Location)
	// A thread's root message is also displayed in the channel, where its shortcut is usually invoked.
	if in.Location.Thread != "" && in.Location.Thread != in.targetMessage.TS {
		primary, fallback = fallback, primary
	}
	if err := a.sendPrivateCard(ctx, content, primary, fallback, withPlainText(primary), withPlainText(fallback), a.newDirectMessageSender(in.Actor)); err != nil {
		a.config.Log.Warn("sending a response to Slack", "user", in.Actor.ID, "error", err)
	}
}

// sendPrivateCard sends each part of content with the first of senders that succeeds.
func (a *Adapter) sendPrivateCard(ctx context.Context, content card.Card, senders ...privateSender) error {
	texts := a.SplitCard(content)
	for i, text := range texts {
		m := relay.Message{Text: text}
		if i == len(texts)-1 {
			m.Note, m.Buttons = content.Footer, content.Buttons
		}
		err := senders[0](ctx, m)
		for err != nil && len(senders) > 1 {
			senders = senders[1:]
			err = senders[0](ctx, m)
		}
		if err != nil {
			return a.classifyError(err)
		}
	}
	return nil
}

// withPlainText wraps send to omit markdown blocks, which Slack's webhooks reportedly reject.
func withPlainText(send privateSender) privateSender {
	return func(ctx context.Context, m relay.Message) error {
		m.Plain = true
		return send(ctx, m)
	}
}

func (a *Adapter) newResponseURLSender(responseURL string) privateSender {
	return func(ctx context.Context, m relay.Message) error {
		if responseURL == "" {
			return errors.New("no response_url")
		}
		return slackgo.PostWebhookCustomHTTPContext(ctx, responseURL, a.httpClient, &slackgo.WebhookMessage{
			ResponseType: slackgo.ResponseTypeEphemeral,
			Text:         formatPreview(m),
			Blocks:       &slackgo.Blocks{BlockSet: renderBlocks(m, "")},
			UnfurlLinks:  new(false),
			UnfurlMedia:  new(false),
		})
	}
}

func (a *Adapter) newEphemeralSender(recipient rt.Person, location rt.Location) privateSender {
	return func(ctx context.Context, m relay.Message) error {
		_, err := a.api.PostEphemeralContext(ctx, location.Channel, recipient.ID, newContentOption(m, location.Thread), newThreadOption(location))
		return err
	}
}

func (a *Adapter) newDirectMessageSender(recipient rt.Person) privateSender {
	return func(ctx context.Context, m relay.Message) error {
		_, err := a.sendChatMessage(ctx, rt.Location{Channel: recipient.ID}, m)
		return err
	}
}
