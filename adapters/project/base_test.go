package project_test

import (
	"strings"
	"testing"
)

// newStackedRemote returns a remote on which branch fix adds two files to targetBranch, and the commit at which it forked.
func newStackedRemote(t *testing.T, targetBranch string) (remote testRepo, forkPoint string) {
	remote = newRepo(t)
	remote.commitFiles(fileContents{"a": "1\n"})
	remote.runGit("checkout", "--quiet", "-b", targetBranch)
	forkPoint = remote.commitFiles(fileContents{"theirs": "1\n"})
	remote.runGit("checkout", "--quiet", "-b", "fix")
	remote.commitFiles(fileContents{"first": "1\n"})
	remote.commitFiles(fileContents{"second": "1\n"})
	remote.runGit("checkout", "--quiet", targetBranch)
	remote.commitFiles(fileContents{"later": "1\n"})
	remote.runGit("checkout", "--quiet", "main")
	return remote, forkPoint
}

func (r testRepo) createMerge(ref, target, head string) {
	r.runGit("update-ref", ref, r.runGit("commit-tree", "-m", "merge", "-p", target, "-p", head, head+"^{tree}"))
}

func (r testRepo) assertBase(ref, expected string) {
	const fileCount = 2
	r.Helper()
	if d := r.diffRef(r.newProject(), ref); d.Base != expected || d.FileCount != fileCount || len(d.OmittedFiles) > 0 {
		r.Errorf("%s: actual %+v, expected base %s and %d files", ref, d, expected, fileCount)
	}
}

func TestPullRequestIsComparedWithTheTargetOfItsTestMerge(t *testing.T) {
	for _, prefix := range []string{"refs/pull/42", "refs/merge-requests/42"} {
		remote, forkPoint := newStackedRemote(t, "team-x")
		remote.runGit("branch", "backup", "fix^")
		remote.runGit("update-ref", prefix+"/head", "fix")
		remote.createMerge(prefix+"/merge", "team-x", "fix")
		remote.clone().assertBase("#42", forkPoint)
	}
}

func TestStaleTestMergeDoesNotAddTheTargetsNewerFiles(t *testing.T) {
	remote, forkPoint := newStackedRemote(t, "develop")
	remote.createMerge("refs/pull/42/merge", forkPoint, "fix")
	remote.runGit("rebase", "--quiet", "develop", "fix")
	remote.runGit("checkout", "--quiet", "main")
	remote.runGit("update-ref", "refs/pull/42/head", "fix")
	remote.clone().assertBase("#42", remote.runGit("rev-parse", "develop"))
}

func TestChangeIsComparedWithTheNearestIntegrationBranch(t *testing.T) {
	for _, name := range []string{"develop", "release/1.2"} {
		remote, forkPoint := newStackedRemote(t, name)
		remote.runGit("update-ref", "refs/pull/42/head", "fix")
		r := remote.clone()
		r.runGit("branch", "local", "origin/fix")
		for _, ref := range []string{"#42", "origin/fix", "local", remote.runGit("rev-parse", "fix")} {
			r.assertBase(ref, forkPoint)
		}
		remote.assertBase("fix", forkPoint)
		r.assertBase("origin/"+name, remote.runGit("rev-parse", "main"))

		remote.createMerge("refs/heads/"+name, name, "fix")
		r.assertBase("#42", forkPoint)
		remote.runGit("branch", "--force", name, "fix")
		r.assertDiffRejected(r.newProject(), "origin/fix", "already on "+name)
	}
}

func TestInferredTargetBranchIsReported(t *testing.T) {
	remote, forkPoint := newStackedRemote(t, "team-x")
	remote.runGit("update-ref", "refs/pull/42/head", "fix")
	r := remote.clone()
	d := r.diffRef(r.newProject(), "#42")
	if d.Base != forkPoint || d.FileCount != 2 || len(d.OmittedFiles) != 1 || !strings.Contains(d.OmittedFiles[0].Reason, "also on team-x") {
		t.Errorf("actual %+v", d)
	}
}

func TestMergeCommitOnDefaultBranchIsComparedWithFirstParent(t *testing.T) {
	r, _ := newStackedRemote(t, "develop")
	r.runGit("merge", "--quiet", "--no-ff", "--message=release", "develop")
	r.assertBase(r.runGit("rev-parse", "main"), r.runGit("rev-parse", "main^"))
}
