// Package relay delivers outbox items exactly once, in order within a thread, and within the platform's rate limits.
package relay

import (
	"context"
	"errors"
	"time"

	"roundtable/moderator/card"
	"roundtable/rt"
)

// Platform sends messages to a chat platform. Each method makes one attempt and returns an *Error for a classified failure. Any
// other error means that the outcome is unknown.
type Platform interface {
	// SplitCard deterministically renders card.Body as one or more message texts, each with space reserved for the card's speaker,
	// footer and mentions.
	SplitCard(content card.Card) []string
	// GetRateLimits returns the limits that apply to op at location, narrowest first.
	GetRateLimits(location rt.Location, op Op) []RateLimit
	PostMessage(ctx context.Context, location rt.Location, m Message) (rt.MessageID, error)
	EditMessage(ctx context.Context, location rt.Location, id rt.MessageID, m Message) error
	// DeleteMessage deletes a duplicate message. It succeeds if the message is already deleted.
	DeleteMessage(ctx context.Context, location rt.Location, id rt.MessageID) error
	// FindMessage searches for m after a PostMessage with an unknown outcome. It returns an empty ID if reposting m cannot create a
	// duplicate.
	FindMessage(ctx context.Context, location rt.Location, m Message, window SearchWindow) (rt.MessageID, error)
	// OpenThread returns the thread under the posted opening card. It is idempotent.
	OpenThread(ctx context.Context, location rt.Location, rootMessageID rt.MessageID, title string) (string, error)
	// SendPrivateMessage sends card to one person when their thread is unreachable. replyTo comes from the Input that started the
	// branch and may have expired.
	SendPrivateMessage(ctx context.Context, recipient rt.Person, replyTo string, content card.Card) error
	// FormatLink returns the URL of message id, or of location if id is empty. It returns "" if there is no URL.
	FormatLink(location rt.Location, id rt.MessageID) string
}

// Message is one part of a card, or a single file.
type Message struct {
	// Key is the idempotency key, constant across attempts: at most 25 letters, digits and hyphens.
	Key     string
	Speaker string
	// Text is one result of SplitCard. It is empty if File is set.
	Text     string
	Note     string
	Deadline time.Time
	Mentions []rt.Person
	Buttons  []card.Button
	File     *File
	// Plain requests unformatted text, after the platform rejected the formatted message.
	Plain bool
}

// File is an attachment. Name is unique within its branch, so that FindMessage can match it.
type File struct {
	Name    string
	Content string
}

// SearchWindow bounds the search for a message.
type SearchWindow struct {
	// Since is at or before the time of the first attempt.
	Since time.Time
	// After is an earlier recorded message, if any. It never matches, even if it is a copy of the searched message.
	After rt.MessageID
}

// Op is a rate-limited platform operation.
type Op int

// The rate-limited operations.
const (
	OpPost Op = iota
	OpEdit
	OpFind
)

// RateLimit configures one token bucket, shared by all calls with the same Key.
type RateLimit struct {
	Key      string
	Interval time.Duration
	Burst    int
	// TryAcquire replaces Interval and Burst if the platform reports its remaining post quota. It consumes one call and returns 0,
	// or returns the time to wait for one.
	TryAcquire func() time.Duration
}

// Error is a classified platform failure.
type Error struct {
	Kind ErrorKind
	// RetryAfter is the delay that the platform requested.
	RetryAfter time.Duration
	// Remediation is a one-sentence instruction for the user, set for Unreachable and Unauthorized.
	Remediation string
	Err         error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// IsTransient reports whether err is a platform's failure that a retry can resolve.
func IsTransient(err error) bool {
	failure, classified := errors.AsType[*Error](err)
	return err != nil && (!classified || failure.Kind == Transient)
}

// ErrorKind determines how the relay handles an Error.
type ErrorKind int

// The error kinds. Each implies that the message was not delivered.
const (
	Transient    ErrorKind = iota // retry after RetryAfter
	Rejected                      // the content is permanently rejected
	Missing                       // the message to edit is deleted or no longer editable
	Unreachable                   // the thread or channel is deleted, locked or inaccessible to the bot
	Unauthorized                  // the operator must fix the token or its scopes
)
