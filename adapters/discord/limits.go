package discord

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"roundtable/adapters/internal/platform"
	"roundtable/bot/relay"
	"roundtable/rt"
)

// Discord does not document the per-channel route limit. These values are reported by its users.
const (
	callsPerWindow = 5
	windowDuration = 5 * time.Second
)

// GetRateLimits returns the per-channel route limit for op and the global limit of 50 requests per second. Posts are
// latency-sensitive, so they burst until response headers report an exhausted bucket. Other calls use an interval with a margin
// for network delay.
func (a *Adapter) GetRateLimits(location rt.Location, op relay.Op) []relay.RateLimit {
	route := relay.RateLimit{Key: fmt.Sprintf("%d:%s", op, resolveChannelID(location))}
	if op == relay.OpPost {
		route.TryAcquire = func() time.Duration {
			return a.postBuckets.tryAcquire(discordgo.EndpointChannelMessages(resolveChannelID(location)), platform.ScaleInterval(windowDuration, a.cfg.RateLimitMultiplier))
		}
	} else {
		route.Interval, route.Burst = platform.ScaleInterval(1300*time.Millisecond, a.cfg.RateLimitMultiplier), 1
	}
	return []relay.RateLimit{route, {Key: "all", Interval: platform.ScaleInterval(25*time.Millisecond, a.cfg.RateLimitMultiplier), Burst: 5}}
}

// rateLimitBuckets tracks Discord's remaining POST quota by endpoint.
type rateLimitBuckets struct {
	mu         sync.Mutex
	byEndpoint map[string]rateLimitBucket
}

type rateLimitBucket struct {
	remaining int
	resetAt   time.Time
}

func (b *rateLimitBuckets) tryAcquire(endpoint string, duration time.Duration) (wait time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now, current := time.Now(), b.byEndpoint[endpoint]
	if !now.Before(current.resetAt) {
		maps.DeleteFunc(b.byEndpoint, func(_ string, bucket rateLimitBucket) bool { return now.Sub(bucket.resetAt) > requestTimeout })
		current = rateLimitBucket{callsPerWindow, now.Add(duration)}
	}
	if current.remaining == 0 {
		return current.resetAt.Sub(now)
	}
	current.remaining--
	b.byEndpoint[endpoint] = current
	return 0
}

// recordResponse applies the rate limit headers. It only makes a bucket stricter, because responses can arrive out of order.
func (b *rateLimitBuckets) recordResponse(endpoint string, header http.Header) {
	remaining, err := strconv.Atoi(header.Get("X-RateLimit-Remaining"))
	seconds, _ := strconv.ParseFloat(header.Get("X-RateLimit-Reset-After"), 64)
	// The header is rounded to a millisecond.
	resetAt := time.Now().Add(time.Duration(seconds*float64(time.Second)) + time.Millisecond)
	b.mu.Lock()
	defer b.mu.Unlock()
	if current, exists := b.byEndpoint[endpoint]; exists && err == nil {
		if resetAt.After(current.resetAt) {
			current.resetAt = resetAt
		}
		current.remaining = min(current.remaining, max(0, remaining))
		b.byEndpoint[endpoint] = current
	}
}
