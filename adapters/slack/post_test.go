package slack_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/adapters/slack"
	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator/card"
	"roundtable/rt"
)

func startFixtureWithThread(t *testing.T) (*fixture, chat.Location) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	return f, f.createThread("general")
}

func TestReplyIsPostedUnderItsSpeaker(t *testing.T) {
	f, thread := startFixtureWithThread(t)
	texts := f.adapter.SplitCard(card.Card{Speaker: "ann", Body: "Use `a<b` & [this](https://x.test/)."})
	actual := f.postMessage(thread, relay.Message{Key: "a", Speaker: "ann", Text: texts[0], Note: "12 s"})
	assert.Equal(t, chat.Message{ID: actual.ID, Location: thread, Author: "ann", Text: "**ann**\nUse `a<b` & [this](https://x.test/).\n12 s"}, actual)
}

func TestOnlyExplicitMentionsNotify(t *testing.T) {
	f, thread := startFixtureWithThread(t)
	mentionText := fmt.Sprintf("@everyone <!channel> <@%s> `<!here>` &lt;!here&gt; <!subteam^S1>", f.UserID("raj"))
	content := card.Card{Speaker: "<!here>", Body: mentionText, Footer: mentionText, Mentions: []rt.Person{f.newPerson("mia"), {Platform: "discord", ID: f.UserID("raj")}}}
	for _, plain := range []bool{false, true} {
		m := relay.Message{Key: "a", Speaker: content.Speaker, Text: f.adapter.SplitCard(content)[0], Note: content.Footer, Mentions: content.Mentions, Plain: plain}
		id := f.postMessage(thread, m).ID
		assert.Nil(t, f.adapter.EditMessage(t.Context(), f.toLocation(thread), rt.MessageID(id), m))
		assert.Equal(t, []string{"mia"}, f.waitForMessage(func(m chat.Message) bool { return m.ID == id && m.EditCount == 1 }).Mentions)
	}
}

func TestMaximumSizeCardIsAccepted(t *testing.T) {
	f, thread := startFixtureWithThread(t)
	content := card.Card{Speaker: strings.Repeat("가", 40), Footer: strings.Repeat("가", card.MaxFooterChars)}
	for i := range card.MaxButtons {
		content.Buttons = append(content.Buttons, card.Button{Label: fmt.Sprint(i, strings.Repeat("가", 38)), Action: fmt.Sprintf("%0100d", i)})
		content.Mentions = append(content.Mentions, f.newPerson(fmt.Sprint("voter", i)))
	}
	for _, content.Body = range []string{"", strings.Repeat("가나다 ", 5000), strings.Repeat("# Title\n\ntext\n\n---\n\n", 100)} {
		for _, text := range f.adapter.SplitCard(content) {
			for _, plain := range []bool{false, true} {
				actual := f.postMessage(thread, relay.Message{Key: "a", Speaker: content.Speaker, Text: text, Note: content.Footer, Mentions: content.Mentions, Buttons: content.Buttons, Plain: plain})
				assert.Equal(t, 2*card.MaxButtons, len(actual.Buttons)+len(actual.Mentions))
			}
		}
	}
}

func TestPostWithLostResponseIsFound(t *testing.T) {
	f, thread := startFixtureWithThread(t)
	for _, location := range []chat.Location{generalChannel, thread} {
		for _, m := range []relay.Message{{Key: "k-1", Speaker: "ann", Text: "once"}, {Key: "k-2", File: &relay.File{Name: "k-2.md", Content: "전체"}}} {
			window := relay.SearchWindow{Since: time.Now().Add(-time.Second)}
			postUnrelatedMessages := func() {
				for range 20 {
					f.postMessage(location, relay.Message{Key: "other", Text: "chatter"})
				}
			}
			postUnrelatedMessages()
			assert.Empty(t, must(f.adapter.FindMessage(t.Context(), f.toLocation(location), m, window))(t))

			f.DropNextResponse()
			_, err := f.tryPost(location, m)
			if _, classified := errors.AsType[*relay.Error](err); err == nil || classified {
				t.Fatalf("actual %#v, expected an unknown outcome", err)
			}
			postUnrelatedMessages()
			if must(f.adapter.FindMessage(t.Context(), f.toLocation(location), m, window))(t) == "" {
				t.Errorf("%s was not found at %v", m.Key, location)
			}
		}
		assert.Equal(t, 2, len(f.filterMessages(func(m chat.Message) bool {
			return m.Location == location && (m.Author == "ann" || m.FileContent == "전체")
		})))
	}
}

func TestFindWaitsForHistoryPropagation(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{RateLimitMultiplier: 1})
	_, err := f.adapter.FindMessage(t.Context(), f.toLocation(generalChannel), relay.Message{Key: "a"}, relay.SearchWindow{Since: time.Now()})
	assert.Positive(t, assertErrorKind(t, err, relay.Transient, ""), "expected a positive retry delay")
}

func TestReplyToDeletedThreadLeavesNoMessage(t *testing.T) {
	t.Parallel()
	for _, strict := range []bool{false, true} {
		f := startFixture(t, slackfake.Options{StrictThreads: strict})
		thread := f.createThread("general")
		f.DeleteThread(thread)
		_, err := f.tryPost(thread, relay.Message{Key: "a", Speaker: "ann", Text: "stray"})
		assertErrorKind(t, err, relay.Unreachable, "deleted")
		assert.Equal(t, 0, len(f.filterMessages(func(chat.Message) bool { return true })))
		assertErrorKind(t, f.adapter.EditMessage(t.Context(), f.toLocation(generalChannel), rt.MessageID(thread.Thread), relay.Message{Text: "x"}), relay.Missing, "")
	}
}

func TestBotJoinsAPublicChannelOnlyToOpenAThread(t *testing.T) {
	f, thread := startFixtureWithThread(t)
	m := relay.Message{Key: "a", Text: "hello"}
	f.RemoveBot("general")
	f.MakePrivate("secret")
	for _, location := range []chat.Location{thread, {Channel: "secret"}, slackfake.DM("mia", "raj")} {
		_, err := f.tryPost(location, m)
		assertErrorKind(t, err, relay.Unreachable, "/invite @roundtable")
	}
	f.postMessage(generalChannel, m)
	f.LockThread(thread)
	_, err := f.tryPost(thread, m)
	assertErrorKind(t, err, relay.Unreachable, "locked")
}

func TestRejectedContentHasPlainTextFallback(t *testing.T) {
	f, thread := startFixtureWithThread(t)
	m := relay.Message{Key: "a", Speaker: "ann", Text: f.adapter.SplitCard(card.Card{Body: "**a** < b"})[0]}
	f.RejectNextPosts(1)
	_, err := f.tryPost(thread, m)
	assertErrorKind(t, err, relay.Rejected, "")
	m.Plain = true
	assert.Equal(t, "ann\na < b", f.postMessage(thread, m).Text)
}

// At this multiplier no tokens refill during the test, so the first 429 gives Slack's burst size, and its Retry-After gives
// Slack's interval.
func TestRateLimitsDoNotExceedSlackLimits(t *testing.T) {
	t.Parallel()
	m := relay.Message{Key: "a", Text: "hello"}
	for name, c := range map[string]struct {
		op         relay.Op
		limitIndex int
		call       func(f *fixture, n int) error
	}{
		"posts to a channel": {relay.OpPost, 0, func(f *fixture, _ int) error {
			_, err := f.tryPost(generalChannel, m)
			return err
		}},
		"posts to all channels": {relay.OpPost, 1, func(f *fixture, n int) error {
			_, err := f.tryPost(chat.Location{Channel: fmt.Sprint("team", n)}, m)
			return err
		}},
		"edits": {relay.OpEdit, 0, func(f *fixture, n int) error {
			location := chat.Location{Channel: fmt.Sprint("team", n)}
			return f.adapter.EditMessage(f.t.Context(), f.toLocation(location), rt.MessageID(f.postMessage(location, m).ID), m)
		}},
		"searches": {relay.OpFind, 0, func(f *fixture, _ int) error {
			_, err := f.adapter.FindMessage(f.t.Context(), f.toLocation(generalChannel), m, relay.SearchWindow{})
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := startFixture(t, slackfake.Options{RateLimitMultiplier: 0.001})
			burst, err := 0, c.call(f, 0)
			for ; err == nil && burst < 100; err = c.call(f, burst) {
				burst++
			}
			slackInterval, adapterLimit := assertErrorKind(t, err, relay.Transient, ""), f.adapter.GetRateLimits(f.toLocation(generalChannel), c.op)[c.limitIndex]
			if adapterLimit.Burst > burst || adapterLimit.Interval < slackInterval {
				t.Errorf("adapter burst %d and interval %v exceed Slack's burst %d and interval %v", adapterLimit.Burst, adapterLimit.Interval, burst, slackInterval)
			}
		})
	}
}

func TestRateLimitErrorIncludesRetryAfter(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{RateLimitMultiplier: 0.1})
	var err error
	for i := 0; i < 10 && err == nil; i++ {
		_, err = f.tryPost(generalChannel, relay.Message{Key: "a", Text: "hello"})
	}
	assert.Equal(t, 10*time.Second, assertErrorKind(t, err, relay.Transient, ""))
	assert.Equal(t, 1, f.RateLimitedCount())
}

func TestEditLinksOnlyToTheWorkspace(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	location := f.toLocation(generalChannel)
	id := rt.MessageID(f.postMessage(generalChannel, relay.Message{Key: "a", Text: "Round 1"}).ID)
	record := f.adapter.FormatLink(location, id)
	text := f.adapter.SplitCard(card.Card{Body: "a < b: https://x.test/a_b and [the RFC](https://x.test/rfc), in [the record](" + record + ")"})[0]
	assert.Nil(t, f.adapter.EditMessage(t.Context(), location, id, relay.Message{Text: text}))
	f.InvokeShortcut("mia", f.waitForMessage(func(m chat.Message) bool { return m.EditCount == 1 }), "Start chat")
	assert.Equal(t, "a < b: `https://x.test/a_b` and the RFC `https://x.test/rfc`, in the record ("+record+")", strings.Join(strings.Fields(f.takeInputs(1)[0].SourceMessage.Text), " "))
}

func TestEmptyFileIsRejectedAndNotRetried(t *testing.T) {
	t.Parallel()
	_, err := startFixture(t, slackfake.Options{}).tryPost(generalChannel, relay.Message{File: &relay.File{Name: "a.md"}})
	assertErrorKind(t, err, relay.Rejected, "")
}

func TestAmbiguousResponsesAreUnknownOutcomes(t *testing.T) {
	t.Parallel()
	for body, status := range map[string]int{`{}`: 200, `{"error":"internal_error"}`: 200, `<html>`: 200, ``: 503} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/auth.test" {
				fmt.Fprint(w, `{"ok":true,"bot_id":"B1"}`)
				return
			}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}))
		t.Cleanup(server.Close)
		adapter := must(slack.New(t.Context(), slack.Config{BotToken: "xoxb-1", APIURL: server.URL}))(t)
		_, err := adapter.PostMessage(t.Context(), rt.Location{Channel: "C1"}, relay.Message{Text: "hello"})
		if _, classified := errors.AsType[*relay.Error](err); err == nil || classified {
			t.Errorf("%d %s gave %#v", status, body, err)
		}
	}
}

func TestPrivateMessageFallsBackFromResponseURLToDM(t *testing.T) {
	f, _ := startFixtureWithThread(t)
	secret := chat.Location{Channel: "secret"}
	f.MakePrivate("secret")
	f.SendCommand("mia", secret, "a topic")
	in := f.takeInputs(1)[0]
	for i, expected := range []chat.Location{secret, secret, secret, secret, secret, slackfake.DM("mia")} {
		text := fmt.Sprint("notice ", i)
		assert.Nil(t, f.adapter.SendPrivateMessage(t.Context(), in.Actor, in.ReplyTo, card.Card{Body: text}))
		assert.Equal(t, expected, f.waitForPrivateMessage("mia", text).Location)
	}
}

func TestPermalinkFormat(t *testing.T) {
	f, _ := startFixtureWithThread(t)
	const base = "https://home.slack.test/archives/C1"
	channel, thread := rt.Location{Channel: "C1"}, rt.Location{Channel: "C1", Thread: "17.001"}
	assert.Equal(t, base, f.adapter.FormatLink(channel, ""))
	assert.Equal(t, base+"/p17001", f.adapter.FormatLink(channel, "17.001"))
	assert.Equal(t, base+"/p17001", f.adapter.FormatLink(thread, ""))
	assert.Equal(t, base+"/p17001", f.adapter.FormatLink(thread, "F1"))
	assert.Equal(t, base+"/p18002?thread_ts=17.001&cid=C1", f.adapter.FormatLink(thread, "18.002"))
}
