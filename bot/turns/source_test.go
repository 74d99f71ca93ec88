package turns

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"roundtable/rt"
	"roundtable/store"
)

// faultySource returns each of errs from one call, and then succeeds.
type faultySource struct {
	Source
	errs []error
}

func popError(errs *[]error) (err error) {
	if len(*errs) > 0 {
		err, *errs = (*errs)[0], (*errs)[1:]
	}
	return err
}

func (s *faultySource) CommitWorkspace(context.Context, string, rt.CommitSpec) (rt.Diff, string, error) {
	return rt.Diff{Patch: "patch", Head: rt.Revision{Commit: "abc1234"}}, "mail", popError(&s.errs)
}

func (s *faultySource) OpenSnapshot(context.Context, string) (string, func(), error) {
	return "", nil, popError(&s.errs)
}

func newProjectAttempt(source Source, accessErrs ...error) *attempt {
	return &attempt{
		Runner: &Runner{
			Redact: strings.Clone, Log: slog.New(slog.DiscardHandler),
			GetSource: func(context.Context, *rt.Branch) (Source, error) { return source, popError(&accessErrs) },
		},
		LeasedTurn: store.LeasedTurn{Branch: &rt.Branch{
			BranchConfig: rt.BranchConfig{Revision: &rt.Revision{}, Implementation: &rt.Implementation{}, GitRef: "roundtable/x"}, Participants: []rt.ParticipantState{{}},
		}},
	}
}

func TestEditsAreCommittedAfterTransientErrors(t *testing.T) {
	transient := errors.Join(rt.UserError("Try again."), &Failure{Retryable: true, RetryAfter: time.Millisecond})
	a := newProjectAttempt(&faultySource{errs: []error{errors.New("git was killed")}}, transient, transient, transient)
	if d, err := a.commitChanges(t.Context(), "dir"); err != nil || d.Problem != "" || d.Diff.Patch != "patch" {
		t.Errorf("actual %+v, %v", d, err)
	}
}

func TestEditsAreCommittedWithoutPatchAfterAccessIsRevoked(t *testing.T) {
	shared := rt.UserError("The channel is shared.")
	d, err := newProjectAttempt(&faultySource{}, shared, shared).commitChanges(t.Context(), "dir")
	if err != nil || d.Diff.Patch != "" || d.Patch != "" || !strings.HasSuffix(d.Problem, "as commit abc1234 on roundtable/x.") {
		t.Errorf("actual %+v, %v", d, err)
	}
}

func TestErrorOpeningASnapshotIsRetryable(t *testing.T) {
	_, _, err := newProjectAttempt(&faultySource{errs: []error{errors.New("git was killed")}}).openDirectory(t.Context(), ".")
	if failure, ok := errors.AsType[*Failure](err); !ok || !failure.Retryable {
		t.Errorf("actual %#v", err)
	}
}
