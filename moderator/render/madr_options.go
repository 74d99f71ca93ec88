package render

import (
	"fmt"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Limits on an option's text in a sentence and in a heading. The appendix has the whole text of an item.
const (
	maxOptionChars        = 300
	maxOptionHeadingChars = 80
)

// consideredOption is a yes-or-no item, an option of a choice, or a proposal that was never voted on.
type consideredOption struct {
	text, status        string
	isChosen            bool
	pros, caveats, cons []card.Markdown
}

func (r recordRenderer) listOptions() (options []consideredOption) {
	for _, item := range r.Items {
		if !item.HasOptions() {
			option := consideredOption{
				text: reply.Truncate(item.Text, maxOptionChars), status: fmt.Sprintf("item %d, %s", item.Number, item.Outcome.DisplayName()), isChosen: item.Outcome == rt.Approved,
			}
			option.addBallots(item, reply.Approve, reply.Reject, reply.Block, reply.NeedsRevision)
			options = append(options, option.withChecks(r.log, item.Text))
		}
		for index, text := range item.Options {
			letter := reply.FormatOptionLetter(index)
			option := consideredOption{text: text, isChosen: item.Chosen == string(letter)}
			outcome := item.Outcome.DisplayName()
			if item.Chosen != "" {
				outcome = selectStringIf(!option.isChosen, "not ") + "chosen"
			}
			option.status = fmt.Sprintf("item %d, option %s, %s", item.Number, letter, outcome)
			option.addBallots(item, letter)
			options = append(options, option.withChecks(r.log, text))
		}
	}
	for _, p := range r.log.ListUnvotedProposals(r.Items) {
		options = append(options, consideredOption{text: p.Text, status: "proposed by " + p.Author + ", never voted on"}.withChecks(r.log, p.Text))
	}
	return options
}

func appendArgument(arguments []card.Markdown, rating card.Markdown, author, reason string) []card.Markdown {
	argument := card.Markdownf("%s, because “%s” (%s)", rating, reason, author)
	if rt.IsBlank(reason) || slices.Contains(arguments, argument) {
		return arguments
	}
	return append(arguments, argument)
}

// addBallots adds the reasons of item's ballots for support as pros, and those for any of objections as cons, people's first.
func (o *consideredOption) addBallots(item rt.Item, support reply.Choice, objections ...reply.Choice) {
	for _, isHuman := range []bool{true, false} {
		for _, ballot := range sliceutil.Filter(item.VisibleBallots(), func(b rt.Ballot) bool { return b.Voter.IsHuman() == isHuman }) {
			if ballot.Choice == support {
				o.pros = appendArgument(o.pros, "Good", ballot.Voter.Name, ballot.Reason)
			} else if slices.Contains(objections, ballot.Choice) {
				o.cons = appendArgument(o.cons, "Bad", ballot.Voter.Name, ballot.Reason)
			}
		}
	}
}

// withChecks returns o with the reasons from the cross-checks of the proposal whose text is proposalText.
func (o consideredOption) withChecks(log rt.Log, proposalText string) consideredOption {
	for _, e := range log.FilterByKind(rt.EntryRoundEnded) {
		for _, proposal := range sliceutil.Filter(e.RoundSnapshot.Proposals, func(p rt.CheckedProposal) bool { return strings.EqualFold(p.Text, proposalText) }) {
			for _, check := range proposal.Checks {
				switch check.Stance {
				case reply.Support:
					o.pros = appendArgument(o.pros, "Good", check.Checker, check.Reason)
				case reply.Partly:
					o.caveats = appendArgument(o.caveats, "Neutral", check.Checker, check.Reason)
				case reply.Refute:
					o.cons = appendArgument(o.cons, "Bad", check.Checker, check.Reason)
				default:
				}
			}
		}
	}
	return o
}

// writeProsAndCons writes the arguments about each option that has any.
func writeProsAndCons(body *card.Builder, options []consideredOption) {
	var sections card.Builder
	for _, o := range options {
		sections.WriteList(card.Markdownf("### %s", reply.Truncate(rt.CollapseWhitespace(o.text), maxOptionHeadingChars)), slices.Concat(o.pros, o.caveats, o.cons))
	}
	if sections.Len() > 0 {
		body.WriteParagraph("## Pros and Cons of the Options\n\n%s", card.Markdown(sections.String()))
	}
}
