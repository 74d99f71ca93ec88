package project

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"roundtable/rt"
)

// errNoMatch represents git's exit status 1: the requested object or key does not exist.
var errNoMatch = errors.New("git found no match")

func ignoreNoMatch(err error) error {
	if errors.Is(err, errNoMatch) {
		return nil
	}
	return err
}

// repository is a git working location: the user's checkout or the bot's mirror.
type repository struct {
	projectName string
	dir         string
	// pathPrefix is the project's path relative to dir: empty, or ending in a slash.
	pathPrefix string
	env        []string
}

// newCommand returns a git command whose environment contains none of the bot's secrets.
func (r repository) newCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", r.dir, "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Env = slices.Concat([]string{
		"LC_ALL=C",                 // classifyExitError matches English messages
		"GIT_OPTIONAL_LOCKS=0",     // status would rewrite the index, and run its hook
		"GIT_ALLOW_PROTOCOL=",      // stops a partial clone from fetching missing objects
		"GIT_NO_REPLACE_OBJECTS=1", // a commit ID always resolves to the same content
		"GIT_LITERAL_PATHSPECS=1",
	}, inheritEnv("PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"), r.env) // for safe.directory and ignore rules
	return cmd
}

// inheritEnv returns NAME=value for each of names that is set in the environment.
func inheritEnv(names ...string) (env []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// withEnv returns a copy of r with env appended, overriding existing variables.
func (r repository) withEnv(env ...string) repository {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r repository) runGit(ctx context.Context, args ...string) (string, error) {
	return r.runGitWithInput(ctx, nil, args...)
}

func (r repository) runGitWithInput(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var out []byte
	err := r.streamGit(ctx, stdin, args, func(stdout *bufio.Reader) (err error) {
		out, err = io.ReadAll(stdout)
		return err
	})
	return strings.TrimSuffix(string(out), "\n"), err
}

// streamGit runs git with args and passes its stdout to read.
func (r repository) streamGit(ctx context.Context, stdin io.Reader, args []string, read func(*bufio.Reader) error) error {
	var stderr strings.Builder
	cmd := r.newCommand(ctx, args...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return rt.UserErrorf("Reading project %s needs git, which is not on the bot's PATH. Install it.", r.projectName)
	} else if err != nil {
		return err
	}
	err = read(bufio.NewReaderSize(stdout, 64<<10))
	stdout.Close() // terminates git if read returned early
	waitErr := cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](waitErr); ok && exit.Exited() {
		return r.classifyExitError(exit, stderr.String())
	}
	return cmp.Or(ctx.Err(), err, waitErr)
}

// resolveCommit returns the ID of the first of names that resolves to a commit, or "" if none does.
func (r repository) resolveCommit(ctx context.Context, names ...string) (string, error) {
	for _, name := range names {
		if id, err := r.runGit(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}"); !errors.Is(err, errNoMatch) {
			return id, err
		}
	}
	return "", nil
}

// classifyExitError converts a git failure to an rt.UserError if the user can fix it.
func (r repository) classifyExitError(exit *exec.ExitError, stderr string) error {
	switch {
	case strings.Contains(stderr, "not a git repository"):
		return ErrNoRepository
	case strings.Contains(stderr, "cannot change to"):
		return rt.UserErrorf("The folder of project %s is missing, or closed to the bot. Correct its path in the configuration.", r.projectName)
	case strings.Contains(stderr, "safe.directory"):
		return rt.UserErrorf("Project %s belongs to another user. As the bot's user, run `git config --global --add safe.directory` with the repository's path.", r.projectName)
	case strings.Contains(stderr, "promisor remote"):
		return rt.UserErrorf("Project %s is a partial clone that lacks files of that commit. Use a full clone.", r.projectName)
	case exit.ExitCode() == 1:
		return fmt.Errorf("%w: %s", errNoMatch, strings.TrimSpace(stderr))
	}
	return fmt.Errorf("running git in %s: %w: %s", r.dir, exit, strings.TrimSpace(stderr))
}

// readConfig returns the git config entries whose keys match pattern, each as the key, a newline and the value.
func (r repository) readConfig(ctx context.Context, pattern string) ([]string, error) {
	out, err := r.runGit(ctx, "config", "-z", "--get-regexp", pattern)
	return splitRecords(out), ignoreNoMatch(err)
}

// withConfig returns a copy of r with settings applied through environment variables, which other users cannot read.
func (r repository) withConfig(settings []string) repository {
	env := []string{fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings))}
	for i, setting := range settings {
		key, value, ok := strings.Cut(setting, "\n")
		if !ok {
			value = "true"
		}
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return r.withEnv(env...)
}

// splitRecords splits the NUL-terminated output of a git command run with -z.
func splitRecords(out string) []string {
	fields := strings.Split(out, "\x00")
	return fields[:len(fields)-1]
}
