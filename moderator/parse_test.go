package moderator_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/unicode/norm"

	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

var (
	emptyChannel  = command.ParseContext{HasOpenBranch: func() bool { return false }}
	activeChannel = command.ParseContext{HasOpenBranch: func() bool { return true }}
	inThread      = command.ParseContext{InBranch: true}
)

func parseInput(in command.Input, parseContext command.ParseContext) (command.Parsed, error) {
	in.Mentioned = []rt.Person{mia, raj}
	return command.Parse(in, parseContext)
}

func assertParsesAs(t *testing.T, in command.Input, parseContext command.ParseContext, name string, expected command.Args) {
	t.Helper()
	c, err := parseInput(in, parseContext)
	if err != nil {
		t.Errorf("%q: %v", in.Text, err)
		return
	}
	assert.Equal(t, fmt.Sprintf("%s %+v", name, expected), fmt.Sprintf("%s %+v", c.Spec.Name, c.Args), in.Text)
}

func newTextInput(text string) command.Input { return command.Input{Text: text} }

// acceptSuggestedAction parses text, expects a UserError, and returns the input resumed by the button with label.
func acceptSuggestedAction(t *testing.T, text string, parseContext command.ParseContext, label string) command.Input {
	t.Helper()
	_, err := parseInput(newTextInput(text), parseContext)
	userErr, ok := render.DescribeError(err)
	if !ok {
		t.Fatalf("%q: actual %v, expected a UserError", text, err)
	}
	response, storePending := moderator.NewErrorResponse(newTextInput(text), userErr, err, parseContext.InBranch, render.PlatformCapabilities{}, "key")
	for _, button := range response.Card.Buttons {
		if button.Label == label && storePending && command.PendingInputID(command.Input{Action: button.Action}) == "key" {
			in, _ := command.ResumePendingInput(newTextInput(text), command.Input{Action: button.Action})
			return in
		}
	}
	t.Fatalf("%q: no button %q among %+v", text, label, response.Card.Buttons)
	return command.Input{}
}

func TestExamplesParseIdenticallyFromTextAndMenu(t *testing.T) {
	for _, spec := range command.ListSpecs() {
		c, err := parseInput(newTextInput(spec.Example), inThread)
		if err != nil || c.Spec != spec {
			t.Errorf("%q is not parsed as %s: %v", spec.Example, spec.Name, err)
			continue
		}
		_, values, _ := command.ParseLine(spec.Example)
		assertParsesAs(t, command.Input{Command: spec.Name, Values: values}, inThread, spec.Name, c.Args)
		assertParsesAs(t, newTextInput("`"+spec.Example+"`"), inThread, spec.Name, c.Args)
	}
}

func TestSpecsFitPlatformMenuLimits(t *testing.T) {
	topLevelNames, seen := map[string]bool{}, map[string]bool{}
	for _, spec := range command.ListSpecs() {
		assert.False(t, seen[spec.Name], spec.Name+" is listed twice")
		seen[spec.Name], topLevelNames[cmp.Or(spec.Group, spec.Name)] = true, true
		assertMaxChars(t, "the summary of "+spec.Name, spec.Summary, 100)
		for _, arg := range spec.Args {
			assertMaxChars(t, "the help on "+arg.Name, arg.Help, 100)
			assert.NotEqual(t, "", arg.Help, spec.Name+" explains "+arg.Name)
			assert.Equal(t, arg.Kind == command.ArgEnum, len(arg.Choices) > 0, spec.Name+" has choices for "+arg.Name)
		}
	}
	for _, spec := range command.ListSpecs() {
		assert.False(t, seen[spec.Group], "a command is named like the group "+spec.Group)
	}
	if len(topLevelNames) > 25 {
		t.Errorf("%d entries at the top level, and the limit is 25", len(topLevelNames))
	}
}

func TestHelpListsEveryCommand(t *testing.T) {
	help := newFixtureAfterFirstRound(t).sendText(raj, "help").Card.Body
	for _, spec := range command.ListSpecs() {
		assertContains(t, help, spec.Usage())
	}
}

func TestTopicIsPreservedVerbatim(t *testing.T) {
	for _, text := range []string{
		"Should we drop what's left of v1?", `Is "eventual consistency enough?`, `"Quoted" and  spaced \n $HOME`,
		"Two\nlines", "-5 degrees: too cold for the rack?", "Should we drop --mode from the CLI?", "lost writes after failover",
	} {
		assertParsesAs(t, newTextInput(text), activeChannel, "start", command.Args{Text: text})
		assertParsesAs(t, newTextInput("start "+text), activeChannel, "start", command.Args{Text: text})
		assertParsesAs(t, newTextInput(text), inThread, "comment", command.Args{Text: text})
	}
}

func TestFlagsParseAfterAutocorrect(t *testing.T) {
	expected := command.Args{Text: "Shard?", Mode: rt.Sequential, Names: []string{"ann", "bob"}, Number: 3}
	for _, text := range []string{
		"start --mode sequential --with ann,bob --rounds 3 Shard?",
		"--rounds=3 --with=ann,bob --mode=sequential Shard?",
		"Start —mode “Sequential” –with ‘ann, bob’ —rounds 3 Shard?",
		"  START   --MODE   SEQUENTIAL  --With ann, bob   --Rounds  3   Shard? ",
		"start\u00a0--mode\u00a0sequential\u00a0--with\u00a0ann,bob\u00a0--rounds\u00a03\u00a0Shard?",
	} {
		assertParsesAs(t, newTextInput(text), emptyChannel, "start", expected)
	}
}

func TestVoteParsesSpellingVariants(t *testing.T) {
	expected := command.Args{Item: 2, Choice: reply.NeedsRevision, Text: "no rollback plan"}
	for _, text := range []string{
		"vote 2 needs_revision no rollback plan", "vote 2 Needs Revision: no rollback plan", "vote 2 needs-revision no rollback plan",
		"vote #2 needs_revision no rollback plan", "Vote item 2: NEEDS REVISION — no rollback plan", "vote 2\u00a0needs revision no rollback plan",
	} {
		assertParsesAs(t, newTextInput(text), inThread, "vote", expected)
	}
}

func TestNameListsAndNumbersParseFormatVariants(t *testing.T) {
	for _, text := range []string{"ask ann,bob why?", "ask ann, bob, why?", "ask ann and bob: why?", "ask @ann @bob why?"} {
		assertParsesAs(t, newTextInput(text), inThread, "ask", command.Args{Names: []string{"ann", "bob"}, Text: "why?"})
	}
	for _, text := range []string{"budget 500000", "budget 500,000", "budget 500K"} {
		assertParsesAs(t, newTextInput(text), inThread, "budget", command.Args{Number: 500_000})
	}
	assertParsesAs(t, newTextInput("propose --optional --voters @mia,@RAJ Shard"), inThread, "propose",
		command.Args{Optional: true, People: []rt.Person{mia, raj}, Text: "Shard"})
}

func TestUsageErrorIncludesProblemAndExample(t *testing.T) {
	for text, problem := range map[string]string{
		"start --mode loud Shard?": "crosscheck", "start --rounds 0 Shard?": "whole number", "start --colour red Shard?": "--colour",
		"start Shard --rounds 3": "goes before", "steer": "missing", "vote 2 maybe": "approve", "vote 0 approve": "number",
		"decide 1 block why not": "approve, reject", "defer 1": "reason", "moderator @nobody": "mention", "budget 99999999999": "whole number",
	} {
		_, err := parseInput(newTextInput(text), inThread)
		assertContains(t, fmt.Sprint(text, ": ", err), problem, "Try: ")
	}
}

func TestBlockWithoutReasonIsRejectedForEveryInputType(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose Shard in Q3")
	menu := []command.ArgValue{{Name: "choice", Text: "block"}, {Name: "reason", Text: "  "}}
	for _, response := range []moderator.Response{
		fx.sendText(mia, "vote 1 block"), fx.sendText(mia, "vote 1 block:  "), fx.sendText(mia, "vote block \u200b"), fx.sendText(mia, "vote 1 block."),
		fx.sendInput(mia, command.Input{Command: "vote", Values: menu}),
		fx.submitForm(mia, fx.clickButton(mia, fx.findButton("Block")).Form, " \n "),
	} {
		assertRejected(t, response, "Try: vote 1 block ")
	}
	assert.Empty(t, fx.Items[0].Ballots, "ballots")
}

func TestTextWithCommandPrefixIsSuggestedAsTopic(t *testing.T) {
	for _, text := range []string{"close the legacy API?", "next quarter's roadmap", "stop using Kafka?", "help me pick a queue", "vote on Fridays?"} {
		assertParsesAs(t, acceptSuggestedAction(t, text, activeChannel, "Start it as a topic"), activeChannel, "start", command.Args{Text: text})
		assertParsesAs(t, acceptSuggestedAction(t, text, inThread, "Send it as a comment"), inThread, "comment", command.Args{Text: text})
	}
}

func TestMistypedCommandIsSuggestedAndStartsNothing(t *testing.T) {
	const text = "stear focus on cost"
	fx := newFixtureAfterFirstRound(t)
	entries := len(fx.log)
	assertRejected(t, fx.sendText(mia, text), "steer")
	assert.Len(t, fx.log, entries, "entries")
	assertParsesAs(t, acceptSuggestedAction(t, text, inThread, "Yes, steer"), inThread, "steer", command.Args{Text: "focus on cost"})
	assertParsesAs(t, newTextInput("steel prices"), emptyChannel, "start", command.Args{Text: "steel prices"})
}

func TestDecomposedKoreanIsNormalizedToNFC(t *testing.T) {
	assertParsesAs(t, newTextInput(norm.NFD.String("ask 민수 비용은?")), inThread, "ask", command.Args{Names: []string{"민수"}, Text: "비용은?"})
}

func TestModeratorOnlyCommandsRequireModeratorOrAdmin(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	for _, spec := range command.ListSpecs() {
		if spec.ModeratorOnly && spec.Kind == command.KindMutation {
			assertRejected(t, fx.sendText(raj, spec.Example), "Only a moderator")
		}
	}
	assertRejected(t, fx.sendText(mia, "budget 2m"), "Only an admin")
	assertAccepted(t, fx.sendText(admin, "budget 2m"))
	fx.runCommands("moderator @raj")
	assertAccepted(t, fx.sendText(raj, "next"))
}

func TestSuggestionsCompleteTheLastNameOfAList(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	in := command.Input{Command: "ask", Values: []command.ArgValue{{Name: "names", Text: "ann,"}}}
	actual := command.SuggestValues(fx.settings.Participants, fx.Branch, in, "names")
	if len(actual) != 1 || actual[0].Text != "ann,bob" {
		t.Errorf("actual %+v, expected ann,bob", actual)
	}
}

func FuzzParseReturnsCommandOrUserError(f *testing.F) {
	for _, spec := range command.ListSpecs() {
		f.Add(spec.Example)
	}
	f.Add("b1 1 0 0 h vote 1 block")
	f.Add("b 0 0 0 h " + strings.Repeat("`", 2))
	f.Fuzz(func(t *testing.T, text string) {
		for _, in := range []command.Input{{Text: text}, {Action: text}, {Command: text}} {
			c, err := parseInput(in, activeChannel)
			if _, userErr := render.DescribeError(err); !userErr && (err != nil || c.Spec == nil) {
				t.Errorf("%+v gave %+v, %v", in, c, err)
			}
		}
	})
}

func TestBotPrefixIsStripped(t *testing.T) {
	for _, text := range []string{"/roundtable steer Cost", " @Roundtable: steer Cost"} {
		assertParsesAs(t, newTextInput(text), inThread, "steer", command.Args{Text: "Cost"})
	}
	assertParsesAs(t, newTextInput("@roundtables are slow"), inThread, "comment", command.Args{Text: "@roundtables are slow"})
}
