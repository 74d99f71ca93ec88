package slack_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
)

func TestAttachmentsAreReadInEveryInput(t *testing.T) {
	t.Parallel()
	const table = `{"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": [
		[{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [{"type": "link", "url": "https://x.test", "text": "plan"}]}]},
		 {"type": "raw_text", "text": "a|b\n<c>"}],
		[null, {"type": "raw_number", "value": 1200000.5}]]}]}`
	for name, c := range map[string]struct{ attachment, expected string }{
		"table": {table, "\n\n| plan (https://x.test) | a\\|b <c> |\n|  | 1200000.5 |"},
		"forwarded text": {
			`{"is_share": true, "author_name": "Raj", "from_url": "https://x.test", "text": "close\na &lt; b", "fields": 7}`,
			"\n\n> Forwarded from Raj:\n> close\n> a < b",
		},
		"forwarded blocks": {
			`{"is_msg_unfurl": true, "text": "Sha…", "message_blocks": [{"message": {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "Shard it"}}]}}]}`,
			"\n\n> Forwarded message:\n> Shard it",
		},
		"forwarded table": {
			`{"is_share": true, "text": "Costs", "attachments": [{"blocks": [{"type": "table", "rows": [[{"type": "raw_text", "text": "x"}]]}]}]}`,
			"\n\n> Forwarded message:\n> Costs\n> \n> | x |",
		},
		"link preview": {`{"from_url": "https://x.test", "title": "A page", "text": "Its summary"}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := startFixture(t, slackfake.Options{})
			thread, attachments := f.createThread("general"), "["+c.attachment+"]"
			f.PostMessageWithAttachments("mia", generalChannel, "@roundtable Which?", attachments)
			for _, input := range f.takeInputs(2) {
				assert.Equal(t, "Which?"+c.expected, input.Text)
			}

			sourceMessage := f.PostMessageWithAttachments("mia", thread, "See", attachments)
			assert.Equal(t, "See"+c.expected, f.takeInputs(1)[0].ThreadReply)
			f.InvokeShortcut("mia", sourceMessage, "Start roundtable")
			assert.Equal(t, "See"+c.expected, f.takeInputs(1)[0].SourceMessage.Text)
			assert.Equal(t, "See"+c.expected, must(f.adapter.ReadThread(t.Context(), f.toLocation(thread)))(t)[1].Text)

			if c.expected != "" {
				f.PostMessageWithAttachments("mia", thread, "", attachments)
				assert.Equal(t, strings.TrimSpace(c.expected), f.takeInputs(1)[0].ThreadReply)
			}
		})
	}
}

func TestEveryMentionAndReplyListsItsFiles(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{OmitMentionFiles: true})
	thread := f.createThread("general")
	for text, deliveries := range map[string]int{"@roundtable steer Read it": 2, "@roundtable": 2, "Ask @roundtable": 2, "Read it": 1, "": 1} {
		f.PostMessage("mia", thread, text, rfcFile)
		for _, input := range f.takeInputs(deliveries) {
			if len(input.Files) != 1 || (input.ThreadReply == "") != strings.HasPrefix(text, "@") {
				t.Errorf("%q: actual %+v", text, input)
			}
		}
	}
	root := f.PostMessage("mia", generalChannel, "", rfcFile)
	f.takeInputs(0)
	messages := must(f.adapter.ReadThread(t.Context(), f.toLocation(chat.Location{Channel: "general", Thread: root.ID})))(t)
	assert.Equal(t, "rfc.md", messages[0].Files[0].Name)
	assert.NotZero(t, messages[0].SentAt.Unix())

	f.PostMessageWithAttachments("mia", thread, "", `[{"is_share": true, "files": [{"id": "F1", "name": "plan.md"}]}]`)
	assert.Equal(t, "plan.md", f.takeInputs(1)[0].Files[0].Name)

	f.FailNextRequests(503)
	f.SendCommandWithFile("mia", thread, "steer Read it", chat.File{Name: "late.md", Content: "text"})
	for _, input := range f.takeInputs(2) {
		assert.Equal(t, 1, len(input.Files))
	}
}
