package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/vendorfake"
)

// BenchmarkCachedInput runs a roundtable with 10,000 tokens of material, in which every turn reads eight files, one per model
// call. It reports the cost of the input as a fraction of its cost without caching, and fails above one third.
func BenchmarkCachedInput(b *testing.B) {
	const fileCount = 8
	files := map[string]string{}
	for i := range fileCount {
		files[fmt.Sprint(i, ".go")] = strings.Repeat(fmt.Sprintf("const shardLimit%d = maxRows / rowsPerShard\n", i), 150)
	}
	buildResponse := func(r vendorfake.Request) vendorfake.Reply {
		if r.CanCallTools() && len(r.ToolResults) < fileCount {
			return vendorfake.Reply{ToolCalls: []vendorfake.ToolCall{{Name: "read", Arguments: fmt.Sprintf(`{"path":"%d.go"}`, len(r.ToolResults))}}}
		}
		return vendorfake.Reply{Text: harness.ParseTurn(modelfake.Request{System: r.System, Prompt: r.Prompt}).BuildDefaultReply()}
	}
	for protocol, engineTOML := range map[vendorfake.Protocol]string{
		vendorfake.Anthropic: "kind = 'anthropic'\nmodel = 'claude-sonnet-5'",
		vendorfake.Responses: "api = 'responses'\nmodel = 'gpt-5.6-sol'",
		vendorfake.Gemini:    "kind = 'google'\nmodel = 'gemini-3.7-flash'",
	} {
		b.Run(string(protocol), func(b *testing.B) {
			for b.Loop() {
				server := vendorfake.New(b, protocol, buildResponse)
				home := harness.NewHome(b, fmt.Sprintf("budget_tokens = 10000000\n[engines.api]\nbase_url = %q\n%s", server.URL, engineTOML))
				home.WriteFile("notes.md", strings.Repeat("The orders table grows by a third each year, or so.\n", 770))
				cmd := home.NewCommand("run", "--config", home.Dir+"/roundtable.toml", "--file", home.Dir+"/notes.md", "--propose", "Add a replica.", "Should we shard?")
				cmd.Dir = harness.NewRepo(b, files).Dir
				result := harness.RunCommand(b, cmd)
				require.Zero(b, result.ExitCode, result.Stderr)
				require.GreaterOrEqual(b, len(server.Requests()), 3*(fileCount+1))

				bill := server.Bill()
				fraction := bill.CalculateUSD(vendorfake.Price{Input: 1, CacheRead: 0.1, CacheWrite: 1.25}) * 1e6 / float64(bill.Input)
				require.LessOrEqual(b, fraction, 1.0/3)
				b.ReportMetric(fraction, "billed/uncached")
				b.ReportMetric(float64(bill.Input), "input-tokens")
			}
		})
	}
}
