// Package render builds the cards, forms and exports that users read from a branch's state and log.
package render

import (
	"cmp"
	"unicode/utf8"

	"roundtable/moderator/card"
	"roundtable/rt"
)

// Context holds all input for rendering a card.
type Context struct {
	Branch       *rt.Branch
	Log          rt.Log
	Capabilities PlatformCapabilities
	// Previews holds the partial output of running turns.
	Previews map[rt.TurnID]rt.Preview
	// ThreadURL and RecordURL are empty if there is no link target.
	ThreadURL, RecordURL string
	// LocationURL, if non-nil, returns the URL of another branch's thread.
	LocationURL func(rt.Location) string

	// ShowsCurrentState is true for a UI that renders the whole log again, and omits the partial tallies that are outdated.
	ShowsCurrentState bool

	// compact omits detail from a live card so that it fits in one message.
	compact bool
}

// ChannelContext holds all input for rendering a card about a channel's branches.
type ChannelContext struct {
	Viewer       rt.Person
	Capabilities PlatformCapabilities
	Branches     []Context
}

// Post renders the card for post. Only buttons and live cards depend on the current branch state, so a multi-message card
// renders identically after a restart.
func Post(post rt.Post, rc Context) card.Card {
	result := rc.renderEntry(post)
	inChat := !rc.Capabilities.AppendOnly && rc.Branch.Location.Platform != rt.Local
	if post.Card == rt.LiveCard && inChat && countChars(result) > maxLiveCardChars {
		rc.compact = true
		return rc.renderEntry(post)
	}
	return result
}

// A live card must fit in one message: 2,000 characters on Discord, less a margin for escaping.
const (
	maxLiveCardChars = 1_700
	mentionChars     = 23
)

func countChars(c card.Card) int {
	return utf8.RuneCountInString(c.Body+c.Footer) + mentionChars*len(c.Mentions)
}

func (rc Context) renderEntry(post rt.Post) card.Card {
	e := rc.Log[post.Entry-1]
	if post.Card == rt.TextCard {
		var body card.Builder
		body.WriteParagraph("**In full:**")
		body.WriteQuote(e.Text)
		return card.Card{Body: body.String()}
	}
	if post.Card == rt.SourceCard {
		return rc.renderSourceCard(e)
	}
	switch e.Kind {
	case rt.EntryBranchOpened:
		return rc.renderOpeningCard()
	case rt.EntryRoundStarted:
		return rc.renderRoundCard(e)
	case rt.EntryNoteQueued, rt.EntrySteeringNote:
		return rc.renderNoteCard(e)
	case rt.EntryComment:
		return renderQuoteCard(card.Markdownf("💬 **%s** comments", e.Author), e.Text)
	case rt.EntryQuestion:
		return rc.renderTaskCard(e, card.Markdownf("❓ **%s asks %s**", e.Author, rt.JoinWithAnd(e.Recipients)))
	case rt.EntryTaskAssigned:
		return rc.renderAssignmentCard(e)
	case rt.EntryPatch:
		return renderPatchCard(e)
	case rt.EntryReviewResult:
		if rc.Branch.Kind == rt.KindImplementation {
			return rc.renderImplementationResultCard(e)
		}
		return rc.renderReviewResultCard(e)
	case rt.EntryExport:
		return rc.renderExportCard(e)
	case rt.EntryReply:
		return rc.renderReplyCard(e)
	case rt.EntryTurnFailed:
		return renderFailureCard(e)
	case rt.EntryRoundEnded:
		return rc.renderTallyCard(e)
	case rt.EntryStruck:
		if e.NoteSeq != 0 {
			return renderQuoteCard(card.Markdownf("✂️ **%s struck note %s**", e.Author, rc.Log.FindNote(e).Label()), e.Text)
		}
		return renderQuoteCard(card.Markdownf("✂️ **%s struck C%d**", e.Author, e.Claim), e.Text)
	case rt.EntryModeratorPrompt:
		return rc.renderModeratorPromptCard(e)
	case rt.EntryItemOpened:
		return rc.renderItemCard(e)
	case rt.EntryPartialTally, rt.EntryReminder:
		return rc.renderPartialTallyCard(e)
	case rt.EntryDeadlineMissed:
		return rc.renderDeadlineMissedCard(e)
	case rt.EntryItemClosed:
		return rc.renderItemClosedCard(e)
	case rt.EntryWarning:
		result := card.Card{Body: string(card.Markdownf("⚠️ %s", formatSentence(describeEntry(e), rc.Capabilities.getRequiredPrefix()))), Mentions: rc.Branch.Moderators}
		if rc.Branch.Kind == rt.KindImplementation {
			result.Buttons = rc.buildChatButtons()
		}
		return result
	case rt.EntryRecord:
		return rc.renderRecordCard(e)
	case rt.EntrySummarySent, rt.EntrySummaryReceived:
		return rc.renderSummaryCard(e)
	default:
		if e.IsJoinNotice() {
			return rc.renderJoinCard(e)
		}
		return card.Card{Body: string(card.Markdownf("%s", EntryText(e)))}
	}
}

// maxJoinNames limits each list of names on a join card, which must fit in one message.
const maxJoinNames = 15

// renderJoinCard renders one card for the entry `first` and the later join notices that refer to its Seq.
func (rc Context) renderJoinCard(first rt.Entry) card.Card {
	namesByKind := map[rt.MessageKind][]string{}
	for _, e := range rc.Log[first.Seq-1:] {
		if e.Seq == first.Seq || e.IsJoinNotice() && e.Message.Number == first.Seq {
			namesByKind[e.Message.Kind] = append(namesByKind[e.Message.Kind], e.Message.Name)
		}
	}
	var body card.Builder
	for _, kind := range []rt.MessageKind{rt.NoticeGuestJoined, rt.NoticeVoterJoined} {
		if names := namesByKind[kind]; len(names) > 0 {
			body.WriteParagraph("%s", DescribeMessage(rt.Message{Kind: kind, Name: formatNames(names, maxJoinNames), Count: len(names)}).Text)
		}
	}
	return card.Card{Body: body.String()}
}

func (rc Context) renderNoteCard(e rt.Entry) card.Card {
	heading := card.Markdownf("🧭 **Round %d** · %s steers", e.Round, e.Author)
	if e.Kind == rt.EntryNoteQueued {
		heading = card.Markdownf("🧭 **%s** queued a note for the next round", e.Author)
	}
	// The text of a note that was queued is already in the thread.
	result := renderQuoteCard(heading, selectStringIf(e.NoteSeq == 0, e.Text))
	result.Footer = "note " + rc.Log.FindNote(e).Label()
	return result
}

func renderQuoteCard(heading card.Markdown, text string) card.Card {
	var body card.Builder
	body.WriteParagraph("%s", heading)
	if text != "" {
		body.WriteQuote(text)
	}
	return card.Card{Body: body.String()}
}

func (rc Context) resolveURL(location rt.Location) string {
	if rc.LocationURL == nil {
		return ""
	}
	return rc.LocationURL(location)
}

// UnreachableNotice renders the notice to a moderator that the thread of b cannot be posted to.
func UnreachableNotice(b *rt.Branch, remediation string) card.Card {
	var body card.Builder
	body.WriteParagraph("⚠️ I could not post the %s “%s”, so I closed it. %s", b.Kind, b.Title(), remediation)
	if b.Counters.ReplyCount > 0 {
		body.WriteParagraph("Its record is kept. Whoever runs the bot can print it with %s.", card.FormatCode("roundtable export "+string(b.ID)))
	}
	return card.Card{Body: body.String()}
}

// Confirmation returns the private response to an applied command, or nil if none is needed. fromOutsideThread is true if
// the command was not sent in the branch's thread.
func Confirmation(rc Context, sentence rt.Sentence, fromOutsideThread bool) *card.Card {
	switch {
	case fromOutsideThread:
		return &card.Card{Body: string(card.Markdownf("%s In: %s", formatSentence(cmp.Or(sentence, rt.Sentence{Text: "Done."}), ""), card.FormatLink(rc.Branch.Title(), rc.ThreadURL)))}
	case sentence.Text != "":
		return &card.Card{Body: string(formatSentence(sentence, rc.Capabilities.getRequiredPrefix()))}
	}
	return nil
}

// PrivateText returns a private card with text.
func PrivateText(text string) *card.Card { return PrivateSuggestion(text, "") }

// PrivateSuggestion is PrivateText followed by suggestedCommand.
func PrivateSuggestion(text, suggestedCommand string) *card.Card {
	return &card.Card{Body: string(formatSentence(rt.Sentence{Text: text, Command: suggestedCommand}, ""))}
}

// PlatformCapabilities describes how a platform receives commands and displays cards.
type PlatformCapabilities struct {
	// ThreadPrefix and ChannelPrefix precede a command in a thread and in a channel.
	ThreadPrefix, ChannelPrefix string
	// ReceivesThreadReplies is true if the bot receives thread replies that do not mention it.
	ReceivesThreadReplies bool
	// AppendOnly is true if cards are printed once and never edited, and progress is displayed separately.
	AppendOnly bool
}

// getRequiredPrefix returns the prefix that distinguishes a command from a thread reply, or "" if none is needed.
func (p PlatformCapabilities) getRequiredPrefix() string {
	return selectStringIf(p.ReceivesThreadReplies, p.ThreadPrefix)
}
