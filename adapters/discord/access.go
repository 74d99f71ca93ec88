package discord

import (
	"context"
	"errors"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"roundtable/rt"
)

// readPermissions are needed to read a thread's earlier messages.
const readPermissions int64 = discordgo.PermissionViewChannel | discordgo.PermissionReadMessageHistory

// FilterReadable returns the branches whose channel person can read. For a private thread, person must also be a member of it.
func (a *Adapter) FilterReadable(ctx context.Context, person rt.Person, branches []*rt.Branch) (readable []*rt.Branch, err error) {
	state, err := a.fetchPermissionState(ctx, person)
	if err != nil {
		return nil, err
	}
	for _, b := range branches {
		// The error means that the channel was deleted, or is hidden from the bot.
		if permissions, err := state.UserChannelPermissions(person.ID, b.Location.Channel); err != nil || permissions&readPermissions != readPermissions {
			continue
		}
		if b.Private {
			err := a.sendRequest(ctx, http.MethodGet, discordgo.EndpointThreadMember(b.Location.Thread, person.ID), nil, nil)
			if hasCode(err, codeUnknownMember, codeUnknownChannel, codeNoAccess) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		readable = append(readable, b)
	}
	return readable, nil
}

// fetchPermissionState returns the roles and channels of person's guild, with person as its only member.
func (a *Adapter) fetchPermissionState(ctx context.Context, person rt.Person) (*discordgo.State, error) {
	guild, member := new(discordgo.Guild), new(discordgo.Member)
	err := a.sendRequest(ctx, http.MethodGet, discordgo.EndpointGuild(person.Workspace), nil, guild)
	if err == nil {
		err = a.sendRequest(ctx, http.MethodGet, discordgo.EndpointGuildChannels(person.Workspace), nil, &guild.Channels)
	}
	if err == nil {
		err = a.sendRequest(ctx, http.MethodGet, discordgo.EndpointGuildMember(person.Workspace, person.ID), nil, member)
	}
	if err != nil {
		return nil, err
	}
	member.GuildID, member.User = guild.ID, &discordgo.User{ID: person.ID}
	state := discordgo.NewState()
	return state, errors.Join(state.GuildAdd(guild), state.MemberAdd(member))
}
