package discord

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"roundtable/bot/relay"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
)

const (
	// responseTimeout is Discord's 3 s deadline minus 1 s for network latency.
	responseTimeout = 2 * time.Second
	// maxResponseParts is within the burst limit of an interaction token.
	maxResponseParts = 4
	maxChoices       = 25
)

// serveInteraction processes i and sends the response.
func (a *Adapter) serveInteraction(ctx context.Context, bot Bot, i *interaction) {
	var err error
	if i.Type == discordgo.InteractionApplicationCommandAutocomplete {
		err = a.serveAutocomplete(ctx, bot, i)
	} else {
		response := make(chan moderator.Response, 1)
		go func() { response <- a.handleInteraction(ctx, bot, i) }()
		// Respond to committed input even during shutdown.
		err = a.deliverResponse(context.WithoutCancel(ctx), i, response)
	}
	// codeAcknowledged is expected for a redelivered event, or one that another replica also received.
	if err != nil && !hasCode(err, codeAcknowledged) {
		a.cfg.Log.Warn("responding to an interaction", "interaction", i.ID, "error", err)
	}
}

func (a *Adapter) handleInteraction(ctx context.Context, bot Bot, i *interaction) moderator.Response {
	in := a.buildInput(i)
	if reason := a.checkAccess(i, in); reason != "" {
		return newTextResponse(reason)
	}
	response, err := bot.Handle(ctx, in)
	if err != nil {
		a.cfg.Log.Error("handling an interaction", "interaction", i.ID, "error", err)
		body := "Something went wrong on the bot's side. Check the thread, then try again."
		for _, v := range in.Values { // Discord has already cleared the user's input
			body += "\n\n" + v.Name + ": " + v.Text
		}
		return newTextResponse(body)
	}
	return response
}

// checkAccess returns the user-facing reason that the configuration rejects in, or "" if it is allowed.
func (a *Adapter) checkAccess(i *interaction, in command.Input) string {
	// The @everyone role has the guild's ID and is not listed in Member.Roles.
	hasRole := func(role string) bool { return role == i.GuildID || slices.Contains(i.Member.Roles, role) }
	switch {
	case i.GuildID == "":
		return "Roundtables do not run in direct messages. Use `/roundtable start` in one of your server's channels."
	case !slices.Contains(a.cfg.Guilds, i.GuildID):
		return "This bot does not serve this server. Its operator can add `" + i.GuildID + "` to `[discord] guilds`."
	case len(a.cfg.Roles) > 0 && requiresRole(in) && !slices.ContainsFunc(a.cfg.Roles, hasRole):
		return "Only some roles may start or join a roundtable here. Ask a server admin for a role listed in `[discord] roles`."
	}
	return ""
}

// requiresRole reports whether in is a command that [discord] roles restricts.
func requiresRole(in command.Input) bool {
	name := command.ParseName(in)
	return slices.ContainsFunc(command.ListSpecs(), func(s *command.Spec) bool { return s.RequiresRole && s.Name == name })
}

func newTextResponse(body string) moderator.Response {
	return moderator.Response{Card: &card.Card{Body: body}}
}

// deliverResponse sends the response from pending, deferring it first if it takes longer than responseTimeout.
func (a *Adapter) deliverResponse(ctx context.Context, i *interaction, pending <-chan moderator.Response) error {
	select {
	case response := <-pending:
		return a.sendInitialResponse(ctx, i, response)
	case <-time.After(responseTimeout):
	}
	err := a.deferResponse(ctx, i)
	response := <-pending
	if err != nil {
		return err
	}
	if response.Form != nil { // only the initial response can be a modal
		response = newTextResponse("The bot was too slow to open the form. Please try again.")
	}
	return a.completeDeferredResponse(ctx, i, response.Card)
}

func (a *Adapter) sendInitialResponse(ctx context.Context, i *interaction, response moderator.Response) error {
	switch {
	case response.Form != nil:
		return a.openForm(ctx, i, *response.Form)
	case response.Card == nil:
		if err := a.deferResponse(ctx, i); err != nil {
			return err
		}
		return a.completeDeferredResponse(ctx, i, nil)
	}
	parts := a.renderEphemeral(*response.Card)
	if err := a.sendCallback(ctx, i, discordgo.InteractionResponseChannelMessageWithSource, parts[0]); err != nil {
		return err
	}
	return a.sendFollowUps(ctx, i.Token, parts[1:])
}

// deferResponse acknowledges i. A click shows nothing; a command requires an ephemeral placeholder message.
func (a *Adapter) deferResponse(ctx context.Context, i *interaction) error {
	if i.Message != nil {
		return a.sendCallback(ctx, i, discordgo.InteractionResponseDeferredMessageUpdate, nil)
	}
	return a.sendCallback(ctx, i, discordgo.InteractionResponseDeferredChannelMessageWithSource,
		map[string]discordgo.MessageFlags{"flags": discordgo.MessageFlagsEphemeral})
}

// completeDeferredResponse sends content after deferResponse. If content is nil, it deletes the placeholder.
func (a *Adapter) completeDeferredResponse(ctx context.Context, i *interaction, content *card.Card) error {
	placeholderEndpoint := discordgo.EndpointInteractionResponseActions(a.appID, i.Token)
	if content == nil {
		if i.Message != nil || a.sendRequest(ctx, http.MethodDelete, placeholderEndpoint, nil, nil) == nil {
			return nil
		}
		content = &card.Card{Body: "Done."} // replaces the placeholder's loading state
	}
	parts := a.renderEphemeral(*content)
	if i.Message == nil {
		if err := a.sendRequest(ctx, http.MethodPatch, placeholderEndpoint, parts[0], nil); err != nil {
			return err
		}
		parts = parts[1:]
	}
	return a.sendFollowUps(ctx, i.Token, parts)
}

// renderEphemeral renders content as ephemeral messages. Beyond maxResponseParts it truncates, and attaches content.Body as a
// file.
func (a *Adapter) renderEphemeral(content card.Card) []messageBody {
	texts := a.SplitCard(content)
	parts := make([]messageBody, min(len(texts), maxResponseParts))
	for n := range parts {
		m := relay.Message{Speaker: content.Speaker, Text: texts[n]}
		if n == len(parts)-1 {
			m.Note, m.Buttons = content.Footer, content.Buttons
			if len(texts) > len(parts) {
				m.File = &relay.File{Name: "answer.md", Content: content.Body}
			}
		}
		parts[n] = renderMessage(m)
		parts[n].Flags |= discordgo.MessageFlagsEphemeral
	}
	return parts
}

func (a *Adapter) sendFollowUps(ctx context.Context, token string, parts []messageBody) error {
	for _, part := range parts {
		if err := a.sendRequest(ctx, http.MethodPost, discordgo.EndpointFollowupMessage(a.appID, token), part, nil); err != nil {
			return err
		}
	}
	return nil
}

func (a *Adapter) sendCallback(ctx context.Context, i *interaction, kind discordgo.InteractionResponseType, data any) error {
	return a.sendRequest(ctx, http.MethodPost, discordgo.EndpointInteractionResponse(i.ID, i.Token), struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data any                               `json:"data,omitempty"`
	}{kind, data}, nil)
}

func (a *Adapter) serveAutocomplete(ctx context.Context, bot Bot, i *interaction) error {
	choices := []discordgo.ApplicationCommandOptionChoice{}
	for _, s := range a.listSuggestions(ctx, bot, i) {
		if len(choices) < maxChoices && countUTF16Units(s.Text) <= maxLabelLength { // a truncated value would be a different value
			choices = append(choices, discordgo.ApplicationCommandOptionChoice{Name: truncateUTF16(s.Label, maxLabelLength), Value: s.Text})
		}
	}
	return a.sendCallback(ctx, i, discordgo.InteractionApplicationCommandAutocompleteResult,
		map[string][]discordgo.ApplicationCommandOptionChoice{"choices": choices})
}

func (a *Adapter) listSuggestions(ctx context.Context, bot Bot, i *interaction) []command.Suggestion {
	in, args := a.buildInput(i), i.findSubcommand().Options
	focusedIndex := slices.IndexFunc(args, func(o optionValue) bool { return o.Focused })
	if focusedIndex < 0 || a.checkAccess(i, in) != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	suggestions, err := bot.Suggest(ctx, in, args[focusedIndex].Name)
	if err != nil {
		a.cfg.Log.Warn("suggesting values", "command", in.Command, "error", err)
	}
	return suggestions
}
