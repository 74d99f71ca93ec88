package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// echoThresholdChars is the length above which the text of a rejected command is echoed to the user.
const echoThresholdChars = 120

// Rejection renders the private card for userErr. Any button on it resumes in, which must be stored under id.
func Rejection(in command.Input, userErr rt.Sentence, cause error, inBranch bool, capabilities PlatformCapabilities, id string) card.Card {
	var body card.Builder
	body.WriteParagraph("%s", formatSentence(userErr, selectStringIf(in.Location.Thread != "", capabilities.getRequiredPrefix())))
	// Echo the text of forms and channel commands, which the platform discards. Thread messages remain visible.
	values := in.Values
	if in.Location.Thread == "" {
		values = append(slices.Clone(values), command.ArgValue{Name: "text", Text: in.Text})
	}
	for _, value := range values {
		chars := utf8.RuneCountInString(value.Text)
		if !rt.IsBlank(value.Text) && chars <= rt.MaxTextChars && (in.Action != "" || chars > echoThresholdChars) {
			body.WriteParagraph("Your %s, so that it is not lost:", value.Name)
			body.WriteQuote(value.Text)
		}
	}
	return card.Card{Body: body.String(), Buttons: buildSuggestedActions(in, cause, inBranch, command.Target{PendingInputID: id})}
}

func buildSuggestedActions(in command.Input, cause error, inBranch bool, pendingTarget command.Target) (buttons []card.Button) {
	addButton := func(label string, style card.ButtonStyle, target command.Target, line string) {
		buttons = append(buttons, card.Button{Label: label, Style: style, Action: target.EncodeAction(line)})
	}
	if ambiguousErr, ok := errors.AsType[command.AmbiguousBranchError](cause); ok {
		for i, b := range ambiguousErr.Branches[:min(len(ambiguousErr.Branches), card.MaxButtons)] {
			pendingTarget.Branch = b.ID
			addButton(reply.Truncate(fmt.Sprintf("%d. %s", i+1, b.Title()), 40), card.StyleDefault, pendingTarget, command.ResumeUnchanged)
		}
		return buttons
	}
	if descendantsErr, ok := errors.AsType[command.OpenDescendantsError](cause); ok {
		pendingTarget.Branch = descendantsErr.Branch
		addButton(capitalize(descendantsErr.Spec.Name)+" anyway", card.StyleDanger, pendingTarget, command.ResumeConfirmed)
		return buttons
	}
	if missingErr, ok := errors.AsType[command.MissingDocumentsError](cause); ok {
		if missingErr.CanContinue {
			pendingTarget.Branch = missingErr.Branch
			addButton("Go on without it", card.StyleDefault, pendingTarget, command.ResumeWithoutDocuments)
		}
		return buttons
	}
	asComment := card.Button{Label: "Send it as a comment", Action: pendingTarget.EncodeAction(command.Comment.Name), CommandText: "comment TEXT"}
	asTopic := card.Button{Label: "Start it as a topic", Action: pendingTarget.EncodeAction(command.Start.Name)}
	if ambiguousErr, ok := errors.AsType[command.AmbiguousTextError](cause); ok {
		if ambiguousErr.Spec == nil {
			return []card.Button{asTopic, newButton(command.Target{}, "Show the commands", card.StyleDefault, "help")}
		}
		asCommand := card.Button{Label: "Run the command " + ambiguousErr.Spec.Name, Action: pendingTarget.EncodeAction(command.ResumeAsCommand), CommandText: "/" + ambiguousErr.Spec.Usage()}
		if inBranch {
			return []card.Button{asComment, asCommand}
		}
		return []card.Button{asTopic, asCommand}
	}
	if in.Text+in.ThreadReply == "" || utf8.RuneCountInString(in.Text) > rt.MaxTextChars {
		return nil
	}
	typoErr, isTypo := errors.AsType[command.TypoError](cause)
	if isTypo {
		addButton("Yes, "+typoErr.Suggested.Name, card.StylePrimary, pendingTarget, command.ResumeCorrected)
	}
	usageErr, isUsageError := errors.AsType[command.UsageError](cause)
	switch {
	case !strings.ContainsAny(strings.TrimSpace(in.Text), " \n"):
	case inBranch && (isUsageError || isTypo || acceptsAnyWord(in.Text) && !errors.Is(cause, rt.ErrFinal)):
		buttons = append(buttons, asComment)
	case !inBranch && !errors.Is(cause, command.ErrStart) && usageErr.Spec != command.Start:
		buttons = append(buttons, asTopic)
	}
	return buttons
}

// acceptsAnyWord reports whether line starts with a command whose first argument accepts any word, as in "Add caching".
func acceptsAnyWord(line string) bool {
	spec, _, _ := command.ParseLine(line)
	return slices.Contains([]*command.Spec{command.Ask, command.Add, command.Remove, command.Git, command.Review, command.Reassign, command.Supersede}, spec)
}
