package bot

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"roundtable/moderator"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/store"
)

// GuestPoller adds guest long polling to a Bot. It reads a branch once per change, regardless of the number of waiters.
type GuestPoller struct {
	*Bot
	mu              sync.Mutex
	waitersByBranch map[rt.BranchID]map[waiter]bool
}

// branchLoader returns a branch state that may be shared and must not be modified.
type branchLoader func() (*rt.Branch, error)

// waiter buffers the latest branchLoader that its guest has not yet received.
type waiter chan branchLoader

// NewGuestPoller returns a GuestPoller that notifies waiting guests until ctx is done.
func NewGuestPoller(ctx context.Context, b *Bot) *GuestPoller {
	p := &GuestPoller{Bot: b, waitersByBranch: map[rt.BranchID]map[waiter]bool{}}
	b.db.Subscribe(ctx, func(notification store.Notification) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if notification.Branch != "" {
			p.notifyWaiters(ctx, notification.Branch)
			return
		}
		for id := range p.waitersByBranch {
			p.notifyWaiters(ctx, id)
		}
	})
	return p
}

func (p *GuestPoller) notifyWaiters(ctx context.Context, id rt.BranchID) {
	// A read in progress at shutdown completes, so that its guests are told to poll again.
	loadBranch := sync.OnceValues(func() (*rt.Branch, error) { return p.GetBranch(context.WithoutCancel(ctx), id) })
	for w := range p.waitersByBranch[id] {
		select {
		case <-w:
		default:
		}
		w <- loadBranch
	}
}

func (p *GuestPoller) addWaiter(id rt.BranchID) (w waiter, removeWaiter func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waitersByBranch[id] == nil {
		p.waitersByBranch[id] = map[waiter]bool{}
	}
	w = make(waiter, 1)
	p.waitersByBranch[id][w] = true
	return w, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if delete(p.waitersByBranch[id], w); len(p.waitersByBranch[id]) == 0 {
			delete(p.waitersByBranch, id)
		}
	}
}

// AuthenticateGuest returns rt.ErrInvalidGuestToken if token does not belong to a guest.
func (p *GuestPoller) AuthenticateGuest(ctx context.Context, token string) error {
	return runInGoroutine(func() error { _, err := p.openGuestSession(ctx, token); return err })
}

// WaitForTurn blocks until the guest has a turn, the branch stops accepting turns, or timeout is closed.
func (p *GuestPoller) WaitForTurn(ctx context.Context, token string, timeout <-chan struct{}) (view report.GuestView, err error) {
	id, hash := moderator.ParseSecret(token)
	changed, removeWaiter := p.addWaiter(id)
	defer removeWaiter()
	loadBranch, ready := branchLoader(func() (*rt.Branch, error) { return p.GetBranch(ctx, id) }), false
	for {
		err := runInGoroutine(func() error {
			session, err := p.loadGuestSession(hash, loadBranch)
			if err == nil {
				view, ready, err = session.pollTurn(ctx)
			}
			return err
		})
		if ready || err != nil {
			return view, err
		}
		loadBranch = nil // avoid retaining one branch state per waiting guest
		select {
		case loadBranch = <-changed:
		case <-timeout:
			return view, nil
		case <-ctx.Done():
			return view, ctx.Err()
		}
	}
}

// runInGoroutine runs work in a temporary goroutine and waits for it. A query grows its goroutine's stack, which would otherwise
// be most of a waiting guest's memory.
func runInGoroutine(work func() error) error {
	done := make(chan error)
	go func() {
		defer func() {
			if panicValue := recover(); panicValue != nil {
				done <- fmt.Errorf("panic: %v\n%s", panicValue, debug.Stack())
			}
		}()
		done <- work()
	}()
	return <-done
}
