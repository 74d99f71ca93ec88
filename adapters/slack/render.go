package slack

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"roundtable/adapters/markdown"
	"roundtable/bot/relay"
	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

const (
	// maxTextLength is Slack's limit for a section block or a form field.
	maxTextLength = 3000
	// maxPreviewChars approximates the length that a notification displays.
	maxPreviewChars = 200
)

// SplitCard renders content.Body as message texts, reserving space in each for the speaker, footer, mentions and buttons.
func (a *Adapter) SplitCard(content card.Card) []string {
	reservedLength := len(formatSpeakerHeader(content.Speaker)) + len(content.Footer) + len(formatMentions(content.Mentions))
	for _, b := range content.Buttons {
		reservedLength += len(b.Label)
	}
	if texts := markdown.RenderSlack(content.Body, reservedLength); len(texts) > 0 {
		return texts
	}
	return []string{""}
}

func newContentOption(m relay.Message, thread string) slackgo.MsgOption {
	return slackgo.MsgOptionCompose(slackgo.MsgOptionText(formatPreview(m), false), slackgo.MsgOptionBlocks(renderBlocks(m, thread)...))
}

// renderBlocks converts m to Slack blocks. Each button's value is thread, which Slack omits from the payload of a click on an
// ephemeral message.
func renderBlocks(m relay.Message, thread string) []slackgo.Block {
	var messageBlocks []slackgo.Block
	if m.Plain {
		messageBlocks = append(renderSections(m.Speaker), renderSections(cmp.Or(markdown.RenderPlain(m.Text), m.Text))...)
	} else {
		for _, text := range []string{formatSpeakerHeader(m.Speaker), m.Text} {
			if text != "" {
				messageBlocks = append(messageBlocks, slackgo.NewMarkdownBlock("", text))
			}
		}
	}
	for _, text := range splitText(formatMentions(m.Mentions), maxTextLength) {
		messageBlocks = append(messageBlocks, slackgo.NewSectionBlock(slackgo.NewTextBlockObject(slackgo.MarkdownType, text, false, true), nil, nil))
	}
	if !m.Deadline.IsZero() {
		// Slack formats a date token in the reader's time zone, in mrkdwn only.
		text := fmt.Sprintf("Deadline: <!date^%d^{date_long_pretty} at {time}|%s>", m.Deadline.Unix(), card.FormatTime(m.Deadline.UTC()))
		messageBlocks = append(messageBlocks, slackgo.NewSectionBlock(slackgo.NewTextBlockObject(slackgo.MarkdownType, text, false, true), nil, nil))
	}
	if m.Note != "" {
		messageBlocks = append(messageBlocks, slackgo.NewContextBlock("", newPlainText(m.Note)))
	}
	var buttons []slackgo.BlockElement
	visible, menu := card.PartitionButtons(m.Buttons)
	for _, b := range visible {
		buttons = append(buttons, slackgo.NewButtonBlockElement(b.Action, thread, newPlainText(b.Label)).WithStyle(buttonStyles[b.Style]))
	}
	if len(menu) > 0 {
		buttons = append(buttons, renderMenu(menu, thread))
	}
	if len(buttons) > 0 {
		messageBlocks = append(messageBlocks, slackgo.NewActionBlock("", buttons...))
	}
	return messageBlocks
}

// menuActionPrefix precedes the thread in a menu's action ID. Each option's value is a Button.Action.
const menuActionPrefix = "menu:"

// renderMenu returns a select element, because an overflow element has at most 5 options.
func renderMenu(buttons []card.Button, thread string) slackgo.BlockElement {
	var options []*slackgo.OptionBlockObject
	for _, b := range buttons {
		options = append(options, slackgo.NewOptionBlockObject(b.Action, newPlainText(b.Label), nil))
	}
	return slackgo.NewOptionsSelectBlockElement(slackgo.OptTypeStatic, newPlainText(card.MenuLabel), menuActionPrefix+thread, options...)
}

var buttonStyles = map[card.ButtonStyle]slackgo.Style{card.StylePrimary: slackgo.StylePrimary, card.StyleDanger: slackgo.StyleDanger}

// formatSpeakerHeader renders speaker for the message body, because Slack does not always preserve a custom username.
func formatSpeakerHeader(speaker string) string {
	if speaker == "" {
		return ""
	}
	return strings.Join(markdown.RenderSlack("**"+speaker+"**", 0), "")
}

func formatMentions(users []rt.Person) string {
	var tokens []string
	for _, p := range users {
		if p.Platform == Platform {
			tokens = append(tokens, "<@"+p.ID+">")
		}
	}
	return strings.Join(tokens, " ")
}

// formatPreview returns the notification text for m.
func formatPreview(m relay.Message) string {
	text := rt.CollapseWhitespace(cmp.Or(markdown.RenderPlain(m.Text), m.Note))
	if m.Speaker != "" {
		text = m.Speaker + ": " + text
	}
	return slackutilsx.EscapeMessage(reply.Truncate(text, maxPreviewChars))
}

func newPlainText(text string) *slackgo.TextBlockObject {
	return slackgo.NewTextBlockObject(slackgo.PlainTextType, text, false, false)
}

func renderSections(text string) []slackgo.Block {
	var sectionBlocks []slackgo.Block
	for _, chunk := range splitText(text, maxTextLength) {
		sectionBlocks = append(sectionBlocks, slackgo.NewSectionBlock(newPlainText(chunk), nil, nil))
	}
	return sectionBlocks
}

// splitText splits text into chunks of at most limit bytes.
func splitText(text string, limit int) []string {
	var chunks []string
	for text = strings.TrimSpace(text); text != ""; {
		chunk := truncateAtWord(text, limit)
		chunks, text = append(chunks, chunk), strings.TrimSpace(text[len(chunk):])
	}
	return chunks
}

// truncateAtWord returns at most limit bytes of text, ending at a word boundary if possible.
func truncateAtWord(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if spaceIndex := strings.LastIndexAny(text[:limit], " \n"); spaceIndex > limit/2 {
		return text[:spaceIndex]
	}
	for limit > 1 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}
