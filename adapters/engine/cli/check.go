package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"roundtable/bot/turns"
)

const checkTimeout = time.Minute

// Check verifies, without a model call, that the CLI is installed, at least MinVersion and logged in. An error includes the
// remediation. version is set whenever it is known.
func (e *Engine) Check(ctx context.Context) (version string, err error) {
	if version, err = e.queryVersion(ctx); err != nil {
		return version, err
	}
	if err = e.checkLogin(ctx); errors.Is(err, errNotLoggedIn) {
		err = newPermanentFailure("%s is not logged in: %s.", e.driver.Name, e.driver.LoginHint)
	}
	return version, err
}

var errNotLoggedIn = errors.New("not logged in")

// RequireAnyCredential returns an error unless one of variables is set or one of files exists. It is a helper for
// Driver.CheckLogin.
func RequireAnyCredential(variables []string, files ...string) error {
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	if slices.ContainsFunc(variables, isSet) || slices.ContainsFunc(files, pathExists) {
		return nil
	}
	return errNotLoggedIn
}

func (e *Engine) checkLogin(ctx context.Context) error {
	d := e.driver
	if d.CheckLogin != nil {
		home, _ := os.UserHomeDir()
		return d.CheckLogin(e.config, cmp.Or(home, os.DevNull))
	}
	_, exit, err := e.runCheckCommand(ctx, false, func(t Turn) (Command, error) { // same environment and API key as a turn
		command, err := d.BuildCommand(t)
		command.Args = d.LoginStatusArgs
		return command, err
	})
	if err == nil && exit.code != 0 {
		return errNotLoggedIn
	}
	return err
}

// CheckConfinement returns an error if the engine requires a sandbox for project access and none is available.
func (e *Engine) CheckConfinement(ctx context.Context) error {
	if e.driver.SandboxProbeArgs == nil {
		return nil
	}
	return e.sandboxCheck.runOnce(ctx, e.checkSandbox)
}

func (e *Engine) checkSandbox(ctx context.Context) error {
	if _, err := exec.LookPath(bubblewrap); err != nil {
		return newPermanentFailure("%s may read a project only inside bubblewrap, which is missing: on Linux, install the bubblewrap package and restart.", e.driver.Name)
	}
	_, exit, err := e.runCheckCommand(ctx, true, newStaticCommand(e.driver.SandboxProbeArgs...))
	if err == nil && exit.code != 0 {
		return newPermanentFailure("%s may read a project only inside bubblewrap, which does not work here (%s): it needs user namespaces.", e.driver.Name, e.sanitizeMessage(exit.describeFailure()))
	}
	return err
}

func (e *Engine) checkVersion(ctx context.Context) error {
	_, err := e.queryVersion(ctx)
	return err
}

func (e *Engine) queryVersion(ctx context.Context) (string, error) {
	out, exit, err := e.runCheckCommand(ctx, false, newStaticCommand("--version"))
	if err != nil {
		return "", err
	}
	d := e.driver
	version := versionPattern.FindString(out)
	switch {
	case exit.code != 0:
		return "", newPermanentFailure("`%s --version` failed: %s.", d.Name, e.sanitizeMessage(exit.describeFailure()))
	case version == "":
		return "", newPermanentFailure("`%s --version` names no version: check the engine's command.", d.Name)
	case slices.Compare(parseVersion(version), parseVersion(d.MinVersion)) < 0:
		return version, newPermanentFailure("%s %s is too old to confine: get %s or later with `npm install -g %s`, and restart.", d.Name, version, d.MinVersion, d.NPMPackage)
	}
	return version, nil
}

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+`)

func parseVersion(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}

// runCheckCommand runs the CLI without a prompt, within checkTimeout, and returns its stdout.
func (e *Engine) runCheckCommand(ctx context.Context, sandboxed bool, command func(Turn) (Command, error)) (string, exitStatus, error) {
	timeoutCtx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var out tailBuffer
	exit, err := e.runInvocation(timeoutCtx, invocation{sandboxed: sandboxed, buildCommand: command, stdout: &out})
	if timeoutCtx.Err() != nil {
		err = &turns.Failure{Cause: fmt.Sprintf("%s did not start within a minute.", e.driver.Name), Retryable: true}
	}
	return string(out), exit, err
}

// newStaticCommand returns a command builder that sets only args.
func newStaticCommand(args ...string) func(Turn) (Command, error) {
	return func(Turn) (Command, error) { return Command{Args: args}, nil }
}

// locateExecutable returns the CLI's executable and the paths that it needs at run time.
func (e *Engine) locateExecutable() (program string, installPaths []string, err error) {
	if program, err = lookPath(e.config.Command); err != nil {
		return "", nil, newPermanentFailure("%s was not found: run `npm install -g %s` or set the engine's command, and restart.", e.config.Command, e.driver.NPMPackage)
	}
	// An npm package can load dependencies from anywhere under node_modules.
	if prefix, _, found := strings.Cut(program, "/node_modules/"); found {
		return program, []string{prefix + "/node_modules"}, nil
	}
	installPaths = []string{program}
	for _, helper := range e.driver.HelperFiles {
		if path := filepath.Join(filepath.Dir(program), helper); pathExists(path) {
			installPaths = append(installPaths, path)
		}
	}
	return program, installPaths, nil
}

func lookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return resolvePath(path)
}

// cachedCheck caches the result of a check, unless the check was canceled or its failure is retryable.
type cachedCheck struct {
	lock   chan struct{} // a mutex whose wait is cancelable
	cached bool
	err    error
}

func newCachedCheck() cachedCheck { return cachedCheck{lock: make(chan struct{}, 1)} }

func (c *cachedCheck) runOnce(ctx context.Context, run func(context.Context) error) error {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.cached {
		return c.err
	}
	c.err = run(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, classified := errors.AsType[*turns.Failure](c.err)
	c.cached = c.err == nil || classified && !failure.Retryable
	return c.err
}
