package moderator

import (
	"strings"

	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

// ReassignsProject reports whether the invocation reassigns b's project.
// If an engine has the same old and new names, the engine is reassigned first.
func (inv *Invocation) ReassignsProject(b *rt.Branch) bool {
	if inv.Spec != command.Reassign || b.Revision == nil || !strings.EqualFold(b.Revision.Project, inv.OldName) {
		return false
	}
	_, err := inv.Settings.findParticipantByEngine(inv.NewName)
	return err != nil || !b.UsesEngine(inv.OldName)
}

func reassignBranch(inv *Invocation, b *rt.Branch) error {
	switch {
	case inv.NewProject != nil:
		return b.ReassignProject(inv.Actor, *inv.NewProject)
	case !b.UsesEngine(inv.OldName):
		return rt.ValidationErrorf("This %s uses no engine or project called “%s”. A failed turn's message has the name.", b.Kind, command.TruncateForError(inv.OldName))
	}
	template, err := inv.Settings.findParticipantByEngine(inv.NewName)
	if err != nil {
		return err
	}
	return b.ReassignEngine(inv.Actor, inv.OldName, template)
}

func adoptBranch(inv *Invocation, b *rt.Branch) error {
	// A button on a record card sets Version to the record version.
	if inv.Version != 0 && b.RunState.AcceptsTurns() {
		return rt.Sentence{Text: "That button was for an earlier record, and the roundtable has been reopened. To end it as it stands", Command: "adopt"}
	}
	return b.Adopt(inv.Actor, inv.Log.LatestPositions(b.Participants))
}

func supersedeDecision(inv *Invocation, b *rt.Branch) error {
	if old := inv.SupersededBranch; !inv.canModerate(old) {
		return rt.UserErrorf("Only someone who moderates both roundtables can link them. The earlier one is moderated by %s.", render.JoinNames(old.Moderators))
	}
	return b.Supersede(inv.Actor, inv.SupersededBranch)
}
