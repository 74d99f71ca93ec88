package project_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSnapshotContainsOnlyCommittedRegularFiles(t *testing.T) {
	r := newRepo(t)
	outside := filepath.Join(t.TempDir(), "canary")
	require.NoError(r, os.WriteFile(outside, []byte("outside"), 0o600))
	require.NoError(r, os.Symlink(outside, filepath.Join(r.dir, "link")))
	expected := fileContents{"a.go": "package a\n", "empty": "", "문서/a b\t\"c\"\n.md": "\x00\xff\r\n", "z": "after the large one"}
	r.writeFiles(fileContents{"large": strings.Repeat("x", 16<<20+1)})
	first := r.commitFiles(expected)
	r.runGit("update-index", "--add", "--cacheinfo", "160000,"+first+",submodule")
	r.runGit("commit", "--quiet", "--message=submodule")
	r.writeFiles(fileContents{"a.go": "edited", "untracked": ""})

	dir := r.openSnapshot(r.newProject(), r.runGit("rev-parse", "HEAD"))
	if actual := r.readFiles(dir); !maps.Equal(actual, expected) {
		t.Errorf("unexpected files %.40q", actual)
	}
	require.NoError(r, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o277 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
	if info, _ := os.Stat(filepath.Join(r.cacheDir, "snapshots")); info.Mode().Perm() != 0o700 {
		t.Errorf("the cache has mode %v", info.Mode())
	}
}

func TestSecretsAndAgentConfigurationAreExcluded(t *testing.T) {
	r := newRepo(t)
	contents := fileContents{
		"deploy.sh":   "TOKEN=xoxb-known-token",
		"fixture.txt": "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nb3Blbn",
		"backup.asc":  "-----BEGIN PGP " + "PRIVATE KEY BLOCK-----",
	}
	for _, name := range strings.Fields(`
		.env .envrc api/.ENV.production prod.env tls/server.KEY id_ed25519 .ssh/config .npmrc infra/prod.tfvars
		credentials config/secrets.yml client_secret_1.json secrets/prod/db.txt ops/Roundtable.toml roundtable.db
		CLAUDE.md a/b/claude.local.md AGENTS.md a/CONTEXT.md a/Gemini.md .claude/settings.json a/.Codex/config.toml .gemini/.env
		.agents/skills/x/SKILL.md .opencode/plugin/x.js a/opencode.json .mcp.json .github/copilot-instructions.md`) {
		contents[name] = "withheld"
	}
	expected := fileContents{"cert.crt": "-----BEGIN CERTIFICATE-----", "README.md": "none of the placeholder keys counts"}
	for _, name := range strings.Fields(`credentials.go secrets/vault.py docs/secrets.md docs/context.md environment.go keys.go agents/a.go .github/workflows/ci.yml`) {
		expected[name] = "kept"
	}
	maps.Copy(contents, expected)
	commit := r.commitFiles(contents)

	r.openSnapshot(r.newProject(), commit) // cached before the token was known
	if actual := r.readFiles(r.openSnapshot(r.newProject("xoxb-known-token", "none", ""), commit)); !maps.Equal(actual, expected) {
		t.Errorf("actual %q", slices.Sorted(maps.Keys(actual)))
	}
}

func TestMaliciousTreeCannotEscapeSnapshot(t *testing.T) {
	r := newRepo(t)
	blob := r.runGitWithInput("x", "hash-object", "-w", "--stdin")
	inner := r.runGitWithInput("100644 blob "+blob+"\tconfig\n", "mktree")
	tree := r.runGitWithInput(fmt.Sprintf("040000 tree %[1]s\t..\n040000 tree %[1]s\t.GIT\n100644 blob %s\ta\n", inner, blob), "mktree")

	r.openSnapshot(r.newProject(), r.runGit("commit-tree", "-m", "forged", tree))
	for name := range r.readFiles(r.cacheDir) {
		if filepath.Base(name) == "config" {
			t.Errorf("wrote %s", name)
		}
	}
}

func TestSnapshotRequiresFullCommitID(t *testing.T) {
	r := newRepo(t)
	r.commitFiles(fileContents{"a": "1"})
	for _, commit := range []string{"", "main", "../..", strings.Repeat("a", 40)} {
		if dir, _, err := r.newProject().OpenSnapshot(t.Context(), commit); err == nil {
			t.Errorf("%q opened %s", commit, dir)
		}
	}
}

func TestCallersAndProcessesShareOneBuild(t *testing.T) {
	expected := fileContents{}
	for i := range 200 {
		expected[fmt.Sprintf("%d/%d", i%7, i)] = fmt.Sprint(i)
	}
	openConcurrently := func(r testRepo, commit string) {
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				dir, release, err := r.newProject().OpenSnapshot(t.Context(), commit)
				if err != nil {
					t.Error(err)
					return
				}
				defer release()
				if actual := r.readFiles(dir); !maps.Equal(actual, expected) {
					t.Errorf("saw %d of %d files", len(actual), len(expected))
				}
			})
		}
		callers.Wait()
	}
	if args := strings.Split(os.Getenv("PROJECT_TEST_CHILD"), "\n"); len(args) == 3 {
		openConcurrently(testRepo{t, args[0], args[1]}, args[2])
		return
	}

	r := newRepo(t)
	commit := r.commitFiles(expected)
	log := r.recordGitCalls()
	t.Setenv("PROJECT_TEST_CHILD", strings.Join([]string{r.dir, r.cacheDir, commit}, "\n"))
	var processes sync.WaitGroup
	for range 3 {
		processes.Go(func() {
			if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	processes.Wait()
	if buildCount := strings.Count(log(), "cat-file"); buildCount != 1 {
		t.Errorf("built %d times", buildCount)
	}
}

func TestAnInterruptedBuildIsNeverServed(t *testing.T) {
	r := newRepo(t)
	commit := r.commitFiles(fileContents{"a": "1"})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := r.newProject().OpenSnapshot(cancelled, commit); !errors.Is(err, context.Canceled) {
		t.Fatalf("expected context.Canceled, actual %v", err)
	}
	// Simulate the partial build of a killed process.
	entries, _ := filepath.Glob(filepath.Join(r.cacheDir, "snapshots", "*"))
	require.NoError(r, os.MkdirAll(filepath.Join(entries[0], "partial"), 0o700))
	require.NoError(r, os.WriteFile(filepath.Join(entries[0], "partial", "half"), nil, 0o400))

	if actual := r.readFiles(r.openSnapshot(r.newProject(), commit)); !maps.Equal(actual, fileContents{"a": "1"}) {
		t.Errorf("actual %q", actual)
	}
}

func TestExpiredSnapshotsAreEvictedUnlessInUse(t *testing.T) {
	r := newRepo(t)
	p := r.newProject()
	lastUsed := map[string]time.Duration{}
	createSnapshot := func(idleTime time.Duration) string {
		dir, release, err := p.OpenSnapshot(t.Context(), r.commitFiles(nil))
		require.NoError(r, err)
		release()
		lastUsed[dir] = idleTime
		return dir
	}
	backdateSnapshots := func() {
		for dir, idleTime := range lastUsed {
			_ = os.Chtimes(filepath.Dir(dir), time.Time{}, time.Now().Add(-idleTime))
		}
	}
	assertRetained := func(dir string, retained bool, description string) {
		t.Helper()
		if _, err := os.Stat(filepath.Join(dir, "a")); (err == nil) != retained {
			t.Errorf("%s: retained is %v", description, err == nil)
		}
	}

	inUse := r.openSnapshot(p, r.commitFiles(fileContents{"a": "1"}))
	lastUsed[inUse] = 48 * time.Hour
	dayOldDir, twoHourOldDir := createSnapshot(25*time.Hour), createSnapshot(2*time.Hour)
	backdateSnapshots()
	recent := createSnapshot(30 * time.Minute)
	assertRetained(dayOldDir, false, "unused for a day")
	assertRetained(twoHourOldDir, true, "unused for two hours")

	for range 8 {
		createSnapshot(0)
	}
	backdateSnapshots()
	createSnapshot(0)
	assertRetained(twoHourOldDir, false, "unused for two hours, in a full cache")
	assertRetained(recent, true, "just used, in a full cache")
	assertRetained(inUse, true, "in use")
}

func TestReadReturnsFileOrUserError(t *testing.T) {
	r := newRepo(t)
	require.NoError(r, os.Symlink("docs", filepath.Join(r.dir, "link")))
	commit := r.commitFiles(fileContents{"docs/rfc.md": "text\n", ".env": "", "keyed.go": "hunter2-canary", "long": strings.Repeat("x", 16<<20+1)})
	r.writeFiles(fileContents{"docs/rfc.md": "uncommitted", "untracked": ""})
	p := r.newProject("hunter2-canary")
	if actual, err := p.ReadFile(t.Context(), commit, "./docs/rfc.md"); string(actual) != "text\n" || len(r.readFiles(r.cacheDir)) > 0 {
		t.Errorf("actual %q, %v, and in the cache %q", actual, err, r.readFiles(r.cacheDir))
	}
	for name, expectedText := range map[string]string{
		"../x": "outside", filepath.Join(r.dir, "long"): "outside", ".env": "withheld", "keyed.go": "withheld", "link": "symlink", ".git/config": "withheld",
		"untracked": "no file", "docs/*": "no file", "link/rfc.md": "no file", "docs/": "folder", ".": "folder", "long": "over the limit",
	} {
		_, err := p.ReadFile(t.Context(), commit, name)
		assertUserError(t, err, expectedText)
	}
}
