package render

import (
	"cmp"
	"fmt"
	"strings"

	"roundtable/internal/clock"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Form returns a form for the missing arguments of cmd, which was parsed from action.
func Form(cmd command.Parsed, b *rt.Branch, action string) (*card.Form, error) {
	// Clear Round, so that the form is accepted even if a round starts while it is open.
	target, line := command.DecodeAction(action)
	target.Round = 0
	form := &card.Form{Title: capitalize(cmd.Spec.Name), Description: cmd.Spec.Summary, Action: target.EncodeAction(line)}
	initialValue := ""
	if cmd.ClaimID != 0 {
		initialValue = fmt.Sprintf("On C%d: ", cmd.ClaimID)
	}
	if item, err := b.FindItem(cmd.Item); err == nil {
		if cmd.Spec == command.Vote {
			if err := b.RequireOpenItem(cmd.Item); err != nil {
				return nil, err
			}
			form.Title = capitalize(FormatEnum(cmd.Choice))
		}
		form.Description = fmt.Sprintf("Item %d: %s", item.Number, item.Text)
		if cmd.Spec == command.Revise {
			initialValue, form.Description = cmp.Or(strings.Join(item.Options, " | "), item.Text), formatObjections(*item)
		}
	}
	for _, arg := range cmd.MissingArgs {
		field := card.Field{Name: arg.Name, Label: reply.Truncate(arg.Help, 45), InitialValue: initialValue}
		if arg.Kind == command.ArgName {
			// Forms have no selection list, so prefill the most likely value.
			field.InitialValue = rt.AllKeyword
			if item, err := b.FindItem(cmd.Item); err == nil && len(item.MissingVoters()) > 0 {
				field.InitialValue = item.MissingVoters()[0].Name
			}
		}
		form.Fields = append(form.Fields, field)
	}
	if cmd.Spec == command.Propose || cmd.Spec == command.Choose {
		field := card.Field{Name: command.DeadlineArg.Name, Label: command.DeadlineArg.Help, InitialValue: command.NoDeadlineKeyword}
		if cmd.VotePeriod > 0 {
			field.InitialValue = clock.FormatDuration(cmd.VotePeriod)
		}
		form.Fields = append(form.Fields, field)
	}
	return form, nil
}

func formatObjections(item rt.Item) string {
	var lines []string
	for _, ballot := range item.Objections() {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", ballot.Voter.Name, FormatEnum(ballot.Choice), ballot.Reason))
	}
	return strings.Join(lines, "\n")
}

// ShortcutForm returns a form for the topic of a branch started from source. id identifies the pending input until the form
// is submitted.
func ShortcutForm(cmd command.Parsed, source *rt.Checkpoint, id string) *card.Form {
	arg, title := cmd.MissingArgs[0], "Start a roundtable"
	initialValue := selectStringIf(len(source.Text) <= rt.MaxLiveTextChars, source.Text)
	switch cmd.Spec {
	case command.Chat:
		title = "Start a chat"
	case command.Fork:
		title, initialValue = "Branch off", ""
	}
	return &card.Form{
		Title:       title,
		Description: source.Author + ": " + reply.Truncate(source.Text, 1000), Action: command.Target{PendingInputID: id}.EncodeAction(cmd.Spec.Name),
		Fields: []card.Field{{Name: arg.Name, Label: arg.Help, InitialValue: initialValue}},
	}
}
