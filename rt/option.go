package rt

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// HasOptions reports whether the item is a choice between options, as opposed to a yes-or-no question.
func (i Item) HasOptions() bool { return len(i.Options) > 0 }

// ListChoices returns the choices that a ballot on the item can have, in display order.
func (i Item) ListChoices() []reply.Choice { return reply.ListChoices(len(i.Options)) }

// GetOption returns the text of the option with the letter choice, or "" if the item has no such option.
func (i Item) GetOption(choice reply.Choice) string {
	if index := choice.OptionIndex(); index >= 0 && index < len(i.Options) {
		return i.Options[index]
	}
	return ""
}

// DecisionText returns the text of the chosen option, or Text if no option is chosen.
func (i Item) DecisionText() string { return cmp.Or(i.GetOption(reply.Choice(i.Chosen)), i.Text) }

// hasText reports whether text is the item's text or one of its options, ignoring case.
func (i Item) hasText(text string) bool {
	return strings.EqualFold(i.Text, text) || slices.ContainsFunc(i.Options, func(option string) bool { return strings.EqualFold(option, text) })
}

// formatOptions returns the Item.Text of a choice: each option on a new line, after its letter.
func formatOptions(options []string) string {
	lines := make([]string, len(options))
	for index, option := range options {
		lines[index] = string(reply.FormatOptionLetter(index)) + ": " + option
	}
	return strings.Join(lines, "\n")
}

// validateOptions returns a ValidationError unless options holds 2 to reply.MaxOptions distinct texts.
func validateOptions(options []string) error {
	if len(options) < 2 || len(options) > reply.MaxOptions {
		return ValidationError{Message{Kind: ErrOptionCount, Count: len(options), Limit: reply.MaxOptions}}
	}
	// Symbols are significant, as in "C" and "C++", so only case, spacing, emphasis and final punctuation are ignored.
	keys := sliceutil.Map(options, func(option string) string {
		return strings.Trim(CollapseWhitespace(strings.ToLower(norm.NFKC.String(option))), " .!*_`\"“”\u200b")
	})
	for index, option := range options {
		letter := string(reply.FormatOptionLetter(index))
		if err := validateText("option "+letter, option, MaxMarkerChars); err != nil {
			return err
		}
		if first := slices.Index(keys, keys[index]); first < index {
			return ValidationError{Message{Kind: ErrDuplicateOption, Names: []string{string(reply.FormatOptionLetter(first)), letter}}}
		}
	}
	return nil
}

// ReviseOptions replaces the options of a choice and resets its ballots. Its voters do not change.
func (b *Branch) ReviseOptions(actor Person, number int, options []string) error {
	if err := validateOptions(options); err != nil {
		return err
	}
	return b.reviseItem(actor, number, formatOptions(options), options)
}

// DecideOption approves the option with the letter choice, regardless of the item's ballots.
func (b *Branch) DecideOption(actor Person, number int, choice reply.Choice, reason string) error {
	return b.overrideOutcome(actor, number, Approved, choice, reason)
}

// FindProposal returns the pending proposal id, or a user error.
func (b *Branch) FindProposal(id int) (Proposal, error) {
	if proposal := sliceutil.Find(b.Proposals, func(p Proposal) bool { return p.ID == id }); proposal != nil {
		return *proposal, nil
	}
	if item := sliceutil.Find(b.Items, func(i Item) bool { return id != 0 && i.ProposalID == id }); item != nil {
		return Proposal{}, Message{Kind: ErrProposalAlreadyItem, ProposalID: id, Number: item.Number}
	}
	return Proposal{}, ErrProposalNotFound
}

// newChoiceError returns the error for a choice that the item does not accept.
func (i Item) newChoiceError(choice reply.Choice) error {
	if i.HasOptions() {
		return ValidationError{Message{Kind: ErrInvalidOption, Choice: choice, Number: i.Number, Name: string(reply.FormatOptionLetter(len(i.Options) - 1))}}
	}
	return ValidationError{Message{Kind: ErrInvalidChoice, Choice: choice, Number: i.Number}}
}
