package render

import (
	"fmt"
	"slices"
	"time"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// recordRenderer renders one version of a decision record.
type recordRenderer struct {
	branch *rt.Branch
	rt.Record
	log  rt.Log
	date time.Time
}

// writeAppendix writes every ballot, the evidence and the discussion.
func (r recordRenderer) writeAppendix(body *card.Builder) {
	b := r.branch
	body.WriteParagraph("## Appendix")
	r.writeVotes(body)
	r.writeEvidence(body)
	writeProposalChecks(body, r.log)
	writeDiscussion(body, r.log)

	var notes, participants []card.Markdown
	steeringNotes := r.log.ListNotes()
	for _, e := range r.log {
		switch e.Kind {
		case rt.EntrySteeringNote, rt.EntryNoteQueued:
			if e.NoteSeq == 0 {
				notes, steeringNotes = append(notes, describeNote(steeringNotes[0])), steeringNotes[1:]
			}
		case rt.EntryComment:
			notes = append(notes, card.Markdownf("%s commented: %s", e.Author, e.Text))
		case rt.EntrySummaryReceived:
			body.WriteParagraph("### Adopted from the %s “%s”", e.Summary.Kind, e.Summary.Title)
			writeSummary(body, e.Summary)
		default:
		}
	}
	body.WriteList("### Steering and comments", notes)
	for _, participant := range r.Participants {
		participants = append(participants, formatParticipant(participant, b.Revision != nil))
	}
	body.WriteList("### Gaps", listIncompleteTurns(r.log))
	body.WriteList("### Participants", participants)
	body.WriteParagraph("%s", r.formatProvenance())
}

func (r recordRenderer) formatDate() string { return r.date.UTC().Format(time.DateOnly) }

func (r recordRenderer) formatVersion() string {
	return selectStringIf(r.Version > 1 && !r.RunState.AcceptsTurns(), fmt.Sprintf("version %d", r.Version))
}

func (r recordRenderer) formatProvenance() string {
	b := r.branch
	return joinWithDots(selectStringIf(b.Mode != "", capitalize(string(b.Mode)+" mode")), describeAccess(b), formatUsage(r.TotalUsage), "roundtable "+string(b.ID))
}

func (r recordRenderer) writeSummary(body *card.Builder) {
	if renderer := newSummaryRenderer(r.branch, r.log); r.branch.Kind == rt.KindRoundtable && len(renderer.Answers) > 0 {
		body.WriteParagraph("### Summary of the debate")
		renderer.write(body, fullDetail)
	}
}

func (r recordRenderer) writeVotes(body *card.Builder) {
	if slices.ContainsFunc(r.Items, func(i rt.Item) bool { return i.Outcome.IsDecided() }) {
		body.WriteParagraph("### Decisions")
		writeItems(body, r.log, r.Items, rt.Outcome.IsDecided)
	}
	if len(filterByOutcome(r.Items, rt.Deferred)) > 0 {
		body.WriteParagraph("### Deferred")
		writeItems(body, r.log, r.Items, func(verdict rt.Outcome) bool { return verdict == rt.Deferred })
	}
	var openItems card.Builder
	if writeItems(&openItems, r.log, r.Items, func(verdict rt.Outcome) bool { return !verdict.IsSettled() }) > 0 {
		body.WriteParagraph("### Still open\n\n%s", card.Markdown(openItems.String()))
	}
}

// writeEvidence writes the claims with their checks, then the citations that belong to no claim.
func (r recordRenderer) writeEvidence(body *card.Builder) {
	claims, seen := r.log.ListClaims(), map[string]bool{}
	for _, claim := range claims {
		for _, c := range claim.Citations {
			seen[c.FormatStatus()] = true
		}
	}
	if len(claims) > 0 && r.branch.Kind != rt.KindReview {
		body.WriteParagraph("### Claims")
		writeClaims(body, claims, rt.MaxMarkerChars, true)
	}
	var citations []card.Markdown
	for _, e := range r.log.FilterByKind(rt.EntryReply) {
		for _, c := range e.Reply.Citations {
			if !seen[c.FormatStatus()] {
				seen[c.FormatStatus()], citations = true, append(citations, card.Markdownf("%s (%s)", formatCitation(c), e.Author))
			}
		}
	}
	body.WriteList("### Evidence", citations)
	if len(seen) > 0 {
		body.WriteParagraph("“Found” says that the cited text is there, not that a claim is true.")
	}
}

// writeItems writes the items whose outcome satisfies match, and returns their count.
func writeItems(body *card.Builder, log rt.Log, items []rt.Item, match func(rt.Outcome) bool) (n int) {
	for _, item := range items {
		if !match(item.Outcome) {
			continue
		}
		n++
		if item.Outcome == rt.Deferred {
			body.WriteParagraph("%s **%s**", outcomeIcons[item.Outcome], formatItemName(item)) // the section heading states the outcome
		} else {
			body.WriteParagraph("%s", formatOutcome(item))
		}
		body.WriteQuote(item.Text)
		writeBallots(body, item)
		versions := log.ListVersions(item)
		writeVoteHistory(body, versions[len(versions)-1])
		for _, old := range versions[:len(versions)-1] {
			outcome := "revised before its vote ended"
			if old.Outcome != rt.Undecided {
				outcome = old.Outcome.DisplayName()
			}
			body.WriteParagraph("Version %d (%s) read:", old.Version, outcome)
			body.WriteQuote(old.Text)
			writeBallots(body, old.Item)
			writeVoteHistory(body, old)
		}
	}
	return n
}

// writeVoteHistory lists the ballots and outcomes of a version that later ones replaced, oldest first.
func writeVoteHistory(body *card.Builder, version rt.ItemVersion) {
	var listItems []card.Markdown
	for _, ballot := range version.ChangedBallots {
		listItems = append(listItems, card.Markdownf("Changed later: %s", formatBallot(ballot)))
	}
	for _, closing := range version.ClosedStates[:max(0, len(version.ClosedStates)-1)] {
		switch {
		case closing.Override == nil:
			listItems = append(listItems, card.Markdownf("The vote gave “%s”.", closing.Outcome.DisplayName()))
		case closing.Outcome == rt.Deferred:
			listItems = append(listItems, card.Markdownf("Deferred. %s", formatOverride(closing)))
		default:
			listItems = append(listItems, formatOverride(closing))
		}
	}
	body.WriteList("Before that, in order:", listItems)
}

// isDissent reports whether ballot opposes the outcome of item.
func isDissent(item rt.Item, ballot rt.Ballot) bool {
	return item.Outcome == rt.Approved && !slices.Contains([]reply.Choice{reply.Approve, reply.Choice(item.Chosen), reply.Abstain}, ballot.Choice) ||
		item.Outcome == rt.Rejected && (ballot.Choice == reply.Approve || ballot.Choice.IsOption())
}

// formatDissent returns one list item per ballot that opposed its item's outcome.
func formatDissent(items []rt.Item) (listItems []card.Markdown) {
	for _, item := range items {
		for _, ballot := range item.VisibleBallots() {
			if isDissent(item, ballot) {
				listItems = append(listItems, card.Markdownf("Item %d: %s", item.Number, formatBallot(ballot)))
			}
		}
	}
	return listItems
}

func formatPositions(positions []rt.Position) (listItems []card.Markdown) {
	for _, p := range positions {
		listItem := card.Markdownf("**%s**%s: %s", p.Participant, card.Markdown(selectStringIf(p.IsExcerpt, " (excerpt)")), p.Text)
		if p.InitialText != "" {
			listItem += card.Markdownf(" *Changed from:* %s", p.InitialText)
		}
		listItems = append(listItems, listItem)
	}
	return listItems
}
