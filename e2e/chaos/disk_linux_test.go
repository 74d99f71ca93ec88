package chaos

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"roundtable/internal/testutil/harness"
)

func TestAFullDiskLosesNothingAndRerunsNoTurn(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, v platformFixture) {
		bob, cy := newCallBlocker("bob"), newCallBlocker("cy")
		c := clusterConfig{database: newSQLitePath(t), platforms: []platformFixture{v}, beforeReply: bob.combineWith(cy)}.startCluster(t)
		c.runOutage(bob, cy, func() func() {
			// With RLIMIT_FSIZE at 0, every file write by the process fails.
			var originalLimit unix.Rlimit
			pid := c.processes[0].Process.Pid
			require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &originalLimit))
			require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: originalLimit.Max}, nil))
			harness.NewConversation(t, v, "cache").SendAndExpectPrivate("raj", "start Drop the cache?", "Something went wrong")
			return func() { require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &originalLimit, nil)) }
		})
	})
}
