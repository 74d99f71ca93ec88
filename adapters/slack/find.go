package slack

import (
	"context"
	"errors"
	"strconv"
	"time"

	"roundtable/adapters/internal/platform"
	"roundtable/bot/relay"
	"roundtable/rt"
)

const (
	// maxClockSkew is the tolerated lead of the local clock over Slack's.
	maxClockSkew = 5 * time.Minute
	// historyPropagationDelay is the time allowed for a new message to appear in history.
	historyPropagationDelay = 3 * time.Second
)

// FindMessage searches history for a message with m.Key in its metadata, or for a file named m.File.Name.
func (a *Adapter) FindMessage(ctx context.Context, location rt.Location, m relay.Message, window relay.SearchWindow) (rt.MessageID, error) {
	remainingDelay := platform.ScaleInterval(historyPropagationDelay, a.config.RateLimitMultiplier) - time.Since(window.Since)
	oldest := strconv.FormatInt(max(0, window.Since.Add(-maxClockSkew).Unix()), 10)
	id, err := a.callWithAutoJoin(ctx, location, func() (string, error) {
		for cursor := ""; ; {
			page, nextCursor, err := a.fetchHistoryPage(ctx, location, oldest, cursor)
			if err != nil {
				return "", err
			}
			if id := a.findInPage(page, m, window.After); id != "" || nextCursor == "" {
				return id, nil
			}
			cursor = nextCursor
		}
	})
	if id == "" && err == nil && remainingDelay > 0 {
		return "", &relay.Error{Kind: relay.Transient, RetryAfter: remainingDelay, Err: errors.New("the post may not be readable yet")}
	}
	return id, err
}

func (a *Adapter) findInPage(page []sourceMessage, m relay.Message, excludedID rt.MessageID) string {
	for _, candidate := range page {
		if candidate.BotID != a.identity.BotID && candidate.User != a.identity.UserID || candidate.TS == string(excludedID) {
			continue
		}
		if candidate.Metadata.EventPayload["key"] == m.Key {
			return candidate.TS
		}
		for _, file := range candidate.Files {
			if m.File != nil && file.Name == m.File.Name && file.ID != string(excludedID) {
				return file.ID
			}
		}
	}
	return ""
}
