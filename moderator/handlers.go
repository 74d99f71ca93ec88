// Package moderator authorizes parsed commands and runs their handlers.
package moderator

import (
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

// mutationHandlers holds the handler of each command of KindMutation or KindExport.
var mutationHandlers = map[*command.Spec]func(*Invocation, *rt.Branch) error{
	command.Comment:    addComment,
	command.Attach:     addAttachmentComment,
	command.Join:       joinVoters,
	command.Vote:       castBallot,
	command.Export:     func(inv *Invocation, b *rt.Branch) error { b.PostExport(inv.Actor, inv.JSON); return nil },
	command.Steer:      steerBranch,
	command.Next:       func(_ *Invocation, b *rt.Branch) error { return b.StartNextRound() },
	command.Ask:        askQuestion,
	command.Check:      func(_ *Invocation, b *rt.Branch) error { return b.StartCheckRound() },
	command.Strike:     strikeClaimOrNote,
	command.Synthesize: func(_ *Invocation, b *rt.Branch) error { return b.StartSynthesisRound() },
	command.Retry:      func(_ *Invocation, b *rt.Branch) error { return b.RetryTurns() },
	command.Stop:       func(inv *Invocation, b *rt.Branch) error { return b.StopTurns(inv.Actor) },
	command.Propose:    proposeItem,
	command.Choose:     openChoice,
	command.Voter:      func(inv *Invocation, b *rt.Branch) error { return b.AddItemVoter(inv.Actor, inv.Item, inv.People[0]) },
	command.Remind:     func(inv *Invocation, b *rt.Branch) error { return b.RemindVoters(inv.Actor, inv.Item) },
	command.Revise:     reviseItem,
	command.Amend:      amendItem,
	command.Defer:      deferItem,
	command.Decide:     decideItem,
	command.Exclude:    excludeVoters,
	command.Invite:     inviteGuest,
	command.Add:        addParticipant,
	command.Remove:     func(inv *Invocation, b *rt.Branch) error { return b.RemoveParticipant(inv.Actor, inv.Names[0]) },
	command.Moderator:  func(inv *Invocation, b *rt.Branch) error { return b.AddModerator(inv.Actor, inv.People[0]) },
	command.Budget:     setBudget,
	command.Git:        func(inv *Invocation, b *rt.Branch) error { return b.LinkGitRef(inv.Actor, inv.Text, inv.Revision) },
	command.Close:      func(inv *Invocation, b *rt.Branch) error { return b.Close(inv.Actor) },
	command.Resume:     func(inv *Invocation, b *rt.Branch) error { return b.Resume(inv.Actor) },
	command.Adopt:      adoptBranch,
	command.Archive:    func(inv *Invocation, b *rt.Branch) error { return b.Archive(inv.Actor) },
	command.Supersede:  supersedeDecision,
	command.Reassign:   reassignBranch,
}

// branchQueryHandler renders the private response to a query of one branch.
type branchQueryHandler func(render.Context, command.Args) (card.Card, error)

// branchQueryHandlers holds the handler of each command of KindBranchQuery or KindScopedQuery.
var branchQueryHandlers = map[*command.Spec]branchQueryHandler{
	command.Status: ignoreArgs(render.Status), command.Brief: ignoreArgs(render.Brief), command.Stats: ignoreArgs(render.Stats),
	command.Details: render.Details, command.ShowSummary: ignoreArgs(render.Summary),
}

func ignoreArgs(renderCard func(render.Context) card.Card) branchQueryHandler {
	return func(rc render.Context, _ command.Args) (card.Card, error) { return renderCard(rc), nil }
}

// channelQueryHandlers holds the handler of each command of KindChannelQuery or KindScopedQuery.
var channelQueryHandlers = map[*command.Spec]func(render.ChannelContext) card.Card{
	command.Status: render.ChannelStatus, command.List: render.List, command.Stats: render.ChannelStats, command.Help: render.Help,
}
