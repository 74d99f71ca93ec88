package rt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/rt/reply"
)

func TestDocumentCitationResolvesPageOfQuote(t *testing.T) {
	document := NewCitedDocument(Document{
		DocumentRef: DocumentRef{Name: "rfc.pdf"}, Text: "[Page 1]\nUse one queue.\nOrders double\n[Page 2]\neach year.\nUse one queue.\n",
		DocumentContent: DocumentContent{Outline: []OutlineEntry{{Line: 1, Page: 1}, {Line: 4, Page: 2}}},
	})
	for text, expected := range map[string]string{
		`rfc.pdf:2 "Use one queue"`:                 "rfc.pdf, page 2 found",
		`rfc.pdf, page 1 "Use one queue"`:           "rfc.pdf, page 1 found",
		`rfc.pdf p. 9 "Orders double each year"`:    "rfc.pdf, page 1 found",
		`@material/rfc.pdf:5 "each ... one queue."`: "rfc.pdf, page 2 found",
		`rfc.pdf:2 "Orders triple"`:                 "rfc.pdf, page 2 not found: the quoted text is not in the document",
		`rfc.pdf:2`:                                 "rfc.pdf, page 2 not found: it quotes no text",
	} {
		parsed := reply.ParseCitations(text)
		require.Len(t, parsed, 1, text)
		require.True(t, document.MatchesPath(parsed[0].Path), text)
		verified := document.VerifyCitation(Citation{RawPath: parsed[0].Path, StartLine: parsed[0].StartLine, EndLine: parsed[0].EndLine, Quote: parsed[0].Quote})
		assert.Equal(t, expected, verified.FormatStatus(), text)
		assert.Len(t, filterCitations(text, []Citation{verified}), 1, text)
	}
	assert.Empty(t, reply.ParseCitations(`rfc.pdf:x or index.html page 2`))
}

func TestPurgeRemovesAnImageAndAnOutline(t *testing.T) {
	e := Entry{Kind: EntryDocument, Document: DocumentContent{Image: &Image{Content: []byte("x")}, Outline: []OutlineEntry{{Section: "Plan"}}}}
	assert.True(t, e.PurgeText())
	assert.Zero(t, e.Document)
}
