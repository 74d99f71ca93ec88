package rt

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// Participant is the configuration of an AI that can be added to a branch.
type Participant struct {
	Name   string `json:"name"`
	Engine string `json:"engine"`
	// Model is the displayed model name. Participants with the same Model make correlated errors.
	Model    string `json:"model"`
	Scripted bool   `json:"scripted,omitempty"`
	Role     Role   `json:"role,omitempty"`
	Blind    bool   `json:"blind,omitempty"`
	// DraftDir, if set, is the only directory that the participant can read in a draft turn.
	DraftDir  string `json:"draft_dir,omitempty"`
	MaxTokens int    `json:"max_tokens,omitempty"`
	// NoAccessReason, if set, explains why the engine cannot read the project.
	NoAccessReason string `json:"no_access_reason,omitempty"`
	// Instructions holds the operator's instructions for this participant only.
	Instructions string `json:"instructions,omitempty"`
	// AcceptsImages and ReadsLongDocuments are capabilities of the engine.
	AcceptsImages      bool `json:"accepts_images,omitempty"`
	ReadsLongDocuments bool `json:"reads_long_documents,omitempty"`
}

// Keywords that commands accept in a list of participant names.
const (
	AllKeyword    = "all"
	GuestsKeyword = "guests" // participants that will be invited later
)

// ParticipantState is a participant's state in one branch.
type ParticipantState struct {
	Participant
	// FormerModels lists the models that replied under this name before Model.
	FormerModels []string `json:"former_models,omitempty"`
	// LastNoAccessReason is the TurnResult.NoAccessReason of the latest reply.
	LastNoAccessReason string `json:"lost_access,omitempty"`
	// Position is the last position that the participant stated.
	Position string `json:"position,omitempty"`
	// Excerpt is the start of the last reply. Verdict is the verdict of the draft.
	Excerpt    string        `json:"excerpt,omitempty"`
	Verdict    reply.Verdict `json:"verdict,omitempty"`
	TotalUsage Usage         `json:"total_usage"`
	// LastReplyUsage is the usage of the last PurposeSpeak turn, used to estimate the next one.
	LastReplyUsage Usage `json:"last_reply_usage"`

	// TokenHash is set only for a guest. A guest is offline if OnlineUntil is zero.
	TokenHash   string    `json:"token_hash,omitempty"`
	OnlineUntil time.Time `json:"online_until,omitzero"`
}

// ParticipantByName returns the participant with name, compared case-insensitively, or nil.
func (b *Branch) ParticipantByName(name string) *ParticipantState {
	return sliceutil.Find(b.Participants, func(p ParticipantState) bool { return strings.EqualFold(p.Name, name) })
}

// ParticipantNames returns the participants' names in turn order.
func (b *Branch) ParticipantNames() []string {
	return sliceutil.Map(b.Participants, func(p ParticipantState) string { return p.Name })
}

func (b *Branch) findParticipant(name string) (*ParticipantState, error) {
	if participant := b.ParticipantByName(name); participant != nil {
		return participant, nil
	}
	return nil, Message{Kind: ErrParticipantNotFound, Name: name, Names: b.ParticipantNames()}
}

// AddParticipant adds p starting with the next round. It is not eligible for items that are already open.
func (b *Branch) AddParticipant(actor Person, p Participant) error {
	if err := cmp.Or(b.requireOpen(), b.requireNoReviewInProgress()); err != nil {
		return err
	}
	if err := b.appendParticipant(p); err != nil {
		return err
	}
	b.postRecordNotice(Message{Kind: NoticeParticipantAdded, Actor: actor.Name, Name: p.Name})
	b.enqueueEdit(openingSeq)
	return nil
}

func (b *Branch) appendParticipant(p Participant) error {
	if b.ParticipantByName(p.Name) != nil {
		return Message{Kind: ErrDuplicateParticipant, Name: p.Name}
	}
	if len(b.Participants) == MaxParticipants {
		return Message{Kind: ErrParticipantLimit, Limit: MaxParticipants}
	}
	b.Participants = append(b.Participants, ParticipantState{Participant: p})
	return nil
}

// RemoveParticipant removes the participant name. Its ballots still count, and it is excluded from open items on which it has
// none.
func (b *Branch) RemoveParticipant(actor Person, name string) error {
	if err := cmp.Or(b.requireOpen(), b.requireNoReviewInProgress()); err != nil {
		return err
	}
	participant, err := b.findParticipant(name)
	if err != nil {
		return err
	}
	name = participant.Name
	if len(b.Participants) == 1 && !participant.IsGuest() {
		return Message{Kind: ErrLastParticipant, Name: name}
	}
	b.postRecordNotice(Message{Kind: NoticeParticipantRemoved, Actor: actor.Name, Name: name})
	b.enqueueEdit(openingSeq)
	b.Participants = slices.DeleteFunc(b.Participants, func(p ParticipantState) bool { return p.Name == name })
	b.PendingAnswers = slices.DeleteFunc(b.PendingAnswers, func(a PendingAnswer) bool { return a.Participant == name })
	b.Round.Participants = slices.DeleteFunc(b.Round.Participants, func(p RoundParticipant) bool {
		return p.Name == name && p.Status == ParticipantWaiting
	})

	voter := Voter{Name: name}
	for _, item := range b.listOpenItems() {
		if voter.isIn(item.MissingVoters()) {
			if err := b.addExclusion(item, Exclusion{voter, actor.Name, removedReason}); err != nil {
				return err
			}
		}
	}
	b.revokeTurns(func(t Turn) bool { return t.Participant == name })
	return nil
}

// HasScriptedParticipant reports whether any participant replays a file instead of calling a model.
func (b *Branch) HasScriptedParticipant() bool {
	return slices.ContainsFunc(b.Participants, func(p ParticipantState) bool { return p.Scripted })
}

func (b *Branch) listNonBlindParticipants() []ParticipantState {
	return sliceutil.Filter(b.listOnlineParticipants(), func(p ParticipantState) bool { return !p.Blind })
}

func (b *Branch) listOnlineParticipants() []ParticipantState {
	return sliceutil.Filter(b.Participants, ParticipantState.IsOnline)
}

func (b *Branch) isOnline(name string) bool {
	participant := b.ParticipantByName(name)
	return participant != nil && participant.IsOnline()
}
