package moderator_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
)

func drawOne[T any](t *rapid.T, options ...T) T {
	if len(options) == 0 {
		t.Skip("nothing to pick from")
	}
	return rapid.SampledFrom(options).Draw(t, "pick")
}

func checkCard(t testingT, rendered card.Card) {
	t.Helper()
	if rt.IsBlank(rendered.Body) || strings.Contains(rendered.Body+rendered.Footer, "%!") || len(rendered.Buttons) > card.MaxButtons {
		t.Errorf("invalid card: %+v", rendered)
	}
	assertMaxChars(t, "a footer", rendered.Footer, card.MaxFooterChars)
	seen := map[string]bool{}
	for _, b := range rendered.Buttons {
		assertMaxChars(t, "a label", b.Label, 40)
		assertMaxChars(t, "an action", b.Action, 100)
		if seen[b.Label] || seen[b.Action] || strings.ContainsFunc(b.Action, func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("a button is repeated or not ASCII: %+v", rendered.Buttons)
		}
		seen[b.Label], seen[b.Action] = true, true
	}
}

// checkButton checks that b.Action and b.CommandText parse to the same command.
func (fx *fixture) checkButton(b card.Button) {
	clicked, err := parseInput(command.Input{Action: b.Action}, inThread)
	if err != nil {
		fx.t.Fatalf("%+v: %v", b, err)
	}
	assert.Equal(fx.t, fx.ID, clicked.Branch, "branch")
	parsed, err := parseInput(newTextInput(b.CommandText), inThread)
	if err != nil || parsed.Spec != clicked.Spec || parsed.Item != clicked.Item || parsed.Choice != clicked.Choice {
		fx.t.Errorf("%+v: typing gives %+v, %v", b, parsed, err)
	}
}

func (fx *fixture) checkReport() {
	branchReport := report.New(fx.Branch, fx.log, render.EntryText)
	assert.Len(fx.t, branchReport.Rounds, fx.Round.Number, "rounds")
	for i, round := range branchReport.Rounds {
		assert.Equal(fx.t, i+1, round.Number, "number")
		for _, turn := range round.Turns {
			assert.False(fx.t, turn.Status == rt.ParticipantDone && turn.Text == "", "a finished turn without text")
		}
	}
	if data, err := json.Marshal(branchReport); err != nil || strings.Contains(string(data), "null") {
		fx.t.Errorf("the report has a null: %s, %v", data, err)
	}
}

func (fx *fixture) runRandomTurn(t *rapid.T) {
	turn := fx.Turns[0]
	text := fmt.Sprintf("Bob is wrong.\nPOSITION: Stance %d\nCLAIM 1: There are %[1]d tables.\nPROPOSAL: Plan %[1]d\nPROPOSAL: %s%[1]d",
		turn.ID, strings.Repeat("긴 제안 ", 20))
	switch turn.Purpose {
	case rt.PurposeVote:
		text = "VOTE: " + drawOne(t, "approve", "approve", "reject", "block", "maybe") + "\nREASON: on balance"
	case rt.PurposeCheck:
		text = "Checked."
		for _, id := range turn.ClaimIDs {
			text += fmt.Sprintf("\nC%d: %s", id, drawOne(t, "SUPPORT", "REFUTE I count 7", "PASS", "REFUTE"))
		}
	default:
	}
	fx.submitReply(drawOne(t, text, text, text, "Invalid API key · Please run /login"), rt.Citation{Path: "a.go", StartLine: 1, EndLine: 1, Found: turn.ID%2 == 0})
}

func TestCardsStayWithinLimitsUnderRandomActions(t *testing.T) {
	lines := []string{"vote approve", "vote 2 approve", "propose all", "propose --optional " + strings.Repeat("long ", 100), "propose C1", "ask all Why?"}
	for _, spec := range command.ListSpecs() {
		lines = append(lines, spec.Example)
	}
	rapid.Check(t, func(t *rapid.T) {
		fx := newFixture(t, drawOne(t, topic, strings.Repeat("긴 주제 ", 200)), drawOne(t, rt.Crosscheck, rt.Sequential, rt.Deliberative), drawOne(t, 3, 2))
		var buttons []card.Button
		checkResponse := func(response moderator.Response) {
			if response.Card != nil {
				checkCard(t, *response.Card)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"type": func(t *rapid.T) { checkResponse(fx.sendText(drawOne(t, mia, mia, mia, raj), drawOne(t, lines...))) },
			"click": func(t *rapid.T) {
				response := fx.clickButton(mia, drawOne(t, buttons...))
				if form := response.Form; form != nil {
					assertMaxChars(t, "a title", form.Title, 24)
					for _, field := range form.Fields {
						assertMaxChars(t, "a label", field.Label, 45)
					}
					response = fx.submitForm(mia, form, "Some words")
				}
				checkResponse(response)
			},
			"turns": func(t *rapid.T) {
				for n := drawOne(t, 3, 1); n > 0 && len(fx.Turns) > 0; n-- {
					fx.runRandomTurn(t)
				}
			},
			"time": func(t *rapid.T) {
				fx.now = fx.now.Add(drawOne(t, rt.GracePeriod, time.Hour))
				_ = fx.applyMutation(func(*rt.Branch) error { return nil })
			},
			"": func(t *rapid.T) {
				for _, rendered := range fx.cards {
					checkCard(t, rendered)
					for _, b := range rendered.Buttons {
						fx.checkButton(b)
						buttons = append([]card.Button{b}, buttons...) // rapid is biased toward the first element
					}
				}
				fx.cards = nil
				fx.checkReport()
			},
		})
		// A lagging sender renders old posts from the latest branch state.
		for _, post := range fx.posts {
			checkCard(t, render.Post(post, fx.newRenderContext()))
		}
		assertContains(t, render.ExportFile(fx.Branch, fx.log, false).Content, "Decision record")
	})
}
