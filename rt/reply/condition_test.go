package reply

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConditionOnALaterLinePreventsApproval(t *testing.T) {
	for suffix, isCounted := range map[string]bool{
		"\n\nBut only if legal agrees.": false, "\nCONDITION: a backup exists": false, "\n\n**Conditions:**\n- a backup": false,
		"\nConditions: none": true, "\n\nThe plan is sound.": true,
	} {
		_, err := ParseBallot("Assuming today's load, it fits.\nVOTE: approve"+suffix, 1)
		assert.Equal(t, isCounted, err == nil, suffix)
		assert.Equal(t, isCounted, ParseMarkers("VERDICT: pass"+suffix).Verdict == VerdictPass, suffix)
	}
}

func TestClaimThatStartsWithNothingIsKept(t *testing.T) {
	markers := ParseMarkers("CLAIM 1: Nothing (not even CI) runs the tests.\nCLAIM 2: None (the diff is clean).")
	assert.Equal(t, []string{"Nothing (not even CI) runs the tests."}, markers.Claims)
}

func TestProposalSectionBesideProposalMarkerIsProse(t *testing.T) {
	assert.Equal(t, []string{"Wait."}, ParseMarkers("## Proposal\nThe RFC says to shard.\n\nPROPOSAL: Wait.").Proposals)
}
