package rt_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/prompt"
	"roundtable/rt/reply"
)

const (
	topic        = "Should we shard the orders database?"
	historyChars = 6000
)

var (
	mia = rt.Person{Platform: "test", ID: "U1", Name: "mia"}
	raj = rt.Person{Platform: "test", ID: "U2", Name: "raj"}
	zoe = rt.Person{Platform: "test", ID: "U3", Name: "zoe"}

	turnUsage = rt.Usage{Input: 90, Output: 10}
)

// testingT is the subset of methods common to testing.T and rapid.T.
type testingT interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

type mutation = func(*rt.Branch) error

// fixture runs one branch as the store does: all state round-trips through JSON, and the state is discarded after an error.
type fixture struct {
	*rt.Branch
	t     testingT
	log   rt.Log
	posts []rt.Post
	now   time.Time
	// propagate, if non-nil, applies each change to related branches.
	propagate func(rt.Change)
}

// parseParticipants parses specs such as "ann", "bob blind" or "sam synthesizer".
func parseParticipants(specs ...string) (list []rt.Participant) {
	for _, spec := range specs {
		words := strings.Fields(spec)
		p := rt.Participant{Name: words[0], Engine: "engine", Model: "model"}
		for _, word := range words[1:] {
			if word == "blind" {
				p.Blind = true
			} else {
				p.Role = rt.Role(word)
			}
		}
		list = append(list, p)
	}
	return list
}

func tryNewFixture(t testingT, config rt.BranchConfig, participants []rt.Participant) (*fixture, error) {
	config.ID, config.Creator, config.Topic = "b1", mia, cmp.Or(config.Topic, topic)
	config.MaxRounds, config.Budget = cmp.Or(config.MaxRounds, 20), cmp.Or(config.Budget, 1_000_000)
	fx := &fixture{t: t, now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
	b, change, err := rt.StartBranch(config, participants, fx.now)
	if err == nil {
		fx.saveChange(b, change)
	}
	return fx, err
}

func newFixtureWithConfig(t testingT, config rt.BranchConfig, participants []rt.Participant) *fixture {
	t.Helper()
	fx, err := tryNewFixture(t, config, participants)
	if err != nil {
		t.Fatalf("starting: %v", err)
	}
	return fx
}

func newFixture(t testingT, mode rt.Mode, specs ...string) *fixture {
	t.Helper()
	return newFixtureWithConfig(t, rt.BranchConfig{Mode: mode}, parseParticipants(specs...))
}

// newFixtureAfterFirstRound returns a deliberative roundtable in state Waiting after round 1.
func newFixtureAfterFirstRound(t testingT, specs ...string) *fixture {
	t.Helper()
	fx := newFixture(t, rt.Deliberative, specs...)
	fx.finishRound()
	return fx
}

func roundTripJSON[T any](t testingT, v T) (out T) {
	data, err := json.Marshal(v)
	if err = cmp.Or(err, json.Unmarshal(data, &out)); err != nil {
		t.Fatalf("through JSON: %v", err)
	}
	return out
}

func (fx *fixture) saveChange(b *rt.Branch, change rt.Change) {
	fx.Branch = roundTripJSON(fx.t, b)
	fx.log = fx.log.Append(roundTripJSON(fx.t, change.Entries)...)
	fx.posts = append(fx.posts, change.Posts...)
	if fx.propagate != nil {
		fx.propagate(change)
	}
}

func (fx *fixture) tryApply(r mutation) error {
	fx.t.Helper()
	b := roundTripJSON(fx.t, fx.Branch)
	change, err := b.Apply(fx.now, r)
	if err == nil {
		fx.saveChange(b, change)
	} else if _, ok := rt.AsMessage(err); !ok {
		fx.t.Fatalf("mutation returned an error that is not a Message: %v", err)
	}
	return err
}

func (fx *fixture) mustApply(r mutation) {
	fx.t.Helper()
	if err := fx.tryApply(r); err != nil {
		fx.t.Fatalf("mutation failed: %v", err)
	}
}

func (fx *fixture) assertUserError(r mutation, expectedMessage string) {
	fx.t.Helper()
	if err := fx.tryApply(r); err == nil || !strings.Contains(describeError(err), expectedMessage) {
		fx.t.Errorf("actual %v, expected a user error containing %q", err, expectedMessage)
	}
}

func describeError(err error) string {
	sentence, _ := render.DescribeError(err)
	return sentence.Error()
}

func (fx *fixture) advanceClock(d time.Duration) {
	fx.now = fx.now.Add(d)
	fx.mustApply(func(*rt.Branch) error { return nil })
}

// formatActiveTurnNames returns the names of the participants with an active turn, separated by spaces.
func (fx *fixture) formatActiveTurnNames() string {
	var names []string
	for _, turn := range fx.Turns {
		names = append(names, turn.Participant)
	}
	return strings.Join(names, " ")
}

func (fx *fixture) findTurn(name string) rt.Turn {
	fx.t.Helper()
	i := slices.IndexFunc(fx.Turns, func(t rt.Turn) bool { return t.Participant == name })
	if i < 0 {
		fx.t.Fatalf("%s has no turn; active turns: %q", name, fx.formatActiveTurnNames())
	}
	return fx.Turns[i]
}

func (fx *fixture) tryBeginTurn(id rt.TurnID) (turn rt.Turn, started bool) {
	fx.mustApply(func(b *rt.Branch) error { turn, started = b.BeginTurn(id, rt.DailyBudget{}); return nil })
	return turn, started
}

func (fx *fixture) beginTurn(name string) rt.Turn {
	fx.t.Helper()
	turn, started := fx.tryBeginTurn(fx.findTurn(name).ID)
	if !started {
		fx.t.Fatalf("%s's turn did not begin", name)
	}
	return turn
}

func (fx *fixture) endTurn(turn rt.Turn, text string, citations ...rt.Citation) {
	fx.endTurnWithResult(turn, rt.TurnResult{Text: reply.Sanitize(text), Usage: turnUsage, Citations: citations})
}

func (fx *fixture) endTurnWithResult(turn rt.Turn, result rt.TurnResult) {
	fx.mustApply(func(b *rt.Branch) error { b.EndTurn(turn, result); return nil })
}

func (fx *fixture) submitReply(name, text string, citations ...rt.Citation) {
	fx.t.Helper()
	fx.endTurn(fx.beginTurn(name), text, citations...)
}

func (fx *fixture) failAttempt(name string, f rt.Failure) {
	fx.t.Helper()
	fx.mustApply(failTurn(fx.beginTurn(name), f))
}

// buildDefaultReply returns reply text for tests that do not depend on its content.
func buildDefaultReply(name string, round int) string {
	return fmt.Sprintf("The words of %s in pass %d.", name, round)
}

func (fx *fixture) finishRound() {
	fx.t.Helper()
	for round := fx.Round.Number; fx.Round.InProgress && fx.Round.Number == round; {
		name := fx.Turns[0].Participant
		fx.submitReply(name, buildDefaultReply(name, round))
	}
}

// voteAll ends every active turn with a ballot for choice.
func (fx *fixture) voteAll(choice reply.Choice) {
	fx.t.Helper()
	for _, turn := range fx.Turns {
		fx.submitReply(turn.Participant, formatBallot(choice))
	}
}

func formatBallot(choice reply.Choice) string {
	return "VOTE: " + string(choice) + "\nREASON: on balance"
}

func (fx *fixture) buildPrompt(name string) string {
	fx.t.Helper()
	return prompt.NewContext(fx.Branch, fx.findTurn(name), fx.log).BuildPrompt(historyChars)
}

func (fx *fixture) findLastEntry(kind rt.EntryKind) rt.Entry {
	fx.t.Helper()
	entries := fx.log.FilterByKind(kind)
	if len(entries) == 0 {
		fx.t.Fatalf("the log has no %s entry", kind)
	}
	return entries[len(entries)-1]
}

// getFirstClaimResult returns the result of claim C1.
func (fx *fixture) getFirstClaimResult() rt.ClaimResult {
	fx.t.Helper()
	claim, err := fx.log.FindClaim(1)
	if err != nil {
		fx.t.Fatalf("%v", err)
	}
	return claim.Result
}

func assertContains(t testingT, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, reply.Truncate(text, 3000))
		}
	}
}

func assertNotContains(t testingT, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, reply.Truncate(text, 3000))
		}
	}
}

func formatList[T any](list []T) string { return strings.Trim(fmt.Sprint(list), "[]") }

func runCases[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

// Mutations for the commands. The actor is mia unless another person is specified.

var (
	startNextRound      mutation = (*rt.Branch).StartNextRound
	startCheckRound     mutation = (*rt.Branch).StartCheckRound
	retryTurns          mutation = (*rt.Branch).RetryTurns
	startSynthesisRound mutation = (*rt.Branch).StartSynthesisRound
)

func stopTurns(b *rt.Branch) error    { return b.StopTurns(mia) }
func closeBranch(b *rt.Branch) error  { return b.Close(mia) }
func resumeBranch(b *rt.Branch) error { return b.Resume(mia) }
func adoptBranch(b *rt.Branch) error  { return b.Adopt(mia, nil) }

func addSteeringNote(text string) mutation {
	return func(b *rt.Branch) error { return b.AddSteeringNote(mia, text) }
}
func addComment(text string) mutation {
	return func(b *rt.Branch) error { return b.AddComment(raj, text, true) }
}
func addVoter(person rt.Person) mutation {
	return func(b *rt.Branch) error { return b.AddVoter(person) }
}
func addParticipant(spec string) mutation {
	return func(b *rt.Branch) error { return b.AddParticipant(mia, parseParticipants(spec)[0]) }
}
func removeParticipant(name string) mutation {
	return func(b *rt.Branch) error { return b.RemoveParticipant(mia, name) }
}
func setBudget(tokens int) mutation {
	return func(b *rt.Branch) error { return b.SetBudget(mia, tokens) }
}
func proposeItem(text string) mutation { return proposeRequest(rt.ItemRequest{Text: text}) }
func proposeRequest(m rt.ItemRequest) mutation {
	return func(b *rt.Branch) error { return b.ProposeItem(mia, m) }
}
func promoteProposal(id int) mutation {
	return func(b *rt.Branch) error { return b.CreateItemsFromProposals(mia, id, rt.ItemRequest{}) }
}

func addModerator(person rt.Person) mutation {
	return func(b *rt.Branch) error { return b.AddModerator(mia, person) }
}

func askQuestion(text string, names ...string) mutation {
	return func(b *rt.Branch) error { return b.AskQuestion(mia, names, text) }
}

func reviseItem(item int, text string) mutation {
	return func(b *rt.Branch) error { return b.ReviseItem(mia, item, text) }
}

func overrideOutcome(item int, outcome rt.Outcome, reason string) mutation {
	return func(b *rt.Branch) error { return b.OverrideOutcome(mia, item, outcome, reason) }
}

func excludeVoter(item int, name, reason string) mutation {
	return func(b *rt.Branch) error { return b.ExcludeVoter(mia, item, rt.Voter{Name: name}, reason) }
}

func castBallot(person rt.Person, item int, choice reply.Choice, reason string) mutation {
	return func(b *rt.Branch) error { _, _, err := b.CastBallot(person, item, choice, reason); return err }
}

func failTurn(turn rt.Turn, f rt.Failure) mutation {
	return func(b *rt.Branch) error { b.FailTurn(turn, rt.Usage{}, f); return nil }
}

func (fx *fixture) strikeClaim(id int, reason string) mutation {
	return func(b *rt.Branch) error {
		claim, err := fx.log.FindClaim(id)
		if err != nil {
			return err
		}
		return b.StrikeClaim(mia, claim, reason)
	}
}
