// Package clock provides a cancelable sleep, and durations in days.
package clock

import (
	"context"
	"time"
)

// Sleep blocks for duration or until ctx is done, and returns ctx.Err().
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err()
}
