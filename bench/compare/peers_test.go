package compare

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/slackfake"
)

func getPeerPath(path string) string {
	return filepath.Join(harness.RepoRoot(), "bench", "peers", path)
}

// ensureInstalled returns the cache directory for versionsFile, and calls install on first use.
func ensureInstalled(b *testing.B, versionsFile string, install func(dir string)) string {
	content, err := os.ReadFile(getPeerPath(versionsFile))
	kit.RequireNoError(b, err)
	cache, err := os.UserCacheDir()
	kit.RequireNoError(b, err)
	dir := filepath.Join(cache, "roundtable-peers", fmt.Sprintf("%s-%.6x", filepath.Dir(versionsFile), sha256.Sum256(content)))
	markerFile := filepath.Join(dir, "installed")
	if _, err := os.Stat(markerFile); err != nil {
		kit.RequireNoError(b, os.MkdirAll(dir, 0o700))
		kit.RequireNoError(b, os.WriteFile(filepath.Join(dir, filepath.Base(versionsFile)), content, 0o600))
		install(dir)
		kit.RequireNoError(b, os.WriteFile(markerFile, nil, 0o600))
	}
	return dir
}

// startPeer starts cmd until benchmark cleanup, without the user's keys or proxy settings.
func startPeer(b *testing.B, cmd *exec.Cmd, env ...string) {
	cmd.Dir, cmd.Stderr = b.TempDir(), os.Stderr
	cmd.Env = append([]string{"HOME=" + cmd.Dir, "PATH=" + os.Getenv("PATH")}, env...)
	harness.StartCommand(b, cmd)
}

// autogen is a running bench/peers/autogen.
type autogen struct {
	b           *testing.B
	process     *os.Process
	jobs        io.Writer
	completions *bufio.Scanner
}

func startAutoGen(b *testing.B, modelURL string) *autogen {
	getPythonPath := func(dir string) string { return filepath.Join(dir, "venv", "bin", "python") }
	dir := ensureInstalled(b, "autogen/requirements.txt", func(dir string) {
		runProgram(b, "python3", "-m", "venv", "--clear", filepath.Join(dir, "venv"))
		runProgram(b, getPythonPath(dir), "-m", "pip", "install", "-r", filepath.Join(dir, "requirements.txt"))
	})
	results.addMethodNote("AutoGen", "AgentChat %s on %s: a `RoundRobinGroupChat` of three `AssistantAgent`s that stream, "+
		"in one process with one event loop and one model client. Its start-up is not counted. It stores nothing and writes no record. "+
		"Its CPU time is that of streaming; it has not been measured with streaming off.",
		runProgram(b, getPythonPath(dir), "-c", "import importlib.metadata as m; print(m.version('autogen-agentchat'))"), runProgram(b, getPythonPath(dir), "--version"))

	cmd := exec.Command(getPythonPath(dir), append([]string{getPeerPath("autogen/debate.py"), modelURL}, participantNames...)...)
	jobs, err := cmd.StdinPipe()
	kit.RequireNoError(b, err)
	done, err := cmd.StdoutPipe()
	kit.RequireNoError(b, err)
	startPeer(b, cmd)
	return &autogen{b, cmd.Process, jobs, bufio.NewScanner(done)}
}

// runDebates runs the given number of debates concurrently and waits for all of them.
func (a *autogen) runDebates(debates, rounds int) {
	job := struct {
		Topics []string `json:"topics"`
		Rounds int      `json:"rounds"`
	}{Rounds: rounds}
	for i := range debates {
		job.Topics = append(job.Topics, formatTopic(i))
	}
	kit.RequireNoError(a.b, json.NewEncoder(a.jobs).Encode(job))
	if !a.completions.Scan() {
		a.b.Fatal("AutoGen ended early")
	}
}

// runWithBolt runs bench/peers/bolt on a separate workspace until the callback use returns.
func runWithBolt(b *testing.B, use func(*slackfake.Slack)) {
	modules := filepath.Join(ensureInstalled(b, "bolt/package.json", func(dir string) {
		runProgram(b, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund")
	}), "node_modules")
	results.addMethodNote("Bolt", "Bolt for JavaScript %s on Node.js %s, over Socket Mode. Its handler acknowledges and does nothing else.",
		runProgram(b, "node", "-p", "require(process.argv[1]).version", filepath.Join(modules, "@slack", "bolt", "package.json")), runProgram(b, "node", "--version"))
	workspace := slackfake.New(b, slackfake.Options{RateLimitMultiplier: rateLimitMultiplier})
	cmd := exec.Command("node", getPeerPath("bolt/app.cjs"), workspace.APIURL())
	startPeer(b, cmd, append(workspace.Env(), "NODE_PATH="+modules)...)
	workspace.WaitForBot()
	use(workspace)
	kit.RequireNoError(b, cmd.Process.Kill())
	// Bolt's empty acknowledgement has the payload {}, which the fake rejects as an empty message.
	for _, rejection := range workspace.Rejections() {
		if !strings.HasPrefix(rejection, "a command's acknowledgement: no_text") {
			b.Fatal(rejection)
		}
	}
}
