// Package cli runs an agent CLI as an engine, with one confined subprocess per turn. A Driver supplies the CLI-specific
// arguments and event decoding.
package cli

import (
	"encoding/json"
	"slices"
	"strings"
)

// Config holds the user's settings for a CLI. Every field is optional.
type Config struct {
	// Command is the executable. It defaults to the CLI's name on PATH.
	Command string
	Model   string
	// BaseURL is a gateway or proxy that implements the vendor's API.
	BaseURL string
	// APIKey overrides the user's login and the CLI's API key variable.
	APIKey string
}

// Driver describes one CLI.
type Driver struct {
	Name string
	// MinVersion is the oldest version known to support the driver's flags.
	MinVersion string
	// NPMPackage is the vendor's package name, used in install and upgrade messages.
	NPMPackage string
	// LoginHint is the login instruction, as a clause: "run `x login`".
	LoginHint string
	// LoginStatusArgs make the CLI exit with 0 if it is logged in, without a model call.
	LoginStatusArgs []string
	// CheckLogin, if set, replaces LoginStatusArgs. home is the user's home directory. It may return the error of
	// RequireAnyCredential.
	CheckLogin func(c Config, home string) error
	// InheritedEnv names the bot's environment variables that are passed to this CLI.
	InheritedEnv []string
	// HelperFiles are files that the executable needs, relative to its directory.
	HelperFiles []string
	// SandboxProbeArgs is set for a CLI that cannot restrict its own reads, and so accesses a project only inside bubblewrap. The
	// arguments exit with 0 there if a turn can run.
	SandboxProbeArgs []string
	// ExpandsFileMentions is set if the CLI inlines the file for @path unless @ is backslash-escaped.
	ExpandsFileMentions bool
	// HasDeleteTool is set if the CLI has a tool that deletes files.
	HasDeleteTool bool
	// BuildCommand returns the command for one turn.
	BuildCommand func(Turn) (Command, error)
	// NewDecoder returns the function that decodes each line of a turn's output.
	NewDecoder func(*Stream) func(line []byte)
	// HTTPStatusByExitCode is used for a CLI whose events contain no HTTP status.
	HTTPStatusByExitCode map[int]int
}

// ListCredentialVars returns the names of the API key and token variables in InheritedEnv.
func (d Driver) ListCredentialVars() []string {
	return slices.DeleteFunc(slices.Clone(d.InheritedEnv), func(name string) bool { return !isCredential(name) })
}

func isCredential(variable string) bool {
	return strings.HasSuffix(variable, "_KEY") || strings.HasSuffix(variable, "_TOKEN")
}

// Turn is the input of Driver.BuildCommand.
type Turn struct {
	Config
	SystemPrompt string
	// AnswerSchema, if set, is the JSON schema of the final answer. A CLI without a schema flag ignores it.
	AnswerSchema json.RawMessage
	// ProjectDir is the working directory. If it is empty, the model gets no tools.
	ProjectDir string
	// Writable allows the model to modify files in ProjectDir.
	Writable bool
	// HomeDir is a temporary directory, and the process's HOME unless InheritedEnv lists HOME.
	HomeDir string
	// UserHomeDir is the user's home directory, which contains the login files.
	UserHomeDir string
	// InstallPaths lists the paths that the CLI needs at run time.
	InstallPaths []string
}

// Command describes one invocation of a CLI.
type Command struct {
	Args []string
	// Env is added to the inherited variables. Empty values are skipped.
	Env map[string]string
	// Files maps paths under Turn.HomeDir to content that is written before the CLI starts.
	Files map[string]string
	// Symlinks maps paths under Turn.HomeDir to the user's files; missing targets are skipped. Targets stay writable, because a CLI
	// saves refreshed credentials.
	Symlinks map[string]string
}
