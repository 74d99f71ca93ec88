package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/store"
)

// locateBranch sets currentBranchID, first resuming any pending input that the input references.
func (r *request) locateBranch(ctx context.Context) (err error) {
	if id := command.PendingInputID(r.input); id != "" {
		stored, err := r.db.GetPendingInput(ctx, id)
		if err != nil {
			return err
		}
		var pendingInput command.Input
		if json.Unmarshal([]byte(stored), &pendingInput) != nil || !pendingInput.Actor.Is(r.input.Actor) {
			return rt.UserError("That offer has expired. Send the text again.")
		}
		r.input, r.currentBranchID = command.ResumePendingInput(pendingInput, r.input)
		r.eventKey, r.isResumed = "held:"+id, true
	}
	if r.currentBranchID == "" && r.input.Action == "" && r.input.Location.Thread != "" {
		r.currentBranchID, err = r.db.FindBranchByThread(ctx, r.input.Location)
	}
	return err
}

// resolveTarget returns a command's branch: explicitID, else the current branch, else the channel's only candidate or the only
// one that the caller moderates.
func (r *request) resolveTarget(ctx context.Context, explicitID rt.BranchID, spec *command.Spec) (*rt.Branch, error) {
	if id := cmp.Or(explicitID, r.currentBranchID); id != "" {
		b, err := r.db.GetBranch(ctx, id)
		if errors.Is(err, store.ErrNotFound) || err == nil && !r.canAccess(b) {
			return nil, rt.UserError("That roundtable is not in this channel, or not in this bot's database. Start a new one from the channel.")
		}
		return b, err
	}
	candidates, err := r.listCandidates(ctx, spec)
	if err != nil {
		return nil, err
	}
	moderated := slices.DeleteFunc(slices.Clone(candidates), func(b *rt.Branch) bool { return !b.IsModerator(r.input.Actor) })
	switch {
	case len(candidates) == 0:
		return nil, rt.Sentence{Text: "No roundtable is open in this channel. To open one", Command: "start TOPIC"}
	case len(candidates) == 1:
		return candidates[0], nil
	case len(moderated) == 1:
		return moderated[0], nil
	case len(moderated) > 1:
		candidates = moderated
	}
	return nil, command.AmbiguousBranchError{Branches: candidates}
}

// canAccess reports whether b is visible from the input's location, so that a button's branch ID is unusable in other channels.
// The operator can access every branch.
func (r *request) canAccess(b *rt.Branch) bool {
	return r.input.Actor.Platform == rt.Local || b.IsVisibleAt(r.input.Location)
}

// listCandidates returns the channel's unclosed branches to which spec applies. If spec allows closed branches, the latest
// closed one may be included.
func (r *request) listCandidates(ctx context.Context, spec *command.Spec) ([]*rt.Branch, error) {
	branches, err := r.listChannelBranches(ctx)
	branches = slices.DeleteFunc(branches, func(b *rt.Branch) bool { return b.Kind.IsOneToOne() && !spec.AllowInChat })
	open := slices.DeleteFunc(slices.Clone(branches), func(b *rt.Branch) bool { return b.RunState == rt.Closed })
	if !spec.AllowWhenClosed || len(branches) == 0 {
		return open, err
	}
	// The caller's latest branch may be the target even if another user's branch is open.
	latest := branches[max(0, slices.IndexFunc(branches, func(b *rt.Branch) bool { return b.IsModerator(r.input.Actor) }))]
	awaitsCaller := latest.MergeStatus == rt.Active && latest.IsModerator(r.input.Actor)
	if latest.RunState == rt.Closed && (len(open) == 0 || awaitsCaller) {
		open = append(open, latest)
	}
	return open, nil
}

// listChannelBranches returns the channel's latest branches, excluding those in other private threads.
func (r *request) listChannelBranches(ctx context.Context) ([]*rt.Branch, error) {
	branches, err := r.db.ListChannelBranches(ctx, r.input.Location, r.input.Actor)
	return slices.DeleteFunc(branches, func(b *rt.Branch) bool { return !b.IsVisibleAt(r.input.Location) }), err
}
