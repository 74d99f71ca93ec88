package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roundtable/bot/turns"
)

const (
	// promptPrefix prevents a prompt that starts with a slash from being parsed as a slash command.
	promptPrefix = "Your turn at the roundtable:\n\n"
	// exitGracePeriod is the time that a CLI has to exit after its last event.
	exitGracePeriod = 2 * time.Second
)

// Engine runs turns through one CLI. It is safe for concurrent use.
type Engine struct {
	driver Driver
	config Config

	versionCheck, sandboxCheck cachedCheck
	mountCache                 mountCache
}

// New returns an Engine for d. It starts no process, and defers all checks to first use.
func New(d Driver, c Config) *Engine {
	c.Command = cmp.Or(c.Command, d.Name)
	return &Engine{driver: d, config: c, versionCheck: newCachedCheck(), sandboxCheck: newCachedCheck()}
}

// Run implements turns.Engine.
func (e *Engine) Run(ctx context.Context, req turns.Request, report func(turns.Progress)) (turns.Result, error) {
	if err := e.versionCheck.runOnce(ctx, e.checkVersion); err != nil {
		return turns.Result{}, err
	}
	if req.Dir != "" {
		err := e.CheckConfinement(ctx)
		if err != nil {
			return turns.Result{}, err
		}
		if req.Dir, err = resolvePath(req.Dir); err != nil {
			return turns.Result{}, fmt.Errorf("opening the project: %w", err)
		}
	}

	runCtx, stop := context.WithCancel(ctx)
	defer stop()
	stream := &Stream{req: req, report: report, stop: stop}
	output := &lineWriter{decode: e.driver.NewDecoder(stream), stream: stream}
	writable := req.AllowWrite && req.Dir != ""
	usesDeleteMarkers := writable && !e.driver.HasDeleteTool
	if usesDeleteMarkers {
		req.System += deleteInstructions
	}
	exit, err := e.runInvocation(runCtx, invocation{
		systemPrompt: req.System,
		answerSchema: req.AnswerSchema,
		projectDir:   req.Dir,
		writable:     writable,
		sandboxed:    req.Dir != "" && e.driver.SandboxProbeArgs != nil,
		buildCommand: e.driver.BuildCommand,
		stdin:        e.escapePrompt(req.Prompt),
		stdout:       output,
	})
	output.flush()
	usageOnlyResult := turns.Result{Usage: stream.getUsage()}
	if usesDeleteMarkers {
		if err := deleteMarkedFiles(req.Dir); err != nil {
			return usageOnlyResult, fmt.Errorf("deleting files from the working copy: %w", err)
		}
	}
	switch {
	case stream.abortErr != nil:
		return usageOnlyResult, stream.abortErr
	case stream.finished:
		return stream.buildResult(), nil
	case ctx.Err() != nil:
		return usageOnlyResult, ctx.Err()
	case err != nil:
		return usageOnlyResult, err
	}
	failure := e.classifyFailure(stream.reportedErr, exit)
	if stream.reportedErr != nil && stream.reportedErr.IsRefusal {
		failure.IsContentRejected = true
	}
	return usageOnlyResult, failure
}

// escapePrompt prevents the CLI from interpreting slash commands and @path mentions in prompt.
func (e *Engine) escapePrompt(prompt string) string {
	if e.driver.ExpandsFileMentions {
		prompt = strings.NewReplacer(`\@`, `\@`, "@", `\@`).Replace(prompt)
	}
	return promptPrefix + prompt
}

// invocation is one run of the CLI, for a turn or a check.
type invocation struct {
	systemPrompt, projectDir string
	answerSchema             json.RawMessage
	writable                 bool
	sandboxed                bool
	buildCommand             func(Turn) (Command, error)
	stdin                    string
	stdout                   io.Writer
}

// runInvocation runs inv with a temporary directory, and removes that directory and all child processes afterwards.
func (e *Engine) runInvocation(ctx context.Context, inv invocation) (exitStatus, error) {
	program, installPaths, err := e.locateExecutable()
	if err != nil {
		return exitStatus{}, err
	}
	s, err := newScratch()
	if err != nil {
		return exitStatus{}, fmt.Errorf("creating a scratch directory: %w", err)
	}
	defer os.RemoveAll(s.root)

	userHome, _ := os.UserHomeDir() // A service account without a home directory has no login files.
	command, err := inv.buildCommand(Turn{
		Config: e.config, SystemPrompt: inv.systemPrompt, AnswerSchema: inv.answerSchema, ProjectDir: inv.projectDir, Writable: inv.writable,
		HomeDir: s.home, UserHomeDir: cmp.Or(userHome, s.emptyDir), InstallPaths: installPaths,
	})
	if err != nil {
		return exitStatus{}, err
	}
	linkedPaths, err := s.populateHome(command)
	if err != nil {
		return exitStatus{}, fmt.Errorf("preparing %s: %w", e.driver.Name, err)
	}

	p := process{
		args: append([]string{program}, command.Args...),
		env:  buildEnvironment(s, e.listInheritedVars(), command.Env),
		dir:  cmp.Or(inv.projectDir, s.emptyDir), scratchDir: s.root,
		stdin: inv.stdin, stdout: inv.stdout,
	}
	if inv.writable { // A git config can run commands, so the CLI's git must not load one that the model wrote.
		p.env = append(p.env, "GIT_DIR="+os.DevNull)
	}
	if inv.sandboxed {
		buildMounts := e.mountCache.getReadOnlyMounts
		if inv.writable {
			buildMounts = buildWritableMounts
		}
		mounts, err := buildMounts(inv.projectDir)
		if err != nil {
			return exitStatus{}, fmt.Errorf("reading the project: %w", err)
		}
		p = wrapInSandbox(p, installPaths, linkedPaths, mounts)
	}
	return p.run(ctx)
}

// listInheritedVars omits the user's credentials if APIKey is set, so that none takes precedence over it.
// With a BaseURL it omits OAuth tokens, which must be sent only to the vendor.
func (e *Engine) listInheritedVars() []string {
	return slices.DeleteFunc(slices.Clone(e.driver.InheritedEnv), func(name string) bool {
		return e.config.APIKey != "" && isCredential(name) || e.config.BaseURL != "" && strings.HasSuffix(name, "_OAUTH_TOKEN")
	})
}

func resolvePath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
