package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"roundtable/moderator/command"
	"roundtable/rt"
)

const (
	// groupScope is in the manifest but not in requiredScopes, because only the commands that name a user group need it.
	groupScope = "usergroups:read"
	// maxConcurrentLookups bounds the parallel users.info calls for one group.
	maxConcurrentLookups = 16
)

// listMentionedGroups returns the user groups in markup, named as decodeMarkup writes them.
func listMentionedGroups(markup string) (groups []command.Group) {
	for _, token := range markupTokenPattern.FindAllStringSubmatch(markup, -1) {
		if id, isGroup := strings.CutPrefix(token[1], "!subteam^"); isGroup {
			groups = append(groups, command.Group{ID: id, Name: strings.TrimPrefix(entityDecoder.Replace(cmp.Or(token[2], token[1][1:])), "@")})
		}
	}
	return groups
}

// ListGroupMembers returns the members of the user group groupID. Error messages are short and user-facing.
func (a *Adapter) ListGroupMembers(ctx context.Context, _ rt.Location, groupID string) (people []rt.Person, err error) {
	ids, err := a.api.GetUserGroupMembersContext(ctx, groupID)
	switch code := extractErrorCode(err); {
	case code == "missing_scope":
		return nil, errors.New("the Slack app lacks the scope " + groupScope + ", and needs reinstalling from its current manifest")
	case code == "no_such_subteam":
		return nil, errDeleted
	case err != nil:
		return nil, a.describeReadError(err)
	case len(ids) > rt.MaxExtraVoters:
		return nil, fmt.Errorf("it has %d, and an item can name at most %d voters", len(ids), rt.MaxExtraVoters)
	}
	members := make([]member, len(ids))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(maxConcurrentLookups)
	for i, id := range ids {
		lookups.Go(func() (err error) { members[i], err = a.getMember(ctx, id); return err })
	}
	if err := lookups.Wait(); err != nil {
		return nil, a.describeReadError(err)
	}
	for _, m := range members {
		if !m.isBot && m.Workspace == a.identity.TeamID {
			people = append(people, m.Person)
		}
	}
	return people, nil
}
