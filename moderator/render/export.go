package render

import (
	"encoding/json"
	"regexp"
	"strings"

	"roundtable/moderator/card"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// ExportFile returns the record of b as a MADR 4 document, or its transcript as JSON if asJSON is true.
func ExportFile(b *rt.Branch, log rt.Log, asJSON bool) card.File {
	name := strings.Trim(fileNameSeparatorPattern.ReplaceAllString(strings.ToLower(reply.Truncate(b.Title(), 50)), "-"), "-")
	if name == "" {
		name = "decision"
	}
	switch {
	case asJSON:
		var text strings.Builder
		out := json.NewEncoder(&text)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		_ = out.Encode(NewReport(b, log)) // a Report has no unencodable values
		return card.File{Name: name + ".json", Content: text.String()}
	case b.Kind.IsOneToOne():
		return card.File{Name: name + ".md", Content: renderTranscript(b, log) + "\n"}
	}
	return card.File{Name: name + ".md", Content: newLatestRecordRenderer(b, log).renderMADR()}
}

// newLatestRecordRenderer returns the renderer of the last record or, for an open branch, of a draft.
func newLatestRecordRenderer(b *rt.Branch, log rt.Log) recordRenderer {
	if b.RunState.AcceptsTurns() {
		return recordRenderer{b, b.BuildRecord(), log, log[len(log)-1].CreatedAt}
	}
	last := log[b.Counters.LastRecordSeq-1]
	return recordRenderer{b, *last.Record, log, last.CreatedAt}
}

// NewReport returns the public JSON of b, with the sentences that cards display.
func NewReport(b *rt.Branch, log rt.Log) report.Report {
	result := report.New(b, log, EntryText)
	if result.Summary != nil {
		result.Summary.Text = string(SummaryText(b, log))
	}
	return result
}

var fileNameSeparatorPattern = regexp.MustCompile(`[^\pL\pN]+`)

func renderTranscript(b *rt.Branch, log rt.Log) string {
	var body card.Builder
	body.WriteParagraph("# %s: %s", capitalize(string(b.Kind)), b.Title())
	for _, e := range log {
		switch e.Kind {
		case rt.EntryQuestion, rt.EntryComment, rt.EntryTaskAssigned:
			body.WriteParagraph("## %s", e.Author+selectStringIf(e.Author == "", "The review"))
			body.WriteQuote(e.Text + selectStringIf(e.Text == "", b.Topic))
		case rt.EntryReply:
			body.WriteParagraph("## %s\n\n%s", e.Author+selectStringIf(e.Reply.Scripted, " (scripted)"), card.Markdown(card.CloseCodeFence(e.Text)))
		case rt.EntrySummarySent, rt.EntrySummaryReceived:
			body.WriteParagraph("## Summary of “%s”", e.Summary.Title)
			writeSummary(&body, e.Summary)
		default:
		}
	}
	return body.String()
}

// ExportText renders the content of the branch's export file as a private card.
func ExportText(rc Context, asJSON bool) card.Card {
	// A terminal renders the card's Markdown, and would display front matter as a heading.
	if rc.Capabilities.AppendOnly && !asJSON && !rc.Branch.Kind.IsOneToOne() {
		return card.Card{Body: newLatestRecordRenderer(rc.Branch, rc.Log).renderDetails()}
	}
	file := ExportFile(rc.Branch, rc.Log, asJSON)
	if asJSON {
		return card.Card{Body: "````json\n" + file.Content + "````"}
	}
	return card.Card{Body: file.Content}
}

func (rc Context) renderExportCard(e rt.Entry) card.Card {
	description := "the record, ready to commit"
	if e.JSON || rc.Branch.Kind.IsOneToOne() {
		description = "the transcript"
	}
	return card.Card{Body: string(card.Markdownf("📄 %s exported %s.", e.Author, description)), File: new(ExportFile(rc.Branch, rc.Log, e.JSON))}
}
