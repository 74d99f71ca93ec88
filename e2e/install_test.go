package e2e

import (
	"bufio"
	"debug/elf"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/cmd/roundtable/config"
	"roundtable/internal/testutil/harness"
)

func readRepoFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(harness.RepoRoot(), name))
	require.NoError(t, err)
	return string(text)
}

// runTool runs args in dir with the test's environment plus env, so that it uses the Go caches.
func runTool(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	result := harness.RunCommand(t, cmd)
	if result.ExitCode != 0 {
		t.Fatalf("%q: exit %d:\n%s", args, result.ExitCode, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

var runPackagingTests = flag.Bool("packaging", false, "run the tests that rebuild every dependency for a static binary")

// getBuildEnv returns the variables with which builds in different temporary directories share the build cache.
// It skips the test without -packaging, because that cache takes minutes to fill.
func getBuildEnv(t *testing.T) []string {
	if !*runPackagingTests {
		t.Skip("needs -packaging")
	}
	return []string{"CGO_ENABLED=0", "GOFLAGS=" + os.Getenv("GOFLAGS") + " -trimpath"}
}

func requireTools(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("%s is not installed", name)
		}
	}
}

func TestInstalledBinaryRunsFromAnyDirectoryAndReportsCommit(t *testing.T) {
	t.Parallel()
	requireTools(t, "git")
	if _, err := os.Stat(filepath.Join(harness.RepoRoot(), ".git")); err != nil {
		t.Skip("this is not a git checkout")
	}
	clone, bin := t.TempDir(), t.TempDir()
	runTool(t, clone, nil, "git", "clone", "-q", "--depth=1", "--no-tags", "file://"+harness.RepoRoot(), ".")
	commit := runTool(t, clone, nil, "git", "rev-parse", "HEAD")
	runTool(t, clone, append(getBuildEnv(t), "GOBIN="+bin), "go", "install", "-buildvcs=auto", "./cmd/roundtable")
	require.NoError(t, os.RemoveAll(clone))

	runBinary := func(args ...string) harness.Result {
		cmd := exec.Command(filepath.Join(bin, "roundtable"), args...)
		cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + t.TempDir()}
		return harness.RunCommand(t, cmd)
	}
	harness.AssertContains(t, parseRunReport(t, runBinary("run", "--demo", "--json")).formatRounds(), "1 draft: ann done, bob done, cy done")
	harness.AssertContains(t, requireSuccess(t, runBinary("--version")), "roundtable v", commit[:12])
}

func TestTheExampleConfigLoadsAndHasEveryKey(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "roundtable.toml")
	loadConfig := func(text string) (config.Config, error) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return config.Load(path, func(name string) string {
			return map[string]string{"HOME": "/home/mia", "OPENAI_API_KEY": "key"}[name]
		})
	}
	example := readRepoFile(t, "roundtable.example.toml")
	_, err := loadConfig(example)
	require.NoError(t, err)
	uncommented := regexp.MustCompile(`(?m)^#([a-z\[])`).ReplaceAllString(example, "$1")
	cfg, err := loadConfig(uncommented)
	require.NoError(t, err)
	assert.Len(t, cfg.Participants, 4, "participants")

	// For an unknown key with no close match, the error lists all keys of its table.
	const unknownKey = "zzzzzzzzzzzzzzzzzzzzzzzz = 1\n"
	heading := regexp.MustCompile(`(?m)^\[.*\n`)
	_, err = loadConfig(unknownKey + heading.ReplaceAllString(uncommented, "${0}"+unknownKey))
	require.Error(t, err, "an unknown key was accepted")
	tables := regexp.MustCompile(`the choices are (.*)`).FindAllStringSubmatch(err.Error(), -1)
	assert.Len(t, tables, 1+len(heading.FindAllString(uncommented, -1)), "tables that named their keys")
	for _, match := range tables {
		for key := range strings.SplitSeq(match[1], ", ") {
			if !regexp.MustCompile(`(?m)^\[*` + key + `\b`).MatchString(uncommented) {
				t.Errorf("the example lacks %s", key)
			}
		}
	}
}

// findDockerInstruction returns the first capture group of the first Dockerfile line that matches pattern.
func findDockerInstruction(t *testing.T, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + pattern + `$`).FindStringSubmatch(strings.ReplaceAll(readRepoFile(t, "Dockerfile"), "\\\n", ""))
	if match == nil {
		t.Fatalf("the Dockerfile has no %s", pattern)
	}
	return match[1]
}

// runDockerfileBuild runs the Dockerfile's build command on the files that .dockerignore includes, and returns the binary's
// directory.
func runDockerfileBuild(t *testing.T, version string) string {
	src, args := t.TempDir(), []string{"cp", "-R", "--parents"}
	for line := range strings.Lines(readRepoFile(t, ".dockerignore")) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "!"); ok {
			args = append(args, path)
		}
	}
	runTool(t, harness.RepoRoot(), nil, append(args, src)...)
	runTool(t, src, append(getBuildEnv(t), "VERSION="+version), "sh", "-c", findDockerInstruction(t, `RUN (?:--mount\S+ +)*(.*go build.*)`))
	return src
}

// container simulates the image with a directory as its volume, a loopback port, and a non-root user.
type container struct {
	volume          string
	env, entryPoint []string
	user            *syscall.Credential
}

func newContainer(t *testing.T, bin, volume string) *container {
	c := &container{volume: volume}
	// PATH contains only these programs, so the host's agent CLIs are not discovered.
	for _, name := range []string{"curl", "git", "tini"} {
		if path, err := exec.LookPath(name); err == nil {
			require.NoError(t, os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	mount := findDockerInstruction(t, `VOLUME (.*)`)
	assert.Equal(t, mount, findDockerInstruction(t, `WORKDIR (/data.*)`), "working directory")
	env := findDockerInstruction(t, `ENV (.*)`)
	harness.AssertContains(t, env, "ROUNDTABLE_LISTEN=0.0.0.0:"+findDockerInstruction(t, `EXPOSE (.*)`))
	c.env = append(strings.Fields(strings.ReplaceAll(env, mount, volume)), "PATH="+bin, "ROUNDTABLE_LISTEN=127.0.0.1:0", "OLLAMA_HOST=none://none")

	require.NoError(t, json.Unmarshal([]byte(findDockerInstruction(t, `ENTRYPOINT (.*)`)), &c.entryPoint))
	if _, err := exec.LookPath(c.entryPoint[0]); err != nil {
		t.Logf("%s is not installed, so the bot runs without it", c.entryPoint[0])
		c.entryPoint = c.entryPoint[slices.Index(c.entryPoint, "--")+1:]
	}
	if uid := parseJSON[uint32](t, findDockerInstruction(t, `USER ([1-9]\d*):.*`)); os.Geteuid() == 0 {
		c.user = &syscall.Credential{Uid: uid, Gid: uid}
		for _, dir := range []string{bin, filepath.Dir(bin), filepath.Dir(volume)} {
			require.NoError(t, os.Chmod(dir, 0o755))
		}
		require.NoError(t, filepath.WalkDir(volume, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, int(uid), int(uid)) }))
	}
	return c
}

// newShellCommand returns a command that runs script with the container's user, environment and PATH.
func (c *container) newShellCommand(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = c.volume, c.env, &syscall.SysProcAttr{Credential: c.user}
	return cmd
}

func (c *container) newEntryPointCommand(args ...string) *exec.Cmd {
	return c.newShellCommand(`exec "$@"`, slices.Concat(c.entryPoint, args)...)
}

func TestTheImagesBuildEntryPointAndHealthCheckWork(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the image is for Linux")
	}
	requireTools(t, "git", "curl")
	bin := runDockerfileBuild(t, "v9.8.7")
	binary, err := elf.Open(filepath.Join(bin, "roundtable"))
	require.NoError(t, err)
	defer binary.Close()
	assert.Nil(t, binary.Section(".interp"), "needs a dynamic loader")

	// Only doctor is given this config; serve has none.
	volume := harness.NewHome(t, "")
	volume.WriteFile("shop.toml", harness.BuildParticipantConfig(botOptions{}.startModel(t).URL(), `ann evidence = "docs"`)+"[projects.shop]\npath = \"shop\"\nchannels = [\"LOCAL\"]\n")
	require.NoError(t, os.Rename(harness.NewRepo(t, map[string]string{"docs/plan.md": "Plan.\n"}).Dir, filepath.Join(volume.Dir, "shop")))
	c := newContainer(t, bin, volume.Dir)
	assert.Equal(t, "roundtable v9.8.7\n", harness.RunCommand(t, c.newEntryPointCommand("--version")).Stdout, "version")

	serve := c.newEntryPointCommand(parseJSON[[]string](t, findDockerInstruction(t, `CMD (\[.*)`))...)
	log, logWriter, err := os.Pipe()
	require.NoError(t, err)
	defer log.Close()
	serve.Stderr = logWriter
	wait := harness.StartCommand(t, serve)
	t.Cleanup(func() { _, _ = serve.Process.Signal(syscall.SIGTERM), wait() }) // the init process cannot forward SIGKILL
	require.NoError(t, logWriter.Close())
	var printed, address string
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		printed += lines.Text() + "\n"
		if m := regexp.MustCompile(`msg=serving address=(\S+)`).FindStringSubmatch(lines.Text()); m != nil {
			address = m[1]
		}
	}
	if address == "" {
		t.Fatalf("the bot did not start:\n%s", printed)
	}
	c.env = append(c.env, "ROUNDTABLE_LISTEN="+address)
	runHealthCheck := func() int {
		return harness.RunCommand(t, c.newShellCommand(findDockerInstruction(t, `HEALTHCHECK .*? CMD (.*)`))).ExitCode
	}
	assert.Equal(t, 0, runHealthCheck(), "the health check's exit code")

	harness.AssertContains(t, harness.RunCommand(t, c.newEntryPointCommand("doctor", "--config", "shop.toml")).Stdout, "where a bot is running", "All is well.")
	for _, name := range []string{"roundtable.db", "cache/roundtable"} {
		if _, err := os.Stat(filepath.Join(volume.Dir, name)); err != nil {
			t.Errorf("not in the volume: %v", err)
		}
	}

	require.NoError(t, serve.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, 0, wait().ExitCode, "the exit code after a stop")
	assert.Equal(t, 1, runHealthCheck(), "the health check's exit code after a stop")
}
