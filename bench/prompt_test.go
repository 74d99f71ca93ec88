package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"roundtable/rt"
	"roundtable/rt/prompt"
)

const promptHistoryChars = 6000

// generateReply returns 4,000 ASCII characters of seeded text that end with a position.
func generateReply(turn rt.Turn) string {
	words := strings.Fields(`orders database shard replica index customer ledger backup failover latency cost migration rollback
		query lock table cache queue region traffic the a of to and is would needs slows breaks because without after every`)
	rng := rand.New(rand.NewPCG(1, uint64(turn.ID)))
	var text strings.Builder
	for i := 1; text.Len() < 4000; i++ {
		text.WriteString(words[rng.IntN(len(words))])
		switch {
		case i%70 == 0:
			text.WriteString(".\n\nThe ")
		case i%14 == 0:
			text.WriteString(". The ")
		default:
			text.WriteString(" ")
		}
	}
	position := fmt.Sprintf(".\nPOSITION: %s would shard the orders by customer, but only once a rollback has been rehearsed.", turn.Participant)
	return text.String()[:4000-len(position)] + position
}

// runRounds runs the given rounds with three participants, and calls onTurn before each reply.
func runRounds(b *testing.B, mode rt.Mode, rounds int, onTurn func(*rt.Branch, rt.Turn, rt.Log)) {
	setup := rt.BranchConfig{ID: "bench", Topic: "Should we shard the orders database?", Mode: mode, AutoRoundsLeft: rounds, MaxRounds: rounds, Budget: 1}
	branch, change, err := rt.StartBranch(setup, []rt.Participant{{Name: "ann"}, {Name: "bob"}, {Name: "cat"}}, time.Time{})
	log := rt.Log{}.Append(change.Entries...)
	for err == nil && len(branch.Turns) > 0 {
		change, err = branch.Apply(time.Time{}, func(branch *rt.Branch) error {
			turn, _ := branch.BeginTurn(branch.Turns[0].ID, rt.DailyBudget{})
			onTurn(branch, turn, log)
			branch.EndTurn(turn, rt.TurnResult{Text: generateReply(turn)})
			return nil
		})
		log = log.Append(change.Entries...)
	}
	if err != nil || branch.Counters.ReplyCount != 3*rounds {
		b.Fatalf("%d replies in %d rounds: %v", branch.Counters.ReplyCount, rounds, err)
	}
}

func measurePromptBytes(branch *rt.Branch, turn rt.Turn, log rt.Log) int {
	view := prompt.NewContext(branch, turn, log)
	return len(prompt.SystemPrompt) + len(view.BuildPrompt(promptHistoryChars))
}

// BenchmarkPromptBytes reports the total prompt bytes of 30 turns, and the prompt size in rounds 5 and 20. Resending the
// transcript would take 1,740,000 bytes.
func BenchmarkPromptBytes(b *testing.B) {
	for _, mode := range []rt.Mode{rt.Deliberative, rt.Sequential} {
		b.Run(string(mode), func(b *testing.B) {
			var byRound [21]float64
			for b.Loop() {
				clear(byRound[:])
				runRounds(b, mode, 20, func(branch *rt.Branch, turn rt.Turn, log rt.Log) {
					byRound[turn.Round] += float64(measurePromptBytes(branch, turn, log))
				})
			}
			total := 0.0
			for _, bytes := range byRound[1:11] {
				total += bytes
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total, "bytes/30-turns")
			b.ReportMetric(byRound[5]/3, "bytes/round-5-prompt")
			b.ReportMetric(byRound[20]/3, "bytes/round-20-prompt")
		})
	}
}

// BenchmarkPromptAtRound20 builds one prompt: with the earlier replies indexed, as
// between turns, and with none indexed, as after a restart.
func BenchmarkPromptAtRound20(b *testing.B) {
	for _, state := range []string{"indexed", "restarted"} {
		b.Run(state, func(b *testing.B) {
			runRounds(b, rt.Deliberative, 20, func(branch *rt.Branch, turn rt.Turn, log rt.Log) {
				if turn.Round != 20 || turn.Participant != "cat" {
					return
				}
				measurePromptBytes(branch, turn, log)
				for b.Loop() {
					if state == "restarted" {
						log = rt.Log{}.Append(log...)
					}
					measurePromptBytes(branch, turn, log)
				}
			})
		})
	}
}
