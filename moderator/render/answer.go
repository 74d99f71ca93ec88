package render

import (
	"fmt"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/rt/summary"
)

// summaryLimit reserves space for the last lines of a moderator prompt card, which is limited to 150 words and one Discord
// message.
var summaryLimit = sizeLimit{words: 130, chars: 1_250}

// summaryRenderer renders the leading answer, Reasons and Doubts of a summary.Summary.
type summaryRenderer struct {
	summary.Summary
	positions []rt.Position
	// lowConfidenceNames lists the participants whose latest stated confidence is low.
	lowConfidenceNames []string
	// isCompact shortens the answers and their objections, which leaves more words for the other excerpts.
	isCompact bool
}

func newSummaryRenderer(b *rt.Branch, log rt.Log) summaryRenderer {
	r := summaryRenderer{Summary: summary.Build(b, log), positions: log.LatestPositions(b.Participants)}
	for _, name := range b.ParticipantNames() {
		if latest := findLatestReply(log, name); latest != nil && latest.Confidence == "low" {
			r.lowConfidenceNames = append(r.lowConfidenceNames, name)
		}
	}
	return r
}

// findLatestReply returns the last reply of participant in a round, or nil.
func findLatestReply(log rt.Log, participant string) *rt.Reply {
	for _, e := range slices.Backward(log) {
		if e.Kind == rt.EntryReply && e.Author == participant && e.Reply.Purpose == rt.PurposeSpeak {
			return e.Reply
		}
	}
	return nil
}

// SummaryText returns the summary of a roundtable as Markdown. It is empty before the first answer, and for other kinds of branch.
func SummaryText(b *rt.Branch, log rt.Log) card.Markdown {
	if b.Kind != rt.KindRoundtable {
		return ""
	}
	return newSummaryRenderer(b, log).render(summaryLimit)
}

// AnswersText returns the part of SummaryText that states the leading answer and the other side.
func AnswersText(b *rt.Branch, log rt.Log) card.Markdown {
	if b.Kind != rt.KindRoundtable {
		return ""
	}
	return fitToLimit(summaryLimit, newSummaryRenderer(b, log).writeAnswers)
}

// render fits the summary to limit. If its excerpts would be shorter than minFragmentWords, it omits r.Reasons, so that the
// disagreement, the doubts and the questions stay intelligible.
func (r summaryRenderer) render(limit sizeLimit) card.Markdown {
	if !limit.allows(renderAtDetailLevel(r.write, detailLevel{1, minFragmentWords})) {
		r.Reasons, r.isCompact = nil, true
	}
	return fitToLimit(limit, r.write)
}

func (r summaryRenderer) write(body *card.Builder, d detailLevel) {
	r.writeAnswers(body, d)
	body.WriteList("**Checked reasons**", formatList(d, r.Reasons[:min(len(r.Reasons), d.listLength)], func(g rt.ClaimGroup) card.Markdown {
		return card.Markdownf("%s: %s", g.Label(), d.formatExcerpt(g.Text))
	}))
	body.WriteList("**In doubt**", formatList(d, r.Doubts, func(g rt.ClaimGroup) card.Markdown { return formatDisputedClaim(g.Claim, d) }))
	body.WriteList("**Questions for you**", formatList(d, r.Questions, func(q summary.Question) card.Markdown {
		return card.Markdownf("%s: %s", formatName(q.Participant), d.formatExcerpt(q.Text))
	}))
	if caveats := r.formatCaveats(); caveats != "" {
		body.WriteParagraph("%s", caveats)
	}
}

// hasCrossCheckStance reports whether any participant has a stance on another's answer. If not, distinct r.Answers do not imply
// disagreement.
func (r summaryRenderer) hasCrossCheckStance() bool {
	return slices.ContainsFunc(r.Answers, func(a summary.Answer) bool {
		return len(a.Objections) > 0 || !slices.Equal(a.Backers, []string{a.Author})
	})
}

func (r summaryRenderer) writeAnswers(body *card.Builder, d detailLevel) {
	if len(r.Answers) == 0 {
		return
	}
	// An answer's word limit is a multiple of d.excerptWords, and a tie always displays several answers.
	answerLevel, leaderLevel := d, d
	if d != fullDetail {
		answerLevel, leaderLevel = detailLevel{maxListLength, 3 * d.excerptWords}, detailLevel{1, 5 * d.excerptWords}
	}
	if r.isCompact {
		answerLevel.excerptWords = 2 * d.excerptWords
	}
	leader := r.Answers[0]
	backing := fmt.Sprintf("%d of %d", len(leader.Backers), r.ParticipantCount)
	switch {
	case len(r.Answers) > 1 && !r.hasCrossCheckStance():
		body.WriteList(card.Markdownf("**%d answers, not compared**", len(r.Answers)), formatList(answerLevel, r.Answers, func(a summary.Answer) card.Markdown {
			if a = r.preferPosition(a, answerLevel); a.ProposalID == 0 {
				return card.Markdownf("%s%s: %s", formatName(a.Author), card.Markdown(selectStringIf(a.IsExcerpt, " (excerpt)")), answerLevel.formatExcerpt(a.Text))
			}
			return formatAnswer(a, answerLevel)
		}))
	case r.hasTieWithDifferentBackers():
		tied := append([]summary.Answer{leader}, r.Tied...)
		body.WriteList(card.Markdownf("**Split, and a tie: %d answers, each backed by %s**", len(tied), backing),
			formatList(answerLevel, tied, func(a summary.Answer) card.Markdown { return formatAnswer(a, answerLevel) }))
	case r.OtherSide != nil || len(leader.Objections) > 0:
		body.WriteParagraph("**Split: %s back** %s%s", backing, formatAnswer(leader, answerLevel), r.formatTieSuffix())
		if r.OtherSide != nil {
			body.WriteParagraph("**Other side:** %s", formatAnswer(*r.OtherSide, answerLevel))
		}
		body.WriteList("", formatList(d, r.listObjections(), func(c rt.ClaimCheck) card.Markdown {
			return card.Markdownf("%s %s%s", formatName(c.Checker), selectStringIf(c.Stance == reply.Partly, "partly agrees")+selectStringIf(c.Stance != reply.Partly, "objects"), formatReasonSuffix(d.formatExcerpt(c.Reason)))
		}))
	default:
		body.WriteParagraph("**%s back%s** %s%s", backing, selectStringIf(len(leader.Backers) == 1, "s"), formatAnswer(leader, leaderLevel), r.formatTieSuffix())
	}
}

// listObjections returns the objections to r.Answers[0]. If r.isCompact, it omits those by the backers of r.OtherSide, whose
// answer is already displayed.
func (r summaryRenderer) listObjections() []rt.ClaimCheck {
	return sliceutil.Filter(r.Answers[0].Objections, func(c rt.ClaimCheck) bool {
		return !r.isCompact || r.OtherSide == nil || !slices.Contains(r.OtherSide.Backers, c.Checker)
	})
}

// hasTieWithDifferentBackers reports whether any element of r.Tied has different Backers than r.Answers[0].
func (r summaryRenderer) hasTieWithDifferentBackers() bool {
	return slices.ContainsFunc(r.Tied, func(a summary.Answer) bool { return !slices.Equal(a.Backers, r.Answers[0].Backers) })
}

// formatTieSuffix lists the labels of r.Tied, whose Backers equal those of r.Answers[0]. Their text is omitted because it is
// usually a paraphrase.
func (r summaryRenderer) formatTieSuffix() card.Markdown {
	if len(r.Tied) == 0 {
		return ""
	}
	return card.Markdownf(" (A tie with %s, which the same participants back.)", formatNames(sliceutil.Map(r.Tied, formatAnswerLabel), maxListLength))
}

func formatAnswerLabel(a summary.Answer) string {
	if a.ProposalID != 0 {
		return rt.Proposal{ID: a.ProposalID}.Label()
	}
	return formatName(a.Author) + "'s " + selectStringIf(a.IsExcerpt, "reply") + selectStringIf(!a.IsExcerpt, "position")
}

// preferPosition replaces a.Text with the position of a.Author if a.Text exceeds d.excerptWords and the position is shorter.
func (r summaryRenderer) preferPosition(a summary.Answer, d detailLevel) summary.Answer {
	position := sliceutil.Find(r.positions, func(p rt.Position) bool { return p.Participant == a.Author && !p.IsExcerpt })
	hasOtherAnswer := slices.ContainsFunc(r.Answers, func(other summary.Answer) bool { return other.Author == a.Author && other.ProposalID != a.ProposalID })
	if position != nil && !hasOtherAnswer && countWords(a.Text) > max(d.excerptWords, countWords(position.Text)) {
		a.ProposalID, a.Text = 0, position.Text
	}
	return a
}

// formatAnswer returns the label, backers and text of a, such as "P2 (ann and bob): Add a replica."
func formatAnswer(a summary.Answer, d detailLevel) card.Markdown {
	label := formatAnswerLabel(a)
	if a.ProposalID != 0 || !slices.Equal(a.Backers, []string{a.Author}) {
		label += " (" + formatNames(a.Backers, max(maxListLength, d.listLength)) + ")"
	}
	return card.Markdownf("%s: %s", label, d.formatExcerpt(a.Text))
}

func formatDisputedClaim(c rt.Claim, d detailLevel) card.Markdown {
	caveats := c.ChecksWithStance(reply.Partly)
	if c.Result == rt.Contested || c.Result == rt.Refuted || len(caveats) == 0 {
		return card.Markdownf("%s, %s: %s", c.Label(), string(c.Result), d.formatExcerpt(c.Text))
	}
	return card.Markdownf("%s, partly true: %s *Caveat:* %s", c.Label(), d.formatExcerpt(c.Text), d.formatExcerpt(caveats[0].Reason))
}

// formatCaveats returns the warnings that apply to all of r.Summary.
func (r summaryRenderer) formatCaveats() string {
	if len(r.Answers) == 0 {
		return ""
	}
	return rt.CollapseWhitespace(strings.Join([]string{
		selectStringIf(!r.IsChecked && r.UncheckedCount == 0, "Not cross-checked."),
		selectStringIf(r.UncheckedCount > 0, "Unchecked: "+rt.Pluralize(r.UncheckedCount, "claim")+"."),
		selectStringIf(len(r.lowConfidenceNames) > 0, "Low confidence: "+formatNames(r.lowConfidenceNames, 2)+"."),
		selectStringIf(r.IsSingleModel, "The panel is all one model."),
	}, " "))
}

// findLeadingProposal returns the ProposalID of r.Answers[0], or 0 if there is none or answers with different Backers are tied.
func (r summaryRenderer) findLeadingProposal() int {
	if len(r.Answers) == 0 || r.hasTieWithDifferentBackers() || len(r.Tied) > 0 && !r.hasCrossCheckStance() {
		return 0
	}
	return r.Answers[0].ProposalID
}
