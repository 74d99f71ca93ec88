package store_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/sliceutil"
	"roundtable/rt"
)

func TestMigratedInboxesMatchListInboxEntries(t *testing.T) {
	const (
		mia   = `{"platform":"test","id":"mia","name":"mia"}`
		raj   = `{"name":"raj","person":{"platform":"test","id":"raj","name":"raj"}}`
		zoe   = `{"name":"zoe","person":{"platform":"test","id":"zoe","name":"zoe"}}`
		votes = `"voters":[{"name":"ann"},` + raj + `,` + zoe + `],"ballots":[{"voter":` + zoe + `,"choice":"approve"}]`
	)
	states := []string{
		`"state":"waiting"`,
		`"state":"waiting","chat":true`,
		`"state":"waiting","items":[{"outcome":"open",` + votes + `}]`,
		`"state":"waiting","items":[{"outcome":"open","excluded":[{"voter":` + raj + `}],` + votes + `},{"outcome":"blocked",` + votes + `}]`,
		`"state":"paused","items":[{"outcome":"approved",` + votes + `}]`,
		`"state":"closed","parent":"b1","items":[{"outcome":"approved",` + votes + `}]`,
	}
	forEachFormat1Database(t, len(states), func(t *testing.T, old format1Database) {
		for i, state := range states {
			id := fmt.Sprint("b", i+1)
			old.MustExec(`UPDATE branches SET head = $1 WHERE id = $2`, fmt.Sprintf(`{"id":%q,"status":"active","moderators":[%s],%s}`, id, mia, state), id)
		}
		db := openFixture(t, old.source)
		for name, expectedByIsPending := range map[string]map[bool][]rt.BranchID{
			"mia": {true: {"b4", "b1"}, false: {"b5"}}, "raj": {true: {"b3"}, false: {"b5"}}, "zoe": {true: nil, false: {"b5"}},
		} {
			person := rt.Person{Platform: "test", ID: name}
			for isPending, expected := range expectedByIsPending {
				branches, err := db.ListInboxBranches(t.Context(), person, isPending, 10)
				require.NoError(t, err)
				actual := sliceutil.Map(branches, func(b *rt.Branch) rt.BranchID { return b.ID })
				assert.True(t, slices.Equal(expected, actual), "%s, isPending %t: expected %v, actual %v", name, isPending, expected, actual)
				for _, b := range branches {
					assert.Contains(t, b.ListInboxEntries(), rt.InboxEntry{PersonKey: person.Key(), IsPending: isPending})
				}
			}
		}
	})
}
