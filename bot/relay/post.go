package relay

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"roundtable/moderator/card"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

var errLeaseExpired = errors.New("sender lease expired")

// processNextPost sends the branch's oldest OpPost item.
func (w *queueWorker) processNextPost() (hasMore bool, err error) {
	items, err := w.DB.ListOutboxItems(w.ctx, w.branch)
	if err != nil {
		return false, err
	}
	next := slices.IndexFunc(items, func(o store.OutboxItem) bool { return o.Op == store.OpPost })
	if next != 0 && len(items) > 0 {
		w.wakeWorker(queueKey{branch: w.branch, isEditQueue: true})
	}
	if next < 0 {
		return false, nil
	}
	item := items[next]
	d, err := w.prepareDelivery(w.ctx, item)
	if err != nil || d.branch.Unreachable {
		return false, err
	}
	if len(d.sentMessages) >= len(d.messages) {
		err = w.completeCard(item, d)
	} else if item.Card == rt.SourceCard {
		d.location.Thread, err = w.openSourceThread(d.branch)
	}
	for part := len(d.sentMessages); part < len(d.messages) && err == nil; part++ {
		err = w.sendOrFallBack(item, d, part)
	}
	failure, classified := errors.AsType[*Error](err)
	switch {
	case classified && failure.Kind == Rejected:
		w.Log.Warn("message rejected; retrying with a fallback format", "platform", w.Name, "branch", w.branch, "error", err)
		w.rejectionCount++
		return true, nil
	case classified && failure.Kind == Unreachable && item.Card == rt.SourceCard:
		w.notifyModerators(d.branch, *render.PrivateText("I could not post the result of “" + d.branch.Title() + "” to the thread that it started from."))
		return true, w.DB.DropOutboxItems(w.ctx, item)
	case classified && failure.Kind == Unreachable && item.Card == rt.ParentCard:
		w.notifyModerators(d.branch, *render.PrivateText("I could not post the summary to the channel. " + failure.Remediation))
		return true, w.DB.DropOutboxItems(w.ctx, item)
	case classified && failure.Kind == Unreachable:
		return false, w.markUnreachable(failure)
	}
	return true, err
}

func (w *queueWorker) sendPart(item store.OutboxItem, d delivery, part, fallbackLevel int) error {
	sentMessage := store.SentMessage{PartIndex: part}
	m, sendable := selectFallback(d.messages[part], fallbackLevel)
	var err error
	// The previous leader may have stopped between sending this message and recording it.
	if !w.hasConfirmedSend && item.EnqueuedAt().Before(w.startedAt) {
		w.unconfirmedSince = item.EnqueuedAt()
	}
	if !w.unconfirmedSince.IsZero() {
		if sentMessage.MessageID, err = w.findUnconfirmedMessage(d.location, m); err != nil {
			return err
		}
	}
	if sentMessage.MessageID == "" && sendable {
		limits := w.Platform.GetRateLimits(d.location, OpPost)
		if item.Card == rt.LiveCard {
			if d, err = w.waitForRateLimit(item, d, limits); err != nil {
				return err
			}
			m, _ = selectFallback(d.messages[0], fallbackLevel)
		} else if _, err := w.limiter.acquire(w.ctx, limits); err != nil {
			return err
		}
		if !w.isLeader() {
			return errLeaseExpired
		}
		// On a repeated post the platform may return the first copy, whose content can be stale.
		if w.unconfirmedSince.IsZero() {
			sentMessage.Digest = computeDigest(d.messages[part])
		}
		sentAt := time.Now()
		sentMessage.MessageID, err = w.Platform.PostMessage(w.shutdownCtx, d.location, m)
		w.limiter.recordResponse(limits, err)
		if _, classified := errors.AsType[*Error](err); !classified {
			w.unconfirmedSince = cmp.Or(w.unconfirmedSince, sentAt)
			if err != nil && !w.isLeader() {
				return errors.Join(err, w.deleteLateDuplicate(item, part, d.location, m))
			}
		}
		if err != nil {
			return newPostError(m, err)
		}
	}
	var completed []store.OutboxItem
	if part == len(d.messages)-1 && item.Post() != rt.OpeningPost {
		completed = append(completed, item)
	}
	if err := w.saveSentMessage(item, d.location, sentMessage, completed); err != nil {
		return err
	}
	if part == len(d.messages)-1 {
		w.Metrics.RelayLag.WithLabelValues(string(w.Name)).Observe(time.Since(item.EnqueuedAt()).Seconds())
	}
	w.unconfirmedSince, w.hasConfirmedSend, w.rejectionCount = time.Time{}, true, 0
	w.sendFailures, w.findFailures = 0, 0
	return nil
}

// saveSentMessage records sentMessage. If the next leader recorded its own copy while this process was suspended, it deletes
// this process's copy.
func (w *queueWorker) saveSentMessage(item store.OutboxItem, location rt.Location, sentMessage store.SentMessage, completed []store.OutboxItem) error {
	return w.retry(func() error {
		if err := w.DB.RecordSentMessage(w.shutdownCtx, item, sentMessage, completed...); !errors.Is(err, store.ErrDuplicateMessage) {
			return err
		}
		if sentMessage.MessageID == "" {
			return nil
		}
		return w.deleteDuplicate(location, sentMessage.MessageID)
	})
}

// deleteLateDuplicate finds and deletes a message, sent after the lease expired with an unknown result, that duplicates the next
// leader's copy.
func (w *queueWorker) deleteLateDuplicate(item store.OutboxItem, part int, location rt.Location, m Message) error {
	return w.retry(func() error {
		sentMessages, err := w.DB.ListSentMessages(w.shutdownCtx, item.Branch, item.Post())
		if len(sentMessages) <= part {
			return cmp.Or(err, errors.New("no other sender has recorded the message"))
		}
		id, err := w.Platform.FindMessage(w.shutdownCtx, location, m, SearchWindow{Since: w.unconfirmedSince, After: sentMessages[part].MessageID})
		if id == "" {
			return err
		}
		return w.deleteDuplicate(location, id)
	})
}

// deleteDuplicate deletes message id unless it is recorded, in which case it is the original or another message with the same
// text.
func (w *queueWorker) deleteDuplicate(location rt.Location, id rt.MessageID) error {
	if isRecorded, err := w.DB.HasSentMessage(w.shutdownCtx, w.branch, id); isRecorded || err != nil {
		return err
	}
	w.Log.Warn("deleting a message that was posted twice", "platform", w.Name, "branch", w.branch)
	return w.Platform.DeleteMessage(w.shutdownCtx, location, id)
}

// retry retries operation for a few seconds, even after the lease expires. It is used for messages unknown to other senders.
func (w *queueWorker) retry(operation func() error) error {
	_, err := backoff.Retry(w.shutdownCtx, func() (struct{}, error) { return struct{}{}, operation() }, backoff.WithMaxTries(6))
	return err
}

// waitForRateLimit acquires limits and, if that blocked, renders the live card again.
func (w *queueWorker) waitForRateLimit(item store.OutboxItem, d delivery, limits []RateLimit) (delivery, error) {
	if waited, err := w.limiter.acquire(w.ctx, limits); err != nil || !waited {
		return d, err
	}
	return w.prepareDelivery(w.ctx, item)
}

func (w *queueWorker) findUnconfirmedMessage(location rt.Location, m Message) (rt.MessageID, error) {
	window := SearchWindow{Since: w.unconfirmedSince}
	limits := w.Platform.GetRateLimits(location, OpFind)
	_, err := w.limiter.acquire(w.ctx, limits)
	if err == nil && location.Thread != "" {
		window.After, err = w.DB.FindLastMessage(w.ctx, w.branch)
	}
	if err != nil {
		return "", err
	}
	id, err := w.Platform.FindMessage(w.ctx, location, m, window)
	w.limiter.recordResponse(limits, err)
	if err == nil {
		w.findFailures = 0
	} else if IsTransient(err) && !isRateLimit(err) {
		w.findFailures++
	}
	failure, classified := errors.AsType[*Error](err)
	retriesExhausted := IsTransient(err) && w.findFailures >= maxTransientFailures && w.ctx.Err() == nil
	if retriesExhausted || classified && (failure.Kind == Rejected || failure.Kind == Missing) {
		// The search itself was permanently rejected. Prefer a duplicate to a lost message.
		w.Log.Warn("searching for a message failed; resending it", "platform", w.Name, "branch", w.branch, "error", err)
		return "", nil
	}
	return id, err
}

// completeCard removes item from the outbox after all its messages are sent. For the opening card it first opens the thread.
func (w *queueWorker) completeCard(item store.OutboxItem, d delivery) error {
	if d.branch.Location.Thread == "" {
		thread, err := w.openThread(d.branch, d.sentMessages[0].MessageID)
		if err != nil {
			return err
		}
		if _, err := w.DB.UpdateBranch(w.ctx, "", w.branch, func(b *rt.Branch) error { b.SetThread(thread); return nil }); err != nil {
			return err
		}
	}
	return w.DB.DropOutboxItems(w.ctx, item)
}

// openThread returns the thread under the message rootMessageID in the channel of b.
func (w *queueWorker) openThread(b *rt.Branch, rootMessageID rt.MessageID) (string, error) {
	thread, err := w.Platform.OpenThread(w.ctx, b.Location.ChannelLocation(), rootMessageID, b.Title())
	if failure, ok := errors.AsType[*Error](err); ok && (failure.Kind == Rejected || failure.Kind == Missing) {
		return "", &Error{Kind: Unreachable, Remediation: "The platform would not open a thread for it.", Err: err}
	}
	return thread, err
}

// openSourceThread returns the thread that b started from, and opens it if b started from a message in the channel.
func (w *queueWorker) openSourceThread(b *rt.Branch) (string, error) {
	if b.Source.Thread != "" {
		return b.Source.Thread, nil
	}
	return w.openThread(b, b.Source.Message)
}

// markUnreachable closes a branch whose thread is unreachable and notifies its moderators once.
func (w *queueWorker) markUnreachable(failure *Error) error {
	w.Log.Warn("thread is unreachable", "platform", w.Name, "branch", w.branch, "error", failure)
	wasUnreachable := false
	b, err := w.DB.UpdateBranch(w.ctx, "", w.branch, func(b *rt.Branch) error {
		wasUnreachable = b.Unreachable
		b.MarkUnreachable()
		return nil
	})
	if err == nil && !wasUnreachable {
		w.notifyModerators(b, render.UnreachableNotice(b, failure.Remediation))
	}
	return err
}

func (w *queueWorker) notifyModerators(b *rt.Branch, content card.Card) {
	for _, person := range b.Moderators {
		if person.Platform != w.Name {
			continue
		}
		replyTo := ""
		if person.Is(b.Creator) {
			replyTo = b.ReplyTo
		}
		if err := w.Platform.SendPrivateMessage(w.ctx, person, replyTo, content); err != nil {
			w.Log.Warn("notifying a moderator", "platform", w.Name, "branch", b.ID, "error", err)
		}
	}
}
