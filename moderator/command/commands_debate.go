package command

import (
	"strings"
)

// Commands that control rounds and turns.
var (
	Steer = &Spec{
		Name: "steer", Kind: KindMutation, Summary: "Adds your note as a round and starts the next.",
		Example: "steer Focus on the migration cost", ModeratorOnly: true, AllowInChat: true,
		Args: []Arg{attachmentArg, newTextArg("text", "What the participants should take up")},
	}
	Next = &Spec{
		Name: "next", Kind: KindMutation, Summary: "Starts another round.", Example: "next", ModeratorOnly: true,
	}
	Ask = &Spec{
		Name: "ask", Kind: KindMutation, Summary: "Puts a side question to some participants, or to all. It uses no round.",
		Example: "ask ann,bob What would the rollback cost?", AllowInChat: true,
		Args: []Arg{newNamesArg("names", "Who answers, in order", isInBranch), newTextArg("text", "Your question")},
	}
	Check = &Spec{
		Name: "check", Kind: KindMutation, Summary: "Has the participants cross-check the new and the contested claims.",
		Example: "check", ModeratorOnly: true,
	}
	Strike = &Spec{
		Name: "strike", Kind: KindMutation, Summary: "Removes a claim (C3) or a steering note (N2) from the debate.",
		Example: "strike C3 That table was dropped in May", Group: manageGroup, ModeratorOnly: true, AllowWhenClosed: true, NeedsLog: returnTrue,
		Args: []Arg{newStrikeArg(), reasonArg},
	}
	Synthesize = &Spec{
		Name: "synthesize", Kind: KindMutation, Summary: "Has one participant sum up consensus, contested points and dissent.",
		Example: "synthesize", ModeratorOnly: true,
	}
	Retry = &Spec{
		Name: "retry", Kind: KindMutation, Summary: "Runs again the turns that failed or were stopped.", Example: "retry", ModeratorOnly: true, AllowInChat: true,
	}
	Stop = &Spec{
		Name: "stop", Kind: KindMutation, Summary: "Ends every running turn at once.", Example: "stop", ModeratorOnly: true, AllowInChat: true,
	}
)

// newStrikeArg extends claimArg to accept the label of a steering note, whose number it stores in Args.Number.
func newStrikeArg() Arg {
	arg := claimArg
	arg.Help = "The claim or note, such as C3 or N2"
	arg.setValue = func(cmd *Parsed, value string) error {
		if number, ok := parseID(value, "n"); ok && strings.EqualFold(value[:1], "n") {
			cmd.Number = number
			return nil
		}
		return claimArg.setValue(cmd, value)
	}
	return arg
}
