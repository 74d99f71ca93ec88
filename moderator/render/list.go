package render

import (
	"slices"
	"strings"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// Section is a named group of branch trees.
type Section struct {
	Name  string
	Roots []*Node
}

// Node is a branch and its listed children.
type Node struct {
	Context
	Children []*Node
}

// BuildBranchTrees groups contexts into trees under Branches, Roundtables and Archive, preserving order.
func BuildBranchTrees(contexts []Context) []Section {
	nodes := map[rt.BranchID]*Node{}
	for _, rc := range contexts {
		nodes[rc.Branch.ID] = &Node{Context: rc}
	}
	sections := []Section{{Name: "Branches"}, {Name: "Roundtables"}, {Name: "Archive"}}
	for _, rc := range contexts {
		b, node := rc.Branch, nodes[rc.Branch.ID]
		section := &sections[1]
		switch {
		case nodes[b.Parent] != nil:
			nodes[b.Parent].Children = append(nodes[b.Parent].Children, node)
			continue
		case b.MergeStatus != rt.Active:
			section = &sections[2]
		case b.Kind.IsOneToOne():
			section = &sections[0]
		}
		section.Roots = append(section.Roots, node)
	}
	return sections
}

// List renders the channel's branches as trees.
func List(channel ChannelContext) card.Card {
	if len(channel.Branches) == 0 {
		return card.Card{Body: string(card.Markdownf("This channel has no roundtables yet. Try %s.", card.FormatCode(channel.Capabilities.ChannelPrefix+command.Start.Example)))}
	}
	var body card.Builder
	for _, section := range BuildBranchTrees(channel.Branches) {
		body.WriteList(card.Markdownf("**%s**", section.Name), formatTree(section.Roots, 1))
	}
	return card.Card{Body: body.String(), Footer: "The latest, newest first."}
}

// maxListDepth is the deepest list nesting that every platform supports.
const maxListDepth = 4

func formatTree(nodes []*Node, depth int) (listItems []card.Markdown) {
	for _, node := range nodes {
		listItems = append(listItems, card.JoinMarkdown(
			slices.Insert(formatTree(node.Children, depth+1), 0, formatBranchLine(node.Context)), "\n"+strings.Repeat("  ", min(depth, maxListDepth))+"- "))
	}
	return listItems
}

func formatBranchLine(rc Context) card.Markdown {
	b := rc.Branch
	return card.Markdownf("%s · %s", card.FormatLink(b.Title(), rc.ThreadURL), joinWithDots(selectStringIf(b.Kind != rt.KindRoundtable, string(b.Kind)), FormatBranchStatus(b), b.Creator.Name, "id "+string(b.ID)))
}
