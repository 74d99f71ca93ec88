package bot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"roundtable/bot/relay"
	"roundtable/internal/sliceutil"
	"roundtable/moderator"
	"roundtable/moderator/render"
	"roundtable/rt"
)

// The query limits exceed the inbox display limits, because branches that the actor cannot read are filtered out after the
// query.
const (
	maxPendingBranches = 30
	maxDecidedBranches = 15
)

// accessCheckTimeout bounds the platform calls for one inbox.
const accessCheckTimeout = 10 * time.Second

// AccessChecker queries a platform for a person's read permissions.
type AccessChecker interface {
	// FilterReadable returns those of branches whose thread person can currently read.
	FilterReadable(ctx context.Context, person rt.Person, branches []*rt.Branch) ([]*rt.Branch, error)
}

// queryInbox returns the actor's pending items in all channels, and the actor's recent decisions.
func (r *request) queryInbox(ctx context.Context) (moderator.Response, error) {
	pending, pendingErr := r.db.ListInboxBranches(ctx, r.input.Actor, true, maxPendingBranches)
	decided, decidedErr := r.db.ListInboxBranches(ctx, r.input.Actor, false, maxDecidedBranches)
	if err := cmp.Or(pendingErr, decidedErr); err != nil {
		return moderator.Response{}, err
	}
	inbox := render.InboxContext{Viewer: r.input.Actor, Now: time.Now(), HasMorePending: len(pending) == maxPendingBranches}
	readable, err := r.filterReadableInOtherChannels(ctx, slices.Concat(pending, decided))
	if err != nil {
		r.log.Warn("checking which channels a person can read", "platform", r.input.Actor.Platform, "error", err)
		readable, inbox.AccessErrorMessage = nil, "Try again in a moment."
		if failure, ok := errors.AsType[*relay.Error](err); ok {
			inbox.AccessErrorMessage = cmp.Or(failure.Remediation, inbox.AccessErrorMessage)
		}
	}
	listContexts := func(branches []*rt.Branch) (contexts []render.Context) {
		for _, b := range branches {
			if r.canAccess(b) || slices.Contains(readable, b) {
				contexts = append(contexts, r.newRenderContext(r.input.Actor.Platform, b))
			}
		}
		return contexts
	}
	inbox.Pending, inbox.Decided = listContexts(pending), listContexts(decided)
	lists := render.Inbox(inbox)
	return moderator.Response{Card: render.LinkListCard(lists), LinkLists: lists}, nil
}

// filterReadableInOtherChannels returns the elements of branches that are not visible from the input's location, but that the
// actor can read.
func (r *request) filterReadableInOtherChannels(ctx context.Context, branches []*rt.Branch) ([]*rt.Branch, error) {
	actor := r.input.Actor
	otherChannelBranches := sliceutil.Filter(branches, func(b *rt.Branch) bool {
		return !r.canAccess(b) && b.Location.Platform == actor.Platform && b.Location.Workspace == actor.Workspace
	})
	checker := r.platforms[actor.Platform].AccessChecker
	if len(otherChannelBranches) == 0 || checker == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, accessCheckTimeout)
	defer cancel()
	return checker.FilterReadable(ctx, actor, otherChannelBranches)
}
