package slack

import (
	"context"
	"encoding/json"
	"unicode/utf8"

	slackgo "github.com/slack-go/slack"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

const (
	// fieldActionID is the action_id of every field. The block_id is the field's name.
	fieldActionID = "text"
	// maxFormDescriptionChars keeps a modal under 250 kB, even if JSON escapes every character.
	maxFormDescriptionChars = rt.MaxTextChars
)

// formState is stored in a modal's private_metadata, because a submission has no channel or message ID.
type formState struct {
	Action   string      `json:"action"`
	Location rt.Location `json:"at"`
	ReplyTo  string      `json:"reply_to"`
	Fields   []string    `json:"fields"`
}

func (a *Adapter) openForm(ctx context.Context, r request, form card.Form) error {
	state := formState{Action: form.Action, Location: r.Location, ReplyTo: r.ReplyTo}
	formBlocks := renderSections(reply.Truncate(form.Description, maxFormDescriptionChars))
	for _, field := range form.Fields {
		state.Fields = append(state.Fields, field.Name)
		formBlocks = append(formBlocks, newInputBlock(field))
	}
	metadata, err := json.Marshal(state)
	if err != nil {
		return err
	}
	_, err = a.api.OpenViewContext(ctx, r.Key, slackgo.ModalViewRequest{
		Type: slackgo.VTModal, Title: newPlainText(form.Title), Submit: newPlainText("Submit"), Close: newPlainText("Cancel"),
		Blocks: slackgo.Blocks{BlockSet: formBlocks}, PrivateMetadata: string(metadata),
	})
	return a.classifyError(err)
}

func newInputBlock(field card.Field) *slackgo.InputBlock {
	input := slackgo.NewPlainTextInputBlockElement(nil, fieldActionID)
	input.Multiline = true
	// Omit an initial value over maxTextLength: users would otherwise submit it truncated.
	if utf8.RuneCountInString(field.InitialValue) > maxTextLength {
		hint := newPlainText("The current text is too long for a Slack form. To keep it that long, type the command in the thread.")
		return slackgo.NewInputBlock(field.Name, newPlainText(field.Label), hint, input)
	}
	input.InitialValue = field.InitialValue
	return slackgo.NewInputBlock(field.Name, newPlainText(field.Label), nil, input)
}
