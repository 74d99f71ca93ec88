package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roundtable/adapters/project"
	"roundtable/adapters/secret"
	"roundtable/adapters/terminal"
	"roundtable/bot"
	"roundtable/cmd/roundtable/config"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
)

type runCommand struct {
	configFlag
	resultFlags
	Mode    string   `placeholder:"MODE" help:"crosscheck, deliberative or sequential."`
	With    string   `placeholder:"A,B" help:"The participants to seat."`
	Rounds  string   `placeholder:"N" help:"How many rounds run before it waits for you."`
	File    []string `placeholder:"PATH" sep:"none" help:"A text, PDF, Word, HTML or image file that every participant reads, or - for standard input. May be repeated."`
	Review  string   `placeholder:"REF" help:"Review a git branch, commit or pull request in place of a topic. Exits 3 unless it passes."`
	SARIF   string   `name:"sarif" placeholder:"FILE" help:"With --review, write the findings to this file as SARIF."`
	Propose string   `placeholder:"TEXT" help:"Put this to the vote after those rounds."`
	JSON    bool     `help:"Run unattended, and print one JSON object at the end."`
	Demo    bool     `help:"Replay a scripted roundtable. It needs no model and stores nothing."`
	Topic   []string `arg:"" optional:"" help:"The question to debate."`
}

func (c runCommand) Run(ctx context.Context) error {
	cfg, err := c.loadConfig()
	if err != nil {
		return err
	}
	// The working directory is the terminal's channel, so that one checkout's records never appear in another's prompts.
	workingDir, err := os.Getwd()
	if err != nil {
		return err
	}
	if command.IsReferenceList(c.Propose) {
		return newUsageError(errors.New("--propose takes an item's own text. To choose among the participants' proposals, moderate in a terminal"))
	}
	if c.RequireApproval && rt.IsBlank(c.Propose) {
		return newUsageError(errors.New(`--require-approval needs an item to vote on, as in: --propose "Accept this RFC"`))
	}
	options := bot.StartOptions{ItemText: c.Propose}
	if options.Documents, err = readDocuments(ctx, c.File, newProject(cfg, "", workingDir)); err != nil {
		return newUsageError(err)
	}
	// Standard input is read only if --file is stdinPath, because reading an unclosed pipe would block.
	if isStdinRedirected() && !slices.Contains(c.File, stdinPath) {
		fmt.Fprintln(os.Stderr, "roundtable: standard input is not read. To give it to the participants, add: --file -")
	}
	if c.Review != "" && (c.Demo || len(c.Topic) > 0 || c.Mode+c.Rounds+c.Propose != "") {
		return newUsageError(errors.New("--review has its own procedure: leave out the topic, --demo, --mode, --rounds and --propose"))
	}
	if c.SARIF != "" && c.Review == "" {
		return newUsageError(errors.New("--sarif needs --review"))
	}
	if c.Demo {
		cleanUp, err := c.configureDemo(&cfg, &options)
		if err != nil {
			return err
		}
		defer cleanUp()
	} else {
		if len(c.Topic) == 0 && c.Review == "" {
			return newUsageError(errors.New(`a topic is needed, as in: roundtable run "Should we shard the orders database?"`))
		}
		cfg = withDefaultParticipants(ctx, cfg)
		if cfg.Projects, options.NoAccessReason, err = detectCurrentProject(ctx, cfg, workingDir); err != nil {
			return err
		}
	}
	botConfig, err := buildBotConfig(ctx, cfg, newLogger(cfg, slog.LevelError))
	if err != nil {
		return err
	}
	if botConfig.DB, err = openDatabase(ctx, cfg); err != nil {
		return err
	}
	defer botConfig.DB.Close()

	var out io.Writer = os.Stdout
	if c.JSON {
		out = io.Discard
	}
	s := newTerminalSession(botConfig, terminal.New(os.Stdin, out), workingDir)
	options.Unattended = !s.terminal.IsInteractive()
	start := s.newInput()
	start.Command, start.Values = command.Start.Name, []command.ArgValue{
		{Name: "mode", Text: c.Mode}, {Name: "with", Text: c.With}, {Name: "rounds", Text: c.Rounds},
		{Name: "topic", Text: strings.Join(c.Topic, " ")}, {Name: "ref", Text: c.Review},
	}
	if c.Review != "" {
		start.Command, options.Unattended = "review", true
	}
	b, err := s.runRoundtable(ctx, options, start)
	if err != nil {
		return err
	}
	// The record is printed even after an interrupt.
	printCtx := context.WithoutCancel(ctx)
	if c.JSON {
		if err := printExport(printCtx, botConfig.DB, b, true); err != nil {
			return err
		}
	}
	if c.SARIF != "" {
		if err := writeSARIF(c.SARIF, b.ReviewResult); err != nil {
			return fmt.Errorf("writing the file of --sarif: %w", err)
		}
	}
	log, err := botConfig.DB.ReadLog(printCtx, b)
	if err != nil {
		return err
	}
	if c.Save != "" {
		path, err := saveRecord(c.Save, render.ExportFile(b, log, false), b.ID)
		if err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "roundtable: saved the record as", path)
	}
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case b.Kind == rt.KindReview && b.ReviewResult.Verdict != reply.VerdictPass:
		return exitError{exitNotPassed, fmt.Errorf("the review's verdict is %s", b.ReviewResult.Verdict)}
	case b.Counters.ReplyCount == 0:
		return newNoRepliesError(log)
	case c.RequireApproval:
		return checkApproval(b, log, botConfig.Redact(c.Propose))
	}
	return nil
}

func writeSARIF(path string, review *rt.ReviewResult) error {
	content, err := json.MarshalIndent(report.NewSARIF(review), "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(content, '\n'), 0o666)
}

// stdinPath is the value of --file that selects standard input.
const stdinPath = "-"

// isStdinRedirected reports whether standard input is a pipe, a socket or a file that is not empty.
func isStdinRedirected() bool {
	info, err := os.Stdin.Stat()
	return err == nil && (info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 || info.Mode().IsRegular() && info.Size() > 0)
}

// readDocuments reads paths, each only up to the length needed to detect that it exceeds the size limit. It sets IsSource for a
// file that is committed in checkout.
func readDocuments(ctx context.Context, paths []string, checkout *project.Project) (documents []bot.Document, err error) {
	for _, path := range paths {
		name, file := "standard input", io.NopCloser(os.Stdin)
		if path != stdinPath {
			if name = filepath.Base(path); secret.IsSecretPath(name) {
				return nil, fmt.Errorf("%s is a file for secrets, so it is not given to participants", path)
			}
			if file, err = os.Open(path); err != nil {
				return nil, err
			}
		}
		content, err := io.ReadAll(io.LimitReader(file, rt.MaxFileBytes+1))
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		documents = append(documents, bot.Document{Name: name, Content: content, IsSource: path != stdinPath && checkout.HasFile(ctx, path)})
	}
	return documents, nil
}

func newNoRepliesError(log rt.Log) error {
	lines := []string{"no participant answered"}
	for _, e := range slices.Concat(log.FilterByKind(rt.EntryTurnFailed), log.FilterByKind(rt.EntryWarning)) {
		lines = append(lines, "  "+cmp.Or(e.Author, "limit")+": "+render.EntryText(e))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// detectCurrentProject returns dir as the only project, or noAccessReason if it cannot be used as one.
func detectCurrentProject(ctx context.Context, cfg config.Config, dir string) (projects map[string]config.Project, noAccessReason string, err error) {
	name := filepath.Base(dir)
	_, err = newProject(cfg, name, dir).ResolveRevision(ctx, "HEAD")
	if errors.Is(err, project.ErrNoRepository) {
		return nil, "this folder is not in a git repository. Run it in your checkout.", nil
	}
	if userErr, ok := errors.AsType[rt.UserError](err); ok {
		return nil, string(userErr), nil
	}
	current := config.Project{Path: dir, Channels: []string{dir}}
	for _, configured := range cfg.Projects {
		if configured.Path == dir {
			current.Instructions, current.InstructionFiles = configured.Instructions, configured.InstructionFiles
		}
	}
	return map[string]config.Project{name: current}, "", err
}
