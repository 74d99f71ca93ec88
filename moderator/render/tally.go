package render

import (
	"fmt"
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// claimResultIcons lists the claim results in display order. Those that need user action are first.
var claimResultIcons = []struct {
	result rt.ClaimResult
	icon   card.Markdown
}{{rt.Contested, "⚔️"}, {rt.Refuted, "❌"}, {rt.Promoted, "✅"}, {rt.Unverified, "❔"}, {rt.Struck, "✂️"}}

func filterByResult(claims []rt.Claim, result rt.ClaimResult) []rt.Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c rt.Claim) bool { return c.Result != result })
}

func (rc Context) renderTallyCard(e rt.Entry) card.Card {
	round := e.RoundSnapshot
	var counts []string
	for _, r := range claimResultIcons {
		if n := len(filterByResult(round.Claims, r.result)); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, r.result))
		}
	}
	var body card.Builder
	body.WriteParagraph("**Tally of round %d:** %s", round.Number, rt.JoinWithAnd(counts))
	if round.HasTooFewChecks() {
		body.WriteLine("Too few checks came in for any claim to be promoted: that takes two.")
	}
	writeClaims(&body, sliceutil.Filter(round.Claims, isDisputed), 300, false)
	writeUndisputedWarnings(&body, sliceutil.Filter(round.Claims, func(c rt.Claim) bool { return !isDisputed(c) }))

	result := card.Card{Body: body.String(), Footer: "Counted by rule."}
	contested := filterByResult(round.Claims, rt.Contested)
	for _, claim := range contested[:min(len(contested), 5)] {
		target := command.Target{Branch: rc.Branch.ID, ClaimID: claim.ID}
		result.Buttons = append(result.Buttons, newButton(target, "Steer on "+claim.Label(), card.StyleDefault, "steer"),
			newButton(rc.newBranchTarget(), "Vote on "+claim.Label(), card.StyleDefault, "propose %s", claim.Label()))
	}
	result.Buttons = append(result.Buttons, rc.newDetailsButton(""))
	return result
}

// isDisputed reports whether c has a check with the stance reply.Refute or reply.Partly.
func isDisputed(c rt.Claim) bool {
	return len(c.ChecksWithStance(reply.Refute))+len(c.ChecksWithStance(reply.Partly)) > 0
}

// writeUndisputedWarnings names the claims with an unverified figure, and lists the checkers' citations that were not found.
func writeUndisputedWarnings(body *card.Builder, claims []rt.Claim) {
	var figureLabels []string
	var missing []card.Markdown
	for _, claim := range claims {
		if claim.HasUnverifiedFigure() {
			figureLabels = append(figureLabels, claim.Label())
		}
		for _, check := range claim.Checks {
			notFound, _ := partitionCitations(check.Citations)
			for _, citation := range notFound {
				missing = append(missing, card.Markdownf("%s (%s on %s)", formatCitation(citation), check.Checker, claim.Label()))
			}
		}
	}
	body.WriteList("", formatList(detailLevel{listLength: maxListedCitations}, missing, func(line card.Markdown) card.Markdown { return line }))
	if len(figureLabels) > 0 {
		body.WriteParagraph("🔢 No checker verified the figures in %s: recount at the source.", rt.JoinWithAnd(figureLabels))
	}
}

// writeClaims writes claims grouped by result. Unless isComplete is true, it omits the citations that were found, and lists
// a duplicate only by its label.
func writeClaims(body *card.Builder, claims []rt.Claim, chars int, isComplete bool) {
	for _, r := range claimResultIcons {
		var listItems []card.Markdown
		for _, group := range rt.GroupClaims(filterByResult(claims, r.result)) {
			listItem := formatClaim(group.Claim, chars, isComplete)
			for _, duplicate := range group.Duplicates {
				listItem += card.Markdownf("\n  - Same as %s (%s)", duplicate.Label(), duplicate.Author)
			}
			listItems = append(listItems, listItem)
			if isComplete {
				listItems = append(listItems, sliceutil.Map(group.Duplicates, func(c rt.Claim) card.Markdown { return formatClaim(c, chars, true) })...)
			}
		}
		body.WriteList(card.Markdownf("%s **%s**", r.icon, capitalize(string(r.result))), listItems)
	}
}

var stanceVerbs = map[reply.Stance]string{reply.Refute: "refutes", reply.Partly: "partly agrees", reply.Support: "supports", reply.Pass: "passes"}

func formatClaim(c rt.Claim, chars int, includeFound bool) card.Markdown {
	lines := []card.Markdown{card.Markdownf("**%s** (%s): %s", c.Label(), c.Author, reply.Truncate(c.Text, chars))}
	addCitations := func(citations []rt.Citation) {
		for _, citation := range citations {
			if includeFound || !citation.Found {
				lines = append(lines, formatCitation(citation))
			}
		}
	}
	addCitations(c.Citations)
	if c.Strike != nil {
		return card.JoinMarkdown(append(lines, card.Markdownf("Struck by %s: %s", c.Strike.Actor, c.Strike.Reason)), "\n  - ")
	}
	for _, stance := range []reply.Stance{reply.Refute, reply.Partly, reply.Support, reply.Pass} {
		for _, check := range c.ChecksWithStance(stance) {
			if stance == reply.Pass && (!includeFound || check.Reason == "") {
				continue
			}
			lines = append(lines, card.Markdownf("%s **%s**%s", check.Checker, stanceVerbs[stance], formatReasonSuffix(reply.Truncate(check.Reason, chars))))
			addCitations(check.Citations)
		}
	}
	switch {
	case c.HasConflictingNumbers():
		lines = append(lines, "🚨 **The refuters give different figures. Recount at the source.**")
	case c.HasUnverifiedFigure():
		lines = append(lines, "🔢 Rests on a figure: recount at the source.")
	}
	return card.JoinMarkdown(lines, "\n  - ")
}
