package openai

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"roundtable/bot/turns"
	"roundtable/internal/testutil/modelfake"
	"roundtable/rt"
)

const (
	canary         = "CANARY"
	maxResultBytes = 16_000

	noToolsInstructions   = "You cannot open the project's files in this turn. Do not claim to have read any, and cite only what the prompt shows."
	finalStepInstructions = "You cannot use any more tools. Write your full answer now."
	resultDroppedMessage  = "error: there is no room for this result."
	reasonToolsRefused    = "its model server refuses tools"
)

// newProjectRequest returns a request for a small project whose parent directory contains a secret file.
func newProjectRequest(t *testing.T) turns.Request {
	t.Helper()
	parent := t.TempDir()
	newFile := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	newSymlink := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(target), Mode: os.ModeSymlink}
	}
	err := os.CopyFS(parent, fstest.MapFS{
		"secret.txt":        newFile(canary),
		"shop/README.md":    newFile("# Shop\r\nOne shard.\r\n"),
		"shop/db/orders.go": newFile("package db\n\n\tconst shards = 1"),
		"shop/db/rows.csv":  newFile(strings.Repeat("row\n", 5000)),
		"shop/db/min.js":    newFile(strings.Repeat("가", 5000)),
		"shop/logo.png":     newFile("shard\x00"),
		"shop/link":         newSymlink("../secret.txt"),
		"shop/up":           newSymlink(parent),
	})
	if err != nil {
		t.Fatal(err)
	}
	req := baseRequest
	req.Dir = filepath.Join(parent, "shop")
	return req
}

func newToolCallReply(name, arguments string) modelfake.Reply {
	return modelfake.Reply{ToolCalls: []modelfake.ToolCall{{Name: name, Arguments: arguments}}}
}

var (
	readOrdersReply = newToolCallReply("read", `{"path":"./db/orders.go"}`)
	readRowsReply   = newToolCallReply("read", `{"path":"db/rows.csv"}`)
	finalReply      = modelfake.Reply{Text: "No."}
)

// runToolCall runs one call of tool name, and returns the result that is sent to the model.
func runToolCall(t *testing.T, req turns.Request, name, arguments string) (text string, filesRead []string) {
	t.Helper()
	engine, server := newEngineWithReplies(t, newToolCallReply(name, arguments), finalReply)
	result, _ := runTurn(t, engine, req)
	return server.Requests()[1].ToolResults[0], result.FilesRead
}

func TestToolLoopReturnsOnlyFinalReply(t *testing.T) {
	engine, server := newEngineWithReplies(t,
		modelfake.Reply{Text: "Looking.", ToolCalls: slices.Concat(newToolCallReply("search", `{"pattern":"shards"}`).ToolCalls, readOrdersReply.ToolCalls)},
		readOrdersReply, finalReply)
	req := newProjectRequest(t)
	var reportedUsage []rt.Usage
	req.CheckBudget = func(u rt.Usage) error {
		reportedUsage = append(reportedUsage, u)
		return nil
	}
	result, reports := runTurn(t, engine, req)

	calls := server.Requests()
	first := rt.Usage{Input: (calls[0].TextBytes + 3) / 4, Output: 2, Unpriced: true}
	second := first.Add(rt.Usage{Input: (calls[1].TextBytes + 3) / 4})
	third := second.Add(rt.Usage{Input: (calls[2].TextBytes + 3) / 4, Output: 1})
	assertEqual(t, calls[0].Tools, []string{"list", "read", "search"})
	assertEqual(t, reportedUsage, []rt.Usage{first, second})
	assertEqual(t, result, turns.Result{Text: "No.", Usage: third, FilesRead: []string{"db/orders.go"}})
	assertEqual(t, reports, []turns.Progress{
		{Text: "Looking."}, {Activity: "searching for shards"}, {Activity: "reading db/orders.go"}, {Activity: "reading db/orders.go"}, {Text: "No."},
	})
}

func TestToolsShowPathsAndLineNumbers(t *testing.T) {
	req := newProjectRequest(t)
	for _, c := range []struct{ tool, arguments, expected string }{
		{"list", ``, "README.md\ndb/\nlink\nlogo.png\nup\n"},
		{"list", `{"path":"db/"}`, "db/min.js\ndb/orders.go\ndb/rows.csv\n"},
		{"read", `{"path":"README.md","to":null}`, "1: # Shop\n2: One shard.\n"},
		{"read", `{"path":"db/rows.csv","from":"7","to":8}`, "7: row\n8: row\n"},
		{"search", `{"pattern":"(?i)SHARD"}`, "README.md:2: One shard.\ndb/orders.go:3: const shards = 1\n"},
		{"search", `{"pattern":"^# Shop$","path":"README.md"}`, "README.md:1: # Shop\n"},
		{"search", `{"pattern":"Shop","path":"db"}`, "(no matches)"},
		{"search", `{"pattern":"` + canary + `"}`, "(no matches)"},
	} {
		actual, _ := runToolCall(t, req, c.tool, c.arguments)
		assertEqual(t, actual, c.expected)
	}
}

func TestLongResultsAreTruncatedWithNotice(t *testing.T) {
	req := newProjectRequest(t)
	for _, c := range []struct{ tool, arguments, suffix string }{
		{"read", `{"path":"db/rows.csv"}`, "1710: row\n(to go on, read from line 1711)"},
		{"read", `{"path":"db/min.js"}`, "가…\n"},
		{"search", `{"pattern":"row"}`, "narrow the pattern or the path)"},
	} {
		actual, _ := runToolCall(t, req, c.tool, c.arguments)
		assertEqual(t, actual[len(actual)-len(c.suffix):], c.suffix)
		assertEqual(t, len(actual) < maxResultBytes+100, true)
	}
}

func TestInvalidCallIsToolErrorAndCannotEscapeProject(t *testing.T) {
	req := newProjectRequest(t)
	for tool, inputs := range map[string][]string{
		"read": {
			`{"path":"../secret.txt"}`, `{"path":"db/../../secret.txt"}`, `{"path":"link"}`, `{"path":"up/secret.txt"}`,
			fmt.Sprintf(`{"path":%q}`, filepath.Join(req.Dir, "..", "secret.txt")),
			`{"path":"missing.go"}`, `{"path":"db"}`, `{"path":"logo.png"}`, `{"path":"README.md","from":9}`, `{"path":`, `[]`,
		},
		"list":   {`{"path":".."}`, `{"path":"up"}`, `{"path":"README.md"}`},
		"search": {`{"pattern":"C","path":"up"}`, `{"pattern":"C","path":"link"}`, `{"pattern":"("}`, `{}`},
		"write":  {`{"path":"README.md","content":"x"}`},
		"edit":   {`{"path":"README.md","old":"Shop","new":"x"}`},
		"delete": {`{"path":"README.md"}`},
	} {
		for _, input := range inputs {
			actual, opened := runToolCall(t, req, tool, input)
			if !strings.HasPrefix(actual, "error: ") || strings.Contains(actual, canary) || strings.Contains(actual, req.Dir) || opened != nil {
				t.Errorf("%s %s: got %q, opened %q", tool, input, actual, opened)
			}
		}
	}
}

func TestToolLimitsForceFinalReply(t *testing.T) {
	for expectedCalls, toolCallReply := range map[int]modelfake.Reply{12: readOrdersReply, 2: {ToolCalls: slices.Repeat(readRowsReply.ToolCalls, 50)}} {
		server := modelfake.New(t, func(_ context.Context, r modelfake.Request) modelfake.Reply {
			if r.ToolsForbidden {
				return finalReply
			}
			return toolCallReply
		})
		result, _ := runTurn(t, newTestEngine(server.URL()), newProjectRequest(t))
		calls := server.Requests()
		last := calls[len(calls)-1]
		assertEqual(t, result.Text, "No.")
		assertEqual(t, len(calls), expectedCalls)
		assertEqual(t, last.TextBytes < 150_000+2*maxResultBytes, true)
		assertContains(t, last.ToolResults[len(last.ToolResults)-1], finalStepInstructions)
	}
	toolOnlyEngine, _ := newEngineWithReplies(t, readOrdersReply)
	assertContains(t, runFailingTurn(t, toolOnlyEngine, newProjectRequest(t)).Cause, "asked for tools")
}

func TestExhaustedBudgetPreventsNextCall(t *testing.T) {
	engine, server := newEngineWithReplies(t, readOrdersReply)
	req, errBudgetExhausted := newProjectRequest(t), errors.New("budget spent")
	req.CheckBudget = func(rt.Usage) error { return errBudgetExhausted }
	result, err := engine.Run(t.Context(), req, func(turns.Progress) {})
	assertEqual(t, err, errBudgetExhausted)
	assertEqual(t, len(server.Requests()), 1)
	assertEqual(t, result.Usage.Input > 0, true)
}

func TestServerWithoutToolsStillAnswers(t *testing.T) {
	for message, status := range map[string]int{
		"library/gemma3:latest does not support tools":                                           400,
		`"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set`: 400,
		"No endpoints found that support tool use.":                                              404,
		"Unsupported parameter: 'tools' is not supported with this model.":                       400,
		"Unrecognized request argument supplied: tools":                                          400,
	} {
		engine, server := newEngineWithReplies(t, modelfake.Reply{Status: status, Text: message}, finalReply)
		req := newProjectRequest(t)
		runTurn(t, engine, req)
		runTurn(t, engine, req)
		calls := server.Requests()
		assertEqual(t, len(calls), 3)
		for _, call := range calls[1:] {
			assertEqual(t, call.Tools, nil)
			assertEqual(t, call.System, req.System+"\n\n"+noToolsInstructions)
		}
	}
}

func TestUnrelatedFailuresDoNotDisableTools(t *testing.T) {
	engine, server := newEngineWithReplies(t, modelfake.Reply{Status: 500, Text: "Failed to parse tool call"}, finalReply)
	req := newProjectRequest(t)
	assertEqual(t, runFailingTurn(t, engine, req).Retryable, true)
	runTurn(t, engine, req)
	assertEqual(t, len(server.Requests()[1].Tools), 3)
}

func TestFileThatOverflowsTheContextIsDropped(t *testing.T) {
	overflowReply := modelfake.Reply{Status: 400, Text: "This model's maximum context length is 4096 tokens."}
	engine, server := newEngineWithReplies(t, readOrdersReply, readRowsReply, overflowReply, finalReply)
	result, _ := runTurn(t, engine, newProjectRequest(t))
	assertEqual(t, result.FilesRead, []string{"db/orders.go"})
	assertEqual(t, server.Requests()[3].ToolResults[1], resultDroppedMessage+"\n\n"+finalStepInstructions)

	engine, _ = newEngineWithReplies(t, readRowsReply, overflowReply)
	assertContains(t, runFailingTurn(t, engine, newProjectRequest(t)).Cause, "too long")
}

func TestNonstandardToolCallsAreSeparatedAndUsageEstimated(t *testing.T) {
	formatFragment := func(fields, name, arguments string) string {
		return fmt.Sprintf(`data: {"choices":[{"delta":{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}}]}`+"\n\n", fields, name, arguments)
	}
	const readme, orders = `{"path":"README.md"}`, `{"path":"db/orders.go"}`
	for name, calls := range map[string]string{
		"no index":   formatFragment(`"id":"a",`, "read", readme[:5]) + formatFragment(``, "", readme[5:]) + formatFragment(`"id":"b",`, "read", orders),
		"same index": formatFragment(`"id":"a","index":0,`, "read", readme) + formatFragment(`"id":"b","index":0,`, "read", orders),
		"no ids, interleaved": formatFragment(`"index":0,`, "read", "") + formatFragment(`"index":1,`, "read", orders) +
			formatFragment(`"index":0,`, "", readme),
	} {
		t.Run(name, func(t *testing.T) {
			engine := newEngineWithHandler(t, func(w http.ResponseWriter, body string) {
				if strings.Contains(body, `"tool_call_id"`) {
					fmt.Fprint(w, formatDeltaEvent("No.")+stopEvent+doneEvent)
					return
				}
				fmt.Fprint(w, calls+stopEvent+doneEvent)
			})
			result, _ := runTurn(t, engine, newProjectRequest(t))
			assertEqual(t, result.FilesRead, []string{"README.md", "db/orders.go"})
			assertEqual(t, result.Usage.Estimated && result.Usage.Input > 60, true)
		})
	}
}
