package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	"roundtable/adapters/terminal"
	"roundtable/bot"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

// terminalSession runs one roundtable in a terminal.
type terminalSession struct {
	*bot.Bot
	terminal *terminal.Terminal
	user     rt.Person
	location rt.Location
}

func newTerminalSession(botConfig bot.Config, screen *terminal.Terminal, channel string) *terminalSession {
	// Each session has a unique platform name, so that no other process on the database acquires its turns or outbox items.
	platform := terminal.Platform + rt.Platform(":"+rand.Text())
	botConfig.Platforms[platform], botConfig.Turns.OnProgress = bot.PlatformBinding{Platform: screen, Capabilities: render.PlatformCapabilities{AppendOnly: true}}, screen.UpdateProgress
	name := cmp.Or(os.Getenv("USER"), "you")
	// The user is an admin, since they can edit the config anyway.
	botConfig.Settings.Admins = append(botConfig.Settings.Admins, string(platform)+":"+name)
	return &terminalSession{
		Bot: bot.New(botConfig), terminal: screen,
		user: rt.Person{Platform: platform, ID: name, Name: name}, location: rt.Location{Platform: platform, Channel: channel},
	}
}

func (s *terminalSession) newInput() command.Input {
	return command.Input{Key: rand.Text(), Actor: s.user, Location: s.location, Mentioned: []rt.Person{s.user}}
}

// runRoundtable runs a roundtable until it is closed and all of its output is printed.
func (s *terminalSession) runRoundtable(ctx context.Context, options bot.StartOptions, start command.Input) (*rt.Branch, error) {
	response, err := s.HandleWithOptions(ctx, start, options)
	if err != nil {
		return nil, err
	} else if response.Rejected {
		// Prefer ArgError: Reason names a chat command that the shell user did not type.
		return nil, newUsageError(errors.New(cmp.Or(response.ArgError, response.Reason)))
	}

	// The bot keeps running after an interrupt, to write the record.
	runCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = s.Run(runCtx) // Run fails only on a platform token error, and a terminal has no token
	}()
	defer func() { stop(); <-stopped }()

	inputCtx, cancelInput := context.WithCancel(ctx)
	defer cancelInput()
	inputDone := make(chan error, 1)
	go func() {
		defer cancelInput()
		inputDone <- s.readCommands(inputCtx, response.Branch, options.Unattended)
	}()
	isClosed := func(b *rt.Branch) bool { return b.RunState == rt.Closed }
	b, err := s.WaitForBranch(inputCtx, response.Branch, func(b *rt.Branch) bool {
		// After closing, an interactive user may still adopt or resume.
		return isClosed(b) && (options.Unattended || b.Unreachable || b.MergeStatus != rt.Active)
	})
	cancelInput()
	if inputErr := <-inputDone; err == nil || inputErr != nil {
		return b, inputErr
	}

	closeCtx, cancel := context.WithTimeout(runCtx, 10*time.Second)
	defer cancel()
	closeInput := s.newInput()
	closeInput.Command = "close"
	if _, err := s.Handle(closeCtx, closeInput); err != nil {
		return nil, err
	}
	return s.WaitForBranch(closeCtx, response.Branch, isClosed)
}

// readCommands passes each input line to the bot until the user exits or ctx is done.
func (s *terminalSession) readCommands(ctx context.Context, id rt.BranchID, unattended bool) error {
	if unattended {
		<-ctx.Done()
		return nil
	}
	return s.terminal.ReadLines(ctx, func(line string) {
		in := s.newInput()
		in.Text, in.Branch = line, id
		if parsed, err := command.Parse(in, command.ParseContext{InBranch: true}); parsed.Spec != nil && parsed.Spec.Kind == command.KindCreate {
			if err == nil {
				s.terminal.PrintCard(*render.PrivateSuggestion("A terminal holds one roundtable. To leave it, press Ctrl-D. To add that text as a comment", "comment TEXT"))
				return
			}
			// A terminal session cannot create another branch, so text such as "Start with a replica" is parsed as a comment.
			if _, ambiguous := errors.AsType[command.AmbiguousTextError](err); ambiguous {
				in.Text, in.Command, in.Values = "", "comment", []command.ArgValue{{Name: "text", Text: line}}
			}
		}
		switch response, err := s.Handle(ctx, in); {
		case err != nil:
			s.terminal.PrintCard(*render.PrivateText("That did not work. " + err.Error()))
		case response.Card != nil:
			s.terminal.PrintCard(*response.Card)
		}
	})
}
