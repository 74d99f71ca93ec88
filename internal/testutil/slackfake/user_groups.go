package slackfake

type userGroup struct {
	id        string
	memberIDs []string
}

// CreateGroup creates the user group @name with members, who are user names.
func (s *Slack) CreateGroup(name string, members ...string) {
	s.withLock(func() {
		group := userGroup{id: s.newID("S"), memberIDs: []string{}}
		for _, member := range members {
			group.memberIDs = append(group.memberIDs, s.ensureUser(member).id)
		}
		s.userGroups[name] = group
	})
}

func (s *Slack) listGroupMembers(c apiRequest) (object, error) {
	for _, group := range s.userGroups {
		if group.id == c.Get("usergroup") {
			return object{"users": group.memberIDs}, nil
		}
	}
	return nil, newAPIError("no_such_subteam")
}
