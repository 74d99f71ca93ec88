package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"roundtable/internal/clock"
)

// rateLimiter keeps API calls within a platform's rate limits.
type rateLimiter struct {
	mu             sync.Mutex
	buckets        map[string]*tokenBucket
	sweepThreshold int
}

type tokenBucket struct {
	*rate.Limiter
	// blockedUntil is the end of the platform's Retry-After delay.
	blockedUntil time.Time
}

// getBucket returns the bucket for limit, creating it if needed. The caller must hold r.mu.
func (r *rateLimiter) getBucket(limit RateLimit) *tokenBucket {
	if b := r.buckets[limit.Key]; b != nil {
		return b
	}
	if len(r.buckets) >= r.sweepThreshold {
		// A full bucket is equivalent to a new one, so evict the buckets of idle threads.
		activeBuckets := map[string]*tokenBucket{}
		for key, b := range r.buckets {
			if b.Tokens() < float64(b.Burst()) || time.Now().Before(b.blockedUntil) {
				activeBuckets[key] = b
			}
		}
		r.buckets, r.sweepThreshold = activeBuckets, 2*len(activeBuckets)+64
	}
	b := &tokenBucket{Limiter: rate.NewLimiter(rate.Every(limit.Interval), limit.Burst)}
	r.buckets[limit.Key] = b
	return b
}

// acquire takes one token from each of limits, blocking if necessary, and reports whether it blocked.
func (r *rateLimiter) acquire(ctx context.Context, limits []RateLimit) (waited bool, err error) {
	for _, limit := range limits {
		for reserved := false; !reserved; {
			r.mu.Lock()
			b := r.getBucket(limit)
			delay := time.Until(b.blockedUntil)
			if delay <= 0 && limit.TryAcquire != nil {
				delay = limit.TryAcquire()
			}
			if reserved = delay <= 0; reserved {
				delay = b.Reserve().Delay()
			}
			r.mu.Unlock()
			if delay > 0 {
				waited = true
				if err := clock.Sleep(ctx, delay); err != nil {
					return waited, err
				}
			}
		}
	}
	return waited, nil
}

// tryAcquire takes one token from each of limits only if half of each burst remains for higher-priority calls.
func (r *rateLimiter) tryAcquire(limits []RateLimit) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, limit := range limits {
		if b := r.getBucket(limit); b.Tokens() < float64(1+limit.Burst/2) || time.Now().Before(b.blockedUntil) {
			return false
		}
	}
	for _, limit := range limits {
		r.getBucket(limit).Reserve()
	}
	return true
}

// recordResponse updates the narrowest limit after a call. A RetryAfter in err blocks that limit's other callers.
func (r *rateLimiter) recordResponse(limits []RateLimit, err error) {
	if len(limits) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	b, now := r.getBucket(limits[0]), time.Now()
	// The platform may have counted the call only now, so the bucket must not be full yet.
	if burst := b.Burst(); burst > 1 {
		b.SetBurstAt(now, burst-1)
		b.SetBurstAt(now, burst)
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.RetryAfter > 0 {
		b.blockedUntil = now.Add(failure.RetryAfter)
	}
}
