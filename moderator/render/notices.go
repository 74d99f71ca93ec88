package render

import (
	"fmt"
	"slices"
	"strings"
	"text/template"

	"roundtable/rt"
)

// EntryText returns the sentence of a notice, a warning or a failure, and e.Text for any other entry.
func EntryText(e rt.Entry) string { return describeEntry(e).Error() }

func describeEntry(e rt.Entry) rt.Sentence {
	if e.Message != nil {
		return DescribeMessage(*e.Message)
	}
	// A warning stored in format 1 has no Message. If it suggests a command, its Text ends in " with: COMMAND".
	if i := strings.LastIndex(e.Text, " with: "); i >= 0 && e.Kind == rt.EntryWarning {
		return rt.Sentence{Text: e.Text[:i] + " with", Command: e.Text[i+len(" with: "):]}
	}
	return rt.Sentence{Text: e.Text}
}

// DescribeMessage returns the sentence for message.
func DescribeMessage(message rt.Message) rt.Sentence {
	executeTemplate := func(source string) string {
		var text strings.Builder
		_ = template.Must(template.New("").Funcs(templateFuncs).Parse(source)).Execute(&text, message) // a test executes every template
		return text.String()
	}
	sources := errorTemplates[message.Kind]
	return rt.Sentence{Text: executeTemplate(sources.text + noticeTemplates[message.Kind]), Command: executeTemplate(sources.command)}
}

var templateFuncs = template.FuncMap{
	"join": rt.JoinWithAnd, "plural": rt.Pluralize, "formatInt": FormatInt, "unresolved": describeUnresolved, "attachments": describeAttachments,
	"formatUSD": FormatUSD, "suggestUSDBudget": suggestUSDBudget,
	"double":      func(n int) int { return 2 * n },
	"destination": func(destination rt.SummaryDestination) string { return destinationNames[destination] },
}

var destinationNames = map[rt.SummaryDestination]string{rt.ToParentThread: "the parent thread", rt.ToOwnThread: "this thread", rt.ToChannel: "the channel"}

func describeUnresolved(unresolved rt.Unresolved) string {
	var parts []string
	for _, item := range unresolved.Items {
		if item.Outcome == rt.Undecided {
			parts = append(parts, fmt.Sprintf("the vote on item %d", item.Number))
		} else {
			parts = append(parts, fmt.Sprintf("item %d (%s)", item.Number, item.Outcome.DisplayName()))
		}
	}
	for _, id := range unresolved.ContestedClaimIDs {
		parts = append(parts, fmt.Sprintf("C%d (contested)", id))
	}
	parts = appendCount(appendCount(parts, unresolved.UnverifiedCount, "unverified claim"), unresolved.QueuedNoteCount, "queued note")
	if len(parts) == 0 {
		return "No item or claim is open."
	}
	return "Still open: " + rt.JoinWithAnd(parts) + "."
}

// appendCount returns a copy of parts with count and noun added, unless count is 0.
func appendCount(parts []string, count int, noun string) []string {
	if count == 0 {
		return parts
	}
	return append(slices.Clip(parts), rt.Pluralize(count, noun))
}

// noticeTemplates holds the sentence for each kind of notice and of failure, as a template on an rt.Message.
var noticeTemplates = map[rt.MessageKind]string{
	rt.NoticeAdopted:                "{{.Actor}} adopted this {{.BranchKind}}. Its summary goes to {{destination .Destination}}.",
	rt.NoticeArchived:               "{{.Actor}} archived this {{.BranchKind}}.",
	rt.NoticeArchivedWithParent:     "This {{.BranchKind}} was archived, because the one that it came from was {{.MergeStatus}}.",
	rt.NoticeBudgetSet:              "{{.Actor}} set the budget to {{formatInt .Limit}} tokens, of which {{formatInt .Count}} are spent.",
	rt.NoticeCheckSkipped:           "The drafts hold no claim that another participant could check, so the next round is a debate.",
	rt.NoticeChildOpened:            "{{.Actor}} opened a {{.BranchKind}} from here, in a thread of its own: {{.Text}}",
	rt.NoticeChildSuperseded:        "The decision “{{.Text}}”, which was adopted here, has been superseded and no longer holds.",
	rt.NoticeClosed:                 "{{.Actor}} closed the {{.BranchKind}}.",
	rt.NoticeDocumentsAttached:      "{{attachments .Actor .Documents}}",
	rt.NoticeEditsOfFailedTurn:      "{{.Name}} edited files, but its turn failed. {{.Text}}",
	rt.NoticeEditsWithoutReport:     "{{.Name}} edited files, but gave no report ({{.Text}}).",
	rt.NoticeEngineReassigned:       "{{.Actor}} moved {{join .Names}} from the engine {{.OldName}} to {{.Name}}.",
	rt.NoticeEngineUnpriced:         "The engine {{.Name}} has no known price, so a dollar budget cannot limit it. Token budgets still do. For a model API, set price in the config.",
	rt.NoticeFallback:               "The engine {{.OldName}} failed, so its fallback {{.Name}} takes this turn for {{join .Names}}. {{.Text}}",
	rt.NoticeGitRefLinked:           "{{.Actor}} linked {{.Name}}. Participants now read commit {{.Text}}.",
	rt.NoticeGuestJoined:            "{{.Name}} joined as {{if gt .Count 1}}guests, and speak{{else}}a guest, and speaks{{end}} from the next round.",
	rt.NoticeGuestOffline:           "{{.Name}} has stopped polling and is offline. Rounds go on without it until it is back.",
	rt.NoticeGuestOnline:            "{{.Name}} is back.",
	rt.NoticeImplementationArchived: "{{.Actor}} archived the implementation of item {{.Number}}.",
	rt.NoticeImplementationStarted:  "{{.Actor}} had {{.Name}} start on item {{.Number}}, in a thread of its own.",
	rt.NoticeModeratorAdded:         "{{.Actor}} made {{.Name}} a moderator.",
	rt.NoticeParticipantAdded:       "{{.Actor}} seated {{.Name}}, who speaks from the next round.",
	rt.NoticeParticipantRemoved:     "{{.Actor}} removed {{.Name}} from the table.",
	rt.NoticeProjectReassigned:      "{{.Actor}} moved this {{.BranchKind}} from the project {{.OldName}} to {{.Name}}.",
	rt.NoticeReopened:               "{{.Actor}} reopened the {{.BranchKind}}.",
	rt.NoticeSuperseded:             "This decision no longer holds: {{.Actor}} superseded it with {{with .Text}}“{{.}}”{{else}}a later one{{end}} (id {{.Name}}).",
	rt.NoticeSupersedes:             "{{.Actor}} recorded that this decision supersedes {{with .Text}}“{{.}}”{{else}}an earlier one{{end}} (id {{.Name}}).",
	rt.NoticeTurnsStopped:           "{{.Actor}} stopped the participants.",
	rt.NoticeUSDBudgetSet:           "{{.Actor}} set the budget to {{formatUSD .LimitUSD}}{{if .Names}}. It cannot limit {{join .Names}}, whose price is unknown; the token budget still does.{{if .SpentUSD}} At least {{formatUSD .SpentUSD}} is spent.{{end}}{{else}}, of which {{formatUSD .SpentUSD}} is spent.{{end}}",
	rt.NoticeUnreachable:            "The {{.BranchKind}} closed because the bot could not post here.",
	rt.NoticeVoterAdded:             "{{.Actor}} added {{.Name}} to the voters of item {{.Number}}.",
	rt.NoticeVoterExcluded:          "{{.Actor}} excluded {{.Name}} from item {{.Number}}: {{.Text}}",
	rt.NoticeVoterJoined:            "{{.Name}} joined, and {{if gt .Count 1}}vote{{else}}votes{{end}} on the items that open from now on.",
	rt.FailureBallotUnparsable:      "Its ballot could not be read: {{.Text}}.",
	rt.FailureChecksUnparsable:      "None of its checks could be read: {{.Text}}.",
	rt.FailureGuestTimeout:          "It did not answer within {{.Duration}}.",
	rt.FailureInterrupted:           "The bot was interrupted during its last attempt.",
	rt.FailureReported:              "{{.Text}}",
	rt.FailureRetryDelayTooLong:     "{{.Text}} It asks for a wait of {{.Duration}}.",
	rt.FailureUnusableReply:         "No usable reply: {{.Text}}.",
}
