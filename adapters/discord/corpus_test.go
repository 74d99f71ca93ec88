package discord_test

import (
	"testing"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/corpus"
	"roundtable/internal/testutil/discordfake"
	"roundtable/moderator/card"
)

func TestCorpusRepliesAreAcceptedWithoutMentions(t *testing.T) {
	for _, name := range []string{corpus.AnswersFile, corpus.DebatesFile} {
		t.Run(name, func(t *testing.T) {
			texts := corpus.LoadReplies(t, name)
			r := newFixture(t, discordfake.Options{RateLimitMultiplier: 1e6})
			for _, text := range texts {
				for _, part := range r.adapter.SplitCard(card.Card{Speaker: "ann", Body: text}) {
					m := r.postMessage(chat.Location{Channel: "general"}, relay.Message{Speaker: "ann", Text: part})
					if m.Author != "ann" || len(m.Mentions) > 0 {
						t.Fatalf("unexpected message %+v", m)
					}
					r.DeleteMessage(m.ID) // bounds the fake's message list
				}
			}
			t.Logf("%d replies in %d messages", len(texts), r.keyCount)
		})
	}
}
