package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"roundtable/rt"
)

var (
	// integrationBranchPattern matches the conventional names of merge target branches other than the default branch.
	integrationBranchPattern = regexp.MustCompile(`^(dev|develop|development|releases?([/-]v?\d.*)?)$`)
	// integrationPrefixes are the ref prefixes that fetch those branches.
	integrationPrefixes = []string{"refs/heads/dev", "refs/heads/release"}
)

// fetchedBranchPrefix is the prefix of the remote's branches in the mirror.
const fetchedBranchPrefix = fetchedRefPrefix + "refs/heads/"

// A diffBase is the commit that a change is compared with.
type diffBase struct {
	commit string
	// omissions reports the commits that an inferred base excludes, and that may belong to the change.
	omissions []rt.Omission
}

// findBase returns the merge base of t and the branch that it targets. Git records that
// branch only in a pull request's test merge. Without a current one, the nearest base is used.
func (p *Project) findBase(ctx context.Context, m lockedMirror, r remote, t reviewTarget) (diffBase, error) {
	mergeTarget, isCurrent, err := m.readTestMerge(ctx, t)
	if err != nil {
		return diffBase{}, err
	}
	defaultBranchCommit := mergeTarget
	if !isCurrent {
		if defaultBranchCommit, err = p.findDefaultBranchCommit(ctx, m, r, len(t.remoteRefs) > 0); err != nil {
			return diffBase{}, err
		}
	}
	if err := m.pinCommits(ctx, t.commit, defaultBranchCommit); err != nil {
		return diffBase{}, err
	}
	base, err := m.findDiffBase(ctx, t, defaultBranchCommit)
	if err != nil || isCurrent {
		return diffBase{commit: base}, err
	}
	// A commit on the default branch is always compared with its first parent.
	if unmergedCount, err := m.countCommits(ctx, defaultBranchCommit, t.commit); err != nil || unmergedCount == 0 {
		return diffBase{commit: base}, err
	}

	candidates, err := p.listIntegrationCommits(ctx, m, r, t)
	if err != nil {
		return diffBase{}, err
	}
	if mergeTarget != "" {
		candidates = append(candidates, mergeTarget)
	}
	if base, err = m.findNearestBase(ctx, t.commit, base, candidates); err != nil || len(t.mergeRefs) == 0 {
		return diffBase{commit: base}, err
	}
	return p.inferPullRequestBase(ctx, m, r, t, base)
}

// readTestMerge returns the target commit of t's test merge, or "" if it has none, and whether that merge is of t.commit.
func (r repository) readTestMerge(ctx context.Context, t reviewTarget) (targetCommit string, isCurrent bool, err error) {
	for _, ref := range t.mergeRefs {
		head, err := r.resolveCommit(ctx, fetchedRefPrefix+ref+"^2")
		if err != nil {
			return "", false, err
		}
		if head != "" {
			targetCommit, err = r.resolveCommit(ctx, fetchedRefPrefix+ref+"^1")
			return targetCommit, head == t.commit, err
		}
	}
	return "", false, nil
}

// listIntegrationCommits returns the tip of each integration branch, or its last commit before t was merged. It returns none if
// t is itself an integration branch, whose target is the default branch.
func (p *Project) listIntegrationCommits(ctx context.Context, m lockedMirror, r remote, t reviewTarget) ([]string, error) {
	if integrationBranchPattern.MatchString(strings.TrimPrefix(t.branch, r.name+"/")) {
		return nil, nil
	}
	source, prefix := p.checkout, "refs/heads/"
	if len(t.remoteRefs) > 0 {
		source, prefix = m.repository, fetchedBranchPrefix
	} else if r.name != "" {
		prefix = "refs/remotes/" + r.name + "/"
	}
	tips, err := source.listBranches(ctx, prefix)
	maps.DeleteFunc(tips, func(name, _ string) bool { return !integrationBranchPattern.MatchString(name) })
	if err != nil || len(tips) == 0 {
		return nil, err
	}
	if err := m.pinCommits(ctx, slices.Compact(slices.Sorted(maps.Values(tips)))...); err != nil {
		return nil, err
	}
	var commits []string
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		commit, err := m.findCommitBeforeMerge(ctx, tips[name], t.commit)
		switch {
		case err != nil:
			return nil, err
		case commit != "":
			commits = append(commits, commit)
		case t.isSingleCommit, len(t.mergeRefs) > 0 && tips[name] == t.commit:
			return nil, nil
		default:
			return nil, rt.UserErrorf("%s has nothing that is not already on %s, so there is nothing to review.", t.name, name)
		}
	}
	return commits, nil
}

// findCommitBeforeMerge returns branchTip if it does not contain head, and otherwise
// the first parent of the commit that merged head. It returns "" after a fast-forward.
func (r repository) findCommitBeforeMerge(ctx context.Context, branchTip, head string) (string, error) {
	if unmergedCount, err := r.countCommits(ctx, branchTip, head); unmergedCount > 0 || err != nil {
		return branchTip, err
	}
	merges, err := r.runGit(ctx, "rev-list", "--first-parent", "--ancestry-path", "--reverse", head+".."+branchTip)
	if merges == "" {
		return "", err
	}
	merge, _, _ := strings.Cut(merges, "\n")
	if unmergedCount, err := r.countCommits(ctx, merge+"^", head); unmergedCount == 0 {
		return "", err
	}
	return r.resolveCommit(ctx, merge+"^")
}

// inferPullRequestBase searches all branches of r for a merge base nearer than base, which a stacked pull request has. That
// branch could instead have been forked from t, so the excluded commits are reported in omissions.
func (p *Project) inferPullRequestBase(ctx context.Context, m lockedMirror, r remote, t reviewTarget, base string) (diffBase, error) {
	if err := p.fetchRefs(ctx, m, r, "refs/heads/"); err != nil {
		return diffBase{}, err
	}
	tips, err := m.listBranches(ctx, fetchedBranchPrefix, "--no-contains="+t.commit)
	if err != nil {
		return diffBase{}, err
	}
	nearest, err := m.findNearestBase(ctx, t.commit, base, slices.Collect(maps.Values(tips)))
	if err != nil || nearest == base {
		return diffBase{commit: base}, err
	}
	containingBranches, err := m.listBranches(ctx, fetchedBranchPrefix, "--no-contains="+t.commit, "--contains="+nearest)
	if len(containingBranches) == 0 {
		return diffBase{commit: base}, err
	}
	return diffBase{nearest, []rt.Omission{{
		Name:   fmt.Sprintf("commits %.7s..%.7s", base, nearest),
		Reason: "also on " + slices.Min(slices.Collect(maps.Keys(containingBranches))) + ", which is assumed to be the target",
	}}}, nil
}

// findNearestBase returns the commit with the fewest commits between it and head, out of base and the merge bases of head with candidates.
func (r repository) findNearestBase(ctx context.Context, head, base string, candidates []string) (string, error) {
	if len(candidates) == 0 {
		return base, nil
	}
	revisions := strings.NewReader(head + "\n^" + strings.Join(candidates, "\n^") + "\n")
	commits, listErr := r.runGitWithInput(ctx, revisions, "rev-list", "--boundary", "--stdin")
	minDistance, err := r.countCommits(ctx, base, head)
	if err := cmp.Or(listErr, err); err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(commits, "\n") {
		boundary, ok := strings.CutPrefix(line, "-")
		if !ok {
			continue
		}
		distance, err := r.countCommits(ctx, boundary, head)
		if err != nil {
			return "", err
		}
		if distance < minDistance {
			base, minDistance = boundary, distance
		}
	}
	return base, nil
}

// countCommits returns the number of commits that head contains and base does not.
func (r repository) countCommits(ctx context.Context, base, head string) (int, error) {
	count, err := r.runGit(ctx, "rev-list", "--count", head, "^"+base)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// listBranches returns the commit of each ref under prefix that passes the for-each-ref filters, by its name without prefix.
func (r repository) listBranches(ctx context.Context, prefix string, filters ...string) (map[string]string, error) {
	out, err := r.runGit(ctx, slices.Concat([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, filters, []string{prefix})...)
	tips := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		if commit, name, ok := strings.Cut(line, " "+prefix); ok {
			tips[name] = commit
		}
	}
	return tips, err
}
