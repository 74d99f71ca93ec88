package render

import (
	"fmt"

	"roundtable/moderator/card"
	"roundtable/rt"
)

// Stats renders the statistics of one branch.
func Stats(rc Context) card.Card {
	var body card.Builder
	body.WriteParagraph("**Statistics:** %s", rc.Branch.Title())
	writeStats(&body, rc)
	var participants []card.Markdown
	for _, participant := range rc.Branch.Participants {
		participants = append(participants, card.Markdownf("**%s** · %s", participant.Name, formatUsage(participant.TotalUsage)))
	}
	body.WriteList("Spend by participant", participants)
	return card.Card{Body: body.String()}
}

// ChannelStats renders the combined statistics of the channel's branches.
func ChannelStats(channel ChannelContext) card.Card {
	if len(channel.Branches) == 0 {
		return List(channel)
	}
	var body card.Builder
	body.WriteParagraph("**Statistics** for this channel, over %s", rt.Pluralize(len(channel.Branches), "roundtable"))
	writeStats(&body, channel.Branches...)
	return card.Card{Body: body.String()}
}

func writeStats(body *card.Builder, contexts ...Context) {
	var stats rt.Stats
	for _, rc := range contexts {
		stats.AddBranch(rc.Branch.TotalUsage, rc.Log)
	}
	var claims []string
	for _, r := range claimResultIcons {
		claims = append(claims, fmt.Sprintf("%d %s", stats.ClaimsByResult[r.result], r.result))
	}
	body.WriteList("", []card.Markdown{
		card.Markdownf("Refutation rate: %s", formatPercentage(stats.RefutationCount, stats.CheckCount, "check")),
		card.Markdownf("Claims: %s", rt.JoinWithAnd(claims)),
		card.Markdownf("Citations found: %s, in %s; %s opened", formatPercentage(stats.CitationsFound, stats.CitationCount, "citation"),
			rt.Pluralize(stats.FilesCited, "file"), rt.Pluralize(stats.FilesRead, "file")),
		card.Markdownf("Replies that answer someone: %d of %d", stats.ReferencingReplyCount, stats.ReplyCount),
		card.Markdownf("Position changes: %d", stats.PositionChanges),
		card.Markdownf("Spent: %s", formatUsage(stats.TotalUsage)),
	})
	if stats.CheckCount > 0 && stats.RefutationCount == 0 && stats.PositionChanges == 0 {
		body.WriteParagraph("⚠️ This panel has only agreed. Try models from other vendors, or give each participant its own evidence.")
	}
}

func formatPercentage(part, total int, noun string) string {
	if total == 0 {
		return "no " + noun + "s yet"
	}
	return fmt.Sprintf("%d%% (%d of %s)", (200*part+total)/(2*total), part, rt.Pluralize(total, noun))
}
