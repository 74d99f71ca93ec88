package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"roundtable/bot/turns"
	"roundtable/rt"
)

// ProgressTracker holds the progress of the turns running in this process. Its zero value is ready to use.
type ProgressTracker struct {
	progressByTurn sync.Map // turnKey to turns.Progress
	subscribers    sync.Map // chan struct{} to the []rt.BranchID that it watches
}

type turnKey struct {
	branch rt.BranchID
	turn   rt.TurnID
}

// UpdateProgress records event and notifies the subscribers of its branch. It is the turns.Config.OnProgress callback.
func (t *ProgressTracker) UpdateProgress(event turns.ProgressEvent) {
	key := turnKey{event.Branch, event.Turn}
	if event.Done {
		// The following commit triggers a render of the thread.
		t.progressByTurn.Delete(key)
		return
	}
	t.progressByTurn.Store(key, event.Progress)
	for subscriber, branches := range t.subscribers.Range {
		if slices.Contains(branches.([]rt.BranchID), event.Branch) {
			select {
			case subscriber.(chan struct{}) <- struct{}{}:
			default:
			}
		}
	}
}

func (t *ProgressTracker) getProgress(branch rt.BranchID, turn rt.TurnID) (turns.Progress, bool) {
	stored, _ := t.progressByTurn.Load(turnKey{branch, turn})
	current, ok := stored.(turns.Progress)
	return current, ok
}

// watchBranches returns a channel that receives a value when a turn in branches reports progress, until ctx is done.
func (t *ProgressTracker) watchBranches(ctx context.Context, branches []rt.BranchID) <-chan struct{} {
	updated := make(chan struct{}, 1)
	t.subscribers.Store(updated, branches)
	context.AfterFunc(ctx, func() { t.subscribers.Delete(updated) })
	return updated
}

// Rate limits for the rendering done per browser tab.
const (
	renderInterval  = 50 * time.Millisecond
	renderBurst     = 10
	sidebarInterval = 300 * time.Millisecond
)

// eventStream sends changed page regions to a browser as server-sent events.
type eventStream struct {
	*page
	// sent and changed map the id of an element to its HTML.
	sent, changed map[string]string
}

func (s *eventStream) renderRegion(id, template string, data any) {
	if html := s.renderTemplate(template, data); html != s.sent[id] {
		s.sent[id], s.changed[id] = html, html
	}
}

func (s *eventStream) renderPaneRegions(view *pane, regions ...string) {
	for _, region := range regions {
		s.renderRegion(fmt.Sprintf("%s-%s", view.Branch.ID, region), region, view)
	}
}

func (s *eventStream) flush(w http.ResponseWriter) error {
	if len(s.changed) == 0 {
		return nil
	}
	data, _ := json.Marshal(s.changed) // strings always encode
	clear(s.changed)
	fmt.Fprintf(w, "retry: 1000\ndata: %s\n\n", data)
	return http.NewResponseController(w).Flush()
}

// handleEvents streams region updates. It first sends every region, so a reconnecting browser misses nothing.
func (p *page) handleEvents(w http.ResponseWriter, r *http.Request) (err error) {
	ctx, currentID := r.Context(), rt.BranchID(r.URL.Query().Get("b"))
	var panes []*pane
	if currentID != "" {
		if panes, err = p.loadPanes(ctx, currentID); err != nil {
			return err
		}
	}
	var shownIDs []rt.BranchID
	var changed [2]<-chan struct{}
	for i, view := range panes {
		shownIDs, changed[i] = append(shownIDs, view.Branch.ID), p.bot.WatchBranch(ctx, view.Branch.ID)
	}
	progressUpdated, anyChanged := p.Progress.watchBranches(ctx, shownIDs), p.bot.WatchBranch(ctx, "")

	s := &eventStream{page: p, sent: map[string]string{}, changed: map[string]string{}}
	reloadPane := func(i int) {
		if err == nil {
			panes[i], err = p.loadPane(ctx, shownIDs[i], panes[i].IsDrawer)
		}
		if err == nil {
			s.renderPaneRegions(panes[i], "head", "thread", "foot", "charts")
		}
	}
	for i := range panes {
		reloadPane(i)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	limiter := rate.NewLimiter(rate.Every(renderInterval), renderBurst)
	for sidebarDue := time.After(0); err == nil && s.flush(w) == nil && limiter.Wait(ctx) == nil; {
		sidebarChanged := anyChanged
		if sidebarDue != nil {
			sidebarChanged = nil
		}
		select {
		case <-changed[0]:
			reloadPane(0)
		case <-changed[1]:
			reloadPane(1)
		case <-progressUpdated:
			for _, view := range panes {
				s.renderPaneRegions(view, "foot")
			}
		case <-sidebarChanged:
			sidebarDue = time.After(sidebarInterval)
		case <-sidebarDue:
			var sections []sidebarSection
			sections, err = p.loadSidebar(ctx, currentID)
			s.renderRegion("sidebar", "sidebar", sections)
			sidebarDue = nil
		case <-ctx.Done():
			return nil
		case <-p.shutdown:
			return nil
		}
	}
	if err != nil && ctx.Err() == nil {
		// An error status would stop the browser from reconnecting.
		p.Log.Error("updating the page", "error", err)
	}
	return nil
}
