package discord

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/bwmarrin/discordgo"

	"roundtable/adapters/markdown"
	"roundtable/bot/relay"
	"roundtable/moderator/card"
	"roundtable/rt"
)

// Discord's limits. Lengths are in UTF-16 code units, an upper bound on Discord's count.
const (
	maxContentLength = 2000
	// maxEmbedBytes limits the embeds of one message. The documented limit is 6,000 characters, but Discord has failed on
	// fewer characters of CJK text.
	maxEmbedBytes  = 6000
	maxLabelLength = 100 // thread name, description or choice
	buttonsPerRow  = 5
	// maxMentions leaves half of maxContentLength for the text.
	maxMentions = 20
)

// speakerPrefix starts the header line with a participant's name.
const speakerPrefix = "💬"

// messageBody is the request body of a post, edit or interaction response. The library's types have no nonce field.
type messageBody struct {
	Content         string                           `json:"content"`
	Embeds          []discordgo.MessageEmbed         `json:"embeds,omitempty"`
	Components      []discordgo.ActionsRow           `json:"components"`
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags,omitempty"`
	Nonce           string                           `json:"nonce,omitempty"`
	EnforceNonce    bool                             `json:"enforce_nonce,omitempty"`

	file *relay.File
}

// SplitCard renders content.Body as message texts, reserving space in each for the speaker, footer and mentions. A reply that
// exceeds maxContentLength but fits in one message's embeds is one text, with embedSeparator between the embeds.
func (a *Adapter) SplitCard(content card.Card) []string {
	header, footer, _ := renderHeaderAndFooter(relay.Message{Speaker: content.Speaker, Note: content.Footer, Deadline: content.Deadline, Mentions: content.Mentions})
	texts := markdown.RenderDiscord(content.Body, countUTF16Units(header+footer))
	if len(texts) == 0 {
		return []string{""}
	}
	if len(texts) > 1 && content.Speaker != "" && len(content.Mentions) == 0 {
		text := strings.Join(markdown.RenderDiscordEmbeds(content.Body, countUTF16Units(header+footer)), embedSeparator)
		if len(header+text+footer) <= maxEmbedBytes {
			return []string{text}
		}
	}
	return texts
}

// embedSeparator is a control character, which rendered Markdown never contains.
const embedSeparator = "\f"

func renderMessage(m relay.Message) messageBody {
	header, footer, mentionedIDs := renderHeaderAndFooter(m)
	if m.Plain {
		m.Text = strings.ReplaceAll(m.Text, embedSeparator, "\n")
		// Discord parses plain text as Markdown too, and escaping it can exceed maxContentLength.
		if plain := escapeMarkdown(markdown.RenderPlain(m.Text)); countUTF16Units(header+plain+footer) <= maxContentLength {
			m.Text = plain
		} else {
			m.Text, m.File = "", &relay.File{Name: m.Key + ".txt", Content: markdown.RenderPlain(m.Text)}
		}
	}
	body := messageBody{
		Content:         strings.Trim(header+m.Text+footer, "\n"),
		Components:      renderButtonRows(m.Buttons),
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}, Users: mentionedIDs},
		Flags:           discordgo.MessageFlagsSuppressEmbeds,
		file:            m.File,
	}
	if countUTF16Units(body.Content) > maxContentLength {
		for description := range strings.SplitSeq(body.Content, embedSeparator) {
			body.Embeds = append(body.Embeds, discordgo.MessageEmbed{Description: description})
		}
		// MessageFlagsSuppressEmbeds would hide these embeds too. Links in an embed get no preview.
		body.Content, body.Flags = "", 0
	}
	return body
}

// renderHeaderAndFooter returns the lines before and after m.Text, and the IDs of the mentioned users.
func renderHeaderAndFooter(m relay.Message) (header, footer string, mentionedIDs []string) {
	if m.Speaker != "" {
		header = speakerPrefix + " **" + escapeMarkdown(rt.CollapseWhitespace(m.Speaker)) + "**\n"
	}
	for _, p := range m.Mentions {
		if p.Platform == Platform && len(mentionedIDs) < maxMentions && !slices.Contains(mentionedIDs, p.ID) {
			mentionedIDs = append(mentionedIDs, p.ID)
		}
	}
	if len(mentionedIDs) > 0 {
		footer = "\n<@" + strings.Join(mentionedIDs, "> <@") + ">"
	}
	if !m.Deadline.IsZero() {
		// Discord formats a timestamp token in the reader's time zone.
		footer += fmt.Sprintf("\nDeadline: <t:%d:F> (<t:%[1]d:R>)", m.Deadline.Unix())
	}
	if m.Note != "" {
		footer += "\n-# " + escapeMarkdown(rt.CollapseWhitespace(m.Note))
	}
	return header, footer, mentionedIDs
}

var buttonStyles = map[card.ButtonStyle]discordgo.ButtonStyle{
	card.StyleDefault: discordgo.SecondaryButton,
	card.StylePrimary: discordgo.PrimaryButton,
	card.StyleDanger:  discordgo.DangerButton,
}

// menuCustomID identifies a card's select menu. Each option's value is a Button.Action.
const menuCustomID = "menu"

func renderButtonRows(buttons []card.Button) []discordgo.ActionsRow {
	rows := []discordgo.ActionsRow{} // non-nil: an edit needs [] to remove existing buttons
	visible, menu := card.PartitionButtons(buttons)
	for chunk := range slices.Chunk(visible, buttonsPerRow) {
		var row discordgo.ActionsRow
		for _, b := range chunk {
			row.Components = append(row.Components, discordgo.Button{Label: b.Label, Style: buttonStyles[b.Style], CustomID: b.Action})
		}
		rows = append(rows, row)
	}
	if len(menu) > 0 {
		selectMenu := discordgo.SelectMenu{MenuType: discordgo.StringSelectMenu, CustomID: menuCustomID, Placeholder: card.MenuLabel}
		for _, b := range menu {
			selectMenu.Options = append(selectMenu.Options, discordgo.SelectMenuOption{Label: b.Label, Value: b.Action})
		}
		rows = append(rows, discordgo.ActionsRow{Components: []discordgo.MessageComponent{selectMenu}})
	}
	return rows
}

var markupPattern = regexp.MustCompile("(?m)https?://[^\\s<>\\[\\]]+|[\\\\*_~|`\\[<]|^[#>-]")

// escapeMarkdown escapes Markdown syntax in text, except inside URLs, which a backslash would break.
func escapeMarkdown(text string) string {
	return markupPattern.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
}

func countUTF16Units(text string) int { return len(utf16.Encode([]rune(text))) }

// truncateUTF16 truncates text to limit UTF-16 code units, including a trailing ellipsis.
func truncateUTF16(text string, limit int) string {
	encoded := utf16.Encode([]rune(text))
	if len(encoded) <= limit {
		return text
	}
	// Half of a surrogate pair decodes as U+FFFD.
	return strings.TrimSuffix(string(utf16.Decode(encoded[:limit-1])), "\ufffd") + "…"
}
