package bot

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// StartOptions contains the settings that the terminal or web page can preset for a new roundtable.
type StartOptions struct {
	// ItemText is put to a vote after the initial rounds.
	ItemText string
	// Unattended closes the roundtable when it has no more turns to run.
	Unattended bool
	// NoAccessReason explains why no project is available.
	NoAccessReason string
	// Documents are files that the caller has already read.
	Documents []Document
	// Participants replaces the configured participants and disables project access.
	Participants []rt.Participant
}

// branchBuilder collects the data for a new branch before the transaction that creates it.
type branchBuilder struct {
	*request
	invocation *moderator.Invocation
	parent     *rt.Branch
	// project is nil without code access.
	project *Project
	// inheritedDocuments contains the parent branch's documents.
	inheritedDocuments []rt.Document
	config             rt.BranchConfig
	participants       []rt.Participant
}

func (r *request) createBranch(ctx context.Context, invocation *moderator.Invocation) (rt.BranchID, error) {
	bb := &branchBuilder{request: r, invocation: invocation, config: rt.BranchConfig{
		ID: rt.BranchID(strings.ToLower(rand.Text()[:10])), Location: r.input.Location.ChannelLocation(), Checkpoint: r.input.SourceMessage,
		Creator: r.input.Actor, ReplyTo: r.input.ReplyTo,
		Topic: invocation.Text, Mode: cmp.Or(invocation.Mode, r.settings.Mode), AutoRoundsLeft: invocation.Number,
		AwaitGuests:     slices.Contains(invocation.Names, command.GuestsKeyword),
		PendingItemText: r.redact(r.options.ItemText), Unattended: r.options.Unattended, NoAccessReason: r.options.NoAccessReason,
		MaxRounds: r.settings.MaxRounds, Budget: r.settings.BudgetTokens, BudgetUSD: r.settings.BudgetUSD, TurnTimeout: r.runner.Timeout,
	}}
	if err := bb.resolveLocation(ctx); err != nil {
		return "", err
	}
	for _, step := range []func(context.Context) error{bb.selectProject, bb.applyKind, bb.loadDocuments, bb.loadInstructions, bb.saveBranch} {
		// "review the design" may be intended as a topic, so the error stays unwrapped and the response suggests that.
		if err := step(ctx); err != nil && invocation.Spec.Creates == command.CreateReview {
			return "", err
		} else if err != nil {
			return "", fmt.Errorf("%w: %w", command.ErrStart, err)
		}
	}
	return bb.config.ID, nil
}

// resolveLocation sets the new branch's location and parent.
func (bb *branchBuilder) resolveLocation(ctx context.Context) (err error) {
	if bb.currentBranchID != "" || bb.invocation.Spec.Creates == command.CreateImplementation {
		if bb.parent, err = bb.resolveTarget(ctx, bb.invocation.Branch, bb.invocation.Spec); err != nil {
			return err
		}
	}
	// An existing thread can be reused after its branch has closed.
	if bb.input.UseCurrentThread && bb.invocation.Spec.Creates != command.CreateImplementation && (bb.parent == nil || bb.parent.RunState == rt.Closed) {
		bb.parent, bb.config.Location, bb.config.UsesExistingThread, bb.config.Private = nil, bb.input.Location, true, bb.input.Private
	}
	if bb.parent == nil {
		source := rt.SourceRef{Thread: bb.input.Location.Thread}
		if message := bb.input.SourceMessage; message != nil {
			source.Message = message.Message
		}
		if source != (rt.SourceRef{}) && !bb.config.UsesExistingThread {
			bb.config.Source = &source
		}
		return nil
	}
	if err := bb.requireServedPlatform(bb.parent); err != nil {
		return err
	}
	log, err := bb.db.ReadLog(ctx, bb.parent)
	if err != nil {
		return err
	}
	if bb.invocation.Spec.Creates != command.CreateReview {
		bb.inheritedDocuments = log.ListInheritableDocuments(bb.parent)
	}
	if bb.invocation.Spec.Creates == command.CreateImplementation {
		return bb.config.Inherit(bb.parent, log) // FindImplementableItem checks the parent's status
	}
	return bb.config.SetParent(bb.parent, log)
}

func (bb *branchBuilder) selectProject(ctx context.Context) error {
	if bb.options.Participants != nil {
		return nil
	}
	name, inheritsProject := bb.invocation.Project, bb.parent != nil && bb.parent.Revision != nil
	if inheritsProject && (name == "" || strings.EqualFold(name, bb.parent.Revision.Project)) {
		name = bb.parent.Revision.Project
	} else {
		bb.config.GitRef = ""
	}
	project, noAccessReason, err := bb.projects.selectProject(ctx, bb.config.Location, name)
	if err != nil {
		return err
	}
	confidential := inheritsProject && !bb.parent.AllowExternalUsers
	if bb.config.AwaitGuests && confidential {
		return rt.UserErrorf("A branch inherits what was said about the project %s, which guests may not see. Start from the channel instead.",
			bb.parent.Revision.Project)
	}
	// A child's summary is sent to its parent, where guests can read it.
	allowsGuests := bb.config.AwaitGuests || bb.parent != nil && !confidential
	if allowsGuests && project != nil && !project.AllowExternalUsers {
		project, noAccessReason = nil, "guests may take part. To allow that, set outsiders = true for the project "+project.Name+"."
	}
	bb.project, bb.config.NoAccessReason = project, cmp.Or(noAccessReason, bb.config.NoAccessReason)
	if project != nil {
		bb.config.AllowExternalUsers, bb.config.AllowImplementation = project.AllowExternalUsers && !confidential, project.AllowImplement
	}
	return nil
}

func (bb *branchBuilder) requireProject() error {
	if bb.project == nil {
		return rt.UserErrorf("“%s” needs a project to read. %s", bb.invocation.Spec.Name,
			cmp.Or(bb.config.NoAccessReason, fmt.Sprintf("List the channel %q under a project in the bot's config.", bb.config.Location.Channel)))
	}
	return nil
}

func (bb *branchBuilder) saveBranch(ctx context.Context) error {
	_, err := bb.db.CreateBranch(ctx, bb.eventKey, bb.config, bb.participants)
	return err
}
