package render

import (
	"errors"

	"roundtable/moderator/card"
	"roundtable/rt"
)

// DescribeError returns the sentence for err, or false if err is not a user error.
func DescribeError(err error) (rt.Sentence, bool) {
	if message, ok := rt.AsMessage(err); ok {
		return DescribeMessage(message), true
	}
	if sentence, ok := errors.AsType[rt.Sentence](err); ok {
		return sentence, true
	}
	text, ok := errors.AsType[rt.UserError](err)
	return rt.Sentence{Text: string(text)}, ok
}

// formatSentence escapes sentence.Text, and formats sentence.Command as code with a hint to write prefix before it.
func formatSentence(sentence rt.Sentence, prefix string) card.Markdown {
	text := card.Markdownf("%s", rt.CollapseWhitespace(sentence.Text))
	if sentence.Command == "" {
		return text
	}
	return card.Markdownf("%s: %s%s", text, card.FormatCode(sentence.Command), card.Markdown(selectStringIf(prefix != "", " (write "+string(card.FormatCode(prefix))+" before it)")))
}

// errorTemplates holds the sentence and the suggested command for each kind of error, as templates on an rt.Message.
var errorTemplates = map[rt.MessageKind]struct{ text, command string }{
	rt.ErrAdoptionInProgress:     {"The summary is being written, and will be posted when it is ready.", ""},
	rt.ErrAdvisoryBallotLimit:    {"Item {{.Number}} already has {{.Limit}} advisory ballots. Add your view with", "comment TEXT"},
	rt.ErrAllParticipantsBlind:   {"Every participant is blind, so none can sum up. Add one that is not, or use", "brief"},
	rt.ErrAlreadyAdopted:         {"This {{.BranchKind}} has already been adopted, and its summary has been posted.", ""},
	rt.ErrAlreadyClosed:          {"This {{.BranchKind}} is already closed. To read its record", "export"},
	rt.ErrAlreadyItemVoter:       {"{{.Name}} is already a voter on item {{.Number}}.", ""},
	rt.ErrAlreadyModerator:       {"{{.Name}} already moderates this roundtable.", ""},
	rt.ErrAlreadyOpen:            {"This {{.BranchKind}} is already open.", ""},
	rt.ErrAlreadyStruck:          {"{{.Name}} has already been struck.", ""},
	rt.ErrAlreadyVoted:           {"{{.Name}} has voted, and a ballot cannot be excluded. To overrule the vote, use decide.", ""},
	rt.ErrAlreadyVoter:           {"You already have a ballot on every new item here.", ""},
	rt.ErrAmbiguousItem:          {"{{.Count}} items are open. Say which, as in", "vote {{.Number}} approve"},
	rt.ErrApproverExcluded:       {"{{.Name}} is an approver of item {{.Number}}, and cannot be excluded. Decide or defer the item instead.", ""},
	rt.ErrBallotFinal:            {"The agenda is finished, so only missing ballots are taken. Yours stands.", ""},
	rt.ErrBranchNotOpen:          {"This {{.BranchKind}} is {{.RunState}}. A moderator can reopen it with", "resume"},
	rt.ErrBudgetExhausted:        {"This {{.BranchKind}} has spent all of its {{formatInt .Limit}} tokens. {{unresolved .Unresolved}} To go on, raise the limit (past the config's, an admin must) with", "budget {{double .Count}}"},
	rt.ErrCannotVote:             {"{{.Name}} moderates without a ballot, and cannot be a voter or an approver.", ""},
	rt.ErrChatParticipantCount:   {"A chat has one participant. Name one with --with, or start a roundtable.", ""},
	rt.ErrClaimNotFound:          {"There is no claim C{{.Number}}. This roundtable has {{plural .Count `claim`}}.", ""},
	rt.ErrDailyTokenLimit:        {"All roundtables together have spent today's tokens (daily_tokens in the config). {{unresolved .Unresolved}} After midnight UTC, go on with", "retry"},
	rt.ErrDailyUSDLimit:          {"All roundtables together have spent today's dollars (daily_usd in the config). {{unresolved .Unresolved}} After midnight UTC, go on with", "retry"},
	rt.ErrDeadlineOutOfRange:     {"A deadline must be in the future, and at most 365 days away.", ""},
	rt.ErrDuplicateItem:          {"That is already open as item {{.Number}}.", ""},
	rt.ErrDuplicateOption:        {"Options {{join .Names}} are the same. Reword or remove one.", ""},
	rt.ErrDuplicateParticipant:   {"{{.Name}} is already seated.", ""},
	rt.ErrEmptyText:              {"The {{.Name}} is empty.", ""},
	rt.ErrExclusionBelowQuorum:   {"Without {{.Name}}, item {{.Number}} could not reach its quorum of {{.Limit}}. Add a voter first, or decide or defer the item.", ""},
	rt.ErrExtraVoterLimit:        {"An item can name at most {{.Limit}} voters.", ""},
	rt.ErrFinal:                  {"This branch has been adopted or archived, by itself or with its parent, and can no longer change. Start a new one from the channel.", ""},
	rt.ErrGuestNameTaken:         {"The name {{.Name}} is taken. Join again with another; the invitation is still good.", ""},
	rt.ErrImplementTurnActive:    {"{{.Name}} is still at work. Wait for it, or end its turn with", "stop"},
	rt.ErrImplementationDisabled: {"Implementing is switched off. To allow it, set implement = true for the project {{.Name}} in the bot's config.", ""},
	rt.ErrImplementationExists:   {"Item {{.Number}} already has an implementation, in a thread of its own. Go on there, or archive it to start again.", ""},
	rt.ErrInvalidChoice:          {"{{printf `%q` .Choice}} is not a choice. Try", "vote {{.Number}} approve"},
	rt.ErrInvalidGuestName:       {"A name has 1 to 32 letters, digits, dots, hyphens or underscores. Join again with such a name.", ""},
	rt.ErrInvalidGuestToken:      {"This token is wrong, or its guest has been removed. Stop here, or ask the moderator for a new invitation.", ""},
	rt.ErrInvalidInvitation:      {"This invitation is wrong, used or expired. Ask the moderator for a new one.", ""},
	rt.ErrInvalidOption:          {"{{printf `%q` .Choice}} is not a choice on item {{.Number}}. Pick an option from A to {{.Name}}, or abstain, needs_revision or block. Try", "vote {{.Number}} A"},
	rt.ErrInvitationForbidden:    {"This roundtable reads the project {{.Name}}, which guests may not see. Set outsiders = true for it in the config, or hold one without code access", "start --with guests TOPIC"},
	rt.ErrInvitationLimit:        {"A roundtable seats at most {{.Limit}} participants, unused invitations included.", ""},
	rt.ErrItemDecided:            {"Item {{.Number}} was {{.Outcome}}. Propose a new item, or overrule it with decide or defer.", ""},
	rt.ErrItemLimit:              {"A roundtable has at most {{.Limit}} items. Revise one, or start a new roundtable.", ""},
	rt.ErrItemNotApproved:        {"Only an approved item can be implemented, and item {{.Number}} is {{.Outcome.DisplayName}}.", ""},
	rt.ErrItemNotFound:           {"There is no item {{.Number}}. The last one is item {{.Count}}.", ""},
	rt.ErrJoinedVoterLimit:       {"{{.Limit}} people have joined, which is the limit. You can still cast an advisory ballot.", ""},
	rt.ErrLastParticipant:        {"{{.Name}} is the only participant. Add another first, or close the roundtable.", ""},
	rt.ErrLastVoter:              {"{{.Name}} is the last voter on item {{.Number}}. Decide or defer the item instead.", ""},
	rt.ErrModeratorLimit:         {"A roundtable has at most {{.Limit}} moderators.", ""},
	rt.ErrNoActiveTurns:          {"Nothing is running. To end the roundtable and write its record", "close"},
	rt.ErrNoCheckableClaims:      {"No new or contested claim has another participant to check it. For another round", "next"},
	rt.ErrNoEligibleVoters:       {"Nobody who could vote on item {{.Number}} is still here. Propose it as a new item.", ""},
	rt.ErrNoItems:                {"Nothing has been put to the vote yet. A moderator opens an item with", "propose TEXT"},
	rt.ErrNoOnlineParticipants:   {"No participant is here. Seat one with add, or bring in a guest with", "invite"},
	rt.ErrNoParticipants:         {"Nobody is seated. Name participants with --with, add an engine to roundtable.toml, or install an agent CLI or Ollama.", ""},
	rt.ErrNoVoters:               {"Nobody is here to vote on it. Seat a participant first.", ""},
	rt.ErrNobodyToRemind:         {"Every person has voted, so there is nobody to remind.", ""},
	rt.ErrNoteNotFound:           {"There is no note N{{.Number}}. This roundtable has {{plural .Count `steering note`}}.", ""},
	rt.ErrNothingCommitted:       {"{{.Text}} Say what to do with", "steer TEXT"},
	rt.ErrNothingToAdopt:         {"No participant has answered here, so there is nothing to adopt. To put it away", "archive"},
	rt.ErrNothingToRetry:         {"No turn has failed or been stopped, so there is nothing to retry. For another round", "next"},
	rt.ErrNothingToSynthesize:    {"Nobody has answered in a round yet, so there is nothing to sum up. Try", "next"},
	rt.ErrOpenBranchLimit:        {"{{.Name}} has {{.Count}} open roundtables, which is the limit. Close or adopt one first. To see a channel's", "list"},
	rt.ErrOperatorCannotJoin:     {"The operator moderates without a ballot. To settle an item", "decide"},
	rt.ErrOptionAmendment:        {"Item {{.Number}} has options, so it takes no amendment. Put what should change in the reason.", ""},
	rt.ErrOptionCount:            {"A choice takes 2 to {{.Limit}} options, and this has {{.Count}}. Separate them with | outside any code, as in", "choose Shard now | Add a replica"},
	rt.ErrOptionNotFound:         {"Item {{.Number}} has no option {{.Choice}}.", ""},
	rt.ErrOptionRequired:         {"Item {{.Number}} has options. Name the one to approve, as in", "decide {{.Number}} A REASON"},
	rt.ErrOutcomeUnchanged:       {"Item {{.Number}} is already {{.Outcome}}.", ""},
	rt.ErrParticipantLimit:       {"A roundtable seats at most {{.Limit}} participants.", ""},
	rt.ErrParticipantNotFound:    {"Nobody called {{.Name}} is seated. At the table: {{join .Names}}.", ""},
	rt.ErrParticipantOffline:     {"{{.Name}} is offline. Ask again when it is back.", ""},
	rt.ErrPendingAnswerLimit:     {"{{.Count}} answers are still owed. Wait for them, or drop them with", "stop"},
	rt.ErrPinnedToCommit:         {"This {{.BranchKind}} stays on its own commit. Start a chat or a roundtable to read another.", ""},
	rt.ErrProjectForbidsGuests:   {"Guests may not see the project {{.Name}}. Remove them first, or set outsiders = true for it.", ""},
	rt.ErrProposalAlreadyItem:    {"P{{.ProposalID}} is already item {{.Number}}.", ""},
	rt.ErrAmendmentNotFound:      {"That ballot has no amendment. Write the new text out with", "revise ITEM TEXT"},
	rt.ErrProposalNotFound:       {"No such proposal is waiting for a vote. Write the item out with", "propose TEXT"},
	rt.ErrQuestionDuringAdoption: {"This chat is being adopted. To call that off", "stop"},
	rt.ErrQueuedNoteLimit:        {"{{.Limit}} notes already wait for this round to end. To end it now", "stop"},
	rt.ErrQuorumTooHigh:          {"A quorum of {{.Count}} is more than the people who could vote, who number {{.Limit}}. Lower it, or name more with --voters.", ""},
	rt.ErrReasonRequired:         {"A vote of {{.Choice}} needs a reason. Try", "vote {{.Number}} {{.Choice}} no rollback plan"},
	rt.ErrReviewInProgress:       {"A review needs every verdict, so its panel stays as it is until they are in. To end it without one", "stop"},
	rt.ErrRoundInProgress:        {"Round {{.Number}} is still running. Wait for it, queue a note with steer, or end it with stop.", ""},
	rt.ErrRoundLimit:             {"This roundtable has had its {{plural .Limit `round`}}. {{unresolved .Unresolved}} You can still synthesize, propose or close.", ""},
	rt.ErrStaleItemVersion:       {"Item {{.Number}} is at version {{.Count}}, not {{.Version}}. Read its text in open_items, and vote on that.", ""},
	rt.ErrAlreadySuperseded:      {"The decision {{.OldName}} has already been superseded, by {{.Name}}. Nothing was changed.", ""},
	rt.ErrNoDecision:             {"Only a decision can supersede another. Approve or reject an item here first, and adopt this roundtable if it is a branch of another.", ""},
	rt.ErrNothingToSupersede:     {"The roundtable {{.Name}} has no decision in force, so there is nothing to supersede.", ""},
	rt.ErrSupersedeLimit:         {"A decision supersedes at most {{.Limit}} others.", ""},
	rt.ErrSupersedeSelf:          {"A decision cannot supersede itself. To find the id of the earlier one", "search TEXT"},
	rt.ErrSuperseded:             {"This decision has been superseded by {{.Name}}, so it no longer holds. Continue there, or start a new roundtable.", ""},
	rt.ErrTeammateLimit:          {"{{.Limit}} teammates have asked questions here, which is the limit. To ask in a thread of your own", "chat TEXT"},
	rt.ErrTeammateQuestionLimit:  {"You have asked {{.Limit}} questions here, which is the limit for anyone but a moderator. To go on in a thread of your own", "chat TEXT"},
	rt.ErrTextTooLong:            {"The {{.Name}} has {{.Count}} characters, and the limit is {{.Limit}}. Shorten it and send it again.", ""},
	rt.ErrThreadUnavailable:      {"A branch needs a thread of its own, and none can be opened beside this one. Start it from a channel.", ""},
	rt.ErrTooFewCheckers:         {"A cross-check needs two participants, one of them not blind. Seat more, or use --mode deliberative.", ""},
	rt.ErrTooManyAutoRounds:      {"A roundtable has at most {{.Limit}} rounds. Ask for fewer, or raise max_rounds in the config.", ""},
	rt.ErrTurnNotActive:          {"You do not have the floor for turn {{.Number}}: it is over, already answered, or not yours.", ""},
	rt.ErrUSDBudgetExhausted:     {"This {{.BranchKind}} has spent all of its {{formatUSD .LimitUSD}}. {{unresolved .Unresolved}} To go on, raise the limit (past the config's, an admin must) with", "budget {{suggestUSDBudget .SpentUSD}}"},
	rt.ErrUnusableGuestReply:     {"That is no contribution ({{.Text}}). Send your answer again; the turn is still yours.", ""},
	rt.ErrVoteTurnActive:         {"{{.Name}} is still answering. Wait, or end its turn with", "stop"},
	rt.ErrVoterNotFound:          {"{{.Name}} has no ballot on item {{.Number}}. It waits for {{join .Names}}.", ""},
	rt.ErrVoterWasExcluded:       {"{{.Name}} was excluded from this version of item {{.Number}}, and has a ballot again once it is revised.", ""},
	rt.ErrVotingEnded:            {"Voting on item {{.Number}} is over, with the outcome: {{.Outcome.DisplayName}}.", ""},
}
