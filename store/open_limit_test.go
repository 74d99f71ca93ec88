package store_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
)

func decideItem(b *rt.Branch) error {
	return cmp.Or(b.ProposeItem(mia, rt.ItemRequest{Text: "Shard it."}), b.OverrideOutcome(mia, 1, rt.Approved, "Agreed"))
}

func (f *fixture) createDecidedBranches(count int) {
	for i := range count {
		id := rt.BranchID(fmt.Sprint("decided", i))
		f.mustCreate(id, 1)
		assert.Equal(f.t, rt.Paused, f.mustUpdate(id, decideItem).RunState, "state")
	}
}

func TestDecidedRoundtablesDoNotCountTowardsTheOpenLimit(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.createDecidedBranches(17)
		for i := range rt.MaxOpenBranchesPerPerson {
			if i == 10 {
				assert.Equal(t, 17, must(db.PurgeText(t.Context(), time.Now().Add(time.Hour))), "purged branches")
			}
			db.mustCreate(rt.BranchID(fmt.Sprint("open", i)), 1)
		}
		_, err := db.CreateBranch(t.Context(), "excess", newBranchConfig("excess"), newParticipants(1))
		assert.True(t, isUserError(err), "start is refused")
		resumeBranch := func(b *rt.Branch) error { return b.Resume(mia) }
		_, err = db.UpdateBranch(t.Context(), "", "decided0", resumeBranch)
		assert.True(t, isUserError(err), "resume is refused")
		db.mustUpdate("open0", decideItem)
		db.mustUpdate("decided0", resumeBranch)
	})
}

func TestChannelListIncludesOpenBranchDespiteNewerDecidedBranches(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, db *fixture) {
		db.mustCreate("open", 1)
		db.createDecidedBranches(21)
		listed := must(db.ListChannelBranches(t.Context(), testChannel, rt.Person{Platform: "test", ID: "U2"}))
		assert.True(t, slices.ContainsFunc(listed, func(b *rt.Branch) bool { return b.ID == "open" }), "listed")
	})
}
