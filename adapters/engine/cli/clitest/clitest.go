// Package clitest replays recorded CLI output through a driver, using a shell script as the CLI.
package clitest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
	"roundtable/rt"
)

// Case is a recording, testdata/NAME.jsonl, and its expected result. Recordings were made in /project, which contains README.md.
type Case struct {
	Name     string
	ExitCode int

	// Usage is checked for both successes and failures.
	Usage rt.Usage
	// ReadsFile is set if the model read README.md.
	ReadsFile bool

	// Cause is a substring of the expected failure cause. If it is empty, the turn must return recordedReply.
	Cause      string
	Retry      bool
	RetryAfter time.Duration
}

// markUnpriced returns the usage that a result must have if the CLI reported usage.
func markUnpriced(usage rt.Usage) rt.Usage {
	usage.Unpriced = usage.USD == 0 && usage != rt.Usage{}
	return usage
}

const recordedReply = "The mock answer is forty two."

// ReplayCases verifies each of cases, and that every recording has a case.
func ReplayCases(t *testing.T, d cli.Driver, cases []Case) {
	if files, _ := filepath.Glob("testdata/*.jsonl"); len(files) != len(cases) {
		t.Errorf("%d recordings have %d cases", len(files), len(cases))
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			var activities []string
			actual, err := runRecording(t, d, c, nil, func(p turns.Progress) { activities = append(activities, p.Activity) })
			if actual.Usage.USD = float64(int(actual.Usage.USD*1e6+0.5)) / 1e6; actual.Usage != markUnpriced(c.Usage) {
				t.Errorf("usage is %+v, expected %+v", actual.Usage, c.Usage)
			}
			if c.Cause != "" {
				f, ok := errors.AsType[*turns.Failure](err)
				if !ok || actual.Text != "" || !strings.Contains(f.Cause, c.Cause) || f.Retryable != c.Retry || f.RetryAfter != c.RetryAfter {
					t.Errorf("actual %q, %#v; expected %+v", actual.Text, err, c)
				}
				return
			}
			if err != nil || actual.Text != recordedReply || actual.Truncated {
				t.Errorf("reply is %q, error is %v", actual.Text, err)
			}
			if c.ReadsFile != slices.Equal(actual.FilesRead, []string{"README.md"}) || c.ReadsFile != slices.Contains(activities, "reading README.md") {
				t.Errorf("FilesRead is %q, activities are %q", actual.FilesRead, activities)
			}
		})
	}
}

// AssertBudgetAbort asserts that an exhausted budget aborts the tool-use recording after its first step, with expectedUsage.
func AssertBudgetAbort(t *testing.T, d cli.Driver, expectedUsage rt.Usage) {
	errBudgetExhausted := errors.New("budget exhausted")
	var reportedUsage []rt.Usage
	checkBudget := func(u rt.Usage) error {
		reportedUsage = append(reportedUsage, u)
		return errBudgetExhausted
	}
	actual, err := runRecording(t, d, Case{Name: "tool-use"}, checkBudget, func(turns.Progress) {})
	if !errors.Is(err, errBudgetExhausted) || actual.Usage != markUnpriced(expectedUsage) || !slices.Equal(reportedUsage, []rt.Usage{expectedUsage}) {
		t.Errorf("actual %+v, %v, with reported usage %+v", actual, err, reportedUsage)
	}
}

func runRecording(t *testing.T, d cli.Driver, c Case, checkBudget func(rt.Usage) error, report func(turns.Progress)) (turns.Result, error) {
	recording, err := os.ReadFile(filepath.Join("testdata", c.Name+".jsonl"))
	require.NoError(t, err)
	return runCase(t, d, string(recording), c.ExitCode, checkBudget, report)
}

// ReplayEdited replays testdata/success.jsonl with every occurrence of original replaced by edited.
func ReplayEdited(t *testing.T, d cli.Driver, original, edited string) (turns.Result, error) {
	recording, err := os.ReadFile(filepath.Join("testdata", "success.jsonl"))
	if err != nil || !strings.Contains(string(recording), original) {
		t.Fatalf("success.jsonl does not contain %q (error: %v)", original, err)
	}
	return runCase(t, d, strings.ReplaceAll(string(recording), original, edited), 0, nil, func(turns.Progress) {})
}

func runCase(t *testing.T, d cli.Driver, recording string, exitCode int, checkBudget func(rt.Usage) error, report func(turns.Progress)) (turns.Result, error) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for name, text := range map[string]string{
		"README.md": "hello",
		"output":    strings.ReplaceAll(recording, "/project", dir),
		"cli":       fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --version ] && exec echo %s\ncat output\nexit %d\n", d.MinVersion, exitCode),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	t.Setenv("HOME", t.TempDir())
	d.SandboxProbeArgs = nil // A recording needs no sandbox.
	engine := cli.New(d, cli.Config{Command: filepath.Join(dir, "cli"), Model: "mock/model"})
	return engine.Run(t.Context(), turns.Request{Dir: dir, CheckBudget: checkBudget}, report)
}
