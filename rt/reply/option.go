package reply

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// MaxOptions is the maximum number of options of one item.
const MaxOptions = 10

// FormatOptionLetter returns the Choice that selects the option at the 0-based index.
func FormatOptionLetter(index int) Choice { return Choice(rune('A' + index)) }

// OptionIndex returns the 0-based index of the option that c selects, or -1 if c is not an option letter.
func (c Choice) OptionIndex() int {
	if len(c) != 1 || c[0] < 'A' || c[0] >= 'A'+MaxOptions {
		return -1
	}
	return int(c[0] - 'A')
}

// IsOption reports whether c is an option letter.
func (c Choice) IsOption() bool { return c.OptionIndex() >= 0 }

// ListOptionLetters returns the letters of optionCount options.
func ListOptionLetters(optionCount int) (letters []Choice) {
	for i := range optionCount {
		letters = append(letters, FormatOptionLetter(i))
	}
	return letters
}

// ListChoices returns the valid choices of an item with optionCount options, in display order. optionCount is 0 for a yes-or-no item.
func ListChoices(optionCount int) []Choice {
	if optionCount == 0 {
		return Choices
	}
	return append(ListOptionLetters(optionCount), Abstain, NeedsRevision, Block)
}

var (
	// optionPattern captures the decoration before an option letter, the letter, and the text after it.
	optionPattern = regexp.MustCompile(`(?is)^([^\pL\pN]*)(?:(?:for )?option[\s*_]+|for )?([a-j])((?:[^\pL\pN'’].*)?)$`)
	// secondOptionPattern matches the rest of "A or B", "A/B", "A, B" and "A?".
	secondOptionPattern = regexp.MustCompile(`^\s*(?:\?|(?:(?i:or|and)\s|[/&|+])\s*(?i:option )?(?i:[a-j])\b|,\s*[A-J]\s*(?:$|[,.]|(?:or|and)\b))`)
	// objectionPattern captures the letter and the text of an AGAINST line.
	objectionPattern = regexp.MustCompile(`(?im)^[-*_ ]*against[*_: ]+(?:option )?([a-j])[*_ ]*[:—–-][*_ ]*(.*)$`)
)

// CutOption parses the option letter at the start of a person's text, and returns the text after its separator.
// If there is no unambiguous letter it returns "", text, false.
func CutOption(text string) (c Choice, rest string, ok bool) {
	match := optionPattern.FindStringSubmatch(text)
	if match == nil || secondOptionPattern.MatchString(match[3]) || wordSuffixPattern.MatchString(match[3]) || negatingSignPattern.MatchString(match[1]) {
		return "", text, false
	}
	// Before a word, a lower-case "a" is an article and "i" a pronoun.
	if strings.HasPrefix(text, "a ") || strings.HasPrefix(text, "i ") {
		return "", text, false
	}
	return Choice(strings.ToUpper(match[2])), trimSeparator(strings.TrimLeft(match[3], "*_`)]\"”")), true
}

// ParseOptionBallot is ParseBallot for an item with options. A letter is a permissive answer, so it must be the whole value of
// its line, apart from a repetition of the option's text.
func ParseOptionBallot(sanitized string, item int, options []string) (Ballot, error) {
	letters, objections := ListOptionLetters(len(options)), objectionPattern.FindAllStringSubmatch(sanitized, -1)
	sanitized = objectionPattern.ReplaceAllString(sanitized, "")
	var picks []Choice
	// Each valid letter is rewritten to "approve", to which the allow-list applies.
	ballot, err := parseBallot(sanitized, item, func(vote *marker) string {
		match := optionPattern.FindStringSubmatch(foldWidth(vote.getFirstLine()))
		if match == nil {
			if choice, _, _ := CutChoice(vote.getFirstLine()); choice == Approve || choice == Reject {
				return fmt.Sprintf("the item has options, so %s is not a choice; give one letter from A to %s", choice, letters[len(letters)-1])
			}
			return ""
		}
		pick, rest := Choice(strings.ToUpper(match[2])), match[3]
		if !slices.Contains(letters, pick) {
			return fmt.Sprintf("the options are A to %s", letters[len(letters)-1])
		}
		if picks = append(picks, pick); pick != picks[0] {
			return "it held two different votes"
		}
		const punctuation = " *_`\"“”()[]:.,—–-"
		if strings.EqualFold(strings.Trim(rest, punctuation), strings.Trim(foldWidth(options[pick.OptionIndex()]), punctuation)) {
			rest = ""
		}
		vote.lines[0] = match[1] + string(Approve) + rest
		return ""
	})
	if err != nil {
		return Ballot{}, errors.New(strings.Replace(err.Error(), "approve counts only", "a letter counts only", 1))
	}
	if ballot.Choice == Approve && picks != nil {
		ballot.Choice = picks[0]
	}
	if !slices.Contains(ListChoices(len(options)), ballot.Choice) {
		return Ballot{}, errors.New("its VOTE line did not give exactly one of the choices")
	}
	// An amendment cannot be applied to a list of options, so it is kept as part of the reason.
	if ballot.Amendment != ballot.Reason {
		ballot.Reason = strings.TrimSpace(ballot.Reason + " " + ballot.Amendment)
	}
	ballot.Amendment = ""
	for _, match := range objections {
		if option := Choice(strings.ToUpper(match[1])); ballot.Objection.Option == "" && slices.Contains(letters, option) && hasWords(match[2]) {
			ballot.Objection = OptionObjection{option, strings.TrimSpace(match[2])}
		}
	}
	return ballot, nil
}

// OptionObjection is a participant's strongest objection to one option. It does not affect the outcome.
type OptionObjection struct {
	Option Choice `json:"option"`
	Text   string `json:"text"`
}

// NewBallotForm returns the Form of a ballot on an item with optionCount options. optionCount is 0 for a yes-or-no item.
func NewBallotForm(optionCount int) Form {
	if optionCount == 0 {
		return BallotForm
	}
	return optionBallotForm + Form(optionCount)
}

// optionLettersPlaceholder is replaced by the item's option letters in the enum tags of optionBallotAnswer.
const optionLettersPlaceholder = "LETTERS"

type optionBallotAnswer struct {
	Reason    string `json:"reason"`
	Objection string `json:"objection" description:"Your strongest objection to another option, or empty"`
	Against   string `json:"against" description:"The option that the objection is to" enum:"LETTERS,none"`
	Choice    string `json:"choice" enum:"LETTERS,abstain,needs_revision,block"`
}

func (a *optionBallotAnswer) writeMarkers(out *markerWriter) {
	out.writeMarker("REASON", a.Reason)
	if Choice(a.Against).IsOption() {
		out.writeMarker("AGAINST "+a.Against, a.Objection)
	}
	out.writeMarker("VOTE", cmp.Or(a.Choice, missingValue))
}

// expandOptionLetters replaces optionLettersPlaceholder in schema with the letters of f.
func (f Form) expandOptionLetters(schema string) string {
	var letters []string
	for _, letter := range ListOptionLetters(int(f - optionBallotForm)) {
		letters = append(letters, string(letter))
	}
	return strings.ReplaceAll(schema, optionLettersPlaceholder, strings.Join(letters, `","`))
}
