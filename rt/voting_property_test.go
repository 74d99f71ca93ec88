package rt_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// voteModel predicts the state of one item from the commands that succeeded, independently of package rt.
type voteModel struct {
	rt.VoteRules
	optionCount int
	people      []rt.Person
	// choices holds each person's latest choice, whether or not that person is a voter.
	choices  map[rt.Person]reply.Choice
	deadline time.Time
}

func (m *voteModel) countVotersWith(match func(reply.Choice) bool) (count int) {
	for _, person := range m.people {
		if choice, hasVoted := m.choices[person]; hasVoted && match(choice) {
			count++
		}
	}
	return count
}

func (m *voteModel) listLeaders() []reply.Choice {
	countVotes := func(choice reply.Choice) int {
		return m.countVotersWith(func(c reply.Choice) bool { return c == choice })
	}
	candidates := reply.ListChoices(m.optionCount)[:max(2, m.optionCount)]
	return slices.DeleteFunc(slices.Clone(candidates), func(choice reply.Choice) bool {
		return countVotes(choice) == 0 || slices.ContainsFunc(candidates, func(other reply.Choice) bool { return countVotes(other) > countVotes(choice) })
	})
}

// predictResult returns the expected Item.Outcome and Item.Chosen at time now.
func (m *voteModel) predictResult(now time.Time) (outcome rt.Outcome, chosen string) {
	leaders, turnout, quorum := m.listLeaders(), m.countVotersWith(func(reply.Choice) bool { return true }), m.Quorum
	if quorum == 0 {
		quorum = len(m.people)/2 + 1
	}
	allApproved, allApproversVoted := true, true
	for _, approver := range m.Approvers {
		choice := m.choices[approver]
		allApproved = allApproved && (choice == reply.Approve || choice.IsOption() && slices.Contains(leaders, choice))
		allApproversVoted = allApproversVoted && choice != ""
	}
	isOverdue := m.VotePeriod > 0 && !now.Before(m.deadline)
	isBlockedByAnyone := false
	for _, choice := range m.choices {
		isBlockedByAnyone = isBlockedByAnyone || choice == reply.Block
	}
	switch {
	case turnout < len(m.people) && (!isOverdue || turnout < quorum || !allApproved && (!m.Sealed || !allApproversVoted)):
		return rt.Undecided, ""
	case m.countVotersWith(func(c reply.Choice) bool { return c == reply.Block }) > 0:
		return rt.Blocked, ""
	case len(leaders) != 1:
		return rt.Tied, ""
	case leaders[0] == reply.Reject:
		return rt.Rejected, ""
	case isBlockedByAnyone || !allApproved:
		return rt.Blocked, ""
	case leaders[0] == reply.Approve:
		return rt.Approved, ""
	}
	return rt.Approved, string(leaders[0])
}

const sealedReason = "confidentialreason"

// renderAllOutputs returns every card, export and status of the branch.
func (fx *fixture) renderAllOutputs() string {
	rc := render.Context{Branch: fx.Branch, Log: fx.log}
	text := render.Status(rc).Body + render.ExportText(rc, false).Body + render.ExportText(rc, true).Body
	for _, post := range slices.Concat(fx.log.ListPosts(fx.Branch), fx.posts) {
		text += fmt.Sprint(render.Post(post, rc))
	}
	return text
}

func TestOutcomeMatchesModelForOptionsDeadlinesAndQuorum(t *testing.T) {
	t.Parallel()
	team := []rt.Person{mia, raj, zoe, {Platform: "test", ID: "U4", Name: "lee"}, {Platform: "test", ID: "U5", Name: "kim"}, {Platform: "test", ID: "U6", Name: "ivo"}}
	rapid.Check(t, func(t *rapid.T) {
		fx := newFixtureAfterFirstRound(t, "ann", "bob")
		voterCount := rapid.IntRange(1, 5).Draw(t, "voterCount")
		model := &voteModel{optionCount: drawOne(t, 3, 0, 2, 10), people: slices.Clone(team[:voterCount]), choices: map[rt.Person]reply.Choice{}}
		model.VoteRules = rt.VoteRules{
			VotePeriod: drawOne(t, 72*time.Hour, time.Hour, 0), Quorum: rapid.IntRange(0, voterCount).Draw(t, "quorum"),
			Approvers: team[:min(voterCount, drawOne(t, 0, 0, 1, 2))], Sealed: drawOne(t, false, true),
		}
		model.deadline = fx.now.Add(model.VotePeriod)
		request := rt.ItemRequest{Text: "Shard", ExtraVoters: model.people, VoteRules: model.VoteRules}
		for i := range model.optionCount {
			request.Options = append(request.Options, fmt.Sprint("Plan ", i))
		}
		fx.mustApply(proposeRequest(request))
		choices := reply.ListChoices(model.optionCount)[:min(3, max(2, model.optionCount))]
		fx.voteAll(drawOne(t, choices...))

		expectedCalls := 0
		for step := 0; step < 14 && fx.Items[0].Outcome == rt.Undecided; step++ {
			switch person := drawOne(t, team...); drawOne(t, "vote", "vote", "vote", "wait", "add") {
			case "vote":
				choice := drawOne(t, slices.Concat(choices, choices, choices, []reply.Choice{reply.Abstain, reply.Block})...)
				fx.mustApply(castBallot(person, 1, choice, sealedReason))
				model.choices[person] = choice
			case "wait":
				fx.advanceClock(drawOne(t, 30*time.Hour, time.Hour, 72*time.Hour, time.Minute))
			case "add":
				if fx.tryApply(func(b *rt.Branch) error { return b.AddItemVoter(mia, 1, person) }) == nil {
					model.people = append(model.people, person)
				}
			}
			item := fx.Items[0]
			outcome, chosen := model.predictResult(fx.now)
			require.Equal(t, fmt.Sprint(outcome, " ", chosen), fmt.Sprint(item.Outcome, " ", item.Chosen))
			if outcome == rt.Undecided && model.VotePeriod > 0 && !fx.now.Before(model.deadline) {
				expectedCalls = 1
			}
			require.Len(t, fx.log.FilterByKind(rt.EntryDeadlineMissed), expectedCalls, "calls to the moderator")
			require.True(t, fx.NextTimerAt().IsZero() || fx.NextTimerAt().After(fx.now), "no timer is left due")
		}
		if item, text := fx.Items[0], fx.renderAllOutputs(); item.IsSealed() {
			assert.NotContains(t, text, sealedReason)
		} else if missing := item.MissingVoters(); item.Outcome != rt.Undecided && len(missing) > 0 {
			assert.Contains(t, text, "No ballot from "+rt.JoinWithAnd(rt.VoterNames(missing)))
		}
	})
}

func TestSealedBallotsStayHiddenAcrossRevisionUntilTheClose(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Shard", ExtraVoters: []rt.Person{raj}, VoteRules: rt.VoteRules{Sealed: true}}))
	fx.mustApply(castBallot(raj, 1, reply.Reject, sealedReason+"1"))
	fx.mustApply(castBallot(raj, 1, reply.Block, sealedReason+"2"))
	fx.voteAll(reply.Approve)
	fx.mustApply(reviseItem(1, "Shard in Q4"))
	assert.NotContains(t, fx.renderAllOutputs()+fx.buildPrompt("ann"), sealedReason)
	fx.mustApply(overrideOutcome(1, rt.Rejected, "Not now"))
	assertContains(t, fx.renderAllOutputs(), sealedReason+"1", sealedReason+"2")
}

func TestReminderSchedule(t *testing.T) {
	const day = 24 * time.Hour
	for period, expected := range map[time.Duration][]time.Duration{0: {day, 2 * day, 3 * day}, 7 * day: {6 * day}, time.Hour: nil} {
		fx := newFixtureAfterFirstRound(t, "ann")
		openedAt := fx.now
		fx.mustApply(proposeRequest(rt.ItemRequest{Text: "Shard", VoteRules: rt.VoteRules{VotePeriod: period}}))
		fx.voteAll(reply.Approve)
		for !fx.NextTimerAt().IsZero() {
			fx.advanceClock(fx.NextTimerAt().Sub(fx.now))
		}
		var actual []time.Duration
		for _, e := range fx.log.FilterByKind(rt.EntryReminder) {
			actual = append(actual, e.CreatedAt.Sub(openedAt))
		}
		assert.Equal(t, expected, actual, "period %v", period)
	}
}

func TestImplementationAndPromptUseChosenOption(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann")
	fx.mustApply(proposeRequest(rt.ItemRequest{Options: []string{"Use C", "Use C++"}}))
	fx.assertUserError(overrideOutcome(1, rt.Approved, "Go"), "Name the one to approve")
	for _, letter := range []reply.Choice{"A", "B"} {
		fx.mustApply(func(b *rt.Branch) error { return b.DecideOption(mia, 1, letter, "Go") })
	}
	assert.Contains(t, fx.renderAllOutputs(), "overruling “approved, option A”")
	config := rt.BranchConfig{Revision: &rt.Revision{}}
	config.ConfigureImplementation(&fx.Items[0], nil)
	assert.Equal(t, "Use C++", config.Topic)
	fx.mustApply(proposeItem("Start in May"))
	assert.Contains(t, fx.buildPrompt("ann"), "Item 1 was approved: Use C++")
}
