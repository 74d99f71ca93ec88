package rt_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
	"roundtable/rt/prompt"
	"roundtable/rt/reply"
)

// treeSimulation applies random actions to a tree of branches and propagates changes between them as the store does.
type treeSimulation struct {
	t           *rapid.T
	simulations []*simulation // parents first
}

func drawDiff(t *rapid.T, commit string) rt.Diff {
	return rt.Diff{Ref: "fix", Patch: "+ a line", FileCount: 1, Head: rt.Revision{Commit: commit},
		OmittedFiles: drawOne(t, nil, nil, nil, []rt.Omission{{Name: "logo.png", Reason: "binary"}})}
}

func (tree *treeSimulation) findBranch(id rt.BranchID) *simulation {
	if i := slices.IndexFunc(tree.simulations, func(sim *simulation) bool { return sim.ID == id }); i >= 0 {
		return tree.simulations[i]
	}
	return nil
}

func (tree *treeSimulation) startBranch(config rt.BranchConfig, participants []rt.Participant) {
	b, change, err := rt.StartBranch(config, participants, tree.simulations[0].now)
	if err != nil {
		tree.t.Fatalf("starting a %s: %v", config.Kind, err)
	}
	sim := &simulation{fixture: &fixture{t: tree.t, now: tree.simulations[0].now}, previous: b}
	tree.registerBranch(sim)
	sim.saveChange(b, change)
}

// registerBranch adds sim to the tree. A user error from a related branch fails the test, because the store would roll back the
// turn that caused it.
func (tree *treeSimulation) registerBranch(sim *simulation) {
	tree.simulations = append(tree.simulations, sim)
	sim.propagate = func(change rt.Change) {
		for _, mutation := range change.ParentMutations {
			if parent := tree.findBranch(sim.Parent); parent != nil {
				parent.mustApply(mutation)
			}
		}
		for _, child := range tree.simulations {
			if child.Branch != nil && child.Parent == sim.ID && change.ChildMutation != nil {
				child.mustApply(change.ChildMutation)
			}
		}
		if child := change.NewChild; child != nil {
			tree.startBranch(child.BranchConfig, child.Participants)
		}
	}
}

func (tree *treeSimulation) openChild(t *rapid.T, parent *simulation, kind string) {
	s := rt.BranchConfig{
		ID: rt.BranchID(fmt.Sprint("child", len(tree.simulations))), Creator: mia, Topic: topic, Checkpoint: &rt.Checkpoint{Author: "raj", Text: "A message"},
		Revision: &rt.Revision{Commit: "base"}, MaxRounds: 20, Budget: drawOne(t, 1_000_000, 1_000_000, 300),
	}
	if s.SetParent(parent.Branch, parent.log) != nil {
		assert.False(t, parent.MergeStatus == rt.Active, "an active parent rejects a child")
		return
	}
	participants, reviewers := parseParticipants("ann"), rt.SelectReviewers(parseParticipants("bob", "ann"), false)
	switch kind {
	case "chat":
		s.Kind = rt.KindChat
	case "roundtable":
		participants = parseParticipants("ann", "bob")
	case "review":
		s.ConfigureReview(drawDiff(t, "elsewhere"), parent.ReviewResult)
		participants = reviewers
	default:
		item, err := parent.FindImplementableItem(1)
		if err != nil {
			return
		}
		s.ConfigureImplementation(item, reviewers)
	}
	tree.startBranch(s, participants)
}

func (tree *treeSimulation) buildActions() map[string]func(*rapid.T) {
	// Prefer the newest branches, which have the most active turns.
	drawSimulation := func(t *rapid.T) *simulation {
		return drawOne(t, append(slices.Clone(tree.simulations[max(0, len(tree.simulations)-2):]), drawOne(t, tree.simulations...))...)
	}
	return map[string]func(*rapid.T){
		"": tree.checkInvariants,
		"open": func(t *rapid.T) {
			tree.openChild(t, drawSimulation(t), drawOne(t, "chat", "review", "implementation", "roundtable"))
		},
		"implement": func(t *rapid.T) { tree.openChild(t, tree.simulations[0], "implementation") },
		"work": func(t *rapid.T) {
			for n := 0; n < 16 && tree.runTurn(t); n++ {
				tree.checkInvariants(t)
			}
		},
		"speak": func(t *rapid.T) {
			if !tree.runTurn(t) {
				t.Skip("no active turn")
			}
		},
		"rework": func(t *rapid.T) {
			implementations := slices.DeleteFunc(slices.Clone(tree.simulations), func(sim *simulation) bool { return sim.Kind != rt.KindImplementation || sim.MergeStatus != rt.Active })
			_ = drawOne(t, implementations...).tryApply(func(b *rt.Branch) error { return b.RequestRework(mia, "Once more") })
		},
		"end a child": func(t *rapid.T) {
			_ = drawOne(t, tree.simulations[1:]...).tryApply(drawOne(t, adoptBranch, closeBranch, archiveBranch))
		},
		"play": func(t *rapid.T) {
			sim := drawSimulation(t)
			actions := sim.buildActions()
			names := slices.Sorted(maps.Keys(actions))
			if sim.Kind.IsOneToOne() {
				names = []string{"begin", "end", "fail", "chat", "chat"}
				actions["chat"] = func(t *rapid.T) {
					_ = sim.tryApply(drawOne(t, retryTurns, stopTurns, resumeBranch, askQuestion("Why?", "all"), setBudget(100_000), addComment("A comment")))
				}
			}
			actions[drawOne(t, names...)](t)
		},
	}
}

func archiveBranch(b *rt.Branch) error { return b.Archive(mia) }

// runTurn runs one random active turn, and reports whether there was one.
func (tree *treeSimulation) runTurn(t *rapid.T) bool {
	busy := slices.DeleteFunc(slices.Clone(tree.simulations), func(sim *simulation) bool { return len(sim.Turns) == 0 })
	if len(busy) > 0 {
		drawOne(t, busy...).runTurn(t)
	}
	return len(busy) > 0
}

func (tree *treeSimulation) checkInvariants(t *rapid.T) {
	for _, sim := range tree.simulations {
		if sim.previous != sim.Branch {
			sim.checkInvariants(t)
		}
		assert.True(t, sim.MergeStatus == rt.Active || sim.RunState == rt.Closed, "a final branch is closed")
		assert.Equal(t, sim.MergeStatus == rt.Adopted, len(sim.log.FilterByKind(rt.EntrySummarySent)) == 1, "summaries sent")
		assert.False(t, sim.PendingAdopter != "" && len(sim.Turns) == 0, "an adoption waits for nothing")
		if parent := tree.findBranch(sim.Parent); parent != nil {
			checkChild(t, parent, sim)
		}
		if sim.Kind == rt.KindReview {
			checkReview(t, sim)
		}
		if sim.Kind == rt.KindImplementation {
			tree.checkImplementation(t, sim)
		}
	}
}

func checkChild(t *rapid.T, parent, child *simulation) {
	assert.False(t, child.MergeStatus == rt.Active && parent.MergeStatus != rt.Active, "an active child of a final parent")
	merged := slices.ContainsFunc(parent.log.FilterByKind(rt.EntrySummaryReceived), func(e rt.Entry) bool { return e.Summary.Branch == child.ID })
	assert.Equal(t, child.MergeStatus == rt.Adopted, merged, "the parent has the summary")
	if merged || child.Counters.ReplyCount == 0 || child.Kind == rt.KindReview && child.Review.ForImplementation {
		return
	}
	for _, turn := range parent.Turns {
		assertNotContains(t, prompt.NewContext(parent.Branch, turn, parent.log).BuildPrompt(historyChars), formatBranchMarker(child.ID))
	}
}

func checkReview(t *rapid.T, sim *simulation) {
	j := sim.ReviewResult
	assert.True(t, j != nil || len(sim.Turns) > 0, "a review without a verdict is running")
	if j == nil {
		return
	}
	assert.Len(t, sim.log.FilterByKind(rt.EntryReviewResult), 1, "verdicts")
	verdictCounts := map[reply.Verdict]int{}
	for _, o := range j.ReviewerVerdicts {
		verdictCounts[o.Verdict]++
	}
	assert.Equal(t, verdictCounts[reply.VerdictFail] > 0, j.Verdict == reply.VerdictFail, "fail")
	allPassed := verdictCounts[reply.VerdictPass] == len(j.ReviewerVerdicts) && len(j.ReviewerVerdicts) >= 2 && len(sim.Review.Diff.OmittedFiles) == 0
	assert.Equal(t, allPassed, j.Verdict == reply.VerdictPass, "pass")
}

func (tree *treeSimulation) checkImplementation(t *rapid.T, sim *simulation) {
	editors := len(slices.DeleteFunc(slices.Clone(sim.Turns), func(turn rt.Turn) bool { return turn.Purpose != rt.PurposeImplement }))
	assert.LessOrEqual(t, editors, 1, "two editors at once")
	assert.Equal(t, editors == 1, sim.Phase == rt.PhaseImplementing || sim.Phase == rt.PhaseReworking, "the phase says that it edits")
	assert.LessOrEqual(t, sim.FailedReviewCount, rt.MaxFailedReviews, "too many failed reviews")
	hasMatchingReview := func(match func(*rt.ReviewResult) bool) bool {
		return slices.ContainsFunc(tree.simulations, func(r *simulation) bool {
			return r.Parent == sim.ID && r.Kind == rt.KindReview && r.Revision.Commit == sim.Revision.Commit && match(r.ReviewResult)
		})
	}
	if sim.Phase == rt.PhasePassed {
		assert.True(t, hasMatchingReview(func(j *rt.ReviewResult) bool { return j != nil && j.Verdict == reply.VerdictPass }), "its latest commit passed")
	}
	if sim.Phase == rt.PhaseInReview && sim.MergeStatus == rt.Active {
		assert.True(t, hasMatchingReview(func(j *rt.ReviewResult) bool { return j == nil }), "its latest commit is under review")
	}
}

func TestBranchTreeInvariantsUnderRandomActions(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		root := newFixtureAfterFirstRound(t, "ann", "bob")
		root.mustApply(proposeRequest(rt.ItemRequest{Text: "Add a replica", Optional: true}))
		root.mustApply(overrideOutcome(1, rt.Approved, "It is cheap"))
		tree := &treeSimulation{t: t}
		tree.registerBranch(&simulation{fixture: root, previous: root.Branch})
		t.Repeat(tree.buildActions())

		for n := 0; tree.runTurn(t); n++ {
			if n == 1000 {
				t.Fatalf("turns are granted without end")
			}
		}
		_ = root.tryApply(drawOne(t, adoptBranch, archiveBranch))
		tree.checkInvariants(t)
		for _, sim := range tree.simulations {
			assert.False(t, sim.MergeStatus == rt.Active, "left active")
		}
	})
}
