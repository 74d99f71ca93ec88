package harness

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
)

// NewShopRepo returns a repository with code, a document and a secret file.
func NewShopRepo(t testing.TB) *Repo {
	return NewRepo(t, map[string]string{
		"db/orders.go":   "package db\n\nconst maxConnections = 40\n",
		"api/handler.go": "package api\n",
		"docs/plan.md":   "Sharding is planned for spring.\n",
		".env":           "PASSWORD=canary\n",
	})
}

// NewRepoWithRemote returns the shop repository with a bare remote, origin, in a sibling directory.
func NewRepoWithRemote(t testing.TB) *Repo {
	repo := NewShopRepo(t)
	remote := filepath.Join(filepath.Dir(repo.Dir), "remote.git")
	repo.RunGit("clone", "-q", "--bare", ".", remote)
	repo.RunGit("remote", "add", "origin", remote)
	repo.RunGit("fetch", "-q", "origin")
	return repo
}

// CommitOnBranch commits files on branch, creating it if needed, switches back to main and returns the short commit hash.
func CommitOnBranch(repo *Repo, branch string, files map[string]string) (short string) {
	if repo.RunGit("branch", "--list", branch) == "" {
		repo.RunGit("branch", branch)
	}
	repo.RunGit("switch", "-q", branch)
	repo.CommitFiles(files)
	defer repo.RunGit("switch", "-q", "main")
	return repo.RunGit("rev-parse", "--short=7", "HEAD")
}

// GetCheckoutState returns the refs, status and diff of repo, and its remote's refs.
func GetCheckoutState(repo *Repo) string {
	return repo.RunGit("for-each-ref") + repo.RunGit("status", "--porcelain", "--branch") + repo.RunGit("diff") + repo.RunGit("ls-remote", "origin")
}

// PoolFinding is the finding that ReviewPoolChange reports.
const PoolFinding = `The pool has no upper bound: db/orders.go:3 "maxConnections = -1"`

// PoolPlan is the text of the item that implementation tests approve.
const PoolPlan = "Raise the connection pool"

// BuildPoolFiles returns the files of a change that sets the pool size to size.
func BuildPoolFiles(size string) map[string]string {
	return map[string]string{"db/orders.go": "package db\n\nconst maxConnections = " + size + "\n"}
}

// IsReviewTurn reports whether turn asks for the review of a diff.
func IsReviewTurn(turn Turn) bool { return strings.Contains(turn.Task, "Review the diff") }

// IsImplementationTurn reports whether turn asks for edits.
func IsImplementationTurn(turn Turn) bool {
	return strings.Contains(turn.Task, "Implement it by editing")
}

// ReviewPoolChange replies to review turns. The reviewer fails a pool size of -1; the verifier passes any diff but checks
// findings correctly.
func ReviewPoolChange(_ context.Context, turn Turn) string {
	unbounded := strings.Contains(turn.Prompt, "+const maxConnections = -1")
	switch {
	case len(turn.Claims) > 0 && unbounded:
		return turn.BuildCheckReply(func(string) string { return "SUPPORT it is unbounded" })
	case len(turn.Claims) > 0:
		return turn.BuildCheckReply(func(string) string { return "REFUTE it has a bound now" })
	case !IsReviewTurn(turn):
		return ""
	case unbounded && strings.Contains(turn.Task, "do not list it again"):
		return "POSITION: Still unbounded.\nVERDICT: fail"
	case unbounded && strings.Contains(turn.Task, "You are the reviewer"):
		return "code_quality: 2\nCLAIM 1: [critical] " + PoolFinding + "\nPOSITION: It would exhaust the database.\nVERDICT: fail"
	}
	return "POSITION: " + turn.Name + " finds it sound.\nVERDICT: pass"
}
