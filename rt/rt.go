// Package rt is the state machine of a roundtable: turn scheduling, claim and ballot tallies, and termination.
// It performs no I/O and does not read the clock.
package rt

// Limits on input from users and participants.
const (
	MaxTextChars             = 20_000 // a topic, note, question, comment or item
	MaxReasonChars           = 4_000
	MaxMarkerChars           = 1_000 // a participant's claim, proposal or reason
	MaxClaimsPerReply        = 12
	MaxParticipants          = 12
	MaxItems                 = 50
	MaxReplyBytes            = 200_000
	MaxOpenBranchesPerPerson = 20
	MaxExtraVoters           = 50 // named voters, approvers, and added voters of one item
	MaxAttempts              = 3
)

// Limits that bound the size of the branch state.
const (
	maxPeople            = 50 // moderators, joined voters, and advisory ballots on an item
	maxQueued            = 24 // steering notes, and pending answers
	maxOpenClaims        = 100
	maxProposals         = 50
	maxProposalsPerReply = 5
	maxPositionChars     = 300
	maxSummaryChars      = 4_000
)
