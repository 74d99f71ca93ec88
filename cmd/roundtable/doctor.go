package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

type doctorCommand struct {
	configFlag
	ToolCall bool `help:"Also have each API engine's model read a one-line file. The calls are billed."`
}

// diagnosticCheck checks one component. It modifies nothing that a running bot depends on.
type diagnosticCheck struct {
	name string
	run  func(context.Context) checkResult
}

// checkResult describes a component and its problems.
type checkResult struct {
	summary string
	// disabled is set for a component that is not in use.
	disabled bool
	// problems each include their fix. Nil elements are ignored.
	problems []error
	// note is informational and does not fail the check.
	note string
}

func newCheckResult(summary string, problems ...error) checkResult {
	return checkResult{summary: summary, problems: problems}
}

func (c doctorCommand) Run(ctx context.Context) error {
	cfg, err := c.loadConfig()
	if err != nil {
		return err
	}
	checks := listChecks(withDefaultParticipants(ctx, cfg), c.Config, c.ToolCall)
	results, width := make([]chan checkResult, len(checks)), 0
	for i, check := range checks {
		results[i], width = make(chan checkResult, 1), max(width, len([]rune(check.name)))
		go func() { results[i] <- check.run(ctx) }()
	}

	redact := newRedactor(cfg)
	useColor := term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == ""
	var failed []string
	for i, check := range checks {
		var result checkResult
		select {
		case result = <-results[i]:
		case <-ctx.Done():
		}
		// The result of an interrupted check is invalid.
		if ctx.Err() != nil {
			return errInterrupted
		}
		if errors.Join(result.problems...) != nil {
			failed = append(failed, check.name)
		}
		if _, err := fmt.Print(redact(result.formatReport(fmt.Sprintf("%-*s", width, check.name), useColor))); err != nil {
			return err
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("to fix: %s", strings.Join(failed, ", "))
	}
	_, err = fmt.Println("All is well.")
	return err
}

// formatReport returns a status line, followed by the problems and the note.
func (result checkResult) formatReport(name string, useColor bool) string {
	const red, green, faint = 31, 32, 2
	label, style, details := "ok  ", green, result.note
	if err := errors.Join(result.problems...); err != nil {
		label, style, details = "FAIL", red, err.Error()+"\n"+result.note
	} else if result.disabled {
		label, style = "off ", faint
	}
	if useColor {
		label = fmt.Sprintf("\x1b[%dm%s\x1b[0m", style, label)
	}
	lines := slices.Insert(strings.FieldsFunc(details, func(r rune) bool { return r == '\n' }), 0, label+"  "+name+"  "+result.summary)
	return strings.Join(lines, "\n      → ") + "\n"
}
