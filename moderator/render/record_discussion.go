package render

import (
	"fmt"
	"slices"

	"roundtable/moderator/card"
	"roundtable/rt"
)

func describeNote(note rt.SteeringNote) card.Markdown {
	listItem := card.Markdownf("Round %d, %s steered: %s", note.SteeringRound, note.Author, note.Text)
	if note.SteeringRound == 0 {
		listItem = card.Markdownf("%s steered, and no round followed: %s", note.Author, note.Text)
	}
	if note.Strike != nil {
		listItem += card.Markdownf(" (struck by %s: %s)", note.Strike.Actor, note.Strike.Reason)
	}
	return listItem
}

// writeDiscussion writes each synthesis in log, and each out-of-round question with its answers.
func writeDiscussion(body *card.Builder, log rt.Log) {
	for _, e := range log.FilterByKind(rt.EntryReply) {
		if e.Reply.Purpose == rt.PurposeSummarize {
			body.WriteParagraph("### Synthesis by %s, round %d", e.Author, e.Round)
			body.WriteQuote(e.Text)
		}
	}
	var questions card.Builder
	for _, e := range log {
		switch {
		case e.Kind == rt.EntryQuestion:
			questions.WriteParagraph("%s asked %s:", e.Author, rt.JoinWithAnd(e.Recipients))
		case e.Kind == rt.EntryReply && e.Reply.Purpose == rt.PurposeAnswer:
			questions.WriteParagraph("%s answered:", e.Author)
		default:
			continue
		}
		questions.WriteQuote(e.Text)
	}
	if questions.Len() > 0 {
		body.WriteParagraph("### Questions\n\n%s", card.Markdown(questions.String()))
	}
}

// listIncompleteTurns lists the turns that gave no answer, and the replies that were truncated, partly parsed, or written by a fallback or without code access.
func listIncompleteTurns(log rt.Log) (listItems []card.Markdown) {
	addIncompleteTurn := func(name, format string, args ...any) {
		if listItem := card.Markdownf("**%s** %s", name, fmt.Sprintf(format, args...)); !slices.Contains(listItems, listItem) {
			listItems = append(listItems, listItem)
		}
	}
	lastEndings := map[int]int{} // by round number, since a retry ends a round again
	for _, e := range log.FilterByKind(rt.EntryRoundEnded) {
		lastEndings[e.RoundSnapshot.Number] = e.Seq
	}
	for _, e := range log {
		if e.Kind == rt.EntryRoundEnded && lastEndings[e.RoundSnapshot.Number] == e.Seq {
			for _, name := range e.RoundSnapshot.UnansweredNames() {
				addIncompleteTurn(name, "gave no answer in round %d.", e.RoundSnapshot.Number)
			}
		}
		if e.Reply == nil {
			continue
		}
		if e.Reply.FromFallback {
			addIncompleteTurn(e.Author, "answered through the fallback %s%s.", e.Reply.Model, selectStringIf(e.Kind == rt.EntryReply && e.Round > 0, fmt.Sprintf(" in round %d", e.Round)))
		}
		if e.Reply.UsedOutline {
			addIncompleteTurn(e.Author, "read the material with tools, because it did not fit its context window.")
		}
		if e.Reply.NoAccessReason != "" {
			addIncompleteTurn(e.Author, "had no code access: %s", e.Reply.NoAccessReason)
		}
		if e.Kind == rt.EntryReply && e.Reply.Truncated {
			addIncompleteTurn(e.Author, "was cut off in round %d.", e.Round)
		}
		if e.Reply.OmittedCount > 0 {
			addIncompleteTurn(e.Author, "had %s in round %d.", describeOmitted(e.Reply), e.Round)
		}
	}
	return listItems
}

func describeOmitted(r *rt.Reply) string {
	return selectStringIf(r.OmittedCount > 0, fmt.Sprintf("%d claims or proposals over the limit, not read", r.OmittedCount))
}

// formatPositionsWithConfidence returns the latest position of each of participants, with its Reply.Confidence and
// Reply.WouldChangeIf.
func formatPositionsWithConfidence(log rt.Log, participants []rt.ParticipantState) []card.Markdown {
	positions := log.LatestPositions(participants)
	listItems := formatPositions(positions)
	for i, position := range positions {
		latest := findLatestReply(log, position.Participant)
		if latest != nil && latest.Confidence != "" {
			listItems[i] += card.Markdownf("\n  - Confidence: %s", latest.Confidence)
		}
		if latest != nil && latest.WouldChangeIf != "" {
			listItems[i] += card.Markdownf("\n  - Would change if: %s", latest.WouldChangeIf)
		}
	}
	return listItems
}

// writeProposalChecks writes each stance that a checker took on a proposal or a position.
func writeProposalChecks(body *card.Builder, log rt.Log) {
	var listItems []card.Markdown
	for _, e := range log.FilterByKind(rt.EntryRoundEnded) {
		for _, proposal := range e.RoundSnapshot.Proposals {
			listItem := card.Markdownf("Round %d, by %s: %s", e.Round, proposal.Author, proposal.Text)
			for _, check := range proposal.Checks {
				listItem += card.Markdownf("\n  - %s **%s**%s", check.Checker, stanceVerbs[check.Stance], formatReasonSuffix(check.Reason))
			}
			if len(proposal.Checks) > 0 {
				listItems = append(listItems, listItem)
			}
		}
	}
	body.WriteList("### Checks of the answers", listItems)
}
