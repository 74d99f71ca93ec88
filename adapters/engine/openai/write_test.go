package openai

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roundtable/bot/turns"
	"roundtable/internal/testutil/modelfake"
)

func newWritableRequest(t *testing.T) turns.Request {
	req := newProjectRequest(t)
	req.AllowWrite = true
	return req
}

func readProjectFile(req turns.Request, name string) string {
	text, err := os.ReadFile(filepath.Join(req.Dir, name))
	if err != nil {
		return "(absent)"
	}
	return string(text)
}

func TestWritableTurnCreatesModifiesAndDeletesFiles(t *testing.T) {
	engine, _ := newEngineWithReplies(t,
		newToolCallReply("write", `{"path":"docs/new/plan.md","content":"Two."}`),
		newToolCallReply("edit", `{"path":"db/orders.go","old":"= 1","new":"= 2"}`),
		newToolCallReply("edit", `{"path":"README.md","old":"Shop\nOne","new":"Shop\n\nA"}`),
		newToolCallReply("delete", `{"path":"logo.png"}`), finalReply)
	req := newWritableRequest(t)
	if err := os.Chmod(filepath.Join(req.Dir, "db/orders.go"), 0o700); err != nil {
		t.Fatal(err)
	}
	result, reports := runTurn(t, engine, req)
	assertEqual(t, readProjectFile(req, "docs/new/plan.md"), "Two.")
	assertEqual(t, readProjectFile(req, "db/orders.go"), "package db\n\n\tconst shards = 2")
	assertEqual(t, readProjectFile(req, "README.md"), "# Shop\r\n\r\nA shard.\r\n")
	assertEqual(t, readProjectFile(req, "logo.png"), "(absent)")
	assertEqual(t, reports[0].Activity, "editing docs/new/plan.md")
	assertEqual(t, result.Truncated, false)
	info, _ := os.Stat(filepath.Join(req.Dir, "db/orders.go"))
	assertEqual(t, info.Mode(), 0o700)
}

func TestInvalidEditIsToolErrorAndModifiesNothing(t *testing.T) {
	req := newWritableRequest(t)
	inputs := map[string][]string{
		"write": {`{"path":"README.md"}`, `{"path":"README.md","content":"cut`, `{"path":"db","content":""}`, `{"path":"db/.Git/config","content":""}`},
		"edit": {
			`{"path":"README.md","old":"Shop"}`, `{"path":"README.md","old":"","new":"x"}`,
			`{"path":"README.md","old":"absent","new":"x"}`, `{"path":"README.md","old":"h","new":"x"}`,
		},
		"delete": {`{"path":"db"}`, `{}`, `{"path":"up/secret.txt"}`, `{"path":"../secret.txt"}`},
	}
	for _, outside := range []string{"../secret.txt", "link", "up/secret.txt", "up/new/file", filepath.Join(req.Dir, "../secret.txt")} {
		inputs["write"] = append(inputs["write"], fmt.Sprintf(`{"path":%q,"content":"x"}`, outside))
		inputs["edit"] = append(inputs["edit"], fmt.Sprintf(`{"path":%q,"old":%q,"new":"x"}`, outside, canary))
	}
	for tool := range inputs {
		for _, input := range inputs[tool] {
			if actual, _ := runToolCall(t, req, tool, input); !strings.HasPrefix(actual, "error: ") || strings.Contains(actual, req.Dir) {
				t.Errorf("%s %s: got %q", tool, input, actual)
			}
		}
	}
	assertEqual(t, readProjectFile(req, "../secret.txt"), canary)
	assertEqual(t, readProjectFile(req, "../new/file"), "(absent)")
	assertEqual(t, readProjectFile(req, "README.md"), "# Shop\r\nOne shard.\r\n")
}

func TestWritableTurnIsTruncatedAtToolLimits(t *testing.T) {
	for expectedCalls, size := range map[int]int{60: 1, 5: 600_000 / 4} {
		server := modelfake.New(t, func(_ context.Context, r modelfake.Request) modelfake.Reply {
			if r.ToolsForbidden {
				return finalReply
			}
			return newToolCallReply("write", fmt.Sprintf(`{"path":"big","content":%q}`, strings.Repeat("x", size)))
		})
		result, _ := runTurn(t, newTestEngine(server.URL()), newWritableRequest(t))
		assertEqual(t, len(server.Requests()), expectedCalls)
		assertEqual(t, result.Truncated, true)
	}
}

func TestServerWithoutToolsCannotImplement(t *testing.T) {
	engine, server := newEngineWithReplies(t, modelfake.Reply{Status: 400, Text: "gemma3 does not support tools"}, finalReply)
	for range 2 {
		f := runFailingTurn(t, engine, newWritableRequest(t))
		assertContains(t, f.Cause, "cannot implement")
		assertEqual(t, f.Retryable, false)
	}
	assertEqual(t, len(server.Requests()), 1)
}
