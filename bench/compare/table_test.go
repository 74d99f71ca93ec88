package compare

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/harness"
)

// formatText is Sprintf with thousands separators.
var formatText = message.NewPrinter(language.English).Sprintf

// resultRow is one row of the table. A row without a target has no pass or fail result.
type resultRow struct {
	metric, botResult, peerResult, target string
	targetMet                             bool
}

type resultTable struct {
	rows        []resultRow
	methodNotes []string
	hardware    string
}

// addRows appends rows unless b has failed.
func (t *resultTable) addRows(b *testing.B, rows ...resultRow) {
	if !b.Failed() {
		t.rows = append(t.rows, rows...)
	}
}

// addMethodNote adds a note to the Method section, ignoring duplicates.
func (t *resultTable) addMethodNote(title, format string, args ...any) {
	if note := "- **" + title + ".** " + formatText(format, args...); !slices.Contains(t.methodNotes, note) {
		t.methodNotes = append(t.methodNotes, note)
	}
}

func (t *resultTable) renderMarkdown() string {
	lines := []string{"| Measure | Roundtable | Peer | Target | Result |", "|---|---|---|---|---|"}
	for _, r := range t.rows {
		result := "**missed**"
		if r.target == "" {
			result = ""
		} else if r.targetMet {
			result = "met"
		}
		lines = append(lines, "| "+strings.Join([]string{r.metric, r.botResult, r.peerResult, r.target, result}, " | ")+" |")
	}
	if testing.Short() {
		lines = append(lines, "", "These are the small sizes of `-short`. The targets are for the full ones.")
	}
	return strings.Join(slices.Concat(lines, []string{"", t.hardware, "", "### Method", ""}, t.methodNotes), "\n") + "\n"
}

var performancePage = filepath.Join(harness.RepoRoot(), "docs", "performance.md")

const tableStartMarker, tableEndMarker = "<!-- begin: written by bench/compare -->\n", "<!-- end: written by bench/compare -->\n"

// updatePage replaces the text between the markers in the file at path.
func (t *resultTable) updatePage(path string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), tableStartMarker)
	_, after, found := strings.Cut(rest, tableEndMarker)
	if !found {
		return fmt.Errorf("%s lacks the lines %q and %q", path, tableStartMarker, tableEndMarker)
	}
	return os.WriteFile(path, []byte(before+tableStartMarker+t.renderMarkdown()+tableEndMarker+after), 0o644)
}

func TestUpdatePageReplacesOnlyTextBetweenMarkers(t *testing.T) {
	page, err := os.ReadFile(performancePage)
	kit.RequireNoError(t, err)
	path := filepath.Join(t.TempDir(), "performance.md")
	kit.RequireNoError(t, os.WriteFile(path, page, 0o600))
	for _, measure := range []string{"an earlier run", "the latest run"} {
		kit.RequireNoError(t, (&resultTable{rows: []resultRow{{metric: measure, target: "≤ 1"}}}).updatePage(path))
	}
	saved, err := os.ReadFile(path)
	kit.RequireNoError(t, err)
	before, _, _ := bytes.Cut(page, []byte(tableStartMarker))
	_, after, _ := bytes.Cut(page, []byte(tableEndMarker))
	if !bytes.HasPrefix(saved, before) || !bytes.HasSuffix(saved, after) ||
		bytes.Contains(saved, []byte("an earlier run")) || !bytes.Contains(saved, []byte("| the latest run |  |  | ≤ 1 | **missed** |")) {
		t.Errorf("the page is now:\n%s", saved)
	}
}

// describeHardware runs before the benchmarks, so that the load average reflects only other programs.
func describeHardware() string {
	text := formatText("Measured on %s with %s on %s/%s, %d cores", time.Now().Format(time.DateOnly), runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := proc.CPUInfo(); err == nil && len(cpus) > 0 {
			text += " of " + cpus[0].ModelName
		}
		if memory, err := proc.Meminfo(); err == nil {
			text += formatText(", %.0f GiB", float64(*memory.MemTotalBytes)/(1<<30))
		}
		if load, err := proc.LoadAvg(); err == nil {
			text += formatText(", at a load average of %.2f beforehand", load.Load1)
		}
	}
	return text + ". The stand-ins, the mock model and the databases share those cores with the process under test."
}

// runProgram runs program and returns its trimmed output.
func runProgram(b *testing.B, program string, args ...string) string {
	b.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(bytes.TrimSpace(out))
}

var driverNames = map[kit.Driver]string{kit.SQLite: "SQLite", kit.Postgres: "PostgreSQL"}

func formatMilliseconds(d time.Duration) string { return formatText("%.1f ms", d.Seconds()*1000) }

func formatSeconds(d time.Duration) string { return formatText("%.2f s", d.Seconds()) }

func formatPercentiles(samples []time.Duration) string {
	return formatText("p99 %s, median %s", formatMilliseconds(kit.Percentile(samples, 99)), formatMilliseconds(kit.Percentile(samples, 50)))
}

func computeRatio[T int | float64 | time.Duration](a, b T) float64 { return float64(a) / float64(b) }
