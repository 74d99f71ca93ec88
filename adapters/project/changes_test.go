package project_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/project"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

func (r testRepo) diffRef(p *project.Project, ref string) rt.Diff {
	r.Helper()
	d, err := p.GetDiff(r.Context(), ref)
	require.NoError(r, err)
	return d
}

func (r testRepo) assertDiffRejected(p *project.Project, ref, expectedText string) {
	r.Helper()
	_, err := p.GetDiff(r.Context(), ref)
	assertUserError(r.T, err, expectedText)
}

// commitOnNewBranch commits contents to a new branch name, then checks out the previous branch.
func (r testRepo) commitOnNewBranch(name string, contents fileContents) string {
	r.runGit("checkout", "--quiet", "-B", name)
	defer r.runGit("checkout", "--quiet", "-")
	return r.commitFiles(contents)
}

func (r testRepo) clone(options ...string) testRepo {
	clone := testRepo{r.T, r.TempDir(), r.cacheDir}
	r.runGit(append([]string{"clone", "--quiet", "--template=", "file://" + r.dir, clone.dir}, options...)...)
	return clone
}

// newRepoWithRemote returns a checkout and its remote, which gained pull request 12 after the clone.
func newRepoWithRemote(t *testing.T) (checkout, remote testRepo, pullCommit string) {
	remote = newRepo(t)
	remote.commitFiles(fileContents{"a": "1\n"})
	checkout = remote.clone()
	remote.commitFiles(fileContents{"later": "main moved on\n"})
	pullCommit = remote.commitOnNewBranch("fix", fileContents{"a": "2\n"})
	remote.runGit("update-ref", "refs/pull/12/head", pullCommit)
	return checkout, remote, pullCommit
}

func collectOmissionReasons(d rt.Diff) map[string]string {
	reasonByName := map[string]string{}
	for _, o := range d.OmittedFiles {
		reasonByName[o.Name] = o.Reason
	}
	return reasonByName
}

func TestDiffBaseIsMergeBaseOrParentOfMergedCommit(t *testing.T) {
	r := newRepo(t)
	root := r.commitFiles(fileContents{"a": "1\n"})
	fix := r.commitOnNewBranch("fix", fileContents{"a": "2\n"})
	later := r.commitFiles(fileContents{"later": "3\n"})
	p := r.newProject()

	for ref, expected := range map[string]struct{ name, base, patchSuffix string }{
		"fix":   {"fix", root, "-1\n+2\n"},
		fix[:9]: {fix[:7], root, "-1\n+2\n"},
		later:   {later[:7], root, "+3\n"},
		root:    {root[:7], r.runGitWithInput("", "mktree"), "+1\n"},
	} {
		if d := r.diffRef(p, ref); d.Ref != expected.name || d.Base != expected.base || d.FileCount != 1 || !strings.HasSuffix(d.Patch, expected.patchSuffix) {
			t.Errorf("%s: actual %+v", ref, d)
		}
	}
}

func TestRemoteChangesAreFetchedWithoutModifyingCheckout(t *testing.T) {
	r, remote, pullCommit := newRepoWithRemote(t)
	remote.runGit("update-ref", "refs/merge-requests/7/head", pullCommit)
	remote.runGit("update-ref", "refs/pull/120/head", "main")
	p, before := r.newProject(), r.readFiles(r.dir)

	for _, c := range [][2]string{
		{pullCommit, pullCommit[:7]}, {"12", "#12"}, {"#12", "#12"}, {"!7", "#7"}, {"fix", "fix"}, {"origin/fix", "origin/fix"}, {"file://" + remote.dir + "/pull/12", "#12"},
	} {
		if d := r.diffRef(p, c[0]); d.Ref != c[1] || d.Head.Commit != pullCommit || d.Head.Project != "shop" || d.Base != remote.runGit("rev-parse", "main") || d.FileCount != 1 {
			t.Errorf("%s: actual %+v", c[0], d)
		}
	}
	checked, err := r.newProject().VerifyCitations(t.Context(), pullCommit, []rt.Citation{{Path: "a", StartLine: 1, Quote: "2"}})
	if err != nil || !checked[0].Found {
		t.Errorf("actual %+v, %v", checked, err)
	}
	assert.Equal(t, before, r.readFiles(r.dir), "the checkout changed")
}

func TestReviewUsesCurrentRemoteState(t *testing.T) {
	r, remote, pullCommit := newRepoWithRemote(t)
	r.runGit("fetch", "--quiet")
	p := r.newProject()
	r.diffRef(p, "origin/fix")

	rewritten := remote.commitOnNewBranch("fix", fileContents{"a": "3\n"})
	if actual := r.diffRef(p, "origin/fix").Head.Commit; actual != rewritten {
		t.Errorf("reviewed %s, not %s", actual, rewritten)
	}
	remote.runGit("branch", "-D", "fix")
	r.assertDiffRejected(p, "fix", "no branch or commit")
	if actual := r.readFiles(r.openSnapshot(p, pullCommit))["a"]; actual != "2\n" {
		t.Errorf("the first review now reads %q", actual)
	}
}

func TestDiffBaseUsesRemoteDefaultBranch(t *testing.T) {
	remote := newRepo(t)
	remote.commitFiles(fileContents{"a": "1\n"})
	remote.runGit("checkout", "--quiet", "-b", "trunk")
	trunk := remote.commitFiles(fileContents{"b": "2\n"})
	r := remote.clone()
	r.commitOnNewBranch("fix", fileContents{"c": "3\n"})
	if actual := r.diffRef(r.newProject(), "fix").Base; actual != trunk {
		t.Errorf("actual %s", actual)
	}

	r.runGit("remote", "set-head", "origin", "--delete")
	relative, _ := filepath.Rel(r.dir, remote.dir)
	r.runGit("remote", "set-url", "origin", relative)
	if actual := r.diffRef(r.newProject(), "fix").Base; actual != trunk {
		t.Errorf("when only the remote knows: actual %s", actual)
	}
}

func TestLocalRefsAreReviewedWhileRemoteIsUnreachable(t *testing.T) {
	r, remote, _ := newRepoWithRemote(t)
	r.runGit("remote", "set-head", "origin", "--delete")
	r.commitOnNewBranch("mine", fileContents{"b": "1\n"})
	remote.removePath(".git")
	r.diffRef(r.newProject(), "mine")
	r.assertDiffRejected(r.newProject(), "12", "Fetching from remote origin")
}

func TestPullRequestURLMustMatchProjectRemote(t *testing.T) {
	r, remote, _ := newRepoWithRemote(t)
	for _, address := range []string{"https://mia:pw@forge.test/acme/shop.git", "git@forge.test:Acme/shop.git", "ssh://git@forge.test:2222/acme/shop/"} {
		r.runGit("remote", "set-url", "origin", address)
		r.runGit("config", "--add", "url."+remote.dir+".insteadOf", address)
		r.diffRef(r.newProject(), "https://forge.test/acme/shop/pull/12/files?w=1#top")
	}
	r.diffRef(r.newProject(), "https://www.forge.test/acme/shop/-/merge_requests/12")
	for _, other := range []string{"forge.test/acme/shop2", "forge.test/fork/shop", "other.test/acme/shop", "forge.test@other.test/acme/shop"} {
		r.assertDiffRejected(r.newProject(), "https://"+other+"/pull/12", "another repository")
	}
}

func TestUnreviewableRefsAreRejected(t *testing.T) {
	r, _, _ := newRepoWithRemote(t)
	r.commitOnNewBranch("idle", nil)
	r.runGit("branch", "alien", r.runGit("commit-tree", "-m", "alone", "HEAD^{tree}"))
	for ref, expectedText := range map[string]string{
		"nope": "no branch or commit", "fi": "no branch or commit", "f*": "no branch or commit", "main..fix": "no branch or commit",
		"a b": "no branch or commit", "": "no branch or commit", "fix\x00": "no branch or commit", strings.Repeat("1", 40): "no branch or commit",
		"--all": "looks like an option", "1": "no pull request #1", "https://forge.test/acme/shop": "not a pull request",
		"main": "already on the main line", "idle": "changes no file", "alien": "shares no history",
	} {
		r.assertDiffRejected(r.newProject(), ref, expectedText)
	}
	r.runGit("remote", "remove", "origin")
	r.assertDiffRejected(r.newProject(), "12", "no remote")
}

func TestCheckoutCredentialsAreUsedButNotExposed(t *testing.T) {
	r, remote, _ := newRepoWithRemote(t)
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + remote.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, password, _ := req.BasicAuth(); password != "right" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, req)
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")

	for _, address := range []string{strings.Replace(server.URL, "//", "//canary:canary@", 1), server.URL} {
		r.runGit("remote", "set-url", "origin", address+"/.git")
		_, err := r.newProject().GetDiff(t.Context(), "12")
		if assertUserError(t, err, "could not log in"); strings.Contains(fmt.Sprint(err, r.readFiles(r.cacheDir)), "canary") {
			t.Errorf("the credentials are in the mirror, or in %q", err)
		}
	}
	r.runGit("config", "credential.helper", "!f() { echo username=mia; echo password=right; }; f")
	r.diffRef(r.newProject(), "12")
}

func TestNestedRepositoryConfigCannotRunCommands(t *testing.T) {
	r := newRepo(t)
	r.commitFiles(fileContents{"a": "1\n"})
	inner, ran := testRepo{t, filepath.Join(r.dir, "service"), r.cacheDir}, filepath.Join(t.TempDir(), "ran")
	r.runGit("clone", "--quiet", "--bare", "--template=", ".", inner.dir)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	inner.runGit("config", "remote.origin.url", server.URL)
	inner.runGit("config", "credential.helper", "!touch "+ran+" #")

	inner.assertDiffRejected(inner.newProject(), "#12", "could not log in")
	assert.NoFileExists(t, ran, "its credential helper ran")
}

func TestBlockedFetchIsCancelable(t *testing.T) {
	r, _, _ := newRepoWithRemote(t)
	ctx, stop := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		stop()
		<-req.Context().Done() // the connection closes only if git's helper process is killed too
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")
	r.runGit("remote", "set-url", "origin", server.URL)
	if _, err := r.newProject().GetDiff(ctx, "12"); !errors.Is(err, context.Canceled) {
		t.Errorf("actual %v", err)
	}
}

func TestDiffListsOmittedFiles(t *testing.T) {
	r := newRepo(t)
	r.commitFiles(fileContents{"cleaned.go": "hunter2-canary\n", "linked": "canary\n", "moved": "same\n", ".env": "A=canary\n"})
	r.runGit("checkout", "--quiet", "-b", "fix")
	r.runGit("mv", "moved", "renamed")
	r.runGit("mv", ".env", "settings")
	r.removePath("linked")
	require.NoError(r, os.Symlink("canary", filepath.Join(r.dir, "linked")))
	r.writeFiles(fileContents{
		"cleaned.go": "clean\n", "CLAUDE.md": "canary\n", "logo.png": "canary\x00", "long": strings.Repeat("canary\n", 60_000),
		"huge": strings.Repeat("c", 17<<20), ".gitattributes": "* -diff\n", "z 한글.patch": "diff --git a/x b/x\ncaf\xe9\n",
	})
	r.runGit("add", "--all")
	r.runGit("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",vendored")
	r.runGit("commit", "--quiet", "--message=change")

	d := r.diffRef(r.newProject("hunter2-canary"), "fix")
	expected := map[string]string{
		"cleaned.go": "may hold secrets", "settings": "may hold secrets", "CLAUDE.md": "agent configuration", "logo.png": "binary",
		"linked": "symlink", "vendored": "submodule", "long": "over the diff's limit of 400 KB", "huge": "over 16 MiB",
	}
	if !maps.Equal(collectOmissionReasons(d), expected) || d.FileCount != len(expected)+3 {
		t.Errorf("of %d files, omitted %q", d.FileCount, collectOmissionReasons(d))
	}
	if strings.Contains(d.Patch, "canary") || !strings.Contains(d.Patch, "rename to renamed") ||
		!strings.Contains(d.Patch, "b/z 한글.patch") || !strings.HasSuffix(d.Patch, "+diff --git a/x b/x\n+caf\uFFFD\n") {
		t.Errorf("actual\n%.2000s", d.Patch)
	}
	r.runGit("checkout", "--quiet", "main")
	r.commitOnNewBranch("art", fileContents{"logo.png": "\x00"})
	r.assertDiffRejected(r.newProject(), "art", `Left out: "logo.png" (binary)`)
}

func TestReviewAndCommitAreScopedToSubdirectory(t *testing.T) {
	r := newRepo(t)
	base := r.commitFiles(fileContents{"shop/a": "1\n", "shop2/a": "private\n"})
	r.commitOnNewBranch("fix", fileContents{"shop/a": "2\n", "shop2/a": "still private\n", "shop2/.env": ""})
	r.commitOnNewBranch("elsewhere", fileContents{"shop2/a": ""})
	p := project.New("shop", filepath.Join(r.dir, "shop"), r.cacheDir, nil)

	d := r.diffRef(p, "fix")
	if actual := r.readFiles(r.openSnapshot(p, d.Head.Commit)); !maps.Equal(actual, fileContents{"a": "2\n"}) || d.FileCount != 1 || !strings.HasPrefix(d.Patch, "diff --git a/a b/a\n") {
		t.Errorf("actual %q and %+v", actual, d)
	}
	if expected := []rt.Omission{{Name: "2 files", Reason: "outside the project's folder"}}; !slices.Equal(d.OmittedFiles, expected) {
		t.Errorf("left out: actual %v, expected %v", d.OmittedFiles, expected)
	}
	r.assertDiffRejected(p, "elsewhere", "changes no file")
	r.runGit("checkout", "--quiet", "fix")
	r.writeFiles(fileContents{"shop2/a": "changed again\n"})
	r.runGit("commit", "--quiet", "-am", "A private subject")
	r.runGit("checkout", "--quiet", "-")
	messages := r.diffRef(p, "fix").CommitMessages
	harness.AssertContains(t, messages, "Title: ")
	harness.AssertNotContains(t, messages, "A private subject")

	w := r.openWorkspace(p, base)
	w.writeFiles(fileContents{"a": "3\n"})
	d, patchSeries := w.commitWorkspace(p, newCommitSpec(base, base))
	if actual, err := p.ReadFile(t.Context(), d.Head.Commit, "a"); string(actual) != "3\n" {
		t.Errorf("read %q, %v", actual, err)
	}
	r.runGitWithInput(patchSeries, "am")
	if actual := r.runGit("diff", "--name-only", base); actual != "shop/a" {
		t.Errorf("the patch series changed %q", actual)
	}
}

func TestShallowCheckoutIsReviewedOrReportsMissingHistory(t *testing.T) {
	_, remote, pullCommit := newRepoWithRemote(t)
	last := remote.commitFiles(fileContents{"b": "1\n"})
	r := remote.clone("--depth=1")
	r.commitOnNewBranch("mine", fileContents{"c": "1\n"})
	r.diffRef(r.newProject(), "mine")
	r.assertDiffRejected(r.newProject(), last, "--unshallow")
	if d := r.diffRef(r.newProject(), "12"); d.Base != remote.runGit("rev-parse", pullCommit+"^") {
		t.Errorf("actual %+v", d)
	}

	r = remote.clone("--depth=1")
	r.assertDiffRejected(r.newProject(), last, "--unshallow")
	r.runGit("fetch", "--quiet", "--unshallow")
	r.diffRef(r.newProject(), last)
}

func TestReviewedCommitIsReadableAfterCheckoutGarbageCollection(t *testing.T) {
	r := newRepo(t)
	r.commitFiles(fileContents{"a": "1\n"})
	for _, name := range []string{"before-the-mirror", "after-it"} {
		commit := r.commitOnNewBranch(name, fileContents{"a": name})
		r.diffRef(r.newProject(), name)
		r.runGit("branch", "-D", name)
		r.runGit("reflog", "expire", "--expire=now", "--all")
		r.runGit("gc", "--quiet", "--prune=now")
		harness.MakeWritable(r.cacheDir)
		require.NoError(r, os.RemoveAll(filepath.Join(r.cacheDir, "snapshots")))
		if actual := r.readFiles(r.openSnapshot(r.newProject(), commit))["a"]; actual != name {
			t.Errorf("actual %q", actual)
		}
		r.assertDiffRejected(r.newProject(), name, "no branch or commit")
	}
}

func TestReplicasShareOneMirror(t *testing.T) {
	r, _, pullCommit := newRepoWithRemote(t)
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			if d, err := r.newProject().GetDiff(t.Context(), "12"); err != nil || d.Head.Commit != pullCommit {
				t.Errorf("actual %+v, %v", d, err)
			}
		})
	}
	replicas.Wait()
}

func TestReviewsAndCommitsRunNoHookFilterOrDiffDriver(t *testing.T) {
	r, _, _ := newRepoWithRemote(t)
	base := r.commitFiles(fileContents{".gitattributes": "* filter=x diff=x\n"})
	r.commitOnNewBranch("mine", fileContents{"a": "2\n"})
	tools := testRepo{T: t, dir: t.TempDir()}
	script := filepath.Join(tools.dir, "reference-transaction")
	require.NoError(r, os.WriteFile(script, []byte("#!/bin/sh\ntouch '"+tools.dir+"/ran'\n"), 0o755))
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(tools.dir, "config"))
	for _, file := range []string{filepath.Join(tools.dir, "config"), ".git/config"} {
		r.runGit("config", "--file", file, "core.hooksPath", tools.dir)
		for _, key := range []string{"filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.x.command", "diff.external"} {
			r.runGit("config", "--file", file, key, script)
		}
	}

	p := r.newProject()
	r.diffRef(p, "12")
	r.diffRef(p, "mine")
	w := r.openWorkspace(p, base)
	w.writeFiles(fileContents{"a": "3\n"})
	w.commitWorkspace(p, newCommitSpec(base, base))
	assert.NotContains(t, tools.readFiles(tools.dir), "ran", "the file that the script writes")
}
