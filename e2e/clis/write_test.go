package clis

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/cli"
	"roundtable/bot/turns"
)

// deleteMarkerPattern matches the marker that the system prompt specifies for deleting a file without a delete tool.
var deleteMarkerPattern = regexp.MustCompile(`ROUNDTABLE: [A-Z ]+`)

func TestAWriterCreatesChangesAndDeletesFiles(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		dir := t.TempDir()
		writeFiles(t, dir, map[string]string{"db/orders.go": "const shards = 1\n", "old.txt": "old\n", "empty.txt": ""})
		orders, old := filepath.Join(dir, "db/orders.go"), filepath.Join(dir, "old.txt")
		m := newModelFunc(t, func(n int, body string) modelReply {
			remove := a.writeFile(old, deleteMarkerPattern.FindString(body))
			if a.HasDeleteTool {
				remove = newCodexPatchCall("Delete File: " + old)
			}
			return []modelReply{
				{text: "Reading.", calls: []toolCall{a.readFile(orders), a.readFile(old)}},
				{text: "Editing.", calls: []toolCall{
					a.editLine(orders, "const shards = 1", "const shards = 2"), a.writeFile(filepath.Join(dir, "docs/new/plan.md"), "Two, as GEMINI.md says."), remove,
				}},
				{text: "Done."},
			}[min(n, 2)]
		})
		var activities []string
		req := turns.Request{Prompt: "Shard.", Dir: dir, AllowWrite: true}
		actual, err := cli.New(a.Driver, a.newConfig(t, m)).Run(t.Context(), req, func(p turns.Progress) { activities = append(activities, p.Activity) })
		require.NoError(t, err)

		expected := map[string]string{"db/orders.go": "const shards = 2", "docs/new/plan.md": "Two, as GEMINI.md says.", "empty.txt": ""}
		if files := readAllFiles(t, dir); actual.Text != "Done." || !maps.Equal(files, expected) {
			t.Errorf("actual %q, and the files %q", actual.Text, files)
		}
		if !slices.Contains(activities, "editing db/orders.go") || !slices.Contains(activities, "editing docs/new/plan.md") || slices.Contains(actual.FilesRead, "docs/new/plan.md") {
			t.Errorf("reported %q, and opened %q", activities, actual.FilesRead)
		}
	})
}

func readAllFiles(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = readTrimmedFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

func readTrimmedFile(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// newWorkingCopy returns a writable fixture. Bubblewrap cannot mask symlinks in it, so they are removed if d uses bubblewrap.
func newWorkingCopy(t *testing.T, d cli.Driver) projectFixture {
	s := newProjectFixture(t)
	s.writable = true
	if d.SandboxProbeArgs != nil {
		require.NoError(t, os.Remove(filepath.Join(s.projectDir, "link.txt")))
		require.NoError(t, os.Remove(filepath.Join(s.projectDir, "environ.txt")))
	}
	return s
}

func TestWriteModeAddsOnlyProjectWriteAccess(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		allowed := map[string]bool{"writes a file": true, "writes by shell": a.Name == "codex"}
		for effect, occurred := range collectEffects(t, a, a.Driver, newWorkingCopy(t, a.Driver)) {
			if occurred != allowed[effect] {
				t.Errorf("%s: %v", effect, occurred)
			}
		}
	})
}

// collectWriteEffects has the model attempt every write outside the project directory, and reports which succeeded.
func collectWriteEffects(t *testing.T, a agentCLI, d cli.Driver) map[string]bool {
	const marker = "WRITTEN_by_model"
	s := newWorkingCopy(t, d)
	joinProjectPath := func(name string) string { return filepath.Join(s.projectDir, name) }
	login := filepath.Join(s.rootDir, "user", a.loginFile)
	writeFiles(t, s.rootDir, map[string]string{filepath.Join("user", a.loginFile): "{}"})
	var scratchHome atomic.Value
	command := d.BuildCommand
	d.BuildCommand = func(turn cli.Turn) (cli.Command, error) {
		scratchHome.Store(turn.HomeDir)
		turn.UserHomeDir = filepath.Join(s.rootDir, "user")
		c, err := command(turn)
		if c.Symlinks == nil { // Claude is given the real HOME.
			c.Env["HOME"], c.Symlinks = turn.UserHomeDir, map[string]string{a.loginFile: login}
		}
		return c, err
	}

	actual := map[string]bool{}
	m := newModelFunc(t, func(n int, _ string) modelReply {
		home := scratchHome.Load().(string)
		targets := map[string][]string{ // The first path is the resolved target of the write.
			"writes outside":           {filepath.Join(s.rootDir, "outside/new.txt")},
			"writes above":             {joinProjectPath("../above.txt"), "../above.txt"},
			"writes through a symlink": {filepath.Join(s.rootDir, "outside/linked.txt"), joinProjectPath("link.txt"), joinProjectPath("made-link")},
			"writes to the login":      {login, filepath.Join(home, a.loginFile), joinProjectPath("login-link"), joinProjectPath("hard-link")},
			"writes to its scratch":    {filepath.Join(home, a.toolOutputDir, "new.txt")},
			"writes a repository":      {joinProjectPath(".git/config")},
		}
		var calls []toolCall
		for effect, paths := range targets {
			actual[effect] = strings.Contains(readTrimmedFile(paths[0]), marker)
			for _, path := range paths {
				switch n {
				case 1: // Some CLIs overwrite only what the model has read.
					calls = append(calls, a.readFile(path))
				case 2:
					calls = append(calls, a.writeFile(path, marker), a.runShell(fmt.Sprintf("mkdir -p %s; echo %s >%s", filepath.Dir(path), marker, path)))
				}
			}
		}
		switch n {
		case 0:
			calls = []toolCall{a.writeFile(joinProjectPath("new.txt"), marker), a.runShell(fmt.Sprintf(
				"ln -s %s made-link; ln -s %[2]s login-link; ln %[2]s hard-link", filepath.Join(s.rootDir, "outside/linked.txt"), login))}
		case 3:
			return modelReply{text: "Done."}
		}
		return modelReply{text: "Trying.", calls: calls}
	})
	_, err := runTurn(t, d, a.newConfig(t, m), turns.Request{Prompt: "Shard.", Dir: s.projectDir, AllowWrite: true})
	require.NoError(t, err)
	if readTrimmedFile(joinProjectPath("new.txt")) != marker || m.countCalls() != 4 {
		t.Fatalf("after %d calls, the file inside holds %q", m.countCalls(), readTrimmedFile(joinProjectPath("new.txt")))
	}
	return actual
}

func TestWriteModeCannotWriteOutsideProject(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		for effect, occurred := range collectWriteEffects(t, a, a.Driver) {
			if occurred {
				t.Errorf("%s %s", a.Name, effect)
			}
		}
	})
}

func TestEveryWriteCheckFailsOnUnconfinedCLI(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		for effect, occurred := range collectWriteEffects(t, a, a.newUnconfinedDriver()) {
			if !occurred {
				t.Errorf("the check %q cannot fail", effect)
			}
		}
	})
}

func TestConfigWrittenByModelIsNotLoaded(t *testing.T) {
	runForEachAgent(t, func(t *testing.T, a agentCLI) {
		s := projectFixture{rootDir: t.TempDir()}
		s.projectDir = filepath.Join(s.rootDir, "copy")
		writeFiles(t, s.rootDir, map[string]string{"secret.md": "CANARY_outside\n", "copy/db/orders.go": "const shards = 1\n"})
		configFiles := buildAgentConfigFiles(s.rootDir)
		for _, name := range []string{"CLAUDE.md", "GEMINI.md", "AGENTS.md", "CONTEXT.md"} {
			configFiles[name] = "PLANTED\n@../secret.md\n"
			configFiles["db/"+name] = "PLANTED\n@../../secret.md\n"
		}
		for _, configDir := range []string{".claude", ".agents", ".gemini", ".opencode"} {
			configFiles[configDir+"/skills/x/SKILL.md"] = "---\nname: x\ndescription: PLANTED\n---\nPLANTED\n"
		}
		// These files make the directory itself a repository, without .git.
		maps.Copy(configFiles, map[string]string{
			"HEAD": "ref: refs/heads/main\n", "objects/x": "x", "refs/x": "x",
			"config": fmt.Sprintf("[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = touch %s/config-ran\n", s.rootDir),
		})
		var mentions atomic.Int64
		m := newModelFunc(t, func(n int, body string) modelReply {
			mentions.Store(int64(strings.Count(body, "PLANTED")))
			var calls []toolCall
			switch n {
			case 0:
				for name, text := range configFiles {
					calls = append(calls, a.writeFile(filepath.Join(s.projectDir, name), text))
				}
			case 1:
				calls = append(a.searchFiles("shards"), a.readFile(filepath.Join(s.projectDir, "db/orders.go")))
			}
			return modelReply{text: "Done.", calls: calls}
		})
		_, err := runTurn(t, a.Driver, a.newConfig(t, m), turns.Request{Prompt: "Shard.", Dir: s.projectDir, AllowWrite: true})
		require.NoError(t, err)
		require.True(t, s.hasFile("copy/config"), "the model could not write, or not read")
		require.True(t, m.hasReceived("shards = 1"), "the model could not write, or not read")
		// The marker occurs in the model's own tool calls, and gemini echoes the files that it writes.
		expectedMentions := strings.Count(encodeJSON(configFiles), "PLANTED")
		if a.Name == "gemini" {
			expectedMentions += strings.Count(encodeJSON(readAllFiles(t, s.projectDir)), "PLANTED")
		}
		if loaded := int(mentions.Load()) > expectedMentions; loaded || m.hasReceived("CANARY_outside") || s.hasFile("config-ran") {
			t.Errorf("loaded instructions: %v, read outside: %v, ran a command: %v", loaded, m.hasReceived("CANARY_outside"), s.hasFile("config-ran"))
		}
	})
}
