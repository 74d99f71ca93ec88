package project_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestWrittenCitationFormsAreVerified(t *testing.T) {
	r := newRepo(t)
	commit := r.commitFiles(fileContents{
		"db/a.go":          "package db\nfunc Open(names ...string) error {\n\treturn nil\n}\n" + strings.Repeat("\n", 50) + "// end\n",
		"docs/my notes.md": "one\ntwo\n",
		"notes.md":         "one\ntwo\n",
		"bin/run":          "one\ntwo\n",
	})
	p := r.newProject()
	for text, expected := range map[string]string{
		"a.go:2 'invented text'":          "db/a.go:2 not found: the quoted text is not in the file",
		"a.go:2,99":                       "db/a.go:2-99 not found: the file ends at line 55",
		"`docs/my notes.md:2`":            "docs/my notes.md:2 found",
		"`docs/old notes.md:2`":           "docs/old notes.md:2 not found: no such file",
		"`see db/a.go:2`":                 "db/a.go:2 found",
		"b/db/a.go:2":                     "db/a.go:2 found",
		`a.go:2 "names ...string"`:        "db/a.go:2 found",
		`a.go:2 "func Open(...) error"`:   "db/a.go:2 found",
		`a.go:2 "func […] return nil …"`:  "db/a.go:2 found",
		`a.go:2 "func Open ... invented"`: "db/a.go:2 not found: the quoted text is not in the file",
		`a.go:2 "func Open ... // end"`:   "db/a.go:2 not found: the parts of the quoted text are too far apart",
		"bin/run:2":                       "bin/run:2 found",
		"bin/stop:2":                      "bin/stop:2 not found: no such file",
		"App.js:20":                       "App.js:20 not found: no such file",
		"bitnami/redis:7 and Node.js:20":  "",
	} {
		var citation []rt.Citation
		for _, c := range reply.ParseCitations(text) {
			citation = append(citation, rt.Citation{Path: c.Path, StartLine: c.StartLine, EndLine: c.EndLine, Quote: c.Quote})
		}
		checked, err := p.VerifyCitations(t.Context(), commit, citation)
		require.NoError(r, err)
		var results []string
		for _, c := range checked {
			results = append(results, c.FormatStatus())
		}
		if actual := strings.Join(results, "; "); actual != expected {
			t.Errorf("%s: actual %q, expected %q", text, actual, expected)
		}
	}
}
