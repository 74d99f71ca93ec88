package relay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"roundtable/moderator/card"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/store"
)

// maxMessagesPerCard limits the messages of one card. A longer card is truncated, and its full text is attached.
const maxMessagesPerCard = 4

func (r *Relay) loadRenderContext(ctx context.Context, b *rt.Branch) (renderCtx render.Context, err error) {
	renderCtx = r.NewRenderContext(b)
	if b.Counters.LastPostedRecordSeq > 0 && !b.RunState.AcceptsTurns() {
		var sentMessages []store.SentMessage
		if sentMessages, err = r.DB.ListSentMessages(ctx, b.ID, rt.Post{Entry: b.Counters.LastPostedRecordSeq, Card: rt.MainCard}); len(sentMessages) > 0 {
			renderCtx.RecordURL = r.Platform.FormatLink(b.Location, sentMessages[0].MessageID)
		}
	}
	return renderCtx, err
}

// delivery is an outbox item rendered from the current branch state.
type delivery struct {
	branch       *rt.Branch
	location     rt.Location
	messages     []Message
	sentMessages []store.SentMessage
}

func (r *Relay) prepareDelivery(ctx context.Context, item store.OutboxItem) (d delivery, err error) {
	if d.branch, err = r.DB.GetBranch(ctx, item.Branch); err != nil {
		return d, err
	}
	renderCtx, err := r.loadRenderContext(ctx, d.branch)
	if err != nil {
		return d, err
	}
	if renderCtx.Log, err = r.DB.ReadLog(ctx, d.branch); err != nil {
		return d, err
	}
	if item.Card == rt.LiveCard && len(d.branch.Turns) > 0 {
		if renderCtx.Previews, err = r.DB.GetPreviews(ctx, item.Branch); err != nil {
			return d, err
		}
	}
	d.location = d.branch.Location
	if (item.Card == rt.ParentCard || item.Post() == rt.OpeningPost) && !d.branch.UsesExistingThread {
		d.location = d.location.ChannelLocation()
	}
	d.messages = r.buildMessages(item, render.Post(item.Post(), renderCtx))
	d.sentMessages, err = r.DB.ListSentMessages(ctx, item.Branch, item.Post())
	return d, err
}

func (r *Relay) buildMessages(item store.OutboxItem, content card.Card) []Message {
	texts := r.Platform.SplitCard(content)
	// The operator has no platform account and cannot be mentioned.
	content.Mentions = slices.DeleteFunc(slices.Clone(content.Mentions), func(p rt.Person) bool { return p.Platform != r.Name })
	if len(texts) == 0 {
		texts = []string{"…"}
	}
	attached := len(texts) > maxMessagesPerCard && item.Card != rt.LiveCard
	if attached {
		// The footer counts toward the message size, so a longer footer requires a new split.
		content.Footer = reply.Truncate("This is the first part; the whole is attached. "+content.Footer, card.MaxFooterChars)
		texts = r.Platform.SplitCard(content)[:maxMessagesPerCard-1]
	} else if item.Card == rt.LiveCard {
		texts = texts[:1]
	}
	formatKey := func(part int) string { return fmt.Sprintf("%s-%d-%.1s%d", item.Branch, item.EntrySeq, item.Card, part) }
	messages := make([]Message, len(texts))
	for i, text := range texts {
		messages[i] = Message{Key: formatKey(i), Speaker: content.Speaker, Text: text}
	}
	last := &messages[len(messages)-1]
	last.Note, last.Deadline, last.Mentions, last.Buttons = content.Footer, content.Deadline, content.Mentions, content.Buttons
	if attached {
		messages = append(messages, convertToAttachment(Message{Key: formatKey(len(texts)), Speaker: content.Speaker, Text: content.Body}))
	}
	if content.File != nil {
		// A card has at most one file, so item.EntrySeq as a suffix makes the file name unique in the thread and still readable.
		file := appendNameSuffix(*content.File, strconv.Itoa(item.EntrySeq))
		messages = append(messages, Message{Key: formatKey(len(messages)), Speaker: content.Speaker, File: file})
	}
	return messages
}

func convertToAttachment(m Message) Message {
	return Message{Key: m.Key, Speaker: m.Speaker, File: appendNameSuffix(card.File{Name: cmp.Or(m.Speaker, "roundtable") + ".md", Content: m.Text}, m.Key)}
}

func appendNameSuffix(file card.File, suffix string) *File {
	ext := path.Ext(file.Name)
	return &File{Name: strings.TrimSuffix(file.Name, ext) + "-" + suffix + ext, Content: file.Content}
}

// computeDigest hashes the content of m, excluding Mentions because an edit mentions nobody.
func computeDigest(m Message) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %v", m.Text, m.Note, m.Buttons))
	return hex.EncodeToString(sum[:8])
}
