package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"roundtable/internal/clock"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// NoDeadlineKeyword is the value of DeadlineArg that overrides a channel's default deadline.
const NoDeadlineKeyword = "none"

// DeadlineArg is the time from the opening of an item to its deadline.
var DeadlineArg = Arg{Name: "deadline", Help: "Time to vote: 12h, 3d, 1w or none", Kind: ArgWord, setValue: func(cmd *Parsed, value string) error {
	cmd.HasDeadline = true
	if strings.EqualFold(value, NoDeadlineKeyword) {
		cmd.VotePeriod = 0
		return nil
	}
	var err error
	if cmd.VotePeriod, err = clock.ParseDuration(value); err != nil {
		return fmt.Errorf("the deadline is a time from now, written as one word such as 12h, 3d or 1w, not “%s”", TruncateForError(value))
	} else if cmd.VotePeriod <= 0 {
		return fmt.Errorf("the deadline “%s” is not in the future", TruncateForError(value))
	}
	return nil
}}.asFlag()

// listVoteRuleArgs returns the flags of the commands that open an item.
func listVoteRuleArgs() []Arg {
	return []Arg{
		newBoolArg("optional", "The roundtable can end without this item", func(cmd *Parsed) *bool { return &cmd.Optional }),
		newVotersArg().asFlag(),
		DeadlineArg,
		Arg{Name: "quorum", Help: "How many people must vote by the deadline", Kind: ArgNumber, setValue: func(cmd *Parsed, value string) (err error) {
			cmd.Quorum, err = parseNumber("quorum", value)
			return err
		}}.asFlag(),
		Arg{Name: "approvers", Help: "People who must approve it", Kind: ArgPeople, cutPrefix: cutList, setValue: func(cmd *Parsed, value string) error {
			people, err := cmd.parsePeople(value)
			for _, person := range people {
				if !person.IsIn(cmd.Approvers) {
					cmd.Approvers = append(cmd.Approvers, person)
				}
			}
			return err
		}}.asFlag(),
		newBoolArg("sealed", "Hide people's ballots until the vote closes", func(cmd *Parsed) *bool { return &cmd.Sealed }),
	}
}

// newVotersArg returns an argument for mentions of people and of groups.
func newVotersArg() Arg {
	arg := newPeopleArg("voters", "More people, groups or roles who have a ballot on it", ArgPeople)
	setPeople := arg.setValue
	arg.setValue = func(cmd *Parsed, value string) error {
		// A role's name can contain spaces, so groups are removed before value is split, longest name first.
		for _, group := range slices.SortedFunc(slices.Values(cmd.mentionedGroups), func(x, y Group) int { return cmp.Compare(len(y.Name), len(x.Name)) }) {
			mention := regexp.MustCompile(`@` + regexp.QuoteMeta(normalizeText(group.Name)) + `(?:[\s,]|$)`)
			if span := mention.FindStringIndex(value); span != nil {
				cmd.Groups, value = append(cmd.Groups, group), value[:span[0]]+" "+value[span[1]:]
			}
		}
		if len(cmd.Groups) > 0 && len(splitList(value)) == 0 {
			return nil
		}
		return setPeople(cmd, value)
	}
	return arg
}

// newChoiceArg returns an argument for one of choices or the letter of an option.
func newChoiceArg(help string, choices ...reply.Choice) Arg {
	arg := newEnumArg("choice", help, slices.Concat(choices, reply.ListOptionLetters(reply.MaxOptions)), func(cmd *Parsed, choice reply.Choice) { cmd.Choice = choice })
	setChoice, names := arg.setValue, strings.Join(arg.Choices[:len(choices)], ", ")
	arg.setValue = func(cmd *Parsed, value string) error {
		if setChoice(cmd, value) != nil {
			return fmt.Errorf("the choice is one of %s, or one option's letter, not “%s”", names, TruncateForError(value))
		}
		return nil
	}
	arg.cutPrefix = func(line string) (string, string) {
		if choice, rest, ok := reply.CutChoice(line); ok {
			return string(choice), rest
		} else if choice, rest, ok := reply.CutOption(line); ok {
			return string(choice), rest
		}
		if word, rest := CutWord(line); len(word) != 1 {
			return word, rest
		}
		return line, "" // the letter is ambiguous, as in "A or B"
	}
	if len(choices) == 2 {
		arg.Placeholder = strings.ReplaceAll(names, ", ", "|") + "|LETTER"
	}
	return arg
}

var (
	optionTokenPattern = regexp.MustCompile("`+|\\|")
	// optionLabelPattern matches the letter that a user may write before an option, as in "B: " or "B) ".
	optionLabelPattern = regexp.MustCompile(`^([A-J])[:)]\s+`)
)

// SplitOptions splits text at each "|" that is outside a code span or a code block.
func SplitOptions(text string) (options []string, err error) {
	start, openDelimiter, hasSeparatorInCode := 0, "", false
	appendOption := func(end int) {
		option := strings.TrimSpace(text[start:end])
		if m := optionLabelPattern.FindStringSubmatch(option); m != nil && reply.Choice(m[1]).OptionIndex() == len(options) {
			option = option[len(m[0]):]
		}
		options, start = append(options, option), end+1
	}
	for _, span := range optionTokenPattern.FindAllStringIndex(text, -1) {
		switch token := text[span[0]:span[1]]; {
		case token == "|" && openDelimiter == "":
			appendOption(span[0])
		case token == "|":
			hasSeparatorInCode = true
		case openDelimiter == "":
			openDelimiter, hasSeparatorInCode = token, false
		case openDelimiter == token:
			openDelimiter = ""
		}
	}
	if openDelimiter != "" && hasSeparatorInCode {
		return nil, rt.ValidationErrorf("A backtick opens code that is never closed, so the | after it may or may not separate options. Close the code.")
	}
	appendOption(len(text))
	return options, nil
}

func (cmd *Parsed) parsePeople(value string) (people []rt.Person, err error) {
	for _, word := range splitList(value) {
		person, ok := cmd.findMentionedPerson(word)
		if !ok {
			return nil, fmt.Errorf("“%s” is not a mention; in Slack or Discord, type @ and pick the person from the list", TruncateForError(word))
		}
		people = append(people, person)
	}
	if len(people) == 0 {
		return nil, errors.New("it mentions nobody")
	}
	return people, nil
}
