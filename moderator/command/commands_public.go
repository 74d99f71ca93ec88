package command

import (
	"strings"

	"roundtable/rt"
	"roundtable/rt/reply"
)

// Commands that need no moderator permission.
var (
	Comment = &Spec{
		Name: "comment", Kind: KindMutation, Summary: "Adds your view for the next round, without starting one.",
		Example: "comment We tried read replicas last year", AllowInChat: true,
		Args: []Arg{attachmentArg, newTextArg("text", "What the next round should know")},
	}
	// Attach is also the command of a message in a branch that has files and no text.
	Attach = &Spec{
		Name: "attach", Kind: KindMutation, Summary: "Adds the attached files, or a file of the project, as material from the next round.",
		Example: "attach --file docs/plan.md", Group: manageGroup, AllowInChat: true,
		Args: []Arg{attachmentArg, projectFileArg, newTextArg("text", "A comment on it").asOptional()},
	}
	Join = &Spec{
		Name: "join", Kind: KindMutation, Summary: "Gives you a ballot on the items that open from now on.", Example: "join", RequiresRole: true,
	}
	Vote = &Spec{
		Name: "vote", Kind: KindMutation, Summary: "Casts or changes your ballot. block and needs_revision need a reason.",
		Example: "vote 1 block no rollback plan",
		Args:    []Arg{openItemArg.asOptional(), newChoiceArg("Your ballot", reply.Choices...), reasonArg.asOptional()},
	}
	Status = &Spec{
		Name: "status", Kind: KindScopedQuery, Summary: "Shows where things stand, and what waits on you.", Example: "status",
		AllowInChat: true,
	}
	Brief = &Spec{
		Name: "brief", Kind: KindBranchQuery, Summary: "Shows each participant's latest position.", Example: "brief",
		Group: showGroup, AllowWhenClosed: true, NeedsLog: returnTrue,
	}
	Details = &Spec{
		Name: "details", Kind: KindBranchQuery, Summary: "Shows you the whole record, or all about one item (1) or claim (C3).", Example: "details C3",
		Args: []Arg{newDetailsArg()}, Group: showGroup, AllowWhenClosed: true, NeedsLog: returnTrue,
	}
	Inbox = &Spec{
		Name: "inbox", Kind: KindInbox, Summary: "Shows what waits on you in every channel, and your recent decisions.", Example: "inbox", Group: showGroup,
	}
	List = &Spec{
		Name: "list", Kind: KindChannelQuery, Summary: "Lists this channel's branches, roundtables and archive.", Example: "list",
	}
	Search = &Spec{
		Name: "search", Kind: KindSearch, Summary: "Finds past records in this channel.", Example: "search sharding",
		Args: []Arg{newTextArg("text", "Words to look for")},
	}
	Export = &Spec{
		Name: "export", Kind: KindExport, Summary: "Gives the record as a MADR document, or the transcript as JSON.", Example: "export --json",
		Args:  []Arg{newBoolArg("json", "The whole transcript, as JSON", func(cmd *Parsed) *bool { return &cmd.JSON })},
		Group: showGroup, AllowWhenClosed: true, AllowInChat: true, NeedsLog: returnTrue,
	}
	Stats = &Spec{
		Name: "stats", Kind: KindScopedQuery, Summary: "Shows how much the participants disagree, cite and spend.", Example: "stats",
		Group: showGroup, AllowInChat: true, NeedsLog: returnTrue,
	}
	Help = &Spec{Name: "help", Kind: KindChannelQuery, Summary: "Lists the commands.", Example: "help"}
)

// newDetailsArg returns an optional argument that is a claim's label if it starts with "C", and otherwise an item's number.
func newDetailsArg() Arg {
	return Arg{Name: "item", Placeholder: "ITEM|CLAIM", Help: "An item's number, or a claim such as C3", Kind: ArgName, Optional: true,
		cutPrefix: func(line string) (string, string) {
			if number, rest := anyItemArg.cutPrefix(line); number != "" {
				return number, rest
			}
			return CutWord(line)
		},
		setValue: func(cmd *Parsed, value string) error {
			if strings.HasPrefix(strings.ToLower(value), "c") {
				return claimArg.setValue(cmd, value)
			}
			return anyItemArg.setValue(cmd, value)
		},
		suggest: func(configured []rt.Participant, b *rt.Branch) []Suggestion {
			return append(anyItemArg.suggest(configured, b), claimArg.suggest(configured, b)...)
		},
	}
}
