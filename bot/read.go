package bot

import (
	"context"
	"strings"
	"unicode/utf8"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

// WatchBranch returns a channel that receives a value after each change to branch id (any branch if id is empty), until ctx is
// done.
func (b *Bot) WatchBranch(ctx context.Context, id rt.BranchID) <-chan struct{} {
	return b.db.Watch(ctx, func(n store.Notification) bool { return id == "" || n.Branch == id || n.Branch == "" })
}

// WaitForBranch blocks until branch id satisfies ready and has no deliverable outbox items.
func (b *Bot) WaitForBranch(ctx context.Context, id rt.BranchID, ready func(*rt.Branch) bool) (*rt.Branch, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := b.WatchBranch(ctx, id)
	for {
		branch, err := b.GetBranch(ctx, id)
		if err != nil {
			return nil, err
		}
		if ready(branch) {
			_, isServed := b.platforms[branch.Location.Platform]
			if outboxItems, err := b.db.ListOutboxItems(ctx, id); err != nil || len(outboxItems) == 0 || branch.Unreachable || !isServed {
				return branch, err
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// LoadRenderContext loads branch id with its log and previews, for the operator. It returns store.ErrNotFound for an unknown id.
func (b *Bot) LoadRenderContext(ctx context.Context, id rt.BranchID) (render.Context, error) {
	branch, err := b.GetBranch(ctx, id)
	if err != nil {
		return render.Context{}, err
	}
	renderCtx := b.newRenderContext(rt.Local, branch)
	if renderCtx.Log, err = b.db.ReadLog(ctx, branch); err == nil && len(branch.Turns) > 0 {
		renderCtx.Previews, err = b.db.GetPreviews(ctx, id)
	}
	return renderCtx, err
}

// ListLatestBranches returns up to limit of the newest branches of all platforms, without logs, for the operator.
func (b *Bot) ListLatestBranches(ctx context.Context, limit int) ([]render.Context, error) {
	branches, err := b.db.ListLatestBranches(ctx, limit)
	renderCtxs := make([]render.Context, len(branches))
	for i, branch := range branches {
		renderCtxs[i] = b.newRenderContext(rt.Local, branch)
	}
	return renderCtxs, err
}

// newRenderContext returns the context, without a log, for rendering branch on the platform viewer.
func (b *Bot) newRenderContext(viewer rt.Platform, branch *rt.Branch) render.Context {
	renderCtx := render.Context{Branch: branch, Capabilities: b.platforms[viewer].Capabilities, LocationURL: b.newURLResolver(viewer)}
	renderCtx.ThreadURL = renderCtx.LocationURL(branch.Location)
	return renderCtx
}

// newURLResolver returns a function that maps a thread to its URL. Web page URLs are returned only if viewer is rt.Local.
func (b *Bot) newURLResolver(viewer rt.Platform) func(rt.Location) string {
	return func(location rt.Location) string {
		switch platform := b.platforms[location.Platform].Platform; {
		case location.Thread == "":
		case location.Platform == rt.Local && viewer == rt.Local:
			return "/b/" + location.Thread
		case platform != nil:
			return platform.FormatLink(location, "")
		}
		return ""
	}
}

// ResolveChannel returns the location of channel id on platform, such as "C123" on "slack".
func (b *Bot) ResolveChannel(ctx context.Context, platform rt.Platform, id string) (rt.Location, error) {
	reader := b.platforms[platform].Reader
	if reader == nil {
		return rt.Location{}, rt.ValidationErrorf("This bot is not connected to “%s”. Name a channel as slack:ID or discord:ID.", platform)
	}
	return reader.ResolveChannel(ctx, id)
}

// GetBranch returns the branch with the untrusted id, or store.ErrNotFound.
func (b *Bot) GetBranch(ctx context.Context, id rt.BranchID) (*rt.Branch, error) {
	// PostgreSQL returns an error for invalid UTF-8 or NUL, whereas SQLite returns no rows.
	if !utf8.ValidString(string(id)) || strings.ContainsRune(string(id), 0) {
		return nil, store.ErrNotFound
	}
	return b.db.GetBranch(ctx, id)
}
