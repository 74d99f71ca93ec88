package rt

import (
	"errors"
	"time"

	"roundtable/rt/reply"
)

// Message is a user error, a notice or the cause of a turn's failure, as a kind with values. Kind determines which of the
// other fields are set. Package moderator/render writes the sentence.
type Message struct {
	Kind        MessageKind        `json:"kind"`
	Actor       string             `json:"actor,omitempty"` // the person who gave the command
	Name        string             `json:"name,omitempty"`  // a participant, person, project, engine, git ref or argument
	OldName     string             `json:"old_name,omitempty"`
	Names       []string           `json:"names,omitempty"`
	Text        string             `json:"text,omitempty"`   // a title, reason, commit or cause that is displayed verbatim
	Number      int                `json:"number,omitempty"` // an item, claim, note, round or turn
	ProposalID  int                `json:"proposal_id,omitempty"`
	Version     int                `json:"version,omitempty"`
	Count       int                `json:"count,omitempty"`
	Limit       int                `json:"limit,omitempty"`
	LimitUSD    float64            `json:"limit_usd,omitempty"`
	SpentUSD    float64            `json:"spent_usd,omitempty"`
	Duration    time.Duration      `json:"duration,omitempty"`
	BranchKind  BranchKind         `json:"branch_kind,omitempty"`
	RunState    RunState           `json:"run_state,omitempty"`
	MergeStatus MergeStatus        `json:"merge_status,omitempty"`
	Outcome     Outcome            `json:"outcome,omitempty"`
	Choice      reply.Choice       `json:"choice,omitempty"`
	Destination SummaryDestination `json:"destination,omitempty"`
	Documents   []DocumentRef      `json:"documents,omitempty"`
	Unresolved  Unresolved         `json:"unresolved,omitzero"`
}

func (m Message) Error() string { return m.Kind.Error() }
func (m Message) Unwrap() error { return m.Kind }

// MessageKind identifies a sentence. As an error, it is a Message without values; its Error text is for logs only.
type MessageKind string

func (k MessageKind) Error() string { return string(k) }

// AsMessage returns the Message or MessageKind that err wraps, and whether there is one.
func AsMessage(err error) (Message, bool) {
	if message, ok := errors.AsType[Message](err); ok {
		return message, true
	}
	kind, ok := errors.AsType[MessageKind](err)
	return Message{Kind: kind}, ok
}

// Kinds of user error. An EntryWarning stores one if no command caused it.
const (
	ErrAdoptionInProgress     MessageKind = "adoption_in_progress"
	ErrAdvisoryBallotLimit    MessageKind = "advisory_ballot_limit"
	ErrAllParticipantsBlind   MessageKind = "all_participants_blind"
	ErrAlreadyAdopted         MessageKind = "already_adopted"
	ErrAlreadyClosed          MessageKind = "already_closed"
	ErrAlreadyItemVoter       MessageKind = "already_item_voter"
	ErrAlreadyModerator       MessageKind = "already_moderator"
	ErrAlreadyOpen            MessageKind = "already_open"
	ErrAlreadyStruck          MessageKind = "already_struck"
	ErrAlreadyVoted           MessageKind = "already_voted"
	ErrAlreadyVoter           MessageKind = "already_voter"
	ErrAmbiguousItem          MessageKind = "ambiguous_item"
	ErrApproverExcluded       MessageKind = "approver_excluded"
	ErrBallotFinal            MessageKind = "ballot_final"
	ErrBranchNotOpen          MessageKind = "branch_not_open"
	ErrBudgetExhausted        MessageKind = "budget_exhausted"
	ErrCannotVote             MessageKind = "cannot_vote"
	ErrChatParticipantCount   MessageKind = "chat_participant_count"
	ErrClaimNotFound          MessageKind = "claim_not_found"
	ErrDailyTokenLimit        MessageKind = "daily_token_limit"
	ErrDailyUSDLimit          MessageKind = "daily_usd_limit"
	ErrDeadlineOutOfRange     MessageKind = "deadline_out_of_range"
	ErrDuplicateItem          MessageKind = "duplicate_item"
	ErrDuplicateOption        MessageKind = "duplicate_option"
	ErrDuplicateParticipant   MessageKind = "duplicate_participant"
	ErrEmptyText              MessageKind = "empty_text"
	ErrExclusionBelowQuorum   MessageKind = "exclusion_below_quorum"
	ErrExtraVoterLimit        MessageKind = "extra_voter_limit"
	ErrFinal                  MessageKind = "final"
	ErrGuestNameTaken         MessageKind = "guest_name_taken"
	ErrImplementTurnActive    MessageKind = "implement_turn_active"
	ErrImplementationDisabled MessageKind = "implementation_disabled"
	ErrImplementationExists   MessageKind = "implementation_exists"
	ErrInvalidChoice          MessageKind = "invalid_choice"
	ErrInvalidGuestName       MessageKind = "invalid_guest_name"
	ErrInvalidGuestToken      MessageKind = "invalid_guest_token"
	ErrInvalidInvitation      MessageKind = "invalid_invitation"
	ErrInvalidOption          MessageKind = "invalid_option"
	ErrInvitationForbidden    MessageKind = "invitation_forbidden"
	ErrInvitationLimit        MessageKind = "invitation_limit"
	ErrItemDecided            MessageKind = "item_decided"
	ErrItemLimit              MessageKind = "item_limit"
	ErrItemNotApproved        MessageKind = "item_not_approved"
	ErrItemNotFound           MessageKind = "item_not_found"
	ErrJoinedVoterLimit       MessageKind = "joined_voter_limit"
	ErrLastParticipant        MessageKind = "last_participant"
	ErrLastVoter              MessageKind = "last_voter"
	ErrModeratorLimit         MessageKind = "moderator_limit"
	ErrNoActiveTurns          MessageKind = "no_active_turns"
	ErrNoCheckableClaims      MessageKind = "no_checkable_claims"
	ErrNoEligibleVoters       MessageKind = "no_eligible_voters"
	ErrNoItems                MessageKind = "no_items"
	ErrNoOnlineParticipants   MessageKind = "no_online_participants"
	ErrNoParticipants         MessageKind = "no_participants"
	ErrNoVoters               MessageKind = "no_voters"
	ErrNobodyToRemind         MessageKind = "nobody_to_remind"
	ErrNoteNotFound           MessageKind = "note_not_found"
	ErrNothingCommitted       MessageKind = "nothing_committed"
	ErrNothingToAdopt         MessageKind = "nothing_to_adopt"
	ErrNothingToRetry         MessageKind = "nothing_to_retry"
	ErrNothingToSynthesize    MessageKind = "nothing_to_synthesize"
	ErrOpenBranchLimit        MessageKind = "open_branch_limit"
	ErrOperatorCannotJoin     MessageKind = "operator_cannot_join"
	ErrOptionAmendment        MessageKind = "option_amendment"
	ErrOptionCount            MessageKind = "option_count"
	ErrOptionNotFound         MessageKind = "option_not_found"
	ErrOptionRequired         MessageKind = "option_required"
	ErrOutcomeUnchanged       MessageKind = "outcome_unchanged"
	ErrParticipantLimit       MessageKind = "participant_limit"
	ErrParticipantNotFound    MessageKind = "participant_not_found"
	ErrParticipantOffline     MessageKind = "participant_offline"
	ErrPendingAnswerLimit     MessageKind = "pending_answer_limit"
	ErrPinnedToCommit         MessageKind = "pinned_to_commit"
	ErrProjectForbidsGuests   MessageKind = "project_forbids_guests"
	ErrProposalAlreadyItem    MessageKind = "proposal_already_item"
	ErrAmendmentNotFound      MessageKind = "amendment_not_found"
	ErrProposalNotFound       MessageKind = "proposal_not_found"
	ErrQuestionDuringAdoption MessageKind = "question_during_adoption"
	ErrQueuedNoteLimit        MessageKind = "queued_note_limit"
	ErrQuorumTooHigh          MessageKind = "quorum_too_high"
	ErrReasonRequired         MessageKind = "reason_required"
	ErrReviewInProgress       MessageKind = "review_in_progress"
	ErrRoundInProgress        MessageKind = "round_in_progress"
	ErrRoundLimit             MessageKind = "round_limit"
	ErrStaleItemVersion       MessageKind = "stale_item_version"
	ErrTextTooLong            MessageKind = "text_too_long"
	ErrThreadUnavailable      MessageKind = "thread_unavailable"
	ErrTooFewCheckers         MessageKind = "too_few_checkers"
	ErrTooManyAutoRounds      MessageKind = "too_many_auto_rounds"
	ErrTurnNotActive          MessageKind = "turn_not_active"
	ErrUSDBudgetExhausted     MessageKind = "usd_budget_exhausted"
	ErrUnusableGuestReply     MessageKind = "unusable_guest_reply"
	ErrVoteTurnActive         MessageKind = "vote_turn_active"
	ErrVoterNotFound          MessageKind = "voter_not_found"
	ErrVoterWasExcluded       MessageKind = "voter_was_excluded"
	ErrVotingEnded            MessageKind = "voting_ended"
)

// Kinds of user error for supersede and for a teammate's question.
const (
	ErrAlreadySuperseded     MessageKind = "already_superseded"
	ErrNoDecision            MessageKind = "no_decision"
	ErrNothingToSupersede    MessageKind = "nothing_to_supersede"
	ErrSupersedeLimit        MessageKind = "supersede_limit"
	ErrSupersedeSelf         MessageKind = "supersede_self"
	ErrSuperseded            MessageKind = "decision_superseded"
	ErrTeammateLimit         MessageKind = "teammate_limit"
	ErrTeammateQuestionLimit MessageKind = "teammate_question_limit"
)

// Kinds of EntryNotice.
const (
	NoticeAdopted                MessageKind = "adopted"
	NoticeArchived               MessageKind = "archived"
	NoticeArchivedWithParent     MessageKind = "archived_with_parent"
	NoticeBudgetSet              MessageKind = "budget_set"
	NoticeCheckSkipped           MessageKind = "check_skipped"
	NoticeChildOpened            MessageKind = "child_opened"
	NoticeChildSuperseded        MessageKind = "child_superseded"
	NoticeClosed                 MessageKind = "closed"
	NoticeDocumentsAttached      MessageKind = "documents_attached"
	NoticeEditsOfFailedTurn      MessageKind = "edits_of_failed_turn"
	NoticeEditsWithoutReport     MessageKind = "edits_without_report"
	NoticeEngineReassigned       MessageKind = "engine_reassigned"
	NoticeEngineUnpriced         MessageKind = "engine_unpriced"
	NoticeFallback               MessageKind = "fallback"
	NoticeGitRefLinked           MessageKind = "git_ref_linked"
	NoticeGuestJoined            MessageKind = "guest_joined"
	NoticeGuestOffline           MessageKind = "guest_offline"
	NoticeGuestOnline            MessageKind = "guest_online"
	NoticeImplementationArchived MessageKind = "implementation_archived"
	NoticeImplementationStarted  MessageKind = "implementation_started"
	NoticeModeratorAdded         MessageKind = "moderator_added"
	NoticeParticipantAdded       MessageKind = "participant_added"
	NoticeParticipantRemoved     MessageKind = "participant_removed"
	NoticeProjectReassigned      MessageKind = "project_reassigned"
	NoticeReopened               MessageKind = "reopened"
	NoticeSuperseded             MessageKind = "superseded"
	NoticeSupersedes             MessageKind = "supersedes"
	NoticeTurnsStopped           MessageKind = "turns_stopped"
	NoticeUSDBudgetSet           MessageKind = "usd_budget_set"
	NoticeUnreachable            MessageKind = "unreachable"
	NoticeVoterAdded             MessageKind = "voter_added"
	NoticeVoterExcluded          MessageKind = "voter_excluded"
	NoticeVoterJoined            MessageKind = "voter_joined"
)

// Kinds of EntryTurnFailed. FailureReported holds the Failure.Cause that the caller reported.
const (
	FailureBallotUnparsable  MessageKind = "ballot_unparsable"
	FailureChecksUnparsable  MessageKind = "checks_unparsable"
	FailureGuestTimeout      MessageKind = "guest_timeout"
	FailureInterrupted       MessageKind = "interrupted"
	FailureReported          MessageKind = "reported"
	FailureRetryDelayTooLong MessageKind = "retry_delay_too_long"
	FailureUnusableReply     MessageKind = "unusable_reply"
)
