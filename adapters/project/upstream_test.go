package project_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/project"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

func newCachedProject(t *testing.T, dir string, secrets ...string) *project.Project {
	cacheDir := t.TempDir()
	t.Cleanup(func() { harness.MakeWritable(cacheDir) })
	return project.New("shop", dir, cacheDir, secrets)
}

func TestUpstreamIsCountedAndReadOnRequest(t *testing.T) {
	upstream, checkout := harness.NewShopRepo(t), filepath.Join(t.TempDir(), "shop")
	upstream.RunGit("clone", "--quiet", upstream.Dir, checkout)
	upstream.CommitFiles(map[string]string{"new.txt": "fetched", "AGENTS.md": "rules"})
	upstream.RunGit("-C", checkout, "fetch", "--quiet")
	upstream.CommitFiles(map[string]string{"new.txt": "latest"})

	p := newCachedProject(t, checkout)
	revision, err := p.ResolveRevision(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, 1, revision.BehindCount)
	assert.Equal(t, []string{"AGENTS.md"}, p.ListUnlistedInstructionFiles(t.Context(), nil))
	assert.Empty(t, p.ListUnlistedInstructionFiles(t.Context(), []string{"./AGENTS.md"}))

	p.ReadsUpstream = true
	revision, err = p.ResolveRevision(t.Context(), "")
	require.NoError(t, err)
	assert.Zero(t, revision.BehindCount)
	content, err := p.ReadFile(t.Context(), revision.Commit, "new.txt")
	require.NoError(t, err)
	assert.Equal(t, "latest", string(content))
	assert.NoFileExists(t, filepath.Join(checkout, "new.txt"))
}

func TestUTF16SourceIsDecodedInASnapshotOnly(t *testing.T) {
	const source = "\xff\xfeG\x00O\x00\n\x00"
	repo := harness.NewShopRepo(t)
	repo.CommitFiles(map[string]string{"a.sql": source, "keyed.sql": "\xff\xfek\x003\x00y\x00-\x001\x002\x003\x004\x00"})
	p := newCachedProject(t, repo.Dir, "k3y-1234")
	revision, err := p.ResolveRevision(t.Context(), "")
	require.NoError(t, err)
	assert.True(t, p.HasFile(t.Context(), filepath.Join(repo.Dir, "a.sql")))
	citations, err := p.VerifyCitations(t.Context(), revision.Commit, []rt.Citation{{Path: "a.sql", StartLine: 1, Quote: "GO"}, {Path: "keyed.sql", StartLine: 1}})
	require.NoError(t, err)
	assert.True(t, citations[0].Found, citations[0].Problem)
	assert.Equal(t, "no such file", citations[1].Problem)

	dir, release, err := p.CreateWorkspace(t.Context(), revision.Commit)
	require.NoError(t, err)
	defer release()
	content, err := os.ReadFile(filepath.Join(dir, "a.sql"))
	require.NoError(t, err)
	assert.Equal(t, source, string(content))
}
