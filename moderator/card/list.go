package card

// LinkList is a plain-text heading and list of links, for a UI that cannot render Markdown.
type LinkList struct {
	Heading string
	Links   []Link
}

// Link is one row of a LinkList. URL may be empty.
type Link struct{ Label, URL, Detail string }

// WriteLinkList writes list, or only its heading if it has no links.
func (b *Builder) WriteLinkList(list LinkList) {
	if len(list.Links) == 0 {
		b.WriteParagraph("%s", list.Heading)
		return
	}
	listItems := make([]Markdown, len(list.Links))
	for i, link := range list.Links {
		listItems[i] = Markdownf("%s · %s", FormatLink(link.Label, link.URL), link.Detail)
	}
	b.WriteList(Markdownf("**%s**", list.Heading), listItems)
}
