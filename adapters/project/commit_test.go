package project_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/project"
	"roundtable/rt"
)

// openWorkspace returns a writable copy of commit, released when the test ends.
func (r testRepo) openWorkspace(p *project.Project, commit string) testRepo {
	r.Helper()
	dir, release, err := p.CreateWorkspace(r.Context(), commit)
	require.NoError(r, err)
	r.Cleanup(release)
	return testRepo{T: r.T, dir: dir}
}

func (r testRepo) removePath(name string) {
	require.NoError(r, os.RemoveAll(filepath.Join(r.dir, name)))
}

func newCommitSpec(base, parent string) rt.CommitSpec {
	return rt.CommitSpec{Branch: "roundtable/abc123", Base: base, Parent: parent, Author: "Ada", Message: "Fix the cart"}
}

func (r testRepo) commitWorkspace(p *project.Project, w rt.CommitSpec) (rt.Diff, string) {
	r.Helper()
	d, patchSeries, err := p.CommitWorkspace(r.Context(), r.dir, w)
	require.NoError(r, err)
	return d, patchSeries
}

func TestPatchSeriesAppliesWithGitAm(t *testing.T) {
	r := newRepo(t)
	r.writeFiles(fileContents{"run.sh": "1\n"})
	require.NoError(r, os.Chmod(filepath.Join(r.dir, "run.sh"), 0o755))
	base := r.commitFiles(fileContents{"cart.go": "old\n", "gone": "x\n", "tool": "y\n", "grows": "z\n", "shrinks/a": "w\n"})
	p, before := r.newProject(), r.readFiles(r.dir)

	first := r.openWorkspace(p, base)
	for _, name := range []string{"gone", "grows", "shrinks"} {
		first.removePath(name)
	}
	first.writeFiles(fileContents{"cart.go": "new\n", "run.sh": "2\n", "새 \"a\\b\"\n.go": "no newline", "grows/a": "1\n", "shrinks": "2\n", "empty": ""})
	require.NoError(r, os.Chmod(filepath.Join(first.dir, "tool"), 0o700))
	attempt, _ := first.commitWorkspace(p, newCommitSpec(base, base))

	second := r.openWorkspace(p, attempt.Head.Commit)
	second.writeFiles(fileContents{"cart.go": "newer\n", "logo.png": "\x00\x01"})
	d, patchSeries := second.commitWorkspace(p, newCommitSpec(base, attempt.Head.Commit))
	if d.Ref != "roundtable/abc123" || d.Base != base || d.Head.Branch != d.Ref || !strings.Contains(d.Patch, "-old\n+newer\n") {
		t.Errorf("unexpected diff %+v", d)
	}
	if actual := r.resolveRevision(p, d.Ref); actual.Commit != d.Head.Commit || actual.Branch != d.Ref {
		t.Errorf("the branch is at %+v", actual)
	}
	if repeated, err := p.GetDiff(t.Context(), d.Ref); err != nil || repeated.Patch != d.Patch {
		t.Errorf("reviewed by name: %+v, %v", repeated, err)
	}
	assert.Equal(t, before, r.readFiles(r.dir), "the checkout changed")

	r.runGitWithInput(patchSeries, "am")
	if actual, expected := r.readFiles(r.openSnapshot(p, r.runGit("rev-parse", "HEAD"))), r.readFiles(second.dir); !maps.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
	if actual := r.runGit("ls-tree", "HEAD", "run.sh", "tool", "cart.go"); strings.Count(actual, "100755") != 2 {
		t.Errorf("the modes are:\n%s", actual)
	}
	if actual := r.runGit("log", "--format=%an: %s", base+".."); actual != "Ada: Fix the cart\nAda: Fix the cart" {
		t.Errorf("the log is %q", actual)
	}
}

func TestPatchPreservesBytesAndEscapesCommitMessage(t *testing.T) {
	for _, content := range []string{"plain\n", "windows\r\n", "caf\xe9\n"} {
		r := newRepo(t)
		r.removePath(".git")
		r.runGit("init", "--quiet", "--template=", "--object-format=sha256")
		base := r.commitFiles(fileContents{"a": content, "same": "1"})
		p, spec := r.newProject(), newCommitSpec(base, base)
		spec.Author = "Ada <x>\n"
		spec.Message = "Fix\n\nFrom: Eve <eve@example.com>\n---\ndiff --git a/x b/x\nnew file mode 100644\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+x\n"
		w := r.openWorkspace(p, base)
		w.writeFiles(fileContents{"a": content + content})
		_, patchSeries := w.commitWorkspace(p, spec)

		r.runGitWithInput(strings.ToValidUTF8(patchSeries, "?"), "am")
		if actual := r.readFiles(r.openSnapshot(p, r.runGit("rev-parse", "HEAD"))); !maps.Equal(actual, fileContents{"a": content + content, "same": "1"}) {
			t.Errorf("unexpected files %q", actual)
		}
		if actual := r.runGit("log", "-1", "--format=%an"); actual != "Ada x" {
			t.Errorf("the author is %q", actual)
		}
	}
}

func TestExcludedFilesAreNeitherChangedNorCommitted(t *testing.T) {
	r := newRepo(t)
	require.NoError(r, os.Symlink("a", filepath.Join(r.dir, "link")))
	base := r.commitFiles(fileContents{"a": "1\n", "b": "1\n", "c": "1\n", ".env": "1", "keyed.go": "hunter2-canary", "other.go": "hunter2-canary", "conf/.env": "1"})
	p := r.newProject("hunter2-canary")
	w := r.openWorkspace(p, base)
	w.removePath("c")
	w.removePath("conf")
	require.NoError(r, os.Symlink("a", filepath.Join(w.dir, "c")))
	w.writeFiles(fileContents{
		"b": "hunter2-canary", ".env": "2", "keyed.go": "2", "link/x": "2", "conf": "2",
		".git/hooks/x": "2", "d/AGENTS.md": "2", "huge": strings.Repeat("2", 17<<20),
	})
	_, _, err := p.CommitWorkspace(t.Context(), w.dir, newCommitSpec(base, base))
	assertUserError(t, err, `changed nothing that can be committed. Left out: ".env"`)

	w.writeFiles(fileContents{"a": "2\n"})
	d, patchSeries := w.commitWorkspace(p, newCommitSpec(base, base))
	expected := []string{".env", ".git", "b", "c", "conf", "d/AGENTS.md", "huge", "keyed.go", "link/x"}
	if actual := slices.Sorted(maps.Keys(collectOmissionReasons(d))); !slices.Equal(actual, expected) {
		t.Errorf("unexpected omissions %q", d.OmittedFiles)
	}
	r.runGitWithInput(patchSeries, "am")
	if actual := r.runGit("diff", "--name-only", base); actual != "a" {
		t.Errorf("the patch series changed %q", actual)
	}
}

func TestEmptyCommitIsRejected(t *testing.T) {
	r := newRepo(t)
	base := r.commitFiles(fileContents{"a": "1\n", ".env": "1"})
	p := r.newProject()
	w := r.openWorkspace(p, base)
	_, _, err := p.CommitWorkspace(t.Context(), w.dir, newCommitSpec(base, base))
	assertUserError(t, err, "changed nothing")

	w.writeFiles(fileContents{"a": "2\n"})
	d, _ := w.commitWorkspace(p, newCommitSpec(base, base))
	w.writeFiles(fileContents{"a": "1\n"})
	_, _, err = p.CommitWorkspace(t.Context(), w.dir, newCommitSpec(base, d.Head.Commit))
	assertUserError(t, err, "undid all")
}

func TestCommitIsIdempotent(t *testing.T) {
	r := newRepo(t)
	base := r.commitFiles(fileContents{"a": "1\n"})
	p, spec := r.newProject(), newCommitSpec(base, base)
	w := r.openWorkspace(p, base)
	w.writeFiles(fileContents{"a": "2\n"})
	first, patchSeries := w.commitWorkspace(p, spec)
	next := r.openWorkspace(p, first.Head.Commit)
	next.writeFiles(fileContents{"a": "3\n"})
	second, _ := next.commitWorkspace(p, newCommitSpec(base, first.Head.Commit))

	mirrors, _ := filepath.Glob(filepath.Join(r.cacheDir, "mirrors", "*.git"))
	testRepo{T: t, dir: mirrors[0]}.writeFiles(fileContents{"refs/draft.lock": "", "refs/heads/roundtable/abc123.lock": ""})
	spec.Message = "The same edits, after a crash"
	if repeated, same := w.commitWorkspace(r.newProject(), spec); repeated.Head.Commit != first.Head.Commit || same != patchSeries {
		t.Errorf("unexpected diff %+v", repeated)
	}
	assert.Equal(t, second.Head.Commit, r.resolveRevision(p, spec.Branch).Commit, "the branch lost its later commit")

	w.writeFiles(fileContents{"a": "other edits\n"})
	if other, patchSeries := w.commitWorkspace(p, spec); r.resolveRevision(p, spec.Branch).Commit != other.Head.Commit || strings.Count(patchSeries, "\nSubject:") != 1 {
		t.Errorf("actual\n%s", patchSeries)
	}
}

func TestAWorkspaceIsPrivateAndIsRemovedUnlessInUse(t *testing.T) {
	r := newRepo(t)
	commit := r.commitFiles(fileContents{"a": "1", ".env": "1"})
	p := r.newProject()
	inUse := r.openWorkspace(p, commit)
	inUse.writeFiles(fileContents{"a": "edited"})
	testRepo{T: t, dir: r.cacheDir}.writeFiles(fileContents{"workspaces/of-a-killed-bot/files/a": ""})

	dir, release, err := r.newProject().CreateWorkspace(t.Context(), commit)
	require.NoError(r, err)
	if actual := r.readFiles(dir); !maps.Equal(actual, fileContents{"a": "1"}) {
		t.Errorf("unexpected files %q", actual)
	}
	release()
	if remaining := slices.Collect(maps.Values(r.readFiles(filepath.Join(r.cacheDir, "workspaces")))); !slices.Equal(remaining, []string{"edited"}) {
		t.Errorf("remaining files %q", remaining)
	}

	_, _, err = project.New("shop", r.dir, filepath.Join(r.dir, "cache"), nil).CreateWorkspace(t.Context(), commit)
	assertUserError(t, err, "inside the git repository")
}
