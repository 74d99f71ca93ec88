package harness

import (
	"context"
	"testing"
	"time"
)

// Barrier blocks model calls until the test closes Release.
type Barrier struct {
	Release chan struct{}
	// Reached receives a value for each blocked call, and Canceled for each one that the bot cancels.
	Reached, Canceled chan struct{}
}

// NewBarrier returns a barrier that has not been released.
func NewBarrier() Barrier {
	return Barrier{make(chan struct{}), make(chan struct{}, 256), make(chan struct{}, 256)}
}

// Wait blocks until b is released or ctx is done.
func (b Barrier) Wait(ctx context.Context) {
	b.Reached <- struct{}{}
	select {
	case <-b.Release:
	case <-ctx.Done():
		b.Canceled <- struct{}{}
	}
}

// BlockRound returns a reply function that blocks the turns of round and then selects the default reply.
func (b Barrier) BlockRound(round int) func(context.Context, Turn) string {
	return func(ctx context.Context, turn Turn) string {
		if turn.Round == round {
			b.Wait(ctx)
		}
		return ""
	}
}

// WaitForCalls receives n values from calls, such as Barrier.Reached or Barrier.Canceled.
func WaitForCalls(t testing.TB, n int, calls <-chan struct{}) {
	t.Helper()
	for i := range n {
		select {
		case <-calls:
		case <-time.After(Timeout):
			t.Fatalf("timed out waiting for model call %d of %d", i+1, n)
		}
	}
}
