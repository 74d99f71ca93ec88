package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"
)

// Diagnose returns the app's configuration errors, each with its remediation. It consumes no events of a running bot.
func (a *Adapter) Diagnose(ctx context.Context) []error {
	return slices.DeleteFunc([]error{a.checkScopes(), a.checkTransport(ctx)}, func(err error) bool { return err == nil })
}

func (a *Adapter) checkScopes() error {
	granted := strings.Fields(strings.ReplaceAll(a.identity.Header.Get("X-OAuth-Scopes"), ",", " "))
	missing := slices.DeleteFunc(slices.Clone(requiredScopes), func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the Slack app lacks %s: paste the output of `roundtable manifest slack` under App Manifest, and reinstall it",
		strings.Join(missing, ", "))
}

func (a *Adapter) checkTransport(ctx context.Context) error {
	if a.config.AppToken == "" {
		if a.config.SigningSecret == "" {
			return errors.New("nothing can reach the bot: set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP")
		}
		return nil
	}
	// This requests a socket URL without dialing it, so Slack routes no events to it.
	api := slackgo.New("", slackgo.OptionAppLevelToken(a.config.AppToken), slackgo.OptionAPIURL(a.config.APIURL), slackgo.OptionHTTPClient(a.httpClient))
	_, _, err := api.StartSocketModeContext(ctx)
	switch {
	case err == nil:
		return nil
	case isAppTokenError(err):
		return fmt.Errorf("SLACK_APP_TOKEN was refused (%w): generate one with connections:write under Basic Information, App-Level Tokens", err)
	default:
		return fmt.Errorf("SLACK_APP_TOKEN could not be checked (%w): check the network, and try again", err)
	}
}
