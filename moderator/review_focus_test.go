package moderator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/moderator/command"
)

func TestReviewParsesFocusUnlessInputIsSentence(t *testing.T) {
	assertParsesAs(t, newTextInput("review pool the locking"), emptyChannel, "review", command.Args{Text: "pool", Focus: "the locking"})
	assertParsesAs(t, newTextInput("Review #42 error handling"), emptyChannel, "review", command.Args{Text: "#42", Focus: "error handling"})
	for _, text := range []string{"review the design", "review our caching strategy", "Review pricing options"} {
		_, err := parseInput(newTextInput(text), emptyChannel)
		assert.Error(t, err, text)
	}
	const topic = "review Q3 pricing"
	assertParsesAs(t, command.Input{Text: topic, Files: []command.Attachment{{Name: "plan.md"}}}, emptyChannel, "start", command.Args{Text: topic})
}
