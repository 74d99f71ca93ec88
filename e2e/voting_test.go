package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/harness"
)

func TestThreeOptionsAreDecidedAtDeadlineWithTwoAbsentVoters(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		p.CreateGroup("backend", "raj", "lee", "zoe", "kim")
		p.CreateGroup("alumni")
		fixture := botOptions{participants: twoParticipants}.startBot(t, p)
		thread := fixture.RunFirstRound()
		thread.SendAndExpectPrivate("mia", "choose --voters @alumni Shard now | Wait", "@alumni has no people")

		item := thread.SendAndExpect("mia", "choose --voters @backend --deadline 8s --sealed Shard now | Add a replica | Wait", "Item 1 waits for", "Deadline: ")
		assert.Regexp(t, `<!date\^\d+\^|<t:\d+:F>`, item.Text, "a time in the reader's zone")
		// If the deadline expires before these ballots, the third ballot meets the quorum and produces the same outcome.
		thread.ClickButton("raj", item, "B: Add a replica")
		thread.ClickButton("mia", item, "C: Wait")
		harness.AssertNotContains(t, thread.ExpectEdit(item.ID, "Quorum: 2 of 3").Text, "for B", "for C", "Backed by raj", "Backed by mia")
		thread.SendAndExpectPrivate("lee", "vote 1 B Reads are the bottleneck", "recorded: B")
		record := thread.ExpectRecord()
		harness.AssertContains(t, record, "Item 1: approved, option B", "Add a replica", "People: 2 for B, 1 for C", "No ballot from zoe and kim")

		successor := fixture.CreateDecision("Is one replica still enough?", "Shard by region")
		id := regexp.MustCompile(`· roundtable (\w+)`).FindStringSubmatch(record)[1]
		successor.SendAndExpect("mia", "supersede "+id, "this decision supersedes")
		thread.ExpectMessage("no longer holds")
		thread.ExpectEdit(thread.Location.Thread, "Superseded on")
	})
}
