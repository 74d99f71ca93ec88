package command

import (
	"roundtable/rt"
)

// GuestsKeyword is the --with value for participants that will be invited later.
const GuestsKeyword = rt.GuestsKeyword

var (
	withArg = newNamesArg("with", "Who takes part, such as ann,bob", isNotInBranch).asFlag()

	projectFileArg = Arg{Name: "file", Help: "A file of the project that everyone reads", Kind: ArgWord, Optional: true, Flag: true,
		setValue: func(cmd *Parsed, value string) error { cmd.Files = append(cmd.Files, value); return nil }}
	attachmentArg = Arg{Name: "attachment", Help: "A file that everyone reads", Kind: ArgFile, Optional: true, Flag: true}

	documentArgs = []Arg{
		projectFileArg, newBoolArg("thread", "Everyone reads the thread that you are in", func(cmd *Parsed) *bool { return &cmd.IncludeThread }), attachmentArg,
	}
)

func buildCreateArgs(commandArgs []Arg, text Arg) []Arg {
	return append(append(commandArgs, documentArgs...), text)
}

// Commands that create a branch.
var (
	// Start is also the default for channel text without a command name.
	Start = &Spec{
		Name: "start", Kind: KindCreate, Summary: "Opens a roundtable on a topic.",
		Example: "start Should we shard the orders database?", RequiresRole: true, Creates: CreateRoundtable,
		Args: buildCreateArgs([]Arg{
			modeArg.asFlag(), withArg, newNumberArg("rounds", "How many rounds run before it waits for you").asFlag(), projectArg.asFlag(),
		}, newTextArg("topic", "The question to debate")),
	}
	Chat = &Spec{
		Name: "chat", Kind: KindCreate, Summary: "Opens a one-to-one branch with a participant. ask continues it.",
		Example: "chat --with ann How does checkout lock a row?", RequiresRole: true, Creates: CreateChat,
		Args: buildCreateArgs([]Arg{withArg, projectArg.asFlag()}, newTextArg("text", "Your first question")),
	}
	Fork = &Spec{
		Name: "fork", Kind: KindCreate, Summary: "Branches off from this thread's latest reply. Nothing flows back until adopt.",
		Example: "fork --as chat What would a replica cost?", RequiresRole: true, Creates: CreateFork,
		Args: buildCreateArgs([]Arg{
			newEnumArg("as", "What to open; by default the same as this thread", []string{"chat", "roundtable"}, func(cmd *Parsed, as string) {
				cmd.ForkKind = map[string]CreateKind{"chat": CreateChat, "roundtable": CreateRoundtable}[as]
			}).asFlag(), withArg,
		}, newTextArg("text", "The question for the new branch")),
	}
	Review = &Spec{
		Name: "review", Kind: KindCreate, Summary: "Has the panel review a git branch, a commit or a pull request.",
		Example: "review #42", RequiresRole: true, Creates: CreateReview,
		Args: []Arg{withArg, projectArg.asFlag(), newRefArg("ref", "A git branch, a commit, or a pull request's number or URL"), focusArg},
	}
	Implement = &Spec{
		Name: "implement", Kind: KindCreate, Summary: "Has a participant implement an approved item, and others review it.", Group: itemGroup,
		Example: "implement 1", RequiresRole: true, ModeratorOnly: true, AllowWhenClosed: true, Creates: CreateImplementation,
		Args: []Arg{
			newNameArg("with", "Who implements it", isInBranch).asFlag(),
			newItemArg(func(i rt.Item) bool { return i.Outcome == rt.Approved }),
		},
	}
)

// Commands that apply to an entire branch.
var (
	Git = &Spec{
		Name: "git", Kind: KindMutation, Summary: "Links a git branch, which participants then read and children inherit.", Group: manageGroup,
		Example: "git feature/sharding", ModeratorOnly: true, AllowInChat: true, NeedsRevision: true,
		Args: []Arg{newRefArg("branch", "A git branch of the project")},
	}
	// Close is the only mutation allowed on a branch whose platform is not being served.
	Close = &Spec{
		Name: "close", Kind: KindMutation, Summary: "Ends the roundtable, defers what is unsettled and writes the record.",
		Example: "close", ModeratorOnly: true, AllowInChat: true,
	}
	Resume = &Spec{
		Name: "resume", Kind: KindMutation, Summary: "Reopens a roundtable that has ended.", Example: "resume", ModeratorOnly: true, AllowWhenClosed: true, AllowInChat: true,
	}
	Adopt = &Spec{
		Name: "adopt", Kind: KindMutation, Summary: "Closes the branch and posts its summary to where it came from.",
		Example: "adopt", EndsDescendants: true, ModeratorOnly: true, AllowWhenClosed: true, AllowInChat: true, NeedsLog: returnTrue,
	}
	Archive = &Spec{
		Name: "archive", Kind: KindMutation, Summary: "Closes the branch and its descendants. Nothing flows back.", Group: manageGroup,
		Example: "archive", EndsDescendants: true, ModeratorOnly: true, AllowWhenClosed: true, AllowInChat: true,
	}
)

// Reassign updates a branch after an engine or project was renamed in the config.
var Reassign = &Spec{
	Name: "reassign", Kind: KindMutation, Summary: "Points this branch at an engine or project that was renamed in the config.", Group: manageGroup,
	Example: "reassign gpt openai", ModeratorOnly: true, AllowWhenClosed: true, AllowInChat: true,
	Args: []Arg{
		newWordArg("old", "The engine's or project's former name", func(cmd *Parsed) *string { return &cmd.OldName }),
		newWordArg("new", "Its name in the config now", func(cmd *Parsed) *string { return &cmd.NewName }),
	},
}

// Supersede links the current branch to an earlier decision that it replaces.
var Supersede = &Spec{
	Name: "supersede", Kind: KindMutation, Summary: "Marks an earlier decision as replaced by this one.", Group: manageGroup,
	Example: "supersede k3vq7xw2ma", ModeratorOnly: true, AllowWhenClosed: true,
	Args: []Arg{newWordArg("id", "The earlier roundtable's id", func(cmd *Parsed) *string { return &cmd.Text })},
}
