package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"

	"golang.org/x/term"

	"roundtable/adapters/web"
	"roundtable/bot"
	"roundtable/cmd/roundtable/config"
)

// tourEngine runs the web page's tour. No configured participant uses it, so no command can select it.
const tourEngine = "(scripted tour)"

// buildWebConfig adds the tour engine and progress callback to s and returns the page's config. Call it before bot.New.
func (s *service) buildWebConfig(ctx context.Context) (web.Config, error) {
	var tour bot.Config
	err := buildEngines(ctx, config.Config{
		Engines: map[string]config.Engine{tourEngine: demoEngine}, Participants: newDemoParticipants(tourEngine),
	}, &tour)
	maps.Copy(s.Turns.Engines, tour.Turns.Engines)
	maps.Copy(s.Turns.MaxConcurrency, tour.Turns.MaxConcurrency)

	progress := new(web.ProgressTracker)
	s.Turns.OnProgress = progress.UpdateProgress
	return web.Config{
		OperatorToken: s.operatorToken, UserName: cmp.Or(os.Getenv("USER"), "moderator"), DefaultParticipants: s.Settings.DefaultParticipants, Progress: progress, Log: s.Log,
		Tour: web.Tour{Topic: demoTopic, Options: bot.StartOptions{Participants: tour.Settings.Participants, ItemText: demoItemText, NoAccessReason: demoNoAccessReason}},
	}, err
}

// printPageURL includes token only if stdout is a terminal, to keep it out of collected logs, or if it was generated and is
// otherwise unknown.
func printPageURL(listener net.Listener, token string, generated bool) {
	link := formatLocalURL(listener) + "/"
	if generated || term.IsTerminal(int(os.Stdout.Fd())) {
		link += "?" + url.Values{"token": {token}}.Encode()
	}
	fmt.Println("Open the page:", link)
}
