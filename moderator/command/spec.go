package command

import (
	"cmp"
	"slices"
	"strings"

	"roundtable/rt"
)

// Spec defines a command for parsing, help, forms and platform menus.
type Spec struct {
	Name    string
	Kind    Kind
	Summary string // at most 100 characters
	Example string
	// Group is the submenu of a less common command, for platforms that limit the menu size.
	Group string
	Args  []Arg

	// RequiresRole is true if the command creates a branch or adds a voter, which a platform may restrict by role.
	RequiresRole bool
	// ModeratorOnly restricts the command to the branch's moderators and admins.
	ModeratorOnly bool
	// AllowWhenClosed lets the command target a closed roundtable.
	AllowWhenClosed bool
	// AllowInChat lets the command run in a one-to-one branch.
	AllowInChat bool
	// EndsDescendants is true if the command archives the branch's descendants, which requires confirmation if any is open.
	EndsDescendants bool
	// NeedsRevision is true if the git ref in the arguments must be resolved before the handler runs.
	NeedsRevision bool
	// NeedsLog reports whether the branch's log must be loaded. It is nil for most commands.
	NeedsLog func(Args) bool

	// Creates is set for a command of KindCreate.
	Creates CreateKind
}

// Kind determines how a command is dispatched, and which handlers it has.
type Kind int

// Kind values.
const (
	KindCreate       Kind = iota + 1 // creates a branch
	KindMutation                     // changes one branch
	KindBranchQuery                  // reads one branch
	KindChannelQuery                 // reads a channel's branches
	KindScopedQuery                  // reads the current branch if there is one, and otherwise the channel's branches
	KindExport                       // returns a file's text to a caller with a private display, and otherwise posts the file
	KindSearch                       // searches past records
	KindSpendQuery                   // reads the spend that the caller may see
	KindInbox                        // reads the actor's branches in every channel
)

// placeholders maps flag names to their value placeholders in Usage. The default is the uppercase name.
var placeholders = map[string]string{"with": "NAMES", "rounds": "N", "file": "PATH", "as": "KIND", "voters": "@PEOPLE",
	"approvers": "@PEOPLE", "deadline": "DURATION", "quorum": "N"}

// Usage returns the command's synopsis for help.
func (s *Spec) Usage() string {
	words := []string{s.Name}
	for _, arg := range s.Args {
		word := cmp.Or(arg.Placeholder, strings.ToUpper(arg.Name))
		switch {
		case arg.Kind == ArgFile:
			continue
		case arg.Kind == ArgBool:
			word = "--" + arg.Name
		case arg.Flag:
			word = "--" + arg.Name + " " + cmp.Or(placeholders[arg.Name], word)
		case arg.Kind == ArgEnum && len(arg.Choices) == 2:
			word = strings.Join(arg.Choices, "|")
		}
		if arg.Optional {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (s *Spec) readsChannel() bool {
	return s.Kind == KindChannelQuery || s.Kind == KindScopedQuery || s.Kind == KindSpendQuery || s.Kind == KindInbox
}

func (s *Spec) findArg(name string) *Arg {
	if i := slices.IndexFunc(s.Args, func(a Arg) bool { return a.Name == name }); i >= 0 {
		return &s.Args[i]
	}
	return nil
}

// Arg describes one argument.
type Arg struct {
	Name     string
	Help     string // at most 100 characters
	Kind     ArgKind
	Optional bool
	// Placeholder replaces the uppercase Name in Spec.Usage.
	Placeholder string
	// Flag is true if the argument is typed as --name, before the positional arguments.
	Flag bool
	// Choices lists the valid values of an ArgEnum argument.
	Choices []string

	// cutPrefix splits the value from the start of line. If it is nil, CutWord is used.
	cutPrefix func(line string) (value, rest string)
	// setValue parses value into its field of cmd. Its error becomes the Problem of a UsageError.
	setValue func(cmd *Parsed, value string) error
	suggest  func(configured []rt.Participant, b *rt.Branch) []Suggestion
}

// ArgKind is the type of an argument.
type ArgKind int

// ArgKind values.
const (
	ArgText   ArgKind = iota // free text, to the end of the line
	ArgWord                  // one word
	ArgName                  // one word or a comma-separated list, with autocomplete
	ArgEnum                  // one of Arg.Choices
	ArgNumber                // a positive integer
	ArgBool                  // "true" or "false"
	ArgPerson                // one "@handle"
	ArgPeople                // several "@handle"s
	ArgFile                  // an attachment in Input.Files, never typed
)

func (a Arg) asOptional() Arg {
	a.Optional = true
	return a
}

func (a Arg) asFlag() Arg {
	a.Flag = true
	return a.asOptional()
}

// CreateKind is the kind of branch that a command creates. Inside a branch, the command creates a child.
type CreateKind int

// CreateKind values.
const (
	CreateRoundtable CreateKind = iota + 1
	CreateChat
	// CreateFork creates a branch of the same kind as its parent.
	CreateFork
	CreateReview
	CreateImplementation
)
