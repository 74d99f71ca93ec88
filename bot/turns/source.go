package turns

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Source provides access to a project's files.
type Source interface {
	// OpenSnapshot returns a snapshot of commit, and CreateWorkspace a writable copy. dir exists until release is called.
	OpenSnapshot(ctx context.Context, commit string) (dir string, release func(), err error)
	CreateWorkspace(ctx context.Context, commit string) (dir string, release func(), err error)
	CommitWorkspace(ctx context.Context, dir string, w rt.CommitSpec) (d rt.Diff, patch string, err error)
	VerifyCitations(ctx context.Context, commit string, citations []rt.Citation) ([]rt.Citation, error)
}

// maxCitations limits the citations verified per reply.
const maxCitations = 60

const (
	// accessRetryTimeout is the maximum duration of GetSource retries after a turn's model call has finished.
	accessRetryTimeout = 2 * time.Minute
	maxCommitAttempts  = 3
	// commitTimeout bounds the commit of a working copy, including accessRetryTimeout.
	commitTimeout = 5 * time.Minute
)

// retryTransient repeats operation until it succeeds, limit is reached, or it returns an rt.UserError that is not marked retryable.
func retryTransient(ctx context.Context, limit backoff.RetryOption, operation func() error) (err error) {
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		err = operation()
		failure, classified := errors.AsType[*Failure](err)
		switch {
		case classified && failure.RetryAfter > 0:
			return struct{}{}, &backoff.RetryAfterError{Duration: failure.RetryAfter}
		case classified && failure.Retryable, !rt.IsUserError(err):
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(err)
	}, limit)
	return err
}

// getSourceWithRetry calls GetSource with retries, for a turn whose model call has finished and should not be repeated.
func (r *Runner) getSourceWithRetry(ctx context.Context, b *rt.Branch) (source Source, err error) {
	err = retryTransient(ctx, backoff.WithMaxElapsedTime(accessRetryTimeout), func() (err error) {
		source, err = r.GetSource(ctx, b)
		return err
	})
	return source, err
}

// markRetryable converts a git or file system error to a retryable Failure. An rt.UserError is returned unchanged.
func (a *attempt) markRetryable(err error) error {
	if rt.IsUserError(err) || err == nil {
		return err
	}
	a.Log.Error("opening a project", "branch", a.Branch.ID, "error", err)
	return &Failure{Cause: "The bot could not open the project. Its log has the details.", Retryable: true}
}

// openDirectory returns the directory that the attempt may read or, when implementing, edit.
func (a *attempt) openDirectory(ctx context.Context, subdir string) (dir string, release func(), err error) {
	source, err := a.GetSource(ctx, a.Branch)
	if err != nil {
		return "", nil, err
	}
	if a.Turn.Purpose == rt.PurposeImplement {
		dir, release, err = source.CreateWorkspace(ctx, a.Branch.Revision.Commit)
		return dir, release, a.markRetryable(err)
	}
	if dir, release, err = source.OpenSnapshot(ctx, a.Branch.Revision.Commit); err != nil {
		return "", nil, a.markRetryable(err)
	}
	dir = filepath.Join(dir, subdir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsLocal(subdir) {
		release()
		return "", nil, &Failure{Cause: fmt.Sprintf("Its evidence folder “%s” is not in the project at this commit.", subdir)}
	}
	return dir, release, nil
}

// commitChanges commits the edits in dir, the working copy. If the channel's project access was revoked, the commit is created
// but result omits its patch.
func (a *attempt) commitChanges(ctx context.Context, dir string) (result rt.CommitResult, err error) {
	spec := a.Branch.BuildCommitSpec()
	source, accessErr := a.GetSource(ctx, a.Branch)
	if err = accessErr; source != nil {
		err = retryTransient(ctx, backoff.WithMaxTries(maxCommitAttempts), func() (err error) {
			result.Diff, result.Patch, err = source.CommitWorkspace(ctx, dir, spec)
			return err
		})
	}
	if err == nil && accessErr != nil {
		_, err = a.getSourceWithRetry(ctx, a.Branch)
		if userErr, ok := errors.AsType[rt.UserError](err); ok {
			err = rt.UserErrorf("%s The edits are kept in the bot's mirror, as commit %s on %s.", userErr, result.Diff.Head.ShortCommit(), spec.Branch)
		}
	}
	if userErr, ok := errors.AsType[rt.UserError](err); ok {
		return rt.CommitResult{Problem: string(userErr)}, nil
	}
	result.Diff.Patch, result.Patch = a.Redact(result.Diff.Patch), a.Redact(result.Patch)
	return result, err
}

// verifyCitations verifies the citations in text against the project and documents. dir is the local path of the project
// directory subdir, in which the reply was written. Without a project, citations of other files are ignored.
func (r *Runner) verifyCitations(ctx context.Context, b *rt.Branch, documents []rt.Document, text, subdir, dir string) []rt.Citation {
	parsed := reply.ParseCitations(text)
	citations := sliceutil.Map(parsed[:min(len(parsed), maxCitations)], func(c reply.Citation) rt.Citation {
		return rt.Citation{RawPath: c.Path, Path: c.Path, StartLine: c.StartLine, EndLine: c.EndLine, Quote: c.Quote}
	})
	if b.Revision != nil && len(citations) > 0 {
		citations = r.verifyProjectCitations(ctx, b, citations, subdir, dir)
	}
	citedDocuments := sliceutil.Map(documents, rt.NewCitedDocument)
	var verified []rt.Citation
	for _, c := range citations {
		// A document and a project file can have the same name. The project's result is kept if it is more specific.
		hasResult := b.Revision != nil
		for _, document := range citedDocuments {
			if !c.Found && document.MatchesPath(c.RawPath) {
				if result := document.VerifyCitation(c); result.Found || c.Lines == "" && c.RawRange == [2]int{} {
					c, hasResult = result, true
				}
			}
		}
		if hasResult {
			verified = append(verified, c)
		}
	}
	return verified
}

func (r *Runner) verifyProjectCitations(ctx context.Context, b *rt.Branch, citations []rt.Citation, subdir, dir string) []rt.Citation {
	for i, c := range citations {
		if dir != "" && filepath.IsLocal(c.Path) {
			if _, err := os.Stat(filepath.Join(dir, c.Path)); err == nil {
				citations[i].Path = filepath.ToSlash(filepath.Join(subdir, c.Path))
			}
		}
	}
	source, err := r.getSourceWithRetry(ctx, b)
	if err == nil {
		var verified []rt.Citation
		if verified, err = source.VerifyCitations(ctx, b.Revision.Commit, citations); err == nil {
			return verified
		}
	}
	r.Log.Error("checking citations", "branch", b.ID, "error", err)
	for i := range citations {
		citations[i].Problem = "the project could not be read"
	}
	return citations
}
