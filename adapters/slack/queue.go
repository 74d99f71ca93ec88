package slack

import (
	"slices"
	"sync"

	"roundtable/rt"
)

// locationQueues serializes requests per location. Different locations run concurrently.
type locationQueues struct {
	mu    sync.Mutex
	tails map[rt.Location]chan struct{}
}

// enqueue returns a channel that closes when all earlier requests for location have called dequeue.
func (q *locationQueues) enqueue(location rt.Location) (previousDone <-chan struct{}, dequeue func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.tails == nil {
		q.tails = map[rt.Location]chan struct{}{}
	}
	previous, done := q.tails[location], make(chan struct{})
	if previous == nil {
		previous = make(chan struct{})
		close(previous)
	}
	q.tails[location] = done
	return previous, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		close(done)
		if q.tails[location] == done {
			delete(q.tails, location)
		}
	}
}

// recentKeySet is a ring buffer of the keys of messages that were responded to. A mention is delivered twice, and one that the
// adapter rejects is not deduplicated by the database.
type recentKeySet struct {
	mu        sync.Mutex
	keys      [1024]string
	nextIndex int
}

// addKey inserts key and reports whether it was absent.
func (r *recentKeySet) addKey(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.keys[:], key) {
		return false
	}
	r.keys[r.nextIndex], r.nextIndex = key, (r.nextIndex+1)%len(r.keys)
	return true
}
