// Command roundtable is a chat-ops bot in which AI participants debate a topic and end in a decision record.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"roundtable/cmd/roundtable/config"
)

type commandLine struct {
	Version kong.VersionFlag `help:"Print the version."`

	Serve    serveCommand    `cmd:"" help:"Run the bot on each configured platform."`
	Run      runCommand      `cmd:"" help:"Hold one roundtable in this terminal."`
	Doctor   doctorCommand   `cmd:"" help:"Check the set-up, and say how to fix it. Exits 1 if it finds a problem."`
	Export   exportCommand   `cmd:"" help:"Print a roundtable's decision record."`
	Backup   backupCommand   `cmd:"" help:"Copy a SQLite database, also while the bot runs."`
	Manifest manifestCommand `cmd:"" help:"Print the manifest for a Slack app."`
}

// The non-zero exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitNotPassed   = 3
	exitInterrupted = 130
)

// exitError is an error with a process exit code.
type exitError struct {
	code int
	error
}

var errInterrupted = exitError{exitInterrupted, errors.New("interrupted")}

func newUsageError(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitUsage, err}
}

func main() {
	var line commandLine
	parser := kong.Must(&line, kong.Name("roundtable"), kong.Vars{"version": formatVersion()},
		kong.Description("AI participants read your code and debate. You moderate. It ends in a decision record."))
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" || args[0] == "version" {
		args[0] = "--" + args[0]
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "roundtable: %v\nSee: roundtable --help\n", err)
		if args[0] == "run" && strings.HasPrefix(err.Error(), "unknown flag") {
			fmt.Fprintln(os.Stderr, `A topic that starts with a dash goes after two: roundtable run -- "-5% latency?"`)
		}
		os.Exit(exitUsage)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Make a closed pipe return a write error, so that the roundtable still produces a record.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// A second signal terminates the process immediately.
	context.AfterFunc(ctx, stop)
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(); err != nil {
		code := exitFailed
		if e, ok := errors.AsType[exitError](err); ok {
			code = e.code
		}
		// Report any failure after a signal as an interruption, not as a usage error.
		if ctx.Err() != nil && code != exitInterrupted {
			code, err = exitInterrupted, fmt.Errorf("interrupted: %w", err)
		}
		fmt.Fprintln(os.Stderr, "roundtable:", err)
		os.Exit(code)
	}
}

// release is the version of a build without git data: go build -ldflags "-X main.release=v1.2.0".
var release string

// formatVersion uses release if set, otherwise the tag or commit in the build info, or "(devel)".
func formatVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return "roundtable " + info.Main.Version
	}
	return "roundtable " + release
}

// configFlag is the --config flag, embedded in every command that reads the configuration.
type configFlag struct {
	Config string `placeholder:"FILE" help:"The configuration file (default: ./roundtable.toml, if it exists)."`
}

func (c configFlag) loadConfig() (config.Config, error) {
	cfg, err := config.Load(c.Config, os.Getenv)
	return cfg, newUsageError(err)
}
