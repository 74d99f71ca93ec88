package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/pgtest"
	"roundtable/rt"
	"roundtable/store"
)

func TestReplicasWorkThroughPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	db := openFixture(t, pgtest.StartPgBouncer(t))
	replica := db.openReplica()
	turnsReady := replica.Watch(t.Context(), func(s store.Notification) bool { return s.TurnsReady })
	db.mustCreate("a", 1)
	waitForNotification(t, "the other replica's turn", turnsReady)
	assert.Len(t, replica.mustAcquireTurns(1), 1, "acquired turns")

	// The replica gets the row lock only after the server has ended the idle transaction.
	_, err := db.UpdateBranch(t.Context(), "", "a", func(b *rt.Branch) error {
		replica.mustUpdate("a", newCommentMutation("From the replica"))
		return newCommentMutation("From the frozen process")(b)
	})
	assert.True(t, err != nil && !errors.Is(err, store.ErrCorruptBranch), "the idle transaction failed")
	assert.Len(t, db.mustReadLog("a").FilterByKind(rt.EntryComment), 1, "comment count")
}

func TestURLParameterIsAcceptedOrNamedInTheError(t *testing.T) {
	t.Parallel()
	source := pgtest.CreateDatabase(t)
	for _, parameter := range []string{"channel_binding=prefer", "channel_binding=disable", "gssencmode=disable", "application_name=a%20b"} {
		requireNoError(t, openFixture(t, source+"&"+parameter).Ping(t.Context()))
	}
	for parameter, expected := range map[string]string{
		"channel_binding=require": "channel_binding=require is not supported",
		"gssencmode=require":      "gssencmode=require is not supported",
		"keepalives_idle=30":      "keepalives_idle",
	} {
		if _, err := store.Open(t.Context(), source+"&"+parameter); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: got error %v, expected %q", parameter, err, expected)
		}
	}
}
