package discord_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

func TestOnlyExplicitMentionsNotifyAndLinksDoNotUnfurl(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	text := fmt.Sprintf("@everyone <@%s> <@&%s> https://example.com/a_b", r.UserID("raj"), r.RoleID("staff"))
	m := relay.Message{Speaker: "ann_*2", Text: text, Note: "a *plain* <note> https://example.com/c_d_e", Mentions: []rt.Person{r.newPerson("mia"), r.newPerson("mia")}}
	id := r.postMessage(generalChannel, m).ID
	m.Mentions = []rt.Person{r.newPerson("li")}
	require.NoError(r.t, r.adapter.EditMessage(t.Context(), r.toLocation(generalChannel), rt.MessageID(id), m))

	actual := r.waitForMessageID(id)
	if expected := "@everyone @raj @staff https://example.com/a_b\n@li\n" + m.Note; actual.Author != m.Speaker || actual.Text != expected {
		t.Errorf("%q posted %q, expected %q", actual.Author, actual.Text, expected)
	}
	if !slices.Equal(actual.Mentions, []string{"mia"}) || r.UnfurlCount() > 0 {
		t.Errorf("pinged %v, with %d previews", actual.Mentions, r.UnfurlCount())
	}
}

func TestMaximumSizeCardIsAcceptedAsMarkdownAndPlainText(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	content := card.Card{
		Speaker: strings.Repeat("_", 40), Footer: strings.Repeat("*", card.MaxFooterChars),
		Body: "```\n" + strings.Repeat("a*b_c 😀\n", 400) + "```\n\n" + strings.Repeat("한국어 문장입니다. ", 300),
	}
	for n := range 60 {
		content.Mentions = append(content.Mentions, r.newPerson(fmt.Sprint("voter", n)))
	}
	for n := range card.MaxButtons {
		content.Buttons = append(content.Buttons, card.Button{Label: fmt.Sprint("Item ", n), Action: fmt.Sprintf("%0100d", n), Style: card.ButtonStyle(n % 3)})
	}
	for _, plain := range []bool{false, true} {
		var displayedText string
		for _, text := range r.adapter.SplitCard(content) {
			m := r.postMessage(generalChannel, relay.Message{Speaker: content.Speaker, Text: text, Note: content.Footer, Mentions: content.Mentions, Buttons: content.Buttons, Plain: plain})
			displayedText += m.Text + m.FileContent
		}
		if codeLineCount, sentenceCount := strings.Count(displayedText, "a*b_c 😀"), strings.Count(displayedText, "문장입니다"); codeLineCount != 400 || sentenceCount != 300 {
			t.Errorf("plain=%v: %d of 400 lines and %d of 300 sentences", plain, codeLineCount, sentenceCount)
		}
	}
}

func TestOpenThreadIsIdempotent(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	for title, expected := range map[string]string{
		"Shard\norders?": "Shard orders?", " ": "Roundtable", strings.Repeat("😀", 80): strings.Repeat("😀", 49) + "…",
	} {
		location := chat.Location{Channel: expected}
		rootMessage := rt.MessageID(r.postMessage(location, commentCard).ID)
		for range 2 {
			thread, err := r.adapter.OpenThread(t.Context(), r.toLocation(location), rootMessage, title)
			if name := r.ThreadName(chat.Location{Thread: thread}); err != nil || thread != string(rootMessage) || name != expected {
				t.Errorf("thread %s named %q under %s: %v", thread, name, rootMessage, err)
			}
		}
		require.NoError(r.t, r.adapter.EditMessage(t.Context(), r.toLocation(location), rootMessage, relay.Message{Text: "Decided."}))
		if m := r.waitForMessageID(string(rootMessage)); m.Text != "Decided." || len(m.Buttons) > 0 {
			t.Errorf("after the edit: %+v", m)
		}
	}
}

func TestPostWithUnknownOutcomeAppearsOnce(t *testing.T) {
	for name, m := range map[string]relay.Message{
		"reply": {Speaker: "ann", Text: "Ask @\u200beveryone first."},
		"card":  commentCard,
		"file":  {File: &relay.File{Name: "reply-key.md", Content: "전체"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, discordfake.Options{RateLimitMultiplier: 1e6})
			r.UseNewComponents()
			location, ctx := r.toLocation(generalChannel), t.Context()
			expiredWindow := relay.SearchWindow{Since: time.Now().Add(-2 * time.Minute), After: rt.MessageID(r.postMessage(generalChannel, m).ID)}
			for range 150 {
				r.PostMessage("raj", generalChannel, "chatter")
			}
			r.postMessage(generalChannel, relay.Message{Text: "Another branch's card."})
			m = r.withNextKey(m)
			if id, err := r.adapter.FindMessage(ctx, location, m, expiredWindow); id != "" || err != nil {
				t.Fatalf("before the post, found %q: %v", id, err)
			}

			r.DropNextResponse()
			_, err := r.adapter.PostMessage(ctx, location, m)
			assertUnknownOutcome(t, err)
			if id, err := r.adapter.FindMessage(ctx, location, m, relay.SearchWindow{Since: time.Now()}); id != "" || err != nil {
				t.Fatalf("a fresh nonce needs no search, but found %q: %v", id, err)
			}
			retriedID, err := r.adapter.PostMessage(ctx, location, m)
			if messages := r.listMessages(); err != nil || len(messages) != 153 || messages[152].ID != string(retriedID) {
				t.Fatalf("%d messages after posting %s again: %v", len(messages), retriedID, err)
			}

			r.ExpireNonces()
			if id, err := r.adapter.FindMessage(ctx, location, m, expiredWindow); id != retriedID || err != nil {
				t.Errorf("found %q, expected %q: %v", id, retriedID, err)
			}
		})
	}
}

func TestLiveCardIsFoundAfterContentChanges(t *testing.T) {
	r := newFixture(t, discordfake.Options{RateLimitMultiplier: 1e6})
	thread := r.CreateThread("general")
	expiredWindow := relay.SearchWindow{Since: time.Now().Add(-2 * time.Minute), After: rt.MessageID(r.postMessage(thread, commentCard).ID)}
	sent := r.postMessage(thread, relay.Message{Text: "**Round 2**\nann is thinking", Buttons: []card.Button{{Label: "Stop", Action: "stop"}}})
	for text, expected := range map[string]string{"**Round 2**\nann has answered": sent.ID, "**Round 3**\nann is thinking": ""} {
		if id, err := r.adapter.FindMessage(t.Context(), r.toLocation(thread), relay.Message{Text: text}, expiredWindow); string(id) != expected || err != nil {
			t.Errorf("%q: found %q, expected %q: %v", text, id, expected, err)
		}
	}
}

func TestArchivedThreadIsReopened(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	thread := r.CreateThread("general")
	id := r.postMessage(thread, commentCard).ID
	r.ArchiveThread(thread)
	require.NoError(r.t, r.adapter.EditMessage(t.Context(), r.toLocation(thread), rt.MessageID(id), relay.Message{Text: "Round 2."}))
	if actual := r.waitForMessageID(id).Text; actual != "Round 2." {
		t.Errorf("unexpected text %q", actual)
	}
}

func TestFailuresAreClassified(t *testing.T) {
	for name, c := range map[string]struct {
		fault       func(*fixture, chat.Location)
		errorKind   relay.ErrorKind
		remediation string
	}{
		"deleted":             {(*fixture).DeleteThread, relay.Unreachable, "deleted"},
		"locked":              {(*fixture).LockThread, relay.Unreachable, "unlock"},
		"locked and archived": {func(r *fixture, location chat.Location) { r.LockThread(location); r.ArchiveThread(location) }, relay.Unreachable, "unlock"},
		"removed":             {func(r *fixture, location chat.Location) { r.RemoveBot(location.Channel) }, relay.Unreachable, "View Channel"},
		"revoked":             {func(r *fixture, _ chat.Location) { r.RevokeToken() }, relay.Unauthorized, "DISCORD_BOT_TOKEN"},
		"content":             {func(r *fixture, _ chat.Location) { r.RejectNextPosts(1) }, relay.Rejected, ""},
		"429 in HTML":         {func(r *fixture, _ chat.Location) { r.FailNextRequests(429) }, relay.Transient, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, discordfake.Options{})
			thread := r.CreateThread("general")
			c.fault(r, thread)
			_, err := r.adapter.PostMessage(t.Context(), r.toLocation(thread), r.withNextKey(commentCard))
			assertErrorKind(t, err, c.errorKind, c.remediation)
		})
	}
}

func TestPostToForumChannelIsUnreachable(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	_, err := r.adapter.PostMessage(t.Context(), r.toLocation(r.CreateForumPost("raj", "ideas", "Sharding")).ChannelLocation(), r.withNextKey(commentCard))
	assertErrorKind(t, err, relay.Unreachable, "new post")
}

func TestDeletedMessageIsMissing(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	id := r.postMessage(generalChannel, commentCard).ID
	r.DeleteMessage(id)
	assertErrorKind(t, r.adapter.EditMessage(t.Context(), r.toLocation(generalChannel), rt.MessageID(id), commentCard), relay.Missing, "")
	_, err := r.adapter.OpenThread(t.Context(), r.toLocation(generalChannel), rt.MessageID(id), "Shard?")
	assertErrorKind(t, err, relay.Unreachable, "opening card")
}

func TestBadGatewayIsNotRetried(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	r.FailNextRequests(502)
	_, err := r.adapter.PostMessage(t.Context(), r.toLocation(generalChannel), r.withNextKey(commentCard))
	assertUnknownOutcome(t, err)
	assert.Empty(t, r.listMessages(), "the post was sent again")
}

func TestRateLimitErrorIsReturnedWithoutSleeping(t *testing.T) {
	r := newFixture(t, discordfake.Options{RateLimitMultiplier: 0.01})
	for range 5 {
		r.postMessage(generalChannel, commentCard)
	}
	_, err := r.adapter.PostMessage(t.Context(), r.toLocation(generalChannel), r.withNextKey(commentCard))
	if wait := assertErrorKind(t, err, relay.Transient, ""); wait < time.Minute || wait > 500*time.Second {
		t.Errorf("unexpected retry delay %v", wait)
	}
}

func TestRateLimitsPrevent429(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	limits := r.adapter.GetRateLimits(r.toLocation(generalChannel), relay.OpPost)
	globalLimiter := rate.NewLimiter(rate.Every(limits[1].Interval), limits[1].Burst)
	for range 60 {
		for wait := limits[0].TryAcquire(); wait > 0; wait = limits[0].TryAcquire() {
			time.Sleep(wait)
		}
		require.NoError(r.t, globalLimiter.Wait(t.Context()))
		r.postMessage(generalChannel, commentCard)
	}
	if r.RateLimitedCount() > 0 {
		t.Errorf("received %d HTTP 429 responses", r.RateLimitedCount())
	}
}

func TestPostsBurstUntilBucketIsExhausted(t *testing.T) {
	r := newFixture(t, discordfake.Options{RateLimitMultiplier: 0.01})
	// Simulate an earlier sender that used 3 of the window's 5 calls.
	for range 3 {
		r.postMessage(generalChannel, commentCard)
	}
	tryAcquire := r.adapter.GetRateLimits(r.toLocation(generalChannel), relay.OpPost)[0].TryAcquire
	for range 2 {
		if wait := tryAcquire(); wait != 0 {
			t.Fatalf("a post that Discord allows waits %v", wait)
		}
		r.postMessage(generalChannel, commentCard)
	}
	if wait := tryAcquire(); wait < time.Minute {
		t.Errorf("the window's sixth post waits only %v", wait)
	}
}

func TestPrivateMessageSurvivesPlaceholderDeletionAndFallsBackToDM(t *testing.T) {
	r := newListeningFixture(t)
	r.SendCommand("mia", generalChannel, "Should we shard?")
	in := r.lastInput()
	r.waitUntil("placeholder deletion", func() bool { return r.CountDeferredResponses() == 0 })
	require.NoError(r.t, r.adapter.SendPrivateMessage(t.Context(), in.Actor, in.ReplyTo, card.Card{Body: "First."}))
	r.ExpireInteractions()
	require.NoError(r.t, r.adapter.SendPrivateMessage(t.Context(), in.Actor, in.ReplyTo, card.Card{Body: "Second."}))
	if first, second := r.waitForPrivateMessage("mia", "First.").Location, r.waitForPrivateMessage("mia", "Second.").Location; first != generalChannel || second.Channel != discordfake.DM {
		t.Errorf("private messages sent to %v, then to %v", first, second)
	}
}

func TestLogOmitsInteractionToken(t *testing.T) {
	r := newListeningFixture(t)
	acknowledged := make(chan struct{})
	r.setHandler(func(command.Input) (moderator.Response, error) {
		<-acknowledged
		return moderator.Response{Card: &card.Card{Body: "At last."}}, nil
	})
	r.SendCommand("mia", generalChannel, "status")
	r.FailNextRequests(502)
	close(acknowledged)
	r.waitUntil("the failure in the log", func() bool { return strings.Contains(r.readLog(), "HTTP 502") })
	if strings.Contains(r.readLog(), r.lastInput().ReplyTo) {
		t.Errorf("the log shows the interaction's token:\n%s", r.readLog())
	}
}

func TestLinkUsesTheMessageChannelID(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	location := rt.Location{Workspace: "1", Channel: "2", Thread: "3"}
	if thread, message := r.adapter.FormatLink(location, ""), r.adapter.FormatLink(location.ChannelLocation(), "4"); thread != "https://discord.com/channels/1/3" ||
		message != "https://discord.com/channels/1/2/4" {
		t.Errorf("unexpected links %s and %s", thread, message)
	}
}
