package render

import (
	"cmp"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// QuestionOffer renders the private card that suggests sending a comment as a question to participant. Its button resumes the
// input stored under id.
func QuestionOffer(b *rt.Branch, participant, id string) *card.Card {
	action := command.Target{Branch: b.ID, PendingInputID: id}.EncodeAction(command.ResumeUnchanged)
	return &card.Card{
		Body:    string(card.Markdownf("%s does not answer comments. Send yours as a question?", participant)),
		Buttons: []card.Button{{Label: "Ask " + participant, Style: card.StylePrimary, Action: action, CommandText: "ask " + participant + " TEXT"}},
	}
}

// Summary renders the items and the leading answer of a branch.
func Summary(rc Context) card.Card {
	b := rc.Branch
	var body card.Builder
	body.WriteParagraph("**%s** · %s", card.FormatLink(b.Title(), rc.ThreadURL), FormatBranchStatus(b))
	writeSupersededBy(&body, b, rc.resolveURL)
	if len(b.Items) > 0 {
		body.WriteParagraph("%s", formatChannelItems(b.Items, summaryLimit.chars))
	}
	if b.Kind == rt.KindRoundtable {
		body.WriteParagraph("%s", cmp.Or(SummaryText(b, rc.Log), "No participant has answered yet."))
	}
	return card.Card{Body: body.String(), Buttons: []card.Button{rc.newDetailsButton("")}}
}
