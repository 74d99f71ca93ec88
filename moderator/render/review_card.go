package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

const (
	// maxReviewWords limits the body of a review's result card. It reserves 25 of 200 words for the footer, mentions and buttons.
	maxReviewWords = 175
	// extraFindingCount is the number of elements by which the list of findings may exceed the card's other lists.
	extraFindingCount = 2
)

func (rc Context) renderReviewResultCard(e rt.Entry) card.Card {
	b, review := rc.Branch, e.ReviewResult
	unresolved := review.UnresolvedFindings()
	result := card.Card{Body: string(fitToLimit(sizeLimit{maxReviewWords, math.MaxInt}, func(body *card.Builder, d detailLevel) {
		writeReviewVerdict(body, b.Review.Diff, review)
		writeShortVerdicts(body, d, review.ReviewerVerdicts, len(unresolved) == 0)
		body.WriteList("**Not read, so it cannot pass**", formatOmittedFiles(b.Review.Diff, d.listLength))
		writeMostSevereFindings(body, d, unresolved)
		writeFindingCounts(body, review)
	}))}
	switch {
	case b.Unattended && rc.Capabilities.AppendOnly:
		result.Footer = "For every finding: roundtable export " + string(b.ID)
	case b.Unattended || b.Review.ForImplementation:
		result.Buttons = []card.Button{rc.newDetailsButton("")}
	default:
		askButton := newButton(rc.newBranchTarget(), "Ask", card.StyleDefault, "ask %s", rt.AllKeyword)
		result.Mentions, result.Buttons = b.Moderators, append(rc.buildEndButtons(0), rc.newDetailsButton(""), askButton)
	}
	return result
}

// writeShortVerdicts writes the verdicts that prevent a pass first, with their reasons if includeReasons is true.
func writeShortVerdicts(body *card.Builder, d detailLevel, verdicts []rt.ReviewerVerdict, includeReasons bool) {
	isPass := func(v rt.ReviewerVerdict) bool { return v.Verdict == reply.VerdictPass }
	verdicts = append(slices.DeleteFunc(slices.Clone(verdicts), isPass), sliceutil.Filter(verdicts, isPass)...)
	body.WriteList("", formatList(d, verdicts, func(verdict rt.ReviewerVerdict) card.Markdown {
		verdict.Participant, verdict.Reason = formatName(verdict.Participant), selectStringIf(includeReasons && !isPass(verdict), d.formatExcerpt(verdict.Reason))
		return formatReviewerVerdict(verdict)
	}))
}

func writeMostSevereFindings(body *card.Builder, d detailLevel, findings []rt.Finding) {
	body.WriteList("**Findings**", formatList(detailLevel{listLength: d.listLength + extraFindingCount}, findings, func(finding rt.Finding) card.Markdown {
		excerpt, location := d.formatExcerpt(finding.Text), card.Markdown("")
		if len(finding.Citations) > 0 && !strings.Contains(excerpt, finding.Citations[0].RawPath) {
			location = card.FormatCode(truncateWords(finding.Citations[0].FormatLocation(), minReadableWords)) + " "
		}
		missing, _ := partitionCitations(finding.Citations)
		return card.Markdownf("**%s** %s (%s): %s%s%s", finding.Label(), formatSeverityAndStatus(finding), formatNames(finding.ListFinders(), maxListLength),
			location, excerpt, card.Markdown(selectStringIf(len(missing) > 0, " 🚫 citation not found")))
	}))
}

// formatSeverityAndStatus returns the severity and the status of finding, such as "major, confirmed".
func formatSeverityAndStatus(finding rt.Finding) string {
	return selectStringIf(finding.Severity != "", string(finding.Severity)+", ") + string(finding.Status)
}

// writeFindingCounts writes counts for the data in review that only the details card lists.
func writeFindingCounts(body *card.Builder, review *rt.ReviewResult) {
	var fixedCount, previousCount, citationCount, foundCount int
	for _, finding := range review.ListFindings() {
		switch {
		case finding.Status == rt.FindingFixed:
			fixedCount++
		case finding.IsUnresolved():
			_, found := partitionCitations(finding.Citations)
			citationCount, foundCount = citationCount+len(finding.Citations), foundCount+len(found)
			if slices.ContainsFunc(finding.ListClaims(), rt.Claim.FromPreviousReview) {
				previousCount++
			}
		}
	}
	droppedCount := len(review.ListDroppedFindings())
	counts := joinWithDots(
		selectStringIf(droppedCount > 0, rt.Pluralize(droppedCount, "refuted finding")+" dropped"),
		selectStringIf(previousCount > 0, fmt.Sprint("Earlier findings that still stand: ", previousCount)),
		selectStringIf(fixedCount > 0, fmt.Sprint("Earlier findings that are fixed: ", fixedCount)),
		selectStringIf(citationCount > 0, fmt.Sprintf("%d of %s found", foundCount, rt.Pluralize(citationCount, "citation"))))
	if counts != "" {
		body.WriteParagraph("%s", counts)
	}
}
