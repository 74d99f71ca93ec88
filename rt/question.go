package rt

import (
	"cmp"
	"slices"

	"roundtable/internal/sliceutil"
)

// PendingAnswer is a queued turn in which a participant answers a question outside the rounds.
type PendingAnswer struct {
	Participant string `json:"participant"`
	QuestionSeq int    `json:"question_seq"` // sequence number of the question's entry
	// Failed is true if the answer is blocked until RetryTurns is called.
	Failed bool `json:"failed,omitempty"`
	// IsImplementation is true if the question is an implementation task.
	IsImplementation bool `json:"is_implementation,omitempty"`
	// Background is copied to Turn.Background.
	Background bool `json:"background,omitempty"`
}

// MaxTeammateQuestions is the number of questions that one non-moderator may ask in a branch.
const MaxTeammateQuestions = 5

func (a PendingAnswer) getTurnPurpose() TurnPurpose {
	if a.IsImplementation {
		return PurposeImplement
	}
	return PurposeAnswer
}

// AskQuestion queues one answer to a moderator's question for each of names, in order. It does not count as a round, and does
// not reopen a branch that has ended.
func (b *Branch) AskQuestion(actor Person, names []string, text string) error {
	return b.queueAnswers(Entry{Kind: EntryQuestion, Author: actor.Name, Text: text}, names)
}

// AskTeammateQuestion is AskQuestion for an actor who is not a moderator.
func (b *Branch) AskTeammateQuestion(actor Person, names []string, text string) error {
	questionCount := b.TeammateQuestionCounts[actor.Key()]
	switch {
	case questionCount == MaxTeammateQuestions:
		return Message{Kind: ErrTeammateQuestionLimit, Limit: MaxTeammateQuestions}
	case questionCount == 0 && len(b.TeammateQuestionCounts) == maxPeople:
		return Message{Kind: ErrTeammateLimit, Limit: maxPeople}
	case b.TeammateQuestionCounts == nil:
		b.TeammateQuestionCounts = map[string]int{}
	}
	b.TeammateQuestionCounts[actor.Key()]++
	return b.queueAnswers(Entry{Kind: EntryQuestion, Author: actor.Name, Text: text, FromTeammate: true}, names)
}

// CheckAcceptsQuestions returns a user error if b is archived, or is a one-to-one branch that has ended.
func (b *Branch) CheckAcceptsQuestions() error {
	if b.Kind.IsOneToOne() || b.MergeStatus == Archived {
		return b.requireOpen()
	}
	return nil
}

func (b *Branch) queueAnswers(question Entry, names []string) error {
	if err := cmp.Or(b.CheckAcceptsQuestions(), validateText("question", question.Text, MaxTextChars), b.requireBudget()); err != nil {
		return err
	}
	// A guest stops polling when the branch ends.
	canAnswer := func(p ParticipantState) bool { return p.IsOnline() && (b.RunState.AcceptsTurns() || !p.IsGuest()) }
	if len(names) == 1 && names[0] == AllKeyword {
		names = sliceutil.Map(sliceutil.Filter(b.Participants, canAnswer), func(p ParticipantState) string { return p.Name })
	}
	var recipients []string
	for _, name := range names {
		participant, err := b.findParticipant(name)
		if err != nil {
			return err
		}
		if !canAnswer(*participant) {
			return Message{Kind: ErrParticipantOffline, Name: participant.Name}
		}
		if !slices.Contains(recipients, participant.Name) {
			recipients = append(recipients, participant.Name)
		}
	}
	if len(recipients) == 0 {
		return ErrNoOnlineParticipants
	}
	if b.PendingAdopter != "" {
		return ErrQuestionDuringAdoption
	}
	// A review in progress closes automatically after any answer.
	isBackground := question.FromTeammate && !b.isReviewInProgress() || !b.RunState.AcceptsTurns()
	// A teammate's question keeps the failed answers that a moderator may still retry.
	b.PendingAnswers = slices.DeleteFunc(b.PendingAnswers, func(a PendingAnswer) bool { return a.Failed && (a.Background || !question.FromTeammate) })
	if len(b.PendingAnswers)+len(recipients) > maxQueued {
		return Message{Kind: ErrPendingAnswerLimit, Count: len(b.PendingAnswers)}
	}
	question.Recipients = recipients
	questionSeq := b.appendEntry(question)
	for _, name := range recipients {
		b.PendingAnswers = append(b.PendingAnswers, PendingAnswer{Participant: name, QuestionSeq: questionSeq, Background: isBackground})
	}
	return nil
}

func (b *Branch) grantAnswerTurn() {
	index := slices.IndexFunc(b.PendingAnswers, func(a PendingAnswer) bool { return !a.Failed })
	if index < 0 || slices.ContainsFunc(b.Turns, func(t Turn) bool { return t.Purpose == PurposeAnswer }) {
		return
	}
	pending := b.PendingAnswers[index]
	b.PendingAnswers = slices.Delete(b.PendingAnswers, index, index+1)
	b.grantTurn(Turn{Participant: pending.Participant, Purpose: pending.getTurnPurpose(), RequestSeq: pending.QuestionSeq, LastVisibleSeq: b.Counters.EntryCount, Background: pending.Background})
}

// AddComment records text for the next round without starting a round. If alreadyPosted is true, no card is posted.
func (b *Branch) AddComment(actor Person, text string, alreadyPosted bool) error {
	if err := cmp.Or(b.requireActive(), validateText("comment", text, MaxTextChars)); err != nil {
		return err
	}
	b.appendEntry(Entry{Kind: EntryComment, Author: actor.Name, Text: text, isAlreadyPosted: alreadyPosted})
	return nil
}

// recordLateAnswer appends entry, an answer in a branch that has ended. Its markers are not parsed, and the record version is
// unchanged.
func (b *Branch) recordLateAnswer(turn Turn, entry Entry) {
	entry.Kind = EntryReply
	lastRecordChangeSeq := b.Counters.LastRecordChangeSeq
	b.appendEntry(entry)
	b.Counters.LastRecordChangeSeq = lastRecordChangeSeq
	b.releaseTurn(turn, ParticipantDone)
}
