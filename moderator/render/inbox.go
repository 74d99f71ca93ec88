package render

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Limits on the branches that an inbox displays.
const (
	maxPendingLinks  = 25
	maxDecisionLinks = 10
)

// InboxContext holds all input for rendering one person's inbox.
type InboxContext struct {
	Viewer rt.Person
	Now    time.Time
	// Pending and Decided hold only branches that Viewer may read, in display order.
	Pending, Decided []Context
	// HasMorePending is true if Pending was truncated by the query's limit.
	HasMorePending bool
	// AccessErrorMessage, if non-empty, is the reason that the branches of other channels are omitted.
	AccessErrorMessage string
}

// Inbox returns the sections of an inbox.
func Inbox(inbox InboxContext) []card.LinkList {
	buildList := func(heading string, contexts []Context, limit int, describe func(*rt.Branch) string) card.LinkList {
		return card.LinkList{Heading: heading, Links: sliceutil.Map(contexts[:min(len(contexts), limit)], func(rc Context) card.Link {
			return card.Link{Label: rc.Branch.Title(), URL: rc.ThreadURL, Detail: describe(rc.Branch)}
		})}
	}
	var lists []card.LinkList
	if inbox.AccessErrorMessage != "" {
		lists = append(lists, card.LinkList{Heading: "⚠️ Other channels are left out, because I could not check which ones you can read. " + inbox.AccessErrorMessage})
	}
	if len(inbox.Pending) > 0 {
		lists = append(lists, buildList("Waiting on you", inbox.Pending, maxPendingLinks, inbox.describePending))
	} else if inbox.AccessErrorMessage == "" && !inbox.HasMorePending {
		lists = append(lists, card.LinkList{Heading: "Nothing waits on you."})
	}
	if len(inbox.Pending) > maxPendingLinks || inbox.HasMorePending {
		lists = append(lists, card.LinkList{Heading: "More wait on you than fit here. In a channel, “status” lists that channel's."})
	}
	if len(inbox.Decided) > 0 {
		lists = append(lists, buildList("Your recent decisions", inbox.Decided, maxDecisionLinks, describeDecisions))
	}
	return lists
}

// describePending lists the missing ballots and next action of inbox.Viewer in b. Deadlines are relative, so they are
// independent of the time zone.
func (inbox InboxContext) describePending(b *rt.Branch) string {
	items := b.ListItemsAwaiting(inbox.Viewer)
	// The earliest deadline comes first, in case the text is truncated.
	slices.SortStableFunc(items, func(x, y rt.Item) int {
		if x.Deadline.IsZero() || y.Deadline.IsZero() {
			return y.Deadline.Compare(x.Deadline)
		}
		return x.Deadline.Compare(y.Deadline)
	})
	parts := sliceutil.Map(items, func(item rt.Item) string {
		return fmt.Sprintf("your ballot on item %d", item.Number) + selectStringIf(item.HasOptions(), fmt.Sprintf(" (%d options)", len(item.Options))) +
			selectStringIf(!item.Deadline.IsZero(), ", due "+humanize.RelTime(item.Deadline, inbox.Now, "ago", "from now"))
	})
	if b.IsModerator(inbox.Viewer) && b.AwaitsModerator() {
		parts = append(parts, "your next step as moderator")
	}
	return joinWithDots(parts...)
}

func describeDecisions(b *rt.Branch) string {
	parts := []string{selectStringIf(b.SupersededBy != nil, "superseded")}
	for _, item := range b.Items {
		if item.Outcome.IsDecided() {
			parts = append(parts, string(item.Outcome)+": "+reply.Truncate(rt.CollapseWhitespace(item.DecisionText()), 80))
		}
	}
	return joinWithDots(parts...)
}

// LinkListCard returns lists as a private card.
func LinkListCard(lists []card.LinkList) *card.Card {
	var body card.Builder
	for _, list := range lists {
		body.WriteLinkList(list)
	}
	return &card.Card{Body: body.String()}
}
