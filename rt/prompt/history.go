package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/ranking"
	"roundtable/rt/reply"
	"roundtable/rt/summary"
)

// writeHistory writes the mandatory sections, and the EarlierPassages that fit in budget characters.
func (c Context) writeHistory(out *builder, budget int) {
	if len(c.notes) > 0 {
		out.writeHeading("Steering notes")
		for _, note := range c.notes {
			out.writeQuote(c.formatLabel(note.Entry), note.Text)
		}
	}
	c.writePassages(out, "Comments from the team", c.comments)
	settled, open := c.summarizeClaims()
	decided, objections := c.summarizeItems()
	decided = sliceutil.Map(decided, func(line string) string { return markSuperseded(line, c.isSuperseded) })
	out.writeList("Settled", append(settled, decided...))
	out.writeList("Adopted from side branches", sliceutil.Map(c.visibleEntries.FilterByKind(rt.EntrySummaryReceived), func(e rt.Entry) string {
		return markSuperseded(formatSummary(e.Summary), slices.Contains(c.supersededChildren, e.Summary.Branch))
	}))
	if c.canSeeRelatedDecisions() && !c.Participant.IsGuest() {
		out.writeList("Related decisions from earlier roundtables", sliceutil.Map(c.config.RelatedDecisions, func(p rt.SearchResult) string {
			return markSuperseded(fmt.Sprintf("%s, on “%s”: %s", p.IndexedAt.UTC().Format(time.DateOnly), p.Title, strings.Join(p.Decisions, "; ")), p.SupersededBy != nil)
		}))
	}
	query := ranking.Query{Text: c.QueryText(), Vector: c.QueryVector, LineBreakChars: len("> ")}
	docs := make([]*ranking.Doc, len(c.EarlierPassages))
	for i, p := range c.EarlierPassages {
		docs[i], query.LabelChars = p.Doc, max(query.LabelChars, utf8.RuneCountInString(c.formatLabel(p.Entry))+len(", in part:\n> \n"))
	}
	isFirstPassage := true
	for i, text := range ranking.SelectPassages(query, docs, budget) {
		if text == "" {
			continue
		}
		if isFirstPassage {
			out.writeHeading("Earlier")
			isFirstPassage = false
		}
		c.writePassage(out, c.EarlierPassages[i].Entry, text)
	}
	c.writePassages(out, "Latest replies", c.recentEntries)
	c.writeCitedLines(out)
	out.writeList("Live proposals", c.listActiveProposals())
	out.writeList("Open objections", append(open, objections...))
	out.writeList("Latest positions", sliceutil.Map(c.visibleEntries.LatestPositions(c.participants), func(p rt.Position) string {
		return p.Participant + ": " + p.Text
	}))
}

func (c Context) writePassages(out *builder, title string, entries rt.Log) {
	if len(entries) > 0 {
		out.writeHeading(title)
	}
	for _, e := range entries {
		c.writePassage(out, e, e.Text)
	}
}

func (c Context) writePassage(out *builder, e rt.Entry, text string) {
	label := c.formatLabel(e)
	if len(text) < len(e.Text) {
		label += ", in part"
	}
	out.writeQuote(label, text)
	if e.Reply == nil {
		return
	}
	for _, citation := range e.Reply.Citations {
		if !citation.Found && strings.Contains(text, citation.RawPath) {
			out.writeLine("(%s)", rt.CollapseWhitespace(citation.FormatStatus()))
		}
	}
}

func (c Context) formatLabel(e rt.Entry) string {
	switch e.Kind {
	case rt.EntrySteeringNote, rt.EntryNoteQueued:
		return fmt.Sprintf("Moderator %s, round %d", rt.CollapseWhitespace(e.Author), e.Round)
	case rt.EntryQuestion:
		return fmt.Sprintf("%s, asking %s", formatQuestionAuthor(e), rt.JoinWithAnd(e.Recipients))
	case rt.EntryInheritedReply:
		return e.Author + ", in the thread that this one came from"
	case rt.EntryComment:
		return "Teammate " + rt.CollapseWhitespace(e.Author) + ", a comment"
	}
	if c.teammateQuestionSeqs[e.Reply.RequestSeq] {
		return e.Author + ", answering a teammate"
	}
	if e.Reply.Purpose == rt.PurposeAnswer || e.Reply.Purpose == rt.PurposeImplement {
		return e.Author + ", answering the moderator"
	}
	return fmt.Sprintf("%s, round %d", e.Author, e.Round)
}

func formatQuestionAuthor(question rt.Entry) string {
	if question.FromTeammate {
		return "Teammate " + rt.CollapseWhitespace(question.Author)
	}
	return "Moderator " + rt.CollapseWhitespace(question.Author)
}

// markSuperseded prefixes decision with a warning if isSuperseded is true.
func markSuperseded(decision string, isSuperseded bool) string {
	if isSuperseded {
		return "SUPERSEDED by a later decision, so it no longer holds: " + decision
	}
	return decision
}

func formatVoter(voter rt.Voter) string {
	if voter.IsHuman() {
		return "Teammate " + voter.Name
	}
	return voter.Name
}

// Limits that keep the prompt's size constant as claims accumulate.
const (
	maxSettledClaims = 30
	maxSettledChars  = 240
	maxCitedPassages = 30
)

// summarizeClaims returns one line for each group of tallied claims: the latest settled ones, and those with an objection.
func (c Context) summarizeClaims() (settled, open []string) {
	for _, claim := range rt.GroupClaims(c.visibleEntries.ListClaims()) {
		var objections string
		for _, member := range append([]rt.Claim{claim.Claim}, claim.Duplicates...) {
			for _, check := range member.ChecksWithStance(reply.Refute) {
				objections += fmt.Sprintf(" Refuted by %s: %s", check.Checker, check.Reason)
			}
			for _, check := range member.ChecksWithStance(reply.Partly) {
				objections += fmt.Sprintf(" Caveat by %s: %s", check.Checker, check.Reason)
			}
		}
		switch text := reply.Truncate(claim.Text, maxSettledChars); {
		case claim.Result == rt.Promoted && claim.HasUnverifiedFigure():
			settled = append(settled, claim.Label()+" holds: "+text+" (its figure has not been recounted)"+objections)
		case claim.Result == rt.Promoted:
			settled = append(settled, claim.Label()+" holds: "+text+objections)
		case claim.Result == rt.Refuted, claim.Result == rt.Struck:
			settled = append(settled, fmt.Sprintf("%s was %s, do not rely on it: %s", claim.Label(), claim.Result, text))
		case objections != "":
			open = append(open, fmt.Sprintf("%s by %s is %s: %s%s", claim.Label(), claim.Author, claim.Result, claim.Text, objections))
		}
	}
	return settled[max(0, len(settled)-maxSettledClaims):], open
}

// listActiveProposals returns one line for each proposal that has a backer, and for each position that was checked.
func (c Context) listActiveProposals() (lines []string) {
	names := sliceutil.Map(c.participants, func(p rt.ParticipantState) string { return p.Name })
	for _, answer := range summary.ListAnswers(names, c.visibleEntries) {
		label := rt.Proposal{ID: answer.ProposalID}.Label() + " by " + answer.Author
		if answer.ProposalID == 0 {
			if len(answer.Backers) == 1 && answer.Objections == nil {
				continue
			}
			label = "The position of " + answer.Author
		}
		line := fmt.Sprintf("%s, backed by %s: %s", label, strings.Join(answer.Backers, ", "), answer.Text)
		for _, objection := range answer.Objections {
			line += fmt.Sprintf(" Objection by %s: %s", objection.Checker, objection.Reason)
		}
		lines = append(lines, line)
	}
	return lines
}

// writeCitedLines writes the lines that the latest replies cite, each once.
func (c Context) writeCitedLines(out *builder) {
	written := map[string]bool{}
	for _, e := range c.recentEntries.FilterByKind(rt.EntryReply) {
		for _, citation := range e.Reply.Citations {
			if key := citation.FormatStatus() + citation.Lines; citation.Found && !written[key] && len(written) < maxCitedPassages {
				if written[key] = true; len(written) == 1 {
					out.writeHeading("Lines that those replies cite")
				}
				out.writeCitation(citation)
			}
		}
	}
}

// summarizeItems returns one line per settled item, and one per objection to an unsettled item.
func (c Context) summarizeItems() (decided, objections []string) {
	// By item number, the last version whose ballots are visible.
	var closed [rt.MaxItems + 1]*rt.Item
	for _, e := range c.visibleEntries {
		if e.Kind == rt.EntryItemClosed {
			closed[e.Item.Number] = e.Item
		} else if e.PreviousItem != nil && (len(e.PreviousItem.Objections()) > 0 || closed[e.Item.Number] != nil) {
			// If the superseded version has no objections, keep those of the version before it.
			previous := *e.PreviousItem
			if len(previous.Objections()) == 0 {
				previous = *cmp.Or(closed[e.Item.Number], e.PreviousItem)
			}
			previous.Outcome = rt.Undecided
			closed[e.Item.Number] = &previous
		}
	}
	for _, item := range closed {
		switch {
		case item == nil:
		case item.Outcome.IsSettled():
			decided = append(decided, fmt.Sprintf("Item %d was %s: %s", item.Number, item.Outcome, item.DecisionText()))
		default:
			for _, ballot := range item.Objections() {
				objections = append(objections, fmt.Sprintf("%s voted %s on item %d, version %d (%s). Reason: %s",
					formatVoter(ballot.Voter), ballot.Choice, item.Number, item.Version, reply.Truncate(item.Text, 200), ballot.Reason))
			}
		}
	}
	return decided, objections
}

// formatSummary returns adopted as one line of prompt text.
func formatSummary(adopted *rt.Summary) string {
	parts := []string{"“" + adopted.Title + "”.", adopted.Text}
	for _, item := range adopted.Items {
		parts = append(parts, fmt.Sprintf("It %s: %s.", item.Outcome, reply.Truncate(item.DecisionText(), rt.MaxMarkerChars)))
	}
	for _, p := range adopted.Positions {
		parts = append(parts, p.Participant+" held: "+p.Text)
	}
	return strings.Join(parts, " ")
}
