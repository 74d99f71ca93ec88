package clis

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/modelfake"
	"roundtable/moderator/report"
)

var shardCountPattern = regexp.MustCompile(`const shards = \d+`)

// formatCitation returns a reply that quotes a line from toolOutput, which proves that the file at path was read.
func formatCitation(path, toolOutput string) string {
	return fmt.Sprintf("POSITION: Keep it.\n\nSee %s:3 `%s`.", path, shardCountPattern.FindString(toolOutput))
}

func TestOneRoundtableIncludesEveryCLIAndAnAPIModel(t *testing.T) {
	requireCLI(t, "claude")
	t.Parallel()
	project, workDir := t.TempDir(), t.TempDir()
	getFilePath := func(name string) string { return "db/" + name + ".go" }
	lineByEngine := map[string]string{}
	var config strings.Builder
	fmt.Fprintf(&config, "database = %q\n", filepath.Join(workDir, "roundtable.db"))
	addParticipant := func(kind, settings string) {
		lineByEngine[kind] = fmt.Sprintf("const shards = %d", 100+len(lineByEngine))
		writeFiles(t, project, map[string]string{getFilePath(kind): "package db\n\n" + lineByEngine[kind] + "\n"})
		fmt.Fprintf(&config, "[engines.%[1]s]\nkind = %[1]q\napi_key_env = \"MOCK_KEY\"\n%s\n[[participants]]\nname = %[1]q\nengine = %[1]q\n", kind, settings)
	}

	for _, a := range agents {
		c := a.newConfig(t, newModelFunc(t, func(n int, body string) modelReply {
			if n == 0 {
				return modelReply{text: "Let me look.", calls: []toolCall{a.readFile(getFilePath(a.Name))}}
			}
			return modelReply{text: formatCitation(getFilePath(a.Name), body)}
		}))
		addParticipant(a.Name, fmt.Sprintf("command = %q\nmodel = %q\nbase_url = %q", c.Command, c.Model, c.BaseURL))
	}
	api := modelfake.New(t, func(_ context.Context, r modelfake.Request) modelfake.Reply {
		if len(r.ToolResults) == 0 {
			return modelfake.Reply{ToolCalls: []modelfake.ToolCall{{Name: "read", Arguments: encodeJSON(object{"path": getFilePath("openai")})}}}
		}
		return modelfake.Reply{Text: formatCitation(getFilePath("openai"), r.ToolResults[0])}
	})
	addParticipant("openai", fmt.Sprintf("model = \"mock\"\nbase_url = %q", api.URL()))
	writeFiles(t, workDir, map[string]string{"roundtable.toml": config.String()})

	runCommand(t, project, "git", "init", "-q")
	runCommand(t, project, "git", "add", ".")
	runCommand(t, project, "git", "-c", "user.name=Mia", "-c", "user.email=mia@example.com", "commit", "-qm", "Start")
	var report report.Report
	require.NoError(t, json.Unmarshal(runCommand(t, project, filepath.Join(os.Getenv(isolatedDirEnv), "roundtable"),
		"run", "--config", filepath.Join(workDir, "roundtable.toml"), "--json", "--mode", "deliberative", "Should we shard the orders database?"), &report))

	if len(report.Rounds) != 1 || len(report.Rounds[0].Turns) != len(lineByEngine) {
		t.Fatalf("actual %+v", report.Rounds)
	}
	for _, turn := range report.Rounds[0].Turns {
		file := getFilePath(turn.Participant)
		hasCitation := len(turn.Citations) == 1 && turn.Citations[0].Path == file && turn.Citations[0].Found
		if turn.Text != formatCitation(file, lineByEngine[turn.Participant]) || !hasCitation || !slices.Equal(turn.FilesRead, []string{file}) {
			t.Errorf("actual %+v", turn)
		}
	}
}

func runCommand(t *testing.T, dir, name string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "MOCK_KEY="+dummyKey, "SLACK_BOT_TOKEN="), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, args[0], err, &stderr)
	}
	return out
}
