package moderator

import (
	"fmt"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
)

// Invocation is a parsed command with its actor and execution context.
type Invocation struct {
	command.Parsed
	Actor    rt.Person
	Settings *Settings
	// Capabilities describes the actor's platform.
	Capabilities render.PlatformCapabilities
	// AlreadyPosted is true if the input text is already visible in the thread.
	AlreadyPosted bool
	// Log and Revision are set only if Spec.NeedsLog or Spec.NeedsRevision requests them.
	Log      rt.Log
	Revision rt.Revision
	// NewProject is set if ReassignsProject is true.
	NewProject *rt.ProjectSettings
	// SupersededBranch is the locked branch that a supersede command names.
	SupersededBranch *rt.Branch
	// Documents holds the files of a command that creates no branch.
	Documents []rt.Document
	// AllowMissingDocuments is true if the command runs even if some of Documents are omitted.
	AllowMissingDocuments bool
	// Confirmation is set by a mutation whose result is not immediately visible in the thread.
	Confirmation rt.Sentence
	Invitation   *report.Invitation
}

// Authorize returns a UserError if the actor lacks permission, the command is not allowed in b, or the button is stale.
func (inv *Invocation) Authorize(b *rt.Branch) error {
	if inv.Spec.ModeratorOnly && !inv.canModerate(b) {
		return rt.UserErrorf("Only a moderator can use “%s” here: %s. You can still comment, join and vote.",
			inv.Spec.Name, render.JoinNames(b.Moderators))
	}
	if b.Kind.IsOneToOne() && !inv.Spec.AllowInChat {
		return rt.Sentence{Text: "“" + inv.Spec.Name + "” is for a roundtable, and this is a one-to-one branch. To open one from here", Command: "fork --as roundtable TOPIC"}
	}
	if inv.Round != 0 && max(0, inv.Round) != b.Round.Number {
		return rt.UserErrorf("That button was for round %d, and this is round %d. Use the newest card.", max(0, inv.Round), b.Round.Number)
	}
	if item, err := b.FindItem(inv.Item); err == nil && inv.Version != 0 && inv.Version != item.Version {
		return rt.UserErrorf("That was for the old text of item %d, which has been revised. Read version %d and use its buttons.",
			item.Number, item.Version)
	}
	return nil
}

func (inv *Invocation) canModerate(b *rt.Branch) bool {
	return b.IsModerator(inv.Actor) || inv.Settings.isAdmin(inv.Actor)
}

// Apply authorizes the invocation and runs its mutation handler on b.
func (inv *Invocation) Apply(b *rt.Branch) error {
	if err := inv.Authorize(b); err != nil {
		return err
	}
	b.MarkReachable()
	if err := inv.attachDocuments(b); err != nil {
		return err
	}
	return mutationHandlers[inv.Spec](inv, b)
}

// QueryBranch runs the command's branch query handler.
func (inv *Invocation) QueryBranch(renderCtx render.Context) (card.Card, error) {
	return branchQueryHandlers[inv.Spec](renderCtx, inv.Args)
}

// QueryChannel runs the command's channel query handler on the channel's branches.
func (inv *Invocation) QueryChannel(branches []render.Context) card.Card {
	return channelQueryHandlers[inv.Spec](render.ChannelContext{Viewer: inv.Actor, Capabilities: inv.Capabilities, Branches: branches})
}

// maxNamedDescendants is the maximum number of branches listed in an OpenDescendantsError.
const maxNamedDescendants = 5

// CheckDescendants returns an OpenDescendantsError if any of b's active descendants has not closed.
func (inv *Invocation) CheckDescendants(b *rt.Branch, descendants []*rt.Branch) error {
	var names []string
	for _, child := range descendants {
		if child.RunState != rt.Closed {
			names = append(names, fmt.Sprintf("the %s “%s”", child.Kind, child.Title()))
		}
	}
	if len(names) == 0 {
		return nil
	}
	if unnamed := len(names) - maxNamedDescendants; unnamed > 0 {
		names = append(names[:maxNamedDescendants], fmt.Sprintf("%d more", unnamed))
	}
	reason := fmt.Sprintf("That would also stop and archive %s, for good. Adopt there first what you want to keep. Nothing has been done yet.", rt.JoinWithAnd(names))
	return command.OpenDescendantsError{UserError: rt.UserError(reason), Branch: b.ID, Spec: inv.Spec}
}
