package discord_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/discordfake"
	"roundtable/moderator/card"
)

func TestReplyOf4000LatinCharactersIsOneMessage(t *testing.T) {
	r := newFixture(t, discordfake.Options{})
	for _, line := range []string{"Shard the orders now", "Déjà vu: a * b_ < c."} {
		content := card.Card{Speaker: "ann", Body: strings.Repeat(line, 200), Footer: strings.Repeat("f", card.MaxFooterChars)}
		texts := r.adapter.SplitCard(content)
		require.Len(t, texts, 1)
		posted := r.postMessage(generalChannel, relay.Message{Speaker: content.Speaker, Text: texts[0], Note: content.Footer})
		assert.Equal(t, "ann", posted.Author)
		assert.Equal(t, 200, strings.Count(posted.Text, line[:5]))
	}
}

func TestLongReplyIsAttachedWithoutThePermissionToEmbed(t *testing.T) {
	r := newFixture(t, discordfake.Options{DenyEmbeds: true})
	message := relay.Message{Speaker: "ann", Text: r.adapter.SplitCard(card.Card{Speaker: "ann", Body: strings.Repeat("word ", 800)})[0]}
	_, err := r.adapter.PostMessage(t.Context(), r.toLocation(generalChannel), r.withNextKey(message))
	assertErrorKind(t, err, relay.Rejected, "")

	message.Plain = true
	assert.Equal(t, 800, strings.Count(r.postMessage(generalChannel, message).FileContent, "word"))
}
