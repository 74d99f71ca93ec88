// Package command defines the command table, and parses typed lines, clicks and forms into commands.
package command

import "slices"

// Menu groups for less common commands.
const (
	itemGroup   = "item"
	manageGroup = "table"
	showGroup   = "show"
)

// allSpecs is in help order.
var allSpecs = []*Spec{
	Start, Chat, Fork, Review, Comment, Attach, Ask, Join, Vote, Status, Brief, Details, Inbox, List, Search, Export, Stats, Usage, Help,
	Steer, Next, Check, Strike, Synthesize, Retry, Stop,
	Propose, Choose, Voter, Remind, Revise, Amend, Defer, Decide, Exclude, Implement,
	Invite, Add, Remove, Moderator, Budget, Git, Reassign, Close, Resume, Adopt, Archive, Supersede,
}

func returnTrue(Args) bool { return true }

// ListSpecs returns the specs of all commands.
func ListSpecs() []*Spec { return allSpecs }

// FindSpec returns the command called name, or nil.
func FindSpec(name string) *Spec {
	if i := slices.IndexFunc(allSpecs, func(s *Spec) bool { return s.Name == name }); i >= 0 {
		return allSpecs[i]
	}
	return nil
}
