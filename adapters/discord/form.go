package discord

import (
	"context"
	"errors"

	"github.com/bwmarrin/discordgo"

	"roundtable/moderator/card"
	"roundtable/rt"
)

const (
	maxFieldLength = 4000
	maxFormRows    = 5
)

type modal struct {
	CustomID   string `json:"custom_id"`
	Title      string `json:"title"`
	Components []any  `json:"components"`
}

// textDisplay is a component type that discordgo does not support.
type textDisplay struct {
	Type    discordgo.ComponentType `json:"type"`
	Content string                  `json:"content"`
}

const textDisplayComponent discordgo.ComponentType = 10

// openForm responds with a modal. Text displays beside action rows are undocumented, so after one rejection this and all later
// forms omit them: a rejection may consume the interaction.
func (a *Adapter) openForm(ctx context.Context, i *interaction, form card.Form) error {
	plain := a.usePlainForms.Load()
	err := a.sendCallback(ctx, i, discordgo.InteractionResponseModal, renderForm(form, plain))
	if !plain && hasCode(err, codeInvalidBody) {
		a.cfg.Log.Warn("form rejected; retrying without its text display", "error", err)
		a.usePlainForms.Store(true)
		return a.openForm(ctx, i, form)
	}
	if hasCode(err, codeInvalidBody) {
		return errors.Join(err, a.sendInitialResponse(ctx, i, newTextResponse("Discord did not open the form. Pick the command from `/roundtable`, and type your text there.")))
	}
	return err
}

// renderForm builds the modal for form. Its description appears above the fields or, if plain is set, truncated as their
// placeholder.
func renderForm(form card.Form, plain bool) modal {
	m := modal{CustomID: form.Action, Title: form.Title}
	placeholder := truncateUTF16(rt.CollapseWhitespace(form.Description), maxLabelLength)
	if !plain && form.Description != "" && len(form.Fields) < maxFormRows {
		m.Components, placeholder = []any{textDisplay{textDisplayComponent, escapeMarkdown(truncateUTF16(form.Description, maxFieldLength/2))}}, ""
	}
	for _, f := range form.Fields {
		input := discordgo.TextInput{
			CustomID: f.Name, Label: f.Label, Placeholder: placeholder, Style: discordgo.TextInputParagraph, Required: true, MaxLength: maxFieldLength,
		}
		if countUTF16Units(f.InitialValue) <= maxFieldLength {
			input.Value = f.InitialValue
		} else { // users could submit a truncated value without noticing
			input.Placeholder = "The current text is too long to show here."
		}
		m.Components = append(m.Components, discordgo.ActionsRow{Components: []discordgo.MessageComponent{input}})
	}
	return m
}
