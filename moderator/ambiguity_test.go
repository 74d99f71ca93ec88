package moderator_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/moderator/command"
	"roundtable/rt"
)

func TestSentenceThatStartsWithACommandIsOfferedAsATopic(t *testing.T) {
	for _, text := range []string{
		"Chat widget: build or buy?", "chat widget: build or buy?", "Chat UI: build or buy?", "chat support or email?", "chat is down again",
		"Fork the library or patch it?", "fork Redis or patch it?", "Start using flags?", "start using flags?", "START USING FLAGS?",
		"Start Kafka migration now?", "Search: Elastic or FTS?", "search: elastic or fts", "Search API redesign", "search latency is high",
		"search engine: elastic or fts", "start when the migration ends",
		"Comment threads: build or buy?", "Propose a merger to the board?",
		"cost", "config", "Participants", "cost?", "-h", "show config", "set model gpt", "설정",
	} {
		assertParsesAs(t, acceptSuggestedAction(t, text, activeChannel, "Start it as a topic"), activeChannel, "start", command.Args{Text: text})
	}
}

func TestSentenceThatStartsWithACommandIsOfferedAsAComment(t *testing.T) {
	for text, commandName := range map[string]string{
		"Start with a replica": "start", "start with a replica": "start", "Start small": "start", "Fork it, I say": "fork",
		"Steer clear of sharding": "steer", "steer clear of sharding": "steer", "Search is already slow": "search",
		"search is already slow": "search", "Chat with legal first": "chat", "Defer 2 weeks at least": "defer", "Ask all teams first": "ask",
	} {
		assertParsesAs(t, acceptSuggestedAction(t, text, inThread, "Send it as a comment"), inThread, "comment", command.Args{Text: text})
		for _, in := range []command.Input{
			acceptSuggestedAction(t, text, inThread, "Run the command "+commandName), newTextInput("/" + text), newTextInput("`" + text + "`"), {Text: text, Actor: rt.Operator},
		} {
			if c, err := parseInput(in, inThread); err != nil || c.Spec.Name != commandName {
				t.Errorf("%+v: expected the command %s, got the error %v", in, commandName, err)
			}
		}
	}
	assertParsesAs(t, newTextInput("Comment out the retry loop"), inThread, "comment", command.Args{Text: "Comment out the retry loop"})
}

func TestSentenceWithoutParticipantNameIsSuggestedAsComment(t *testing.T) {
	for _, text := range []string{"Add caching", "Remove duplicates", "ask legal about it"} {
		response := newFixtureAfterFirstRound(t).sendText(mia, text)
		if !response.Rejected || len(response.Card.Buttons) != 1 || response.Card.Buttons[0].Label != "Send it as a comment" {
			t.Errorf("%q: unexpected card %+v", text, response.Card)
		}
	}
}

func TestUnambiguousCommandNeedsNoConfirmation(t *testing.T) {
	for text, commandName := range map[string]string{
		"start should we shard?": "start", "Start Should we shard?": "start", "start shard orders?": "start", "start usage": "start",
		"start The cache hides bugs": "start", "Start --rounds 2 with a replica": "start", "start 주문을 나눌까요?": "start",
		"chat how does checkout lock?": "chat", "fork And replicas?": "fork", "search read replica": "search",
		"steer focus on cost": "steer", "Steer Focus on cost": "steer", "STEER focus on cost": "steer", "Steer: focus on cost": "steer",
		"propose a replica": "propose", "Propose all": "propose", "Ask ann to explain": "ask", "Review fix-cart": "review",
		"Vote 1 block no rollback plan": "vote", "Exclude 1 @raj on leave": "exclude", "defer 1 we need a load test": "defer",
	} {
		if c, err := parseInput(newTextInput(text), inThread); err != nil || c.Spec.Name != commandName {
			t.Errorf("%q: expected the command %s, got the error %v", text, commandName, err)
		}
	}
	for _, topic := range []string{"Shard?", "Config files or flags?", "数据库应该分片吗", "Kafka vs RabbitMQ"} {
		assertParsesAs(t, newTextInput(topic), emptyChannel, "start", command.Args{Text: topic})
	}
}

func TestStartFormTopicIsAmbiguousOnlyIfItParsesAsACommand(t *testing.T) {
	for topic, expected := range map[string]bool{
		"review fix-cart": true, "search sharding": true, "list": true, "usage": true, "close": true,
		"Chat widget: build or buy?": false, "Review this plan": false, "Should we shard?": false,
	} {
		_, err := parseInput(command.Input{Command: "start", Values: []command.ArgValue{{Name: "topic", Text: topic}}, FromStartForm: true}, emptyChannel)
		_, isAmbiguous := errors.AsType[command.AmbiguousTextError](err)
		assert.Equal(t, expected, isAmbiguous, "AmbiguousTextError for "+topic)
	}
}

func TestReviewOfAnAttachedFileIsATopic(t *testing.T) {
	files := []command.Attachment{{Name: "plan.md"}}
	for _, parseContext := range []command.ParseContext{emptyChannel, inThread} {
		for _, text := range []string{"Review this plan", "review this", "Review"} {
			assertParsesAs(t, command.Input{Text: text, Files: files}, parseContext, "start", command.Args{Text: text})
		}
		assertParsesAs(t, command.Input{Text: "review #42", Files: files}, parseContext, "review", command.Args{Text: "#42"})
	}
}

func TestExcludeAcceptsMultipleVoters(t *testing.T) {
	for _, voters := range []string{"@raj ann", "ann bob"} {
		fx := newFixtureWithIdleVoters(t)
		assertRejected(t, fx.sendText(mia, "exclude 1 "+voters+" On leave"), "join the names with commas")
	}
	for voters, expected := range map[string]string{
		"@raj @ann": "raj and ann", "@raj, @ann:": "raj and ann", "@raj and ann": "raj and ann", "@raj,ann": "raj and ann",
		"ann,bob": "ann and bob", "ann, bob": "ann and bob", "ann and bob": "ann and bob", "@raj,": "raj", "@raj @raj": "raj",
	} {
		fx := newFixtureWithIdleVoters(t)
		fx.runCommands("exclude 1 " + voters + " On leave")
		var excluded []string
		for _, exclusion := range fx.Items[0].Exclusions {
			excluded = append(excluded, exclusion.Voter.Name)
			assert.Equal(t, "On leave", exclusion.Reason, "the reason after "+voters)
		}
		assert.Equal(t, expected, rt.JoinWithAnd(excluded), voters)
	}
}

func newFixtureWithIdleVoters(t *testing.T) *fixture {
	fx := newFixtureAfterFirstRound(t)
	fx.runCommands("propose --voters @raj Shard in Q3", "stop")
	return fx
}
