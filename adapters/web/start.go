package web

import (
	"context"
	"slices"

	"roundtable/moderator/command"
)

// startForm is the form for the start command.
type startForm struct {
	Topic formField
	// Options are always visible; AdvancedOptions are collapsed.
	Options, AdvancedOptions []formField
	HasNoEngine              bool
}

type formField struct {
	command.Arg
	// InputType is the HTML input type.
	InputType  string
	Checkboxes []checkboxOption
}

type checkboxOption struct {
	command.Suggestion
	Checked bool
}

var inputTypeByArgKind = map[command.ArgKind]string{
	command.ArgWord: "text", command.ArgNumber: "number", command.ArgFile: "file", command.ArgEnum: "select", command.ArgName: "checkbox",
}

func (p *page) buildStartForm(ctx context.Context) (*startForm, error) {
	form := &startForm{HasNoEngine: len(p.DefaultParticipants) == 0}
	in := p.newInput()
	in.Command = command.Start.Name
	for _, arg := range command.Start.Args {
		field := formField{Arg: arg, InputType: inputTypeByArgKind[arg.Kind]}
		switch arg.Kind {
		case command.ArgText:
			form.Topic = field
		case command.ArgName:
			suggestions, err := p.bot.Suggest(ctx, in, arg.Name)
			if err != nil {
				return nil, err
			}
			for _, s := range append(suggestions, command.Suggestion{Label: command.GuestsKeyword, Text: command.GuestsKeyword}) {
				field.Checkboxes = append(field.Checkboxes, checkboxOption{s, form.HasNoEngine && s.Text == command.GuestsKeyword || slices.Contains(p.DefaultParticipants, s.Text)})
			}
			form.Options = slices.Insert(form.Options, 0, field)
		case command.ArgEnum, command.ArgNumber:
			form.Options = append(form.Options, field)
		case command.ArgWord, command.ArgFile:
			form.AdvancedOptions = append(form.AdvancedOptions, field)
		default: // the page has no source thread and no users to mention
		}
	}
	return form, nil
}
