package store

import (
	"context"
	"io"
	"sync"

	"roundtable/rt"
)

// Notification describes the work that a commit made available. If Branch is empty, it may apply to any branch.
type Notification struct {
	Branch   rt.BranchID `json:"branch,omitempty"`
	Platform rt.Platform `json:"platform,omitempty"`
	// TurnsReady is set when a turn can be acquired, and TurnRevoked when a running attempt was revoked.
	TurnsReady   bool `json:"turns_ready"`
	TurnRevoked  bool `json:"turn_revoked"`
	PostsPending bool `json:"posts_pending"`
	TimerChanged bool `json:"timer_changed"`
	// TextPurged is set when retention has modified a log.
	TextPurged bool `json:"text_purged"`
}

type notificationBus struct {
	subscribers sync.Map // keys are *func(Notification)
	listener    io.Closer
}

func (s *notificationBus) publish(notifications ...Notification) {
	for subscriber := range s.subscribers.Range {
		for _, notification := range notifications {
			(*subscriber.(*func(Notification)))(notification)
		}
	}
}

func (s *notificationBus) close() error {
	if s.listener == nil {
		return nil
	}
	return s.listener.Close()
}

// Subscribe calls handler after each commit in any replica, until ctx is done. handler must not block.
func (db *DB) Subscribe(ctx context.Context, handler func(Notification)) {
	db.notifications.subscribers.Store(&handler, nil)
	context.AfterFunc(ctx, func() { db.notifications.subscribers.Delete(&handler) })
}

// Watch returns a channel that receives a value after each commit whose notification satisfies match, until ctx is done.
// Unreceived values are coalesced.
func (db *DB) Watch(ctx context.Context, match func(Notification) bool) <-chan struct{} {
	notified := make(chan struct{}, 1)
	db.Subscribe(ctx, func(s Notification) {
		if match(s) {
			select {
			case notified <- struct{}{}:
			default:
			}
		}
	})
	return notified
}

// addNotification queues next for delivery on commit, merging it with the last notification if both are for the same branch.
func (s *session) addNotification(next Notification) {
	if n := len(s.notifications) - 1; n >= 0 && s.notifications[n].Branch == next.Branch {
		last := s.notifications[n]
		next.TurnsReady, next.TurnRevoked = next.TurnsReady || last.TurnsReady, next.TurnRevoked || last.TurnRevoked
		next.PostsPending, next.TimerChanged = next.PostsPending || last.PostsPending, next.TimerChanged || last.TimerChanged
		s.notifications = s.notifications[:n]
	}
	s.notifications = append(s.notifications, next)
}
