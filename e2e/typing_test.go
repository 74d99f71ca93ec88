package e2e

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"roundtable/internal/testutil/harness"
)

func TestTopicIsPassedToParticipantsVerbatim(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: []string{"ann", "민수"}}.startBot(t, p)
		for input, expected := range map[string]string{
			"Should we drop what's left of v1?":           "Should we drop what's left of v1?",
			`Is "eventual consistency enough?`:            `Is "eventual consistency enough?`,
			"R&D says a < b; ask @raj about it":           "R&D says a < b; ask @raj about it",
			"/etc is full: rm -rf $(pwd); '); DROP TABLE": "/etc is full: rm -rf $(pwd); '); DROP TABLE",
			norm.NFD.String("start --with 민수 주문을 나눌까요?"):  "주문을 나눌까요?",
		} {
			fixture.StartRoundtable("mia", input).ExpectMessage("Over to you after round 1")
			calls := fixture.model.Requests()
			harness.AssertContains(t, calls[len(calls)-1].Prompt, "Topic:\n> "+expected+"\n")
		}
		for _, m := range fixture.ListAllMessages() {
			harness.AssertNotContains(t, strings.Join(m.Mentions, " "), "raj")
		}
	})
}

// Discord's commands have typed options, so only Slack's can be mistyped.
func TestAutocorrectedCommandIsNormalized(t *testing.T) {
	t.Parallel()
	fixture := botOptions{}.startBot(t, newSlack(t))
	fixture.SendAndExpectPrivate("mia", "", "AI participants debate a topic")
	thread := fixture.StartRoundtable("mia", "Start   —Mode “Sequential”  –with Ann, BOB   Follow [the RFC](https://example.com/rfc)?")
	thread.ExpectMessage("Over to you after round 1")
	harness.AssertNotContains(t, fixture.ExpectEdit(thread.Location.Thread, "sequential", "ann", "bob").Text, "cy")
	harness.AssertContains(t, fixture.GetPrompt(t, "ann", 1), "the RFC", "https://example.com/rfc")
	harness.AssertNotContains(t, fixture.GetPrompt(t, "ann", 1), "<https", "|the RFC")

	thread.SendAndExpect("mia", "PROPOSE Shard in Q3", "Item 1 waits for mia")
	thread.SendAndExpect("mia", "propose --voters @raj Add a replica", "Item 2 waits for mia and raj")
	for _, line := range []string{"vote 2 Needs Revision: no rollback plan", "vote #2 needs-revision no rollback plan", "`Vote 2 needs_revision no rollback plan`"} {
		thread.SendAndExpectPrivate("raj", line, "item 2 is recorded: needs revision")
	}
	thread.SendAndExpect("mia", "vote 2 approve", "Item 2: needs revision", "raj · needs revision: no rollback plan")
}

// Only Slack accepts user messages of this length.
func TestTextOverLimitIsRejectedAndTextAtLimitIsPreserved(t *testing.T) {
	t.Parallel()
	fixture := botOptions{participants: twoParticipants}.startBot(t, newSlack(t))
	longest := strings.TrimSpace(strings.Repeat("주문 샤딩 검토. ", 2000)) + "끝"
	fixture.SendAndExpectPrivate("mia", longest+"!", "The topic has 20001 characters, and the limit is 20000")
	thread := fixture.StartRoundtable("mia", longest)
	thread.ExpectMessage("Over to you after round 1")
	harness.AssertContains(t, fixture.GetPrompt(t, "ann", 1), longest)
	thread.SendAndExpectPrivate("mia", "steer "+longest+"!", "The note has 20001 characters")
}
