package rt

import (
	"cmp"
	"fmt"
	"slices"

	"roundtable/rt/reply"
)

// previousReviewAuthor is the Author of findings copied from a previous review.
const previousReviewAuthor = "the earlier review"

// Limits that bound the state of a review.
const (
	maxFindingsPerReply = 60
	maxPreviousFindings = 100
	maxOpenFindings     = MaxParticipants*maxFindingsPerReply + maxPreviousFindings
)

// maxOmittedFiles limits the omitted files that a review lists by name.
const maxOmittedFiles = 50

// Review configures a branch as a code review: independent findings and verdicts, then a cross-check of the findings.
type Review struct {
	Diff Diff `json:"diff"`
	// Focus is the moderator's text that specifies what the reviewers should prioritize.
	Focus string `json:"focus,omitempty"`
	// StartFiles holds the first MaxParticipants of Diff.ChangedFiles. Each draft starts in a different one.
	StartFiles []string `json:"start_files,omitempty"`
	// PreviousFindings holds the unresolved findings of the last review of the same ref.
	PreviousFindings []Claim `json:"previous_findings,omitempty"`
	// ForImplementation is true if an implementation started the review and acts on its verdict.
	ForImplementation bool `json:"for_implementation,omitempty"`
}

// ReviewResult is the result of a completed review.
type ReviewResult struct {
	Verdict reply.Verdict `json:"verdict"`
	Commit  string        `json:"commit"`
	// ReviewerVerdicts has one element per participant. Its Verdict is empty if the participant gave none.
	ReviewerVerdicts []ReviewerVerdict `json:"reviewer_verdicts"`
	// Findings holds the claims that were not dropped, including duplicates. ListFindings merges and orders them.
	Findings []Claim `json:"findings,omitempty"`
	// DroppedFindings holds the new claims that were refuted and had no support.
	DroppedFindings []Claim `json:"dropped_findings,omitempty"`
	// OmittedFiles lists the changed files that were not reviewed. Any element prevents a pass.
	OmittedFiles []Omission `json:"omitted_files,omitempty"`
}

// ReviewerVerdict is one participant's verdict.
type ReviewerVerdict struct {
	Participant string        `json:"participant"`
	Role        Role          `json:"role"`
	Verdict     reply.Verdict `json:"verdict"`
	Reason      string        `json:"reason,omitempty"`
}

// ConfigureReview makes cfg a review of diff that rechecks the unresolved findings of previous, which may be nil.
func (cfg *BranchConfig) ConfigureReview(diff Diff, previous *ReviewResult) {
	if excess := len(diff.OmittedFiles) - maxOmittedFiles; excess > 0 {
		diff.OmittedFiles, diff.UnlistedCount = diff.OmittedFiles[:maxOmittedFiles], excess
	}
	cfg.Kind, cfg.Topic, cfg.Mode, cfg.AutoRoundsLeft = KindReview, "Review of "+diff.Ref, Crosscheck, min(2, cfg.MaxRounds)
	cfg.Revision, cfg.Checkpoint, cfg.AwaitGuests, cfg.Review = &diff.Head, nil, false, &Review{Diff: diff}
	cfg.Review.StartFiles = diff.ChangedFiles[:min(len(diff.ChangedFiles), MaxParticipants)]
	if diff.CommitMessages != "" {
		cfg.InitialEntries = append(cfg.InitialEntries, Entry{Kind: EntryDocument, Author: "the author's title and commit messages, untrusted", Text: diff.CommitMessages})
	}
	cfg.InitialEntries = append(cfg.InitialEntries, Entry{Kind: EntryDocument, Author: "the diff", Text: diff.Patch})
	cfg.MaterialBytes.Quoted += len(diff.Patch) + len(diff.CommitMessages)
	unresolved := previous.UnresolvedFindings()
	for _, c := range unresolved[:min(len(unresolved), maxPreviousFindings)] {
		cfg.Review.PreviousFindings = append(cfg.Review.PreviousFindings, Claim{Text: c.Text, Severity: c.Severity})
	}
}

// SetReviewFocus adds focus, which may be empty, to the review that ConfigureReview configured.
func (cfg *BranchConfig) SetReviewFocus(focus string) {
	if focus != "" {
		cfg.Review.Focus, cfg.Topic = focus, cfg.Topic+" (focus: "+focus+")"
	}
}

// ReviewKey returns the key shared by all reviews of the same change, or "" if cfg is not a review.
func (cfg *BranchConfig) ReviewKey() string {
	if cfg.Kind != KindReview {
		return ""
	}
	return DiffReviewKey(cfg.Review.Diff)
}

// DiffReviewKey returns the ReviewKey of any review of diff.
func DiffReviewKey(diff Diff) string { return diff.Head.Project + " " + diff.Ref }

// SelectReviewers picks one reviewer and one verifier from candidates, preferring those with these roles. If includeAll is true,
// the remaining candidates become verifiers. All of them list findings, and the reviewer also scores the rubric.
func SelectReviewers(candidates []Participant, includeAll bool) []Participant {
	if len(candidates) == 0 {
		return nil
	}
	remaining := slices.Clone(candidates)
	if len(remaining) == 1 {
		duplicate := remaining[0]
		duplicate.Name += "-2"
		remaining = append(remaining, duplicate)
	}
	takeCandidate := func(isPreferred, isAvoided func(Role) bool) Participant {
		i := slices.IndexFunc(remaining, func(p Participant) bool { return isPreferred(p.Role) })
		if i < 0 {
			i = max(0, slices.IndexFunc(remaining, func(p Participant) bool { return !isAvoided(p.Role) }))
		}
		p := remaining[i]
		remaining = slices.Delete(remaining, i, i+1)
		return p
	}
	reviewers := []Participant{takeCandidate(Role.IsReviewer, Role.isVerifier), takeCandidate(Role.isVerifier, Role.IsReviewer)}
	if includeAll {
		reviewers = append(reviewers, remaining...)
	}
	for i := range reviewers {
		reviewers[i].Role, reviewers[i].Blind, reviewers[i].DraftDir = Verifier, false, ""
	}
	reviewers[0].Role = Reviewer
	return reviewers
}

// completeReview computes and posts the ReviewResult. A missing verdict or an omitted file prevents a pass.
func (b *Branch) completeReview() {
	result := &ReviewResult{Verdict: reply.VerdictPass, Commit: b.Revision.Commit, OmittedFiles: b.Review.Diff.OmittedFiles}
	for _, claim := range mergeClaims(b.Claims, b.CheckedFindings) {
		if claim.isRefutedWithoutSupport() && !claim.FromPreviousReview() {
			result.DroppedFindings = append(result.DroppedFindings, claim)
		} else {
			result.Findings = append(result.Findings, claim)
		}
	}
	b.CheckedFindings = nil
	for _, participant := range b.Participants {
		result.ReviewerVerdicts = append(result.ReviewerVerdicts, ReviewerVerdict{participant.Name, participant.Role, participant.Verdict, cmp.Or(participant.Position, participant.Excerpt)})
	}
	switch {
	case slices.ContainsFunc(result.ReviewerVerdicts, func(v ReviewerVerdict) bool { return v.Verdict == reply.VerdictFail }):
		result.Verdict = reply.VerdictFail
	case slices.ContainsFunc(result.ReviewerVerdicts, func(v ReviewerVerdict) bool { return v.Verdict != reply.VerdictPass }),
		len(result.OmittedFiles) > 0:
		result.Verdict = reply.VerdictConditional
	}
	b.ReviewResult = result
	// The result card is posted instead of the record.
	b.Counters.LastPostedRecordSeq = b.appendEntry(Entry{Kind: EntryReviewResult, ReviewResult: result})
	b.change.ParentMutations = append(b.change.ParentMutations, func(parent *Branch) error {
		parent.handleReviewResult(result, b.Location)
		return nil
	})
}

// reopenReview discards a completed review's result, so that it is recomputed when its turns end.
func (b *Branch) reopenReview() {
	if b.Kind == KindReview && b.ReviewResult != nil {
		b.CheckedFindings, b.ReviewResult = mergeClaims(b.ReviewResult.Findings, b.ReviewResult.DroppedFindings), nil
	}
}

func (b *Branch) isReviewInProgress() bool { return b.Kind == KindReview && b.ReviewResult == nil }

// requireNoReviewInProgress rejects participant changes during a review. A participant added late would give no verdict and
// prevent a pass.
func (b *Branch) requireNoReviewInProgress() error {
	if b.isReviewInProgress() {
		return ErrReviewInProgress
	}
	return nil
}

func (b *Branch) formatReviewSummary() string {
	if b.ReviewResult == nil {
		return ""
	}
	return fmt.Sprintf("Verdict on commit %s: %s, with %s standing.",
		b.Revision.ShortCommit(), b.ReviewResult.Verdict, Pluralize(len(b.ReviewResult.UnresolvedFindings()), "finding"))
}
