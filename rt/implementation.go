package rt

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

// MaxFailedReviews is the number of failed reviews after which an implementation waits for user input.
const MaxFailedReviews = 3

// Implementation configures a chat to implement an approved item, whose text is the topic.
type Implementation struct {
	Item int `json:"item"` // item number in the parent branch
	// Base is the starting commit. New commits go on BranchConfig.GitRef.
	Base      string        `json:"base"`
	Reviewers []Participant `json:"reviewers"`
	// Note is the latest rework instruction from a user.
	Note string `json:"note,omitempty"`
}

// Phase is the progress of an implementation.
type Phase string

// Phase values.
const (
	PhaseImplementing Phase = "implementing"
	PhaseInReview     Phase = "in_review"
	PhaseReworking    Phase = "reworking"
	PhasePassed       Phase = "passed"
	PhaseNeedsInput   Phase = "needs_input"
)

// CommitResult is the result of committing a participant's edits.
type CommitResult struct {
	Diff Diff
	// Patch is the commit in the mailbox format of git am.
	Patch string
	// Problem is set if nothing was committed, and gives the reason.
	Problem string
}

// FindImplementableItem returns the item with number if it is approved and has no implementation. The branch may have been adopted.
func (b *Branch) FindImplementableItem(number int) (*Item, error) {
	item, err := b.FindItem(number)
	switch {
	case b.MergeStatus == Archived:
		return nil, ErrFinal
	case b.SupersededBy != nil:
		return nil, Message{Kind: ErrSuperseded, Name: string(b.SupersededBy.ID)}
	case err != nil:
		return nil, err
	case item.Outcome != Approved:
		return nil, Message{Kind: ErrItemNotApproved, Number: number, Outcome: item.Outcome}
	case item.ImplementationID != "":
		return nil, Message{Kind: ErrImplementationExists, Number: number}
	}
	return item, nil
}

// ReleaseImplementation clears the ImplementationID of the item that has implementation, so that it can be implemented again.
func (b *Branch) ReleaseImplementation(implementation BranchID) {
	if item := sliceutil.Find(b.Items, func(i Item) bool { return i.ImplementationID == implementation }); item != nil {
		item.ImplementationID = ""
	}
}

// ConfigureImplementation makes cfg an implementation of item on a new git branch.
func (cfg *BranchConfig) ConfigureImplementation(item *Item, reviewers []Participant) {
	cfg.Kind, cfg.Mode, cfg.Topic, cfg.Checkpoint, cfg.GitRef = KindImplementation, "", item.DecisionText(), nil, "roundtable/"+string(cfg.ID)
	cfg.Implementation = &Implementation{Item: item.Number, Base: cfg.Revision.Commit, Reviewers: reviewers}
}

// BuildCommitSpec returns the parameters of the next commit.
func (b *Branch) BuildCommitSpec() CommitSpec {
	message := b.Title()
	switch {
	case b.hasCommit():
		message = "Rework: " + message
	case message != b.Topic:
		message += "\n\n" + b.Topic
	}
	return CommitSpec{Branch: b.GitRef, Base: b.Implementation.Base, Parent: b.Revision.Commit, Author: b.Participants[0].Name, Message: message}
}

func (b *Branch) hasCommit() bool { return b.Revision.Commit != b.Implementation.Base }

// assignTask posts task and grants a PurposeImplement turn. task.Text is empty for the first turn.
func (b *Branch) assignTask(task Entry) {
	b.PendingAnswers = slices.DeleteFunc(b.PendingAnswers, func(a PendingAnswer) bool { return a.IsImplementation })
	task.Kind, task.Recipients = EntryTaskAssigned, b.ParticipantNames()
	requestSeq := b.appendEntry(task)
	b.grantTurn(Turn{Participant: b.Participants[0].Name, Purpose: PurposeImplement, RequestSeq: requestSeq, LastVisibleSeq: requestSeq})
}

func (b *Branch) hasImplementTurn() bool {
	return slices.ContainsFunc(b.Turns, func(t Turn) bool { return t.Purpose == PurposeImplement })
}

// RequestRework assigns note as a new task and resets FailedReviewCount.
func (b *Branch) RequestRework(actor Person, note string) error {
	if err := cmp.Or(b.requireOpen(), validateText("note", note, MaxTextChars), b.requireBudget()); err != nil {
		return err
	}
	if b.hasImplementTurn() {
		return Message{Kind: ErrImplementTurnActive, Name: b.Participants[0].Name}
	}
	b.FailedReviewCount, b.Implementation.Note = 0, note
	b.assignTask(Entry{Author: actor.Name, Text: note})
	return nil
}

// handleCommitResult posts the patch in commit and starts its review.
func (b *Branch) handleCommitResult(commit CommitResult, isUnfinished bool) {
	if commit.Problem != "" {
		b.postWarning(Message{Kind: ErrNothingCommitted, Text: commit.Problem})
		return
	}
	b.Revision = &commit.Diff.Head
	patchSeq := b.appendEntry(Entry{Kind: EntryPatch, Author: b.Participants[0].Name, Text: commit.Patch, Diff: &commit.Diff, Unfinished: isUnfinished})
	b.setPhase(PhaseInReview)

	sum := sha256.Sum256(fmt.Append(nil, b.ID, patchSeq))
	review := BranchConfig{
		ID: BranchID(strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:10])), Creator: b.Creator,
		InitialEntries:     []Entry{{Kind: EntryDocument, Author: "the plan that the change implements", Text: b.Topic}},
		AllowExternalUsers: b.AllowExternalUsers, MaxRounds: b.MaxRounds, Budget: b.Budget, BudgetUSD: b.BudgetUSD, TurnTimeout: b.TurnTimeout,
		Instructions: b.Instructions,
	}
	if b.Implementation.Note != "" {
		review.InitialEntries = append(review.InitialEntries, Entry{Kind: EntryDocument, Author: "what the moderator then asked for", Text: b.Implementation.Note})
	}
	if isUnfinished {
		review.InitialEntries = append(review.InitialEntries, Entry{Kind: EntryDocument, Author: "a warning", Text: "The author was cut off. Look for parts of the plan that are missing."})
	}
	if review.SetParent(b, nil) == nil {
		review.ConfigureReview(commit.Diff, b.ReviewResult)
		review.Review.ForImplementation = true
		b.change.NewChild = &ChildSpec{review, b.Implementation.Reviewers}
	}
}

// handleReviewResult advances an implementation if result is for its latest commit.
func (b *Branch) handleReviewResult(result *ReviewResult, reviewLocation Location) {
	if b.Kind != KindImplementation || b.MergeStatus != Active || result.Commit != b.Revision.Commit || !b.hasCommit() {
		return
	}
	b.ReviewResult = result
	if b.hasImplementTurn() {
		return // a user has already requested rework
	}
	failed := result.Verdict == reply.VerdictFail
	b.FailedReviewCount += boolToInt(failed)
	if failed && b.FailedReviewCount < MaxFailedReviews && b.RunState.AcceptsTurns() {
		b.assignTask(Entry{Text: formatReworkTask(result), ReviewLocation: &reviewLocation})
		return
	}
	b.awaitUserInput()
	b.appendEntry(Entry{Kind: EntryReviewResult, ReviewResult: result, ReviewLocation: &reviewLocation})
}

func formatReworkTask(result *ReviewResult) string {
	var lines []string
	for _, reviewer := range result.ReviewerVerdicts {
		if reviewer.Verdict == reply.VerdictFail {
			lines = append(lines, fmt.Sprintf("%s (%s) failed the change: %s", reviewer.Participant, reviewer.Role, reviewer.Reason))
		}
	}
	for _, finding := range result.UnresolvedFindings() {
		line := "Finding: " + reply.FormatFinding(finding.Severity, finding.Text)
		for _, check := range sliceutil.Filter(finding.MergeChecks(), func(c ClaimCheck) bool { return c.Stance == reply.Refute }) {
			line += fmt.Sprintf(" (%s disputes this: %s)", check.Checker, check.Reason)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// updatePhase synchronizes Phase with the PurposeImplement turn, which may end without a commit.
func (b *Branch) updatePhase() {
	switch hasTurn, isEditingPhase := b.hasImplementTurn(), b.Phase == PhaseImplementing || b.Phase == PhaseReworking; {
	case hasTurn == isEditingPhase:
	case !hasTurn:
		b.awaitUserInput()
	case b.hasCommit():
		b.setPhase(PhaseReworking)
	default:
		b.setPhase(PhaseImplementing)
	}
}

// awaitUserInput sets PhasePassed if the latest commit passed review, and PhaseNeedsInput otherwise.
func (b *Branch) awaitUserInput() {
	if result := b.ReviewResult; result != nil && result.Commit == b.Revision.Commit && result.Verdict == reply.VerdictPass {
		b.setPhase(PhasePassed)
	} else {
		b.setPhase(PhaseNeedsInput)
	}
}

func (b *Branch) setPhase(phase Phase) {
	b.Phase = phase
	b.enqueueEdit(openingSeq)
}

func (b *Branch) formatImplementationSummary() string {
	if b.Kind != KindImplementation {
		return ""
	}
	if !b.hasCommit() {
		return fmt.Sprintf("Nothing was committed for item %d.", b.Implementation.Item)
	}
	outcome := "It has not passed a review."
	if b.Phase == PhasePassed {
		outcome = "It passed its review."
	}
	return fmt.Sprintf("Item %d is implemented by commit %s on %s. %s The patch is attached in its thread.",
		b.Implementation.Item, b.Revision.ShortCommit(), b.GitRef, outcome)
}
