package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"roundtable/rt"
)

const (
	// Limits per token or invite code: calls per second, burst size and concurrent calls.
	callRate, callBurst = 10, 100
	maxConcurrentCalls  = 4
	// Limits per address: authentication failures per second and burst size.
	authFailureRate, authFailureBurst = 1, 30
	// maxConcurrentLookups limits the database lookups of unknown secrets.
	maxConcurrentLookups = 2
	// evictionInterval is the minimum time between evictions of idle clients.
	evictionInterval = time.Minute
)

var (
	retryAfterHeader = http.Header{"Retry-After": {"1"}}

	errRateLimited = &problem{status: http.StatusTooManyRequests, headers: retryAfterHeader, Reason: "You are calling too often, or too many times at once.",
		NextStep: "Nothing has changed. Wait a second and send it again. Make one call at a time, and let wait_turn do the waiting."}
)

// rateLimiter limits the load from each caller. Thousands of guests may share a proxy address, so valid secrets are limited per
// secret, and only authentication failures per address.
type rateLimiter struct {
	lookupSemaphore *semaphore.Weighted

	mu             sync.Mutex
	clients        map[[sha256.Size]byte]*client
	authFailures   map[string]*rate.Limiter
	lastEvictionAt time.Time
}

// client is the rate limit state of one valid secret.
type client struct {
	limiter     *rate.Limiter
	activeCalls int
}

func newRateLimiter() *rateLimiter {
	return &rateLimiter{lookupSemaphore: semaphore.NewWeighted(maxConcurrentLookups), clients: map[[sha256.Size]byte]*client{}, authFailures: map[string]*rate.Limiter{}}
}

// runLimited calls serve if secret is within its limits. It does not authorize: the bot checks every call itself.
func (r *rateLimiter) runLimited(ctx context.Context, address, secret string, check func(context.Context, string) error, serve func() error) error {
	key := sha256.Sum256([]byte(secret))
	r.mu.Lock()
	_, isKnown := r.clients[key]
	r.mu.Unlock()
	if !isKnown {
		if err := r.verifySecret(ctx, address, secret, check); err != nil {
			return err
		}
	}
	c := r.acquireCall(key)
	if c == nil {
		return errRateLimited
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		c.activeCalls--
	}()
	return serve()
}

// verifySecret calls check with limited concurrency, so that unknown secrets cannot exhaust the database.
func (r *rateLimiter) verifySecret(ctx context.Context, address, secret string, check func(context.Context, string) error) error {
	if err := r.lookupSemaphore.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.lookupSemaphore.Release(1)
	switch err := check(ctx, secret); {
	case errors.Is(err, rt.ErrInvalidGuestToken):
		return r.recordAuthFailure(address, errInvalidGuestToken)
	case errors.Is(err, rt.ErrInvalidInvitation):
		return r.recordAuthFailure(address, errInvalidInvitation)
	default:
		return err
	}
}

// acquireCall counts a call for key, or returns nil if it exceeds a limit.
func (r *rateLimiter) acquireCall(key [sha256.Size]byte) *client {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.evictIdle()
	c := r.clients[key]
	if c == nil {
		c = &client{limiter: rate.NewLimiter(callRate, callBurst)}
		r.clients[key] = c
	}
	if c.activeCalls == maxConcurrentCalls || !c.limiter.Allow() {
		return nil
	}
	c.activeCalls++
	return c
}

// recordAuthFailure counts a failure for address and returns authErr, or a 429 problem if address exceeds its limit.
func (r *rateLimiter) recordAuthFailure(address string, authErr *problem) *problem {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.evictIdle()
	if r.authFailures[address] == nil {
		r.authFailures[address] = rate.NewLimiter(authFailureRate, authFailureBurst)
	}
	if r.authFailures[address].Allow() {
		return authErr
	}
	return &problem{status: http.StatusTooManyRequests, headers: retryAfterHeader,
		Reason: authErr.Reason + " Too many wrong ones have come from your address.", NextStep: authErr.NextStep}
}

// evictIdle deletes the idle entries whose token buckets are full.
func (r *rateLimiter) evictIdle() {
	if time.Since(r.lastEvictionAt) < evictionInterval {
		return
	}
	r.lastEvictionAt = time.Now()
	maps.DeleteFunc(r.clients, func(_ [sha256.Size]byte, c *client) bool {
		return c.activeCalls == 0 && c.limiter.Tokens() >= callBurst
	})
	maps.DeleteFunc(r.authFailures, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= authFailureBurst })
}

func parseHost(address string) string {
	name, _, _ := net.SplitHostPort(address) // addresses without a port share the key ""
	return name
}
