package bot

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

// dispatchCommand runs invocation according to its kind. changed reports whether any state was modified.
func (r *request) dispatchCommand(ctx context.Context, invocation *moderator.Invocation) (response moderator.Response, changed bool, err error) {
	if invocation.NeedsForm() {
		response.Form, err = r.buildForm(ctx, invocation)
		return response, false, err
	}
	switch invocation.Spec.Kind {
	case command.KindCreate:
		response.Branch, err = r.createBranch(ctx, invocation)
		return response, true, err
	case command.KindMutation:
		return r.mutateBranch(ctx, invocation)
	case command.KindBranchQuery:
		response, err = r.queryBranch(ctx, invocation, invocation.QueryBranch)
	case command.KindChannelQuery:
		response.Card, err = r.queryChannel(ctx, invocation)
	case command.KindScopedQuery:
		if r.currentBranchID == "" && invocation.Branch == "" {
			response.Card, err = r.queryChannel(ctx, invocation)
		} else {
			response, err = r.queryBranch(ctx, invocation, invocation.QueryBranch)
		}
	case command.KindExport:
		if hasPrivateDisplay := r.input.Branch != "" || r.input.Actor.Platform == rt.Local; !hasPrivateDisplay {
			return r.mutateBranch(ctx, invocation)
		}
		response, err = r.queryBranch(ctx, invocation, func(rc render.Context) (card.Card, error) { return render.ExportText(rc, invocation.JSON), nil })
	case command.KindInbox:
		response, err = r.queryInbox(ctx)
	case command.KindSearch:
		response.Card, err = r.searchRecords(ctx, invocation)
	case command.KindSpendQuery:
		response.Card, err = r.querySpend(ctx, invocation)
	default:
		err = fmt.Errorf("command %q has unknown kind %d", invocation.Spec.Name, invocation.Spec.Kind)
	}
	return response, false, err
}

// buildForm returns the form for the missing arguments of a shortcut or an authorized click.
func (r *request) buildForm(ctx context.Context, invocation *moderator.Invocation) (*card.Form, error) {
	if r.input.SourceMessage != nil {
		return render.ShortcutForm(invocation.Parsed, r.input.SourceMessage, r.eventKey), nil
	}
	b, err := r.resolveTarget(ctx, invocation.Branch, invocation.Spec)
	if err != nil {
		return nil, err
	} else if err := invocation.Authorize(b); err != nil {
		return nil, err
	}
	return invocation.BuildForm(b, r.input.Action)
}

func (r *request) mutateBranch(ctx context.Context, invocation *moderator.Invocation) (response moderator.Response, changed bool, err error) {
	renderCtx, err := r.loadTarget(ctx, invocation)
	if err == nil {
		err = r.applyCommand(ctx, invocation, renderCtx)
	}
	// An adopted roundtable rejects comments, but still accepts questions.
	if errors.Is(err, rt.ErrFinal) {
		if r.commentOffer = r.offerCommand(ctx, invocation, renderCtx.Branch); r.commentOffer != nil {
			return moderator.Response{Branch: renderCtx.Branch.ID, Card: r.commentOffer}, false, nil
		}
	}
	if err != nil {
		return response, false, err
	}
	b := renderCtx.Branch
	if invocation.Invitation != nil {
		return moderator.Response{Branch: b.ID, Card: render.InvitationCard(*invocation.Invitation), Invitation: invocation.Invitation}, true, nil
	}
	fromChannel := r.input.Action == "" && r.input.Branch == "" && r.input.Location != b.Location
	r.commentOffer = r.offerCommand(ctx, invocation, b)
	return moderator.Response{Branch: b.ID, Card: cmp.Or(r.commentOffer, render.Confirmation(renderCtx, invocation.Confirmation, fromChannel))}, true, nil
}

func (r *request) queryBranch(ctx context.Context, invocation *moderator.Invocation, query func(render.Context) (card.Card, error)) (moderator.Response, error) {
	renderCtx, err := r.loadTarget(ctx, invocation)
	if err != nil {
		return moderator.Response{}, err
	}
	result, err := query(renderCtx)
	if err != nil {
		return moderator.Response{}, err
	}
	return moderator.Response{Branch: renderCtx.Branch.ID, Card: &result}, nil
}

func (r *request) loadTarget(ctx context.Context, invocation *moderator.Invocation) (render.Context, error) {
	b, err := r.resolveTarget(ctx, invocation.Branch, invocation.Spec)
	if err != nil {
		return render.Context{}, err
	}
	return r.loadRenderContext(ctx, invocation, b)
}

// offerCommand returns the card that offers to send a comment as a ballot or a question, or nil, and stores its pending input.
func (r *request) offerCommand(ctx context.Context, invocation *moderator.Invocation, b *rt.Branch) *card.Card {
	id := rand.Text()
	offer, pending := invocation.OfferQuestion(b, r.input, id)
	if offer == nil && b.MergeStatus == rt.Active {
		offer, pending = invocation.OfferBallot(b, r.input, id)
	}
	if offer == nil {
		return nil
	}
	encoded, _ := json.Marshal(pending) // strings, numbers and booleans always encode
	if err := r.db.RecordEvent(ctx, id, string(encoded)); err != nil {
		// The comment is committed, so the input must not fail. A click on the offer returns an expiry error.
		r.log.Error("storing an offer", "branch", b.ID, "error", err)
	}
	return offer
}

// applyCommand loads the data that requires I/O, then runs the mutation in one transaction.
func (r *request) applyCommand(ctx context.Context, invocation *moderator.Invocation, renderCtx render.Context) (err error) {
	b := renderCtx.Branch
	// Close is exempt: it starts no turn, and is the only way to get a record after a terminal session was killed.
	if err := r.requireServedPlatform(b); err != nil && invocation.Spec != command.Close {
		return err
	}
	if err := invocation.Authorize(b); err != nil {
		return err
	}
	if err := r.confirmDescendants(ctx, invocation, b); err != nil {
		return err
	}
	if err := r.expandGroups(ctx, invocation); err != nil {
		return err
	}
	invocation.Log = renderCtx.Log
	if err := r.loadAttachments(ctx, invocation, b); err != nil {
		return err
	}
	if invocation.ReassignsProject(b) {
		if invocation.NewProject, err = r.resolveNewProject(ctx, b, invocation.NewName); err != nil {
			return err
		}
	}
	if invocation.Spec.NeedsRevision {
		if b.Revision == nil {
			return rt.UserErrorf("This %s reads no project, so it has no git branches. Its opening card says why.", b.Kind)
		}
		source, err := r.projects.getSource(ctx, b)
		if err != nil {
			return err
		}
		if invocation.Revision, err = source.ResolveRevision(ctx, invocation.Text); err != nil {
			return err
		}
	}
	if invocation.Spec == command.Supersede {
		return r.supersedeBranch(ctx, invocation, b)
	}
	_, err = r.db.UpdateBranch(ctx, r.eventKey, b.ID, invocation.Apply)
	return err
}

// confirmDescendants returns an error if an unconfirmed command would archive open descendants of b. API clients are exempt.
func (r *request) confirmDescendants(ctx context.Context, invocation *moderator.Invocation, b *rt.Branch) error {
	if !invocation.Spec.EndsDescendants || r.input.EndsDescendants || r.input.Actor.Is(rt.Operator) || b.MergeStatus != rt.Active {
		return nil
	}
	descendants, err := r.db.ListActiveDescendants(ctx, b.ID)
	if err != nil {
		return err
	}
	return invocation.CheckDescendants(b, descendants)
}

// requireServedPlatform returns a user error if this bot does not process the turns and posts of b's platform.
func (r *request) requireServedPlatform(b *rt.Branch) error {
	if _, isServed := r.platforms[b.Location.Platform]; !isServed {
		return rt.UserErrorf("This %s was held in a terminal, or on a platform that is no longer set up. It can only be read or closed.", b.Kind)
	}
	return nil
}

func (r *request) loadRenderContext(ctx context.Context, invocation *moderator.Invocation, b *rt.Branch) (renderCtx render.Context, err error) {
	renderCtx = r.newRenderContext(r.input.Actor.Platform, b)
	if needsLog := invocation.Spec.NeedsLog; needsLog != nil && needsLog(invocation.Args) {
		renderCtx.Log, err = r.db.ReadLog(ctx, b)
	}
	return renderCtx, err
}

func (r *request) queryChannel(ctx context.Context, invocation *moderator.Invocation) (*card.Card, error) {
	branches, err := r.listChannelBranches(ctx)
	if err != nil {
		return nil, err
	}
	renderCtxs := make([]render.Context, len(branches))
	for i, b := range branches {
		if renderCtxs[i], err = r.loadRenderContext(ctx, invocation, b); err != nil {
			return nil, err
		}
	}
	return new(invocation.QueryChannel(renderCtxs)), nil
}

const maxSearchResults = 8

func (r *request) searchRecords(ctx context.Context, invocation *moderator.Invocation) (*card.Card, error) {
	matches, err := r.db.SearchRecords(ctx, r.listSearchScopes(ctx, r.input.Location, r.input.Private), invocation.Text, maxSearchResults)
	return render.SearchResults(invocation.Text, matches, r.newURLResolver(r.input.Actor.Platform)), err
}
