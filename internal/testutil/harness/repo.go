package harness

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a git repository for participants to read.
type Repo struct {
	t   testing.TB
	Dir string
}

// NewRepo creates a repository and commits files (path to content) on main. It skips the test if git is not installed.
func NewRepo(t testing.TB, files map[string]string) *Repo {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	r := &Repo{t, filepath.Join(t.TempDir(), "shop")}
	writeFile(t, filepath.Join(r.Dir, "README.md"), "The shop.\n")
	r.RunGit("init", "-q", "-b", "main")
	r.CommitFiles(files)
	return r
}

// WriteFile writes content to name in the working tree without committing it.
func (r *Repo) WriteFile(name, content string) {
	r.t.Helper()
	writeFile(r.t, filepath.Join(r.Dir, name), content)
}

// CommitFiles writes files and commits them on the current branch.
func (r *Repo) CommitFiles(files map[string]string) {
	r.t.Helper()
	for name, content := range files {
		r.WriteFile(name, content)
	}
	r.RunGit("add", "-A")
	r.RunGit("commit", "-q", "-m", "Change the shop")
}

// RunGit runs git with args in the repository, ignoring user and system config, and returns its trimmed stdout.
func (r *Repo) RunGit(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=mia", "-c", "user.email=mia@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + r.t.TempDir()}
	result := RunCommand(r.t, cmd)
	if result.ExitCode != 0 {
		r.t.Fatalf("git %v: %s", args, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}
