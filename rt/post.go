package rt

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Post is an outbox request to send a card. The card is rendered at send time.
type Post struct {
	Entry int
	Card  CardKind
	// Edit is true if the post updates an existing live card.
	Edit bool
}

// CardKind distinguishes the cards of one entry.
type CardKind string

// CardKind values.
const (
	MainCard CardKind = "main"
	// LiveCard is edited when the state changes, so it must fit in one message.
	LiveCard CardKind = "live"
	// TextCard contains the full text that the live card truncates.
	TextCard CardKind = "text"
	// ParentCard is sent to the conversation that the branch was started from.
	ParentCard CardKind = "parent"
	// SourceCard is the result of a record, sent to BranchConfig.Source.
	SourceCard CardKind = "source"
)

// MaxLiveTextChars limits the topic, question or item text on a live card.
const MaxLiveTextChars = 400

// OpeningPost is the root message of a branch's thread.
var OpeningPost = Post{Entry: openingSeq, Card: LiveCard}

// openingSeq is the sequence number of the EntryBranchOpened entry.
const openingSeq = 1

// buildPosts decides which cards e has. isReplay is true for a UI that renders the whole log, and false when e is appended.
func (b *Branch) buildPosts(e Entry, isReplay bool) []Post {
	post, hasCard := Post{Entry: e.Seq, Card: MainCard}, true
	switch e.Kind {
	case EntryBranchOpened, EntryRoundStarted, EntryQuestion, EntryItemOpened, EntryTaskAssigned:
		if post.Card = LiveCard; utf8.RuneCountInString(e.Text) > MaxLiveTextChars {
			return []Post{post, {Entry: e.Seq, Card: TextCard}}
		}
	case EntryDocument, EntryInheritedReply, EntryRawReply, EntryBallot:
		hasCard = false
	case EntryNotice:
		if e.IsJoinNotice() {
			post.Card, hasCard = LiveCard, e.Message.Number == 0
		}
	case EntryPartialTally:
		hasCard = b.HasPartialTallyCard(*e.Item)
	case EntryComment:
		hasCard = isReplay || !e.isAlreadyPosted
	case EntryRoundEnded:
		isOnReviewResultCard := isReplay && b.Kind == KindReview && e.Round <= 2 || !isReplay && b.isReviewInProgress()
		hasCard = e.RoundSnapshot.Kind == CheckRound && !isOnReviewResultCard
	case EntryRecord:
		hasCard = isReplay && e.Seq == b.Counters.LastRecordSeq // updateRecord can delay the post to the end of the grace period
	case EntrySummarySent:
		if !isReplay {
			post.Card, hasCard = ParentCard, b.Parent == ""
		}
	}
	if !hasCard {
		return nil
	}
	return []Post{post}
}

// HasPartialTallyCard reports whether the EntryPartialTally of item has a card. The item's live card shows the ballots, so another
// card is needed only in a terminal, or to notify the moderator of a participant's missing ballot.
func (b *Branch) HasPartialTallyCard(item Item) bool {
	return strings.HasPrefix(string(b.Location.Platform), string(Terminal)) || slices.ContainsFunc(item.MissingVoters(), func(v Voter) bool { return !v.IsHuman() })
}

// enqueueEdit enqueues an edit of the live card of entry seq, unless this change already posts that card.
func (b *Branch) enqueueEdit(seq int) {
	if !slices.Contains(b.change.Posts, Post{Entry: seq, Card: LiveCard}) {
		b.enqueuePost(Post{Entry: seq, Card: LiveCard, Edit: true})
	}
}

// enqueuePost appends p and removes any earlier duplicate, because an edit must follow the posts before it.
func (b *Branch) enqueuePost(p Post) {
	b.change.Posts = append(slices.DeleteFunc(b.change.Posts, func(q Post) bool { return q == p }), p)
}

func (b *Branch) postNotice(notice Message) {
	b.appendEntry(Entry{Kind: EntryNotice, Message: &notice})
}

// postJoinNotice posts notice, or adds it to the card of an earlier join since the start of the last round. In that case
// notice.Number is the sequence number of the earlier entry.
func (b *Branch) postJoinNotice(notice Message) {
	if seq := b.Counters.JoinNoticeSeq; seq > b.Round.StartSeq {
		notice.Number = seq
		b.postNotice(notice)
		b.enqueueEdit(seq)
		return
	}
	b.postNotice(notice)
	b.Counters.JoinNoticeSeq = b.Counters.EntryCount
}

// IsJoinNotice reports whether e is the notice that a guest or a voter joined.
func (e Entry) IsJoinNotice() bool {
	return e.Message != nil && (e.Message.Kind == NoticeGuestJoined || e.Message.Kind == NoticeVoterJoined)
}

// changesChannelAnswer reports whether e changes the positions, the summary or the items on a roundtable's opening card.
func (b *Branch) changesChannelAnswer(e Entry) bool {
	isDraft := e.Kind == EntryReply && b.Round.Kind == DraftRound
	return b.Kind == KindRoundtable && (isDraft || slices.Contains([]EntryKind{EntryRoundEnded, EntryStruck, EntryItemOpened, EntryItemClosed}, e.Kind))
}

// postRecordNotice posts notice and updates Counters.LastRecordChangeSeq.
func (b *Branch) postRecordNotice(notice Message) {
	b.postNotice(notice)
	b.Counters.LastRecordChangeSeq = b.Counters.EntryCount
}

// postWarning posts err, an error of this package that stopped an automatic action.
func (b *Branch) postWarning(err error) {
	warning, _ := AsMessage(err)
	b.appendEntry(Entry{Kind: EntryWarning, Message: &warning})
}

// ListPosts returns the posts of the log in order, for a UI that renders the whole log.
func (l Log) ListPosts(b *Branch) (posts []Post) {
	for _, e := range l {
		posts = append(posts, b.buildPosts(e, true)...)
	}
	return posts
}

// PostExport enqueues a file with the record, or with the JSON transcript if asJSON is true.
func (b *Branch) PostExport(actor Person, asJSON bool) {
	b.appendEntry(Entry{Kind: EntryExport, Author: actor.Name, JSON: asJSON})
}
