// Package compare measures the built binary, and its peers on the same mock model, and prints
// the table of docs/performance.md:
//
//	go test ./bench/compare -bench . -benchtime 1x -timeout 30m [-short | -update]
package compare

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"roundtable/internal/testutil/harness"
)

var update = flag.Bool("update", false, "rewrite the table in docs/performance.md")

// results collects the rows of the benchmarks, which run sequentially.
var results resultTable

func TestMain(m *testing.M) {
	flag.Parse()
	if *update {
		if testing.Short() || flag.Lookup("test.bench").Value.String() != "." {
			exitWithError("-update needs the whole table at full size: give -bench . and leave out -short")
		}
		_ = os.Setenv("ROUNDTABLE_TEST_POSTGRES", "required")
	}
	results.hardware = describeHardware()
	code := harness.RunTests(m)
	if len(results.rows) > 0 {
		fmt.Print("\n", results.renderMarkdown(), "\n")
	}
	if *update && code == 0 {
		if err := results.updatePage(performancePage); err != nil {
			exitWithError(err.Error())
		}
	}
	os.Exit(code)
}

func exitWithError(reason string) {
	fmt.Fprintln(os.Stderr, reason)
	os.Exit(2)
}

// selectSize returns short with -short, and full otherwise.
func selectSize[T any](full, short T) T {
	if testing.Short() {
		return short
	}
	return full
}

// BenchmarkTable runs the benchmarks in row order. Select one with, for example, -bench Table/growth/sqlite.
func BenchmarkTable(b *testing.B) {
	b.Run("record", benchmarkTopicToRecord)
	b.Run("prompts", benchmarkPromptBytes)
	b.Run("many", benchmarkConcurrency)
	b.Run("live", benchmarkLiveRoundtables)
	b.Run("handoff", benchmarkHandOff)
	b.Run("cpu", benchmarkCPUPerTurn)
	b.Run("commands", benchmarkCommands)
	b.Run("growth", benchmarkGrowth)
	b.Run("backlog", benchmarkBacklog)
}
