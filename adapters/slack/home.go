package slack

import (
	"context"

	slackgo "github.com/slack-go/slack"

	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
)

// parseHomeEvent converts an app_home_opened event to the inbox command. The event is also sent for the Messages tab.
func (a *Adapter) parseHomeEvent(body eventBody) request {
	e := body.Event
	if e.Tab != "home" {
		return request{}
	}
	return request{kind: requestHome, Input: command.Input{
		Key: "home:" + e.User + ":" + e.EventTS, Actor: newPerson("", e.User, ""), Location: a.newLocation(e.Channel, ""), Command: command.Inbox.Name,
	}}
}

// publishHome replaces the Home tab of userID with the inbox or the error in response.
func (a *Adapter) publishHome(ctx context.Context, userID string, response moderator.Response) {
	lists := response.LinkLists
	if response.Rejected {
		lists = []card.LinkList{{Heading: response.Reason}}
	}
	view := slackgo.HomeTabViewRequest{Type: slackgo.VTHomeTab, Blocks: slackgo.Blocks{BlockSet: renderLinkLists(lists)}}
	if _, err := a.api.PublishViewContext(ctx, slackgo.PublishViewContextRequest{UserID: userID, View: view}); err != nil {
		a.config.Log.Warn("publishing a Home tab; if it is not enabled, update the app from `roundtable manifest slack`", "user", userID, "error", a.classifyError(err))
	}
}

// renderLinkLists uses rich text, in which nothing is parsed as markup. A view cannot have markdown blocks.
func renderLinkLists(lists []card.LinkList) (blocks []slackgo.Block) {
	for _, list := range lists {
		if len(list.Links) == 0 {
			blocks = append(blocks, renderSections(list.Heading)...)
			continue
		}
		var rows []slackgo.RichTextElement
		for _, link := range list.Links {
			var label slackgo.RichTextSectionElement = slackgo.NewRichTextSectionTextElement(link.Label, nil)
			if link.URL != "" {
				label = slackgo.NewRichTextSectionLinkElement(link.URL, link.Label, nil)
			}
			rows = append(rows, slackgo.NewRichTextSection(label, slackgo.NewRichTextSectionTextElement(" · "+link.Detail, nil)))
		}
		blocks = append(blocks, slackgo.NewHeaderBlock(newPlainText(list.Heading)),
			slackgo.NewRichTextBlock("", slackgo.NewRichTextList(slackgo.RTEListBullet, 0, rows...)))
	}
	return blocks
}
