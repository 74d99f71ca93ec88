package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"
)

var errInteractionsEndpoint = errors.New("the Discord application has an Interactions Endpoint URL, so commands never arrive here: clear it in the developer portal")

// Diagnose returns the application's configuration errors, each with its remediation. It opens no gateway session, so it does
// not affect a running bot.
func (a *Adapter) Diagnose(ctx context.Context) []error {
	var problems []error
	if a.hasInteractionsEndpoint {
		problems = append(problems, errInteractionsEndpoint)
	}
	for _, id := range a.cfg.Guilds {
		switch err := a.sendRequest(ctx, http.MethodGet, discordgo.EndpointGuild(id), nil, nil); {
		case hasCode(err, codeUnknownGuild, codeNoAccess):
			problems = append(problems, fmt.Errorf("the bot is not in server %s of [discord] guilds: correct the id, or invite it with %s", id, a.InviteURL()))
		case err != nil:
			problems = append(problems, fmt.Errorf("server %s could not be checked (%w): check the network, and try again", id, err))
		}
	}
	return problems
}

// InviteURL returns the OAuth2 URL that adds the bot to a guild with requiredPermissions.
func (a *Adapter) InviteURL() string {
	return fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d", a.appID, requiredPermissions)
}
