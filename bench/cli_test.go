package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roundtable/adapters/engine/cli"
	"roundtable/adapters/engine/codex"
	"roundtable/bot/turns"
)

const cliScript = `#!/bin/sh
cat >/dev/null
echo '999.0.0'
echo '{"type":"item.completed","item":{"type":"agent_message","text":"Keep it."}}'
echo '{"type":"turn.completed"}'
`

// BenchmarkCLITurn reports as overhead-ms the duration of a turn minus that of running the CLI directly. The target is 10 ms.
func BenchmarkCLITurn(b *testing.B) {
	b.Setenv("HOME", b.TempDir())
	program, project := filepath.Join(b.TempDir(), "cli"), b.TempDir()
	writeExecutable(b, program, cliScript)
	for i := range 2000 {
		writeExecutable(b, filepath.Join(project, fmt.Sprint(i%100), fmt.Sprint(i)), "")
	}
	req := turns.Request{System: "Debate.", Prompt: strings.Repeat("Shard it? ", 1000), Dir: project}
	direct := codex.Driver
	direct.SandboxProbeArgs = nil

	for _, c := range []struct {
		name   string
		driver cli.Driver
	}{{"direct", direct}, {"bubblewrap", codex.Driver}} {
		b.Run(c.name, func(b *testing.B) {
			engine := cli.New(c.driver, cli.Config{Command: program})
			if err := engine.CheckConfinement(b.Context()); err != nil {
				b.Skip(err)
			}
			runTurn := func() {
				if actual, err := engine.Run(b.Context(), req, func(turns.Progress) {}); err != nil || actual.Text != "Keep it." {
					b.Fatalf("actual %q, %v", actual.Text, err)
				}
			}
			runTurn() // Warm-up: the version check and the project scan run only once.
			var baseline time.Duration
			for b.Loop() {
				runTurn()
				b.StopTimer()
				baseline += timeBareCLI(b, program, req.Prompt)
				b.StartTimer()
			}
			b.ReportMetric((b.Elapsed()-baseline).Seconds()*1000/float64(b.N), "overhead-ms")
		})
	}
}

func timeBareCLI(b *testing.B, program, prompt string) time.Duration {
	start := time.Now()
	cmd := exec.Command(program)
	cmd.Stdin = strings.NewReader(prompt)
	if _, err := cmd.Output(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

func writeExecutable(b *testing.B, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		b.Fatal(err)
	}
}
