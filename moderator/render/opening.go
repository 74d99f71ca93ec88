package render

import (
	"cmp"
	"unicode/utf8"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/rt/summary"
)

func (rc Context) renderOpeningCard() card.Card {
	b := rc.Branch
	var body, setup card.Builder
	var result card.Card
	body.WriteParagraph("🏛️ **%s** · %s", capitalize(string(b.Kind)), joinWithDots(selectStringIf(b.Kind != rt.KindReview, string(b.Mode)), "moderated by "+reply.Truncate(JoinNames(b.Moderators), 100)))
	if b.ParentRef != nil {
		body.WriteLine("A branch of %s", card.FormatLink(b.ParentRef.Title, rc.resolveURL(b.ParentRef.Location)))
	}
	body.WriteQuote(reply.Truncate(b.Topic, rt.MaxLiveTextChars))
	rc.writeDecisionLinks(&body)
	if b.Kind == rt.KindReview {
		body.WriteParagraph("%s", describeDiff(b.Review.Diff))
	}
	if !b.RunState.AcceptsTurns() || b.Kind == rt.KindImplementation {
		body.WriteParagraph("**%s**", FormatBranchStatus(b))
		if rc.RecordURL != "" {
			body.WriteLine("%s", card.FormatLink("Read the record", rc.RecordURL))
		}
	}
	if b.RunState.AcceptsTurns() && !rc.Capabilities.AppendOnly && b.Kind == rt.KindRoundtable {
		result.Footer = "To add your view for the next round, use Comment. To have a ballot, Join."
		if rc.Capabilities.ReceivesThreadReplies {
			result.Footer = "Replies in this thread reach the next round as comments. To have a ballot, Join."
		}
		result.Buttons = append(rc.buildCommentButton(), newButton(rc.newBranchTarget(), "Join", card.StyleDefault, "join"))
	}

	rc.writeBranchConfig(&setup)
	maxAnswerChars := maxLiveCardChars
	if rc.compact {
		maxAnswerChars -= utf8.RuneCountInString(body.String() + "\n\n\n\n" + setup.String() + result.Footer)
	}
	// An AppendOnly platform prints this card once, and displays the summary on later cards.
	if answer := rc.renderChannelAnswer(maxAnswerChars); answer != "" && !rc.Capabilities.AppendOnly {
		body.WriteParagraph("%s", answer)
	}
	body.WriteParagraph("%s", card.Markdown(setup.String()))
	result.Body = body.String()
	return result
}

// isAnswerPrioritized reports whether rc.compact is set and the opening card must reserve space for an answer.
func (rc Context) isAnswerPrioritized() bool {
	b := rc.Branch
	return rc.compact && b.Kind == rt.KindRoundtable && (b.Counters.ReplyCount > 0 || len(b.Items) > 0)
}

// writeBranchConfig writes the participants of rc.Branch and the material that they can read.
func (rc Context) writeBranchConfig(body *card.Builder) {
	b := rc.Branch
	rc.writeParticipants(body)
	writeDocuments(body, b, rc.compact)
	if !b.RunState.AcceptsTurns() {
		return
	}
	if summary.Build(b, nil).IsSingleModel && !rc.hasChannelSummary() {
		body.WriteParagraph("All participants share one model, so they will share its errors.")
	}
	rc.writeAccess(body)
	if b.Kind == rt.KindReview {
		body.WriteList("Not read, so it cannot pass:", formatOmittedFiles(b.Review.Diff, 5))
	}
	if !rc.isAnswerPrioritized() {
		body.WriteList("Related decisions:", formatSearchResults(b.RelatedDecisions, rc.resolveURL, 80))
	}
}

func describeAccess(b *rt.Branch) string {
	if b.Revision == nil {
		return "no code access"
	}
	return b.Revision.Project + " at commit " + b.Revision.ShortCommit()
}

func (rc Context) writeParticipants(body *card.Builder) {
	b := rc.Branch
	if rc.compact {
		names := rt.JoinWithAnd(b.ParticipantNames())
		if rc.isAnswerPrioritized() {
			names = formatNames(b.ParticipantNames(), maxListLength)
		}
		body.WriteParagraph("At the table%s: %s.", selectStringIf(b.HasScriptedParticipant(), ", some of them scripted"), names)
		return
	}
	var participants []card.Markdown
	for _, participant := range b.Participants {
		participants = append(participants, formatParticipant(participant, b.Revision != nil)+card.Markdown(selectStringIf(!participant.IsOnline() && b.RunState.AcceptsTurns(), " · offline")))
	}
	body.WriteList("", participants)
}

func formatParticipant(p rt.ParticipantState, hasProject bool) card.Markdown {
	details := joinWithDots(string(p.Role), selectStringIf(p.Model != p.Name, reply.Truncate(p.Model, 40)),
		selectStringIf(len(p.FormerModels) > 0, "earlier "+reply.Truncate(rt.JoinWithAnd(p.FormerModels), 80)), selectStringIf(p.Blind, "blind"),
		selectStringIf(hasProject && p.NoAccessReason == "" && p.DraftDir != "", "drafts from "+reply.Truncate(p.DraftDir, 40)))
	return card.Markdownf("**%s**%s%s", p.Name, card.Markdown(selectStringIf(details != "", " · ")), details)
}

// writeAccess writes the project revision that the participants read, or why there is none.
func (rc Context) writeAccess(body *card.Builder) {
	b := rc.Branch
	revision := b.Revision
	switch {
	case revision != nil:
		body.WriteParagraph("They read **%s** at commit %s%s.%s", revision.Project, card.FormatCode(revision.ShortCommit()), card.Markdown(selectStringIf(revision.Branch != "", " on "+string(card.FormatCode(revision.Branch)))),
			card.Markdown(selectStringIf(revision.Dirty, " Uncommitted changes are left out.")))
		if revision.BehindCount > 0 {
			body.WriteLine("Its upstream is %s ahead, which they do not see.", rt.Pluralize(revision.BehindCount, "commit"))
		}
		rc.writeNoAccessParticipants(body)
	case b.NoAccessReason != "":
		body.WriteParagraph("No code access: %s", b.NoAccessReason)
	case rc.isAnswerPrioritized():
		body.WriteParagraph("No code access.")
	default:
		body.WriteParagraph("No code access. To give it, add this to the bot's config:")
		body.WriteParagraph("```toml\n[projects.NAME]\npath = \"/path/to/checkout\"\nchannels = [%q]\n```", card.Markdown(b.Location.Channel))
	}
}

// writeNoAccessParticipants lists the participants whose engines cannot read the project.
func (rc Context) writeNoAccessParticipants(body *card.Builder) {
	var withoutAccess []rt.ParticipantState
	for _, participant := range rc.Branch.Participants {
		if participant.NoAccessReason = cmp.Or(participant.NoAccessReason, participant.LastNoAccessReason); participant.NoAccessReason != "" {
			withoutAccess = append(withoutAccess, participant)
		}
	}
	if rc.compact && len(withoutAccess) > 1 {
		body.WriteLine("**%s** and %d more have no code access: %s", withoutAccess[0].Name, len(withoutAccess)-1, withoutAccess[0].NoAccessReason)
		return
	}
	for _, participant := range withoutAccess {
		body.WriteLine("**%s** has no code access: %s", participant.Name, participant.NoAccessReason)
	}
}
