package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/vendorfake"
	"roundtable/moderator/report"
)

// vendorEngines has one engine for each protocol, with its list price. The protocol is also the participant's name.
var vendorEngines = map[vendorfake.Protocol]struct {
	toml  string
	price vendorfake.Price
}{
	vendorfake.Anthropic: {"kind = 'anthropic'\nmodel = 'claude-sonnet-4-5'\neffort = 'high'", vendorfake.Price{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15}},
	vendorfake.Responses: {"api = 'responses'\nmodel = 'gpt-5.6-sol'", vendorfake.Price{Input: 5, CacheRead: 0.5, CacheWrite: 6.25, Output: 30}},
	vendorfake.Gemini:    {"kind = 'google'\nmodel = 'gemini-3-pro-preview'", vendorfake.Price{Input: 2, CacheRead: 0.2, Output: 12}},
	vendorfake.Chat:      {"model = 'private'\nprice = {input = 1, cached_input = 0.25, output = 2}", vendorfake.Price{Input: 1, CacheRead: 0.25, Output: 2}},
	vendorfake.Ollama:    {"kind = 'ollama'\nmodel = 'qwen3'", vendorfake.Price{}},
}

// startVendors starts a server for each of vendorEngines, and returns a config with one participant on each.
func startVendors(t *testing.T, respond func(vendorfake.Protocol, vendorfake.Request) vendorfake.Reply) (string, map[vendorfake.Protocol]*vendorfake.Server) {
	var config strings.Builder
	servers := map[vendorfake.Protocol]*vendorfake.Server{}
	for protocol, engine := range vendorEngines {
		servers[protocol] = vendorfake.New(t, protocol, func(r vendorfake.Request) vendorfake.Reply { return respond(protocol, r) })
		fmt.Fprintf(&config, "[engines.%[1]s_api]\nbase_url = %[2]q\n%[3]s\n[[participants]]\nname = '%[1]s'\nengine = '%[1]s_api'\n", protocol, servers[protocol].URL, engine.toml)
	}
	return config.String(), servers
}

func newReadReply(path string) vendorfake.Reply {
	return vendorfake.Reply{ToolCalls: []vendorfake.ToolCall{{Name: "read", Arguments: fmt.Sprintf(`{"path":%q}`, path)}}}
}

func TestFiveEnginesReadCheckAndVoteWithCorrectBill(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for protocol := range vendorEngines {
		files[string(protocol)+".go"] = fmt.Sprintf("const %sShards = %d\n", protocol, len(files))
	}
	config, servers := startVendors(t, func(protocol vendorfake.Protocol, r vendorfake.Request) vendorfake.Reply {
		turn, path := harness.ParseTurn(modelfake.Request{System: r.System, Prompt: r.Prompt}), string(protocol)+".go"
		switch {
		case turn.Round == 0 || turn.Item > 0 || len(turn.Claims) > 0:
			return vendorfake.Reply{Text: turn.BuildDefaultReply()}
		case len(r.ToolResults) == 0:
			return newReadReply(path)
		}
		line := strings.TrimSpace(strings.TrimPrefix(r.ToolResults[0], "1:"))
		return vendorfake.Reply{Text: fmt.Sprintf("POSITION: Keep it.\nCLAIM 1: The %s limit is set at %s:1 `%s`.", protocol, path, line)}
	})
	home := harness.NewHome(t, config)
	home.WriteFile("notes.md", strings.Repeat("The orders table grows by a third each year.\n", 300))
	cmd := home.NewCommand("run", "--config", home.Dir+"/roundtable.toml", "--json", "--mode", "crosscheck", "--file", home.Dir+"/notes.md",
		"--propose", "Add a read replica.", "Should we shard the orders database?")
	cmd.Dir = harness.NewRepo(t, files).Dir
	var result report.Report
	require.NoError(t, json.Unmarshal([]byte(requireSuccess(t, harness.RunCommand(t, cmd))), &result))

	require.Len(t, result.Rounds[0].Turns, len(servers))
	for _, turn := range result.Rounds[0].Turns {
		assert.Equal(t, []string{turn.Participant + ".go"}, turn.FilesRead)
		require.Len(t, turn.Citations, 1, turn.Participant)
		assert.True(t, turn.Citations[0].Found, turn.Participant)
	}
	require.Len(t, result.Claims, len(servers))
	checkers := map[string]bool{}
	for _, claim := range result.Claims {
		for _, check := range claim.Checks {
			checkers[check.Checker] = true
		}
	}
	assert.Len(t, checkers, len(servers))
	require.Len(t, result.Items, 1)
	assert.Len(t, result.Items[0].Ballots, len(servers))
	assert.EqualValues(t, "approved", result.Items[0].Outcome)

	var expectedInput, expectedOutput int
	var expectedUSD float64
	for protocol, server := range servers {
		bill := server.Bill()
		assert.Equal(t, protocol != vendorfake.Ollama, bill.CacheRead > 0, protocol)
		expectedInput, expectedOutput = expectedInput+bill.Input, expectedOutput+bill.Output
		expectedUSD += bill.CalculateUSD(vendorEngines[protocol].price)
	}
	assert.Equal(t, expectedInput, result.Usage.Input)
	assert.Equal(t, expectedOutput, result.Usage.Output)
	assert.InDelta(t, expectedUSD, result.Usage.USD, 1e-6)
}

func TestDoctorCallsModelsOnlyWithFlag(t *testing.T) {
	t.Parallel()
	config, servers := startVendors(t, func(protocol vendorfake.Protocol, r vendorfake.Request) vendorfake.Reply {
		switch {
		case protocol == vendorfake.Chat:
			return vendorfake.Reply{Text: "I have no tools."}
		case len(r.ToolResults) == 0:
			return newReadReply("code.txt")
		}
		return vendorfake.Reply{Text: r.ToolResults[0]}
	})
	home := harness.NewHome(t, "listen = '127.0.0.1:0'\n"+config)
	requireSuccess(t, home.RunBinary("doctor"))
	for _, server := range servers {
		assert.Empty(t, server.Requests())
	}
	result := home.RunBinary("doctor", "--tool-call")
	assertExit(t, result, 1, "to fix: engine chat_api\n")
	assert.Equal(t, len(servers)-1, strings.Count(result.Stdout, "the tool call succeeded"))
}
