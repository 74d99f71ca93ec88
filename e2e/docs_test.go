package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/cmd/roundtable/config"
	"roundtable/moderator/command"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestCommandReferenceMatchesCommandTable(t *testing.T) {
	const path, marker = "../docs/commands.md", "<!-- The rest is generated from the command table: go test ./e2e -update -->\n"
	page := readFile(t, path)
	intro, _, _ := strings.Cut(page, marker)
	expected := intro + marker + renderCommandTable("Anyone", false) + renderCommandTable("Moderators", true) + renderOptionTable()
	if *updateGolden {
		page = expected
		require.NoError(t, os.WriteFile(path, []byte(expected), 0o600))
	}
	if page != expected {
		t.Errorf("%s is out of date; run with -update", path)
	}
}

func renderCommandTable(heading string, moderated bool) string {
	markdown := "\n## " + heading + "\n\n| Command | Does | Example | Discord group |\n|---|---|---|---|\n"
	for _, spec := range command.ListSpecs() {
		if spec.ModeratorOnly == moderated {
			markdown += fmt.Sprintf("| `%s` | %s | `%s` | %s |\n", strings.ReplaceAll(spec.Usage(), "|", `\|`), spec.Summary, spec.Example, spec.Group)
		}
	}
	return markdown
}

func renderOptionTable() string {
	var rows []string
	commands := map[string][]string{}
	for _, spec := range command.ListSpecs() {
		for _, arg := range spec.Args {
			if !arg.Flag || arg.Kind == command.ArgFile {
				continue
			}
			row := fmt.Sprintf("| `--%s` | %s", arg.Name, arg.Help)
			if len(arg.Choices) > 0 {
				row += ": `" + strings.Join(arg.Choices, "`, `") + "`"
			}
			if !slices.Contains(rows, row) {
				rows = append(rows, row)
			}
			commands[row] = append(commands[row], spec.Name)
		}
	}
	markdown := "\n## Options\n\n| Option | Meaning | Of |\n|---|---|---|\n"
	for _, row := range rows {
		markdown += row + " | " + strings.Join(commands[row], ", ") + " |\n"
	}
	return markdown
}

func listDocPages(t *testing.T) []string {
	t.Helper()
	found, err := filepath.Glob("../docs/*.md")
	if err != nil || len(found) == 0 {
		t.Fatal("there are no pages", err)
	}
	return append(found, "../README.md")
}

var (
	tomlBlockPattern = regexp.MustCompile("(?s)```toml\n(.*?)```")
	localLinkPattern = regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`)
)

func TestEveryConfigurationInTheDocsLoads(t *testing.T) {
	loaded := 0
	for _, page := range listDocPages(t) {
		for _, block := range tomlBlockPattern.FindAllStringSubmatch(readFile(t, page), -1) {
			if strings.Contains(block[1], "[[replies]]") {
				continue // a reply script, not a config
			}
			path := filepath.Join(t.TempDir(), "roundtable.toml")
			require.NoError(t, os.WriteFile(path, []byte(block[1]), 0o600))
			lookupEnv := func(name string) string { return map[bool]string{true: "a-dummy-key"}[strings.HasSuffix(name, "_KEY")] }
			if _, err := config.Load(path, lookupEnv); err != nil {
				t.Errorf("%s: %v\n%s", page, err, block[1])
			}
			loaded++
		}
	}
	assert.Positive(t, loaded, "no configuration was found")
}

func TestEveryDocLinkResolvesToFile(t *testing.T) {
	for _, page := range listDocPages(t) {
		for _, link := range localLinkPattern.FindAllStringSubmatch(readFile(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
