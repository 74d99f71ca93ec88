// Package project exposes a git checkout to participants: as a read-only snapshot of one commit without secrets or agent
// configuration, as a diff to review, or as a writable workspace. Fetches and commits go to a separate mirror. It never writes
// to the checkout, and runs none of the repository's hooks or filters.
package project

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"roundtable/adapters/secret"
	"roundtable/rt"
)

// ErrNoRepository is the rt.UserError for a directory that is outside any git repository.
var ErrNoRepository error = rt.UserError("The project's folder is not in a git repository. Run `git init` there and commit, or correct its path.")

// Project is a git repository or one of its subdirectories. It is safe for concurrent use.
type Project struct {
	// ReadsUpstream makes the default revision the upstream of the checkout's branch. It must be set before the first use.
	ReadsUpstream bool

	name     string
	checkout repository
	cacheDir string
	secrets  *secret.Scanner
	// statusTimeout bounds git status, so that a command is acknowledged within 3 s on a large checkout.
	statusTimeout time.Duration

	// cachedTree is the most recently listed tree, reused across commands.
	cachedTree atomic.Pointer[tree]
}

// New returns a Project without doing I/O. Snapshots, workspaces and the mirror are stored under cacheDir, which projects and
// processes may share. Files that contain one of secrets are excluded.
func New(name, path, cacheDir string, secrets []string) *Project {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if abs, err := filepath.Abs(cacheDir); err == nil {
		cacheDir = abs
	}
	return &Project{name: name, checkout: repository{projectName: name, dir: path}, cacheDir: cacheDir, secrets: secret.NewScanner(secrets), statusTimeout: time.Second}
}

// ResolveRevision resolves ref, a branch, tag or commit, in the checkout and then in the mirror. An empty ref is the checkout's
// HEAD, or its upstream if ReadsUpstream is set. User-fixable failures are an rt.UserError.
func (p *Project) ResolveRevision(ctx context.Context, ref string) (rt.Revision, error) {
	if ref == "" && p.ReadsUpstream {
		return p.fetchUpstream(ctx)
	}
	ref = cmp.Or(ref, "HEAD")
	resolved, err := p.resolveRef(ctx, ref)
	if err != nil {
		return rt.Revision{}, err
	}
	if resolved.commit == "" {
		return rt.Revision{}, rt.UserErrorf("Project %s has no branch, tag or commit %q. Check the spelling, or fetch it into the project's checkout.", p.name, ref)
	}
	return p.buildRevision(ctx, resolved)
}

func (p *Project) buildRevision(ctx context.Context, head resolvedRef) (rt.Revision, error) {
	revision := rt.Revision{Project: p.name, Branch: head.branch, Commit: head.commit}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		revision.Dirty, err = p.isDirty(ctx, head.commit)
		return err
	})
	g.Go(func() error {
		t, err := p.loadTree(ctx, head.commit)
		if err == nil {
			revision.TopLevelDirs = t.listTopLevelDirs()
		}
		return err
	})
	g.Go(func() (err error) {
		revision.BehindCount, err = p.countCommitsBehind(ctx, head)
		return err
	})
	if err := g.Wait(); err != nil {
		return rt.Revision{}, err
	}
	return revision, nil
}

var (
	commitIDPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// forbiddenRefPattern matches options, ranges, searches, and references to unshared commits: the reflog and the stash.
	forbiddenRefPattern = regexp.MustCompile(`^[-^]|\.\.|[:\s[:cntrl:]]|@\{|(?i)^(refs/)?stash($|[~^])`)
)

// validateCommitID returns an error unless commit is a full commit ID.
func (p *Project) validateCommitID(commit string) error {
	if !commitIDPattern.MatchString(commit) {
		return fmt.Errorf("opening project %s: %q is not a full commit ID", p.name, commit)
	}
	return nil
}

// resolvedRef is a commit ID and, if the ref named one, its branch.
type resolvedRef struct{ commit, branch string }

// resolveRef returns the zero value if ref is in neither the checkout nor the mirror.
func (p *Project) resolveRef(ctx context.Context, ref string) (resolvedRef, error) {
	if forbiddenRefPattern.MatchString(ref) {
		return resolvedRef{}, nil
	}
	resolved, err := p.checkout.resolveRef(ctx, ref)
	switch mirror := p.mirrorRepository(); {
	case err != nil || resolved.commit != "":
		return resolved, err
	case ref == "HEAD":
		return resolvedRef{}, rt.UserErrorf("Project %s has no commits yet, and participants read only committed files. Commit them first.", p.name)
	case pathExists(mirror.dir):
		return mirror.resolveRef(ctx, ref)
	}
	return resolvedRef{}, nil
}

func (r repository) resolveRef(ctx context.Context, ref string) (resolvedRef, error) {
	commit, err := r.resolveCommit(ctx, ref)
	if commit == "" {
		return resolvedRef{}, err
	}
	name, err := r.runGit(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", ref)
	for _, prefix := range []string{"refs/heads/", "refs/remotes/"} {
		if branch, ok := strings.CutPrefix(name, prefix); ok {
			return resolvedRef{commit, branch}, err
		}
	}
	return resolvedRef{commit: commit}, err
}

// isDirty reports whether commit is checked out and a non-excluded file has uncommitted changes. It returns true if git status
// exceeds statusTimeout.
func (p *Project) isDirty(ctx context.Context, commit string) (bool, error) {
	state, err := p.checkout.runGit(ctx, "rev-parse", "--is-inside-work-tree", "--verify", "--quiet", "HEAD")
	if state != "true\n"+commit {
		return false, ignoreNoMatch(err)
	}
	// Disable filters: git status would run them on files whose mtime changed.
	filters, err := p.checkout.readConfig(ctx, `^filter\.`)
	if err != nil {
		return false, err
	}
	for i, setting := range filters {
		key, _, _ := strings.Cut(setting, "\n")
		filters[i] = key + "\n"
	}
	timeoutCtx, cancel := context.WithTimeout(ctx, p.statusTimeout)
	defer cancel()
	changes, err := p.checkout.withConfig(filters).runGit(timeoutCtx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all", "--", ".")
	if err != nil && timeoutCtx.Err() != nil {
		return true, ctx.Err()
	}
	return slices.ContainsFunc(splitRecords(changes), func(change string) bool {
		return pathExclusionReason(change[len("XY "):]) == ""
	}), err
}
