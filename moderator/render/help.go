package render

import (
	"roundtable/moderator/card"
	"roundtable/moderator/command"
)

// Help renders the list of commands.
func Help(channel ChannelContext) card.Card {
	var body card.Builder
	body.WriteParagraph("AI participants debate a topic in a thread, and you moderate.")
	if capabilities := channel.Capabilities; capabilities.ChannelPrefix != "" {
		body.WriteLine("In a channel, write %s. In its thread, use the buttons or write %s.", card.FormatCode(capabilities.ChannelPrefix+command.Start.Example), card.FormatCode(capabilities.ThreadPrefix+command.Steer.Example))
	}
	var publicCommands, moderatorCommands []card.Markdown
	for _, spec := range command.ListSpecs() {
		listItem := card.Markdownf("%s %s", card.FormatCode(spec.Usage()), spec.Summary)
		if spec.ModeratorOnly {
			moderatorCommands = append(moderatorCommands, listItem)
		} else {
			publicCommands = append(publicCommands, listItem)
		}
	}
	body.WriteList("**Anyone**", publicCommands)
	body.WriteList("**Moderators**", moderatorCommands)
	return card.Card{Body: body.String()}
}
