package discord

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"roundtable/adapters/internal/platform"
	"roundtable/bot/relay"
	"roundtable/internal/clock"
	"roundtable/moderator/command"
)

const (
	slashCommandName = "roundtable"
	maxOptionChars   = 6000
)

type commandOption = discordgo.ApplicationCommandOption

// registerCommands overwrites the commands of guildID, retrying transient and unclassified errors.
func (a *Adapter) registerCommands(ctx context.Context, guildID string) error {
	endpoint := discordgo.EndpointApplicationGuildCommands(a.appID, guildID)
	for {
		err := a.sendRequest(ctx, http.MethodPut, endpoint, buildCommands(command.ListSpecs()), nil)
		relayErr, classified := errors.AsType[*relay.Error](err)
		if err == nil || ctx.Err() != nil || classified && relayErr.Kind != relay.Transient {
			return err
		}
		retryDelay := platform.ScaleInterval(10*time.Second, a.cfg.RateLimitMultiplier)
		if classified {
			retryDelay = max(retryDelay, relayErr.RetryAfter)
		}
		a.cfg.Log.Warn("registering commands; will retry", "guild", guildID, "error", err)
		if err := clock.Sleep(ctx, retryDelay); err != nil {
			return err
		}
	}
}

func buildCommands(specs []*command.Spec) []discordgo.ApplicationCommand {
	var options []*commandOption
	groups := map[string]*commandOption{}
	for _, spec := range specs {
		sub := buildSubcommand(spec)
		if spec.Group == "" {
			options = append(options, sub)
			continue
		}
		group := groups[spec.Group]
		if group == nil {
			group = &commandOption{Type: discordgo.ApplicationCommandOptionSubCommandGroup, Name: spec.Group, Description: "More commands"}
			groups[spec.Group] = group
			options = append(options, group)
		}
		group.Options = append(group.Options, sub)
	}
	applicationCommands := []discordgo.ApplicationCommand{
		{Type: discordgo.ChatApplicationCommand, Name: slashCommandName, Description: "Debate a question and record the decision", Options: options},
	}
	for _, shortcut := range command.ListShortcuts() {
		applicationCommands = append(applicationCommands, discordgo.ApplicationCommand{Type: discordgo.MessageApplicationCommand, Name: shortcut.Label})
	}
	return applicationCommands
}

func buildSubcommand(spec *command.Spec) *commandOption {
	var required, optional []*commandOption
	for _, arg := range spec.Args {
		if o := buildArgumentOption(arg); o.Required {
			required = append(required, o)
		} else {
			optional = append(optional, o)
		}
	}
	return &commandOption{
		Type: discordgo.ApplicationCommandOptionSubCommand, Name: spec.Name, Description: spec.Summary,
		Options: slices.Concat(required, optional),
	}
}

func buildArgumentOption(arg command.Arg) *commandOption {
	o := &commandOption{
		Type: discordgo.ApplicationCommandOptionString, Name: arg.Name, Description: cmp.Or(arg.Help, arg.Name),
		Required: !arg.Optional && !arg.Flag,
	}
	switch arg.Kind {
	case command.ArgText, command.ArgWord, command.ArgPeople:
		o.MaxLength = maxOptionChars
	case command.ArgName:
		o.Autocomplete = true
	case command.ArgEnum:
		for _, choice := range arg.Choices {
			o.Choices = append(o.Choices, &discordgo.ApplicationCommandOptionChoice{Name: choice, Value: choice})
		}
	case command.ArgNumber:
		o.Type, o.MinValue = discordgo.ApplicationCommandOptionInteger, new(1.0)
	case command.ArgBool:
		o.Type = discordgo.ApplicationCommandOptionBoolean
	case command.ArgPerson:
		o.Type = discordgo.ApplicationCommandOptionUser
	case command.ArgFile:
		o.Type = discordgo.ApplicationCommandOptionAttachment
	}
	return o
}
