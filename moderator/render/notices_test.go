package render

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/moderator/card"
	"roundtable/rt"
)

func TestEveryMessageKindHasOneValidTemplate(t *testing.T) {
	source, err := os.ReadFile("../../rt/message.go")
	require.NoError(t, err)
	declarations := regexp.MustCompile(`MessageKind = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	assert.Len(t, declarations, len(errorTemplates)+len(noticeTemplates))
	for _, declaration := range declarations {
		message := rt.Message{Kind: rt.MessageKind(declaration[1]), Text: "A cause.", Documents: []rt.DocumentRef{{Name: "a.log"}}}
		sources := errorTemplates[message.Kind]
		assert.True(t, sources.text == "" || noticeTemplates[message.Kind] == "", "two kinds have the value %s", declaration[1])
		parsed, err := template.New("").Funcs(templateFuncs).Parse(sources.text + sources.command + noticeTemplates[message.Kind])
		require.NoError(t, err, declaration[1])
		require.NoError(t, parsed.Execute(io.Discard, message), declaration[1])
		assert.NotEmpty(t, DescribeMessage(message).Text, declaration[1])
	}
}

func TestDescribeErrorClassifiesByType(t *testing.T) {
	for expected, err := range map[rt.Sentence]error{
		{Text: "This chat is being adopted. To call that off", Command: "stop"}: rt.ErrQuestionDuringAdoption,
		{Text: "There is no item 3. The last one is item 2."}:                   rt.Message{Kind: rt.ErrItemNotFound, Number: 3, Count: 2},
		{Text: "Try", Command: "help"}:                                          rt.ValidationError{UserError: rt.Sentence{Text: "Try", Command: "help"}},
		{Text: "Not a command: help"}:                                           rt.UserError("Not a command: help"),
	} {
		actual, isUserError := DescribeError(fmt.Errorf("wrapped: %w", err))
		assert.True(t, isUserError)
		assert.Equal(t, expected, actual)
	}
	_, isUserError := DescribeError(io.EOF)
	assert.False(t, isUserError)
}

func TestFormatOneEntryRendersItsText(t *testing.T) {
	warning := rt.Entry{Kind: rt.EntryWarning, Text: "Still open: C1. After midnight UTC, go on with: retry"}
	assert.Equal(t, card.Markdown("Still open: C1. After midnight UTC, go on with: `retry`"), formatSentence(describeEntry(warning), ""))
	assert.Equal(t, warning.Text, EntryText(warning))
	assert.Equal(t, rt.Sentence{Text: "Begin with: help"}, describeEntry(rt.Entry{Kind: rt.EntryNotice, Text: "Begin with: help"}))
}
