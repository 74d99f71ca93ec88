package relay

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/time/rate"
)

func TestDelayedCallsStayWithinRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p rateLimiter
		limits, rng := []RateLimit{{Key: "post", Interval: time.Second, Burst: 5}}, rand.New(rand.NewPCG(1, 2))
		// The microsecond absorbs rounding differences between two limiters with the same rate.
		platformLimiter := rate.NewLimiter(rate.Every(time.Second-time.Microsecond), 5)
		for n := range 1000 {
			if _, err := p.acquire(t.Context(), limits); err != nil {
				t.Fatal(err)
			}
			if rng.IntN(10) == 0 {
				time.Sleep(time.Duration(rng.Int64N(int64(10 * time.Second))))
			}
			if !platformLimiter.Allow() {
				t.Fatalf("call %d exceeded the platform's rate limit", n)
			}
			p.recordResponse(limits, nil)
		}
	})
}

func TestRetryAfterBlocksOnlyItsOwnLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p rateLimiter
		buildLimits := func(channel string) []RateLimit {
			return []RateLimit{{Key: channel, Interval: time.Second, Burst: 5}, {Key: "all", Interval: time.Second, Burst: 20}}
		}
		startedAt := time.Now()
		p.recordResponse(buildLimits("busy"), &Error{Kind: Transient, RetryAfter: time.Minute})
		assert.False(t, p.tryAcquire(buildLimits("busy")), "expected tryAcquire to succeed only for the quiet channel")
		assert.True(t, p.tryAcquire(buildLimits("quiet")), "expected tryAcquire to succeed only for the quiet channel")
		for _, c := range []struct {
			channel  string
			expected time.Duration
		}{{"quiet", 0}, {"busy", time.Minute}} {
			if _, err := p.acquire(t.Context(), buildLimits(c.channel)); err != nil || time.Since(startedAt) != c.expected {
				t.Errorf("%s: waited %v, expected %v; %v", c.channel, time.Since(startedAt), c.expected, err)
			}
		}
	})
}
