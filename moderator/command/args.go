package command

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"roundtable/rt"
	"roundtable/rt/reply"
)

// Args holds the parsed arguments of a command. Each command uses a subset.
type Args struct {
	Text          string
	Focus         string
	Mode          rt.Mode
	Project       string
	Names         []string
	People        []rt.Person
	Voters        []rt.Voter
	Choice        reply.Choice
	Item          int
	Claim         int
	Number        int
	USD           float64
	Optional      bool
	ForkKind      CreateKind
	Files         []string
	IncludeThread bool
	JSON          bool
	OldName       string
	NewName       string

	rt.VoteRules
	// HasDeadline is true if DeadlineArg was specified, even with the value NoDeadlineKeyword.
	HasDeadline bool
	// Groups holds the groups whose members the caller must add to People.
	Groups []Group
}

func newTextArg(name, help string) Arg {
	return Arg{Name: name, Help: help, Kind: ArgText,
		cutPrefix: func(line string) (string, string) { return line, "" },
		setValue:  func(cmd *Parsed, value string) error { cmd.Text = value; return nil },
	}
}

func newNumberArg(name, help string) Arg {
	return Arg{Name: name, Help: help, Kind: ArgNumber, setValue: func(cmd *Parsed, value string) (err error) {
		cmd.Number, err = parseNumber(name, value)
		return err
	}}
}

var integerPattern = regexp.MustCompile(`(?i)^(\d+|\d{1,3}(?:[,_]\d{3})+)([km]?)$`)

func parseNumber(name, text string) (int, error) {
	if m := integerPattern.FindStringSubmatch(text); m != nil {
		n, err := strconv.ParseInt(strings.NewReplacer(",", "", "_", "").Replace(m[1]), 10, 32)
		n *= map[string]int64{"": 1, "k": 1e3, "m": 1e6}[strings.ToLower(m[2])]
		if err == nil && n > 0 && n <= math.MaxInt32 {
			return int(n), nil
		}
	}
	return 0, fmt.Errorf("%s takes a whole number from 1 to 2 billion, not “%s”", name, TruncateForError(text))
}

// parseID parses a positive ID with an optional prefix: "7", "#7" or "C7" for the prefix "c".
func parseID(text, prefix string) (int, bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), prefix), "#"), 10, 16)
	return int(n), err == nil && n > 0
}

var itemPrefixPattern = regexp.MustCompile(`(?i)^(?:item[\s\pZ]*)?#?[\s\pZ]*(\d+)(?:[\s\pZ:,.]+|$)`)

func newItemArg(include func(rt.Item) bool) Arg {
	return Arg{Name: "item", Help: "The item's number", Kind: ArgName,
		cutPrefix: func(line string) (string, string) {
			if m := itemPrefixPattern.FindStringSubmatch(line); m != nil {
				return m[1], line[len(m[0]):]
			}
			return "", line
		},
		setValue: func(cmd *Parsed, value string) error {
			var ok bool
			if cmd.Item, ok = parseID(strings.Join(strings.Fields(value), ""), "item"); !ok {
				return fmt.Errorf("“%s” is not an item's number", TruncateForError(value))
			}
			return nil
		},
		suggest: func(_ []rt.Participant, b *rt.Branch) (suggestions []Suggestion) {
			for _, item := range b.Items {
				if include(item) {
					suggestions = append(suggestions, newSuggestion(strconv.Itoa(item.Number), item.Text))
				}
			}
			return suggestions
		},
	}
}

var (
	anyItemArg  = newItemArg(func(rt.Item) bool { return true })
	openItemArg = newItemArg(func(i rt.Item) bool { return i.Outcome == rt.Undecided })

	reasonArg = newTextArg("reason", "Why; it goes in the record")

	claimArg = Arg{Name: "claim", Help: "The claim, such as C3", Kind: ArgName,
		setValue: func(cmd *Parsed, value string) error {
			var ok bool
			if cmd.Claim, ok = parseID(value, "c"); !ok {
				return fmt.Errorf("“%s” is not a claim's label", TruncateForError(value))
			}
			return nil
		},
		suggest: func(_ []rt.Participant, b *rt.Branch) (suggestions []Suggestion) {
			for _, claim := range b.Claims {
				suggestions = append(suggestions, newSuggestion(claim.Label(), claim.Text))
			}
			return suggestions
		},
	}

	modeArg = newEnumArg("mode", "How participants hear each other", []rt.Mode{rt.Crosscheck, rt.Deliberative, rt.Sequential},
		func(cmd *Parsed, m rt.Mode) { cmd.Mode = m })

	projectArg = Arg{Name: "project", Help: "The project to read, where the channel has several", Kind: ArgWord,
		setValue: func(cmd *Parsed, value string) error { cmd.Project = value; return nil },
	}

	voterArg = Arg{Name: "who", Help: "Who has not voted: one name, or several", Kind: ArgName, cutPrefix: cutVoters,
		setValue: func(cmd *Parsed, value string) error {
			for _, word := range splitList(value) {
				voter := rt.Voter{Name: strings.TrimPrefix(word, "@")}
				voter.Person, _ = cmd.findMentionedPerson(word)
				if word != "and" && word != "&" && !slices.Contains(cmd.Voters, voter) {
					cmd.Voters = append(cmd.Voters, voter)
				}
			}
			if len(cmd.Voters) == 0 {
				return errors.New("it names nobody")
			}
			return nil
		},
		suggest: func(_ []rt.Participant, b *rt.Branch) (suggestions []Suggestion) {
			for _, item := range b.Items {
				for _, voter := range item.MissingVoters() {
					if s := (Suggestion{voter.Name, voter.Name}); item.Outcome == rt.Undecided && !slices.Contains(suggestions, s) {
						suggestions = append(suggestions, s)
					}
				}
			}
			return suggestions
		},
	}
)

func newBoolArg(name, help string, field func(*Parsed) *bool) Arg {
	return Arg{Name: name, Help: help, Kind: ArgBool, setValue: func(cmd *Parsed, value string) error {
		*field(cmd) = value == "true"
		return nil
	}}.asFlag()
}

func newRefArg(name, help string) Arg {
	return newWordArg(name, help, func(cmd *Parsed) *string { return &cmd.Text })
}

func newEnumArg[T ~string](name, help string, choices []T, set func(*Parsed, T)) Arg {
	arg := Arg{Name: name, Help: help, Kind: ArgEnum}
	for _, choice := range choices {
		arg.Choices = append(arg.Choices, string(choice))
	}
	arg.setValue = func(cmd *Parsed, value string) error {
		for _, choice := range choices {
			if normalizeEnumValue(value) == normalizeEnumValue(string(choice)) {
				set(cmd, choice)
				return nil
			}
		}
		return fmt.Errorf("the %s is one of %s, not “%s”", name, strings.Join(arg.Choices, ", "), TruncateForError(value))
	}
	return arg
}

func normalizeEnumValue(word string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(word))
}

// newNameArg returns an argument for one participant name. include filters the configured participants that it suggests.
func newNameArg(name, help string, include func(inBranch bool) bool) Arg {
	return Arg{Name: name, Help: help, Kind: ArgName,
		setValue: func(cmd *Parsed, value string) error {
			cmd.Names = []string{strings.TrimPrefix(value, "@")}
			return nil
		},
		suggest: func(configured []rt.Participant, b *rt.Branch) (suggestions []Suggestion) {
			for _, p := range configured {
				if include(b.ParticipantByName(p.Name) != nil) {
					suggestions = append(suggestions, newSuggestion(p.Name, p.Model))
				}
			}
			return suggestions
		},
	}
}

func newNamesArg(name, help string, include func(inBranch bool) bool) Arg {
	arg := newNameArg(name, help, include)
	arg.cutPrefix = cutList
	arg.setValue = func(cmd *Parsed, value string) error {
		for _, word := range splitList(value) {
			if lower := strings.ToLower(word); lower == rt.AllKeyword || lower == GuestsKeyword {
				word = lower
			}
			cmd.Names = append(cmd.Names, strings.TrimPrefix(word, "@"))
		}
		if len(cmd.Names) == 0 {
			return errors.New("it names nobody")
		}
		return nil
	}
	return arg
}

func isInBranch(inBranch bool) bool    { return inBranch }
func isNotInBranch(inBranch bool) bool { return !inBranch }

func newPeopleArg(name, help string, kind ArgKind) Arg {
	arg := Arg{Name: name, Help: help, Kind: kind, setValue: func(cmd *Parsed, value string) error {
		people, err := cmd.parsePeople(value)
		cmd.People = append(cmd.People, people...)
		return err
	}}
	if kind == ArgPeople {
		arg.cutPrefix = cutList
	}
	return arg
}

func newWordArg(name, help string, field func(*Parsed) *string) Arg {
	return Arg{Name: name, Help: help, Kind: ArgWord, setValue: func(cmd *Parsed, value string) error {
		*field(cmd) = strings.Trim(value, "`")
		return nil
	}}
}
