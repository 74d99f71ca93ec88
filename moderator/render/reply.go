package render

import (
	"fmt"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// maxListedCitations limits the citations that are listed under a reply as not found. The footer counts all.
const maxListedCitations = 8

func (rc Context) renderReplyCard(e rt.Entry) card.Card {
	r := e.Reply
	var body card.Builder
	body.WriteString(card.CloseCodeFence(e.Text))
	if r.PreviousPosition != "" {
		body.WriteParagraph("🔄 **Changed position.** Before: %s", truncateWords(r.PreviousPosition, minReadableWords))
	}
	missing, found := partitionCitations(r.Citations)
	body.WriteList("", formatList(detailLevel{listLength: maxListedCitations}, missing, formatCitation))

	result := card.Card{Speaker: e.Author, Body: body.String(), Footer: joinWithDots(
		selectStringIf(r.Scripted, "scripted, not a model"),
		selectStringIf(r.FromFallback, "by the fallback "+reply.Truncate(r.Model, 40)),
		selectStringIf(!rc.Branch.Kind.IsOneToOne(), formatReplyContext(e)),
		selectStringIf(len(r.ReferencedParticipants) > 0, "answers "+rt.JoinWithAnd(r.ReferencedParticipants)),
		selectStringIf(r.Truncated, "cut off at the model's limit"),
		selectStringIf(r.UsedOutline, "long material, read with tools"),
		selectStringIf(r.NoAccessReason != "", "no code access"),
		describeOmitted(r),
		selectStringIf(len(r.Citations) > 0, fmt.Sprintf("%d of %s found", len(found), rt.Pluralize(len(r.Citations), "citation"))),
		selectStringIf(len(r.FilesRead) > 0, rt.Pluralize(len(r.FilesRead), "file")+" opened"),
		formatClaimRange(r.Claims),
	)}
	if rc.Branch.Kind.IsOneToOne() && r.Purpose == rt.PurposeAnswer {
		result.Buttons = rc.buildChatButtons()
	}
	for _, p := range r.Proposals {
		label := "Vote on " + p.Label() + selectStringIf(len(r.Proposals) > 1, ": "+rt.CollapseWhitespace(p.Text))
		result.Buttons = append(result.Buttons, newButton(rc.newBranchTarget(), label, card.StyleDefault, "propose %s", p.Label()))
	}
	return result
}

func formatReplyContext(e rt.Entry) string {
	if e.Reply.Purpose == rt.PurposeAnswer {
		return "to the moderator's question"
	}
	return joinWithDots(fmt.Sprintf("round %d", e.Round), string(e.Reply.Role))
}

func formatClaimRange(claims []rt.Claim) string {
	switch len(claims) {
	case 0:
		return ""
	case 1:
		return "claim " + claims[0].Label()
	}
	return "claims " + claims[0].Label() + " to " + claims[len(claims)-1].Label()
}

func partitionCitations(citations []rt.Citation) (missing, found []rt.Citation) {
	for _, c := range citations {
		if c.Found {
			found = append(found, c)
		} else {
			missing = append(missing, c)
		}
	}
	return missing, found
}

// formatCitation returns the location of c, whether it was found, and a prefix of the cited lines.
func formatCitation(c rt.Citation) card.Markdown {
	location, lines := card.FormatCode(reply.Truncate(c.FormatLocation(), 120)), card.FormatCode(reply.Truncate(rt.CollapseWhitespace(c.Lines), 120))
	switch {
	case c.Found && rt.IsBlank(c.Lines):
		return card.Markdownf("📎 %s found, and blank", location)
	case c.Found:
		return card.Markdownf("📎 %s found: %s", location, lines)
	case rt.IsBlank(c.Lines):
		return card.Markdownf("🚫 %s **not found**: %s", location, c.Problem)
	}
	return card.Markdownf("🚫 %s **not found**: %s. It reads %s", location, c.Problem, lines)
}
