package relay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot/metrics"
	"roundtable/moderator/card"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

// faultyPlatform fails the calls that its fields select, and records the messages that it accepts.
type faultyPlatform struct {
	Platform
	postError func(Message) error
	findError error
	posted    []Message
	edited    []rt.MessageID
}

func (*faultyPlatform) SplitCard(card card.Card) []string           { return []string{card.Body} }
func (*faultyPlatform) GetRateLimits(rt.Location, Op) []RateLimit   { return nil }
func (*faultyPlatform) FormatLink(rt.Location, rt.MessageID) string { return "" }

func (p *faultyPlatform) FindMessage(context.Context, rt.Location, Message, SearchWindow) (rt.MessageID, error) {
	return "", p.findError
}

func (p *faultyPlatform) PostMessage(_ context.Context, _ rt.Location, m Message) (rt.MessageID, error) {
	if err := p.postError(m); err != nil {
		return "", err
	}
	p.posted = append(p.posted, m)
	return rt.MessageID(fmt.Sprint(len(p.posted))), nil
}

// EditMessage always fails for the first message.
func (p *faultyPlatform) EditMessage(_ context.Context, _ rt.Location, id rt.MessageID, _ Message) error {
	if id == "1" {
		return errPlatform
	}
	p.edited = append(p.edited, id)
	return nil
}

// newTestWorker returns the queueWorker of a branch whose outbox contains its initial cards and then two exported files.
func newTestWorker(t *testing.T, platform Platform) *queueWorker {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "roundtable.db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	mia := rt.Person{Platform: "test", ID: "U1", Name: "mia"}
	config := rt.BranchConfig{
		ID: "abcdefghij", Location: rt.Location{Platform: "test", Channel: "general", Thread: "1"}, Creator: mia, Topic: "Shard?", Kind: rt.KindChat, MaxRounds: 5, Budget: 1000,
	}
	_, createErr := db.CreateBranch(t.Context(), "key", config, []rt.Participant{{Name: "ann"}})
	_, updateErr := db.UpdateBranch(t.Context(), "", config.ID, func(b *rt.Branch) error {
		b.PostExport(mia, false)
		b.PostExport(mia, true)
		return nil
	})
	require.NoError(t, errors.Join(createErr, updateErr))
	relay := &Relay{
		Name: "test", Platform: platform, DB: db, Log: slog.New(slog.DiscardHandler), Metrics: metrics.New(),
		NewRenderContext: func(b *rt.Branch) render.Context { return render.Context{Branch: b} },
	}
	sender := &leaderSession{
		Relay: relay, ctx: t.Context(), shutdownCtx: t.Context(), startedAt: time.Now(), isLeader: func() bool { return true },
		workers: map[queueKey]*queueWorker{{branch: config.ID, isEditQueue: true}: {}},
	}
	return &queueWorker{leaderSession: sender, queueKey: queueKey{branch: config.ID}}
}

// drainOutbox retries without backoff, and reports whether the outbox was emptied.
func drainOutbox(l *queueWorker) bool {
	for range 5 * maxTransientFailures {
		if hasMore, err := l.processNextPost(); !hasMore && err == nil {
			return true
		}
	}
	return false
}

func countFiles(messages []Message) int {
	return len(slices.DeleteFunc(slices.Clone(messages), func(m Message) bool { return m.File == nil }))
}

var errPlatform = errors.New("the platform failed")

func TestFileThatAlwaysFailsIsReplacedByANotice(t *testing.T) {
	for name, failure := range map[string]error{
		"unknown outcome": errPlatform,
		"transient":       &Error{Kind: Transient, Err: errPlatform},
		"rejected":        &Error{Kind: Rejected, Err: errPlatform},
		"missing":         &Error{Kind: Missing, Err: errPlatform},
		"no permission":   &Error{Kind: Unreachable, Err: errPlatform},
		"no scope":        &Error{Kind: Unauthorized, Err: errPlatform},
	} {
		t.Run(name, func(t *testing.T) {
			platform := &faultyPlatform{postError: func(m Message) error {
				if m.File != nil && strings.HasSuffix(m.File.Name, ".md") {
					return failure
				}
				return nil
			}}
			assert.True(t, drainOutbox(newTestWorker(t, platform)), "outbox emptied")
			assert.Contains(t, fmt.Sprint(platform.posted), "refused the file")
			assert.Equal(t, 1, countFiles(platform.posted), "files in %+v", platform.posted)
		})
	}
}

func TestOutageDegradesNoMessage(t *testing.T) {
	for _, findError := range []error{nil, errPlatform} {
		failure := errPlatform
		platform := &faultyPlatform{findError: findError, postError: func(Message) error { return failure }}
		l := newTestWorker(t, platform)
		require.False(t, drainOutbox(l), "the outbox was emptied during the outage")
		failure, platform.findError = nil, nil
		if !drainOutbox(l) || countFiles(platform.posted) != 2 || slices.ContainsFunc(platform.posted, func(m Message) bool { return m.Plain }) {
			t.Errorf("posted %+v", platform.posted)
		}
	}
}

func TestSearchThatAlwaysFailsDoesNotBlockTheOutbox(t *testing.T) {
	for _, findError := range []error{errPlatform, &Error{Kind: Missing, Err: errPlatform}} {
		platform := &faultyPlatform{findError: findError, postError: func(Message) error { return nil }}
		if !drainOutbox(newTestWorker(t, platform)) || countFiles(platform.posted) != 2 {
			t.Errorf("posted %+v", platform.posted)
		}
	}
}

func TestEditThatAlwaysFailsDoesNotBlockOtherEdits(t *testing.T) {
	platform := &faultyPlatform{postError: func(Message) error { return nil }}
	l := newTestWorker(t, platform)
	cards, err := l.DB.ListOutboxItems(t.Context(), l.branch)
	if err != nil || !drainOutbox(l) {
		t.Fatalf("the cards were not posted: %v", err)
	}
	require.NoError(t, errors.Join(l.DB.RequeueEdit(t.Context(), l.Name, cards[0]), l.DB.RequeueEdit(t.Context(), l.Name, cards[len(cards)-1])))
	for range maxTransientFailures + 1 {
		_, _ = l.processNextEdit()
	}
	pending, err := l.DB.ListOutboxItems(t.Context(), l.branch)
	if err != nil || len(platform.edited) != 1 || len(pending) != 1 || pending[0].Post() != cards[0].Post() {
		t.Errorf("edited %v, pending %+v, %v", platform.edited, pending, err)
	}
}
