package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"roundtable/adapters/engine/openai"
	"roundtable/adapters/engine/toolloop"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/modelfake"
)

// BenchmarkOpenAITurn streams a reply over loopback, including the server's CPU time. The time per delta must be independent of
// the reply length.
func BenchmarkOpenAITurn(b *testing.B) {
	for _, deltas := range []int{1, 1000, 30_000} {
		b.Run(fmt.Sprint("deltas=", deltas), func(b *testing.B) {
			reply := modelfake.Reply{Text: strings.Repeat("word ", deltas)}
			server := modelfake.New(b, func(context.Context, modelfake.Request) modelfake.Reply { return reply })
			engine := openai.New(toolloop.Config{BaseURL: server.URL(), Model: "m"}, openai.Chat)
			for b.Loop() {
				result, err := engine.Run(b.Context(), turns.Request{Prompt: "Go on."}, func(turns.Progress) {})
				if err != nil || result.Text != reply.Text {
					b.Fatalf("actual %d bytes, %v", len(result.Text), err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*deltas), "ns/delta")
		})
	}
}
