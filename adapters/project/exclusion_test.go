package project_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSecretFilesAreExcludedFromSnapshotDiffAndRead(t *testing.T) {
	r := newRepo(t)
	r.commitFiles(fileContents{"README.md": "shop\n"})
	r.runGit("checkout", "--quiet", "-b", "change")
	exclusionReason := fileContents{
		"client.go":   `const key = "ghp_` + strings.Repeat("a1B2", 9) + "\" // CANARY\n",
		"compose.yml": "POSTGRES_PASSWORD: postgres # CANARY\n",
	}
	for _, name := range strings.Fields(`app.env.local env.production secrets.yaml.bak prod.tfvars.bak .flaskenv token.json`) {
		exclusionReason[name] = "CANARY\n"
	}
	r.writeFiles(exclusionReason)
	commit := r.commitFiles(fileContents{"db.go": "// We use postgres.\n"})
	p := r.newProject("postgres")

	if names := slices.Sorted(maps.Keys(r.readFiles(r.openSnapshot(p, commit)))); !slices.Equal(names, []string{"README.md", "db.go"}) {
		t.Errorf("the snapshot holds %q", names)
	}
	for name := range exclusionReason {
		if _, err := p.ReadFile(t.Context(), commit, name); err == nil || !strings.Contains(err.Error(), "may hold secrets") {
			t.Errorf("Read(%q) returned the error %v", name, err)
		}
	}
	diff, err := p.GetDiff(t.Context(), "change")
	require.NoError(r, err)
	if len(diff.OmittedFiles) != len(exclusionReason) || strings.Contains(diff.Patch, "CANARY") || !strings.Contains(diff.Patch, "We use postgres.") {
		t.Errorf("the diff omits %v and shows %q", diff.OmittedFiles, diff.Patch)
	}
}
