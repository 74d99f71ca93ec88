package rt

import (
	"cmp"
	"slices"

	"roundtable/rt/reply"
)

// maxInheritedReplies is the number of the parent's latest replies that a child branch copies.
const maxInheritedReplies = 4

// Summary is the result that an adopted branch sends to its parent conversation.
type Summary struct {
	Title     string     `json:"title"`
	Kind      BranchKind `json:"kind"`
	Branch    BranchID   `json:"branch"`
	Location  Location   `json:"location"`
	Items     []Item     `json:"items,omitempty"`
	Positions []Position `json:"positions,omitempty"`
	// Text summarizes a chat, a review or an implementation.
	Text string `json:"text,omitempty"`
	// IsExcerpt is true if summarizing failed and Text is an excerpt of the last reply.
	IsExcerpt bool `json:"is_excerpt,omitempty"`
	Scripted  bool `json:"scripted,omitempty"`
}

// SetParent makes cfg a child of parent and copies the parent's git ref and latest replies from log. Checkpoint defaults to the
// latest reply.
func (cfg *BranchConfig) SetParent(parent *Branch, log Log) error {
	if err := parent.requireActive(); err != nil {
		return err
	}
	return cfg.Inherit(parent, log)
}

// Inherit is SetParent for a parent with any MergeStatus. An implementation's parent may have been adopted.
func (cfg *BranchConfig) Inherit(parent *Branch, log Log) error {
	if parent.UsesExistingThread {
		return ErrThreadUnavailable
	}
	cfg.Parent, cfg.Root, cfg.Location, cfg.GitRef = parent.ID, parent.Root, parent.Location.ChannelLocation(), parent.GitRef
	cfg.ParentRef = &ParentRef{parent.Title(), parent.Location}
	if parent.isPinnedToCommit() {
		cfg.GitRef = parent.Revision.Commit
	}
	replies := log.FilterByKind(EntryReply)
	for _, e := range replies[max(0, len(replies)-maxInheritedReplies):] {
		cfg.InitialEntries = append(cfg.InitialEntries, Entry{Kind: EntryInheritedReply, Author: e.Author, Text: e.Text})
	}
	if last := len(cfg.InitialEntries) - 1; cfg.Checkpoint == nil && last >= 0 {
		cfg.Checkpoint = &Checkpoint{Author: cfg.InitialEntries[last].Author, Text: reply.Truncate(cfg.InitialEntries[last].Text, MaxTextChars)}
	}
	if checkpoint := cfg.Checkpoint; checkpoint != nil {
		checkpoint.FromParticipant = slices.ContainsFunc(replies, func(e Entry) bool { return e.Author == checkpoint.Author })
	}
	return nil
}

// isPinnedToCommit reports whether the branch is a review or an implementation, which cannot be linked to another ref.
func (cfg *BranchConfig) isPinnedToCommit() bool {
	return cfg.Kind == KindReview || cfg.Kind == KindImplementation
}

// ParentRef holds the data for a link to the parent branch.
type ParentRef struct {
	Title    string   `json:"title"`
	Location Location `json:"location"`
}

// Adopt closes the branch and sends its summary to the parent conversation, at most once. A chat first requests the summary from
// its participant.
func (b *Branch) Adopt(actor Person, positions []Position) error {
	switch {
	case b.MergeStatus == Adopted:
		return Message{Kind: ErrAlreadyAdopted, BranchKind: b.Kind}
	case b.MergeStatus == Archived:
		return ErrFinal
	case b.PendingAdopter != "":
		return ErrAdoptionInProgress
	case b.Counters.ReplyCount == 0 && len(b.Items) == 0 && (b.Kind != KindImplementation || !b.hasCommit()):
		return ErrNothingToAdopt
	case b.Kind == KindChat:
		b.cancelTurns(func(Turn) bool { return true })
		b.RunState, b.PendingAdopter = Running, actor.Name
		name := b.Participants[0].Name
		requestSeq := b.appendEntry(Entry{Kind: EntryQuestion, Author: actor.Name, Recipients: []string{name}, Text: "Sum up this chat, for the conversation that it came from."})
		b.grantTurn(Turn{Participant: name, Purpose: PurposeSummarize, RequestSeq: requestSeq, LastVisibleSeq: requestSeq})
		return nil
	}
	b.closeBranch(actor.Name)
	b.change.adoptionSummary = &Summary{Positions: positions}
	return nil
}

// advanceAdoption completes a chat's adoption after its summary turn has succeeded or failed.
func (b *Branch) advanceAdoption() {
	if b.PendingAdopter == "" || slices.ContainsFunc(b.Turns, func(t Turn) bool { return t.Purpose == PurposeSummarize }) {
		return
	}
	summary := &Summary{Text: b.change.chatSummary}
	if summary.Text == "" {
		summary.Text, summary.IsExcerpt = b.Participants[0].Excerpt, true
	}
	b.closeBranch(b.PendingAdopter)
	b.change.adoptionSummary = summary
}

// SummaryDestination identifies the conversation in which Adopt posts the summary.
type SummaryDestination string

// SummaryDestination values.
const (
	ToParentThread SummaryDestination = "parent_thread"
	ToOwnThread    SummaryDestination = "own_thread"
	ToChannel      SummaryDestination = "channel"
)

// GetSummaryDestination returns the conversation in which Adopt posts the summary.
func (b *Branch) GetSummaryDestination() SummaryDestination {
	switch {
	case b.Parent != "":
		return ToParentThread
	case b.UsesExistingThread:
		return ToOwnThread
	}
	return ToChannel
}

func (b *Branch) sendSummaryToParent() {
	actorName, summary := b.change.closerName, b.change.adoptionSummary
	if summary == nil {
		return
	}
	summary.Text = cmp.Or(summary.Text, b.formatImplementationSummary(), b.formatReviewSummary())
	summary.Title, summary.Kind, summary.Branch, summary.Location = b.Title(), b.Kind, b.ID, b.Location
	summary.Items, summary.Scripted = b.BuildRecord().Items, b.HasScriptedParticipant()
	b.postNotice(Message{Kind: NoticeAdopted, Actor: actorName, BranchKind: b.Kind, Destination: b.GetSummaryDestination()})
	b.appendEntry(Entry{Kind: EntrySummarySent, Author: actorName, Summary: summary})
	b.change.ParentMutations = append(b.change.ParentMutations, func(parent *Branch) error {
		parent.appendEntry(Entry{Kind: EntrySummaryReceived, Author: actorName, Summary: summary})
		if b.Kind == KindImplementation && parent.MergeStatus == Adopted {
			return nil
		}
		return parent.requireActive()
	})
	b.setFinalStatus(Adopted)
	b.indexBranch(summary.Text)
}

// Archive closes and archives the branch and its descendants. It sends no summary to the parent.
func (b *Branch) Archive(actor Person) error {
	if err := b.requireActive(); err != nil {
		return err
	}
	b.postNotice(Message{Kind: NoticeArchived, Actor: actor.Name, BranchKind: b.Kind})
	b.closeBranch(actor.Name)
	b.setFinalStatus(Archived)
	if implementation := b.Implementation; implementation != nil {
		b.change.ParentMutations = append(b.change.ParentMutations, func(parent *Branch) error {
			parent.ReleaseImplementation(b.ID)
			parent.postNotice(Message{Kind: NoticeImplementationArchived, Actor: actor.Name, Number: implementation.Item})
			return nil
		})
	}
	return nil
}

func (b *Branch) setFinalStatus(status MergeStatus) {
	b.MergeStatus = status
	b.enqueueEdit(openingSeq)
	b.change.ChildMutation = func(child *Branch) error {
		if child.MergeStatus == Active {
			if child.RunState != Closed {
				child.postNotice(Message{Kind: NoticeArchivedWithParent, BranchKind: child.Kind, MergeStatus: status})
			}
			child.closeBranch("")
			child.setFinalStatus(Archived)
			if child.Kind == KindImplementation && status == Adopted {
				child.change.ParentMutations = append(child.change.ParentMutations, func(parent *Branch) error {
					parent.ReleaseImplementation(child.ID)
					return nil
				})
			}
		}
		return nil
	}
}
