package discordfake

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// CreateGroup creates the role @name with members, who are user names, and enables the Server Members intent.
func (f *Fake) CreateGroup(name string, members ...string) {
	f.RoleID(name)
	for _, member := range members {
		f.GrantRole(member, name)
	}
	f.withLock(func() { f.hasMembersIntent = true })
}

// encodeRoleMentions converts each "@name" of a role in text to its markup.
func (f *Fake) encodeRoleMentions(text string) string {
	for id, name := range f.roles {
		text = strings.ReplaceAll(text, "@"+name, "<@&"+id+">")
	}
	return text
}

func (f *Fake) encodeRoles() object {
	roles := object{}
	for id, name := range f.roles {
		roles[id] = object{"id": id, "name": name}
	}
	return roles
}

func (f *Fake) listMembers(r *request) any {
	if !f.hasMembersIntent {
		return newAPIError(http.StatusForbidden, 50001, "Missing Access")
	}
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	members := []object{}
	for _, id := range slices.Sorted(maps.Keys(f.users)) {
		if u := f.users[id]; id > r.URL.Query().Get("after") && len(members) < max(1, limit) {
			members = append(members, object{"user": object{"id": id, "username": u.Name, "bot": id == botID}, "roles": u.roles})
		}
	}
	return members
}
