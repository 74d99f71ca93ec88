package project_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/rt"
)

func TestCitationsAreCheckedAgainstTheSnapshot(t *testing.T) {
	r := newRepo(t)
	const orders = "db/sql/orders.go"
	commit := r.commitFiles(fileContents{
		orders:     "package sql\n\nfunc Shard(id int) int {\n\treturn id % 16\n}\n// 주문\n// end",
		"a/x.go":   "a",
		"b/x.go":   "b",
		"y.go":     "top",
		"a/y.go":   "nested",
		"dos.txt":  "one\r\ntw\xf6\r\n",
		"long.txt": strings.Repeat("가", 500),
		"logo.png": "\x89PNG\x00",
		".env":     "KEY=1",
		"a/run.sh": "known-secret",
	})
	r.writeFiles(fileContents{orders: "edited since"})
	p := r.newProject("known-secret")
	dir := r.openSnapshot(p, commit)

	for _, c := range []struct {
		path                     string
		from, to                 int
		quote                    string
		resolved, lines, problem string
	}{
		{orders, 1, 1, "", orders, "package sql", ""},
		{orders, 7, 0, "", orders, "// end", ""},
		{orders, 1, 7, "", orders, "package sql\n\nfunc Shard(id int) int {\n\treturn id % 16\n}", ""},
		{orders, 7, 8, "", orders, "", "the file ends at line 7"},
		{orders, 0, 0, "", orders, "", "no such lines"},
		{orders, 4, 3, "", orders, "", "no such lines"},

		{orders, 4, 4, "return  id%16", orders, "\treturn id % 16", ""},
		{orders, 3, 3, "int { return id % 16 }", orders, "func Shard(id int) int {", ""},
		{orders, 6, 6, "\u110c\u116e\u1106\u116e\u11ab", orders, "// 주문", ""},
		{orders, 4, 4, "id % 32", orders, "\treturn id % 16", "the quoted text is not in the file"},
		{orders, 1, 2, "func Shard", orders, "package sql", "the quoted text is at line 3 instead"},
		{orders, 5, 5, "16", orders, "}", "the quoted text is at line 4 instead"},

		{"./" + orders, 1, 1, "", orders, "package sql", ""},
		{dir + "/" + orders, 1, 1, "", orders, "package sql", ""},
		{"sql/orders.go", 1, 1, "", orders, "package sql", ""},
		{"y.go", 1, 1, "", "y.go", "top", ""},
		{"x.go", 1, 1, "", "x.go", "", "2 files have that name"},

		{"dos.txt", 1, 2, "", "dos.txt", "one\ntw\ufffd", ""},
		{"long.txt", 1, 1, "", "long.txt", strings.Repeat("가", 399) + "…", ""},
		{"logo.png", 1, 1, "", "logo.png", "", "not a text file"},
	} {
		citation := rt.Citation{Path: c.path, StartLine: c.from, EndLine: c.to, Quote: c.quote}
		actual, err := p.VerifyCitations(t.Context(), commit, []rt.Citation{citation})
		require.NoError(r, err)
		expected := citation
		expected.Path, expected.Found, expected.Lines, expected.Problem = c.resolved, c.problem == "", c.lines, c.problem
		if actual[0] != expected {
			t.Errorf("\nactual   %+v\nexpected %+v", actual[0], expected)
		}
	}

	for _, path := range []string{
		"../../etc/passwd", "/etc/passwd", "../builder", dir + "/../builder", dir + "/orders.go", r.dir + "/y.go",
		"ders.go", "db", "", ".", "a\x00", ".env", "run.sh",
	} {
		actual, err := p.VerifyCitations(t.Context(), commit, []rt.Citation{{Path: path, StartLine: 1, EndLine: 1, Found: true, Lines: "made up"}})
		require.NoError(r, err)
		if expected := (rt.Citation{Path: path, StartLine: 1, EndLine: 1, Problem: "no such file"}); actual[0] != expected {
			t.Errorf("unexpected citation %+v", actual[0])
		}
	}
}
