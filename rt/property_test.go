package rt_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/prompt"
	"roundtable/rt/reply"
)

// TestMain sets defaults that -rapid.seed, -rapid.checks and -rapid.steps override.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "steps": "60", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// simulation applies random actions to one branch. Each reply contains the result of formatAuthorMarker, which identifies its
// author in a prompt.
type simulation struct {
	*fixture
	// attempts holds the started attempts that have not ended, including revoked and superseded ones.
	attempts []rt.Turn
	// previous is the branch state at the last checkInvariants call.
	previous *rt.Branch
}

func formatAuthorMarker(name string) string { return "signed" + name }

// formatBranchMarker returns text that identifies the branch id in a reply.
func formatBranchMarker(id rt.BranchID) string { return "said in " + string(id) + "." }

func drawOne[T any](t *rapid.T, options ...T) T {
	if len(options) == 0 {
		t.Skip("nothing to pick from")
	}
	return rapid.SampledFrom(options).Draw(t, "pick")
}

func drawParticipantSpec(t *rapid.T, name string) string {
	return name + drawOne(t, "", "", "", " blind", " synthesizer", " reviewer")
}

func newSimulation(t *rapid.T) *simulation {
	var specs []string
	for _, name := range participantNames[:drawOne(t, 3, 2, 4, 1)] {
		specs = append(specs, drawParticipantSpec(t, name))
	}
	fx, err := tryNewFixture(t, rt.BranchConfig{
		Mode: drawOne(t, "", rt.Sequential, rt.Deliberative, rt.Crosscheck), AutoRoundsLeft: drawOne(t, 0, 1, 3),
		MaxRounds: drawOne(t, 20, 3), Budget: drawOne(t, 0, 0, 1000), PendingItemText: drawOne(t, "", "Shard"), Unattended: drawOne(t, false, false, true),
	}, parseParticipants(specs...))
	if err != nil {
		t.Skip(err)
	}
	return &simulation{fixture: fx, previous: fx.Branch}
}

func (sim *simulation) drawReply(t *rapid.T, turn rt.Turn) string {
	marker := formatAuthorMarker(turn.Participant)
	if drawOne(t, true, true, true, true, false) {
		switch turn.Purpose {
		case rt.PurposeVote:
			choice := drawOne(t, append([]reply.Choice{reply.Approve, reply.Approve, "A", "B"}, reply.Choices...)...)
			return fmt.Sprintf("VOTE: %s\nREASON: %s ballot%dof%d.", choice, marker, turn.RequestSeq, turn.Item)
		case rt.PurposeCheck:
			text := ""
			for _, id := range turn.ClaimIDs {
				text += fmt.Sprintf("C%d: %s The code shows this to %s.\n", id, drawOne(t, "SUPPORT", "REFUTE", "PASS"), marker)
			}
			return text
		default:
			if sim.Kind == rt.KindReview {
				// Findings have no author marker, because a second review includes them in their author's prompt.
				return fmt.Sprintf("Prose %s %s\nCLAIM 1: Flaw %d\nVERDICT: %s", marker, formatBranchMarker(sim.ID), turn.ID, drawOne(t, "fail", "pass", "conditional"))
			}
			return fmt.Sprintf("Prose %[1]s %[3]s\nPOSITION: Stance %[1]s\nCLAIM 1: Fact %[2]d %[1]s\nPROPOSAL: Plan %[2]d", marker, turn.ID, formatBranchMarker(sim.ID))
		}
	}
	return drawOne(t, "", "VOTE: block", "VOTE: needs_revision\nREASON: \u200b", "C1: REFUTE", "Prose "+marker)
}

func (sim *simulation) finishAttempt(t *rapid.T, turn rt.Turn) {
	result := rt.TurnResult{Text: reply.Sanitize(sim.drawReply(t, turn)), Usage: turnUsage}
	if turn.Purpose == rt.PurposeImplement {
		result.Truncated = drawOne(t, false, false, true)
		result.CommitResult = rt.CommitResult{Patch: "A patch", Diff: drawDiff(t, fmt.Sprint(sim.ID, turn.ID, turn.Attempt))}
		result.CommitResult = drawOne(t, result.CommitResult, result.CommitResult, result.CommitResult, rt.CommitResult{Problem: "Nothing changed."})
	}
	sim.endTurnWithResult(turn, result)
}

func (sim *simulation) runTurn(t *rapid.T) {
	if turn, started := sim.tryBeginTurn(drawOne(t, sim.Turns...).ID); started {
		sim.finishAttempt(t, turn)
	}
}

func (sim *simulation) buildActions() map[string]func(*rapid.T) {
	drawItemNumber := func(t *rapid.T) int { return rapid.IntRange(0, len(sim.Items)).Draw(t, "item") }
	drawReason := func(t *rapid.T) string { return drawOne(t, "a reason", "a reason", "", " \u200b") }
	drawPerson := func(t *rapid.T) rt.Person { return drawOne(t, mia, mia, raj, zoe) }
	drawAttempt := func(t *rapid.T) rt.Turn {
		turn := drawOne(t, sim.attempts...)
		sim.attempts = slices.DeleteFunc(sim.attempts, func(u rt.Turn) bool { return u.ID == turn.ID && u.Attempt == turn.Attempt })
		return turn
	}
	return map[string]func(*rapid.T){
		"":      sim.checkInvariants,
		"speak": sim.runTurn,
		"all speak": func(t *rapid.T) {
			for n := len(sim.Turns); n > 0 && len(sim.Turns) > 0; n-- {
				sim.runTurn(t)
				sim.checkInvariants(t)
			}
		},
		"begin": func(t *rapid.T) {
			if turn, started := sim.tryBeginTurn(drawOne(t, sim.Turns...).ID); started {
				sim.attempts = append(sim.attempts, turn)
			}
		},
		"end": func(t *rapid.T) { sim.finishAttempt(t, drawAttempt(t)) },
		"fail": func(t *rapid.T) {
			sim.mustApply(failTurn(drawAttempt(t), rt.Failure{Cause: "Down.", Retryable: drawOne(t, true, false), Overloaded: drawOne(t, false, true)}))
		},
		"time": func(t *rapid.T) {
			sim.now = sim.now.Add(drawOne(t, time.Second, rt.GracePeriod, 2*time.Hour))
			if drawOne(t, true, false) {
				sim.advanceClock(0)
			}
		},
		"debate": func(t *rapid.T) {
			_ = sim.tryApply(drawOne(t, startNextRound, startCheckRound, retryTurns, addSteeringNote("A note"), startSynthesisRound, stopTurns, addComment("A comment"),
				askQuestion("Why?", drawOne(t, "all", "ann", "bob")), sim.strikeClaim(drawOne(t, 1, 2, 3), drawReason(t))))
		},
		"agenda": func(t *rapid.T) {
			_ = sim.tryApply(drawOne(t, proposeRequest(rt.ItemRequest{Text: fmt.Sprint("Option ", len(sim.Items)), Optional: drawOne(t, false, true)}),
				proposeRequest(rt.ItemRequest{Options: []string{"Wait", fmt.Sprint("Plan ", len(sim.Items))}, VoteRules: rt.VoteRules{VotePeriod: drawOne(t, 0, time.Hour), Sealed: drawOne(t, false, true)}}),
				promoteProposal(drawOne(t, 1, 2, 0)), reviseItem(drawItemNumber(t), "A revision"), excludeVoter(drawItemNumber(t), drawOne(t, "ann", "mia", "raj", "bob"), drawReason(t)),
				overrideOutcome(drawItemNumber(t), drawOne(t, rt.Approved, rt.Rejected, rt.Deferred), drawReason(t))))
		},
		"vote": func(t *rapid.T) {
			_ = sim.tryApply(castBallot(drawPerson(t), drawItemNumber(t), drawOne(t, append([]reply.Choice{"A", "B"}, reply.Choices...)...), drawReason(t)))
		},
		"membership": func(t *rapid.T) {
			name := drawOne(t, participantNames...)
			_ = sim.tryApply(drawOne(t, resumeBranch, addVoter(drawPerson(t)), removeParticipant(name), addParticipant(drawParticipantSpec(t, name)), addModerator(drawPerson(t)), setBudget(100_000),
				resumeBranch, closeBranch, drawOne(t, resumeBranch, adoptBranch)))
		},
	}
}

func (sim *simulation) checkInvariants(t *rapid.T) {
	assert.Len(t, sim.log, sim.Counters.EntryCount, "entries")
	for _, post := range sim.posts {
		assert.True(t, post.Entry >= 1 && post.Entry <= len(sim.log), "a post has an entry")
	}
	sim.posts = nil
	sim.checkTurns(t)
	sim.checkEnding(t)
	for _, item := range sim.Items {
		sim.checkItem(t, item)
	}
	for _, turn := range sim.Turns {
		sim.checkPrompt(t, turn)
	}
	sim.previous = sim.Branch
}

func (sim *simulation) checkTurns(t *rapid.T) {
	inRound := slices.ContainsFunc(sim.Turns, func(turn rt.Turn) bool { return turn.Round != 0 && turn.Round == sim.Round.Number })
	assert.Equal(t, inRound, sim.Round.InProgress, "a round is live exactly when it has a live turn")
	if sim.RunState.AcceptsTurns() {
		assert.Equal(t, len(sim.Turns) > 0, sim.RunState == rt.Running, "running exactly when a turn is live")
		assert.False(t, sim.Unattended && len(sim.Turns) == 0, "an unattended run waits for nobody")
	}
	for _, turn := range sim.Turns {
		assert.False(t, turn.Round != 0 && turn.Round != sim.Round.Number, "a turn of an earlier round")
		assert.LessOrEqual(t, turn.Attempt-turn.BackoffCount, rt.MaxAttempts, "too many attempts")
	}
}

func (sim *simulation) checkEnding(t *rapid.T) {
	if sim.RunState.AcceptsTurns() {
		return
	}
	turns := slices.DeleteFunc(slices.Clone(sim.Turns), func(turn rt.Turn) bool { return turn.Background && turn.Purpose == rt.PurposeAnswer })
	for _, turn := range turns {
		assert.True(t, sim.previous.RunState.AcceptsTurns() || turn.ID <= sim.previous.Counters.LastTurnID, "a turn granted after the pause")
	}
	unsettled := slices.ContainsFunc(sim.Items, func(i rt.Item) bool { return !i.Outcome.IsSettled() })
	if unsettled || len(turns) > 0 {
		assert.True(t, sim.RunState == rt.Paused && !sim.NextTimerAt().IsZero(), "unfinished work has a timer")
	}
	if sim.Kind.IsOneToOne() {
		return
	}
	recorded := sim.findLastEntry(rt.EntryRecord).Record.Items
	assert.Len(t, recorded, len(sim.Items), "items in the record")
	for i, item := range recorded {
		current := sim.Items[i]
		assert.Equal(t, fmt.Sprint(current.Outcome, current.Ballots, current.Exclusions), fmt.Sprint(item.Outcome, item.Ballots, item.Exclusions), "the record")
	}
}

func (sim *simulation) checkItem(t *rapid.T, item rt.Item) {
	voted := map[rt.Voter]bool{}
	counted := map[reply.Choice]int{}
	for _, b := range item.Ballots {
		assert.False(t, voted[b.Voter], "a second ballot")
		assert.False(t, b.Choice.NeedsReason() && rt.IsBlank(b.Reason), "an objection without a reason")
		assert.Equal(t, !slices.Contains(item.EligibleVoters(), b.Voter), b.Advisory, "advisory")
		voted[b.Voter] = true
		if !b.Advisory {
			counted[b.Choice]++
		}
	}
	assert.Equal(t, item.HasOptions() && item.Outcome == rt.Approved, item.Chosen != "", "Chosen exactly when a choice is approved")
	assert.Greater(t, len(item.EligibleVoters()), 0, "has eligible voters")
	if item.Override == nil {
		assert.True(t, item.Overdue || len(item.MissingVoters()) > 0 == (item.Outcome == rt.Undecided), "before its deadline, open exactly while a ballot is missing")
		assert.False(t, item.Outcome.IsDecided() && counted[reply.Block]+counted[reply.NeedsRevision] > 0, "decided over an objection")
	}
	if item.Override == nil && item.Outcome.IsDecided() && !item.HasOptions() {
		checkHumanMajority(t, item)
	}
	voting := slices.ContainsFunc(sim.Turns, func(turn rt.Turn) bool { return turn.Item == item.Number })
	assert.Equal(t, voting, item.BallotsHidden, "BallotsHidden exactly while a vote turn is active")
}

func checkHumanMajority(t *rapid.T, item rt.Item) {
	approvalMargin := 0
	for _, b := range item.Ballots {
		if b.Voter.IsHuman() {
			assert.False(t, item.Outcome == rt.Approved && b.Choice.NeedsReason(), "approved over a teammate's objection")
		}
		if b.Voter.IsHuman() && !b.Advisory {
			approvalMargin += map[reply.Choice]int{reply.Approve: 1, reply.Reject: -1}[b.Choice]
		}
	}
	if slices.ContainsFunc(item.Voters, rt.Voter.IsHuman) {
		assert.Equal(t, approvalMargin > 0, item.Outcome == rt.Approved, "approved exactly when most people approve")
		assert.Equal(t, approvalMargin < 0, item.Outcome == rt.Rejected, "rejected exactly when most people reject")
	}
}

func (sim *simulation) checkPrompt(t *rapid.T, turn rt.Turn) {
	promptText := prompt.NewContext(sim.Branch, turn, sim.log).BuildPrompt(historyChars)
	assertContains(t, promptText, sim.Topic)
	blind := sim.ParticipantByName(turn.Participant).Blind
	for _, name := range participantNames {
		if name != turn.Participant && (blind || turn.Draft && sim.Mode != rt.Sequential) {
			assertNotContains(t, promptText, formatAuthorMarker(name))
		}
	}
	switch turn.Purpose {
	case rt.PurposeCheck:
		assert.False(t, blind, "a blind checker")
		assertNotContains(t, promptText, formatAuthorMarker(turn.Participant), "Prose")
	case rt.PurposeVote:
		assertNotContains(t, promptText, fmt.Sprintf("ballot%dof%d.", turn.RequestSeq, turn.Item))
	default:
	}
}

func TestBranchInvariantsUnderRandomActions(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		sim := newSimulation(t)
		t.Repeat(sim.buildActions())

		// Without further commands the turns must terminate, and the branch must then be closable.
		for n := 0; len(sim.Turns) > 0; n++ {
			if n == 1000 {
				t.Fatalf("turns are granted without end: %+v", sim.Turns)
			}
			sim.runTurn(t)
			sim.checkInvariants(t)
		}
		_ = sim.tryApply(closeBranch)
		assert.Equal(t, rt.Closed, sim.RunState, "state")
		sim.checkInvariants(t)
	})
}
