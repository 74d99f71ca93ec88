// Package report defines the public JSON of the API and of exports. It embeds no stored struct, so stored keys can change.
package report

import (
	"roundtable/rt"
	"roundtable/rt/reply"
)

// Report is the public JSON representation of a branch. Its lists are never null.
type Report struct {
	ID    rt.BranchID `json:"id"`
	Topic string      `json:"topic"`
	State rt.RunState `json:"state"`
	Mode  rt.Mode     `json:"mode"`
	// Summary is set for a roundtable.
	Summary         *Summary       `json:"summary,omitempty"`
	Rounds          []Round        `json:"rounds"`
	OutOfRoundTurns []Turn         `json:"asides"`
	Claims          []Claim        `json:"claims"`
	Proposals       []Proposal     `json:"proposals"`
	Items           []Item         `json:"items"`
	Positions       []Position     `json:"brief"`
	Kind            string         `json:"kind"`
	Status          rt.MergeStatus `json:"status"`
	Parent          rt.BranchID    `json:"parent,omitempty"`
	Participants    []Participant  `json:"participants"`
	// Review is set for a completed review, and Phase for an implementation.
	Review *ReviewResult `json:"review,omitempty"`
	Phase  string        `json:"phase,omitempty"`
	Usage  Usage         `json:"usage"`
}

// Participant is one participant of the branch.
type Participant struct {
	Name   string  `json:"name"`
	Model  string  `json:"model"`
	Role   rt.Role `json:"role,omitempty"`
	Online bool    `json:"online"`
	Usage  Usage   `json:"usage"`
	// NoCodeAccess is the reason that the participant could not read the project.
	NoCodeAccess string `json:"no_code_access,omitempty"`
}

// Round is one round. If Kind is "steering", Turns holds the steering notes.
type Round struct {
	Number int          `json:"number"`
	Kind   rt.RoundKind `json:"kind"`
	Turns  []Turn       `json:"turns"`
}

// Turn is a turn or, in OutOfRoundTurns, a question, an answer or a comment.
type Turn struct {
	Participant string               `json:"participant"`
	Status      rt.ParticipantStatus `json:"status"`
	Text        string               `json:"text"`
	// Error is the cause of a failed turn. Text is then empty.
	Error         string     `json:"error,omitempty"`
	Scripted      bool       `json:"scripted,omitempty"`
	Citations     []Citation `json:"citations,omitempty"`
	FilesRead     []string   `json:"opened,omitempty"`
	Model         string     `json:"model,omitempty"`
	NoCodeAccess  string     `json:"no_code_access,omitempty"`
	Truncated     bool       `json:"truncated,omitempty"`
	Confidence    string     `json:"confidence,omitempty"`
	WouldChangeIf string     `json:"would_change_if,omitempty"`
	Question      string     `json:"question,omitempty"`
	// Strike is set on a steering note that was struck.
	Strike *Override `json:"strike,omitempty"`
}

// Claim is a claim and its tally.
type Claim struct {
	ID        string         `json:"id"`
	Author    string         `json:"author"`
	Text      string         `json:"text"`
	Result    rt.ClaimResult `json:"result"`
	Checks    []ClaimCheck   `json:"checks,omitempty"`
	Citations []Citation     `json:"citations,omitempty"`
}

// Item is the latest version of an item.
type Item struct {
	Number        int        `json:"number"`
	Version       int        `json:"version"`
	Text          string     `json:"text"`
	Outcome       rt.Outcome `json:"outcome"`
	Override      *Override  `json:"ruling,omitempty"`
	Ballots       []Ballot   `json:"ballots"`
	MissingVoters []string   `json:"missing"`
	DecidedBy     rt.Decider `json:"decided_by,omitempty"`
	// Options and Chosen are set only for a choice. Chosen is a letter: "A" is Options[0].
	Options []string `json:"options,omitempty"`
	Chosen  string   `json:"chosen,omitempty"`
	// Deadline is in RFC 3339 format, in UTC.
	Deadline string `json:"deadline,omitempty"`
	// Quorum is set if the item has a deadline or an explicit quorum.
	Quorum    int      `json:"quorum,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
	// AddedVoters names the people who became voters after the item opened.
	AddedVoters []string `json:"added_voters,omitempty"`
	// Sealed is true while people's ballots are omitted.
	Sealed bool `json:"sealed,omitempty"`
	// Versions holds every version, oldest first.
	Versions []ItemVersion `json:"versions"`
}

// ItemVersion is one version of an item, with all of its ballots and outcomes.
type ItemVersion struct {
	Version        int           `json:"version"`
	Text           string        `json:"text"`
	Outcome        rt.Outcome    `json:"outcome"`
	Ballots        []Ballot      `json:"ballots"`
	ChangedBallots []Ballot      `json:"changed_ballots"`
	History        []ItemOutcome `json:"history"`
}

// ItemOutcome is the result of one tally or override.
type ItemOutcome struct {
	Outcome  rt.Outcome `json:"outcome"`
	Override *Override  `json:"ruling,omitempty"`
}

// Ballot is one ballot.
type Ballot struct {
	Voter     string       `json:"voter"`
	Choice    reply.Choice `json:"choice"`
	Reason    string       `json:"reason"`
	Advisory  bool         `json:"advisory,omitempty"`
	Person    bool         `json:"person,omitempty"`
	Amendment string       `json:"amendment,omitempty"`
}

// Position is one participant's latest position.
type Position struct {
	Participant string `json:"participant"`
	Position    string `json:"position"`
	Excerpt     bool   `json:"excerpt,omitempty"`
}

// ReviewResult is the result of a completed review.
type ReviewResult struct {
	Verdict          reply.Verdict     `json:"verdict"`
	Commit           string            `json:"commit"`
	ReviewerVerdicts []ReviewerVerdict `json:"opinions"`
	Findings         []Finding         `json:"findings,omitempty"`
	Dropped          []Finding         `json:"dropped,omitempty"`
	OmittedFiles     []Omission        `json:"left_out,omitempty"`
}

// ReviewerVerdict is one participant's verdict, which is empty if the participant gave none.
type ReviewerVerdict struct {
	Participant string        `json:"participant"`
	Role        rt.Role       `json:"role"`
	Verdict     reply.Verdict `json:"verdict"`
	Reason      string        `json:"reason,omitempty"`
}

// Finding is a claim in a review. Unlike a Claim, it has a numeric ID.
type Finding struct {
	ID        int            `json:"id"`
	Author    string         `json:"author"`
	Text      string         `json:"text"`
	Citations []Citation     `json:"citations,omitempty"`
	Result    rt.ClaimResult `json:"result"`
	Checks    []ClaimCheck   `json:"checks,omitempty"`
	Strike    *Override      `json:"strike,omitempty"`
	// Severity is empty if the finder gave none.
	Severity reply.Severity   `json:"severity,omitempty"`
	Status   rt.FindingStatus `json:"status"`
	// Finders lists the authors of the finding and of its duplicates, which all have the same Status.
	Finders []string `json:"finders"`
	// DuplicateOf is the ID of the finding that the cards show in place of this one, or 0.
	DuplicateOf int `json:"duplicate_of,omitempty"`
}

// Omission is a changed file that was not reviewed.
type Omission struct {
	Name   string `json:"name"`
	Reason string `json:"why"`
}

// ClaimCheck is one participant's stance on a claim.
type ClaimCheck struct {
	Checker   string       `json:"by"`
	Stance    reply.Stance `json:"stance"`
	Reason    string       `json:"reason,omitempty"`
	Citations []Citation   `json:"citations,omitempty"`
	// SameAs is the ID of a claim that the checker considers a duplicate.
	SameAs string `json:"same_as,omitempty"`
}

// Citation is a cited line range and the result of its lookup.
type Citation struct {
	RawPath   string `json:"written,omitempty"`
	Path      string `json:"path"`
	StartLine int    `json:"from"`
	EndLine   int    `json:"to"`
	Quote     string `json:"quote,omitempty"`
	Found     bool   `json:"found"`
	Lines     string `json:"lines,omitempty"`
	Problem   string `json:"problem,omitempty"`
	Page      int    `json:"page,omitempty"`
	Section   string `json:"section,omitempty"`
}

// Override is a moderator's decision on an item, a claim or a steering note.
type Override struct {
	Actor           string     `json:"by,omitempty"`
	Reason          string     `json:"reason"`
	PreviousOutcome rt.Outcome `json:"over,omitempty"`
	PreviousChosen  string     `json:"over_option,omitempty"`
}

// Usage is a token count and its price.
type Usage struct {
	Input       int     `json:"input_tokens"`
	CachedInput int     `json:"cached_input_tokens"`
	Output      int     `json:"output_tokens"`
	USD         float64 `json:"cost_usd,omitempty"`
	// CostComplete is false if some tokens have no known price, so that USD is a lower bound.
	CostComplete bool `json:"cost_complete"`
	Estimated    bool `json:"estimated,omitempty"`
}
