package bench

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"roundtable/adapters/project"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

// createCheckout creates a packed, checked-out repository with 20,000 distinct files of about 2 KB in 1,000 directories.
func createCheckout(b *testing.B) string {
	b.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		b.Skip("git is not installed")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var history, content bytes.Buffer
	history.WriteString("commit refs/heads/main\ncommitter Mia <mia@example.com> 0 +0000\ndata 0\n")
	for i := range 20_000 {
		content.Reset()
		for range 50 {
			fmt.Fprintf(&content, "var value%d = compute(%d)\n", rng.Uint32(), rng.Uint32())
		}
		fmt.Fprintf(&history, "M 100644 inline area%d/part%d/file%d.go\ndata %d\n%s\n", i%20, i%1000, i, content.Len(), &content)
	}

	dir := b.TempDir()
	runGit(b, dir, nil, "init", "--initial-branch=main")
	runGit(b, dir, &history, "fast-import")
	runGit(b, dir, nil, "reset", "--hard")
	// Git rereads every file whose mtime is not older than the index, which is rare in a real checkout.
	if err := os.Chtimes(filepath.Join(dir, ".git", "index"), time.Time{}, time.Now().Add(time.Minute)); err != nil {
		b.Fatal(err)
	}
	return dir
}

func runGit(b *testing.B, dir string, stdin io.Reader, args ...string) {
	b.Helper()
	git := exec.Command("git", args...)
	git.Dir, git.Stdin, git.Env = dir, stdin, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := git.CombinedOutput(); err != nil {
		b.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// createPullRequest adds a remote to checkout, with a pull request 12 that changes 50 files.
func createPullRequest(b *testing.B, checkout string) {
	remote := b.TempDir()
	runGit(b, checkout, nil, "clone", "--bare", ".", remote)
	runGit(b, checkout, nil, "remote", "add", "origin", remote)
	change := bytes.NewBufferString("commit refs/pull/12/head\ncommitter Mia <mia@example.com> 1 +0000\ndata 0\nfrom refs/heads/main\n")
	for i := range 50 {
		fmt.Fprintf(change, "M 100644 inline area%d/part%d/file%d.go\ndata 8\nchanged\n\n", i%20, i, i)
	}
	runGit(b, remote, change, "fast-import")
}

// BenchmarkProject's targets are 2 s for a cold snapshot, 20 ms for a cached one, and 3 s for a review.
func BenchmarkProject(b *testing.B) {
	checkout, cache := createCheckout(b), b.TempDir()
	requireNoError := func(b *testing.B, err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	b.Cleanup(func() { harness.MakeWritable(cache) })
	newProject := func(cache string) *project.Project {
		return project.New("shop", checkout, cache, []string{"xoxb-1234567890", "xapp-1234567890", "sk-1234567890"})
	}
	p := newProject(cache)
	revision, err := p.ResolveRevision(b.Context(), "")
	requireNoError(b, err)
	openSnapshot := func(b *testing.B, p *project.Project) {
		_, release, err := p.OpenSnapshot(b.Context(), revision.Commit)
		requireNoError(b, err)
		release()
	}
	openSnapshot(b, p)

	b.Run("snapshot-cold", func(b *testing.B) {
		for b.Loop() {
			emptyCache := b.TempDir()
			b.Cleanup(func() { harness.MakeWritable(emptyCache) })
			openSnapshot(b, newProject(emptyCache))
		}
	})
	b.Run("snapshot-cached", func(b *testing.B) {
		for b.Loop() {
			openSnapshot(b, newProject(cache))
		}
	})
	b.Run("revision", func(b *testing.B) {
		for b.Loop() {
			_, err := p.ResolveRevision(b.Context(), "")
			requireNoError(b, err)
		}
	})
	b.Run("verify-10-citations", func(b *testing.B) {
		var citations []rt.Citation
		for i := range 10 {
			citations = append(citations, rt.Citation{Path: fmt.Sprintf("file%d.go", i), StartLine: 10, EndLine: 12, Quote: "= compute("})
		}
		for b.Loop() {
			verifiedCitations, err := p.VerifyCitations(b.Context(), revision.Commit, citations)
			requireNoError(b, err)
			if !verifiedCitations[9].Found {
				b.Fatal(verifiedCitations[9].Problem)
			}
		}
	})
	b.Run("read-one-file", func(b *testing.B) {
		for b.Loop() {
			_, err := newProject(cache).ReadFile(b.Context(), revision.Commit, "area1/part1/file1.go")
			requireNoError(b, err)
		}
	})

	createPullRequest(b, checkout)
	// With an empty cache, this creates the mirror, fetches the pull request and builds its snapshot.
	b.Run("review-cold", func(b *testing.B) {
		for b.Loop() {
			emptyCache := b.TempDir()
			b.Cleanup(func() { harness.MakeWritable(emptyCache) })
			p := newProject(emptyCache)
			d, err := p.GetDiff(b.Context(), "12")
			requireNoError(b, err)
			_, release, err := p.OpenSnapshot(b.Context(), d.Head.Commit)
			requireNoError(b, err)
			release()
		}
	})
	dir, release, err := p.CreateWorkspace(b.Context(), revision.Commit)
	requireNoError(b, err)
	defer release()
	b.Run("changes-with-mirror", func(b *testing.B) {
		for b.Loop() {
			_, err := newProject(cache).GetDiff(b.Context(), "12")
			requireNoError(b, err)
		}
	})
	b.Run("commit", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			requireNoError(b, os.WriteFile(filepath.Join(dir, "new.go"), fmt.Append(nil, i), 0o600))
			_, _, err := p.CommitWorkspace(b.Context(), dir, rt.CommitSpec{Branch: "roundtable/bench", Base: revision.Commit, Parent: revision.Commit})
			requireNoError(b, err)
		}
	})
}
