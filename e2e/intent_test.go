package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/harness"
)

func TestAnAdoptedDecisionIsImplementedAndSurvivesARename(t *testing.T) {
	t.Parallel()
	p := newSlack(t)
	w := newImplementationFixture(t, p, botOptions{reply: fixPoolOnRework})
	w.parentThread.SendCommand("mia", "adopt")
	w.ExpectMessage("mia adopted the roundtable")
	implementation := w.startImplementation()
	passMessage := implementation.ExpectMessage("The change passed")

	w.bot.Stop()
	config := readFile(t, filepath.Join(w.home.Dir, "roundtable.toml"))
	w.home.WriteFile("roundtable.toml", strings.NewReplacer("projects.shop", "projects.store", "engines.mock", "engines.renamed", `"mock"`, `"renamed"`).Replace(config))
	w.bot = w.home.StartServer()
	p.WaitForBot()
	editCount := len(w.FilterTurns(harness.IsImplementationTurn))
	implementation.FillForm("mia", passMessage, "Ask", "Why 80?")
	implementation.ExpectMessage("no longer in the config")
	implementation.SendAndExpect("mia", "reassign mock renamed", "from the engine mock to renamed")
	implementation.SendAndExpect("mia", "reassign shop store", "from the project shop to store")
	implementation.SendAndExpect("mia", "retry", "ann gives an answer")
	implementation.SendAndExpectPrivate("mia", "status", "Passed review")
	assert.Len(t, w.FilterTurns(harness.IsImplementationTurn), editCount, "calls that edit")
}

func TestFreeTextBallotTriggersPrivateSuggestion(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		thread := botOptions{participants: twoParticipants}.startBot(t, p).RunFirstRound()
		thread.SendAndExpect("mia", "propose Shard in Q3", "Item 1 waits for mia")
		thread.SendComment("mia", "vote 1 block no rollback plan")
		thread.ClickButton("mia", thread.ExpectPrivateMessage("mia", "not a ballot"), "Vote block on item 1")
		thread.ExpectMessage("Item 1: blocked", "no rollback plan")
	})
}

func TestPagePromptsToConfirmCommandLikeText(t *testing.T) {
	t.Parallel()
	b := openTab(t, botOptions{participants: twoParticipants}.newFixture(t).home.StartServer())
	b.fillField("#topic", "search sharding")
	b.clickElement("button", "Start the roundtable")
	b.clickElement(".refused button", "Run the command search")
	b.expectText(".answer", "No record")
	b.fillField("#topic", "config")
	b.clickElement("button", "Start the roundtable")
	b.expectText(".refused", "is not a command")
	b.checkLayout("question")
	b.clickElement(".refused button", "Start it as a topic")
	b.expectText(".moderator_prompt", "after round 1")

	b.sendCommand("Steer clear of sharding")
	b.clickElement(".refused button", "Send it as a comment")
	b.expectText(".comment", "Steer clear of sharding")
	b.sendCommand("chat Why?")
	b.expectText(".drawer .reply", "gives an answer")
	b.fillField(".drawer .composer textarea", "And the cost?")
	b.clickElement(".drawer .composer button", "Ask")
	b.expectText(".drawer .question", "And the cost?")
}

func TestRunReadsPipedStdinOrReportsItIgnored(t *testing.T) {
	t.Parallel()
	fixture := botOptions{participants: twoParticipants}.newFixture(t)
	for _, args := range [][]string{{"run", "Worrying?"}, {"run", "--file", "-", "Worrying?"}} {
		cmd := fixture.home.NewCommand(args...)
		cmd.Stdin = strings.NewReader("deadlock detected")
		result, calls, isRead := harness.RunCommand(t, cmd), fixture.model.Requests(), len(args) > 2
		assert.Equal(t, 0, result.ExitCode, "exit code")
		assert.Equal(t, isRead, strings.Contains(calls[len(calls)-1].Prompt, "deadlock detected"), "the text is in the prompt")
		assert.Equal(t, !isRead, strings.Contains(result.Stderr, "standard input is not read"), "the text is reported as not read")
	}
}
