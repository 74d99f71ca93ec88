package slack

import (
	"context"
	"strings"

	slackgo "github.com/slack-go/slack"

	"roundtable/rt"
)

// FilterReadable returns the branches in channels that person has joined, in public channels unless person is a guest, and in
// the person's own direct conversation with the bot.
func (a *Adapter) FilterReadable(ctx context.Context, person rt.Person, branches []*rt.Branch) (readable []*rt.Branch, err error) {
	isReadable, err := a.fetchJoinedChannels(ctx, person.ID)
	if err != nil {
		return nil, a.classifyError(err)
	}
	var user *slackgo.User
	for _, b := range branches {
		channelID := b.Location.Channel
		if _, isKnown := isReadable[channelID]; strings.HasPrefix(channelID, "D") {
			// A direct conversation with the bot has one user, who is therefore the creator of its branches.
			isReadable[channelID] = person.Is(b.Creator)
		} else if !isKnown {
			if user == nil {
				user, err = a.api.GetUserInfoContext(ctx, person.ID)
			}
			if err == nil {
				isReadable[channelID], err = a.canBrowseChannel(ctx, user, channelID)
			}
			if err != nil {
				return nil, a.classifyError(err)
			}
		}
		if isReadable[channelID] {
			readable = append(readable, b)
		}
	}
	return readable, nil
}

// fetchJoinedChannels returns the set of channels that have userID as a member. Private ones are limited to those of the bot.
func (a *Adapter) fetchJoinedChannels(ctx context.Context, userID string) (map[string]bool, error) {
	joined := map[string]bool{}
	parameters := slackgo.GetConversationsForUserParameters{UserID: userID, Types: []string{"public_channel", "private_channel"}, Limit: 999}
	for {
		channels, nextCursor, err := a.api.GetConversationsForUserContext(ctx, &parameters)
		for _, channel := range channels {
			joined[channel.ID] = true
		}
		if parameters.Cursor = nextCursor; err != nil || nextCursor == "" {
			return joined, err
		}
	}
}

// canBrowseChannel reports whether user can read channelID without being a member.
func (a *Adapter) canBrowseChannel(ctx context.Context, user *slackgo.User, channelID string) (bool, error) {
	if user.IsRestricted || user.IsUltraRestricted || user.TeamID != a.identity.TeamID {
		return false, nil
	}
	channel, err := a.api.GetConversationInfoContext(ctx, &slackgo.GetConversationInfoInput{ChannelID: channelID})
	if extractErrorCode(err) == "channel_not_found" {
		return false, nil
	}
	return err == nil && !channel.IsPrivate && !channel.IsMpIM, err
}
