package slackfake_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
)

func newMarkdownOption(text string) slack.MsgOption {
	return slack.MsgOptionBlocks(slack.NewMarkdownBlock("", text))
}

func newSectionOption(kind, text string, verbatim bool) slack.MsgOption {
	return slack.MsgOptionBlocks(slack.NewSectionBlock(slack.NewTextBlockObject(kind, text, false, verbatim), nil, nil))
}

func postContent(fake *slackfake.Slack, content slack.MsgOption) error {
	_, _, err := slack.New(slackfake.BotToken, slack.OptionAPIURL(fake.APIURL())).PostMessage(fake.ChannelID("general"), content)
	return err
}

func TestRejectsInvalidMessages(t *testing.T) {
	for name, c := range map[string]struct {
		content slack.MsgOption
		code    string
	}{
		"nothing":        {slack.MsgOptionText("", false), "no_text"},
		"long Markdown":  {newMarkdownOption(strings.Repeat("가", 4001)), "msg_blocks_too_long"},
		"many headings":  {newMarkdownOption(strings.Repeat("# a\n\nb\n\n", 26)), "invalid_blocks"},
		"long table":     {newMarkdownOption("|a|\n|-|\n" + strings.Repeat("|b|\n", 100)), "invalid_blocks"},
		"long section":   {newSectionOption("plain_text", strings.Repeat("a", 3001), false), "invalid_blocks"},
		"empty Markdown": {newMarkdownOption(" "), "invalid_blocks"},
	} {
		fake := slackfake.New(t, slackfake.Options{})
		if err := postContent(fake, c.content); err == nil || err.Error() != c.code || len(fake.Rejections()) != 1 {
			t.Errorf("%s: got %v, expected %s", name, err, c.code)
		}
	}
}

func TestRendersTextAndMentions(t *testing.T) {
	fake := slackfake.New(t, slackfake.Options{RateLimitMultiplier: 1e6})
	mia := "<@" + fake.UserID("mia") + ">"
	for _, c := range []struct {
		content  slack.MsgOption
		text     string
		mentions []string
	}{
		{slack.MsgOptionText(mia+" &amp; @here <!channel>", false), "@mia & @here @channel", []string{"mia", "@channel"}},
		{newSectionOption("mrkdwn", "@here", false), "@here", []string{"@here"}},
		{newSectionOption("mrkdwn", "@here", true), "@here", nil},
		{newSectionOption("plain_text", mia, false), mia, nil},
		{newMarkdownOption("**a** &lt;!here> `&lt;` @\u200bhere"), "**a** <!here> `&lt;` @here", nil},
		{newMarkdownOption("`" + mia + "`"), "`@mia`", []string{"mia"}},
	} {
		require.NoError(t, postContent(fake, c.content))
		messages, _ := fake.WaitForMessages(t.Context(), func([]chat.Message) bool { return true })
		if actual := messages[len(messages)-1]; actual.Text != c.text || !slices.Equal(actual.Mentions, c.mentions) {
			t.Errorf("got %q mentioning %q, expected %q mentioning %q", actual.Text, actual.Mentions, c.text, c.mentions)
		}
	}
}

// failureCounter counts Errorf calls instead of failing the test.
type failureCounter struct {
	testing.TB
	failures *int
}

func (w failureCounter) Errorf(string, ...any) { *w.failures++ }

func TestViolationFailsTheTest(t *testing.T) {
	for name, content := range map[string]slack.MsgOption{
		"unfurl":           newMarkdownOption("https://x.test/"),
		"link_names":       slack.MsgOptionCompose(newMarkdownOption("a"), slack.MsgOptionLinkNames(true)),
		"unseen rejection": newMarkdownOption(""),
	} {
		failures := 0
		t.Run(name, func(t *testing.T) {
			_ = postContent(slackfake.New(failureCounter{t, &failures}, slackfake.Options{}), content)
		})
		if failures != 1 {
			t.Errorf("%s: got %d failures, expected 1", name, failures)
		}
	}
}
