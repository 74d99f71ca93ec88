package discord

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"
	"time"

	"github.com/bwmarrin/discordgo"

	"roundtable/bot/relay"
	"roundtable/internal/clock"
	"roundtable/moderator/card"
	"roundtable/rt"
)

const archiveAfterMinutes = 7 * 24 * 60

// resolveChannelID returns the thread ID of location, or else its channel ID. In Discord a thread is a channel.
func resolveChannelID(location rt.Location) string { return cmp.Or(location.Thread, location.Channel) }

// PostMessage sends m with m.Key as the nonce. A retry within a few minutes returns the original message's ID.
func (a *Adapter) PostMessage(ctx context.Context, location rt.Location, m relay.Message) (rt.MessageID, error) {
	body := renderMessage(m)
	body.Nonce, body.EnforceNonce = m.Key, m.Key != ""
	var posted struct {
		ID rt.MessageID `json:"id"`
	}
	err := a.sendWithUnarchive(ctx, location, http.MethodPost, discordgo.EndpointChannelMessages(resolveChannelID(location)), body, &posted)
	// codeUnknownMessage means that an earlier attempt succeeded, and its message was deleted.
	lacksEmbedPermission := len(body.Embeds) > 0 && hasCode(err, codeNoPermission, codeEmptyMessage)
	if hasCode(err, codeUnknownMessage) || lacksEmbedPermission {
		return "", &relay.Error{Kind: relay.Rejected, Err: errors.Unwrap(err)}
	}
	return posted.ID, err
}

// EditMessage replaces the text and buttons of message id, without notifying mentioned users.
func (a *Adapter) EditMessage(ctx context.Context, location rt.Location, id rt.MessageID, m relay.Message) error {
	body := renderMessage(m)
	body.AllowedMentions.Users = nil
	body.Flags = 0 // omitted, to preserve flags that Discord set
	return a.sendWithUnarchive(ctx, location, http.MethodPatch, discordgo.EndpointChannelMessage(resolveChannelID(location), string(id)), body, nil)
}

// DeleteMessage removes the bot's message id. It returns nil if the message is already deleted.
func (a *Adapter) DeleteMessage(ctx context.Context, location rt.Location, id rt.MessageID) error {
	err := a.sendRequest(ctx, http.MethodDelete, discordgo.EndpointChannelMessage(resolveChannelID(location), string(id)), nil, nil)
	if hasCode(err, codeUnknownMessage, codeUnknownChannel) {
		return nil
	}
	return err
}

// sendWithUnarchive sends body. If the thread is archived, it unarchives the thread and retries once.
func (a *Adapter) sendWithUnarchive(ctx context.Context, location rt.Location, method, endpoint string, body messageBody, out any) error {
	err := a.sendRequest(ctx, method, endpoint, body, out)
	if !hasCode(err, codeArchived) {
		return err
	}
	unarchive := discordgo.ChannelEdit{Archived: new(false)}
	if err := a.sendRequest(ctx, http.MethodPatch, discordgo.EndpointChannel(resolveChannelID(location)), unarchive, nil); err != nil {
		return err
	}
	return a.sendRequest(ctx, method, endpoint, body, out)
}

// OpenThread creates a thread on rootMessageID. The thread has the same ID as that message.
func (a *Adapter) OpenThread(ctx context.Context, location rt.Location, rootMessageID rt.MessageID, title string) (string, error) {
	const fallbackName = "Roundtable"
	startThread := func(name string) error {
		return a.sendRequest(ctx, http.MethodPost, discordgo.EndpointChannelMessageThread(location.Channel, string(rootMessageID)),
			discordgo.ThreadStart{Name: name, AutoArchiveDuration: archiveAfterMinutes}, nil)
	}
	err := startThread(cmp.Or(truncateUTF16(rt.CollapseWhitespace(title), maxLabelLength), fallbackName))
	if relayErr, ok := errors.AsType[*relay.Error](err); ok && relayErr.Kind == relay.Rejected && !hasCode(err, codeThreadExists) {
		err = startThread(fallbackName) // Discord and AutoMod reject some names
	}
	switch {
	case err == nil, hasCode(err, codeThreadExists):
		return string(rootMessageID), nil
	case hasCode(err, codeUnknownMessage):
		return "", &relay.Error{Kind: relay.Unreachable, Remediation: "The opening card was deleted, so start again.", Err: errors.Unwrap(err)}
	default:
		return "", err
	}
}

// SendPrivateMessage sends content as a follow-up with the interaction token replyTo, and falls back to a direct message.
func (a *Adapter) SendPrivateMessage(ctx context.Context, person rt.Person, replyTo string, content card.Card) error {
	if replyTo != "" {
		// An immediate follow-up could replace the command's placeholder, which a replica is about to delete.
		_ = clock.Sleep(ctx, time.Second) // on cancellation, the next request fails
		if a.sendFollowUps(ctx, replyTo, a.renderEphemeral(content)) == nil {
			return nil
		}
	}
	var dm discordgo.Channel
	recipient := map[string]string{"recipient_id": person.ID}
	if err := a.sendRequest(ctx, http.MethodPost, discordgo.EndpointUserChannels("@me"), recipient, &dm); err != nil {
		return err
	}
	content.Buttons = nil // checkAccess rejects clicks outside a guild
	for _, part := range a.renderEphemeral(content) {
		part.Flags &^= discordgo.MessageFlagsEphemeral
		if err := a.sendRequest(ctx, http.MethodPost, discordgo.EndpointChannelMessages(dm.ID), part, nil); err != nil {
			return err
		}
	}
	return nil
}

// FormatLink returns the URL of message id, or of location if id is empty.
func (a *Adapter) FormatLink(location rt.Location, id rt.MessageID) string {
	return "https://discord.com/" + path.Join("channels", location.Workspace, resolveChannelID(location), string(id))
}
