package bot_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/bot/relay"
	"roundtable/internal/sliceutil"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

// fakeAccessChecker grants read access to every channel except "secret", unless err is set.
type fakeAccessChecker struct{ err error }

func (c *fakeAccessChecker) FilterReadable(_ context.Context, _ rt.Person, branches []*rt.Branch) ([]*rt.Branch, error) {
	return sliceutil.Filter(branches, func(b *rt.Branch) bool { return b.Location.Channel != "secret" }), c.err
}

func TestInboxListsReadableChannelsByDeadline(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		checker := new(fakeAccessChecker)
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), Configure: func(c *bot.Config) {
			binding := c.Platforms[bottest.PlatformName]
			binding.AccessChecker = checker
			c.Platforms[bottest.PlatformName] = binding
		}}.StartBot(t)
		fixture.SendAndExpectPrivate("raj", "inbox", "Nothing waits on you")
		openVote := func(channel, topic, line string) *harness.Conversation {
			thread := fixture.WithLocation(chat.Location{Channel: channel}).StartRoundtable("mia", topic)
			thread.ExpectMessage("Over to you")
			fixture.WithLocation(chat.Location{Channel: channel}).SendAndExpectPrivate("mia", "inbox", topic, "your next step as moderator")
			thread.SendAndExpect("mia", line, "Item 1")
			time.Sleep(time.Second) // the clock is fake
			return thread
		}
		choice := openVote("dev", "Which queue?", "choose --deadline 50h --voters @raj Kafka | NATS")
		openVote("general", "Which logo?", "propose --voters @raj The blue one")
		openVote("secret", "Which vendor?", "propose --voters @raj Acme")

		inbox := fixture.SendAndExpectPrivate("raj", "inbox", "Waiting on you", "your ballot on item 1 (2 options), due 2 days from now").Text
		assert.Regexp(t, `(?s)Which queue.*Which logo`, inbox)
		harness.AssertNotContains(t, inbox, "vendor", "moderator", "recent decisions")

		harness.AssertNotContains(t, fixture.SendAndExpectPrivate("mia", "inbox", "your ballot").Text, "next step")
		time.Sleep(53 * time.Hour)
		fixture.SendAndExpectPrivate("mia", "inbox", "due 3 hours ago · your next step as moderator")

		choice.SendCommand("raj", "vote 1 B")
		choice.SendAndExpect("mia", "vote 1 B", "Adopt posts the summary")
		assert.Regexp(t, `(?s)Waiting on you.*Which logo.*Your recent decisions.*Which queue.*approved: NATS`, fixture.SendAndExpectPrivate("raj", "inbox", "recent").Text)

		checker.err = &relay.Error{Kind: relay.Unauthorized, Remediation: "Reinstall the app.", Err: errors.New("missing_scope")}
		inbox = fixture.SendAndExpectPrivate("raj", "inbox", "Other channels are left out", "Reinstall the app.", "Which logo?").Text
		harness.AssertNotContains(t, inbox, "queue", "vendor")
	})
}
