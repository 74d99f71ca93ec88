package store

import (
	"context"
	"errors"
	"time"

	"roundtable/rt"
)

// OutboxOp is the operation that an outbox item performs on a card.
type OutboxOp string

// OpPost items are sent in order. An OpEdit must eventually be applied, and an OpPreview may be dropped.
const (
	OpPost    OutboxOp = "post"
	OpEdit    OutboxOp = "edit"
	OpPreview OutboxOp = "preview"
)

// OutboxItem is one row of the outbox.
type OutboxItem struct {
	ID               int64       `db:"id"`
	Branch           rt.BranchID `db:"branch_id"`
	EntrySeq         int         `db:"entry_seq"`
	Card             rt.CardKind `db:"card"`
	Op               OutboxOp    `db:"op"`
	EnqueuedAtMicros int64       `db:"enqueued_at"`
}

// Post returns the identifier of the item's card.
func (o OutboxItem) Post() rt.Post { return rt.Post{Entry: o.EntrySeq, Card: o.Card} }

// EnqueuedAt returns the time at which the item was added to the outbox.
func (o OutboxItem) EnqueuedAt() time.Time { return fromUnixMicros(o.EnqueuedAtMicros) }

// SentMessage records one posted message of a card.
type SentMessage struct {
	PartIndex int          `db:"part_index"`
	MessageID rt.MessageID `db:"message_id"`
	// Digest is a hash of the message content, used to skip edits that change nothing.
	Digest string `db:"digest"`
}

// ListPendingBranches returns the branches on platform that have outbox items, oldest item first.
func (db *DB) ListPendingBranches(ctx context.Context, platform rt.Platform) ([]rt.BranchID, error) {
	s := db.newReadSession(ctx)
	ids := queryRows[rt.BranchID](s, `SELECT branch_id FROM outbox WHERE platform = ? GROUP BY branch_id ORDER BY MIN(id)`, platform)
	return ids, s.err
}

// ListOutboxItems returns the outbox items of branch id in insertion order.
func (db *DB) ListOutboxItems(ctx context.Context, id rt.BranchID) ([]OutboxItem, error) {
	s := db.newReadSession(ctx)
	items := queryRows[OutboxItem](s, `SELECT id, branch_id, entry_seq, card, op, enqueued_at FROM outbox WHERE branch_id = ? ORDER BY id`, id)
	return items, s.err
}

// ListSentMessages returns the messages sent for the card post, in part order.
func (db *DB) ListSentMessages(ctx context.Context, id rt.BranchID, post rt.Post) ([]SentMessage, error) {
	s := db.newReadSession(ctx)
	messages := queryRows[SentMessage](s, `SELECT part_index, message_id, digest FROM sent_messages
		WHERE branch_id = ? AND entry_seq = ? AND card = ? ORDER BY part_index`, id, post.Entry, post.Card)
	return messages, s.err
}

// FindLastMessage returns the ID of the latest message sent for branch id, or "".
func (db *DB) FindLastMessage(ctx context.Context, id rt.BranchID) (rt.MessageID, error) {
	s := db.newReadSession(ctx)
	last := queryRow[rt.MessageID](s, `SELECT message_id FROM sent_messages WHERE branch_id = ? AND card NOT IN (?, ?) AND message_id <> ''
		ORDER BY outbox_id DESC, part_index DESC LIMIT 1`, id, rt.ParentCard, rt.SourceCard)
	return last, s.err
}

// HasSentMessage reports whether message is recorded as sent for branch id.
func (db *DB) HasSentMessage(ctx context.Context, id rt.BranchID, message rt.MessageID) (bool, error) {
	s := db.newReadSession(ctx)
	found := queryRow[int](s, `SELECT 1 FROM sent_messages WHERE branch_id = ? AND message_id = ?`, id, message)
	return found == 1, s.err
}

// ErrDuplicateMessage indicates that another sender has already posted the same message.
var ErrDuplicateMessage = errors.New("duplicate message")

// RecordSentMessage saves r as a sent message of item and deletes the completed outbox items.
func (db *DB) RecordSentMessage(ctx context.Context, item OutboxItem, r SentMessage, completed ...OutboxItem) error {
	return db.completeItems(ctx, item.Branch, completed, func(s *session) bool {
		return s.exec(`INSERT INTO sent_messages (branch_id, entry_seq, card, part_index, outbox_id, message_id, digest) VALUES (?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT (branch_id, entry_seq, card, part_index) DO UPDATE SET digest = excluded.digest WHERE sent_messages.message_id = excluded.message_id`,
			item.Branch, item.EntrySeq, item.Card, r.PartIndex, item.ID, r.MessageID, r.Digest)
	})
}

// DropOutboxItems deletes items without recording a message. They must belong to one branch.
func (db *DB) DropOutboxItems(ctx context.Context, items ...OutboxItem) error {
	return db.completeItems(ctx, items[0].Branch, items, func(*session) bool { return true })
}

func (db *DB) completeItems(ctx context.Context, id rt.BranchID, completed []OutboxItem, saveMessage func(*session) bool) error {
	err := db.runTransaction(ctx, func(s *session) error {
		if !saveMessage(s) {
			return ErrDuplicateMessage
		}
		for _, o := range completed {
			s.exec(`DELETE FROM outbox WHERE id = ?`, o.ID)
		}
		return nil
	})
	// Notify locally: only this process can be waiting for its own sender.
	db.notifications.publish(Notification{Branch: id})
	return err
}

// RequeueEdit enqueues another edit of item's live card and clears its digest, so that the edit is not skipped.
func (db *DB) RequeueEdit(ctx context.Context, platform rt.Platform, item OutboxItem) error {
	return db.runTransaction(ctx, func(s *session) error {
		s.exec(`UPDATE sent_messages SET digest = '' WHERE branch_id = ? AND entry_seq = ? AND card = ?`, item.Branch, item.EntrySeq, item.Card)
		s.enqueuePost(item.Branch, platform, item.Post(), OpEdit)
		s.addNotification(Notification{Branch: item.Branch, Platform: platform, PostsPending: true})
		return nil
	})
}

func (s *session) enqueuePost(id rt.BranchID, platform rt.Platform, post rt.Post, op OutboxOp) {
	s.exec(`INSERT INTO outbox (branch_id, platform, entry_seq, card, op, enqueued_at) VALUES (?, ?, ?, ?, ?, ?)`,
		id, platform, post.Entry, post.Card, op, toUnixMicros(s.now))
}
