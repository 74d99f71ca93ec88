package moderator_test

import (
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
)

var (
	gfm            = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList))
	htmlTagPattern = regexp.MustCompile(`<[^>]*>`)
)

// extractVisibleText renders markdown and returns its text content as one line. Characters parsed as markup are absent.
func extractVisibleText(t testingT, markdown string) string {
	var page strings.Builder
	if err := gfm.Convert([]byte(markdown), &page); err != nil {
		t.Fatalf("parsing %q: %v", markdown, err)
	}
	return rt.CollapseWhitespace(html.UnescapeString(htmlTagPattern.ReplaceAllString(page.String(), "")))
}

func assertContainsInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

// assertTextIsEscaped submits text in every user-supplied field and checks that the cards display it verbatim.
func assertTextIsEscaped(t testingT, text string) {
	t.Helper()
	fx := newFixture(t, text, rt.Deliberative, 1)
	fx.submitReply("POSITION: Shard now.")
	sendCommand := func(commandName string, values ...command.ArgValue) {
		values = append(values, command.ArgValue{Name: "text", Text: text}, command.ArgValue{Name: "reason", Text: text})
		assertAccepted(t, fx.sendInput(mia, command.Input{Command: commandName, Values: values}))
	}
	sendCommand("comment")
	sendCommand("steer")
	sendCommand("ask", command.ArgValue{Name: "names", Text: "ann"})
	fx.runCommands("stop", "propose Shard")
	sendCommand("revise", command.ArgValue{Name: "item", Text: "1"})
	fx.submitReply("VOTE: approve")
	sendCommand("vote", command.ArgValue{Name: "choice", Text: "block"})
	sendCommand("decide", command.ArgValue{Name: "item", Text: "1"}, command.ArgValue{Name: "choice", Text: "approve"})
	fx.runCommands("adopt")

	expected := rt.CollapseWhitespace(text)
	for rendered, prefix := range map[string]string{
		"**Roundtable**": "moderated by mia ", "** comments": "mia comments ", " steers": "mia steers ", "mia asks": "asks ann ",
		"put to the vote by": "by mia ", "People: 1 block": "mia · block: ", "Decision record": "Decision record: ", "adopted the roundtable": "Approved: ",
	} {
		if actual := extractVisibleText(t, fx.findCard(rendered).Body); !strings.Contains(actual, prefix+expected) {
			t.Fatalf("%q is missing from: %s", expected, actual)
		}
	}
}

func TestUserTextIsEscaped(t *testing.T) {
	for _, text := range []string{
		"**bold** _it_ ~~gone~~ `code` snake_case __init__", "[label](https://example.com) ![x](y) <b>hi</b> <!-- c -->", "# Heading\n- point\n1. first\n> quote",
		"```go\nopen fence", "a | b\n--- | ---", "Title\n===", `&amp; &#42; C:\dir\*`, "[ref]: https://example.com", "<@U1> <!channel>",
		"1.\tPasted from a document", "Is it C or F #",
	} {
		t.Run(text, func(t *testing.T) { assertTextIsEscaped(t, text) })
	}
}

func TestRandomPunctuationIsEscaped(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom(append(strings.Split("*_`~[]()<>!&;\\|-+=.1a가 \n", ""), "&lt;", "```", "    ")), 1, 12)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.TrimSpace(strings.Join(pieces.Draw(t, "pieces"), ""))
		if text == "" {
			t.Skip("blank")
		}
		assertTextIsEscaped(t, text)
	})
}

func TestUnclosedCodeFenceDoesNotHideCitationStatus(t *testing.T) {
	fx := newFixture(t, topic, rt.Deliberative, 1)
	fx.submitReply("See a.go:1.\n```go\nfunc main() {", rt.Citation{Path: "a.go", StartLine: 1, EndLine: 1, Problem: "no such file"})
	assertContains(t, extractVisibleText(t, fx.findCard("func main").Body), "a.go:1 not found: no such file")
}

func TestTallyCardListsContestedClaimsFirstWithReasons(t *testing.T) {
	fx := newFixture(t, topic, rt.Crosscheck, 3)
	fx.submitReply("CLAIM 1: Orders are keyed by customer.\nCLAIM 2: There are 40 tables.\nCLAIM 3: Replicas lag.")
	fx.submitAllReplies("No claims here.")
	fx.submitReply("C1: SUPPORT seen\nC2: REFUTE I count 42\nC3: REFUTE they keep up")
	fx.submitReply("C1: SUPPORT seen\nC2: REFUTE I count 37\nC3: PASS")
	assertContainsInOrder(t, extractVisibleText(t, fx.findCard("Tally of round 2").Body),
		"Contested", "C3 (ann)", "bob refutes: they keep up", "Rejected", "C2", "different figures")
	assertContains(t, fx.sendText(raj, "details C1").Card.Body, "Promoted", "cat **supports**")
	assertContains(t, render.ExportFile(fx.Branch, fx.log, false).Content, "Recount at the source")

	assertContains(t, fx.clickButton(mia, fx.findButton("Steer on C3")).Form.Fields[0].InitialValue, "C3")
	assertAccepted(t, fx.clickButton(mia, fx.findButton("Vote on C3")))
	assert.Equal(t, "Replicas lag.", fx.Items[0].Text, "item")
}

func TestHiddenBallotIsNotRendered(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3")
	fx.submitReply("VOTE: block\nREASON: no rollback plan")
	output := fmt.Sprint(report.New(fx.Branch, fx.log, render.EntryText), fx.sendText(raj, "status").Card, fx.sendText(raj, "export").Card)
	for _, rendered := range fx.cards {
		output += rendered.Body
	}
	assert.False(t, strings.Contains(output, "block") || strings.Contains(output, "rollback"), "a hidden ballot is rendered")
}

func TestItemClosedCardOrdersOutcomeCountsAndReasons(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3", "vote block no rollback plan")
	assertAccepted(t, fx.sendText(raj, "vote reject"))
	fx.submitAllReplies("VOTE: approve")
	assertContainsInOrder(t, extractVisibleText(t, fx.findCard("People: 1 block").Body),
		"Item 1: blocked", "People: 1 block", "Participants (advice): 2 approve", "Advisory, not counted: 1 reject", "no rollback plan")
}

func TestCardsMentionUsersWhoMustAct(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	assert.True(t, slices.Equal(fx.findCard("Over to you").Mentions, []rt.Person{mia}), "the moderator is mentioned")
	fx.runCommands("propose --voters @raj Shard in Q3")
	assert.True(t, slices.Equal(fx.findCard("put to the vote").Mentions, []rt.Person{mia, raj}), "the voters are mentioned")
}

func TestRecordIncludesDecisionsDissentOverridesAndDeferredItems(t *testing.T) {
	fx := newFixture(t, topic, rt.Deliberative, 2)
	fx.submitReply("POSITION: Shard now.\nPROPOSAL: Archive old orders")
	fx.submitReply("Wait a year. It is cheaper. That is all.")
	fx.runCommands("propose Shard in Q3", "vote approve")
	fx.submitAllReplies("VOTE: block\nREASON: no rollback plan")
	fx.runCommands("propose Add replicas", "decide 1 approve Our risk", "close")
	assertContainsInOrder(t, extractVisibleText(t, render.ExportFile(fx.Branch, fx.log, false).Content),
		`status: "accepted"`, "Considered Options", "Archive old orders", "never voted on", `Chosen option: "Shard in Q3`, "mia decided for it as moderator: Our risk",
		"Consequences", "Dissent", "no rollback plan", "Key Positions", "Shard now.", "bob (excerpt): Wait a year. It is cheaper.",
		"Decisions", "Shard in Q3", "Approved by mia, overruling “blocked”: Our risk", "Deferred", "Add replicas", "No ballot from ann, bob and mia")
}

func TestAdoptSummaryIncludesAllPositionsAndDecisions(t *testing.T) {
	fx := newFixture(t, topic, rt.Deliberative, 7)
	var expected []string
	for _, name := range participantNames {
		fx.submitReply("POSITION: The stand of " + name)
		expected = append(expected, "The stand of "+name)
	}
	fx.runCommands("propose Shard in Q3", "propose Add replicas", "decide 1 approve Our risk", "decide 2 reject Too dear", "adopt")
	assertContains(t, extractVisibleText(t, fx.findCard("adopted the roundtable").Body), append(expected, "Approved: Shard in Q3", "Rejected: Add replicas")...)
}

func TestStatsWarnWhenParticipantsOnlyAgree(t *testing.T) {
	fx := newFixture(t, topic, rt.Crosscheck, 3)
	fx.submitAllReplies("CLAIM 1: Replicas lag.")
	fx.submitAllReplies("C1: SUPPORT seen\nC2: SUPPORT seen\nC3: SUPPORT seen")
	assertContains(t, fx.sendText(raj, "stats").Card.Body, "0% (0 of 6 checks)", "3 promoted", "only agreed")
}

func TestReportKeepsItsPublicNames(t *testing.T) {
	fx := newFixture(t, topic, rt.Deliberative, 1)
	fx.submitReply("POSITION: Shard now.\nCLAIM 1: Replicas lag.")
	fx.runCommands("steer Focus on cost", "stop", "propose Shard in Q3", "vote block no rollback plan")
	data, err := json.Marshal(report.New(fx.Branch, fx.log, render.EntryText))
	if err != nil {
		t.Fatal(err)
	}
	assertContains(t, string(data), `"id":"0123456789ab"`, `"topic":"Should`, `"state":"running"`, `"usage":{`,
		`"rounds":[{"number":1,"kind":"draft","turns":[{"participant":"ann","status":"done","text":"POSITION`,
		`{"number":2,"kind":"steering"`, `"status":"stopped"`,
		`"claims":[{"id":"C1","author":"ann","text":"Replicas lag.","result":"unverified"`,
		`"items":[{"number":1`, `"text":"Shard in Q3","outcome":"open"`, `"ballots":[{"voter":"mia","choice":"block","reason":"no rollback plan"`,
		`"brief":[{"participant":"ann","position":"Shard now."`)
}

func TestModeratorPromptNamesRoundOnlyAfterRoundEnd(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	assert.Regexp(t, `\*\*Over to you\*\* after round 1\.$`, fx.findCard("Over to you").Body, "after a round")
	fx.runCommands("ask ann Why now?")
	fx.submitReply("Writes have doubled.")
	assert.Regexp(t, `\*\*Over to you\.\*\*$`, fx.findCard("Over to you").Body, "after a question")
}

func TestRecordStatesDeferredOutcomeOnce(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3", "vote block no rollback plan")
	fx.submitAllReplies("VOTE: approve")
	fx.runCommands("propose Add replicas", "defer 2 Load test first", "close")
	record := extractVisibleText(t, fx.findCard("Decision record").Body)
	assertContainsInOrder(t, record, "Item 1: deferred", "Shard in Q3", "By mia, after the vote gave “blocked”: Not settled", "Add replicas", "By mia: Load test first")
	assert.Equal(t, 2, strings.Count(strings.ToLower(record), "deferred"), "one mention for each item")
}

func TestLiveCardsFitOneMessageWithMaxParticipants(t *testing.T) {
	config := rt.BranchConfig{
		ID: "0123456789ab", Creator: mia, Topic: strings.Repeat("긴 주제 ", 200), Mode: rt.Deliberative, MaxRounds: 20, Budget: 1_000_000,
		Revision: &rt.Revision{Project: "shop", Commit: "d8ce111"},
	}
	var participants []rt.Participant
	for i := range rt.MaxParticipants {
		name := fmt.Sprintf("%s-%02d", strings.Repeat("n", 29), i)
		participants = append(participants, rt.Participant{Name: name, Model: strings.Repeat("m", 40), Role: rt.Proposer, NoAccessReason: strings.Repeat("why ", 30)})
		config.AddOmittedDocument(name+".pdf", "not text, or not saved as UTF-8")
	}
	fx := &fixture{t: t, settings: &moderator.Settings{}}
	b, change, err := rt.StartBranch(config, participants, fx.now)
	if err != nil {
		t.Fatal(err)
	}
	fx.saveChange(b, change)
	fx.runCommands("propose " + strings.Repeat("a* ", 200))
	previews := map[rt.TurnID]rt.Preview{}
	for _, turn := range fx.Turns {
		_ = fx.applyMutation(func(b *rt.Branch) error { b.BeginTurn(turn.ID, rt.DailyBudget{}); return nil })
		previews[turn.ID] = rt.Preview{Tail: strings.Repeat("word ", 20)}
	}
	last := participants[len(participants)-1].Name
	for entry, listItems := range map[int][]string{
		rt.OpeningPost.Entry:  {"Open vote on item 1", "and 10 more", "They read **shop**", "no code access", "Not read"},
		fx.Round.StartSeq:     {last},
		fx.Items[0].OpenedSeq: {"Waiting for"},
	} {
		rendered := render.Post(rt.Post{Entry: entry, Card: rt.LiveCard}, render.Context{Branch: fx.Branch, Log: fx.log, Previews: previews})
		assertContains(t, rendered.Body, listItems...)
		assertMaxChars(t, "a live card", rendered.Body+rendered.Footer, 1_700)
	}
}
