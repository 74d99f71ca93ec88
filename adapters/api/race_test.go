package api_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestNoTurnIsGrantedAfterThePause(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, f *fixture) {
		const races = 200
		var overtaken atomic.Int32
		var group errgroup.Group
		group.SetLimit(4)
		for seed := range uint64(races) {
			group.Go(func() error {
				r := &raceScenario{fixture: f, id: rt.BranchID(fmt.Sprint("race", seed)), rng: rand.New(rand.NewPCG(seed, 0))}
				late, err := r.run()
				if err != nil {
					return fmt.Errorf("seed %d: %w", seed, err)
				}
				if late {
					overtaken.Add(1)
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
		// Both orderings must occur, or the test exercised no race.
		t.Logf("a turn was granted just ahead of the decision in %d of %d races", overtaken.Load(), races)
		assert.Positive(t, overtaken.Load(), "races in which a turn was granted first")
		assert.Less(t, int(overtaken.Load()), races, "races in which a turn was granted first")
	})
}

// raceScenario is a sequential roundtable with guests ann and bob, whose only item needs only bob's ballot. Ann's reply would
// grant bob a turn, as would the operator's "next" if no round is running.
type raceScenario struct {
	*fixture
	id  rt.BranchID
	rng *rand.Rand
}

func (r *raceScenario) formatToken(name string) string { return string(r.id) + "-" + name }

func (r *raceScenario) prepareBranch() (*rt.Branch, error) {
	ctx := r.t.Context()
	_, err := r.db.CreateBranch(ctx, string(r.id), rt.BranchConfig{
		ID: r.id, Location: rt.LocalChannel, Creator: rt.Operator, Topic: "Shard?", Mode: rt.Sequential,
		AwaitGuests: true, AutoRoundsLeft: 2, MaxRounds: 20, Budget: 1e6, TurnTimeout: time.Hour,
	}, nil)
	if err != nil {
		return nil, err
	}
	b, err := r.db.UpdateBranch(ctx, "", r.id, func(b *rt.Branch) (err error) {
		for _, name := range []string{"ann", "bob"} {
			_, hash := moderator.ParseSecret(r.formatToken(name))
			err = errors.Join(err, b.AddInvitation(name))
			_, refused := b.AddGuest(name, name, hash)
			err = errors.Join(err, refused)
		}
		return errors.Join(err, b.ProposeItem(rt.Operator, rt.ItemRequest{Text: "Shard"}), b.CastGuestBallot(b.ParticipantByName("ann"), 1, 1, reply.Abstain, "", ""))
	})
	if err != nil || r.rng.IntN(2) == 0 {
		return b, err
	}
	if _, err := r.db.UpdateBranch(ctx, "", r.id, (*rt.Branch).StartNextRound); err != nil {
		return nil, err
	}
	return r.db.UpdateBranch(ctx, "", r.id, func(b *rt.Branch) error { b.RecordPoll(b.ParticipantByName("ann")); return nil })
}

// run reports whether a turn was granted between the start of the race and the pause.
func (r *raceScenario) run() (isTurnGranted bool, err error) {
	ctx := r.t.Context()
	before, err := r.prepareBranch()
	if err != nil {
		return false, err
	}
	decide := []func(*rt.Branch) error{
		func(b *rt.Branch) error { return b.OverrideOutcome(rt.Operator, 1, rt.Approved, "It is time") },
		func(b *rt.Branch) error {
			return b.CastGuestBallot(b.ParticipantByName("bob"), 1, 1, reply.Approve, "", "")
		},
	}[r.rng.IntN(2)]
	now := make(chan struct{})
	close(now)

	// Apply the decision through the store, which returns the branch state as of that transaction.
	var paused *rt.Branch
	racers := []func() error{
		func() (err error) { paused, err = r.db.UpdateBranch(ctx, "", r.id, decide); return err },
		func() error {
			_, err := r.bot.Handle(ctx, command.Input{Key: r.formatToken("next"), Actor: rt.Operator, Location: rt.LocalChannel, Branch: r.id, Text: "next"})
			return err
		},
		func() error {
			return ignoreUserError(r.bot.SubmitGuestReply(ctx, r.formatToken("ann"), before.Counters.LastTurnID, "Shard."))
		},
		func() error {
			return ignoreUserError(r.bot.CastGuestBallot(ctx, r.formatToken("ann"), 1, 1, "approve", "", ""))
		},
		func() error { return ignoreUserError(r.bot.WaitForTurn(ctx, r.formatToken("bob"), now)) },
	}
	var group errgroup.Group
	for _, i := range r.rng.Perm(len(racers)) {
		lag := time.Duration(r.rng.IntN(500)) * time.Microsecond
		group.Go(func() error { time.Sleep(lag); return racers[i]() })
	}
	if err := group.Wait(); err != nil {
		return false, err
	}

	after, err := r.db.GetBranch(ctx, r.id)
	switch {
	case err != nil:
		return false, err
	case paused.RunState != rt.Paused || after.RunState != rt.Paused:
		return false, fmt.Errorf("it was %s after the decision, and %s after the race", paused.RunState, after.RunState)
	case after.Counters.LastTurnID != paused.Counters.LastTurnID:
		return false, fmt.Errorf("turn %d was granted after the pause", after.Counters.LastTurnID)
	case slices.ContainsFunc(after.Turns, func(t rt.Turn) bool { was := paused.FindTurn(t.ID); return was == nil || !was.Running }):
		return false, fmt.Errorf("a turn could begin after the pause: %+v", after.Turns)
	}
	return paused.Counters.LastTurnID > before.Counters.LastTurnID, nil
}

// ignoreUserError returns nil for a user error, which is a valid result of losing the race.
func ignoreUserError(_ report.GuestView, err error) error {
	if rt.IsUserError(err) {
		return nil
	}
	return err
}
