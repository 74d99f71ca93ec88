package project

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"roundtable/rt"
)

var (
	// Seven or more digits without a prefix are an abbreviated commit ID.
	pullNumberPattern = regexp.MustCompile(`^(?:[#!](\d+)|(\d{1,6}))$`)
	pullURLPattern    = regexp.MustCompile(`^((?:\w+://|/).+?)(?:/-)?/(?:pulls?|merge_requests)/(\d+)(?:[/?#].*)?$`)
)

// defaultBranchFetchTimeout bounds the fetch of the remote's HEAD when a local ref is reviewed.
const defaultBranchFetchTimeout = 2 * time.Second

// GetDiff returns the diff of ref against its merge base with its target branch. ref is a branch of the checkout, the mirror or
// the remote, a commit, or the number or URL of a pull request. User-fixable failures are an rt.UserError.
func (p *Project) GetDiff(ctx context.Context, ref string) (rt.Diff, error) {
	r, err := p.selectRemote(ctx)
	if err != nil {
		return rt.Diff{}, err
	}
	t, err := p.resolveTarget(ctx, r, ref)
	if err != nil {
		return rt.Diff{}, err
	}
	var base diffBase
	err = p.withMirror(ctx, func(m lockedMirror) (err error) {
		if t.commit == "" {
			if t.commit, err = p.fetchTarget(ctx, m, r, t); err != nil {
				return err
			}
		}
		base, err = p.findBase(ctx, m, r, t)
		return err
	})
	if err != nil {
		return rt.Diff{}, err
	}
	d, err := p.buildDiff(ctx, t.name, base.commit, t.resolvedRef)
	switch {
	case err != nil:
		return rt.Diff{}, err
	case d.FileCount == 0:
		return rt.Diff{}, rt.UserErrorf("%s changes no file of project %s, so there is nothing to review.", t.name, p.name)
	case d.Patch == "":
		return rt.Diff{}, rt.UserErrorf("Nothing that %s changes can be shown to a reviewer. Left out: %s.", t.name, formatOmissions(d.OmittedFiles))
	}
	d.OmittedFiles = slices.Concat(base.omissions, d.OmittedFiles)
	d.CommitMessages, err = p.readCommitMessages(ctx, base.commit, t.commit)
	return d, err
}

// reviewTarget is the subject of a review. It has either a commit or the remoteRefs to fetch one from.
type reviewTarget struct {
	name string
	resolvedRef
	remoteRefs []string
	// mergeRefs is set for a pull request. It lists the refs at which a forge may store the test merge commit.
	mergeRefs []string
	// isSingleCommit is set if the ref named a commit rather than a branch.
	isSingleCommit bool
}

// resolveTarget interprets ref without fetching.
func (p *Project) resolveTarget(ctx context.Context, r remote, ref string) (reviewTarget, error) {
	if strings.HasPrefix(ref, "-") {
		return reviewTarget{}, rt.UserErrorf("%q looks like an option. Name a branch, a commit or a pull request.", ref)
	}
	number, err := p.parsePullRequest(ctx, r, ref)
	switch {
	case err != nil:
		return reviewTarget{}, err
	case number != "":
		github, gitlab := "refs/pull/"+number, "refs/merge-requests/"+number
		return reviewTarget{
			name: "#" + number, remoteRefs: []string{github + "/head", gitlab + "/head"}, mergeRefs: []string{github + "/merge", gitlab + "/merge"},
		}, nil
	}

	resolved, err := p.resolveRef(ctx, ref)
	if err != nil {
		return reviewTarget{}, err
	}
	// Fetch a remote branch even if the checkout tracks it, because the tracking ref can be stale.
	branch, qualified := strings.CutPrefix(ref, r.name+"/")
	tracked := qualified && resolved.branch == ref
	switch {
	case resolved.commit != "" && resolved.branch == "":
		return reviewTarget{name: resolved.commit[:7], resolvedRef: resolved, isSingleCommit: true}, nil
	case resolved.commit != "" && !tracked:
		return reviewTarget{name: resolved.branch, resolvedRef: resolved}, nil
	case r.name != "" && commitIDPattern.MatchString(ref):
		return reviewTarget{name: ref[:7], remoteRefs: []string{ref}, isSingleCommit: true}, nil
	case r.name != "" && p.isBranchName(ctx, branch):
		return reviewTarget{name: ref, resolvedRef: resolvedRef{branch: ref}, remoteRefs: []string{"refs/heads/" + branch}}, nil
	}
	return reviewTarget{}, rt.UserErrorf("Project %s has no branch or commit %q. Check the spelling.", p.name, ref)
}

func (p *Project) isBranchName(ctx context.Context, name string) bool {
	_, err := p.checkout.runGit(ctx, "check-ref-format", "refs/heads/"+name)
	return err == nil && !forbiddenRefPattern.MatchString(name)
}

// parsePullRequest returns the pull request number in ref, or "" if ref is not a pull request.
func (p *Project) parsePullRequest(ctx context.Context, r remote, ref string) (string, error) {
	number, url := pullNumberPattern.FindStringSubmatch(ref), pullURLPattern.FindStringSubmatch(ref)
	switch {
	case number == nil && url == nil && strings.Contains(ref, "://"):
		return "", rt.UserError("That URL is not a pull request's. Name a branch, a commit, or a pull request's number or URL.")
	case number == nil && url == nil:
		return "", nil
	case r.name == "":
		return "", rt.UserErrorf("Project %s has no remote to fetch a pull request from. Name a branch or a commit.", p.name)
	case number != nil:
		return cmp.Or(number[1], number[2]), nil
	}
	if isSameRepository, err := p.isRemoteURL(ctx, r, url[1]); !isSameRepository {
		return "", cmp.Or(err, rt.UserErrorf("That pull request is in another repository. Only those on remote %s of project %s can be reviewed.", r.name, p.name))
	}
	return url[2], nil
}

// fetchTarget returns the target's commit. It fetches the likely bases on the same connection.
func (p *Project) fetchTarget(ctx context.Context, m lockedMirror, r remote, t reviewTarget) (string, error) {
	if err := p.fetchRefs(ctx, m, r, slices.Concat([]string{"HEAD"}, integrationPrefixes, t.remoteRefs, t.mergeRefs)...); err != nil {
		return "", err
	}
	for _, ref := range t.remoteRefs {
		if commit, err := m.resolveCommit(ctx, fetchedRefPrefix+ref); commit != "" || err != nil {
			return commit, err
		}
	}
	if strings.HasPrefix(t.name, "#") {
		return "", rt.UserErrorf("Remote %s of project %s has no pull request %s. Check the number.", r.name, p.name, t.name)
	}
	return "", rt.UserErrorf("Project %s has no branch or commit %q, in its checkout or on remote %s. Check the spelling, or push it.", p.name, t.name, r.name)
}

// findDefaultBranchCommit returns the head commit of the default branch. If fetched is false, it contacts the remote only when the
// checkout has no remote HEAD ref.
func (p *Project) findDefaultBranchCommit(ctx context.Context, m lockedMirror, r remote, fetched bool) (string, error) {
	candidateRefs := []string{"refs/heads/main", "refs/heads/master", "HEAD"}
	if r.name != "" {
		trackingPrefix := "refs/remotes/" + r.name + "/"
		candidateRefs = append([]string{trackingPrefix + "HEAD", trackingPrefix + "main", trackingPrefix + "master"}, candidateRefs...)
		if !fetched {
			if commit, err := p.checkout.resolveCommit(ctx, trackingPrefix+"HEAD"); commit != "" || err != nil {
				return commit, err
			}
			timeoutCtx, cancel := context.WithTimeout(ctx, defaultBranchFetchTimeout)
			defer cancel()
			_ = p.fetchRefs(timeoutCtx, m, r, "HEAD") // a local ref can be reviewed offline
		}
		if commit, err := m.resolveCommit(ctx, fetchedRefPrefix+"HEAD"); commit != "" || err != nil {
			return commit, err
		}
	}
	commit, err := p.checkout.resolveCommit(ctx, candidateRefs...)
	if commit == "" && err == nil {
		err = rt.UserErrorf("Project %s has no main line to compare with. Check out its default branch.", p.name)
	}
	return commit, err
}

// findDiffBase returns the object that t is compared with: the merge base, the parent of a merged commit, or the empty tree for
// a root commit.
func (r repository) findDiffBase(ctx context.Context, t reviewTarget, defaultBranchCommit string) (string, error) {
	errUnrelatedHistory := rt.UserErrorf("%s shares no history with the main line of project %s. If the checkout is shallow, run `git fetch --unshallow` there.", t.name, r.projectName)
	base, err := r.runGit(ctx, "merge-base", t.commit, defaultBranchCommit)
	switch {
	case errors.Is(err, errNoMatch):
		return "", errUnrelatedHistory
	case base != t.commit:
		return base, err
	case !t.isSingleCommit:
		return "", rt.UserErrorf("%s has nothing that is not already on the main line, so there is nothing to review. To review one commit, give its id.", t.name)
	}
	if parent, err := r.resolveCommit(ctx, t.commit+"^"); parent != "" || err != nil {
		return parent, err
	}
	object, err := r.runGit(ctx, "cat-file", "commit", t.commit)
	if header, _, _ := strings.Cut(object, "\n\n"); err != nil || strings.Contains(header, "\nparent ") {
		return "", cmp.Or(err, rt.UserErrorf("The checkout of project %s is shallow, and lacks the parent of %s. Run `git fetch --unshallow` there.", r.projectName, t.name))
	}
	return r.runGit(ctx, "hash-object", "-t", "tree", "--stdin")
}
