package command

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"roundtable/rt"
)

// Parsed is the parsed form of a typed line, a click, a form or a menu entry.
type Parsed struct {
	Spec *Spec
	Args
	// Target is set only for a button.
	Target

	mentionedPeople []rt.Person
	mentionedGroups []Group
	// MissingArgs lists the arguments that a form must request after a click.
	MissingArgs []Arg
}

// ParseContext contains the properties of Input.Location that affect parsing.
type ParseContext struct {
	InBranch bool
	// InChat reports whether the branch is a one-to-one chat.
	InChat func() bool
	// HasOpenBranch reports whether the channel has a roundtable that a mistyped command could target.
	HasOpenBranch func() bool
}

// botPrefixPattern matches the chat platforms' command prefix, which users also type where it is not required.
var botPrefixPattern = regexp.MustCompile(`(?i)^\s*[/@]roundtable[:,]?(?:\s+|$)`)

// Parse resolves the command in the input and parses its arguments.
func Parse(in Input, parseContext ParseContext) (Parsed, error) {
	cmd := Parsed{mentionedPeople: in.Mentioned, mentionedGroups: in.MentionedGroups}
	in.Text = botPrefixPattern.ReplaceAllString(in.Text, "")
	values, err := cmd.resolveSpec(in, parseContext)
	if err != nil {
		return cmd, err
	}
	isClick := (in.Action != "" || in.SourceMessage != nil) && len(in.Values) == 0
	for _, arg := range cmd.Spec.Args {
		hasValue := false
		for _, value := range values {
			if value.Name == arg.Name && arg.Kind != ArgFile && !rt.IsBlank(value.Text) {
				if err := arg.setValue(&cmd, normalizeText(value.Text)); err != nil {
					return cmd, newUsageError(cmd.Spec, err.Error())
				}
				hasValue = true
			}
		}
		switch {
		case hasValue:
		case isClick && cmd.isRequiredInForm(arg):
			cmd.MissingArgs = append(cmd.MissingArgs, arg)
		case !arg.Optional:
			return cmd, newUsageError(cmd.Spec, "the "+arg.Name+" is missing")
		}
	}
	if cmd.Spec == Attach && len(in.Files)+len(cmd.Files) == 0 {
		return cmd, newUsageError(cmd.Spec, "no file is attached or named")
	}
	if cmd.isSummaryRequest(in, parseContext) {
		cmd.Spec = ShowSummary
		return cmd, nil
	}
	// An API client cannot be prompted to disambiguate.
	if in.IsCommand || in.Actor.Is(rt.Operator) {
		return cmd, nil
	}
	err = cmd.resolveAmbiguity(in, parseContext)
	return cmd, err
}

// resolveAmbiguity returns an AmbiguousTextError if in is also plausible as a topic or comment.
func (cmd *Parsed) resolveAmbiguity(in Input, parseContext ParseContext) error {
	spec, _, _ := ParseLine(in.Text)
	switch {
	case in.FromStartForm:
		return checkFormTopic(cmd.Text)
	case spec == nil && in.Text != "" && cmd.Spec == Start && len(in.Files) == 0:
		return checkGuessedCommand(in.Text)
	case spec != cmd.Spec || !cmd.isSentence(in.Text, parseContext.InBranch):
		return nil
	case spec == Comment && parseContext.InBranch:
		cmd.Text = normalizeText(in.Text) // both interpretations are comments, so cmd.Text is all of in.Text
		return nil
	}
	return newAmbiguousTextError(spec, parseContext.InBranch)
}

// isRequiredInForm reports whether a click must supply arg. The optional reason is required for an objection.
func (cmd *Parsed) isRequiredInForm(arg Arg) bool {
	return !arg.Optional || arg.Kind == ArgText && cmd.Choice.NeedsReason()
}

// resolveSpec sets cmd.Spec and returns the unparsed argument values.
func (cmd *Parsed) resolveSpec(in Input, parseContext ParseContext) (values []ArgValue, err error) {
	switch {
	case in.Action != "":
		var line string
		cmd.Target, line = DecodeAction(in.Action)
		if cmd.Spec, values, err = ParseLine(line); cmd.Spec == nil {
			return nil, rt.Sentence{Text: "That button is no longer in use. See what you can do with", Command: "help"}
		}
		return append(values, in.Values...), err
	case in.Command != "":
		if cmd.Spec = FindSpec(in.Command); cmd.Spec == nil {
			return nil, rt.Sentence{Text: "There is no command “" + TruncateForError(in.Command) + "”. See them all with", Command: "help"}
		}
		return in.Values, nil
	case parseContext.InBranch && len(in.Files) > 0 && rt.IsBlank(in.Text+in.ThreadReply):
		cmd.Spec = Attach
		return nil, nil
	case in.ThreadReply != "":
		if spec := FindSpec(strings.ToLower(in.ThreadReply)); spec != nil && spec.ModeratorOnly && len(spec.Args) == 0 {
			return nil, TypoError{rt.UserError("A plain reply is a comment, so nothing has been done. Did you mean the command “" + spec.Name + "”?"), spec}
		}
		cmd.Spec = Comment
		return []ArgValue{{"text", in.ThreadReply}}, nil
	case rt.IsBlank(in.Text):
		cmd.Spec = Help
		return nil, nil
	}
	return cmd.resolveSpecFromText(in, parseContext)
}

func (cmd *Parsed) resolveSpecFromText(in Input, parseContext ParseContext) (values []ArgValue, err error) {
	if cmd.Spec, values, err = ParseLine(in.Text); cmd.Spec == Ask && parseContext.InChat != nil && parseContext.InChat() {
		_, question := cutAtSpace(strings.TrimSpace(in.Text))
		return []ArgValue{{"names", rt.AllKeyword}, {"text", question}}, nil
	} else if cmd.Spec == Review && len(in.Files) > 0 && describesFiles(in.Text, err) {
		cmd.Spec = Start
		return []ArgValue{{"topic", in.Text}}, nil
	} else if cmd.Spec != nil {
		return values, err
	}
	if suggested, corrected := findSimilarCommand(in.Text); suggested != nil && suggested.Kind != KindCreate && suggested.Kind != KindSearch {
		_, err := Parse(Input{Text: corrected, Mentioned: in.Mentioned, MentionedGroups: in.MentionedGroups, IsCommand: true}, parseContext)
		if err == nil && (parseContext.InBranch || suggested.readsChannel() || parseContext.HasOpenBranch()) {
			return nil, TypoError{rt.UserError("Did you mean “" + suggested.Name + "”? Nothing has been done yet."), suggested}
		}
	}
	if parseContext.InBranch {
		cmd.Spec = Comment
		return []ArgValue{{"text", in.Text}}, nil
	}
	cmd.Spec = Start
	return Start.parseArgs(in.Text)
}

// ParseName returns the command name of a click, a form or a menu entry.
func ParseName(in Input) string {
	if in.Action == "" {
		return in.Command
	}
	_, line := DecodeAction(in.Action)
	name, _ := cutAtSpace(line)
	return name
}

// normalizeText trims text and converts it to valid UTF-8 in NFC. macOS, for example, sends Korean in NFD.
func normalizeText(text string) string {
	return norm.NFC.String(strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")))
}

func (cmd *Parsed) findMentionedPerson(word string) (rt.Person, bool) {
	for _, person := range cmd.mentionedPeople {
		if strings.EqualFold("@"+normalizeText(person.Name), word) {
			return person, true
		}
	}
	return rt.Person{}, false
}

// NeedsForm reports whether a click lacks arguments that the user must enter.
func (cmd *Parsed) NeedsForm() bool { return len(cmd.MissingArgs) > 0 }
