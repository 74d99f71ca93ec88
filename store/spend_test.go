package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/rt"
	"roundtable/store"
)

func TestSpendHasOneRowForManyBranchesAndSeparatesPrivateThreads(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		location := db.mustCreate("a", 1).Location
		db.mustCreate("b", 1)
		privateConfig := newBranchConfig("c")
		privateConfig.Private = true
		must(db.CreateBranch(t.Context(), "c", privateConfig, newParticipants(1)))
		for _, c := range db.mustAcquireTurns(3) {
			db.mustUpdate(c.Branch.ID, func(b *rt.Branch) error {
				b.EndTurn(c.Turn, rt.TurnResult{Text: "Shard.", Usage: rt.Usage{Input: 90, BudgetInput: 20, Output: 10, USD: 0.25, Unpriced: b.ID == "a"}})
				return nil
			})
		}
		expected := rt.Usage{Input: 180, Output: 20, USD: 0.5, Unpriced: true}
		assert.Equal(t, []rt.Spend{{Person: mia, Channel: location.ChannelLocation(), Engine: "engine", Today: expected, Period: expected}},
			must(db.ListChannelSpend(t.Context(), location)))
		assert.Len(t, must(db.ListAllSpend(t.Context())), 2)
		assert.Equal(t, rt.DailyBudget{SpentTokens: 90, SpentUSD: 0.75}, must(db.GetDailyBudget(t.Context(), 0, 0)))
	})
}

func TestFormat1DailyTokensBecomeUnpricedSpend(t *testing.T) {
	forEachFormat1Database(t, 1, func(t *testing.T, format1 format1Database) {
		format1.MustExec(`INSERT INTO spending VALUES ('2999-01-01', 70)`)
		db, err := store.Open(t.Context(), format1.source)
		require.NoError(t, err)
		defer db.Close()
		assert.Equal(t, []rt.Spend{{Period: rt.Usage{Input: 70, Unpriced: true}}}, must(db.ListAllSpend(t.Context())))
	})
}
