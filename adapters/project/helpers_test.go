package project_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/project"
	"roundtable/internal/testutil/harness"
)

type fileContents map[string]string

// testRepo is a temporary git repository with its own cache directory.
type testRepo struct {
	*testing.T
	dir, cacheDir string
}

func newRepo(t *testing.T) testRepo {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r := testRepo{t, t.TempDir(), t.TempDir()}
	t.Cleanup(func() { harness.MakeWritable(r.cacheDir) })
	r.runGit("init", "--quiet", "--initial-branch=main", "--template=")
	return r
}

func (r testRepo) runGit(args ...string) string { return r.runGitWithInput("", args...) }

func (r testRepo) runGitWithInput(stdin string, args ...string) string {
	r.Helper()
	cmd := exec.Command("git", append([]string{"-C", r.dir, "-c", "user.name=Mia", "-c", "user.email=mia@example.com"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r testRepo) writeFiles(contents fileContents) {
	r.Helper()
	for name, content := range contents {
		path := filepath.Join(r.dir, name)
		require.NoError(r, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(r, os.WriteFile(path, []byte(content), 0o644))
	}
}

func (r testRepo) commitFiles(contents fileContents) string {
	r.Helper()
	r.writeFiles(contents)
	r.runGit("add", "--all", "--force")
	r.runGit("commit", "--quiet", "--allow-empty", "--message=change")
	return r.runGit("rev-parse", "HEAD")
}

func (r testRepo) newProject(secrets ...string) *project.Project {
	return project.New("shop", r.dir, r.cacheDir, secrets).WithLongStatusTimeout()
}

// openSnapshot returns the snapshot directory of commit, released when the test ends.
func (r testRepo) openSnapshot(p *project.Project, commit string) string {
	r.Helper()
	dir, release, err := p.OpenSnapshot(r.Context(), commit)
	require.NoError(r, err)
	r.Cleanup(release)
	return dir
}

// readFiles returns the content of every file under dir, by relative path.
func (r testRepo) readFiles(dir string) fileContents {
	r.Helper()
	contents := fileContents{}
	require.NoError(r, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			contents[name] = string(content)
		}
		return err
	}))
	return contents
}
