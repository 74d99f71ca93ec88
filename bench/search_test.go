package bench

import (
	"flag"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/rt"
	"roundtable/store"
)

// BenchmarkList runs the query of `list` in a channel of 100,000 branches, or 1,000 with -short or -benchtime 1x.
// BenchmarkSearch is in package store.
func BenchmarkList(b *testing.B) {
	branches := 100_000
	if testing.Short() || flag.Lookup("test.benchtime").Value.String() == "1x" {
		branches = 1000
	}
	kit.RunOnEachDatabase(b, func(b *testing.B, engine kit.Driver) {
		database := kit.NewDatabase(b, engine)
		db, err := store.Open(b.Context(), database.Source)
		kit.RequireNoError(b, err)
		defer db.Close()
		location := rt.Location{Platform: "slack", Workspace: "T1", Channel: "C1"}
		starter := rt.Person{Platform: "slack", Workspace: "T1", ID: "U1", Name: "mia"}
		database.InsertBranches(location, starter, branches)

		var latencies []float64
		for b.Loop() {
			start := time.Now()
			listed, err := db.ListChannelBranches(b.Context(), location, starter)
			latencies = append(latencies, toMilliseconds(time.Since(start)))
			if err != nil || len(listed) < 20 {
				b.Fatalf("listed %d branches: %v", len(listed), err)
			}
		}
		b.ReportMetric(kit.Percentile(latencies, 99), "p99-ms")
	})
}
