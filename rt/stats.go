package rt

import (
	"roundtable/rt/reply"
)

// Stats measures disagreement, citations and usage across roundtables.
type Stats struct {
	ReplyCount int
	// ReferencingReplyCount is the number of replies that refer to another participant.
	ReferencingReplyCount int
	PositionChanges       int
	CheckCount            int
	RefutationCount       int
	ClaimsByResult        map[ClaimResult]int
	CitationCount         int
	CitationsFound        int
	FilesCited            int
	FilesRead             int
	TotalUsage            Usage
}

// AddBranch adds the usage and log of one branch to s.
func (s *Stats) AddBranch(usage Usage, log Log) {
	s.TotalUsage = s.TotalUsage.Add(usage)
	citedPaths, readPaths := map[string]bool{}, map[string]bool{}
	tallies := map[int][]Claim{} // keyed by round number, because a retry tallies the round again
	for _, e := range log {
		if e.Kind == EntryRoundEnded {
			tallies[e.RoundSnapshot.Number] = e.RoundSnapshot.Claims
		}
		if e.Reply == nil {
			continue
		}
		s.ReplyCount += boolToInt(e.Kind == EntryReply)
		s.ReferencingReplyCount += boolToInt(len(e.Reply.ReferencedParticipants) > 0)
		s.PositionChanges += boolToInt(e.Reply.PreviousPosition != "")
		for _, c := range e.Reply.Citations {
			s.CitationCount++
			s.CitationsFound += boolToInt(c.Found)
			if c.Found {
				citedPaths[c.Path] = true
			}
		}
		for _, path := range e.Reply.FilesRead {
			readPaths[path] = true
		}
	}
	s.FilesCited += len(citedPaths)
	s.FilesRead += len(readPaths)
	for _, claims := range tallies {
		for _, claim := range claims {
			s.CheckCount += len(claim.Checks)
			s.RefutationCount += len(claim.ChecksWithStance(reply.Refute))
		}
	}
	if s.ClaimsByResult == nil {
		s.ClaimsByResult = map[ClaimResult]int{}
	}
	for _, claim := range log.ListClaims() {
		s.ClaimsByResult[claim.Result]++
	}
}

func boolToInt(value bool) int {
	if value {
		return 1
	}
	return 0
}
