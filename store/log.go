package store

import (
	"context"
	"slices"
	"sync"

	"roundtable/rt"
)

// maxLogCacheBytes limits the size of one cache generation.
const maxLogCacheBytes = 8 << 20

// logCache caches recent logs, so that each entry is read and indexed once. Only retention modifies entries, and it sends a
// notification. When the current generation is full it replaces the previous one, which evicts the logs unused since the last
// rotation.
type logCache struct {
	mu                sync.Mutex
	current, previous map[rt.BranchID]rt.Log
	byteCount         int
}

func (c *logCache) handleNotification(s Notification) {
	if s.TextPurged {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.current, c.previous = nil, nil
	}
}

// appendEntries adds the missing entries to the cached log of branch id and returns that log. prefix is the log that precedes
// entries.
func (c *logCache) appendEntries(id rt.BranchID, prefix rt.Log, entries []rt.Entry) rt.Log {
	c.mu.Lock()
	defer c.mu.Unlock()
	log, isCurrent := c.current[id]
	countedEntries := len(log)
	if !isCurrent {
		log = c.previous[id]
	}
	if len(log) < len(prefix) {
		log = slices.Clip(prefix)
	}
	log = log.Append(entries[min(len(entries), len(log)-len(prefix)):]...)
	if len(log) == 0 {
		return nil
	}
	if c.current == nil || c.byteCount > maxLogCacheBytes {
		c.previous, c.current, c.byteCount, countedEntries = c.current, map[rt.BranchID]rt.Log{}, 0, 0
	}
	for _, e := range log[countedEntries:] {
		c.byteCount += len(e.Text) + 512
	}
	c.current[id] = log
	return log
}

// ReadLog returns the entries of b, up to the entry count in its state.
func (db *DB) ReadLog(ctx context.Context, b *rt.Branch) (rt.Log, error) {
	log := db.logCache.appendEntries(b.ID, nil, nil)
	if len(log) < b.Counters.EntryCount {
		s := db.newReadSession(ctx)
		entries := s.readEntries(b.ID, len(log))
		if s.err != nil {
			return nil, s.err
		}
		entries, err := fillMissingEntries(b, log, entries)
		if err != nil {
			return nil, err
		}
		log = db.logCache.appendEntries(b.ID, log, entries)
	}
	return slices.Clip(log[:b.Counters.EntryCount]), nil
}
