package bot

import (
	"cmp"
	"context"
	"slices"

	"roundtable/internal/sliceutil"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// applyKind configures the branch for the requested kind and selects its participants.
func (bb *branchBuilder) applyKind(ctx context.Context) (err error) {
	if bb.options.Participants != nil {
		bb.participants = bb.options.Participants
		return nil
	}
	kind := cmp.Or(bb.invocation.ForkKind, bb.invocation.Spec.Creates)
	if kind == command.CreateFork && bb.parent != nil && bb.parent.Kind.IsOneToOne() {
		kind = command.CreateChat
	}
	if bb.participants, err = bb.selectParticipants(); err != nil {
		return err
	}
	if kind == command.CreateReview {
		return bb.configureReview(ctx)
	}
	if kind == command.CreateImplementation {
		if err := bb.checkCanImplement(); err != nil {
			return err
		}
	}
	if bb.project != nil {
		revision, err := bb.project.Source.ResolveRevision(ctx, bb.config.GitRef)
		if err != nil {
			return err
		}
		bb.config.Revision = &revision
	}
	switch kind {
	case command.CreateImplementation:
		return bb.configureImplementation(ctx)
	case command.CreateChat:
		bb.config.ConfigureChat()
		if len(bb.invocation.Names) == 0 && len(bb.participants) > 0 {
			bb.participants = bb.selectDefaultChatParticipant()
		}
		return nil
	default:
		return bb.findRelatedDecisions(ctx)
	}
}

// selectParticipants returns the participants named in the command, else those of a parent roundtable, else the defaults.
func (bb *branchBuilder) selectParticipants() ([]rt.Participant, error) {
	if len(bb.invocation.Names) == 0 && bb.parent != nil && bb.parent.Kind == rt.KindRoundtable {
		if inherited := bb.settings.FindKnownParticipants(bb.parent.ParticipantNames()...); len(inherited) > 0 {
			return inherited, nil
		}
	}
	return bb.settings.ResolveParticipants(bb.invocation.Names)
}

// selectDefaultChatParticipant returns the author of the chat's source message, or else the first participant.
func (bb *branchBuilder) selectDefaultChatParticipant() []rt.Participant {
	if c := bb.config.Checkpoint; c != nil && c.FromParticipant {
		if author := bb.settings.FindKnownParticipants(c.Author); len(author) > 0 {
			return author
		}
	}
	return bb.participants[:1]
}

// maxRelatedDecisions is the number of earlier decisions linked from an opening card.
const maxRelatedDecisions = 3

func (bb *branchBuilder) findRelatedDecisions(ctx context.Context) error {
	related, err := bb.db.FindRelatedDecisions(ctx, bb.listSearchScopes(ctx, bb.config.Location, bb.config.Private), bb.config.Topic, maxRelatedDecisions)
	// If allowsGuests is true, omit decisions of projects without AllowExternalUsers: a participant could quote them to a guest.
	allowsGuests := bb.project == nil || bb.config.AllowExternalUsers
	bb.config.RelatedDecisions = slices.DeleteFunc(related, func(previous rt.SearchResult) bool {
		return allowsGuests && slices.ContainsFunc(bb.projects.configured, func(p Project) bool { return p.Name == previous.Project && !p.AllowExternalUsers })
	})
	return err
}

func (bb *branchBuilder) configureReview(ctx context.Context) error {
	if err := bb.requireProject(); err != nil {
		return err
	}
	diff, err := bb.project.Source.GetDiff(ctx, bb.invocation.Text)
	if err != nil {
		return err
	}
	previous, err := bb.db.FindLastReviewResult(ctx, bb.config.Location, rt.DiffReviewKey(diff))
	if err != nil {
		return err
	}
	diff.Patch, diff.CommitMessages = bb.redact(diff.Patch), bb.redact(diff.CommitMessages)
	bb.config.ConfigureReview(diff, previous)
	bb.config.SetReviewFocus(bb.invocation.Focus)
	if len(bb.invocation.Names) == 0 {
		bb.participants = bb.selectReviewers(bb.participants, "")
	} else {
		bb.participants = rt.SelectReviewers(bb.participants, true)
	}
	return nil
}

// selectReviewers returns panel without author. If fewer than two remain, it selects two configured participants, preferring
// those other than author that can read the project.
func (bb *branchBuilder) selectReviewers(panel []rt.Participant, author string) []rt.Participant {
	if nonAuthors := sliceutil.Filter(panel, func(p rt.Participant) bool { return p.Name != author }); len(nonAuthors) >= 2 {
		return rt.SelectReviewers(nonAuthors, true)
	}
	candidates := bb.settings.Participants
	for _, isExcluded := range []func(rt.Participant) bool{
		func(p rt.Participant) bool { return p.Name == author },
		func(p rt.Participant) bool { return p.NoAccessReason != "" },
	} {
		if eligible := slices.DeleteFunc(slices.Clone(candidates), isExcluded); len(eligible) > 0 {
			candidates = eligible
		}
	}
	return rt.SelectReviewers(candidates, false)
}

func (bb *branchBuilder) checkCanImplement() error {
	if err := cmp.Or(bb.invocation.Authorize(bb.parent), bb.requireProject()); err != nil {
		return err
	}
	if !bb.project.AllowImplement {
		return rt.Message{Kind: rt.ErrImplementationDisabled, Name: bb.project.Name}
	}
	return nil
}

// releaseArchivedImplementation clears the item's ImplementationID if that branch is archived. Earlier versions did not clear it
// when the parent was adopted.
func (bb *branchBuilder) releaseArchivedImplementation(ctx context.Context) error {
	item, err := bb.parent.FindItem(bb.invocation.Item)
	if err != nil || item.ImplementationID == "" || bb.parent.MergeStatus != rt.Adopted {
		return err
	}
	implementation, err := bb.db.GetBranch(ctx, item.ImplementationID)
	if err != nil || implementation.MergeStatus != rt.Archived {
		return err
	}
	bb.parent, err = bb.db.UpdateBranch(ctx, "", bb.parent.ID, func(b *rt.Branch) error { b.ReleaseImplementation(implementation.ID); return nil })
	return err
}

func (bb *branchBuilder) configureImplementation(ctx context.Context) error {
	if err := bb.releaseArchivedImplementation(ctx); err != nil {
		return err
	}
	item, err := bb.parent.FindImplementableItem(bb.invocation.Item)
	if err != nil {
		return err
	}
	authorIndex := slices.IndexFunc(bb.participants, func(p rt.Participant) bool { return p.NoAccessReason == "" })
	if authorIndex < 0 {
		return rt.Sentence{Text: "No such participant can be given the project's files. Name one that can, as in", Command: "implement --with NAME 1"}
	}
	author := bb.participants[authorIndex]
	author.Role, author.Blind, author.DraftDir = "", false, ""
	panel, err := bb.settings.ResolveParticipants(nil)
	if err != nil {
		return err
	}
	bb.config.ConfigureImplementation(item, bb.selectReviewers(panel, author.Name))
	bb.participants = []rt.Participant{author}
	return nil
}
