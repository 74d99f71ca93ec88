package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"roundtable/moderator/command"
	"roundtable/rt"
)

// memberPageSize is Discord's maximum for one page of a guild's members.
const memberPageSize = 1000

// listMentionedRoles returns the roles in markup, named as decodeMarkup writes them.
func (data resolvedData) listMentionedRoles(markup string) (roles []command.Group) {
	for _, token := range mentionPattern.FindAllStringSubmatch(markup, -1) {
		if kind, id := token[1], token[2]; kind == "@&" {
			roles = append(roles, command.Group{ID: id, Name: cmp.Or(data.Roles[id].Name, id)})
		}
	}
	return roles
}

// ListGroupMembers returns the guild members with the role roleID. Error messages are short and user-facing.
func (a *Adapter) ListGroupMembers(ctx context.Context, location rt.Location, roleID string) (people []rt.Person, err error) {
	for after := "0"; ; {
		var page []struct {
			User struct {
				user
				Bot bool `json:"bot"`
			} `json:"user"`
			Roles []string `json:"roles"`
		}
		endpoint := fmt.Sprintf("%s?limit=%d&after=%s", discordgo.EndpointGuildMembers(location.Workspace), memberPageSize, after)
		if err := a.sendRequest(ctx, http.MethodGet, endpoint, nil, &page); hasCode(err, discordgo.ErrCodeMissingAccess) {
			return nil, errors.New("the bot needs the Server Members intent, which is a switch in Discord's developer portal")
		} else if err != nil {
			a.cfg.Log.Warn("listing a role's members", "role", roleID, "error", err)
			return nil, errors.New("no answer from Discord; try again")
		}
		for _, m := range page {
			// The role @everyone has the guild's ID, and is not listed in Roles.
			if after = m.User.ID; !m.User.Bot && (roleID == location.Workspace || slices.Contains(m.Roles, roleID)) {
				people = append(people, rt.Person{Platform: Platform, Workspace: location.Workspace, ID: m.User.ID, Name: m.User.formatHandle()})
			}
		}
		if len(page) < memberPageSize || len(people) > rt.MaxExtraVoters {
			return people, nil
		}
	}
}
