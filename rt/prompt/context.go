package prompt

import (
	"math"
	"slices"
	"unicode/utf8"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
	"roundtable/rt/ranking"
)

// Context is the data visible to one turn. Prompt building and ranking read nothing else.
type Context struct {
	Turn        rt.Turn
	Participant rt.ParticipantState
	// EarlierPassages holds the candidates for the history budget.
	EarlierPassages []Passage
	// QueryVector is the embedding of QueryText, if the passages have embeddings.
	QueryVector []float32

	config         rt.BranchConfig
	participants   []rt.ParticipantState
	documents      []rt.Document
	visibleEntries rt.Log
	notes          []rt.SteeringNote
	// comments and recentEntries hold the recent comments and the latest replies, which are included in full.
	comments, recentEntries rt.Log
	// requestEntry is the entry at Turn.RequestSeq, such as a question or an item.
	requestEntry rt.Entry
	claims       []rt.Claim
	proposals    []rt.Proposal
	// hasPreviousFindings is true if any of claims is from a previous review.
	hasPreviousFindings bool
	// ownFindings holds the checker's own claims in a review's check round.
	ownFindings []rt.Claim
	// reviewResult is set if the branch is a completed review.
	reviewResult *rt.ReviewResult
	// isSuperseded applies to the branch's own items, and supersededChildren to the summaries that it adopted.
	isSuperseded       bool
	supersededChildren []rt.BranchID
	// teammateQuestionSeqs is the set of questions whose author was not a moderator.
	teammateQuestionSeqs map[int]bool
}

// Passage is an earlier reply, question or comment, indexed for ranking.
type Passage struct {
	Entry rt.Entry
	Doc   *ranking.Doc
}

// maxRecentCommentChars limits the comments that are included in full. Older comments are ranked with EarlierPassages.
const maxRecentCommentChars = 3 * rt.MaxTextChars

// NewContext selects the entries of log that are visible to turn.
func NewContext(b *rt.Branch, turn rt.Turn, log rt.Log) Context {
	c := Context{Turn: turn, Participant: *b.ParticipantByName(turn.Participant), config: b.BranchConfig, participants: b.Participants, requestEntry: log[turn.RequestSeq-1]}
	c.documents = sliceutil.Filter(log.ListDocuments(&b.BranchConfig), c.canSeeDocument)
	if turn.Purpose == rt.PurposeCheck {
		for _, id := range turn.ClaimIDs {
			if claim := sliceutil.Find(b.Round.Claims, func(claim rt.Claim) bool { return claim.ID == id }); claim != nil {
				c.claims = append(c.claims, rt.Claim{ID: id, Text: claim.Text, Citations: claim.Citations})
				c.hasPreviousFindings = c.hasPreviousFindings || claim.FromPreviousReview()
			}
		}
		for _, claim := range b.Round.Claims {
			if b.Kind == rt.KindReview && claim.Author == turn.Participant {
				c.ownFindings = append(c.ownFindings, rt.Claim{ID: claim.ID, Text: claim.Text})
			}
		}
		for _, id := range turn.ProposalIDs {
			proposal := sliceutil.Find(b.Round.Proposals, func(p rt.CheckedProposal) bool { return p.ID == id })
			c.proposals = append(c.proposals, rt.Proposal{ID: id, Text: proposal.Text})
		}
		return c
	}
	c.isSuperseded, c.supersededChildren, c.teammateQuestionSeqs = b.SupersededBy != nil, log.ListSupersededChildren(), map[int]bool{}
	for _, question := range log.FilterByKind(rt.EntryQuestion) {
		c.teammateQuestionSeqs[question.Seq] = question.FromTeammate
	}
	if b.Kind == rt.KindReview && !c.Participant.Blind {
		c.reviewResult = b.ReviewResult
	}
	c.visibleEntries = sliceutil.Filter(log[:turn.LastVisibleSeq], c.canSee)

	// A note that is struck after the turn was granted is also excluded. A note queued during a round is visible from the next round.
	c.notes = sliceutil.Filter(log.ListNotes(), func(n rt.SteeringNote) bool {
		return n.Strike == nil && n.Seq <= turn.LastVisibleSeq && (turn.Round == 0 || n.Round < turn.Round)
	})

	latest, firstRecentCommentSeq := c.findLatestReplies(), c.findFirstRecentComment()
	for _, e := range c.visibleEntries {
		switch {
		case e.Kind == rt.EntryComment && e.Seq >= firstRecentCommentSeq:
			c.comments = append(c.comments, e)
		case latest[e.Seq], e.Kind == rt.EntryReply && e.Reply.RequestSeq == turn.RequestSeq:
			c.recentEntries = append(c.recentEntries, e)
		case e.Kind == rt.EntryComment, e.Kind == rt.EntryReply, e.Kind == rt.EntryInheritedReply, e.Kind == rt.EntryQuestion && e.Seq != turn.RequestSeq:
			c.EarlierPassages = append(c.EarlierPassages, Passage{e, e.RankingDoc()})
		}
	}
	return c
}

// findLatestReplies returns the sequence numbers of each participant's latest PurposeSpeak reply before the turn's own round,
// and of a synthesis that follows them.
// In a chat, it returns those of the latest reply and its question.
func (c Context) findLatestReplies() map[int]bool {
	latest := map[int]bool{}
	for _, participant := range c.participants {
		for _, e := range slices.Backward(c.visibleEntries) {
			if e.Kind == rt.EntryReply && e.Author == participant.Name && e.Reply.RequestSeq != c.Turn.RequestSeq && (e.Reply.Purpose == rt.PurposeSpeak || c.config.Kind.IsOneToOne()) {
				latest[e.Seq], latest[e.Reply.RequestSeq] = true, c.config.Kind.IsOneToOne()
				break
			}
		}
	}
	for _, e := range slices.Backward(c.visibleEntries.FilterByKind(rt.EntryReply)) {
		if e.Reply.RequestSeq != c.Turn.RequestSeq && (e.Reply.Purpose == rt.PurposeSpeak || e.Reply.Purpose == rt.PurposeSummarize) {
			latest[e.Seq] = true
			break
		}
	}
	return latest
}

// findFirstRecentComment returns the sequence number of the oldest comment that fits in maxRecentCommentChars.
func (c Context) findFirstRecentComment() int {
	firstSeq, remainingChars := math.MaxInt, maxRecentCommentChars
	for _, e := range slices.Backward(c.visibleEntries.FilterByKind(rt.EntryComment)) {
		if remainingChars -= utf8.RuneCountInString(e.Text); remainingChars >= 0 {
			firstSeq = e.Seq
		}
	}
	return firstSeq
}

// canSee reports whether e is visible to the turn. The restrictions on drafts and blind participants take precedence.
func (c Context) canSee(e rt.Entry) bool {
	turn := c.Turn
	switch {
	case turn.IsIsolated():
		return false
	case c.Participant.Blind:
		return e.Kind == rt.EntryReply && e.Author == c.Participant.Name || e.Kind == rt.EntryQuestion && slices.Contains(e.Recipients, c.Participant.Name)
	case e.Kind == rt.EntryComment:
		// A comment made during a round is visible from the next round.
		return turn.Round == 0 || e.Round < turn.Round
	}
	// Individual ballots and checks are excluded. They are visible only in a tally.
	return slices.Contains([]rt.EntryKind{rt.EntryReply, rt.EntryQuestion, rt.EntryInheritedReply, rt.EntrySummaryReceived, rt.EntryRoundEnded, rt.EntryStruck, rt.EntryItemOpened, rt.EntryItemClosed}, e.Kind)
}

// canSeeRelatedDecisions reports whether the prompt may include decisions from other roundtables.
func (c Context) canSeeRelatedDecisions() bool {
	return !c.Turn.Draft && !c.Participant.Blind && c.Turn.Purpose != rt.PurposeCheck
}

// getVisibleCheckpoint returns the checkpoint, or nil if it equals the topic. A checkpoint from a participant is hidden from blind
// participants and checkers.
func (c Context) getVisibleCheckpoint() *rt.Checkpoint {
	checkpoint, isIsolated := c.config.Checkpoint, c.Participant.Blind || c.Turn.Purpose == rt.PurposeCheck
	if checkpoint == nil || checkpoint.Text == c.config.Topic || checkpoint.FromParticipant && isIsolated {
		return nil
	}
	return checkpoint
}

// QueryText returns the text that EarlierPassages are ranked against.
func (c Context) QueryText() string {
	query := c.config.Topic
	if len(c.notes) > 0 {
		query += "\n" + c.notes[len(c.notes)-1].Text
	}
	if c.requestEntry.Text != "" {
		query += "\n" + c.requestEntry.Text
	}
	return query
}

// ReadableDir returns the project directory that the turn can read: "." for the root, "" for no access.
func (c Context) ReadableDir() string {
	switch {
	case c.config.Revision == nil || c.Participant.NoAccessReason != "" || c.Participant.IsGuest():
		return ""
	case c.Turn.Draft && c.Participant.DraftDir != "":
		return c.Participant.DraftDir
	}
	return "."
}

// FitsWithoutRanking reports whether EarlierPassages have at most historyChars characters.
func (c Context) FitsWithoutRanking(historyChars int) bool {
	chars := 0
	for _, p := range c.EarlierPassages {
		chars += utf8.RuneCountInString(p.Entry.Text)
	}
	return chars <= historyChars
}
