package render

import (
	"fmt"
	"strings"
	"time"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// SearchResults renders the matches for query.
func SearchResults(query string, matches []rt.SearchResult, url func(rt.Location) string) *card.Card {
	if len(matches) == 0 {
		return PrivateText(fmt.Sprintf("No record in this channel matches “%s”. A roundtable can be found once it has ended.", command.TruncateForError(query)))
	}
	listItems := formatSearchResults(matches, url, 400)
	for i, match := range matches {
		listItems[i] += card.Markdownf(" (id %s)", string(match.ID))
	}
	var body card.Builder
	body.WriteList(card.Markdownf("**Records that match “%s”**", command.TruncateForError(query)), listItems)
	return &card.Card{Body: body.String()}
}

func formatSearchResults(matches []rt.SearchResult, url func(rt.Location) string, chars int) (listItems []card.Markdown) {
	for _, match := range matches {
		var supersededNote card.Markdown
		if link := match.SupersededBy; link != nil {
			supersededNote = card.Markdownf(" · **superseded** by %s", card.FormatLink(string(link.ID), url(link.Location)))
		}
		decisions := reply.Truncate(strings.Join(match.Decisions, "; "), chars)
		listItems = append(listItems, card.Markdownf("%s%s · %s", card.FormatLink(match.Title, url(match.Location)), supersededNote,
			match.IndexedAt.UTC().Format(time.DateOnly)+selectStringIf(decisions != "", " · "+decisions)))
	}
	return listItems
}
