package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bwmarrin/discordgo"

	"roundtable/bot/relay"
	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
)

const (
	// nonceTTL is a conservative bound on the "few minutes" for which Discord deduplicates by nonce.
	nonceTTL = time.Minute
	// maxClockSkew is the tolerated lead of the local clock over Discord's.
	maxClockSkew = 30 * time.Second
	pageSize     = 100
)

// FindMessage searches the history for m. Within nonceTTL it returns "", because the nonce deduplicates a retry.
func (a *Adapter) FindMessage(ctx context.Context, location rt.Location, m relay.Message, window relay.SearchWindow) (rt.MessageID, error) {
	if time.Since(window.Since) < nonceTTL {
		return "", nil
	}
	afterID := max(computeMinSnowflake(window.Since.Add(-maxClockSkew)), parseSnowflake(string(window.After)))
	// A live card is re-rendered for each attempt. In a thread, after the last recorded message, its heading identifies it.
	isRerendered := location.Thread != "" && window.After != "" && m.Speaker == "" && m.File == nil
	for {
		page, err := a.fetchHistoryPage(ctx, location, afterID)
		if err != nil {
			return "", err
		}
		for _, candidate := range page {
			if candidate.Author.ID == a.selfID && candidate.Type == discordgo.MessageTypeDefault &&
				(candidate.matchesMessage(m) || isRerendered && hasSameHeading(candidate.Content, m.Text)) {
				return rt.MessageID(candidate.ID), nil
			}
		}
		if len(page) < pageSize {
			return "", nil
		}
		afterID = parseSnowflake(page[len(page)-1].ID)
	}
}

// fetchHistoryPage returns up to pageSize messages after afterID, oldest first.
func (a *Adapter) fetchHistoryPage(ctx context.Context, location rt.Location, afterID int64) (page []receivedMessage, err error) {
	endpoint := fmt.Sprintf("%s?after=%d&limit=%d", discordgo.EndpointChannelMessages(resolveChannelID(location)), afterID, pageSize)
	err = a.sendRequest(ctx, http.MethodGet, endpoint, nil, &page)
	slices.Reverse(page)
	return page, err
}

// matchesMessage reports whether r is a post of m; history omits nonces. If m has buttons, only they are compared: their IDs
// identify the branch and are stable when the text changes.
func (r receivedMessage) matchesMessage(m relay.Message) bool {
	body := renderMessage(m)
	switch {
	case body.file != nil:
		return len(r.Attachments) > 0 && keepAlphanumeric(r.Attachments[0].Filename) == keepAlphanumeric(body.file.Name)
	case len(m.Buttons) > 0:
		visible, _ := card.PartitionButtons(m.Buttons)
		received := slices.DeleteFunc(flattenComponents(r.Components), func(c component) bool { return c.CustomID == menuCustomID })
		return slices.EqualFunc(received, visible, func(c component, b card.Button) bool {
			return c.CustomID == b.Action
		})
	default:
		return len(r.Attachments) == 0 && keepAlphanumeric(joinText(r.Content, r.Embeds)) == keepAlphanumeric(joinText(body.Content, body.Embeds))
	}
}

// joinText returns content or, if it is empty, the descriptions of embeds.
func joinText(content string, embeds []discordgo.MessageEmbed) string {
	return cmp.Or(content, strings.Join(sliceutil.Map(embeds, func(e discordgo.MessageEmbed) string { return e.Description }), "\n"))
}

func hasSameHeading(a, b string) bool {
	a, _, _ = strings.Cut(a, "\n")
	b, _, _ = strings.Cut(b, "\n")
	return keepAlphanumeric(a) != "" && keepAlphanumeric(a) == keepAlphanumeric(b)
}

// keepAlphanumeric returns the letters and digits of text, which Discord stores unchanged.
func keepAlphanumeric(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}

// computeMinSnowflake returns the lowest ID that Discord can generate at t.
func computeMinSnowflake(t time.Time) int64 {
	const epochMillis = 1420070400000
	return max(t.UnixMilli()-epochMillis, 0) << 22
}

// parseSnowflake returns id as an integer, or 0 if id is invalid.
func parseSnowflake(id string) int64 {
	n, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return 0
	}
	return n
}
