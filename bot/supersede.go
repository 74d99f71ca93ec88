package bot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/store"
)

// supersedeBranch runs a supersede command in b. It returns the same error for an unknown ID and for one that the actor cannot
// access.
func (r *request) supersedeBranch(ctx context.Context, invocation *moderator.Invocation, b *rt.Branch) error {
	old, err := r.GetBranch(ctx, rt.BranchID(strings.ToLower(invocation.Text)))
	if errors.Is(err, store.ErrNotFound) || err == nil && !r.canFindRecord(ctx, old) {
		return rt.ValidationError{UserError: rt.Sentence{
			Text: "No record in this channel has the id “" + command.TruncateForError(invocation.Text) + "”. To find its id", Command: "search TEXT",
		}}
	} else if err != nil {
		return err
	}
	return r.db.SupersedeBranch(ctx, r.eventKey, invocation.Actor, b.ID, old.ID, func(b, old *rt.Branch) error {
		invocation.SupersededBranch = old
		return invocation.Apply(b)
	})
}

// canFindRecord reports whether b is visible from the input's location, or a search there would return its record.
func (r *request) canFindRecord(ctx context.Context, b *rt.Branch) bool {
	return r.canAccess(b) || slices.ContainsFunc(r.listSearchScopes(ctx, r.input.Location, r.input.Private), func(scope store.SearchScope) bool {
		return scope.Name == rt.SearchScope(b.Location, b.Private) && (scope.Project == "" || b.Revision != nil && b.Revision.Project == scope.Project)
	})
}
