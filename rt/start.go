package rt

import (
	"cmp"
	"time"

	"roundtable/rt/reply"
)

// BranchConfig holds the parameters that a branch is started with.
type BranchConfig struct {
	ID        BranchID   `json:"id"`
	Parent    BranchID   `json:"parent,omitempty"`
	Root      BranchID   `json:"root"`
	ParentRef *ParentRef `json:"parent_ref,omitempty"`
	Location  Location   `json:"location"`
	// UsesExistingThread is true if the thread predates the branch, so the opening card is a reply in it. Private is true if the
	// thread is hidden from the rest of the channel.
	UsesExistingThread bool        `json:"uses_existing_thread,omitempty"`
	Private            bool        `json:"private,omitempty"`
	Checkpoint         *Checkpoint `json:"checkpoint,omitempty"`
	Creator            Person      `json:"creator"`
	// Source is nil unless the branch was started from a message or in a thread that is not a branch.
	Source *SourceRef `json:"source,omitempty"`
	// ReplyTo is the platform's address for notifying Creator if the thread is unreachable.
	ReplyTo string `json:"reply_to,omitempty"`

	Topic string     `json:"topic"`
	Kind  BranchKind `json:"kind"`
	// Mode may be empty until the first round.
	Mode           Mode            `json:"mode"`
	Review         *Review         `json:"review,omitempty"`
	Implementation *Implementation `json:"implementation,omitempty"`

	// Revision is the project version that participants read. If it is nil, NoAccessReason explains why.
	Revision       *Revision `json:"revision,omitempty"`
	NoAccessReason string    `json:"no_access_reason,omitempty"`
	// GitRef is the linked git branch, if any.
	GitRef string `json:"git_ref,omitempty"`
	// AllowExternalUsers lets guests see the project. AllowImplementation lets participants edit it.
	AllowExternalUsers  bool           `json:"allow_external_users,omitempty"`
	AllowImplementation bool           `json:"allow_implementation,omitempty"`
	Documents           []DocumentRef  `json:"documents,omitempty"`
	RelatedDecisions    []SearchResult `json:"related_decisions,omitempty"`
	MaterialBytes       MaterialBytes  `json:"material_bytes,omitzero"`
	// Instructions holds the operator's instructions for the bot, the project and the channel.
	Instructions []string `json:"instructions,omitempty"`
	// InitialEntries holds the documents and inherited replies to append to the log.
	InitialEntries []Entry `json:"-"`

	// AwaitGuests delays the first round until the moderator starts it.
	AwaitGuests bool `json:"await_guests,omitempty"`
	// AutoRoundsLeft is the number of rounds that will start without a moderator command.
	AutoRoundsLeft int `json:"auto_rounds_left,omitempty"`
	// PendingItemText, if set, is opened as an item after those rounds.
	PendingItemText string `json:"pending_item_text,omitempty"`
	// Unattended is true if the branch closes automatically and Creator is not a voter.
	Unattended bool `json:"unattended,omitempty"`

	MaxRounds   int           `json:"max_rounds"`
	Budget      int           `json:"budget"`               // in tokens
	BudgetUSD   float64       `json:"budget_usd,omitempty"` // 0 if there is no dollar limit
	TurnTimeout time.Duration `json:"turn_timeout"`
}

// ConfigureChat makes cfg a chat, which has no mode.
func (cfg *BranchConfig) ConfigureChat() { cfg.Kind, cfg.Mode = KindChat, "" }

// StartBranch creates a branch from config and grants its first turns.
func StartBranch(config BranchConfig, participants []Participant, now time.Time) (*Branch, Change, error) {
	b := &Branch{BranchConfig: config, MergeStatus: Active, RunState: Waiting, StartedAt: now, Moderators: []Person{config.Creator}}
	b.Root, b.Kind = cmp.Or(b.Root, b.ID), cmp.Or(b.Kind, KindRoundtable)
	if b.Location.Platform == Local {
		b.Location.Thread = string(b.ID)
	}
	change, err := b.Apply(now, func(b *Branch) error { return b.initialize(participants) })
	return b, change, err
}

func (b *Branch) initialize(participants []Participant) error {
	if err := b.validateConfig(len(participants)); err != nil {
		return err
	}
	for _, p := range participants {
		if err := b.appendParticipant(p); err != nil {
			return err
		}
	}
	b.appendEntry(Entry{Kind: EntryBranchOpened, Author: b.Creator.Name, Text: b.Topic})
	for _, entry := range b.InitialEntries {
		if entry.Kind != EntryInheritedReply || b.Checkpoint == nil || entry.Text != b.Checkpoint.Text {
			b.appendEntry(entry)
		}
	}
	b.change.ParentMutations = append(b.change.ParentMutations, b.registerWithParent)
	if b.Kind == KindReview {
		for _, finding := range b.Review.PreviousFindings {
			b.addClaim(previousReviewAuthor, reply.FormatFinding(finding.Severity, finding.Text), nil)
		}
	}
	switch {
	case b.Kind == KindImplementation:
		b.assignTask(Entry{Author: b.Creator.Name})
		return nil
	case b.Kind.IsOneToOne():
		return b.AskQuestion(b.Creator, b.ParticipantNames(), b.Topic)
	case b.AwaitGuests:
		b.change.promptModerator = true
		return nil
	}
	return b.StartNextRound()
}

func (b *Branch) validateConfig(participantCount int) error {
	if err := validateText("topic", b.Topic, MaxTextChars); err != nil {
		return err
	}
	switch {
	case participantCount == 0 && !b.AwaitGuests:
		return ErrNoParticipants
	case b.Kind.IsOneToOne() && (participantCount != 1 || b.AwaitGuests):
		return ValidationError{ErrChatParticipantCount}
	case b.AutoRoundsLeft > b.MaxRounds:
		return ValidationError{Message{Kind: ErrTooManyAutoRounds, Limit: b.MaxRounds}}
	case b.PendingItemText != "":
		return validateText("item", b.PendingItemText, MaxTextChars)
	}
	return nil
}

// registerWithParent revalidates, under the lock of parent, that b can be its child, and posts a notice there.
func (b *Branch) registerWithParent(parent *Branch) error {
	if b.Kind != KindImplementation {
		// An implementation's patch card already announces its review.
		if b.Kind != KindReview || !b.Review.ForImplementation {
			parent.postNotice(Message{Kind: NoticeChildOpened, Actor: b.Creator.Name, BranchKind: b.Kind, Text: b.Title()})
		}
		return parent.requireActive()
	}
	item, err := parent.FindImplementableItem(b.Implementation.Item)
	if err == nil {
		item.ImplementationID = b.ID
		parent.postNotice(Message{Kind: NoticeImplementationStarted, Actor: b.Creator.Name, Name: b.Participants[0].Name, Number: item.Number})
	}
	return err
}
