package render

import (
	"slices"

	"roundtable/moderator/card"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func formatRoundName(kind rt.RoundKind, mode rt.Mode) string {
	switch {
	case kind == rt.CheckRound:
		return "cross-check"
	case kind == rt.SynthesisRound:
		return "synthesis"
	case kind == rt.DraftRound && mode == rt.Sequential:
		return "first answers"
	case kind == rt.DraftRound:
		return "independent drafts"
	}
	return string(kind)
}

func (rc Context) renderRoundCard(e rt.Entry) card.Card {
	b := rc.Branch
	round := rc.Log.FindRound(b, e.Seq)
	var body card.Builder
	body.WriteParagraph("**Round %d** · %s", round.Number, formatRoundName(round.Kind, b.Mode))
	if rc.Capabilities.AppendOnly {
		return card.Card{Body: body.String()}
	}
	for _, member := range round.Participants {
		switch member.Status {
		case rt.ParticipantWaiting:
			body.WriteLine("⏳ **%s** speaks later", member.Name)
		case rt.ParticipantRunning:
			body.WriteLine("%s", rc.formatProgress(e.Seq, member.Name))
		case rt.ParticipantDone:
			body.WriteLine("✅ **%s** · %s", member.Name, formatUsage(member.Usage))
		case rt.ParticipantFailed:
			body.WriteLine("⚠️ **%s** failed", member.Name)
		case rt.ParticipantStopped:
			body.WriteLine("⏹️ **%s** was stopped", member.Name)
		}
	}
	result := card.Card{Body: body.String()}
	if round.InProgress {
		result.Footer = selectStringIf(len(b.QueuedNotes) > 0, rt.Pluralize(len(b.QueuedNotes), "note")+" queued for the next round")
		result.Buttons = []card.Button{newButton(rc.newRoundTarget(round.Number), "Stop", card.StyleDanger, "stop")}
	} else if round.Usage().Tokens() > 0 {
		result.Footer = "This round: " + formatUsage(round.Usage())
	}
	return result
}

// formatProgress returns the status line of name's active turn for the entry requestSeq, or "" if there is none.
func (rc Context) formatProgress(requestSeq int, name string) card.Markdown {
	turns := rc.Branch.Turns
	i := slices.IndexFunc(turns, func(t rt.Turn) bool { return t.RequestSeq == requestSeq && t.Participant == name })
	if i < 0 {
		return ""
	}
	turn, preview := turns[i], rc.Previews[turns[i].ID]
	switch {
	case rc.Branch.ParticipantByName(name).IsGuest() && turn.Running:
		return card.Markdownf("✍️ **%s** has the floor", name)
	case !turn.Running && turn.BackoffCount > 0:
		return card.Markdownf("🔁 **%s** will try again (attempt %d), as its server is overloaded", name, turn.Attempt+1)
	case !turn.Running && turn.Attempt > 0:
		return card.Markdownf("🔁 **%s** will try again (attempt %d of %d)", name, turn.Attempt+1, rt.MaxAttempts)
	case !turn.Running:
		return card.Markdownf("⏳ **%s** is queued", name)
	case turn.Purpose == rt.PurposeVote:
		return card.Markdownf("✍️ **%s** is voting", name)
	case preview.Activity != "":
		return card.Markdownf("📖 **%s** is %s", name, reply.Truncate(preview.Activity, 60))
	case turn.Purpose == rt.PurposeCheck:
		return card.Markdownf("🔎 **%s** is checking", name)
	case preview.Tail != "" && rc.compact:
		return card.Markdownf("✍️ **%s** is writing", name)
	case preview.Tail != "":
		return card.Markdownf("✍️ **%s** is writing: %s", name, preview.Tail)
	}
	return card.Markdownf("💭 **%s** is thinking", name)
}

// renderTaskCard renders the live card of turns outside a round.
func (rc Context) renderTaskCard(e rt.Entry, heading card.Markdown) card.Card {
	var body card.Builder
	body.WriteParagraph("%s", heading)
	if e.Text != "" && (e.Text != rc.Branch.Topic || !rc.Branch.Kind.IsOneToOne()) {
		body.WriteQuote(reply.Truncate(e.Text, rt.MaxLiveTextChars))
	}
	var buttons []card.Button
	for _, name := range e.Recipients {
		if line := rc.formatProgress(e.Seq, name); line != "" && !rc.Capabilities.AppendOnly {
			body.WriteParagraph("%s", line)
			buttons = []card.Button{newButton(rc.newBranchTarget(), "Stop", card.StyleDanger, "stop")}
		}
	}
	return card.Card{Body: body.String(), Buttons: buttons}
}

func renderFailureCard(e rt.Entry) card.Card {
	description := "could not answer"
	switch e.Reply.Purpose {
	case rt.PurposeVote:
		description = "did not vote"
	case rt.PurposeCheck:
		description = "did not check"
	default:
	}
	return card.Card{Body: string(card.Markdownf("⚠️ **%s** %s. %s", e.Author, description, reply.Truncate(EntryText(e), 600)))}
}
