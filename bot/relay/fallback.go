package relay

import (
	"errors"

	"roundtable/store"
)

const (
	// noticeLevel is the last fallback level, at which a notice replaces the message.
	noticeLevel = 3
	// maxTransientFailures is the number of failed calls after which the error is treated as
	// permanent. The backoff between that many attempts adds up to about 16 seconds.
	maxTransientFailures = 8
)

// selectFallback returns the form of m to send after the given number of rejections: plain text, an attachment, then a
// placeholder. It returns false if the placeholder was also rejected.
func selectFallback(m Message, rejections int) (Message, bool) {
	switch {
	case rejections == 0:
	case rejections > noticeLevel:
		return m, false
	case m.File != nil:
		m.File, m.Plain, m.Text = nil, true, "The platform refused the file "+m.File.Name+". The roundtable has kept its text."
	case rejections == 1:
		m.Plain = true
	case rejections == 2:
		m = convertToAttachment(m)
	default:
		m.Plain, m.Text = true, "The platform refused this message. The roundtable has kept its text."
	}
	return m, true
}

// postError is an error of Platform.PostMessage, as opposed to one of the database or of a search.
type postError struct{ error }

func (e postError) Unwrap() error { return e.error }

// newPostError wraps err from posting m. A file upload requires additional permissions, so a permanent error rejects only
// m.File. If the thread or the token caused err, posting the notice also fails.
func newPostError(m Message, err error) error {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Kind != Transient && (m.File != nil || failure.Kind == Missing) {
		err = &Error{Kind: Rejected, Err: err}
	}
	return postError{err}
}

func isRateLimit(err error) bool {
	failure, classified := errors.AsType[*Error](err)
	return classified && failure.RetryAfter > 0
}

// isPostFailure reports whether Platform.PostMessage returned err, for a reason other than a rate limit.
func isPostFailure(err error) bool {
	_, ok := errors.AsType[postError](err)
	return ok && !isRateLimit(err)
}

// sendOrFallBack sends message part of d. After repeated transient errors, it tries the fallback forms immediately after each
// attempt. A fallback succeeds only if the content caused the error; in an outage all fail, and the next attempt sends the
// original.
func (w *queueWorker) sendOrFallBack(item store.OutboxItem, d delivery, part int) error {
	err := w.sendPart(item, d, part, w.rejectionCount)
	if !isPostFailure(err) || !IsTransient(err) {
		return err
	}
	if w.sendFailures++; w.sendFailures < maxTransientFailures {
		return err
	}
	for level := w.rejectionCount + 1; level <= noticeLevel && w.findFailures == 0 && w.ctx.Err() == nil; level++ {
		fallbackErr := w.sendPart(item, d, part, level)
		if fallbackErr == nil {
			w.Log.Warn("sent a fallback format after repeated transient errors", "platform", w.Name, "branch", w.branch, "error", err)
		}
		if !isPostFailure(fallbackErr) {
			return fallbackErr
		}
	}
	return err
}
