package bench

import (
	"encoding/json"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
	"roundtable/store"
)

// setDeadlines gives the branches that match the SQL condition an open item whose deadline is votePeriod from now.
func setDeadlines(b *testing.B, database *kit.Database, votePeriod time.Duration, condition string) {
	config := rt.BranchConfig{ID: "TEMPLATE", Topic: "Shard?", Location: rt.LocalChannel, Creator: rt.Person{Platform: rt.Local, ID: "mia"}, AwaitGuests: true}
	branch, _, err := rt.StartBranch(config, nil, time.Now())
	kit.RequireNoError(b, err)
	_, err = branch.Apply(time.Now(), func(branch *rt.Branch) error {
		return branch.ProposeItem(config.Creator, rt.ItemRequest{Text: "Shard in Q3", VoteRules: rt.VoteRules{VotePeriod: votePeriod}})
	})
	kit.RequireNoError(b, err)
	stateJSON, err := json.Marshal(branch)
	kit.RequireNoError(b, err)
	_, err = database.Exec(`UPDATE branches SET closed = FALSE, next_timer_at = $1, state_json = replace($2, 'TEMPLATE', id) WHERE `+condition,
		branch.NextTimerAt().UnixMicro(), string(stateJSON))
	kit.RequireNoError(b, err)
}

// BenchmarkPendingDeadlines reports the CPU time that a bot with 10,000 pending deadlines uses in 5 s. It fails if the bot uses
// the database in that time, or unless exactly one branch changes when the first deadline is due.
func BenchmarkPendingDeadlines(b *testing.B) {
	const firstDeadline = 30 * time.Second
	kit.RunOnEachDatabase(b, func(b *testing.B, driver kit.Driver) {
		for b.Loop() {
			database := kit.NewDatabase(b, driver)
			db, err := store.Open(b.Context(), database.Source)
			kit.RequireNoError(b, err)
			kit.RequireNoError(b, db.Close())
			database.InsertBranches(rt.LocalChannel, rt.Operator, 10_000)
			setDeadlines(b, database, 12*time.Hour, "TRUE")
			setDeadlines(b, database, firstDeadline, "id = 'b1'")
			dueAt := time.Now().Add(firstDeadline)

			home := harness.NewHome(b, `listen = "127.0.0.1:0"`)
			home.Env = []string{"ROUNDTABLE_DATABASE=" + database.Source}
			server := home.StartServer()
			getCPU := func() time.Duration { return kit.ReadUsage(b, server.Process).CPU }
			// Startup is complete once the bot has used no CPU for 1 s.
			for last := time.Duration(-1); last != getCPU(); time.Sleep(time.Second) {
				last = getCPU()
			}
			cpu, activity := getCPU(), database.GetLastActivity()
			time.Sleep(5 * time.Second)
			b.ReportMetric(toMilliseconds(getCPU()-cpu), "cpu-ms")
			b.ReportMetric(0, "ns/op")
			if later := database.GetLastActivity(); later != activity {
				b.Errorf("the bot used the database %v before the first deadline: %s", time.Until(dueAt), later)
			}

			time.Sleep(time.Until(dueAt) + 2*time.Second)
			var entryCount int
			kit.RequireNoError(b, database.Get(&entryCount, `SELECT COUNT(*) FROM entries`))
			if entryCount != 1 {
				b.Errorf("the first deadline wrote %d entries, expected 1", entryCount)
			}
			server.Stop()
		}
	})
}
