package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// yamlMarkupEscaper keeps a quoted YAML value as text in a Markdown viewer that does not recognize front matter.
var yamlMarkupEscaper = strings.NewReplacer("<", `\x3c`, "[", `\x5b`, "*", `\x2a`, "`", `\x60`)

func quoteYAML(text string) string { return yamlMarkupEscaper.Replace(strconv.Quote(text)) }

// renderMADR returns the whole record as a MADR 4 document.
func (r recordRenderer) renderMADR() string {
	formatNames := func(names []string) string { return "[" + strings.Join(sliceutil.Map(names, quoteYAML), ", ") + "]" }
	consulted := sliceutil.Map(r.Participants, func(p rt.ParticipantState) string { return p.Name })
	return fmt.Sprintf("---\nstatus: %s\ndate: %s\ndecision-makers: %s\nconsulted: %s\n---\n\n%s\n",
		quoteYAML(r.formatStatus()), r.formatDate(), formatNames(r.listDecisionMakers()), formatNames(consulted), r.renderSections())
}

// renderDetails is renderMADR for a chat, which cannot display front matter.
func (r recordRenderer) renderDetails() string {
	return r.renderSections(card.Markdownf("Status: %s", r.formatStatus()), card.Markdownf("Date: %s", r.formatDate()))
}

func (r recordRenderer) renderSections(metadata ...card.Markdown) string {
	var body card.Builder
	body.WriteParagraph("# Decision record: %s", r.branch.Title())
	body.WriteList("", metadata)
	writeSupersededBy(&body, r.branch, Context{}.resolveURL)
	r.writeContext(&body)

	options := r.listOptions()
	body.WriteParagraph("## Considered Options")
	body.WriteList("", sliceutil.Map(options, func(o consideredOption) card.Markdown { return card.Markdownf("%s (%s)", o.text, o.status) }))
	if len(options) == 0 {
		body.WriteParagraph("Nothing was proposed.")
	}
	r.writeOutcome(&body)
	body.WriteList("### Consequences", r.listConsequences(options))
	body.WriteList("### Dissent", formatDissent(r.Items))
	writeProsAndCons(&body, options)
	r.writeMoreInformation(&body)
	r.writeAppendix(&body)
	return body.String()
}

func (r recordRenderer) formatStatus() string {
	switch b := r.branch; {
	case b.SupersededBy != nil:
		return "superseded by " + string(b.SupersededBy.ID)
	case r.RunState.AcceptsTurns():
		return "proposed"
	case len(filterByOutcome(r.Items, rt.Approved)) > 0:
		return "accepted"
	case len(filterByOutcome(r.Items, rt.Rejected)) > 0:
		return "rejected"
	case b.ReviewResult != nil:
		return "verdict " + string(b.ReviewResult.Verdict)
	}
	return "undecided"
}

// listDecisionMakers returns the names of the moderators, and of the people who cast a ballot that counted.
func (r recordRenderer) listDecisionMakers() []string {
	people := slices.Clone(r.Moderators)
	for _, item := range r.Items {
		for _, ballot := range item.VisibleBallots() {
			if ballot.Voter.IsHuman() && !ballot.Advisory && !ballot.Voter.Person.IsIn(people) {
				people = append(people, ballot.Voter.Person)
			}
		}
	}
	return sliceutil.Map(people, func(p rt.Person) string { return p.Name })
}

func (r recordRenderer) writeContext(body *card.Builder) {
	b := r.branch
	body.WriteParagraph("## Context and Problem Statement")
	body.WriteQuote(b.Topic)
	if c := b.Checkpoint; c != nil && c.Text != b.Topic {
		body.WriteParagraph("It began from a message by %s:", c.Author)
		body.WriteQuote(reply.Truncate(c.Text, 2000))
	}
	writeDocuments(body, b, false)
}

func (r recordRenderer) writeOutcome(body *card.Builder) {
	body.WriteParagraph("## Decision Outcome")
	reviews := r.log.FilterByKind(rt.EntryReviewResult)
	if len(reviews) > 0 {
		writeReviewResult(body, r.branch.Review.Diff, reviews[len(reviews)-1].ReviewResult)
	}
	approved, rejected := filterByOutcome(r.Items, rt.Approved), filterByOutcome(r.Items, rt.Rejected)
	for _, item := range approved {
		body.WriteParagraph(`Chosen option: "%s", because %s`, reply.Truncate(item.DecisionText(), maxOptionChars), explainDecision(item, "for"))
	}
	for _, item := range rejected {
		body.WriteParagraph(`Rejected option: "%s", because %s`, reply.Truncate(item.Text, maxOptionChars), explainDecision(item, "against"))
	}
	if len(reviews)+len(approved)+len(rejected) == 0 {
		body.WriteParagraph("Nothing was decided.")
	}
}

// explainDecision returns a phrase that identifies who decided item. direction is "for" or "against".
func explainDecision(item rt.Item, direction string) string {
	if item.Override != nil {
		return fmt.Sprintf("%s decided %s it as moderator: %s", item.Override.Actor, direction, item.Override.Reason)
	}
	decider := item.DecidedBy()
	ballots := sliceutil.Filter(item.Ballots, func(b rt.Ballot) bool { return !b.Advisory && b.Voter.IsHuman() == (decider == rt.DecidedByPeople) })
	winners := sliceutil.Filter(ballots, func(b rt.Ballot) bool { return b.Choice != reply.Abstain && !isDissent(item, b) })
	return fmt.Sprintf("the %s voted %s it, with %d of %s.", decider, direction, len(winners), rt.Pluralize(len(ballots), "ballot"))
}

// maxConsequences limits the arguments of each kind that are repeated as consequences of one chosen option.
const maxConsequences = 3

// listConsequences returns the first arguments about each chosen option, and the decisions that the record replaces or postpones.
func (r recordRenderer) listConsequences(options []consideredOption) (listItems []card.Markdown) {
	for _, option := range sliceutil.Filter(options, func(o consideredOption) bool { return o.isChosen }) {
		listItems = slices.Concat(listItems, option.pros[:min(len(option.pros), maxConsequences)], option.cons[:min(len(option.cons), maxConsequences)])
	}
	for _, link := range r.branch.Supersedes {
		listItems = append(listItems, card.Markdownf("Neutral, because it supersedes %s", formatDecisionLink(link, Context{}.resolveURL)))
	}
	for _, item := range filterByOutcome(r.Items, rt.Deferred) {
		listItems = append(listItems, card.Markdownf("Neutral, because item %d was deferred: %s", item.Number, item.Override.Reason))
	}
	return listItems
}

func (r recordRenderer) writeMoreInformation(body *card.Builder) {
	body.WriteParagraph("## More Information")
	body.WriteParagraph("%s", joinWithDots(selectStringIf(r.RunState.AcceptsTurns(), "Draft"), r.formatVersion(), "Moderated by "+JoinNames(r.Moderators)))
	var deadlines []card.Markdown
	for _, item := range r.Items {
		if !item.Deadline.IsZero() {
			deadlines = append(deadlines, card.Markdownf("Item %d: %s UTC", item.Number, item.Deadline.UTC().Format(time.DateOnly+" 15:04")))
		}
	}
	body.WriteList("Deadlines:", deadlines)
	body.WriteList("Related decisions:", formatSearchResults(r.branch.RelatedDecisions, Context{}.resolveURL, 400))
	r.writeSummary(body)
	body.WriteList("### Key Positions", formatPositionsWithConfidence(r.log, r.Participants))
}
