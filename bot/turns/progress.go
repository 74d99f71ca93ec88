package turns

import (
	"strings"
	"sync"
	"time"
	"unicode"

	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/store"
)

const (
	previewTailChars = 100
	// progressInterval is the minimum time between OnProgress calls, each of which sanitizes the whole text.
	progressInterval = 40 * time.Millisecond
)

// progressState contains an engine's latest progress report.
type progressState struct {
	mu           sync.Mutex
	current      Progress
	savedPreview rt.Preview
	publishTimer *time.Timer
	ended        bool
}

func (p *progressState) getLatest() Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

func (a *attempt) reportProgress(current Progress) {
	p := &a.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = current
	if a.OnProgress != nil && p.publishTimer == nil {
		p.publishTimer = time.AfterFunc(progressInterval, func() { a.publishProgress(false) })
	}
}

func (a *attempt) endProgress() {
	if a.OnProgress != nil {
		a.publishProgress(true)
	}
}

func (a *attempt) publishProgress(done bool) {
	p := &a.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		p.publishTimer, p.ended = nil, done
		a.OnProgress(ProgressEvent{Branch: a.Branch.ID, Turn: a.Turn.ID, Participant: a.Turn.Participant, Progress: a.sanitizeProgress(p.current), Done: done})
	}
}

// sanitizeProgress returns the redacted part of p that users may see.
func (a *attempt) sanitizeProgress(p Progress) Progress {
	switch {
	case a.Turn.Purpose == rt.PurposeVote:
		return Progress{Activity: "voting"}
	case !a.Turn.AllowsPreview():
		p.Text = ""
	case a.Turn.Purpose == rt.PurposeSpeak:
		p.Text = reply.ExtractProse(p.Text)
	}
	// A trailing ASCII word may be the prefix of a secret, so omit it until it is complete.
	text := strings.TrimRightFunc(p.Text, func(r rune) bool { return r < unicode.MaxASCII && !unicode.IsSpace(r) })
	return Progress{Text: a.Redact(reply.Sanitize(text)), Activity: a.Redact(reply.Sanitize(p.Activity))}
}

func (a *attempt) buildHeartbeat() store.Heartbeat {
	visible := a.sanitizeProgress(a.progress.getLatest())
	tail := []rune(visible.Text)
	if len(tail) > previewTailChars {
		tail = append([]rune{'…'}, tail[len(tail)-previewTailChars:]...)
	}
	heartbeat := store.Heartbeat{
		Attempt: a.Attempt(), Platform: a.Branch.Location.Platform,
		Preview: rt.Preview{Activity: visible.Activity, Tail: rt.CollapseWhitespace(string(tail))},
	}
	if heartbeat.Preview != a.progress.savedPreview {
		a.progress.savedPreview, heartbeat.CardSeq = heartbeat.Preview, a.Turn.RequestSeq
	}
	return heartbeat
}
