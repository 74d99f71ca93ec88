// Package grace provides a shutdown grace period for recording completed model calls and sent messages.
package grace

import (
	"context"
	"time"
)

// Period is the maximum time that shutdown waits for one operation.
const Period = 3 * time.Second

// WithPeriod returns a context that is cancelled one Period after ctx is done.
func WithPeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	shutdownCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(Period, cancel) })
	return shutdownCtx, func() { stop(); cancel() }
}
