package compare

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"roundtable/internal/testutil/chat"
)

// rateLimiter returns the earliest send time of a post that is available at ready.
type rateLimiter func(ready time.Duration) time.Duration

// newSlackRateLimit allows one post per second per channel, including its threads. Slack does not specify the burst size, so
// this uses the fake's.
func newSlackRateLimit() func(chat.Location) rateLimiter {
	const burst = 5
	var refilledAt time.Duration // when the whole burst is available again
	return func(chat.Location) rateLimiter {
		return func(ready time.Duration) time.Duration {
			sent := max(ready, refilledAt-(burst-1)*time.Second)
			refilledAt = max(refilledAt, sent) + time.Second
			return sent
		}
	}
}

// newDiscordRateLimit allows 5 posts per 5 s window. Each thread has a separate limit.
func newDiscordRateLimit() func(chat.Location) rateLimiter {
	const posts, window = 5, 5 * time.Second
	remaining, reset := map[chat.Location]int{}, map[chat.Location]time.Duration{}
	return func(location chat.Location) rateLimiter {
		return func(ready time.Duration) time.Duration {
			if remaining[location] == 0 || ready >= reset[location] {
				ready = max(ready, reset[location])
				remaining[location], reset[location] = posts, ready+window
			}
			remaining[location]--
			return ready
		}
	}
}

var roundCardPattern = regexp.MustCompile(`^\W*Round \d+\W* · `)

// computeCriticalPath returns when a bot with zero overhead would send the last of posts, in order. Rounds run consecutively,
// and posts after a round's card are ready after that round's modelLatency.
func computeCriticalPath(posts []chat.Message, modelLatency time.Duration, limit func(chat.Location) rateLimiter) (sent time.Duration, rounds int) {
	for _, post := range posts {
		sent = limit(post.Location)(max(sent, time.Duration(rounds)*modelLatency))
		if post.Location.Thread != "" && roundCardPattern.MatchString(post.Text) {
			rounds++
		}
	}
	return sent, rounds
}

func TestCriticalPathIsModelTimeUnlessRateLimited(t *testing.T) {
	thread := chat.Location{Channel: "general", Thread: "1"}
	for _, c := range []struct {
		fixture                        platformFixture
		messagesPerRound, modelLatency int
		expected                       time.Duration
	}{
		{slack, 3, 10, 30 * time.Second},
		{discord, 3, 10, 30 * time.Second},
		// After the 2 initial posts, 20 are sent from 2 s: a burst of 5, then 1 per second.
		{slack, 6, 2, 17 * time.Second},
		// The thread's 21 posts take five windows.
		{discord, 6, 2, 20 * time.Second},
	} {
		round := append([]chat.Message{{Location: thread, Text: "**Round 1** · debate"}}, slices.Repeat([]chat.Message{{Location: thread}}, c.messagesPerRound)...)
		posts := append([]chat.Message{{Location: chat.Location{Channel: "general"}}}, slices.Repeat(round, 3)...)
		if actual, rounds := computeCriticalPath(posts, time.Duration(c.modelLatency)*time.Second, c.fixture.newRateLimit()); actual != c.expected || rounds != 3 {
			t.Errorf("%s, %d messages a round of %d s: actual %s in %d rounds, expected %s", c.fixture.name, c.messagesPerRound, c.modelLatency, actual, rounds, c.expected)
		}
	}
}
