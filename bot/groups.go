package bot

import (
	"context"

	"roundtable/moderator"
	"roundtable/rt"
)

// expandGroups adds the current members of invocation.Groups to invocation.People.
func (r *request) expandGroups(ctx context.Context, invocation *moderator.Invocation) error {
	for _, group := range invocation.Groups {
		members, err := r.platforms[r.input.Actor.Platform].ListGroupMembers(ctx, r.input.Location, group.ID)
		if err != nil {
			return rt.UserErrorf("The members of @%s could not be read: %v. You can mention them one by one.", group.Name, err)
		} else if len(members) == 0 {
			return rt.ValidationErrorf("@%s has no people in it. Name another group, or mention the voters one by one.", group.Name)
		}
		for _, member := range members {
			if !member.IsIn(invocation.People) {
				invocation.People = append(invocation.People, member)
			}
		}
	}
	return nil
}
