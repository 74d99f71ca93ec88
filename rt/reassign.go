package rt

import (
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
)

// ProjectSettings holds the permissions that the config grants for a project.
type ProjectSettings struct {
	Name                          string
	AllowExternalUsers, Implement bool
}

// findEngineUsers returns the participants and implementation reviewers whose Engine equals engine.
func (b *Branch) findEngineUsers(engine string) []*Participant {
	var users []*Participant
	for i := range b.Participants {
		if !b.Participants[i].IsGuest() {
			users = append(users, &b.Participants[i].Participant)
		}
	}
	if b.Kind == KindImplementation {
		for i := range b.Implementation.Reviewers {
			users = append(users, &b.Implementation.Reviewers[i])
		}
	}
	return sliceutil.Filter(users, func(p *Participant) bool { return strings.EqualFold(p.Engine, engine) })
}

// UsesEngine reports whether any of the branch's turns or reviews would run on that engine.
func (b *Branch) UsesEngine(engine string) bool { return len(b.findEngineUsers(engine)) > 0 }

// ReassignEngine moves the users of oldEngine to the engine of template, a participant from the config.
// Names and roles are unchanged; the model and the engine's capabilities are copied from template.
func (b *Branch) ReassignEngine(actor Person, oldEngine string, template Participant) error {
	if b.MergeStatus == Archived {
		return ErrFinal
	}
	var names []string
	for _, p := range b.findEngineUsers(oldEngine) {
		p.Engine, p.Model, p.Scripted, p.NoAccessReason = template.Engine, template.Model, template.Scripted, template.NoAccessReason
		p.AcceptsImages, p.ReadsLongDocuments = template.AcceptsImages, template.ReadsLongDocuments
		names = append(names, p.Name)
	}
	b.postRecordNotice(Message{Kind: NoticeEngineReassigned, Actor: actor.Name, Names: names, OldName: oldEngine, Name: template.Engine})
	b.enqueueEdit(openingSeq)
	return nil
}

// ReassignProject makes the branch read its commit from project. It never changes AllowExternalUsers to true.
func (b *Branch) ReassignProject(actor Person, project ProjectSettings) error {
	switch {
	case b.MergeStatus == Archived:
		return ErrFinal
	case !project.AllowExternalUsers && slices.ContainsFunc(b.Participants, ParticipantState.IsGuest):
		return Message{Kind: ErrProjectForbidsGuests, Name: project.Name}
	case !project.Implement && b.Kind == KindImplementation:
		return Message{Kind: ErrImplementationDisabled, Name: project.Name}
	}
	b.postRecordNotice(Message{Kind: NoticeProjectReassigned, Actor: actor.Name, BranchKind: b.Kind, OldName: b.Revision.Project, Name: project.Name})
	b.Revision.Project, b.AllowExternalUsers, b.AllowImplementation = project.Name, b.AllowExternalUsers && project.AllowExternalUsers, project.Implement
	if b.Kind == KindReview {
		b.Review.Diff.Head.Project = project.Name
	}
	if !b.AllowExternalUsers {
		b.Invitations = nil
	}
	b.enqueueEdit(openingSeq)
	return nil
}
