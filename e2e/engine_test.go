package e2e

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/rt"
)

func TestBudgetTerminatesUnboundedToolLoop(t *testing.T) {
	t.Parallel()
	p := newSlack(t)
	var used atomic.Int64
	fixture := botOptions{participants: []string{"ann"}, topLevelTOML: "budget_tokens = 600", tablesTOML: buildProjectTOML("shop", harness.NewShopRepo(t), p.ChannelID("general")),
		reply: func(_ context.Context, turn harness.Turn) *modelfake.Reply {
			tokens := int64(rt.EstimateUsage(turn.TextBytes, 0).Tokens())
			if before := used.Add(tokens) - tokens; before >= 600 {
				t.Errorf("the model was called with %d tokens spent", before)
			}
			return buildReadReply("db/orders.go")
		}}.startBot(t, p)
	fixture.StartRoundtable("mia", "Shard orders?").ExpectMessage("ann could not answer", "of its 600 tokens")
}

func TestConfiguredEmbeddingEngineRanksHistory(t *testing.T) {
	t.Parallel()
	fixture := botOptions{participants: []string{"ann"}, topLevelTOML: "history_chars = 2000\nembedding = 'mock'", replyText: func(context.Context, harness.Turn) string {
		return strings.Repeat("Orders grow every month, and so do the reports.\n\n", 80)
	}}.newFixture(t)
	requireSuccess(t, fixture.home.RunBinary("run", "--rounds", "3", "Shard orders?"))
	assert.Positive(t, fixture.model.EmbeddedCount(), "texts embedded")
}
