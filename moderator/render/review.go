package render

import (
	"cmp"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

var verdictIcons = map[reply.Verdict]card.Markdown{reply.VerdictPass: "✅", reply.VerdictConditional: "⚠️", reply.VerdictFail: "❌"}

func formatShortCommit(commit string) card.Markdown {
	return card.FormatCode(rt.Revision{Commit: commit}.ShortCommit())
}

func describeDiff(diff rt.Diff) card.Markdown {
	return card.Markdownf("%s, from %s to %s", rt.Pluralize(diff.FileCount, "file"), formatShortCommit(diff.Base), formatShortCommit(diff.Head.Commit))
}

func formatOmittedFiles(diff rt.Diff, limit int) (listItems []card.Markdown) {
	for _, omitted := range diff.OmittedFiles[:min(len(diff.OmittedFiles), limit)] {
		listItems = append(listItems, card.Markdownf("%s: %s", card.FormatCode(reply.Truncate(omitted.Name, 80)), omitted.Reason))
	}
	if more := len(diff.OmittedFiles) + diff.UnlistedCount - len(listItems); more > 0 {
		listItems = append(listItems, card.Markdownf("and %d more", more))
	}
	return listItems
}

func formatReviewerVerdict(verdict rt.ReviewerVerdict) card.Markdown {
	return card.Markdownf("**%s** (%s) · %s%s", verdict.Participant, string(verdict.Role), cmp.Or(string(verdict.Verdict), "no verdict"), formatReasonSuffix(verdict.Reason))
}

func writeReviewerVerdicts(body *card.Builder, diff rt.Diff, review *rt.ReviewResult) {
	body.WriteList("", sliceutil.Map(review.ReviewerVerdicts, formatReviewerVerdict))
	body.WriteList("**Not read, so it cannot pass**", formatOmittedFiles(diff, 30))
}

func writeReviewVerdict(body *card.Builder, diff rt.Diff, review *rt.ReviewResult) {
	body.WriteParagraph("%s **Review of %s: %s** · %s", verdictIcons[review.Verdict], diff.Ref, string(review.Verdict), describeDiff(diff))
}

// writeReviewResult writes the verdict, the reviewers' verdicts and all findings, including the dropped ones.
func writeReviewResult(body *card.Builder, diff rt.Diff, review *rt.ReviewResult) {
	writeReviewVerdict(body, diff, review)
	writeReviewerVerdicts(body, diff, review)

	var newFindings, unresolved, fixed []card.Markdown
	for _, finding := range review.ListFindings() {
		switch listItem := formatFinding(finding); {
		case finding.Status == rt.FindingFixed:
			fixed = append(fixed, listItem)
		case slices.ContainsFunc(finding.ListClaims(), rt.Claim.FromPreviousReview):
			unresolved = append(unresolved, listItem)
		default:
			newFindings = append(newFindings, listItem)
		}
	}
	body.WriteList("**Findings**", newFindings)
	body.WriteList("**Earlier findings that still stand**", unresolved)
	body.WriteList("**Earlier findings that are fixed**", fixed)
	body.WriteList("**Dropped findings**", sliceutil.Map(review.ListDroppedFindings(), formatFinding))
}

// formatFinding returns finding and its duplicates, with their citations and checks.
func formatFinding(finding rt.Finding) card.Markdown {
	listItem := card.Markdownf("%s · %s", capitalize(formatSeverityAndStatus(finding)), formatClaim(finding.Claim, rt.MaxMarkerChars, true))
	for _, duplicate := range finding.Duplicates {
		listItem += "\n  - Same as " + card.Markdown(strings.ReplaceAll(string(formatClaim(duplicate, rt.MaxMarkerChars, true)), "\n", "\n  "))
	}
	return listItem
}

// renderImplementationResultCard renders the review result at which an implementation waits for user input.
func (rc Context) renderImplementationResultCard(e rt.Entry) card.Card {
	var body card.Builder
	switch review := card.FormatLink("review", rc.resolveURL(*e.ReviewLocation)); e.ReviewResult.Verdict {
	case reply.VerdictPass:
		body.WriteParagraph("✅ **The change passed** its %s. Apply the latest patch above with %s.", review, card.FormatCode("git am"))
	case reply.VerdictFail:
		body.WriteParagraph("❌ **The change failed** its %s, and the work stops for a person. Rework gives it %d more tries.", review, rt.MaxFailedReviews)
	default:
		body.WriteParagraph("⚠️ **The change neither passed nor failed** its %s, so the work stops for a person.", review)
	}
	patches := rc.Log[:e.Seq].FilterByKind(rt.EntryPatch)
	writeReviewerVerdicts(&body, *patches[len(patches)-1].Diff, e.ReviewResult)
	writeMostSevereFindings(&body, detailLevel{maxListLength, maxExcerptWords}, e.ReviewResult.UnresolvedFindings())
	return card.Card{Body: body.String(), Mentions: rc.Branch.Moderators, Buttons: rc.buildChatButtons()}
}

func (rc Context) renderAssignmentCard(e rt.Entry) card.Card {
	switch {
	case e.ReviewLocation != nil:
		return rc.renderTaskCard(e, card.Markdownf("🛠️ **Back to %s for rework,** after a failed %s", e.Recipients[0], card.FormatLink("review", rc.resolveURL(*e.ReviewLocation))))
	case e.Text != "":
		return rc.renderTaskCard(e, card.Markdownf("🛠️ **Back to %s for rework,** from %s", e.Recipients[0], e.Author))
	}
	return rc.renderTaskCard(e, card.Markdownf("🛠️ **%s implements item %d**", e.Recipients[0], rc.Branch.Implementation.Item))
}

func renderPatchCard(e rt.Entry) card.Card {
	var body card.Builder
	body.WriteParagraph("📦 **Committed on %s:** %s. Its review opens in a thread of its own.", card.FormatCode(e.Diff.Ref), describeDiff(*e.Diff))
	if e.Unfinished {
		body.WriteParagraph("⚠️ **%s was cut off, so this work may be unfinished.** The reviewers are told so.", e.Author)
	}
	body.WriteList("Left out:", formatOmittedFiles(*e.Diff, 10))
	return card.Card{Body: body.String(), File: &card.File{Name: e.Diff.Head.ShortCommit() + ".patch", Content: e.Text}}
}
