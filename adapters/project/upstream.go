package project

import (
	"context"
	"fmt"
	"strings"

	"roundtable/rt"
)

// countCommitsBehind returns the number of commits that head lacks from its branch's upstream, as of the checkout's last fetch.
func (p *Project) countCommitsBehind(ctx context.Context, head resolvedRef) (int, error) {
	if head.branch == "" {
		return 0, nil
	}
	upstream, err := p.checkout.runGit(ctx, "for-each-ref", "--format=%(upstream)", "refs/heads/"+head.branch)
	if upstream == "" {
		return 0, err
	}
	commit, err := p.checkout.resolveCommit(ctx, upstream)
	if commit == "" || commit == head.commit {
		return 0, err
	}
	// head.commit may exist only in the mirror, if it was fetched for a review.
	if local, err := p.checkout.resolveCommit(ctx, "refs/heads/"+head.branch); local != head.commit {
		return 0, err
	}
	return p.checkout.countCommits(ctx, head.commit, commit)
}

// fetchUpstream fetches the upstream of the checkout's branch, or else the remote's default branch, into the mirror.
func (p *Project) fetchUpstream(ctx context.Context) (rt.Revision, error) {
	head, err := p.resolveRef(ctx, "HEAD")
	if err != nil {
		return rt.Revision{}, err
	}
	r, err := p.selectRemote(ctx)
	if err != nil {
		return rt.Revision{}, err
	}
	if r.name == "" {
		return rt.Revision{}, rt.UserErrorf("Project %s has read_upstream set, but its checkout has no remote. Add one, or remove the setting.", p.name)
	}
	ref := "HEAD"
	if head.branch != "" {
		upstream, err := p.checkout.runGit(ctx, "for-each-ref", "--format=%(upstream:remotename) %(upstream:remoteref)", "refs/heads/"+head.branch)
		if err != nil {
			return rt.Revision{}, err
		}
		if remoteRef, ok := strings.CutPrefix(upstream, r.name+" "); ok {
			ref = remoteRef
		}
	}
	fetched := resolvedRef{branch: fmt.Sprintf("%s/%s", r.name, strings.TrimPrefix(ref, "refs/heads/"))}
	err = p.withMirror(ctx, func(m lockedMirror) (err error) {
		if err := p.fetchRefs(ctx, m, r, ref); err != nil {
			return err
		}
		if fetched.commit, err = m.resolveCommit(ctx, fetchedRefPrefix+ref); err != nil {
			return err
		} else if fetched.commit == "" {
			return rt.UserErrorf("Project %s has no upstream %s. Check out a branch that its remote has.", p.name, fetched.branch)
		}
		return m.pinCommits(ctx, fetched.commit)
	})
	if err != nil {
		return rt.Revision{}, err
	}
	return p.buildRevision(ctx, fetched)
}
