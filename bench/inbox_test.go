package bench

import (
	"flag"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/bot"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/store"
)

// BenchmarkInbox runs `inbox` for a person who is listed in all of 100,000 branches, or 1,000 with -short or -benchtime 1x. Each
// branch has one decided and one open item with 30 voters. It includes rendering, and excludes the platform's access check.
func BenchmarkInbox(b *testing.B) {
	branchCount := 100_000
	if testing.Short() || flag.Lookup("test.benchtime").Value.String() == "1x" {
		branchCount = 1000
	}
	kit.RunOnEachDatabase(b, func(b *testing.B, driver kit.Driver) {
		database := kit.NewDatabase(b, driver)
		db, err := store.Open(b.Context(), database.Source)
		kit.RequireNoError(b, err)
		defer db.Close()
		location := rt.Location{Platform: "slack", Workspace: "T1", Channel: "C1"}
		var voters []rt.Voter
		for i := range 30 {
			person := rt.Person{Platform: "slack", Workspace: "T1", ID: fmt.Sprint("U", i), Name: fmt.Sprint("user", i)}
			voters = append(voters, rt.Voter{Name: person.Name, Person: person})
		}
		viewer := voters[0].Person
		database.InsertBranches(location, viewer, branchCount,
			rt.Item{Number: 1, Text: "Shard by region", Outcome: rt.Approved, Voters: voters}, rt.Item{Number: 2, Text: "Start in Q3", Outcome: rt.Undecided, Voters: voters})
		_, err = database.Exec(`INSERT INTO inbox_entries (branch_id, person_key, is_pending, added_at) SELECT id, $1, NOT closed, started_at FROM branches`, viewer.Key())
		kit.RequireNoError(b, err)
		service := bot.New(bot.Config{DB: db, Redact: strings.Clone, Log: slog.Default()})

		var latencies []float64
		for b.Loop() {
			start := time.Now()
			response, err := service.Handle(b.Context(), command.Input{Actor: viewer, Location: location, Command: command.Inbox.Name})
			latencies = append(latencies, toMilliseconds(time.Since(start)))
			if err != nil || !strings.Contains(response.Card.Body, "your ballot on item 2") || !strings.Contains(response.Card.Body, "approved: Shard by region") {
				b.Fatalf("unexpected response %+v: %v", response, err)
			}
		}
		b.ReportMetric(kit.Percentile(latencies, 99), "p99-ms")
	})
}
