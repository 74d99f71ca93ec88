package moderator_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// TestMain sets defaults that -rapid.seed, -rapid.checks and -rapid.steps override.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "steps": "40", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const topic = "Should we shard the orders database?"

var (
	mia   = rt.Person{Platform: "test", ID: "U1", Name: "mia"}
	raj   = rt.Person{Platform: "test", ID: "U2", Name: "raj"}
	admin = rt.Person{Platform: "test", ID: "U0", Name: "root"}

	participantNames = []string{"ann", "bob", "cat", "dan", "eve", "fay", "sam"}
)

// testingT is the subset of methods common to testing.T and rapid.T.
type testingT interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// fixture drives one roundtable through typed commands and clicks.
type fixture struct {
	*rt.Branch
	t        testingT
	settings *moderator.Settings
	log      rt.Log
	now      time.Time
	posts    []rt.Post
	// cards holds every post and edit, rendered when it was enqueued.
	cards []card.Card
}

func newFixture(t testingT, topic string, mode rt.Mode, participantCount int) *fixture {
	t.Helper()
	fx := &fixture{
		t: t, now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC),
		settings: &moderator.Settings{Admins: []string{"test:U0"}, BudgetTokens: 1_000_000},
	}
	for _, name := range participantNames {
		fx.settings.Participants = append(fx.settings.Participants, rt.Participant{Name: name, Engine: "engine", Model: "model"})
	}
	config := rt.BranchConfig{ID: "0123456789ab", Creator: mia, Topic: topic, Mode: mode, MaxRounds: 20, Budget: fx.settings.BudgetTokens}
	b, change, err := rt.StartBranch(config, fx.settings.Participants[:participantCount], fx.now)
	if err != nil {
		t.Fatalf("starting: %v", err)
	}
	fx.saveChange(b, change)
	return fx
}

// newFixtureAfterFirstRound returns a roundtable of ann and bob in state Waiting after round 1.
func newFixtureAfterFirstRound(t testingT) *fixture {
	t.Helper()
	fx := newFixture(t, topic, rt.Deliberative, 2)
	fx.submitAllReplies("POSITION: Shard now.")
	return fx
}

func (fx *fixture) newRenderContext() render.Context {
	return render.Context{Branch: fx.Branch, Log: fx.log}
}

func (fx *fixture) saveChange(b *rt.Branch, change rt.Change) {
	fx.Branch, fx.log = b, fx.log.Append(change.Entries...)
	for _, post := range change.Posts {
		fx.posts, fx.cards = append(fx.posts, post), append(fx.cards, render.Post(post, fx.newRenderContext()))
	}
}

// applyMutation runs mutation on a copy of the branch state, as the store does.
func (fx *fixture) applyMutation(mutation func(*rt.Branch) error) error {
	var b rt.Branch
	data, err := json.Marshal(fx.Branch)
	if err = errors.Join(err, json.Unmarshal(data, &b)); err != nil {
		fx.t.Fatalf("copying the branch state: %v", err)
	}
	change, err := b.Apply(fx.now, mutation)
	if err == nil {
		fx.saveChange(&b, change)
	}
	return err
}

// runTurn begins an attempt at the first active turn and, if it started, calls end.
func (fx *fixture) runTurn(end func(*rt.Branch, rt.Turn)) {
	var turn rt.Turn
	var started bool
	_ = fx.applyMutation(func(b *rt.Branch) error { turn, started = b.BeginTurn(b.Turns[0].ID, rt.DailyBudget{}); return nil })
	if started {
		_ = fx.applyMutation(func(b *rt.Branch) error { end(b, turn); return nil })
	}
}

func (fx *fixture) submitReply(text string, citations ...rt.Citation) {
	fx.runTurn(func(b *rt.Branch, turn rt.Turn) {
		b.EndTurn(turn, rt.TurnResult{Text: reply.Sanitize(text), Usage: rt.Usage{Input: 90, Output: 10}, Citations: citations})
	})
}

func (fx *fixture) submitAllReplies(text string) {
	for range fx.Turns {
		fx.submitReply(text)
	}
}

// sendInput parses and dispatches in as the bot does.
func (fx *fixture) sendInput(actor rt.Person, in command.Input) (response moderator.Response) {
	fx.t.Helper()
	in.Actor, in.Mentioned = actor, []rt.Person{mia, raj}
	parsed, err := command.Parse(in, command.ParseContext{InBranch: true})
	inv := &moderator.Invocation{Parsed: parsed, Actor: actor, Settings: fx.settings, Log: fx.log, SupersededBranch: fx.Branch}
	switch {
	case err != nil:
	case inv.NeedsForm():
		if err = inv.Authorize(fx.Branch); err == nil {
			response.Form, err = render.Form(parsed, fx.Branch, in.Action)
		}
	case inv.Spec.Kind == command.KindMutation, inv.Spec.Kind == command.KindExport:
		err = fx.applyMutation(inv.Apply)
	case inv.Spec.Kind == command.KindBranchQuery, inv.Spec.Kind == command.KindScopedQuery:
		response.Card = new(card.Card)
		*response.Card, err = inv.QueryBranch(fx.newRenderContext())
	case inv.Spec.Kind == command.KindChannelQuery:
		response.Card = new(inv.QueryChannel([]render.Context{fx.newRenderContext()}))
	}
	if userErr, ok := render.DescribeError(err); ok {
		response, _ = moderator.NewErrorResponse(in, userErr, err, true, render.PlatformCapabilities{}, "pending")
	} else if err != nil {
		fx.t.Fatalf("%+v: %v", in, err)
	}
	return response
}

func (fx *fixture) sendText(actor rt.Person, text string) moderator.Response {
	return fx.sendInput(actor, command.Input{Text: text})
}

// runCommands sends lines as mia and fails the test if any is rejected.
func (fx *fixture) runCommands(lines ...string) {
	fx.t.Helper()
	for _, line := range lines {
		assertAccepted(fx.t, fx.sendText(mia, line))
	}
}

// findButton returns the newest button with label.
func (fx *fixture) findButton(label string) card.Button {
	fx.t.Helper()
	for _, rendered := range slices.Backward(fx.cards) {
		if i := slices.IndexFunc(rendered.Buttons, func(b card.Button) bool { return b.Label == label }); i >= 0 {
			return rendered.Buttons[i]
		}
	}
	fx.t.Fatalf("no card has a button %q", label)
	return card.Button{}
}

// findCard returns the newest card whose body contains substring.
func (fx *fixture) findCard(substring string) card.Card {
	fx.t.Helper()
	for _, rendered := range slices.Backward(fx.cards) {
		if strings.Contains(rendered.Body, substring) {
			return rendered
		}
	}
	fx.t.Fatalf("no card contains %q", substring)
	return card.Card{}
}

func (fx *fixture) clickButton(actor rt.Person, b card.Button) moderator.Response {
	return fx.sendInput(actor, command.Input{Action: b.Action})
}

// submitForm submits form with text in its "text" and "reason" fields. Other fields keep their initial values.
func (fx *fixture) submitForm(actor rt.Person, form *card.Form, text string) moderator.Response {
	fx.t.Helper()
	if form == nil {
		fx.t.Fatalf("no form opened")
	}
	in := command.Input{Action: form.Action}
	for _, field := range form.Fields {
		value := command.ArgValue{Name: field.Name, Text: field.InitialValue}
		if field.Name == "text" || field.Name == "reason" {
			value.Text = text
		}
		in.Values = append(in.Values, value)
	}
	return fx.sendInput(actor, in)
}

func assertAccepted(t testingT, response moderator.Response) {
	t.Helper()
	if response.Rejected {
		t.Fatalf("rejected: %s", response.Reason)
	}
}

func assertRejected(t testingT, response moderator.Response, substring string) {
	t.Helper()
	if !response.Rejected || !strings.Contains(response.Reason, substring) {
		t.Errorf("rejected: %v (%q), expected a rejection containing %q", response.Rejected, response.Reason, substring)
	}
}

func assertContains(t testingT, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func assertMaxChars(t testingT, label, text string, chars int) {
	t.Helper()
	if n := len([]rune(text)); n > chars {
		t.Errorf("%s has %d characters, and the limit is %d: %s", label, n, chars, text)
	}
}
