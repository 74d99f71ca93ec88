package project_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/project"
	"roundtable/rt"
)

func (r testRepo) resolveRevision(p *project.Project, ref string) rt.Revision {
	r.Helper()
	revision, err := p.ResolveRevision(r.Context(), ref)
	require.NoError(r, err)
	return revision
}

func assertUserError(t *testing.T, err error, expectedText string) {
	t.Helper()
	if userErr, ok := errors.AsType[rt.UserError](err); !ok || !strings.Contains(string(userErr), expectedText) {
		t.Errorf("actual %v, expected a user error containing %q", err, expectedText)
	}
}

func TestRevisionDescribesTheCheckout(t *testing.T) {
	r := newRepo(t)
	commit := r.commitFiles(fileContents{"README": "", "api/a": "", "web/a": "", "db/a": "", "db/x/b": "", ".claude/a": ""})
	expected := rt.Revision{Project: "shop", Branch: "main", Commit: commit, TopLevelDirs: []string{"db", "api", "web"}}
	if actual := r.resolveRevision(r.newProject(), ""); !reflect.DeepEqual(actual, expected) {
		t.Errorf("unexpected revision %+v", actual)
	}
	r.runGit("checkout", "--quiet", "--detach")
	if actual := r.resolveRevision(r.newProject(), ""); actual.Branch != "" || actual.Commit != commit {
		t.Errorf("detached: unexpected revision %+v", actual)
	}
}

func TestRevisionResolvesBranchesTagsAndCommits(t *testing.T) {
	r := newRepo(t)
	old := r.commitFiles(fileContents{"a": "1"})
	r.runGit("branch", "stash-fix")
	r.runGit("tag", "--annotate", "--message=v1", "v1")
	r.runGit("update-ref", "refs/remotes/origin/기능", old)
	r.commitFiles(fileContents{"a": "2"})
	r.writeFiles(fileContents{"a": "a change to main, not to the others"})

	for ref, branch := range map[string]string{"stash-fix": "stash-fix", "origin/기능": "origin/기능", "v1": "", old[:8]: "", "main~1": ""} {
		if actual := r.resolveRevision(r.newProject(), ref); actual.Commit != old || actual.Branch != branch || actual.Dirty {
			t.Errorf("%s: unexpected revision %+v", ref, actual)
		}
	}
}

func TestDirtyIgnoresExcludedFiles(t *testing.T) {
	for name, expected := range map[string]bool{"a": true, "new/b": true, "ignored": false, "roundtable.db-wal": false, "new/.env": false} {
		r := newRepo(t)
		r.commitFiles(fileContents{"a": "1", ".gitignore": "ignored"})
		r.writeFiles(fileContents{name: "changed"})
		for _, ref := range []string{"", "main"} {
			if actual := r.resolveRevision(r.newProject(), ref).Dirty; actual != expected {
				t.Errorf("after writing %s, %q is dirty: %v", name, ref, actual)
			}
		}
	}
}

func TestUserFixableFailuresAreUserErrors(t *testing.T) {
	r := newRepo(t)
	resolveRevision := func(dir, ref string) error {
		_, err := project.New("shop", dir, r.cacheDir, nil).ResolveRevision(t.Context(), ref)
		return err
	}
	outside := resolveRevision(t.TempDir(), "")
	assertUserError(t, outside, "not in a git repository")
	if !errors.Is(outside, project.ErrNoRepository) {
		t.Errorf("actual %v, expected ErrNoRepository", outside)
	}
	assertUserError(t, resolveRevision(filepath.Join(r.dir, "nowhere"), ""), "is missing")
	assertUserError(t, resolveRevision(r.dir, ""), "no commits yet")

	r.commitFiles(fileContents{"a": "1"})
	r.commitFiles(fileContents{"a": "2"})
	r.writeFiles(fileContents{"a": "not shared"})
	r.runGit("stash")
	r.writeFiles(fileContents{"new/a": ""})
	assertUserError(t, resolveRevision(filepath.Join(r.dir, "new"), ""), "has no files at commit")
	for _, ref := range []string{
		"nope", "a", "--all", "-h", "^main", "main~1..main", "main:a", ":/change", "main^{tree}", "main~9", "main\n", "a\x00",
		"stash", "refs/stash^2", "main@{1}", strings.Repeat("0", 40),
	} {
		assertUserError(t, resolveRevision(r.dir, ref), fmt.Sprintf("no branch, tag or commit %q", ref))
	}

	t.Setenv("PATH", t.TempDir())
	assertUserError(t, resolveRevision(r.dir, ""), "needs git")
}

func TestSubdirectoryIsASeparateProject(t *testing.T) {
	r := newRepo(t)
	commit := r.commitFiles(fileContents{"payroll/a": "private", "shop/db/a": "1", "shop/b": "2"})
	r.writeFiles(fileContents{"payroll/a": "changed"})
	r.openSnapshot(r.newProject(), commit) // the whole repository, in the same cache

	p := project.New("shop", filepath.Join(r.dir, "shop"), r.cacheDir, nil).WithLongStatusTimeout()
	if actual := r.resolveRevision(p, ""); actual.Dirty || !reflect.DeepEqual(actual.TopLevelDirs, []string{"db"}) {
		t.Errorf("unexpected revision %+v", actual)
	}
	if actual := r.readFiles(r.openSnapshot(p, commit)); !maps.Equal(actual, fileContents{"db/a": "1", "b": "2"}) {
		t.Errorf("unexpected files %q", actual)
	}
}

func TestBareCloneIsReadableAndPartialCloneIsNotModified(t *testing.T) {
	r := newRepo(t)
	commit := r.commitFiles(fileContents{"a": "1"})
	r.runGit("config", "uploadpack.allowFilter", "true")
	bare, partial := t.TempDir(), t.TempDir()
	r.runGit("clone", "--bare", r.dir, bare)
	r.runGit("clone", "--bare", "--filter=blob:none", "file://"+r.dir, partial)

	p := project.New("shop", bare, r.cacheDir, nil)
	if actual := r.readFiles(r.openSnapshot(p, r.resolveRevision(p, "").Commit)); !maps.Equal(actual, fileContents{"a": "1"}) {
		t.Errorf("unexpected files %q", actual)
	}

	before := r.readFiles(partial)
	_, _, err := project.New("shop", partial, r.cacheDir, nil).OpenSnapshot(t.Context(), commit)
	assert.Error(t, err, "opening a commit whose files are missing")
	assert.Equal(t, before, r.readFiles(partial), "the partial clone changed")
}

func TestCheckoutScriptsDoNotRunAndCheckoutIsUnmodified(t *testing.T) {
	r := newRepo(t)
	expected := fileContents{".gitattributes": "a export-ignore filter=one\nb export-subst ident eol=crlf filter=x=y\n", "a": "1\n", "b": "$Format:%H$ $Id$\n"}
	commit := r.commitFiles(expected)

	canary, hook := filepath.Join(t.TempDir(), "ran"), filepath.Join(r.dir, ".git/hooks/post-index-change")
	r.writeFiles(fileContents{".git/hooks/post-index-change": "#!/bin/sh\ntouch '" + canary + "'\n"})
	require.NoError(r, os.Chmod(hook, 0o755))
	r.runGit("replace", r.runGit("rev-parse", "HEAD:a"), r.runGitWithInput("replaced", "hash-object", "-w", "--stdin"))
	for _, key := range []string{"core.fsmonitor", "filter.one.clean", "filter.one.smudge", "filter.x=y.process"} {
		r.runGit("config", key, hook)
	}
	r.runGit("config", "filter.one.required", "true")
	for name := range expected { // a changed mtime forces git to read the content
		require.NoError(r, os.Chtimes(filepath.Join(r.dir, name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	before := r.readFiles(r.dir)

	assert.False(t, r.resolveRevision(r.newProject(), "").Dirty, "dirty, though no content changed")
	if actual := r.readFiles(r.openSnapshot(r.newProject(), commit)); !maps.Equal(actual, expected) {
		t.Errorf("unexpected files %q", actual)
	}
	assert.NoFileExists(t, canary, "the repository's script ran")
	assert.Equal(t, before, r.readFiles(r.dir), "the checkout changed")
}

// recordGitCalls logs the arguments and environment of each subsequent git invocation.
func (r testRepo) recordGitCalls() (log func() string) {
	file := filepath.Join(r.wrapGit(`echo "$* $(env)" >>"${0%/*}/log"`), "log")
	return func() string {
		content, _ := os.ReadFile(file)
		return string(content)
	}
}

// wrapGit installs a git wrapper that first runs the shell command line, and returns the wrapper's directory.
func (r testRepo) wrapGit(line string) string {
	git, _ := exec.LookPath("git")
	binDir := r.TempDir()
	script := fmt.Sprintf("#!/bin/sh\n%s\nexec '%s' \"$@\"\n", line, git)
	require.NoError(r, os.WriteFile(filepath.Join(binDir, "git"), []byte(script), 0o755))
	r.Setenv("PATH", binDir+":"+os.Getenv("PATH"))
	return binDir
}

func TestSlowGitStatusTimesOutAsDirty(t *testing.T) {
	r := newRepo(t)
	commit := r.commitFiles(fileContents{"a": "1"})
	r.wrapGit(`case "$*" in *--porcelain*) exec sleep 60;; esac`)
	if actual := r.resolveRevision(project.New("shop", r.dir, r.cacheDir, nil), ""); actual.Commit != commit || !actual.Dirty {
		t.Errorf("unexpected revision %+v", actual)
	}
}

func TestGitEnvironmentHasNoTokens(t *testing.T) {
	r := newRepo(t)
	r.commitFiles(fileContents{"a": "1"})
	t.Setenv("SLACK_BOT_TOKEN", "xoxb-canary")
	t.Setenv("GIT_DIR", "/elsewhere-canary")
	log := r.recordGitCalls()

	r.openSnapshot(r.newProject(), r.resolveRevision(r.newProject(), "").Commit)
	if actual := log(); !strings.Contains(actual, "cat-file") || strings.Contains(actual, "canary") {
		t.Errorf("git ran with:\n%s", actual)
	}
}
