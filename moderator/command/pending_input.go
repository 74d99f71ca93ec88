package command

import (
	"cmp"

	"roundtable/rt"
)

// Action lines that resume a pending input. The start and comment command names are also valid.
const (
	ResumeUnchanged        = "same"
	ResumeCorrected        = "corrected"
	ResumeAsCommand        = "command"
	ResumeConfirmed        = "confirmed"
	ResumeWithoutDocuments = "unread"
)

// PendingInputID returns the ID of the pending input that the click in resumes, or "".
func PendingInputID(in Input) string {
	target, _ := DecodeAction(in.Action)
	return target.PendingInputID
}

// ResumePendingInput rewrites pending according to click, and returns it with the selected branch.
func ResumePendingInput(pending, click Input) (Input, rt.BranchID) {
	target, line := DecodeAction(click.Action)
	pending.ReplyTo = click.ReplyTo
	switch {
	case len(click.Values) > 0:
		pending.Values = click.Values
	case line == ResumeUnchanged:
	case line == ResumeWithoutDocuments:
		pending.AllowMissingDocuments = true
	case line == ResumeConfirmed:
		pending.EndsDescendants = true
	case ParseName(click) == Vote.Name:
		target.PendingInputID = ""
		pending.Action = target.EncodeAction(line)
	case line == ResumeCorrected:
		_, pending.Text = findSimilarCommand(pending.Text + pending.ThreadReply)
		pending.ThreadReply, pending.IsCommand = "", true
	case pending.FromStartForm:
		pending.FromStartForm = false
		if spec, values, _ := ParseLine(findValue(pending.Values, "topic")); spec != nil && line == ResumeAsCommand {
			if spec != Start {
				pending.Values = []ArgValue{{projectArg.Name, findValue(pending.Values, projectArg.Name)}}
			}
			pending.Command, pending.Values = spec.Name, append(pending.Values, values...)
		}
	case line == ResumeAsCommand:
		pending.IsCommand = true
	case line == Start.Name:
		pending.Command, pending.Values, pending.Text = line, []ArgValue{{"topic", pending.Text}}, ""
	default:
		pending.ThreadReply, pending.Text = pending.Text, ""
	}
	return pending, cmp.Or(target.Branch, pending.Branch)
}
