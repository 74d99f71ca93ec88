package discordfake

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"roundtable/internal/testutil/chat"
	"roundtable/moderator/command"
)

// Command types, then option types.
const (
	slashCommand   = 1
	messageCommand = 3

	subcommandOption = 1
	groupOption      = 2
	stringOption     = 3
	integerOption    = 4
	booleanOption    = 5
	userOption       = 6
	attachmentOption = 11
)

// applicationCommand is a registered command, or one of its options.
type applicationCommand struct {
	Type         int                  `json:"type"`
	Name         string               `json:"name"`
	Description  string               `json:"description"`
	Required     bool                 `json:"required"`
	Autocomplete bool                 `json:"autocomplete"`
	MaxLength    int                  `json:"max_length"`
	MinValue     *float64             `json:"min_value"`
	Choices      []choice             `json:"choices"`
	Options      []applicationCommand `json:"options"`
}

type choice struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

var commandNamePattern = regexp.MustCompile(`^[-_'\pL\pN]{1,32}$`)

func (f *Fake) putCommands(r *request) any {
	var commands []applicationCommand
	if apiErr := r.decodeBody(&commands); apiErr != nil {
		return apiErr
	}
	if r.PathValue("application_id") != appID || r.PathValue("guild_id") != GuildID {
		return newMissingAccessError().markViolation()
	}
	if f.faults.uninvited {
		return newMissingAccessError()
	}
	for _, c := range commands {
		if err := c.validate(); err != nil {
			return newValidationError("command %q: %v", c.Name, err)
		}
	}
	f.commands = commands
	f.counts.registrations++
	return []object{}
}

func (c applicationCommand) validate() error {
	if c.Type == messageCommand {
		if !isLengthInRange(c.Name, 1, 32) || c.Description != "" || len(c.Options) > 0 {
			return errors.New("a message command has a name of 1 to 32, and nothing else")
		}
		return nil
	}
	if size := c.countCharacters(); size > 8000 {
		return fmt.Errorf("%d characters is over 8000", size)
	}
	return c.validateLevel(stringOption, subcommandOption, groupOption)
}

// validateLevel validates c and its options recursively. In allowed, stringOption represents every argument type.
func (c applicationCommand) validateLevel(allowed ...int) error {
	switch {
	case !commandNamePattern.MatchString(c.Name) || c.Name != strings.ToLower(c.Name):
		return fmt.Errorf("bad name %q", c.Name)
	case !isLengthInRange(c.Description, 1, 100):
		return fmt.Errorf("%s: the description must be 1 to 100 long", c.Name)
	case len(c.Options) > 25:
		return fmt.Errorf("%s: %d options is over 25", c.Name, len(c.Options))
	case c.MaxLength > 6000 || c.Autocomplete && len(c.Choices) > 0 || !areValidChoices(c.Choices):
		return fmt.Errorf("%s: bad max_length or choices", c.Name)
	}
	childTypes := map[int][]int{groupOption: {subcommandOption}, subcommandOption: {stringOption}}
	for n, o := range c.Options {
		switch {
		case !slices.Contains(allowed, min(o.Type, stringOption)), (o.Type >= stringOption) != (c.Options[0].Type >= stringOption):
			return fmt.Errorf("%s cannot hold %s", c.Name, o.Name)
		case slices.ContainsFunc(c.Options[:n], func(earlier applicationCommand) bool { return earlier.Name == o.Name }):
			return fmt.Errorf("%s: two options named %s", c.Name, o.Name)
		case o.Required && n > 0 && !c.Options[n-1].Required:
			return fmt.Errorf("%s: required %s follows an optional one", c.Name, o.Name)
		}
		if err := o.validateLevel(childTypes[o.Type]...); err != nil {
			return err
		}
	}
	return nil
}

func areValidChoices(choices []choice) bool {
	return len(choices) <= 25 && !slices.ContainsFunc(choices, func(c choice) bool {
		return !isLengthInRange(c.Name, 1, 100) || !isLengthInRange(c.Value, 0, 100)
	})
}

func (c applicationCommand) countCharacters() int {
	size := utf8.RuneCountInString(c.Name + c.Description)
	for _, choice := range c.Choices {
		size += utf8.RuneCountInString(choice.Name + choice.Value)
	}
	for _, o := range c.Options {
		size += o.countCharacters()
	}
	return size
}

// findSubcommandPath returns the group, if any, followed by the subcommand called name.
func (c applicationCommand) findSubcommandPath(name string) []applicationCommand {
	for _, o := range c.Options {
		if o.Type == subcommandOption && o.Name == name {
			return []applicationCommand{o}
		}
		if commandPath := o.findSubcommandPath(name); commandPath != nil {
			return append([]applicationCommand{o}, commandPath...)
		}
	}
	return nil
}

// buildCommandData builds a slash command's interaction data from the registered commands. focusedOption is the option to
// autocomplete, or empty for a submitted command.
func (f *Fake) buildCommandData(name string, values []command.ArgValue, focusedOption string, file *chat.File) (object, error) {
	for _, root := range f.commands {
		commandPath := root.findSubcommandPath(name)
		if commandPath == nil {
			continue
		}
		mentioned := map[string]*user{}
		sub, resolved := commandPath[len(commandPath)-1], object{"users": mentioned, "roles": f.encodeRoles()}
		if file != nil {
			n := slices.IndexFunc(sub.Options, func(o applicationCommand) bool { return o.Type == attachmentOption })
			if n < 0 {
				return nil, fmt.Errorf("%s takes no file", name)
			}
			uploaded := f.uploadFile(*file)
			values = append(values, command.ArgValue{Name: sub.Options[n].Name, Text: uploaded.id})
			resolved["attachments"] = object{uploaded.id: f.encodeFile(uploaded)}
		}
		options, err := f.buildOptions(sub, values, focusedOption, mentioned)
		for _, level := range slices.Backward(commandPath) {
			options = []object{{"type": level.Type, "name": level.Name, "options": options}}
		}
		return object{"type": slashCommand, "name": root.Name, "options": options, "resolved": resolved}, err
	}
	return nil, fmt.Errorf("the bot registered no command %q", name)
}

func (f *Fake) buildOptions(sub applicationCommand, values []command.ArgValue, focusedOption string, mentioned map[string]*user) ([]object, error) {
	options := []object{}
	for _, o := range sub.Options {
		n := slices.IndexFunc(values, func(v command.ArgValue) bool { return v.Name == o.Name })
		if n < 0 {
			if o.Required && focusedOption == "" {
				return nil, fmt.Errorf("%s needs its option %s", sub.Name, o.Name)
			}
			continue
		}
		value, ok := f.parseOptionValue(o, values[n].Text, mentioned)
		if !ok || o.Name == focusedOption && !o.Autocomplete {
			return nil, fmt.Errorf("option %s of %s does not take %.40q", o.Name, sub.Name, values[n].Text)
		}
		options = append(options, object{"type": o.Type, "name": o.Name, "value": value, "focused": o.Name == focusedOption})
	}
	if len(options) < len(values) {
		return nil, fmt.Errorf("%s lacks an option for one of %v", sub.Name, values)
	}
	return options, nil
}

func (f *Fake) parseOptionValue(o applicationCommand, text string, mentioned map[string]*user) (value any, ok bool) {
	switch o.Type {
	case integerOption:
		n, err := strconv.Atoi(text)
		return n, err == nil && (o.MinValue == nil || float64(n) >= *o.MinValue)
	case booleanOption:
		return text == "true", text == "true" || text == "false"
	case attachmentOption:
		return text, f.files[text] != nil
	case userOption:
		u := f.ensureUser(strings.TrimPrefix(text, "@"))
		mentioned[u.ID] = u
		return u.ID, true
	}
	if len(o.Choices) > 0 {
		return text, slices.ContainsFunc(o.Choices, func(c choice) bool { return c.Value == text })
	}
	text = f.encodeMentions(f.encodeRoleMentions(text), mentioned)
	return text, isLengthInRange(text, 0, 6000) && (o.MaxLength == 0 || isLengthInRange(text, 0, o.MaxLength))
}
