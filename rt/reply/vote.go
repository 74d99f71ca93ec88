package reply

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Choice is the value of a ballot: one of the constants, or the letter of an option.
type Choice string

// Choice values.
const (
	Approve       Choice = "approve"
	Reject        Choice = "reject"
	Abstain       Choice = "abstain"
	NeedsRevision Choice = "needs_revision"
	Block         Choice = "block"
)

// Choices lists the choices of a yes-or-no item in display order.
var Choices = []Choice{Approve, Reject, Abstain, NeedsRevision, Block}

const revisionPattern = `needs?[\s\\_\p{Pd}]*revisions?`

var choiceMatcher = newKeywordMatcher(
	keywordPattern[Choice]{Approve, `approved?`},
	keywordPattern[Choice]{Reject, `reject(?:ed)?`},
	keywordPattern[Choice]{Abstain, `abstain(?:ed)?`},
	keywordPattern[Choice]{NeedsRevision, revisionPattern},
	keywordPattern[Choice]{Block, `block(?:ed)?`},
)

// NeedsReason reports whether a ballot with choice c requires a reason.
func (c Choice) NeedsReason() bool { return c == NeedsRevision || c == Block }

// CutChoice parses the choice at the start of text, in any case or spelling, and returns the text after its separator. If there
// is no unambiguous choice it returns "", text, false.
func CutChoice(text string) (c Choice, rest string, ok bool) { return choiceMatcher.cutKeyword(text) }

// Ballot is a participant's vote on one item.
type Ballot struct {
	Choice Choice
	Reason string
	// Amendment is text that the voter wants added to the item, or "".
	Amendment string
	// Objection is set only for an item with options.
	Objection OptionObjection
}

var choicePrefixPattern = regexp.MustCompile(`(?i)^(?:` + itemNumberPattern + `[\s:,\p{Pd}]+)?(?:I (?:vote (?:to )?)?)?`)

// ParseBallot parses a participant's ballot on an item. Votes that name another item
// are ignored. The error is a phrase to show the model in the retry prompt,
// and quotes the line that was wrong.
func ParseBallot(sanitized string, item int) (Ballot, error) {
	return parseBallot(sanitized, item, func(*marker) string { return "" })
}

// parseBallot implements ParseBallot. rewriteVote may modify each vote on the item before it is parsed, or return its problem.
func parseBallot(sanitized string, item int, rewriteVote func(*marker) (problem string)) (Ballot, error) {
	var (
		votes             []marker
		reason, amendment string
		isOtherItem       bool // the latest VOTE marker names another item
		missingErr        = "it had no VOTE line"
	)
	for _, m := range scanMarkers(sanitized) {
		if m.label == reasonLabel && !isOtherItem {
			reason = cmp.Or(reason, m.joinLines())
		}
		if m.label == amendmentLabel && !isOtherItem && !noneValuePattern.MatchString(m.joinLines()) {
			amendment = cmp.Or(amendment, m.joinLines())
		}
		if m.label != voteLabel {
			continue
		}
		prefixMatch := choicePrefixPattern.FindStringSubmatch(m.getFirstLine())
		if prefixMatch[1] != "" {
			m.numbers = append(m.numbers, parseValidatedInt(prefixMatch[1]))
		}
		if isOtherItem = m.numbers != nil && !slices.Contains(m.numbers, item); isOtherItem {
			missingErr = formatParseError(fmt.Sprintf("it had no vote on item %d", item), m.getSource())
			continue
		}
		if prefixMatch[0] != "" {
			m.lines[0] = m.lines[0][len(prefixMatch[0]):]
		}
		if problem := rewriteVote(&m); problem != "" {
			return Ballot{}, errors.New(formatParseError(problem, m.getSource()))
		}
		votes = append(votes, m)
	}
	if votes == nil {
		return Ballot{}, errors.New(missingErr)
	}
	choice, inlineReason, problem := choiceMatcher.parseAnswer(sanitized, votes)
	ballot := Ballot{Choice: choice, Reason: cmp.Or(reason, inlineReason, amendment), Amendment: amendment}
	switch {
	case problem != "":
		return Ballot{}, errors.New(problem)
	case choice.NeedsReason() && ballot.Reason == "":
		return Ballot{}, errors.New(formatParseError(string(choice)+" needs a reason", votes[len(votes)-1].getSource()))
	}
	return ballot, nil
}
