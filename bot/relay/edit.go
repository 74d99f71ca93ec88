package relay

import (
	"errors"
	"slices"

	"roundtable/store"
)

// processNextEdit updates one live card. An edit waits for the posts enqueued before it, and completes all of its card's edit
// items up to the next post.
func (w *queueWorker) processNextEdit() (hasMore bool, err error) {
	items, err := w.DB.ListOutboxItems(w.ctx, w.branch)
	if err != nil || len(items) == 0 || items[0].Op == store.OpPost {
		return false, err
	}
	item := items[0]
	if barrier := slices.IndexFunc(items, func(o store.OutboxItem) bool { return o.Op == store.OpPost }); barrier >= 0 {
		items = items[:barrier]
	}
	completed := slices.DeleteFunc(items, func(o store.OutboxItem) bool { return o.EntrySeq != item.EntrySeq })

	d, err := w.prepareDelivery(w.ctx, item)
	if err != nil || d.branch.Unreachable {
		return false, err
	}
	if len(d.sentMessages) == 0 || d.sentMessages[0].MessageID == "" || d.sentMessages[0].Digest == computeDigest(d.messages[0]) || w.rejectionCount > 1 {
		w.rejectionCount = 0
		return true, w.DB.DropOutboxItems(w.ctx, completed...)
	}
	limits := w.Platform.GetRateLimits(d.location, OpEdit)
	if slices.ContainsFunc(completed, func(o store.OutboxItem) bool { return o.Op == store.OpEdit }) {
		if d, err = w.waitForRateLimit(item, d, limits); err != nil {
			return false, err
		}
	} else if !w.limiter.tryAcquire(limits) {
		return true, w.DB.DropOutboxItems(w.ctx, completed...)
	}
	if !w.isLeader() {
		return false, errLeaseExpired
	}

	m, sentMessage := d.messages[0], d.sentMessages[0]
	sentMessage.Digest, m.Mentions, m.Plain = computeDigest(m), nil, w.rejectionCount > 0
	err = w.Platform.EditMessage(w.ctx, d.location, sentMessage.MessageID, m)
	w.limiter.recordResponse(limits, err)
	if !w.isLeader() || w.ctx.Err() != nil {
		// This edit may have overwritten a newer one from the next leader.
		return false, w.DB.RequeueEdit(w.shutdownCtx, w.Name, item)
	}
	switch failure, classified := errors.AsType[*Error](err); {
	case err == nil:
		w.rejectionCount, w.sendFailures = 0, 0
		return true, w.DB.RecordSentMessage(w.ctx, item, sentMessage, completed...)
	case !classified, failure.Kind == Transient && !isRateLimit(err):
		if w.sendFailures++; w.sendFailures >= maxTransientFailures {
			return true, errors.Join(err, w.requeueEdit(item, completed))
		}
	case failure.Kind == Rejected:
		w.rejectionCount++
		return true, nil
	case failure.Kind == Unreachable && d.branch.RunState.AcceptsTurns():
		return false, w.markUnreachable(failure)
	case failure.Kind == Missing, failure.Kind == Unreachable:
		return true, w.DB.DropOutboxItems(w.ctx, completed...)
	}
	return true, err
}

// requeueEdit moves item, a repeatedly failing edit, to the end of the outbox, so that it does not block the edits of other
// cards.
func (w *queueWorker) requeueEdit(item store.OutboxItem, completed []store.OutboxItem) error {
	w.sendFailures, w.rejectionCount = 0, 0
	if err := w.DB.RequeueEdit(w.ctx, w.Name, item); err != nil {
		return err
	}
	return w.DB.DropOutboxItems(w.ctx, completed...)
}
