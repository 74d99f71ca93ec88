package render

import (
	"fmt"
	"time"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// maxLinkTitleChars keeps a live card with decision links within one message.
const maxLinkTitleChars = 60

func formatDecisionLink(link rt.DecisionLink, resolveURL func(rt.Location) string) card.Markdown {
	label := "roundtable " + string(link.ID)
	if link.Title != "" {
		label = fmt.Sprintf("%s (id %s)", reply.Truncate(link.Title, maxLinkTitleChars), link.ID)
	}
	return card.FormatLink(label, resolveURL(link.Location))
}

// writeSupersededBy writes which decision replaced that of b, if any.
func writeSupersededBy(body *card.Builder, b *rt.Branch, resolveURL func(rt.Location) string) {
	if link := b.SupersededBy; link != nil {
		body.WriteParagraph("⚠️ **Superseded** on %s by %s.", link.LinkedAt.UTC().Format(time.DateOnly), formatDecisionLink(*link, resolveURL))
	}
}

// writeDecisionLinks writes the decision that replaced the branch's or, if there is none, the last one that the branch replaced.
func (rc Context) writeDecisionLinks(body *card.Builder) {
	b := rc.Branch
	writeSupersededBy(body, b, rc.resolveURL)
	if linkCount := len(b.Supersedes); linkCount > 0 && b.SupersededBy == nil {
		body.WriteParagraph("Supersedes %s%s.", formatDecisionLink(b.Supersedes[linkCount-1], rc.resolveURL),
			card.Markdown(selectStringIf(linkCount > 1, fmt.Sprintf(" and %d more", linkCount-1))))
	}
}

// buildSupersedeButtons returns a button for each related decision that the branch's decision could replace.
func (rc Context) buildSupersedeButtons() (buttons []card.Button) {
	if rc.Branch.CheckCanSupersede() != nil || rc.Branch.Unattended {
		return nil
	}
	for i, related := range rc.Branch.RelatedDecisions {
		if related.SupersededBy == nil {
			// Related decisions can share a title, and labels must be unique.
			label := "Supersede" + selectStringIf(len(rc.Branch.RelatedDecisions) > 1, fmt.Sprint(" ", i+1)) + ": " + related.Title
			buttons = append(buttons, newButton(rc.newBranchTarget(), label, card.StyleDefault, "supersede %s", related.ID))
		}
	}
	return buttons
}
