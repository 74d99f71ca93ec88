package slack

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"time"

	slackgo "github.com/slack-go/slack"

	"roundtable/rt"
)

// fetchHistoryPage returns one page of a thread or a channel. It decodes the response itself, because the library
// drops the blocks of a forwarded message, and fails the whole page for one block that it cannot decode.
func (a *Adapter) fetchHistoryPage(ctx context.Context, location rt.Location, oldest, cursor string) (page []sourceMessage, nextCursor string, err error) {
	method, query := "conversations.history", url.Values{"limit": {"200"}, "include_all_metadata": {"1"}}
	if location.Thread != "" {
		method = "conversations.replies"
	}
	for name, value := range map[string]string{"channel": location.Channel, "ts": location.Thread, "oldest": oldest, "cursor": cursor} {
		if value != "" {
			query.Set(name, value)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.config.APIURL+method+"?"+query.Encode(), nil)
	if err != nil {
		return nil, "", err
	}
	request.Header.Set("Authorization", "Bearer "+a.config.BotToken)
	response, err := a.httpClient.Do(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && response.StatusCode == http.StatusTooManyRequests {
		return nil, "", &slackgo.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	if response.StatusCode != http.StatusOK {
		return nil, "", slackgo.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	var body struct {
		slackgo.SlackResponse
		Messages []sourceMessage
	}
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil {
		return nil, "", err
	}
	return body.Messages, body.ResponseMetadata.Cursor, body.Err()
}
