// Package script is an engine that returns scripted replies, for the demo and for tests. It calls no model.
package script

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"time"

	"roundtable/bot/turns"
	"roundtable/internal/clock"
	"roundtable/rt"
)

// Engine responds to a request with the first matching reply. It is stateless.
type Engine struct {
	name    string
	replies []reply
}

// reply is one [[replies]] table. An omitted matcher matches any value.
type reply struct {
	Participant *string         `toml:"participant"`
	Purpose     *rt.TurnPurpose `toml:"purpose"`
	Round       *uint           `toml:"round"`
	Item        *uint           `toml:"item"`
	Version     *uint           `toml:"version"`

	Text  *string `toml:"text"`
	Fail  string  `toml:"fail"`
	Delay string  `toml:"delay"`
	// Files maps a path to its content. They are written only if the request allows writes.
	Files map[string]string `toml:"files"`

	parsedDelay time.Duration
}

// Run implements turns.Engine.
func (e *Engine) Run(ctx context.Context, req turns.Request, report func(turns.Progress)) (turns.Result, error) {
	for _, r := range e.replies {
		if !r.matches(req) {
			continue
		}
		if req.AllowWrite {
			if err := r.writeFiles(req.Dir, report); err != nil {
				return turns.Result{}, fmt.Errorf("writing the files of %s: %w", e.name, err)
			}
		}
		return r.streamText(ctx, report)
	}
	return turns.Result{}, &turns.Failure{Cause: fmt.Sprintf("The script %s has no reply for %s.", e.name, formatMatchers(req))}
}

func (r reply) matches(req turns.Request) bool {
	return matchesOptional(r.Participant, req.Participant) && matchesOptional(r.Purpose, req.Purpose) &&
		matchesOptional(r.Round, uint(req.Round)) && matchesOptional(r.Item, uint(req.Item)) && matchesOptional(r.Version, uint(req.Version))
}

func matchesOptional[T comparable](matcher *T, value T) bool {
	return matcher == nil || *matcher == value
}

// formatMatchers formats req as the matchers that would select it.
func formatMatchers(req turns.Request) string {
	s := fmt.Sprintf("participant = %q, purpose = %q, round = %d", req.Participant, req.Purpose, req.Round)
	if req.Item != 0 {
		s += fmt.Sprintf(", item = %d, version = %d", req.Item, req.Version)
	}
	return s
}

func (r reply) writeFiles(dir string, report func(turns.Progress)) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		report(turns.Progress{Activity: "editing " + name})
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, []byte(r.Files[name]), 0o644); err != nil {
			return err
		}
	}
	return nil
}

var wordPattern = regexp.MustCompile(`\S+`)

func (r reply) streamText(ctx context.Context, report func(turns.Progress)) (turns.Result, error) {
	start, delay := time.Now(), r.parsedDelay
	if r.Text != nil && delay > 0 {
		words := wordPattern.FindAllStringIndex(*r.Text, -1)
		for i, w := range words {
			report(turns.Progress{Text: (*r.Text)[:w[1]]})
			if err := clock.Sleep(ctx, time.Until(start.Add(delay/time.Duration(len(words))*time.Duration(i+1)))); err != nil {
				return turns.Result{Scripted: true}, err
			}
		}
	}
	if err := clock.Sleep(ctx, time.Until(start.Add(delay))); err != nil {
		return turns.Result{Scripted: true}, err
	}
	if r.Text == nil {
		return turns.Result{Scripted: true}, &turns.Failure{Cause: r.Fail}
	}
	report(turns.Progress{Text: *r.Text})
	return turns.Result{Text: *r.Text, Scripted: true}, nil
}
