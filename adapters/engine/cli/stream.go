package cli

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roundtable/bot/turns"
	"roundtable/rt"
)

// maxOutputBytes limits a turn's total event output, which can include every file that the model read.
const maxOutputBytes = 64 << 20

// Stream accumulates the decoded events of one turn.
type Stream struct {
	// Usage is the cumulative usage. Input includes cached tokens.
	Usage rt.Usage
	// Truncated is set if the reply did not end normally.
	Truncated bool

	req    turns.Request
	report func(turns.Progress)
	stop   func()

	text        strings.Builder
	filesRead   []string
	finished    bool
	failed      bool
	reportedErr *ReportedError
	abortErr    error
}

// AppendText appends text to the reply and reports progress.
func (s *Stream) AppendText(text string) {
	s.reportedErr = nil // A retry succeeded.
	s.text.WriteString(text)
	s.report(turns.Progress{Text: s.text.String()})
}

// ResetText discards the accumulated text, which was intermediate output or will be resent.
func (s *Stream) ResetText() { s.text.Reset() }

// reportActivity resets the text and reports activity as progress.
func (s *Stream) reportActivity(activity string) {
	s.ResetText()
	s.report(turns.Progress{Activity: activity})
}

// ReportRead reports a read tool call. paths are candidates; only a file in the project is named in the activity.
func (s *Stream) ReportRead(paths ...string) {
	for _, path := range paths {
		if name, ok := s.resolveProjectFile(path); ok {
			s.reportActivity("reading " + name)
			return
		}
	}
	s.reportActivity("searching the project")
}

// ReportEdit reports a tool call that modifies path, which need not exist yet.
func (s *Stream) ReportEdit(path string) {
	if name, ok := s.toRelativePath(path); ok && s.req.AllowWrite {
		s.reportActivity(fmt.Sprintf("editing %.80s", rt.CollapseWhitespace(name)))
	} else {
		s.reportActivity("working")
	}
}

// RecordFilesRead records each of paths that is a regular file in the project.
func (s *Stream) RecordFilesRead(paths ...string) {
	for _, path := range paths {
		if name, ok := s.resolveProjectFile(path); ok && !slices.Contains(s.filesRead, name) {
			s.filesRead = append(s.filesRead, name)
		}
	}
}

func (s *Stream) toRelativePath(path string) (name string, ok bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.req.Dir, path)
	}
	name, inside := strings.CutPrefix(filepath.Clean(path), s.req.Dir+"/")
	return name, inside && s.req.Dir != ""
}

func (s *Stream) resolveProjectFile(path string) (name string, ok bool) {
	if name, ok = s.toRelativePath(path); !ok {
		return "", false
	}
	info, err := os.Lstat(filepath.Join(s.req.Dir, name))
	return name, err == nil && info.Mode().IsRegular()
}

// CheckBudget aborts the turn if Usage exhausts the budget. Decoders call it before each further model call.
func (s *Stream) CheckBudget() {
	if s.req.CheckBudget == nil {
		return
	}
	if err := s.req.CheckBudget(s.Usage); err != nil {
		s.abortTurn(err)
	}
}

// FinishTurn accepts the accumulated text as the reply.
func (s *Stream) FinishTurn() {
	s.finished = true
	time.AfterFunc(exitGracePeriod, s.stop)
}

// ReportRetry records an error that the CLI is retrying. reported becomes the failure cause if no further events arrive.
func (s *Stream) ReportRetry(reported ReportedError) {
	s.reportedErr = &reported
	if reported.HTTPStatus == http.StatusTooManyRequests {
		s.reportActivity("rate limited, waiting")
	} else {
		s.reportActivity("retrying")
	}
}

// FailTurn ends the turn with error reported and no reply.
func (s *Stream) FailTurn(reported ReportedError) {
	s.reportedErr, s.failed = &reported, true
	if reported.HTTPStatus != 0 {
		s.stop()
	} else { // Wait for the exit code, which may map to a status.
		time.AfterFunc(exitGracePeriod, s.stop)
	}
}

func (s *Stream) abortTurn(err error) {
	s.abortErr = err
	s.stop()
}

func (s *Stream) isDone() bool { return s.finished || s.failed || s.abortErr != nil }

func (s *Stream) buildResult() turns.Result {
	return turns.Result{Text: s.text.String(), Usage: s.getUsage(), FilesRead: s.filesRead, Truncated: s.Truncated}
}

// lineWriter passes each line of a process's output to decode, until the turn is done.
type lineWriter struct {
	decode      func(line []byte)
	stream      *Stream
	pendingLine []byte
	totalBytes  int
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for chunk := range bytes.Lines(p) {
		if w.stream.isDone() {
			break
		}
		if w.totalBytes += len(chunk); w.totalBytes > maxOutputBytes {
			w.stream.abortTurn(newPermanentFailure("The agent CLI was stopped after it printed %d MB: narrow the topic.", maxOutputBytes>>20))
			break
		}
		if w.pendingLine = append(w.pendingLine, chunk...); bytes.HasSuffix(chunk, []byte("\n")) {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.pendingLine) > 0 && !w.stream.isDone() {
		w.decode(w.pendingLine)
	}
	w.pendingLine = w.pendingLine[:0]
}
